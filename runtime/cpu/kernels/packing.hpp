// Puts strided, repeated or chosen elements side by side.
#pragma once

#include <cstring>

#include "dotcast/runtime/cpu/kernels.hpp"
#include "dotcast/runtime/cpu/kernels/native.hpp"
#include "dotcast/runtime/cpu/shuffles.hpp"

namespace dotcast::detail {
namespace {

/// The last vector may overlap the one before it.
template <int Size, int Stride, int Bytes>
void pack_vectors(std::byte* to, const std::byte* from, index count) {
  using packer = strided_lanes<Size, Stride, Bytes>;
  const index last = count - packer::count;
  for (index first = 0; first < last; first += packer::count)
    packer::pack(to + first * Size, from + first * Stride * Size);
  packer::pack(to + last * Size, from + last * Stride * Size);
}

template <int Size, int Stride>
[[gnu::flatten]] void pack_strided(std::byte* to, const std::byte* from, index count) {
  constexpr int widest = DOTCAST_VECTOR_BYTES;
  using wide = strided_lanes<Size, Stride, widest>;
  // AVX2 shuffles words across a whole vector, and smaller elements within each half.
  if constexpr (wide::fills_a_load && (widest == 64 || (widest == 32 && Size >= 4))) {
    if (count >= wide::count) return pack_vectors<Size, Stride, widest>(to, from, count);
  }
  // Without an instruction that shuffles bytes, only words gain.
  if constexpr (widest > shuffle_bytes || Size >= 4) {
    pack_vectors<Size, Stride, shuffle_bytes>(to, from, count);
  } else {
    for (index i = 0; i < count; ++i) std::memcpy(to + i * Size, from + i * Stride * Size, Size);
  }
}

/// Each store writes too much, which the next one mends. The next call will likely go on from here.
[[gnu::flatten]] inline index pack_rows(std::byte* to, const std::byte* from, int row_bytes,
                                        index pitch, index rows) {
  constexpr bool shuffles = DOTCAST_VECTOR_BYTES > shuffle_bytes;
  const index together = shuffles ? (shuffle_bytes - row_bytes) / pitch + 1 : 1;
  std::int8_t places[shuffle_bytes] = {};
  for (int row = 0, next = 0; row < together; ++row) {
    for (int byte = 0; byte < row_bytes; ++byte)
      places[next++] = static_cast<std::int8_t>(row * pitch + byte);
  }
  [[maybe_unused]] const auto order = load_shuffled<1>(reinterpret_cast<const std::byte*>(places));
  const index last = rows - divide_up(shuffle_bytes, row_bytes);
  index row = 0;
  for (; row <= last; row += together) {
    __builtin_prefetch(from + (row + rows) * pitch);
    auto bytes = load_shuffled<1>(from + row * pitch);
#if DOTCAST_VECTOR_BYTES > 16
    bytes = shuffled<1>(_mm_shuffle_epi8(__m128i(bytes), __m128i(order)));
#endif
    std::memcpy(to + row * row_bytes, &bytes, shuffle_bytes);
  }
  return row;
}

template <int Size>
void repeat(std::byte* to, const std::byte* from, index count) {
  signed_of_size<Size> element;
  std::memcpy(&element, from, Size);
  for (index i = 0; i < count; ++i) std::memcpy(to + i * Size, &element, Size);
}

template <int Size, int Stride = -max_packed_stride>
constexpr void set_packing_forms(packing_kernel* forms) {
  if constexpr (Stride == 0) forms[max_packed_stride] = repeat<Size>;
  if constexpr (Stride != 0 && Stride != 1)
    forms[max_packed_stride + Stride] = pack_strided<Size, Stride>;
  if constexpr (Stride < max_packed_stride) set_packing_forms<Size, Stride + 1>(forms);
}

#if DOTCAST_VECTOR_BYTES > 16
/// For each choice among the elements of 8 words, the numbers of the chosen words, a byte each.
template <int Words>
constexpr auto chosen_words = [] {
  pack<std::uint64_t, 1 << 8 / Words> all{};
  for (int choice = 0; choice < 1 << 8 / Words; ++choice) {
    for (int word = 7; word >= 0; --word) {
      if ((choice >> word / Words & 1) != 0)
        all[choice] = all[choice] << 8 | static_cast<unsigned>(word);
    }
  }
  return all;
}();

template <int Size>
[[gnu::flatten]] compacted compact(void* to, index room, const void* values, const bool* flags,
                                   int count) {
  constexpr int together = sizeof(__m256i) / Size;
  compacted done{};
  for (; done.read + together <= count && done.kept + together <= room; done.read += together) {
    std::uint64_t bytes = 0;
    std::memcpy(&bytes, flags + done.read, together);
    // The product gathers the lowest bit of each byte in its highest byte.
    const auto choice = static_cast<int>(bytes * 0x0102040810204080 >> 56);
    const auto order = static_cast<long long>(chosen_words<Size / 4>[choice]);
    __m256i words;
    std::memcpy(&words, static_cast<const std::byte*>(values) + index{done.read} * Size,
                sizeof(words));
    words = _mm256_permutevar8x32_epi32(words, _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(order)));
    std::memcpy(static_cast<std::byte*>(to) + index{done.kept} * Size, &words, sizeof(words));
    done.kept += __builtin_popcount(static_cast<unsigned>(choice));
  }
  return done;
}
#else
template <int Size>
compacted compact(void*, index, const void*, const bool*, int) {
  return {};  // No instruction here shuffles by a variable.
}
#endif

}  // namespace
}  // namespace dotcast::detail
