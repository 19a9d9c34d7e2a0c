// The expression tree: one kind of node, a function and its arguments, over leaves.
//
// Each part of a tree has
//   result               its traced type
//   lower(place, scope)  which records it, at compile time
//   counts               how many leaves it has
//   children             a record of the parts below it, unless it is a leaf
#pragma once

#include <memory>

#include "dotcast/dsl/trace/traced_parts.hpp"
#include "dotcast/runtime/plan/fused.hpp"
#include "dotcast/runtime/plan/producer.hpp"

namespace dotcast::detail {

struct leaf_counts {
  int arrays = 0, scalars = 0, callees = 0;
  /// The callees that are tables.
  int tables = 0;
  /// The functions above the leaves.
  int nodes = 0;
  int loops = 0;

  constexpr leaf_counts operator+(leaf_counts more) const {
    return {arrays + more.arrays, scalars + more.scalars, callees + more.callees,
            tables + more.tables, nodes + more.nodes,     loops + more.loops};
  }
};

struct view_index;

/// Where a part of a tree is recorded, the numbers of its first leaves, and the nearest view above
/// it.
struct lowering {
  tape* program;
  leaf_counts next;
  const view_index* view = nullptr;
};

struct no_leaves {
  static constexpr leaf_counts counts{};
};

/// What a generator has in place of memory. Unlike a shared_ptr, the compiler can hold it.
struct no_storage {
  constexpr no_storage(std::nullptr_t /*none*/) {}
  static buffer* get() { return nullptr; }
};

/// An array or a generator.
template <class Reader, int Rank>
struct array_leaf {
  Reader reader;
  layout<Rank> positions;
  std::conditional_t<is_generator<Reader>, no_storage, std::shared_ptr<buffer>> storage;
  std::uint64_t version = any_version;

  using result = traced_t<typename Reader::element>;
  static constexpr leaf_counts counts{.arrays = 1};
  static constexpr bool has_placeholders = false;

  template <class Scope>
  static constexpr result lower(lowering place, Scope /*scope*/) {
    return from_parts<result>(source_reader{place.program, op::load, place.next.arrays});
  }

  template <int NewRank>
  constexpr array_leaf<Reader, NewRank> with(const layout<NewRank>& moved) const {
    return {reader, moved, storage, version};
  }

  template <class NewReader>
  constexpr array_leaf<NewReader, Rank> read_by(const NewReader& other) const {
    return {other, positions, storage, version};
  }
};

template <class T>
struct scalar_leaf {
  T scalar;

  using result = traced_t<T>;
  static constexpr leaf_counts counts{.scalars = 1};
  static constexpr bool has_placeholders = false;

  template <class Scope>
  static constexpr result lower(lowering place, Scope /*scope*/) {
    return from_parts<result>(source_reader{place.program, op::scalar, place.next.scalars});
  }
};

template <class Tree>
inline constexpr bool is_scalar_leaf = false;
template <class T>
inline constexpr bool is_scalar_leaf<scalar_leaf<T>> = true;

/// Whether a scalar of type T would widen `Tree`.
template <class T, class Tree, class Real = number_in_t<typename Tree::result>>
inline constexpr bool would_widen = false;
template <class T, class Tree, floating_number Real>
inline constexpr bool would_widen<T, Tree, Real> =
    !is_scalar_leaf<Tree> && (number_facts<Real>::is_weak || sizeof(stored_t<Real>) < sizeof(T));

template <class Argument, class... Siblings>
struct argument_type {
  using type = typename Argument::result;
};

template <of_one_number T, class... Siblings>
  requires std::floating_point<number_in_t<T>> && (would_widen<number_in_t<T>, Siblings> || ...)
struct argument_type<scalar_leaf<T>, Siblings...> {
  using type = with_number_t<T, traced<weak<number_in_t<T>>>>;
};

/// What a function sees of one of its arguments: a scalar that would widen an array is weak.
template <class Argument, class... Siblings>
using argument_t = typename argument_type<Argument, Siblings...>::type;

template <class Function, class... Arguments>
struct node {
  record<Function, Arguments...> children;

