// Turns a compiled recording into its final form: a type that names only instructions.
#pragma once

#include <utility>

#include "dotcast/dsl/ir/program.hpp"
#include "dotcast/dsl/transform/compile.hpp"

namespace dotcast::detail {

// Lists cannot outlive constant evaluation, so a first evaluation measures them, and a second
// copies them into arrays.

struct compilation_sizes {
  obstacle problem;
  int steps, results, blocks;
};

template <class Recording>
constexpr compilation_sizes measure() {
  const compilation done = compile<Recording>();
  return {done.problem, done.code.size(), done.results.size(), done.blocks.size()};
}

template <class Recording, compilation_sizes Sizes>
struct frozen_compilation {
  instruction code[Sizes.steps + 1] = {};
  value_id results[Sizes.results + 1] = {};
  block_extent blocks[Sizes.blocks] = {};

  constexpr frozen_compilation() {
    const compilation done = compile<Recording>();
    for (int i = 0; i < Sizes.steps; ++i) code[i] = done.code[i];
    for (int i = 0; i < Sizes.results; ++i) results[i] = done.results[i];
    for (int i = 0; i < Sizes.blocks; ++i) blocks[i] = done.blocks[i];
  }
};

template <class Recording, compilation_sizes Sizes>
struct frozen {
  static constexpr frozen_compilation<Recording, Sizes> all{};
};

/// A struct, since nvcc crashes on a function whose deduced result needs that of itself.
template <class Frozen, int Block,
          class Steps = std::make_integer_sequence<int, Frozen::all.blocks[Block].steps>,
          class Results = std::make_integer_sequence<int, Frozen::all.blocks[Block].results>,
          class Inner = std::make_integer_sequence<int, Frozen::all.blocks[Block].inner>>
struct frozen_block;

template <class Frozen, int Block, int... I, int... R, int... Inner>
struct frozen_block<Frozen, Block, std::integer_sequence<int, I...>,
                    std::integer_sequence<int, R...>, std::integer_sequence<int, Inner...>> {
  static constexpr int first = Frozen::all.blocks[Block].first_step;
  static constexpr int first_result = Frozen::all.blocks[Block].first_result;
  static constexpr int first_inner = Frozen::all.blocks[Block].first_inner;

  using type =
      program<id_list<Frozen::all.results[first_result + R]...>,
              type_list<typename frozen_block<Frozen, first_inner + Inner>::type...>,
              step<Frozen::all.code[first + I].code, Frozen::all.code[first + I].type,
                   Frozen::all.code[first + I].operands[0], Frozen::all.code[first + I].operands[1],
                   Frozen::all.code[first + I].operands[2], Frozen::all.code[first + I].guard,
                   Frozen::all.code[first + I].bits>...>;
};

template <class Recording, compilation_sizes Sizes>
struct measured {};

/// Fails quietly if the recording is not a constant expression.
template <class Recording>
auto try_measure(int) -> measured<Recording, measure<Recording>()>;
template <class Recording>
auto try_measure(long) -> Recording*;

/// Stands in after a static_assert, so that no more errors follow.
struct failed_compilation {};

template <class Recording, compilation_sizes Sizes>
auto programs_from(measured<Recording, Sizes>) {
  static_assert(Sizes.problem != obstacle::too_many_paths,
                "dotcast: this function has more than 256 paths through its branches, or a loop "
                "that depends on its data. Write independent choices with dc::where(condition, a, "
                "b), min or max; write a loop on data with dc::while_loop or dc::for_loop.");
  static_assert(Sizes.problem != obstacle::outer_assignment,
                "dotcast: the body of a loop assigns to a variable outside it. Make that variable "
                "a part of the loop's state.");
  static_assert(Sizes.problem != obstacle::no_derivative,
                "dotcast: dc::grad met nextafter, bit_cast or the order of polygamma, which have "
                "no derivative. Keep the differentiated argument out of them.");
  static_assert(Sizes.problem != obstacle::opaque_derivative,
                "dotcast: dc::grad cannot see inside a direct function. Write it as a generic "
                "lambda.");
  if constexpr (Sizes.problem != obstacle::none) {
    return failed_compilation{};
  } else {
    return std::pair(typename frozen_block<frozen<Recording, Sizes>, prelude_block>::type{},
                     typename frozen_block<frozen<Recording, Sizes>, body_block>::type{});
  }
}

template <class Recording>
auto programs_from(Recording* /*unmeasured*/) {
  static_assert(never<Recording>,
                "dotcast: this function cannot be traced at compile time. Hold its values in "
                "`auto` variables, not `float`. Call only dotcast's math and constexpr functions, "
                "never a host-only one, and pass run-time values as arguments. Or write it as a "
                "DOTCAST_FN. The compiler's other message names the place.");
  [[maybe_unused]] constexpr compilation_sizes shows_the_cause = measure<Recording>();
  return failed_compilation{};
}

/// The prelude and the body of a recording, as a pair of programs.
template <class Recording>
auto programs_of() {
  return programs_from(decltype(try_measure<Recording>(0)){});
}

}  // namespace dotcast::detail
