// An operation on a GPU whose kernels are the compiled runtime's own, and which needs scratch
// memory between them. Files that launch any are built as CUDA where there is nvcc.
#pragma once

#include <memory>
#include <vector>

#include "dotcast/runtime/engines/gpu_call.hpp"
#include "dotcast/runtime/gpu/step_kernel.hpp"

namespace dotcast::detail {

/// It is shared, since a graph that is being captured keeps what it uses.
template <class T>
std::shared_ptr<buffer> scratch_for(device where, index count) {
  return std::make_shared<buffer>(where, sizeof(T) * static_cast<std::size_t>(count));
}

class gpu_steps : public gpu_call {
 public:
  gpu_steps(const producer& source, std::span<const operand> outputs, device where)
      : gpu_call(source, outputs, where), name_(source.name), where_(where) {}

  const char* name() const { return name_; }
  device where() const { return where_; }

  /// Memory that lasts for this operation. Each call gives more.
  template <class T>
  T* room_for(index count) {
    rooms_.push_back(scratch_for<T>(where_, count));
    return reinterpret_cast<T*>(acquire(*rooms_.back()));
  }

  template <class T>
  T* zeros(index count) {
    T* const room = room_for<T>(count);
    driver::clear(where_, room, sizeof(T) * static_cast<std::size_t>(count));
    return room;
  }

  /// Waits, and reads the start of the latest room.
  template <class T>
  T read_latest() {
    T value{};
    download(name_, &value, *rooms_.back(), 0, sizeof(T));
    return value;
  }

  /// Launches a kernel whose only argument is `job`.
  template <class Job>
  void launch_with(const Job& job, index blocks,
                   std::type_identity_t<kernel<void(Job)>> chosen) const {
    launch(chosen, {blocks}, job);
  }

  /// Runs `step(i)` for each i below `count`, which is not 0.
  template <class Step>
  void for_each(index count, const Step& step) const {
    const kernel<void(Step, index, channel_ref)> chosen = DOTCAST_KERNEL(run_step<Step>);
    launch(chosen, {divide_up(count, index{block_threads} * indices_per_thread)}, step, count,
           to_host());
  }

 private:
  const char* name_;
  device where_;
  std::vector<std::shared_ptr<buffer>> rooms_;
};

/// Stands for an operation that reads these arrays, and runs no function of the user's.
inline producer reading(const char* name, std::span<const operand> arrays,
                        bool has_effects = false) {
  return {name, {}, arrays, arrays, {}, nullptr, nullptr, 0, has_effects};
}

/// Null for an array without memory.
template <class T>
T* first_element(const operand& array) {
  return array.data() == nullptr ? nullptr
                                 : reinterpret_cast<T*>(array.data()) + array.layout.offset;
}

}  // namespace dotcast::detail
