// Runs a program on one element, in a kernel or on the host. Every step is inlined, and the
// registers become ordinary variables.
#pragma once

#include <utility>

#include "dotcast/dsl/ir/constants.hpp"
#include "dotcast/dsl/ir/parts.hpp"
#include "dotcast/dsl/ir/program.hpp"
#include "dotcast/runtime/device/fault.hpp"

namespace dotcast::detail {

/// The records that a program reads. Its callees are direct functions, and tables to read from.
template <class Inputs, class Parameters, class Callees>
struct environment {
  const Inputs& inputs;
  const Parameters& parameters;
  const Callees& callees;
  first_fault& faults;
};

/// The value of the `K`-th argument in the chain that starts at `Head`.
template <class Program, value_id Head, int K>
inline constexpr value_id argument_id = [] {
  value_id link = Head;
  for (int k = 0; k < K; ++k) link = Program::code[link].operands[1];
  return Program::code[link].operands[0];
}();

template <class Step, class Environment>
struct register_of;

template <op Code, dtype Type, value_id A, value_id B, value_id C, value_id Guard,
          std::uint64_t Bits, class Environment>
struct register_of<step<Code, Type, A, B, C, Guard, Bits>, Environment> {
  using type = type_of<Type>;
};

/// A struct's type is that of the leaf that it comes from.
template <op Code, value_id A, value_id B, value_id C, value_id Guard, std::uint64_t Bits,
          class Inputs, class Parameters, class Callees>
struct register_of<step<Code, dtype::object, A, B, C, Guard, Bits>,
                   environment<Inputs, Parameters, Callees>> {
  static auto example() {
    if constexpr (Code == op::parameter) {
      return field_t<leaf_of(Bits), Parameters>{};
    } else if constexpr (Code == op::call) {
      return typename field_t<leaf_of(Bits), Callees>::result{};
    } else if constexpr (Code == op::part || Code == op::read) {
      return part_at<part_of(Bits)>(typename field_t<leaf_of(Bits), Callees>::result{});
    } else {
      return part_at<part_of(Bits)>(field_t<leaf_of(Bits), Inputs>{});
    }
  }
  using type = decltype(example());
};

template <value_id... Ids, class Registers>
DOTCAST_INLINE auto pick_registers(id_list<Ids...>, [[maybe_unused]] const Registers& registers) {
  return record<std::remove_cvref_t<decltype(at<Ids>(registers))>...>{{at<Ids>(registers)}...};
}

template <class Program, class... T>
struct registers_of : record<T...> {
  using program = Program;
};

template <value_id Head, class Callee, class Registers, std::size_t... K>
DOTCAST_INLINE auto run_call(const Callee& callee, const Registers& registers,
                             std::index_sequence<K...>) {
  return callee(assemble<typename Callee::arguments>(
      pick_registers(id_list<argument_id<typename Registers::program, Head, K>...>{}, registers)));
}

/// Only a call gets all the registers. A step whose name held the whole program could not be
/// shared with other programs, and would make compile time cubic in their length.
template <bool IsCall, class Registers>
DOTCAST_INLINE auto if_call(const Registers& registers) {
  if constexpr (IsCall) {
    return &registers;
  } else {
    return nullptr;
  }
}

template <class T, std::uint64_t Bits>
DOTCAST_INLINE T constant_in_register() {
  T number = constant_value<T, Bits>;
#ifdef __CUDA_ARCH__
  // If nvcc sees a -0, it takes a positive number divided by that to be positive.
  constexpr bool is_negative_zero = std::is_floating_point_v<T> && Bits == 1ULL << 63;
  if constexpr (is_negative_zero && sizeof(T) == 4) asm("" : "+f"(number));
  if constexpr (is_negative_zero && sizeof(T) == 8) asm("" : "+d"(number));
#endif
  return number;
}

/// Unused operands and an absent guard refer to register 0, and are ignored.
// clang-format off
template <op Code, dtype Type, value_id A, value_id B, value_id C, value_id Guard, std::uint64_t Bits, class T, class X, class Y,
          class Z, class Flag, class Registers, class Environment>
DOTCAST_INLINE void run_step(step<Code, Type, A, B, C, Guard, Bits>, T& out, const X& x, const Y& y, const Z& z,
                             const Flag& guard, [[maybe_unused]] Registers all, const Environment& given) {
  constexpr bool fast = Bits == approximate;
  if constexpr (Guard != no_value) {
    if (!guard) return;
  }
  if constexpr (Code == op::constant) out = constant_in_register<T, Bits>();
  else if constexpr (Code == op::load || Code == op::scalar) out = static_cast<T>(part_at<part_of(Bits)>(at<leaf_of(Bits)>(given.inputs)));
  else if constexpr (Code == op::parameter) out = at<leaf_of(Bits)>(given.parameters);
  else if constexpr (Code == op::argument) return;
  else if constexpr (Code == op::call) {
    const auto& callee = at<leaf_of(Bits)>(given.callees);
    using arguments = typename std::remove_cvref_t<decltype(callee)>::arguments;
    given.faults.raise_any();  // The callee may never return from a bad index's 0.
    out = run_call<A>(callee, *all, std::make_index_sequence<part_count<arguments>>{});
  }
  else if constexpr (Code == op::part) out = static_cast<T>(part_at<part_of(Bits)>(x));
  else if constexpr (Code == op::read) out = y ? static_cast<T>(part_at<part_of(Bits)>(at<leaf_of(Bits)>(given.callees)(x))) : T{};
  else if constexpr (Code == op::raise && A == no_value) given.faults.note({static_cast<fault_kind>(Bits)});
  else if constexpr (Code == op::raise) given.faults.note({static_cast<fault_kind>(Bits), x, 0, y, z});
  else if constexpr (Code == op::select) out = x ? y : z;
  else if constexpr (Code == op::convert) out = convert_number<T>(x);
  else if constexpr (B == no_value) out = apply_op<Code, fast>(x);
  else if constexpr (C == no_value) out = apply_op<Code, fast>(x, y);
  else out = apply_op<Code, fast>(x, y, z);
}
// clang-format on

template <value_id Id>
inline constexpr std::size_t or_first = Id == no_value ? 0 : Id;

template <class Results, op... Code, dtype... Type, value_id... A, value_id... B, value_id... C,
          value_id... Guard, std::uint64_t... Bits, class Environment, std::size_t... I>
DOTCAST_INLINE auto run_steps(program<Results, step<Code, Type, A, B, C, Guard, Bits>...> whole,
                              [[maybe_unused]] const Environment& given,
                              std::index_sequence<I...>) {
  registers_of<decltype(whole),
               typename register_of<step<Code, Type, A, B, C, Guard, Bits>, Environment>::type...>
      r{};
  // An array rather than a fold, which clang limits to 256 terms.
  [[maybe_unused]] const bool in_order[] = {
      true, (run_step(step<Code, Type, A, B, C, Guard, Bits>{}, at<I>(r), at<or_first<A>>(r),
                      at<or_first<B>>(r), at<or_first<C>>(r), at<or_first<Guard>>(r),
                      if_call < Code == op::call > (r), given),
             true)...};

  return pick_registers(Results{}, r);
}

/// A record of the program's results.
template <class Program, class Inputs, class Parameters, class Callees>
DOTCAST_INLINE auto run_program(const Inputs& inputs, const Parameters& parameters,
                                const Callees& callees, first_fault& faults) {
  return run_steps(Program{},
                   environment<Inputs, Parameters, Callees>{inputs, parameters, callees, faults},
                   std::make_index_sequence<Program::length>{});
}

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

/// A program with its run-time values: the function that a kernel applies to each element.
template <class Program, class Inputs, class Outputs, class Parameters, class Callees>
struct element_function {
  using body = Program;
  using inputs = Inputs;
  using outputs = Outputs;
  static constexpr int cost = Program::cost;
  static constexpr int length = Program::length;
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
