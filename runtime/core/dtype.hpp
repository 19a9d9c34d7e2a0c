// Number types as values, for programs and compiled code.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "dotcast/runtime/core/complex.hpp"
#include "dotcast/runtime/core/half_limits.hpp"
#include "dotcast/runtime/core/tuple.hpp"

namespace dotcast::detail {

// clang-format off
enum class dtype : std::uint8_t {
  boolean, i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, object
};

using number_types = record<
    bool, std::int8_t, std::int16_t, std::int32_t, std::int64_t,
    std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t, half, bfloat16, float, double>;

inline constexpr const char* dtype_names[] = {
    "bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64",
    "half", "bfloat16", "float", "double", "struct"};
// clang-format on

template <dtype Type>
using type_of = field_t<static_cast<std::size_t>(Type), number_types>;

template <class T>
inline constexpr dtype dtype_of = [] {
  if constexpr (std::is_same_v<T, bool>) {
    return dtype::boolean;
  } else if constexpr (std::is_integral_v<T>) {
    const dtype narrowest = std::is_signed_v<T> ? dtype::i8 : dtype::u8;
    return static_cast<dtype>(static_cast<int>(narrowest) + std::countr_zero(sizeof(T)));
  } else if constexpr (short_float<T>) {
    return std::is_same_v<T, half> ? dtype::f16 : dtype::bf16;
  } else if constexpr (std::is_floating_point_v<T>) {
    return std::is_same_v<T, float> ? dtype::f32 : dtype::f64;
  } else {
    return dtype::object;
  }
}();

constexpr bool is_floating(dtype type) { return type >= dtype::f16 && type <= dtype::f64; }
constexpr bool is_signed_integer(dtype type) { return type >= dtype::i8 && type <= dtype::i64; }
constexpr const char* name_of(dtype type) { return dtype_names[static_cast<int>(type)]; }

constexpr int bytes_of(dtype type) {
  constexpr int bytes[] = {1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8, 0};
  return bytes[static_cast<int>(type)];
}

/// Calls `visitor` with a value of the C++ type that `type` stands for.
template <std::size_t Candidate = 0, class Visitor>
decltype(auto) visit(dtype type, Visitor&& visitor) {
  if constexpr (Candidate + 1 < static_cast<std::size_t>(dtype::object)) {
    if (static_cast<std::size_t>(type) != Candidate) return visit<Candidate + 1>(type, visitor);
  }
  return visitor(field_t<Candidate, number_types>{});
}

struct element_type {
  dtype real;
  bool is_complex;
  int size;

  bool operator==(const element_type&) const = default;
};

template <class T>
inline constexpr element_type element_type_of{dtype_of<real_t<T>>, is_complex<T>, sizeof(T)};

}  // namespace dotcast::detail
