// Flattening: turns a tree into one function over the elements of its arrays.
#pragma once

#include <array>

#include "dotcast/dsl/codegen/cpu_function.hpp"
#include "dotcast/dsl/expression/functions.hpp"
#include "dotcast/dsl/expression/operands.hpp"
#include "dotcast/dsl/transform/freeze.hpp"
#include "dotcast/runtime/cpu/generate.hpp"
#include "dotcast/runtime/plan/ghosts.hpp"

namespace dotcast::detail {

/// The element types of a tree's results, as a tuple.
template <class Tree>
using outputs_t = typename outputs_of<element_t<typename Tree::result>>::type;

/// `x`, converted for an array of T.
template <class T, class X>
constexpr auto stored(const X& x) {
  constexpr bool are_numbers = number<T> && number<X>;
  static_assert(are_numbers || of_one_form<T, X> || std::is_same_v<T, element_t<X>>,
                "dotcast: the result's type does not convert to the destination's.");
  static_assert(!are_numbers || is_complex<T> || !is_complex<X>,
                "dotcast: a real array cannot hold a complex result. Take real(z) or abs(z).");
  static_assert(!(integer_number<T> && floating_number<X>),
                "dotcast: storing a floating result in an integer array would drop its fraction. "
                "Write dc::cast<T>(e), which truncates and saturates.");
  if constexpr (are_numbers && is_complex<T>) {
    return make_complex(store_as<real_t<T>>(real(x)), store_as<real_t<T>>(imag(x)));
  } else if constexpr (short_float<T> && std::is_same_v<computed_t<X>, float>) {
    return x;  // The store itself rounds.
  } else if constexpr (real_number<T> && real_number<X>) {
    return store_as<T>(x);
  } else if constexpr (of_one_form<T, X>) {
    return map_parts<traced_t<T>>([](const auto& part) { return stored<number_in_t<T>>(part); }, x);
  } else {
    return x;
  }
}

template <class Tree, class Outputs>
struct recording;

template <class Tree, class... T>
struct recording<Tree, tuple<T...>> {
  static constexpr value_ids record(tape& program) {
    const auto result = Tree::lower({&program, {}}, no_scope{});
    if constexpr (is_tuple<typename Tree::result>) {
      return [&]<std::size_t... I>(std::index_sequence<I...>) {
        // nvcc 12 would not expand T in step with I.
        return ids_of(program, stored<std::tuple_element_t<I, std::tuple<T...>>>(at<I>(result))...);
      }(std::index_sequence_for<T...>{});
    } else {
      return ids_of(program, stored<T>(result)...);
    }
  }
};

/// Tells a plain `array` how it is read.
template <class Reader>
void set_reader([[maybe_unused]] operand& array, [[maybe_unused]] const Reader& reader) {
  if constexpr (is_steady<Reader>) array.is_steady = true;
  if constexpr (!reads_memory<Reader>) {
    array.generate = generate<Reader>;
    array.reader = &reader;
    array.has_packets = Reader::has_packets;
  }
  if constexpr (std::equality_comparable<Reader>) {
    array.are_equal = [](const void* a, const void* b) {
      return *static_cast<const Reader*>(a) == *static_cast<const Reader*>(b);
    };
  }
  if constexpr (remapping<Reader>) {
    array.ghosts = ghosts_of(reader);
    array.peel = [](operand& self) -> const remap& {
      const Reader& outer = *static_cast<const Reader*>(self.reader);
      self = operand(self.element, self.layout, self.storage).as_table();
      set_reader(self, outer.source);
      return outer.step;
    };
    if constexpr (reads_memory<without_remaps_t<Reader>>) {
      array.find_in_place = [](const operand& self, index offset, int count) {
        return find_in_place(*static_cast<const Reader*>(self.reader), self.data(), offset, count);
      };
    }
  }
}

template <class Reader, int Rank>
operand operand_of(const array_leaf<Reader, Rank>& leaf) {
  operand array{element_type_of<typename Reader::element>, leaf.positions, leaf.storage.get(),
                leaf.version};
  set_reader(array, leaf.reader);
  return array;
}

/// All that a tree reads: its arrays, and then its tables.
template <class Tree>
auto reads_of(const Tree& tree) {
  return with_leaves<&leaf_counts::arrays>(tree, [&](const auto&... array) {
    return with_leaves<&leaf_counts::tables>(tree, [&](const auto&... table) {
      return std::array<operand, sizeof...(array) + sizeof...(table)>{
          operand_of(array)..., operand_of(table).as_table()...};
    });
  });
}

template <class Outputs>
inline constexpr int element_types = 0;
template <class... T>
inline constexpr std::array element_types<tuple<T...>> = {element_type_of<T>...};

/// Refers to the tree that it came from.
template <class Fused, std::size_t Reads>
struct flattened {
  static_assert(Fused::input_count + Fused::output_count <= max_operands,
                "dotcast: one kernel reads and writes at most 96 arrays. Call dc::eval on a part "
                "of the expression.");
  Fused code;
  std::array<operand, Reads> reads;
  for_pieces_t<Fused> for_pieces = code_for_pieces(code);

