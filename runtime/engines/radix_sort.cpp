#include "dotcast/runtime/engines/radix_sort.hpp"

#ifdef __CUDACC__
#include <cub/device/device_radix_sort.cuh>

#include "dotcast/runtime/device/cuda/streams.hpp"
#endif

namespace dotcast::detail {

#ifdef __CUDACC__
namespace {

/// `sort(room, bytes, stream)` tells the bytes that it needs, if it has no room.
template <class Sort>
void call_cub(gpu_steps& steps, const Sort& sort) {
  const driver::using_gpu selected(steps.where());
  cudaStream_t stream = driver::current_stream(steps.where());
  std::size_t bytes = 0;
  driver::check(sort(nullptr, bytes, stream), steps.name(), "cub::DeviceRadixSort");
  void* const room = steps.room_for<std::byte>(std::max<index>(static_cast<index>(bytes), 1));
  driver::check(sort(room, bytes, stream), steps.name(), "cub::DeviceRadixSort");
  ++thread_counters().kernels;
}

}  // namespace

template <class Key>
void radix_sort(gpu_steps& steps, index count, int bits, double_buffer<Key>& keys,
                double_buffer<index>* places) {
  cub::DoubleBuffer<Key> both_keys(keys.current, keys.spare);
  if (places == nullptr) {
    call_cub(steps, [&](void* room, std::size_t& bytes, cudaStream_t stream) {
      return cub::DeviceRadixSort::SortKeys(room, bytes, both_keys, count, 0, bits, stream);
    });
  } else {
    cub::DoubleBuffer<index> both_places(places->current, places->spare);
    call_cub(steps, [&](void* room, std::size_t& bytes, cudaStream_t stream) {
      return cub::DeviceRadixSort::SortPairs(room, bytes, both_keys, both_places, count, 0, bits,
                                             stream);
    });
    *places = {both_places.Current(), both_places.Alternate()};
  }
  keys = {both_keys.Current(), both_keys.Alternate()};
}

void radix_sort(gpu_steps& steps, index count, const float* from, float* to) {
  call_cub(steps, [&](void* room, std::size_t& bytes, cudaStream_t stream) {
    return cub::DeviceRadixSort::SortKeys(room, bytes, from, to, count, 0, 32, stream);
  });
}

bool can_wait(device where) { return !driver::is_capturing(where); }

#else
// Without CUDA, no GPU can be named, so none of these can be reached.

template <class Key>
void radix_sort(gpu_steps& steps, index, int, double_buffer<Key>&, double_buffer<index>*) {
  check_runnable(steps.name(), steps.where(), false);
}

void radix_sort(gpu_steps& steps, index, const float*, float*) {
  check_runnable(steps.name(), steps.where(), false);
}

bool can_wait(device) { return true; }
#endif

template void radix_sort(gpu_steps&, index, int, double_buffer<std::uint32_t>&,
                         double_buffer<index>*);
template void radix_sort(gpu_steps&, index, int, double_buffer<std::uint64_t>&,
                         double_buffer<index>*);

}  // namespace dotcast::detail
