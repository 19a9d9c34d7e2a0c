// Splits a loop that has a counter, so that a GPU can take several steps at a time.
//
// An index that follows the counter is checked at the loop's two ends, not at each step. Loads and
// draws that wait for no other state are made for a whole batch of steps first, so they overlap.
// Loads that sweep along a span may be joined into packets.
#pragma once

#include <utility>

#include "dotcast/dsl/ir/program.hpp"

namespace dotcast::detail {

/// How a value changes from step to step.
enum class variation : std::uint8_t {
  none,
  counter,
  /// By 1 or -1, in signed arithmetic that may wrap.
  linear,
  /// A linear value, widened. It jumps where that wraps, but only between the two signs.
  widened,
  with_counter,
  with_states
};

constexpr bool is_signed_word(dtype type) { return type == dtype::i32 || type == dtype::i64; }

constexpr variation variation_of(const instruction& step, const variation* earlier, int states) {
  using enum variation;
  if (step.code == op::load)
    return leaf_of(step.bits) == 0 ? counter : leaf_of(step.bits) < states ? with_states : none;
  variation most = none;
  int varying = 0;
  for (const value_id input : {step.operands[0], step.operands[1], step.operands[2], step.guard}) {
    if (input == no_value || earlier[input] == none) continue;
    ++varying;
    if (earlier[input] > most) most = earlier[input];
  }
  if (step.code == op::raise) return with_states;
  if (most == none || most == with_states) return most;
  if (varying > 1 || most > linear || !is_signed_word(step.type)) return with_counter;
  if (step.code == op::add || step.code == op::subtract) return linear;
  if (step.code == op::convert && step.type == dtype::i64)
    return most == counter ? counter : widened;
  return with_counter;
}

/// A state that goes up by 1, and the step of the condition that compares it with a fixed bound.
struct loop_counter {
  int state = -1;
  value_id test = no_value;
};

template <class Condition, class Next>
constexpr loop_counter find_counter() {
  constexpr int states = Next::results::size;
  for (value_id position = 0; position < Condition::length; ++position) {
    const instruction test = Condition::code[position];
    if (test.code != op::less) continue;
    const instruction count = Condition::code[test.operands[0]];
    const instruction bound = Condition::code[test.operands[1]];
    const int state = leaf_of(count.bits);
    const bool is_fixed =
        bound.code == op::constant || (bound.code == op::load && leaf_of(bound.bits) >= states);
    if (count.code != op::load || state >= states || !is_signed_word(count.type) || !is_fixed)
      continue;
    const instruction sum = Next::code[Next::results::items[state]];
    if (sum.code != op::add) continue;
    const instruction before = Next::code[sum.operands[0]];
    const instruction increase = Next::code[sum.operands[1]];
    if (before.code == op::load && before.bits == count.bits && increase.code == op::constant &&
        increase.bits == 1)
      return {state, position};
  }
  return {};
}

/// How a GPU takes a loop. Each step of a batch is another copy of the body.
template <class Condition, class Next>
struct loop_form {
  static constexpr loop_counter counter = find_counter<Condition, Next>();

  /// Nothing but its first state ends it. nvcc unrolls a few steps by itself.
  static constexpr bool is_counted = [] {
    if (counter.state != 0 || counter.test != Condition::results::items[0]) return false;
    const instruction bound = Condition::code[Condition::code[counter.test].operands[1]];
    return Next::cost <= 400 && Next::results::size <= 16 &&
           (bound.code != op::constant || bound.bits > 16);
  }();

  /// It may end before its counter does, and is so short that the counter's test shows.
  static constexpr bool is_capped =
      counter.state >= 0 && counter.test != Condition::results::items[0] &&
      !Condition::has_effects && !Next::has_effects && Condition::cost + Next::cost <= 32;

