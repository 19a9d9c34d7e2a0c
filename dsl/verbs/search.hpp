// dc::searchsorted, dc::digitize and dc::interp: lazy searches of a vector that is in order.
#pragma once

#include "dotcast/dsl/array/making.hpp"
#include "dotcast/dsl/expression/windows.hpp"
#include "dotcast/dsl/verbs/binners/edges.hpp"
#include "dotcast/dsl/verbs/ordered_axes.hpp"
#include "dotcast/dsl/verbs/reductions.hpp"
#include "dotcast/runtime/math/interpolation.hpp"

namespace dotcast {
namespace detail {

struct right_side {};

/// A dense vector as one element. Unlike a span it is read unchecked, since a search stays inside.
template <class T>
struct searched_vector {
  const T* first;
  index size;

  /// How many elements are before the first one that `is_before` is false for. All searches take
  /// the same steps, so neither a warp nor a branch predictor loses its way.
  template <class IsBefore>
  DOTCAST_INLINE index count_while(const IsBefore& is_before) const {
    if (size == 0) return 0;
#ifdef __CUDA_ARCH__
    if (size <= highest<int>) return count_among(static_cast<int>(size), is_before);
#endif
    return count_among(size, is_before);
  }

  template <class Integer, class IsBefore>
  DOTCAST_INLINE Integer count_among(Integer count, const IsBefore& is_before) const {
    Integer low = 0;
    for (Integer left = count; left > 1; left -= left >> 1) {
      const Integer step = left >> 1;
      const bool is_past = is_before(first[low + step]);
      // g++ would make a branch of a choice.
      low += DOTCAST_HOST_OR_DEVICE(step & -Integer{is_past}, is_past ? step : 0);
    }
    return low + (is_before(first[low]) ? 1 : 0);
  }
};

template <class T>
struct searched_reader {
  using element = searched_vector<T>;
  static constexpr bool has_packets = false;
  static constexpr int cost = 1;

  index size;

  DOTCAST_INLINE element at(const void* data, index offset) const {
    return {static_cast<const T*>(data) + offset, size};
  }
};

template <class T>
auto searched(const array<const T, 1>& vector) {
  const auto whole = tree_of(vector);
  return make_expression(
      array_leaf<searched_reader<T>, 0>{
          {vector.size()}, {.offset = whole.positions.offset}, whole.storage, whole.version},
      shape_t<0>{});
}

/// The order of dc::sort, for any two types.
template <class X, class Y>
DOTCAST_INLINE bool sorts_before(X x, Y y) {
  return is_less<computed_t<X>, computed_t<Y>>(x, y) | ((y != y) & (x == x));
}

template <bool IsRight>
struct insertion_point : direct_scope {
  template <class X, class T>
  DOTCAST_INLINE index operator()(X x, const searched_vector<T>& sorted) const {
    return sorted.count_while(
        [x](T element) { return IsRight ? !sorts_before(x, element) : sorts_before(element, x); });
  }
};

/// The right insertion point among evenly spaced edges. The place of x on the axis nearly tells it.
struct point_among_bins : direct_scope {
  template <class X, class T>
  DOTCAST_INLINE index operator()(X x, const searched_vector<T>& edges) const {
    const int bins = static_cast<int>(edges.size) - 1;
    // Halves, since the whole width may overflow.
    const T low = edges.first[0] / 2;
    const T share = (static_cast<T>(x) / 2 - low) / (edges.first[bins] / 2 - low);
    int point =
        share < 0 ? 0 : 1 + (share < 1 ? static_cast<int>(share * static_cast<T>(bins)) : bins);
    while (point > 0 && sorts_before(x, edges.first[point - 1])) --point;
    while (point <= bins && !sorts_before(x, edges.first[point])) ++point;
    return point;
  }
};

/// Equal cells over the knots. A larger x never has an earlier cell, however it rounds.
template <class T>
struct knot_cells {
  T low, scale, last;

  knot_cells(T first_knot, T last_knot, index count)
      : low(first_knot),
        scale(static_cast<T>(count) / (last_knot - first_knot)),
        last(static_cast<T>(count - 1)) {}

  DOTCAST_INLINE int cell_of(T x) const {
    const T place = (x - low) * scale;
    return static_cast<int>(place > 0 ? (place < last ? place : last) : 0);
  }
};

struct alignas(8) knots_in_cell {
  int first, count;
};

template <class T>
struct find_knots_in_cell : direct_scope {
  knot_cells<T> cells;

  DOTCAST_INLINE knots_in_cell operator()(int cell, const searched_vector<T>& knots) const {
    const auto before = [&](int end) {
      return static_cast<int>(knots.count_while([&](T knot) { return cells.cell_of(knot) < end; }));
    };
    const int first = before(cell);
    return {first, before(cell + 1) - first};
  }
};

/// The `guide` leaves only the knots of one cell to search.
template <class T>
struct interpolated : direct_scope {
  knot_cells<T> cells;

