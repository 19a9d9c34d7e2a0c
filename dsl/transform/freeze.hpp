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
  int prelude, parameters, body, results;
};

template <class Recording>
constexpr compilation_sizes measure() {
  const compilation done = compile<Recording>();
  return {done.problem, done.prelude.code.size(), done.prelude.results.size(),
          done.body.code.size(), done.body.results.size()};
}

template <int Length, int Results>
struct frozen_listing {
  instruction code[Length + 1] = {};
  value_id results[Results + 1] = {};

  constexpr void copy(const listing& from) {
    for (int i = 0; i < Length; ++i) code[i] = from.code[i];
    for (int i = 0; i < Results; ++i) results[i] = from.results[i];
  }
};

template <class Recording, compilation_sizes Sizes>
struct frozen_compilation {
  frozen_listing<Sizes.prelude, Sizes.parameters> prelude;
  frozen_listing<Sizes.body, Sizes.results> body;

  constexpr frozen_compilation() {
    const compilation done = compile<Recording>();
    prelude.copy(done.prelude);
    body.copy(done.body);
  }
};

template <class Recording, compilation_sizes Sizes>
inline constexpr frozen_compilation<Recording, Sizes> frozen{};

template <class Recording, compilation_sizes Sizes>
struct frozen_parts {
  struct prelude {
    static constexpr auto listed = frozen<Recording, Sizes>.prelude;
  };
  struct body {
    static constexpr auto listed = frozen<Recording, Sizes>.body;
  };
};

template <class Part, std::size_t... I, std::size_t... R>
auto to_program(std::index_sequence<I...>, std::index_sequence<R...>) {
  return program<
      id_list<Part::listed.results[R]...>,
      step<Part::listed.code[I].code, Part::listed.code[I].type, Part::listed.code[I].operands[0],
           Part::listed.code[I].operands[1], Part::listed.code[I].operands[2],
           Part::listed.code[I].guard, Part::listed.code[I].bits>...>{};
}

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
                "b), min or max; write a loop on data in a DOTCAST_FN.");
  static_assert(Sizes.problem != obstacle::no_derivative,
                "dotcast: dc::grad met nextafter, bit_cast or the order of polygamma, which have "
                "no derivative. Keep the differentiated argument out of them.");
  static_assert(Sizes.problem != obstacle::opaque_derivative,
                "dotcast: dc::grad cannot see inside a direct function. Write it as a generic "
                "lambda.");
  if constexpr (Sizes.problem != obstacle::none) {
    return failed_compilation{};
  } else {
    using parts = frozen_parts<Recording, Sizes>;
    return std::pair(
        to_program<typename parts::prelude>(std::make_index_sequence<Sizes.prelude>{},
                                            std::make_index_sequence<Sizes.parameters>{}),
        to_program<typename parts::body>(std::make_index_sequence<Sizes.body>{},
                                         std::make_index_sequence<Sizes.results>{}));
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
