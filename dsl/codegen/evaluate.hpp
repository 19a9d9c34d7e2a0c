// Runs a program on one element, in a kernel or on the host. Every step is inlined, and the
// registers become ordinary variables.
#pragma once

#include <utility>

#include "dotcast/dsl/codegen/batches.hpp"
#include "dotcast/dsl/codegen/peepholes.hpp"
#include "dotcast/dsl/ir/constants.hpp"
#include "dotcast/dsl/ir/parts.hpp"
#include "dotcast/dsl/ir/program.hpp"
#include "dotcast/runtime/device/fault.hpp"
#include "dotcast/runtime/math/distributions.hpp"
#include "dotcast/runtime/plan/fused.hpp"

namespace dotcast::detail {

/// The records that a program reads. Its callees are direct functions, and tables to read from.
template <class Inputs, class Parameters, class Callees>
struct environment {
  const Inputs& inputs;
  const Parameters& parameters;
  const Callees& callees;
  first_fault& faults;

  /// A loop raises at once: to carry a fault's details along would cost more than most bodies.
  DOTCAST_INLINE void report(const fault& found) const {
    if constexpr (std::is_base_of_v<in_loop, Parameters>) {
      raise(found);
      faults.kept.kind = found.kind;
    } else {
      faults.note(found);
    }
  }
};

/// The value of the `K`-th argument in the chain that starts at `Head`.
template <class Program, value_id Head, int K>
inline constexpr value_id argument_id = [] {
  value_id link = Head;
  for (int k = 0; k < K; ++k) link = Program::code[link].operands[1];
  return Program::code[link].operands[0];
}();

template <class Program, value_id Head>
inline constexpr std::size_t argument_count = [] {
  std::size_t count = 0;
  for (value_id link = Head; link != no_value; link = Program::code[link].operands[1]) ++count;
  return count;
}();

template <class Program, value_id Head, std::size_t... K>
id_list<argument_id<Program, Head, K>...> list_arguments(std::index_sequence<K...>);

template <class Program, value_id Head>
using arguments_of = decltype(list_arguments<Program, Head>(
    std::make_index_sequence<argument_count<Program, Head>>{}));

/// A record of `Register<T>` for each result of a program, of type T.
template <class Program, template <class> class Register, class Results = typename Program::results>
struct result_registers;

template <class Program, template <class> class Register, value_id... Ids>
struct result_registers<Program, Register, id_list<Ids...>> {
  using type = record<Register<type_of<Program::code[Ids].type>>...>;
};

/// `Context` is the environment; for a loop, the program.
template <class Step, class Context>
struct register_of;

template <op Code, dtype Type, value_id A, value_id B, value_id C, value_id Guard,
          std::uint64_t Bits, class Environment>
struct register_of<step<Code, Type, A, B, C, Guard, Bits>, Environment> {
  using type = type_of<Type>;
};

/// A loop's register holds its states.
template <value_id A, value_id Guard, std::uint64_t Bits, class Program>
struct register_of<step<op::loop, dtype::boolean, A, no_value, no_value, Guard, Bits>, Program>
    : result_registers<typename Program::template block<Bits + 1>, std::type_identity_t> {};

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

template <value_id Head, class Registers>
DOTCAST_INLINE auto pick_arguments(const Registers& registers) {
  return pick_registers(arguments_of<typename Registers::program, Head>{}, registers);
}

/// `inputs` starts with the states. A fault ends the loop, which might never end from a wrong
/// value.
template <class Condition, class Next, class Inputs, class Environment, std::size_t... I,
          class... T>
DOTCAST_INLINE void iterate(Inputs inputs, fields<std::index_sequence<I...>, T...>& states,
                            const Environment& given) {
#ifdef __CUDA_ARCH__
  take_batches<Condition, Next>(inputs, given);
#endif
  while (given.faults.kept.kind == fault_kind::none &&
         at<0>(run_program<Condition>(inputs, in_loop{}, given.callees, given.faults))) {
    const auto next = run_program<Next>(inputs, in_loop{}, given.callees, given.faults);
    ((at<I>(inputs) = at<I>(next)), ...);
  }
  ((at<I>(states) = at<I>(inputs)), ...);
}

/// Few steps get all the registers. A step whose name held the whole program could not be shared
/// with other programs, and would make compile time cubic in their length.
template <op Code, class Registers>
DOTCAST_INLINE auto if_needed(Registers& registers) {
  if constexpr (Code == op::call || Code == op::loop ||
                DOTCAST_HOST_OR_DEVICE(false, has_peephole<Code>)) {
    return &registers;
  } else {
    return nullptr;
  }
}

/// Memory as a table, whose offsets are addresses. `Bits` are those of a fetch.
template <std::uint64_t Bits>
struct memory_table {
  using element = type_of<static_cast<dtype>(leaf_of(Bits))>;

