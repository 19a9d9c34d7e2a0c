// The vectors of the instruction set that kernels.cpp is compiled for. It alone includes this
// folder.
#pragma once

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "dotcast/runtime/core/index.hpp"
#include "dotcast/runtime/cpu/vectors.hpp"

namespace dotcast::detail {
namespace {

template <class T>
constexpr int lane_count = DOTCAST_VECTOR_BYTES / sizeof(T);

template <class T>
using vector = vector_t<T, lane_count<T>>;

template <class T>
vector<T> load(const void* from, int first) {
  using in_memory = typename vector_types<T, lane_count<T>>::in_memory;
  return *reinterpret_cast<const in_memory*>(static_cast<const T*>(from) + first);
}

template <class T>
void store(void* to, int first, vector<T> x) {
  using in_memory = typename vector_types<T, lane_count<T>>::in_memory;
  *reinterpret_cast<in_memory*>(static_cast<T*>(to) + first) = x;
}

template <class V>
bool is_all_zero(V x) {
#if DOTCAST_VECTOR_BYTES == 64
  return _mm512_test_epi32_mask(__m512i(x), __m512i(x)) == 0;
#elif DOTCAST_VECTOR_BYTES == 32
  return _mm256_testz_si256(__m256i(x), __m256i(x)) != 0;
#else
  const auto words = vector<std::uint64_t>(x);
  return (words[0] | words[1]) == 0;
#endif
}

}  // namespace
}  // namespace dotcast::detail
