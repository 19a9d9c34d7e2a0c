// Makes trees of arrays, expressions and scalars, and expressions of trees.
#pragma once

#include <type_traits>
#include <utility>

#include "dotcast/dsl/array/concepts.hpp"
#include "dotcast/dsl/expression/tree.hpp"
#include "dotcast/runtime/cpu/kernels.hpp"
#include "dotcast/runtime/plan/fused.hpp"

namespace dotcast {

namespace detail {

// A template argument would bring all of `detail` into the lookup of a user's calls on an
// expression. That of an enclosing class does not.
namespace sealed {
template <class Tree>
struct of {
  struct type {
    using tree = Tree;
  };
};
}  // namespace sealed

/// The arguments of a captured function are expressions.
template <class Sealed, int Rank>
struct element_of<expression<Sealed, Rank>> : element_of<typename Sealed::tree::result> {};

/// The expression that `tree` computes.
template <class Tree, std::size_t Rank>
constexpr auto make_expression(Tree tree, const std::array<index, Rank>& shape) {
  return access::make<expression<typename sealed::of<Tree>::type, Rank>>(std::move(tree), shape);
}

/// A view that strides can express is that view of each leaf.
template <class Tree, std::size_t Rank, class Change>
constexpr auto view_of(const Tree& tree, const std::array<index, Rank>& shape,
                       const Change& change) {
  const auto move = [&](const auto& leaf) {
    return leaf.with(change(stretch(leaf.positions, shape)));
  };
  const auto new_shape = change(layout<Rank>{shape}).shape;
  return make_expression(map_leaves(tree, move), new_shape);
}

template <broadcastable X>
constexpr auto tree_of(X&& x) {
  if constexpr (is_expression<std::remove_cvref_t<X>>) {
    return access::tree(std::forward<X>(x));
  } else if constexpr (array_like<X>) {
    const std::shared_ptr<buffer>& storage = access::storage(x);
    return array_leaf<memory_reader<value_t<X>>, rank_of<X>>{
        {}, access::positions(x), storage, storage ? storage->version() : any_version};
  } else {
    return scalar_leaf<scalar_t<X>>{static_cast<scalar_t<X>>(x)};
  }
}

/// The same, without a copy where `x` has a tree already.
template <broadcastable X>
decltype(auto) tree_ref(const X& x) {
  if constexpr (is_expression<X>) {
    return access::tree(x);
  } else {
    return tree_of(x);
  }
}

template <class X>
using tree_t = decltype(tree_of(std::declval<X>()));

template <broadcastable X>
constexpr shape_view broadcast_shape_of(const X& x) {
  if constexpr (array_like<X>) {
    return x.shape();
  } else {
    return {};
  }
}

/// `find()`, or while the compiler traces a fused function, a shape with many divisors.
template <int Rank, class Find>
constexpr shape_t<Rank> shape_at_run_time(const Find& find) {
  if (!std::is_constant_evaluated()) return find();
  shape_t<Rank> made_up{};
  made_up.fill(60);
  return made_up;
}

/// An expression that reads `reader` at 0, 1, 2, ... in row-major order.
template <class Reader, std::size_t Rank>
constexpr auto generated(const char* operation, Reader reader,
                         const std::array<index, Rank>& shape) {
  check_shape(operation, shape);
  return make_expression(array_leaf<Reader, Rank>{reader, row_major(shape), nullptr}, shape);
}

/// Gives each element its own position.
template <class T>
struct position_reader {
  using element = T;
  static constexpr bool is_generator = true;
  static constexpr bool has_packets = false;
  static constexpr int cost = 1;

  DOTCAST_INLINE T at(const void* /*data*/, index offset) const { return static_cast<T>(offset); }
};

/// For the CPU. Every gather reads these, so they have a vector kernel.
inline void generate_run(position_reader<index> /*reader*/, const void* /*data*/, index offset,
                         index step, int count, index* out) {
  active_kernels().count_from(offset, step, count, out);
}

}  // namespace detail
}  // namespace dotcast
