// A program with its run-time values, as kernels and the CPU's loops call it.
#pragma once

#include "dotcast/dsl/codegen/evaluate.hpp"

namespace dotcast::detail {

/// A number for T, or 0 if T is not the only type that its dtype stands for.
template <class T>
inline constexpr std::uint64_t type_number = [] {
  if constexpr (plain_real<real_t<T>>) {
    constexpr dtype real = dtype_of<real_t<T>>;
    return std::is_same_v<real_t<T>, type_of<real>> ? 1 + 2 * static_cast<int>(real) + is_complex<T>
                                                    : 0;
  } else {
    return 0;
  }
}();

/// Tells all that the type of an element function depends on, or is 0.
template <class Program, class Inputs, class Outputs, class Callees>
inline constexpr std::uint64_t fingerprint_of = 0;

template <class Program, class Indices, class... In, class... Out>
inline constexpr std::uint64_t
    fingerprint_of<Program, fields<Indices, In...>, tuple<Out...>, record<>> = [] {
      const std::uint64_t types[] = {sizeof...(In) + 1, type_number<In>..., type_number<Out>...};
      std::uint64_t hash = Program::is_opaque ? 0 : Program::fingerprint;
      for (const std::uint64_t type : types) hash = hash == 0 || type == 0 ? 0 : mixed(hash, type);
      return hash;
    }();

template <class Program, class Inputs, class Outputs, class Parameters, class Callees>
struct element_function {
  using body = Program;
  using inputs = Inputs;
  using outputs = Outputs;
  static constexpr int cost = Program::cost;
  static constexpr int length = Program::length;
  static constexpr bool has_batches = has_counted_loop<Program>;
  static constexpr bool has_effects = Program::has_effects;
  static constexpr bool is_identity = length == 1 && Program::code[0].code == op::load &&
                                      field_count<Inputs> == 1 &&
                                      std::is_base_of_v<Inputs, Outputs>;

  static constexpr std::uint64_t fingerprint = fingerprint_of<Program, Inputs, Outputs, Callees>;

  Parameters parameters;
  Callees callees;

  DOTCAST_INLINE Outputs operator()(const Inputs& elements, first_fault& faults) const {
    return assemble<Outputs>(run_program<Program>(elements, parameters, callees, faults));
  }

  DOTCAST_INLINE Outputs operator()(const Inputs& elements) const {
    first_fault faults;
    const Outputs results = (*this)(elements, faults);
    faults.raise_any();
    return results;
  }
};

}  // namespace dotcast::detail