  static constexpr int batch = is_counted && Next::cost <= 120 ? 8 : 4;
};

template <class Program>
inline constexpr bool has_counted_loop = false;

template <class Blocks>
inline constexpr bool is_any_counted = false;
template <class Condition, class Next, class... Rest>
inline constexpr bool is_any_counted<type_list<Condition, Next, Rest...>> =
    loop_form<Condition, Next>::is_counted || has_counted_loop<Next> ||
    is_any_counted<type_list<Rest...>>;

template <class Results, class Blocks, class... Steps>
inline constexpr bool has_counted_loop<program<Results, Blocks, Steps...>> = is_any_counted<Blocks>;

template <op Code, dtype Type, std::uint64_t Bits>
using leaf_step = step<Code, Type, no_value, no_value, no_value, no_value, Bits>;
using true_step = leaf_step<op::constant, dtype::boolean, 1>;

template <class Condition, value_id Test,
          class Positions = std::make_integer_sequence<value_id, Condition::length>>
struct split_condition;

/// Each part keeps the numbering. What it does not need is left to the optimiser.
template <class Results, class Blocks, class... Steps, value_id Test, value_id... I>
struct split_condition<program<Results, Blocks, Steps...>, Test,
                       std::integer_sequence<value_id, I...>> {
  using whole = program<Results, Blocks, Steps...>;
  using bound = program<id_list<whole::code[Test].operands[1]>, Blocks, Steps...>;
  /// The condition while the counter is below its bound.
  using rest = program<Results, Blocks, std::conditional_t<I == Test, true_step, Steps>...>;
};

/// Some of a program's values, in order.
template <int Most>
struct value_set {
  value_id items[Most + 1] = {};
  int size = 0;

  constexpr void add(value_id value) {
    if (number_of(value) < 0) items[size++] = value;
  }

  /// -1 if it is not among them.
  constexpr int number_of(value_id value) const {
    for (int i = 0; i < size; ++i) {
      if (items[i] == value) return i;
    }
    return -1;
  }
};

/// The most that a step reads in sweeps. Two batches of it take up to 64 registers.
inline constexpr int max_swept_bytes = 32;

/// A load of `offset` bytes into the elements of a span that the counter runs along.
struct swept_load {
  /// Its number among the early steps.
  int number;
  /// The number of its element among those that are swept.
  int element;
  int element_size, offset;
};

template <class Next>
struct body_roles {
  variation variations[Next::length] = {};
  /// Flags that hold at every step if they hold at both ends.
  value_set<Next::length> assumed;
  /// The loads and draws that a batch makes first.
  value_set<Next::length> early;
  /// The addresses of the elements that swept loads read.
  value_set<Next::length> elements;
  int element_sizes[Next::length] = {};
  swept_load swept[Next::length] = {};
  int swept_count = 0, swept_bytes = 0;

  constexpr body_roles() {
    for (value_id position = 0; position < Next::length; ++position) {
      const instruction step = Next::code[position];
      variations[position] = variation_of(step, variations, Next::results::size);
      if (variations[position] == variation::with_states) continue;
      if (step.code == op::check_index && variations[step.operands[0]] <= variation::widened &&
          variations[step.operands[1]] == variation::none)
        assumed.add(position);
      if (step.code == op::fetch && try_assume(step.operands[1]) &&
          static_cast<dtype>(leaf_of(step.bits)) == step.type)
        try_sweep(step.operands[0]);
      if (step.code == op::fetch || has(step.code, op_trait::draws)) early.add(position);
    }
  }

  /// Assumes what it can of a flag, and tells whether that is all.
  constexpr bool try_assume(value_id flag) {
    const instruction step = Next::code[flag];
    if (variations[flag] == variation::none) assumed.add(flag);
    if (assumed.number_of(flag) >= 0) return true;
    if (step.code != op::bit_and) return false;
    const bool has_first = try_assume(step.operands[0]);
    return try_assume(step.operands[1]) && has_first;
  }

