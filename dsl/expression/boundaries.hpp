// dc::shift, dc::roll and dc::pad.
#pragma once

#include <initializer_list>
#include <string>

#include "dotcast/dsl/expression/broadcast.hpp"
#include "dotcast/runtime/plan/remap.hpp"

namespace dotcast {

/// Beyond a b c lies a b c again.
inline constexpr detail::boundary periodic = detail::boundary::periodic;
/// Beyond a b c lies c c c.
inline constexpr detail::boundary edge = detail::boundary::edge;
/// Beyond a b c lies b a b.
inline constexpr detail::boundary reflect = detail::boundary::reflect;
/// Beyond a b c lies c b a.
inline constexpr detail::boundary symmetric = detail::boundary::symmetric;

namespace detail {

/// One of those four, or a value to fill with. In a fused function, a scalar has rank 0.
template <class T>
concept boundary_or_filler = broadcastable<T> && rank_of<T> == 0;

template <class Boundary>
constexpr boundary kind_of_boundary([[maybe_unused]] const Boundary& beyond) {
  if constexpr (std::is_same_v<Boundary, boundary>) {
    return beyond;
  } else {
    return boundary::open;
  }
}

/// `find()`, or while the compiler traces a fused function, a cut that adds `more` without checks.
template <class E, class Find>
constexpr axis_cut cut_at_run_time(const E& e, index axis, boundary beyond,
                                   std::initializer_list<index> more, const Find& find) {
  if (!std::is_constant_evaluated()) return find();
  const int along = wrapped_axis(axis, E::rank);
  index count = e.shape()[static_cast<std::size_t>(along)];
  for (const index each : more) count += each;
  return {along, beyond, 0, count};
}

template <std::size_t Rank>
constexpr std::array<index, Rank> shape_after(std::array<index, Rank> shape, const axis_cut& cut) {
  shape[static_cast<std::size_t>(cut.axis)] = cut.count;
  check_shape("pad", shape);
  return shape;
}

/// A remap commutes with functions of elements, so it is that remap of each leaf, stretched.
template <class Tree, std::size_t Rank>
constexpr auto remapped(const Tree& tree, const std::array<index, Rank>& shape,
                        const axis_cut& cut) {
  const layout<Rank> imagined = row_major(shape_after(shape, cut));
  // Not const, or the compiler would always find it true.
  bool is_in_compiler = std::is_constant_evaluated();
  const auto move = [&]<class Reader, int Own>(const array_leaf<Reader, Own>& leaf) {
    auto moved = leaf.with(imagined).read_by(remapped_reader{leaf.reader, remap{}});
    if (is_in_compiler) return moved;
    if (reads_memory<Reader>) check_has_memory("view", leaf.storage.get(), leaf.positions.shape);
    moved.reader.step = remap_of(stretch(leaf.positions, shape), cut);
    return moved;
  };
  return make_expression(map_leaves(tree, move), imagined.shape);
}

/// `x` where it is present, and otherwise `other`.
struct choose_present {
  template <class X, class Other>
  constexpr auto operator()(const traced<bool>& is_present, const X& x, const Other& other) const {
    if constexpr (std::is_same_v<X, Other>) {
      // Unlike dc::where, this does not widen small integers.
      const auto choose = [&]<class Part>(const Part& a, const Part& b) {
        return record_as<Part>(op::select, is_present, a, b);
      };
      return map_parts<X>(choose, x, other);
    } else {
      return dotcast::where(is_present, x, other);
    }
  }
};

/// The same, but `filler` takes the type of `x`. A number fills all of a vec.
struct fill_absent {
  template <class X, class Filler>
  constexpr X operator()(const traced<bool>& is_present, const X& x, const Filler& filler) const {
    if constexpr (real_number<Filler> && !is_complex<X>) {
      const auto same = [&]<class Part>(const Part&) {
        return Part(dotcast::cast<element_t<Part>>(filler));
      };
      return choose_present{}(is_present, x, map_parts<X>(same, x));
    } else {
      return choose_present{}(is_present, x, converted_to<X>(filler));
    }
  }
};

/// A program cannot select among structs that it cannot see into.
struct choose_struct : direct_scope {
  template <class T>
  DOTCAST_HOST_DEVICE T operator()(bool is_present, const T& x, const T& other) const {
    return is_present ? x : other;
  }
};

/// The cut of `e`, with `other` beyond its open boundaries. The select keeps what is computed there
/// from having any effect.
template <class Choose, class E, class Other>
constexpr auto cut_or(const E& e, const axis_cut& cut, const Other& other) {
  const array_leaf<presence_reader, E::rank> everywhere{{}, {e.shape()}, nullptr};
  const auto is_present = remapped(everywhere, e.shape(), cut);
  const auto inside = remapped(tree_of(e), e.shape(), cut);
  if constexpr (is_opaque<typename tree_t<const E&>::result>) {
    return dotcast::broadcast(choose_struct{}, is_present, inside, other);
  } else {
    return broadcast_formula<Choose>(is_present, inside, other);
  }
}

/// `filler`, if elements of type T can hold it.
template <class T, class Filler>
constexpr const Filler& checked_filler([[maybe_unused]] const char* operation,
                                       const Filler& filler) {
  using given = element_t<typename tree_t<const Filler&>::result>;
  static_assert(std::is_same_v<T, given> || of_one_form<T, given> ||
                    (number<given> && (is_complex<given> ? is_complex<T> : of_one_number<T>)),
                "dotcast: a boundary is dc::periodic, dc::edge, dc::reflect, dc::symmetric, or a "
                "value of the elements' type.");
  if constexpr (of_one_number<T> && number<given>) {
    using each = number_in_t<T>;
    static_assert(!(integer_number<each> && floating_number<given>),
                  "dotcast: integers cannot be padded with a floating value. Pad with an integer, "
                  "or write dc::cast<float>(e).");
    if constexpr (std::is_integral_v<each> && std::is_integral_v<Filler>) {
      const auto held = static_cast<each>(filler);
      if (!std::is_constant_evaluated() && !std::cmp_equal(+held, +filler))
        refuse_filler(operation, std::to_string(filler));
    }
  }
  return filler;
}

template <class E, class Boundary>
constexpr auto cut_through(const char* operation, const E& e, const axis_cut& cut,
                           [[maybe_unused]] const Boundary& beyond) {
  if constexpr (std::is_same_v<Boundary, boundary>) {
    return remapped(tree_of(e), e.shape(), cut);
  } else {
    return cut_or<fill_absent>(e, cut, checked_filler<value_t<E>>(operation, beyond));
  }
}

}  // namespace detail

/// A view whose element `i` along `axis` is `e[i - by]`, or what the boundary has there.
template <detail::has_axes E, detail::boundary_or_filler Boundary>
constexpr auto shift(const E& e, index by, index axis, const Boundary& beyond) {
  using namespace detail;
  const axis_cut cut = cut_at_run_time(e, axis, kind_of_boundary(beyond), {}, [&] {
    return cut_for_shift("shift", e.shape(), by, axis, kind_of_boundary(beyond));
  });
  return cut_through("shift", e, cut, beyond);
}

/// A periodic shift.
template <detail::has_axes E>
constexpr auto roll(const E& e, index by, detail::axis_of<E> axis = {}) {
  using namespace detail;
  const axis_cut cut = cut_at_run_time(
      e, axis, periodic, {}, [&] { return cut_for_shift("roll", e.shape(), by, axis, periodic); });
  return cut_through("roll", e, cut, periodic);
}

/// A view with more elements before and after those along `axis`, as the boundary has them.
template <detail::has_axes E, detail::boundary_or_filler Boundary>
constexpr auto pad(const E& e, index before, index after, index axis, const Boundary& beyond) {
  using namespace detail;
  const axis_cut cut = cut_at_run_time(e, axis, kind_of_boundary(beyond), {before, after}, [&] {
    return cut_for_pad("pad", e.shape(), before, after, axis, kind_of_boundary(beyond));
  });
  return cut_through("pad", e, cut, beyond);
}

}  // namespace dotcast