  producer as_producer(const char* name, shape_view shape) const {
    return {name,
            shape,
            std::span(reads).first(Fused::input_count),
            reads,
            element_types<typename Fused::outputs>,
            &code,
            cpu_function<decltype(code.function)>::call,
            Fused::cost,
            Fused::has_effects,
            decltype(code.function)::is_identity,
            has_pieces<Fused> ? &for_pieces : nullptr};
  }
};

// The programs come in as arguments, so that their types are deduced afresh: an alias that named
// the user's lambda would leak into nvcc's kernel stub.
template <class Outputs, class Prelude, class Body, class Tree, class Scalars, class Callees,
          class... Readers>
auto join_programs(std::pair<Prelude, Body> /*programs*/, const Tree& tree, const Scalars& scalars,
                   const Callees& callees, const Readers&... readers) {
  first_fault faults;
  const auto parameters = run_program<Prelude>(scalars, record<>{}, record<>{}, faults);
  faults.raise_any();
  using function = element_function<Body, record<typename Readers::element...>, Outputs,
                                    std::remove_const_t<decltype(parameters)>, Callees>;
  using code = fused<function, Readers...>;
  flattened<code, Tree::counts.arrays + Tree::counts.tables> flat{
      {{parameters, callees}, {{readers}...}}, reads_of(tree)};
  if constexpr (code::may_have_repeats) {
    for (int i = 0; i < code::input_count; ++i) {
      flat.code.repeats.first_uses[i] = static_cast<std::uint8_t>(first_use(flat.reads, i));
      flat.code.repeats.are_any |= flat.code.repeats.first_uses[i] != i;
    }
  }
  return flat;
}

template <class Tree, class Outputs>
auto programs_for() {
  static_assert(!is_too_large(Tree::counts),
                "dotcast: this expression is too large to compile. A kernel has at most 96 arrays "
                "and 2048 operations, and each use of a lazy value repeats all of it. "
                "Store a value that is used again in a dc::array, or write the steps in a function "
                "for dc::fuse.");
  if constexpr (is_too_large(Tree::counts)) {
    return failed_compilation{};
  } else {
    return programs_of<recording<Tree, Outputs>>();
  }
}

/// The tree as one function, whose results are converted to `Outputs`.
template <class Outputs = void, class Tree>
auto flatten_tree(const Tree& tree) {
  using outputs = std::conditional_t<std::is_void_v<Outputs>, outputs_t<Tree>, Outputs>;
  using programs = decltype(programs_for<Tree, outputs>());
  if constexpr (std::is_same_v<programs, failed_compilation>) {
    // Something that compiles, so that no more errors follow the static_assert.
    return flatten_tree<outputs>(array_leaf<memory_reader<outputs>, 0>{});
  } else {
    const auto scalars = with_leaves<&leaf_counts::scalars>(tree, [](const auto&... leaf) {
      return record<decltype(leaf.scalar)...>{{leaf.scalar}...};
    });
    const auto callees = with_leaves<&leaf_counts::callees>(tree, [](const auto&... leaf) {
      return record<decltype(leaf.callee)...>{{leaf.callee}...};
    });
    return with_leaves<&leaf_counts::arrays>(tree, [&](const auto&... leaf) {
      return join_programs<outputs>(programs{}, tree, scalars, callees, leaf.reader...);
    });
  }
}

}  // namespace dotcast::detail
