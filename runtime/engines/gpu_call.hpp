// One operation on a GPU, which may take several launches.
#pragma once

#include "dotcast/runtime/device/driver.hpp"
#include "dotcast/runtime/plan/producer.hpp"

namespace dotcast::detail {

struct launch_shape {
  index blocks;
  driver::shared_memory_use shared{};
};

class gpu_call {
 public:
  /// Orders the arrays on the current stream.
  gpu_call(const producer& source, std::span<const operand> outputs, device where)
      : name_(source.name), where_(where) {
    for (const auto arrays : {source.reads, outputs}) {
      for (const operand& array : arrays) {
        if (array.storage != nullptr) acquire(*array.storage);
      }
    }
    if (source.has_effects) to_host_ = driver::thread_channel(where);
  }

  /// Null unless the kernels can fault or print.
  channel* to_host() const { return to_host_; }

  /// Memory that lasts for this operation.
  void* scratch(index bytes) {
    scratch_ = std::make_shared<buffer>(where_, static_cast<std::size_t>(bytes));
    return acquire(*scratch_);
  }

  template <class... Declared>
  void launch(kernel<void(Declared...)> chosen, launch_shape shape,
              const std::type_identity_t<Declared>&... arguments) const {
    driver::launch(name_, where_, chosen.find, shape.blocks, {address_of_argument(arguments)...},
                   shape.shared);
  }

 private:
  const char* name_;
  device where_;
  channel* to_host_ = nullptr;
  std::shared_ptr<buffer> scratch_;
};

}  // namespace dotcast::detail