  DOTCAST_INLINE element operator()(std::uint64_t address) const {
    using word = DOTCAST_HOST_OR_DEVICE(element, word_t<sizeof(element)>);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a program has no pointers.
    const auto* from = reinterpret_cast<const word*>(address);
    return bits_as<element>(DOTCAST_HOST_OR_DEVICE(*from, __ldg(from)));
  }
};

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
#ifdef __CUDA_ARCH__
  if constexpr (has_peephole<Code> && !fast) {
    if (try_peephole<Code, A, Guard>(*all)) return;
  }
#endif
  if constexpr (Code == op::constant) out = constant_in_register<T, Bits>();
  else if constexpr (Code == op::load || Code == op::scalar) out = static_cast<T>(part_at<part_of(Bits)>(at<leaf_of(Bits)>(given.inputs)));
  else if constexpr (Code == op::parameter) out = at<leaf_of(Bits)>(given.parameters);
  else if constexpr (Code == op::argument) return;
  else if constexpr (Code == op::call) {
    const auto& callee = at<leaf_of(Bits)>(given.callees);
    using arguments = typename std::remove_cvref_t<decltype(callee)>::arguments;
    given.faults.raise_any();  // The callee may never return from a bad index's 0.
    out = callee(assemble<arguments>(pick_arguments<A>(*all)));
  }
  else if constexpr (Code == op::loop) {
    using whole = typename std::remove_pointer_t<Registers>::program;
    iterate<typename whole::template block<Bits>, typename whole::template block<Bits + 1>>(pick_arguments<A>(*all), out, given);
  }
  else if constexpr (Code == op::outcome) out = at<part_of(Bits)>(x);
  else if constexpr (Code == op::fetch) out = y ? static_cast<T>(memory_table<Bits>{}(x)) : T{};
  else if constexpr (op_has<Code, op_trait::draws>) out = draw_pair<Code, T>(x, y, z)[leaf_of(Bits)];
  else if constexpr (Code == op::part) out = static_cast<T>(part_at<part_of(Bits)>(x));
  else if constexpr (Code == op::read) out = y ? static_cast<T>(part_at<part_of(Bits)>(at<leaf_of(Bits)>(given.callees)(x))) : T{};
  else if constexpr (Code == op::raise && A == no_value) given.report({static_cast<fault_kind>(Bits)});
  else if constexpr (Code == op::raise) given.report({static_cast<fault_kind>(Bits), x, 0, y, z});
  else if constexpr (Code == op::select) out = x ? y : z;
  else if constexpr (Code == op::convert) out = convert_number<T>(x);
  else if constexpr (B == no_value) out = apply_op<Code, fast>(x);
  else if constexpr (C == no_value) out = apply_op<Code, fast>(x, y);
  else out = apply_op<Code, fast>(x, y, z);
}
// clang-format on

template <value_id Id>
inline constexpr std::size_t or_first = Id == no_value ? 0 : Id;

template <class Results, class Blocks, op... Code, dtype... Type, value_id... A, value_id... B,
          value_id... C, value_id... Guard, std::uint64_t... Bits, class Environment,
          std::size_t... I>
DOTCAST_INLINE auto run_steps(
    program<Results, Blocks, step<Code, Type, A, B, C, Guard, Bits>...> whole,
    [[maybe_unused]] const Environment& given, std::index_sequence<I...>) {
  registers_of<decltype(whole),
               typename register_of<
                   step<Code, Type, A, B, C, Guard, Bits>,
                   std::conditional_t<Code == op::loop, decltype(whole), Environment>>::type...>
      r{};
  // An array rather than a fold, which clang limits to 256 terms.
  [[maybe_unused]] const bool in_order[] = {
      true, (run_step(step<Code, Type, A, B, C, Guard, Bits>{}, at<I>(r), at<or_first<A>>(r),
                      at<or_first<B>>(r), at<or_first<C>>(r), at<or_first<Guard>>(r),
                      if_needed<Code>(r), given),
             true)...};

  return pick_registers(Results{}, r);
}

template <class Program, class Inputs, class Parameters, class Callees>
DOTCAST_INLINE auto run_program(const Inputs& inputs, const Parameters& parameters,
                                const Callees& callees, first_fault& faults) {
  return run_steps(Program{},
                   environment<Inputs, Parameters, Callees>{inputs, parameters, callees, faults},
                   std::make_index_sequence<Program::length>{});
}

}  // namespace dotcast::detail