  DOTCAST_INLINE T operator()(T x, const searched_vector<T>& knots,
                              const searched_vector<T>& values,
                              const searched_vector<knots_in_cell>& guide) const {
    const auto [first, count] = guide.first[cells.cell_of(x)];
    const searched_vector<T> in_cell{knots.first + first, count};
    const int next =
        first + static_cast<int>(in_cell.count_while([x](T knot) { return knot <= x; }));
    if (next == 0) return x != x ? x : values.first[0];
    if (next == knots.size) return values.first[next - 1];
    const T low = knots.first[next - 1];
    const T high = knots.first[next];
    const T unit = high - low < infinity<T> ? T{1} : T{0.5};
    const T share = x == low              ? 0
                    : low == -infinity<T> ? 1
                                          : (x * unit - low * unit) / (high * unit - low * unit);
    return interpolate(values.first[next - 1], values.first[next], share);
  }
};

struct is_out_of_order {
  template <class X>
  constexpr auto operator()(const X& earlier, const X& later) const {
    return one_of(later < earlier, both(earlier != earlier, later == later));
  }
};

inline namespace DOTCAST_BUILD {

/// Waits, and refuses a vector that dc::sort would change.
template <class T>
void check_in_order(const char* operation, const char* what, const array<const T, 1>& vector) {
  if (vector.size() < 2) return;
  const auto falls =
      broadcast_formula<is_out_of_order>(vector(range(0, end - 1)), vector(range(1, end)));
  const index first =
      dotcast::minimum(dotcast::where(falls, dotcast::iota(falls.size()), falls.size()));
  if (first == falls.size()) return;
  const T pair[] = {vector.at(first), vector.at(first + 1)};
  refuse_disorder(operation, what, first, dtype_of<T>, pair);
}

/// `vector` as T in dense memory. A generator runs on `place`.
template <class T, class E>
array<const T, 1> dense_as(const char* operation, const E& vector, device place) {
  if constexpr (is_array<E> && std::is_same_v<value_t<E>, T>) {
    return dense(vector);
  } else {
    return evaluate_beside<T>(operation, vector, place);
  }
}

/// The device of the arrays in some operands, whose shapes need not match.
template <class... X>
device device_of_all(const X&... x) {
  return device_of(
      make_expression(make_node(formula_function<make_tuple_of>{}, tree_of(x)...), shape_t<0>{}));
}

template <bool IsRight, class Sorted, class X>
auto insertion_points(const Sorted& sorted, const X& x) {
  const auto stored = dense_as<value_t<Sorted>>("searchsorted", sorted, device_of_all(sorted, x));
  check_in_order("searchsorted", "the vector", stored);
  if constexpr (array_like<X>) {
    return dotcast::broadcast(insertion_point<IsRight>{}, x, searched(stored));
  } else {
    // As a scalar, it would be rounded to the type of the arrays beside it.
    return dotcast::broadcast(insertion_point<IsRight>{}, dotcast::fill(x, shape_t<0>{}),
                              searched(stored));
  }
}

}  // namespace DOTCAST_BUILD

template <class E>
concept real_vector = real_array<E> && E::rank == 1;

template <class X>
concept real_operand = real_array<X> || plain_real<X>;

}  // namespace detail

/// Has dc::searchsorted give the place after equal elements.
inline constexpr detail::right_side right{};

inline namespace DOTCAST_BUILD {

/// Lazily, how many elements of `sorted` sort before each of `x`. Waits to check their order.
template <detail::real_vector Sorted, detail::real_operand X>
auto searchsorted(const Sorted& sorted, const X& x) {
  return detail::insertion_points<false>(sorted, x);
}

/// The same, with those that are equal.
template <detail::real_vector Sorted, detail::real_operand X>
auto searchsorted(const Sorted& sorted, const X& x, detail::right_side /*side*/) {
  return detail::insertion_points<true>(sorted, x);
}

/// Lazily, the i for which edges[i - 1] <= x < edges[i], as in NumPy. Waits to check the edges.
template <detail::real_array E, detail::real_vector Edges>
auto digitize(const E& e, const Edges& edges) {
  const auto stored = detail::dense(edges);
  detail::check_edges("digitize", stored.to_vector());
  return dotcast::broadcast(detail::insertion_point<true>{}, e, detail::searched(stored));
}

template <detail::real_array E>
auto digitize(const E& e, const bins& range) {
  using namespace detail;
  const auto edges = bin_edges<floating_value_t<E>>(range, device_of(e));
  return dotcast::broadcast(point_among_bins{}, e, searched(dense(edges)));
}

/// Lazily, the function that is linear between `knots`, and constant beyond them, at each of `e`.
/// Waits to check the knots.
template <detail::real_array E, detail::real_vector Knots, detail::real_vector Values>
auto interp(const E& e, const Knots& knots, const Values& values) {
  using namespace detail;
  using T =
      std::common_type_t<floating_value_t<E>, floating_value_t<Knots>, floating_value_t<Values>>;
  check_same_shape("interp", knots.shape(), values.shape());
  check_knot_count(knots.size());
  const device where = device_of_all(e, knots, values);
  const auto stored = dense_as<T>("interp", knots, where);
  check_in_order("interp", "the knots", stored);
  const T last = stored.at(stored.size() - 1);
  check_last_knot(stored.size(), last);
  const index count = std::clamp<index>(std::min(4 * stored.size(), e.size() / 16), 1, 1 << 20);
  const knot_cells<T> cells(stored.at(0), last, count);
  const auto guide = dotcast::eval(dotcast::broadcast(find_knots_in_cell<T>{{}, cells},
                                                      dotcast::iota<int>(count), searched(stored)));
  return dotcast::broadcast(interpolated<T>{{}, cells}, dotcast::cast<T>(e), searched(stored),
                            searched(dense_as<T>("interp", values, where)), searched(dense(guide)));
}

}  // namespace DOTCAST_BUILD
}  // namespace dotcast
