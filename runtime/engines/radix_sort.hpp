// CUB's stable radix sort. It takes long to compile, so one file has it, for a few types.
#pragma once

#include "dotcast/runtime/engines/gpu_steps.hpp"

namespace dotcast::detail {

/// A sort passes items to and fro, and leaves them in `current`.
template <class T>
struct double_buffer {
  T* current;
  T* spare;
};

/// By the lowest `bits` of keys of 32 or 64 bits. `places` go with their keys, unless null.
template <class Key>
void radix_sort(gpu_steps& steps, index count, int bits, double_buffer<Key>& keys,
                double_buffer<index>* places);

/// Takes both zeros as equal, but orders NaNs by their bits: some first, and some last.
void radix_sort(gpu_steps& steps, index count, const float* from, float* to);

/// False while a graph is being captured.
bool can_wait(device where);

}  // namespace dotcast::detail