  /// The size in `start + index * stride * size`, if only the index moves, and steadily. Else 0.
  constexpr int element_size_at(value_id address) const {
    const instruction step = Next::code[address];
    const auto [left, right, unused] = step.operands;
    if (step.code == op::convert) return element_size_at(left);
    if (step.code == op::add && variations[left] == variation::none) return element_size_at(right);
    if (step.code != op::multiply || Next::code[right].code != op::constant) return 0;
    const instruction product = Next::code[left];
    const bool is_steady = product.code == op::multiply &&
                           variations[product.operands[0]] <= variation::widened &&
                           variations[product.operands[1]] == variation::none;
    return is_steady ? static_cast<int>(Next::code[right].bits) : 0;
  }

  constexpr void try_sweep(value_id address) {
    const auto [left, right, unused] = Next::code[address].operands;
    const bool is_part =
        Next::code[address].code == op::add && Next::code[right].code == op::constant;
    const value_id element = is_part ? left : address;
    const int size = element_size_at(element);
    if (elements.number_of(element) < 0) {
      if (size == 0 || size % 4 != 0 || swept_bytes + size > max_swept_bytes) return;
      element_sizes[elements.size] = size;
      elements.add(element);
      swept_bytes += size;
    }
    swept[swept_count++] = {early.size, elements.number_of(element), size,
                            is_part ? static_cast<int>(Next::code[right].bits) : 0};
  }
};

template <class Next>
inline constexpr body_roles<Next> roles_of{};

template <int Number, int Element, int Size, int Offset>
struct swept_part {};

template <class Next, class Assumed = std::make_index_sequence<roles_of<Next>.assumed.size>,
          class Early = std::make_index_sequence<roles_of<Next>.early.size>,
          class Elements = std::make_index_sequence<roles_of<Next>.elements.size>,
          class Swept = std::make_index_sequence<roles_of<Next>.swept_count>,
          class Positions = std::make_integer_sequence<value_id, Next::length>>
struct split_body;

template <class Results, class Blocks, class... Steps, std::size_t... Assumed, std::size_t... Early,
          std::size_t... Element, std::size_t... Swept, value_id... I>
struct split_body<program<Results, Blocks, Steps...>, std::index_sequence<Assumed...>,
                  std::index_sequence<Early...>, std::index_sequence<Element...>,
                  std::index_sequence<Swept...>, std::integer_sequence<value_id, I...>> {
  using whole = program<Results, Blocks, Steps...>;

  template <class Step>
  using quiet = std::conditional_t<Step::value.code == op::raise, true_step, Step>;

  template <value_id Position, class Step>
  using unchecked =
      std::conditional_t<(roles_of<whole>.assumed.number_of(Position) >= 0), true_step, Step>;

  template <int Number, class Step>
  using passed_in = std::conditional_t<
      (Number >= 0), leaf_step<op::parameter, Step::value.type, source(Number < 0 ? 0 : Number)>,
      Step>;

  using checks =
      program<id_list<roles_of<whole>.assumed.items[Assumed]...>, Blocks, quiet<Steps>...>;
  using early = program<id_list<roles_of<whole>.early.items[Early]...>, Blocks,
                        unchecked<I, quiet<Steps>>...>;
  /// Its parameters are the results of `early`.
  using late = program<Results, Blocks,
                       passed_in<roles_of<whole>.early.number_of(I), unchecked<I, Steps>>...>;

  static constexpr int swept_bytes = roles_of<whole>.swept_bytes;
  using addresses =
      program<id_list<roles_of<whole>.elements.items[Element]...>, Blocks, quiet<Steps>...>;
  using element_sizes = std::integer_sequence<int, roles_of<whole>.element_sizes[Element]...>;
  using swept = type_list<swept_part<
      roles_of<whole>.swept[Swept].number, roles_of<whole>.swept[Swept].element,
      roles_of<whole>.swept[Swept].element_size, roles_of<whole>.swept[Swept].offset>...>;
};

}  // namespace dotcast::detail