  using result = typename Function::template result<argument_t<Arguments, Arguments...>...>;
  static constexpr leaf_counts counts =
      (Function::counts + ... + Arguments::counts) + leaf_counts{.nodes = 1};
  static constexpr bool has_placeholders = (Arguments::has_placeholders || ...);

  template <class Scope>
  static constexpr result lower(lowering place, Scope scope) {
    return lower(place, scope, std::index_sequence_for<Arguments...>{});
  }

  template <class NewFunction, class... New>
  static constexpr node<NewFunction, New...> with(NewFunction function, New... arguments) {
    return {{{std::move(function)}, {std::move(arguments)}...}};
  }

 private:
  template <class Scope, std::size_t... I>
  static constexpr result lower(lowering place, [[maybe_unused]] Scope scope,
                                std::index_sequence<I...>) {
    leaf_counts starts[] = {place.next + Function::counts, Arguments::counts...};
    for (std::size_t i = 1; i <= sizeof...(I); ++i) starts[i] = starts[i - 1] + starts[i];
    return Function::trace(place,
                           converted_to<argument_t<Arguments, Arguments...>>(
                               Arguments::lower({place.program, starts[I], place.view}, scope))...);
  }
};

/// Each use of a value copies its tree, so reuse grows one exponentially. Beyond this, a compiler
/// would take minutes and gigabytes.
inline constexpr int max_nodes = 2048;

constexpr bool is_too_large(leaf_counts counts) {
  return counts.nodes > max_nodes || counts.arrays >= max_operands;
}

/// Takes the place of such a tree, and of each above it. A verb refuses it, so the compiler's
/// message holds none of the tree's long name.
template <class Traced>
struct too_large {
  using result = Traced;
  static constexpr leaf_counts counts{.nodes = max_nodes + 1};
  static constexpr bool has_placeholders = false;
};

template <class Function, class... Arguments>
constexpr auto make_node([[maybe_unused]] Function function,
                         [[maybe_unused]] Arguments... arguments) {
  using made = node<Function, Arguments...>;
  if constexpr (is_too_large(made::counts)) {
    return too_large<typename made::result>{};
  } else {
    return made{{{std::move(function)}, {std::move(arguments)}...}};
  }
}

using leaf_kind = int leaf_counts::*;

/// Which of `children` has leaf `Number` of one kind, and its number there.
template <leaf_kind Kind, int Number, class Indices, class... Children>
constexpr std::pair<std::size_t, int> place_of_leaf(
    const fields<Indices, Children...>* /*children*/) {
  const int counts[] = {Children::counts.*Kind...};
  std::pair<std::size_t, int> place{0, Number};
  while (place.second >= counts[place.first]) place.second -= counts[place.first++];
  return place;
}

/// Leaf `Number` of one kind, from the left.
template <leaf_kind Kind, int Number, class Tree>
const auto& leaf_at(const Tree& tree) {
  if constexpr (requires { tree.children; }) {
    constexpr auto place =
        place_of_leaf<Kind, Number>(static_cast<const decltype(Tree::children)*>(nullptr));
    return leaf_at<Kind, place.second>(at<place.first>(tree.children));
  } else {
    return tree;
  }
}

/// Calls `use` with all the leaves of one kind.
template <leaf_kind Kind, class Tree, class Use>
auto with_leaves(const Tree& tree, const Use& use) {
  return [&]<int... Number>(std::integer_sequence<int, Number...>) {
    return use(leaf_at<Kind, Number>(tree)...);
  }(std::make_integer_sequence<int, Tree::counts.*Kind>{});
}

/// The tree with `replace(leaf)` in place of each leaf of one kind.
template <leaf_kind Kind = &leaf_counts::arrays, class Tree, class Replace>
constexpr auto map_leaves(const Tree& tree, const Replace& replace) {
  if constexpr (Tree::counts.*Kind == 0) {
    return tree;
  } else if constexpr (requires { tree.children; }) {
    return
        [&]<std::size_t... I, class... T>(const fields<std::index_sequence<I...>, T...>& children) {
          return Tree::with(map_leaves<Kind>(at<I>(children), replace)...);
        }(tree.children);
  } else {
    return replace(tree);
  }
}

}  // namespace dotcast::detail
