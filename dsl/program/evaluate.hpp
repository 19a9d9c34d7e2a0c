// Runs a program on one element, in a kernel or on the host. Every step is inlined, and the
// registers become ordinary variables.
#pragma once

#include <utility>

#include "dotcast/dsl/program/constants.hpp"
#include "dotcast/dsl/program/parts.hpp"
#include "dotcast/dsl/program/program.hpp"
#include "dotcast/runtime/fault.hpp"

namespace dotcast::detail {

/// The records that a program reads.
template <class Inputs, class Parameters, class Callees>
struct environment {
  const Inputs& inputs;
  const Parameters& parameters;
  const Callees& callees;
};

/// The slot of the `K`-th argument in the chain that starts at `Head`.
template <class Program, slot Head, int K>
inline constexpr slot argument_slot = [] {
  slot link = Head;
  for (int k = 0; k < K; ++k) link = Program::code[link].operands[1];
  return Program::code[link].operands[0];
}();

template <class Step, class Environment>
struct register_of;

template <op Code, dtype Type, slot A, slot B, slot C, slot Guard, std::uint64_t Bits, class Environment>
struct register_of<step<Code, Type, A, B, C, Guard, Bits>, Environment> {
  using type = type_of<Type>;
};

/// A struct's type is that of the leaf that it comes from.
template <op Code, slot A, slot B, slot C, slot Guard, std::uint64_t Bits, class Inputs,
          class Parameters, class Callees>
struct register_of<step<Code, dtype::object, A, B, C, Guard, Bits>,
                   environment<Inputs, Parameters, Callees>> {
  static auto example() {
    if constexpr (Code == op::parameter) {
      return field_t<leaf_of(Bits), Parameters>{};
    } else if constexpr (Code == op::call) {
      return typename field_t<leaf_of(Bits), Callees>::result{};
    } else if constexpr (Code == op::part) {
      return part_at<part_of(Bits)>(typename field_t<leaf_of(Bits), Callees>::result{});
    } else {
      return field_t<leaf_of(Bits), Inputs>{};
    }
  }
  using type = decltype(example());
};

template <slot... Slots, class Registers>
DOTCAST_INLINE auto gather_slots(slot_list<Slots...>, [[maybe_unused]] const Registers& registers) {
  return record<std::remove_cvref_t<decltype(at<Slots>(registers))>...>{{at<Slots>(registers)}...};
}

template <class Program, slot Head, class Callee, class Registers, std::size_t... K>
DOTCAST_INLINE auto run_call(const Callee& callee, const Registers& registers,
                             std::index_sequence<K...>) {
  return callee(assemble<typename Callee::arguments>(
      gather_slots(slot_list<argument_slot<Program, Head, K>...>{}, registers)));
}

// clang-format off
template <class Program, slot Self, op Code, dtype Type, slot A, slot B, slot C, slot Guard,
          std::uint64_t Bits, class Registers, class Environment>
DOTCAST_INLINE void run_step(step<Code, Type, A, B, C, Guard, Bits>, Registers& r,
                             [[maybe_unused]] const Environment& given) {
  auto& out = at<Self>(r);
  using T = std::remove_reference_t<decltype(out)>;
  constexpr bool fast = Bits == approximate;
  if constexpr (Guard != no_slot) {
    if (!at<Guard>(r)) return;
  }
  if constexpr (Code == op::constant) out = constant_value<T, Bits>;
  else if constexpr (Code == op::load || Code == op::scalar) out = static_cast<T>(part_at<part_of(Bits)>(at<leaf_of(Bits)>(given.inputs)));
  else if constexpr (Code == op::parameter) out = at<leaf_of(Bits)>(given.parameters);
  else if constexpr (Code == op::argument) return;
  else if constexpr (Code == op::call) {
    const auto& callee = at<leaf_of(Bits)>(given.callees);
    using arguments = typename std::remove_cvref_t<decltype(callee)>::arguments;
    out = run_call<Program, A>(callee, r, std::make_index_sequence<part_count<arguments>>{});
  }
  else if constexpr (Code == op::part) out = static_cast<T>(part_at<part_of(Bits)>(at<A>(r)));
  else if constexpr (Code == op::select) out = at<A>(r) ? at<B>(r) : at<C>(r);
  else if constexpr (Code == op::convert) out = convert_number<T>(at<A>(r));
  else if constexpr (B == no_slot) out = apply_op<Code, fast>(at<A>(r));
  else if constexpr (C == no_slot) out = apply_op<Code, fast>(at<A>(r), at<B>(r));
  else out = apply_op<Code, fast>(at<A>(r), at<B>(r), at<C>(r));
}
// clang-format on

template <class Results, slot Fault, class... Steps, class Environment, std::size_t... I>
DOTCAST_INLINE auto run_steps(program<Results, Fault, Steps...>, [[maybe_unused]] const Environment& given,
                              std::index_sequence<I...>) {
  using whole = program<Results, Fault, Steps...>;
  record<typename register_of<Steps, Environment>::type...> registers{};
  // An array rather than a fold, which clang limits to 256 terms.
  [[maybe_unused]] const bool in_order[] = {true, (run_step<whole, I>(Steps{}, registers, given), true)...};
  if constexpr (Fault != no_slot) {
    if (at<Fault>(registers)) raise({fault_kind::division_by_zero});
  }
  return gather_slots(Results{}, registers);
}

/// A record of the program's results.
template <class Program, class Inputs, class Parameters, class Callees>
DOTCAST_INLINE auto run_program(const Inputs& inputs, const Parameters& parameters,
                                const Callees& callees) {
  return run_steps(Program{}, environment<Inputs, Parameters, Callees>{inputs, parameters, callees},
                   std::make_index_sequence<Program::length>{});
}

/// A program with its run-time values: the function that a kernel applies to each element.
template <class Program, class Inputs, class Outputs, class Parameters, class Callees>
struct element_function {
  using body = Program;
  using inputs = Inputs;
  using outputs = Outputs;
  static constexpr int cost = Program::cost;
  static constexpr int length = Program::length;
  static constexpr bool has_effects = Program::is_opaque || Program::fault != no_slot;

  Parameters parameters;
  Callees callees;

  DOTCAST_INLINE Outputs operator()(const Inputs& elements) const {
    return assemble<Outputs>(run_program<Program>(elements, parameters, callees));
  }
};

}  // namespace dotcast::detail
