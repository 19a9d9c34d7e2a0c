// A finished program, as a type. It names no lambda, so nvcc accepts it in a kernel's name, and
// equal programs share their kernels.
#pragma once

#include <cstdint>
#include <initializer_list>

#include "dotcast/dsl/ir/parts.hpp"
#include "dotcast/runtime/math/op.hpp"

namespace dotcast::detail {

template <op Code, dtype Type, value_id A, value_id B, value_id C, value_id Guard,
          std::uint64_t Bits>
struct step {
  static constexpr instruction value{Code, Type, {A, B, C}, Guard, Bits};
};

template <value_id... Ids>
struct id_list {
  static constexpr int size = sizeof...(Ids);
  static constexpr value_id items[size + 1] = {Ids..., no_value};
};

constexpr std::uint64_t mixed(std::uint64_t hash, std::uint64_t word) {
  hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
  return (hash ^ hash >> 29) + 1;
}

template <class Results, class Blocks, class... Steps>
struct program;

/// Each loop has two `Blocks`, from the number in its `bits` on: the programs of its condition and
/// of its next states.
template <class Results, class... Blocks, class... Steps>
struct program<Results, type_list<Blocks...>, Steps...> {
  using results = Results;
  template <std::size_t Number>
  using block = field_t<Number, record<Blocks...>>;
  static constexpr bool has_loops = sizeof...(Blocks) > 0;

  static constexpr int length = sizeof...(Steps);
  static constexpr instruction code[length + 1] = {Steps::value..., instruction{}};

  static constexpr int cost = [] {
    int total = 0;
    for (const instruction& each : code) total += cost_of(each);
    return total;
  }();

  static constexpr std::uint64_t fingerprint = [] {
    std::uint64_t hash = length;
    for (const value_id result : Results::items)
      hash = mixed(hash, static_cast<std::uint64_t>(result));
    for (const instruction& each : code) {
      hash = mixed(
          hash, static_cast<std::uint64_t>(each.code) << 8 | static_cast<std::uint64_t>(each.type));
      for (const value_id operand : each.operands)
        hash = mixed(hash, static_cast<std::uint64_t>(operand));
      hash = mixed(mixed(hash, static_cast<std::uint64_t>(each.guard)), each.bits);
    }
    ((hash = mixed(hash, Blocks::fingerprint)), ...);
    return hash;
  }();

  /// The bytes of its widest number, but at least 4.
  static constexpr int widest = [] {
    int bytes = 4;
    for (const int inner : {bytes, Blocks::widest...}) bytes = inner > bytes ? inner : bytes;
    for (const instruction& each : code) {
      if (bytes_of(each.type) > bytes) bytes = bytes_of(each.type);
    }
    return bytes;
  }();

  static constexpr bool has_effects = [] {
    bool found = false;
    for (const instruction& each : code) found = found || has(each.code, op_trait::has_effects);
    return found;
  }();

  /// Whether it calls a direct function or moves a struct, neither of which has a vector form.
  static constexpr bool is_opaque = [] {
    bool found = (Blocks::is_opaque || ...);
    for (const instruction& each : code) found = found || each.type == dtype::object;
    return found;
  }();
};

}  // namespace dotcast::detail
