// One operation on a GPU, which may take several launches.
#pragma once

#include <array>
#include <vector>

#include "dotcast/runtime/device/driver.hpp"
#include "dotcast/runtime/plan/ghosts.hpp"
#include "dotcast/runtime/plan/producer.hpp"

namespace dotcast::detail {

/// The memory of those operands that have some on a GPU. A few take no allocation.
class gpu_buffers {
 public:
  explicit gpu_buffers(std::span<const operand> arrays) {
    if (2 * arrays.size() > few_.size()) many_.resize(2 * arrays.size());
    buffer** const found = many_.empty() ? few_.data() : many_.data();
    for (const operand& array : arrays) {
      if (array.storage == nullptr || !array.storage->where().is_gpu()) continue;
      found[count_++] = array.storage;
      if (array.ghosts != nullptr) found[count_++] = array.ghosts->memory.get();
    }
  }

  std::span<buffer* const> get() const {
    return {many_.empty() ? few_.data() : many_.data(), count_};
  }

 private:
  std::array<buffer*, 16> few_{};
  std::vector<buffer*> many_;
  std::size_t count_ = 0;
};

class gpu_call {
 public:
  /// Orders the arrays on the current stream.
  gpu_call(const producer& source, std::span<const operand> outputs, device where)
      : name_(source.name),
        where_(where),
        reads_(source.reads),
        writes_(outputs),
        ordered_({where, reads_.get(), writes_.get()}, source.has_effects) {}

  channel_ref to_host() const { return ordered_.to_host(); }

  /// Memory that lasts for this operation.
  void* scratch(index bytes) {
    scratch_ = std::make_shared<buffer>(where_, static_cast<std::size_t>(bytes));
    return acquire(*scratch_);
  }

  template <class... Declared>
  void launch(kernel<void(Declared...)> chosen, driver::launch_shape shape,
              const std::type_identity_t<Declared>&... arguments) const {
    driver::launch(name_, where_, chosen.find, shape, {address_of_argument(arguments)...});
  }

 private:
  const char* name_;
  device where_;
  gpu_buffers reads_, writes_;
  driver::ordered_work ordered_;
  std::shared_ptr<buffer> scratch_;
};

}  // namespace dotcast::detail
