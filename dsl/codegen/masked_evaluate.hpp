// Runs a program that has loops, on one vector of elements at a time. So a slow element holds up
// only its own vector.
//
// A mask tells the lanes that are still at work. The others go on computing, which keeps the mask
// out of the arithmetic, but they raise nothing, enter no loop, and their states are not kept.
#pragma once

#include "dotcast/dsl/codegen/vector_steps.hpp"
#include "dotcast/runtime/cpu/kernels.hpp"

namespace dotcast::detail {

/// The elements of a block, from `first` on, as the source of a program's loads.
template <class Flags, class Environment>
struct from_block {
  const Flags& active;
  const Environment& given;
  const block_memory& block;
  int first;

  template <std::uint64_t Bits, class Out>
  DOTCAST_VECTOR_PART void load(Out& out) const {
    constexpr bool is_part = is_compound<field_t<leaf_of(Bits), typename Environment::inputs>>;
    run_lanes<is_part ? action::load_part : action::unary, op::load, Bits>(
        out, out, out, out, out, no_buffer, block, given, first);
  }
};

/// The same for the inputs of a loop.
template <class Flags, class Environment, class Inputs>
struct from_loop {
  const Flags& active;
  const Environment& given;
  const Inputs& inputs;

  template <std::uint64_t Bits, class Out>
  DOTCAST_VECTOR_PART void load(Out& out) const {
    out.v = at<leaf_of(Bits)>(inputs).v;
  }
};

/// One vector of the kernel's own width, which may have more lanes than the program's.
template <op Code, std::uint64_t Bits, class Out, class Flags, class... X>
DOTCAST_VECTOR_PART void call_kernel(Out& out, const Flags& wanted, const X&... x) {
  using T = typename Out::element;
  using operand = std::common_type_t<typename X::element...>;
  operand operands[3][most_lanes] = {};
  bool flags[most_lanes] = {};
  T results[most_lanes];
  int next = 0;
  (x.store(operands[next++], 0), ...);
  wanted.store(flags, 0);
  math_arguments arguments{
      {operands[0], operands[1], operands[2]}, results, sizeof(wanted.v) / sizeof(T), flags};
  arguments.bits = Bits;
  active_kernels().math[static_cast<int>(Code)][sizeof(T) / 8](arguments);
  out.load(results, 0);
}

template <class Program, class Flags, class Numbers = std::make_index_sequence<Program::length>>
struct masked_program;

template <class Condition, class Next, class Registers, value_id... Input, std::size_t... I,
          class... State, class Flags, class Environment>
DOTCAST_VECTOR_PART void iterate_lanes(fields<std::index_sequence<I...>, State...>& last,
                                       const Registers& all, id_list<Input...>, Flags& active,
                                       const Environment& given) {
  record<std::remove_cvref_t<decltype(at<Input>(all))>...> inputs{{at<Input>(all)}...};
  const from_loop<Flags, Environment, decltype(inputs)> source{active, given, inputs};
  ((at<I>(last).v = at<I>(inputs).v), ...);
  for (;;) {
    typename masked_program<Condition, Flags>::registers test;
    masked_program<Condition, Flags>::run(test, source);
    apply_to_lanes<op::bit_and>(active, active, at<Condition::results::items[0]>(test));
    if (!is_any_set(active)) return;
    typename masked_program<Next, Flags>::registers next;
    masked_program<Next, Flags>::run(next, source);
    ((at<I>(inputs).v = at<Next::results::items[I]>(next).v), ...);
    (blend(at<I>(last), active.v, at<I>(inputs), at<I>(last)), ...);
  }
}

// clang-format off
template <op Code, dtype Type, value_id A, value_id B, value_id C, value_id Guard, std::uint64_t Bits, class Out, class X,
          class Y, class Z, class Flag, class Registers, class Source>
DOTCAST_VECTOR_PART void run_masked(step<Code, Type, A, B, C, Guard, Bits>, Out& out, const X& x, const Y& y, const Z& z,
                                    const Flag& guard, [[maybe_unused]] Registers all, const Source& source) {
  constexpr instruction own = step<Code, Type, A, B, C, Guard, Bits>::value;
  [[maybe_unused]] auto wanted = source.active;
  if constexpr (Guard != no_value) apply_to_lanes<op::bit_and>(wanted, wanted, guard);

  if constexpr (Code == op::argument) return;
  else if constexpr (Code == op::load) source.template load<Bits>(out);
  else if constexpr (Code == op::outcome) out.v = at<part_of(Bits)>(x).v;
  else if constexpr (Code == op::loop) {
    using whole = typename std::remove_pointer_t<Registers>::program;
    iterate_lanes<typename whole::template block<Bits>, typename whole::template block<Bits + 1>>(
        out, *all, arguments_of<whole, A>{}, wanted, source.given);
  }
  else if constexpr (!needs_kernel(own)) run_lanes<action_for(own, false), Code, Bits>(out, x, y, z, wanted, no_buffer, {}, source.given, 0);
  else if constexpr (B == no_value) call_kernel<Code, Bits>(out, wanted, x);
  else if constexpr (C == no_value) call_kernel<Code, Bits>(out, wanted, x, y);
  else call_kernel<Code, Bits>(out, wanted, x, y, z);
}
// clang-format on

template <class Flags>
struct vectors_like {
  template <class T>
  using of = lanes<T, Flags::count, typename Flags::lane>;
};

/// `Program` is given for a loop alone.
template <dtype Type, std::uint64_t Bits, class Program, class Flags>
struct masked_register : result_registers<typename Program::template block<Bits + 1>,
                                          vectors_like<Flags>::template of> {};

template <dtype Type, std::uint64_t Bits, class Flags>
struct masked_register<Type, Bits, void, Flags> {
  using type = lanes<type_of<Type>, Flags::count, typename Flags::lane>;
};

template <class Results, class Blocks, op... Code, dtype... Type, value_id... A, value_id... B,
          value_id... C, value_id... Guard, std::uint64_t... Bits, class Flags, std::size_t... I>
struct masked_program<program<Results, Blocks, step<Code, Type, A, B, C, Guard, Bits>...>, Flags,
                      std::index_sequence<I...>> {
  using whole = program<Results, Blocks, step<Code, Type, A, B, C, Guard, Bits>...>;
  using registers = registers_of<
      whole, typename masked_register<Type, Bits, std::conditional_t<Code == op::loop, whole, void>,
                                      Flags>::type...>;

  template <class Source>
  DOTCAST_VECTOR_PART static void run(registers& r, const Source& source) {
    [[maybe_unused]] const bool in_order[] = {
        (run_masked(step<Code, Type, A, B, C, Guard, Bits>{}, at<I>(r), at<or_first<A>>(r),
                    at<or_first<B>>(r), at<or_first<C>>(r), at<or_first<Guard>>(r),
                    if_needed<Code>(r), source),
         true)...};
  }
};

}  // namespace dotcast::detail
