// Reductions and scans. A reduction waits and gives a scalar, unless it is given dc::dims, dc::drop
// or dc::on_device.
#pragma once

#include "dotcast/dsl/expression/operators.hpp"
#include "dotcast/dsl/verbs/folding.hpp"
#include "dotcast/dsl/verbs/options.hpp"
#include "dotcast/dsl/verbs/reducers/components.hpp"
#include "dotcast/dsl/verbs/reducers/custom.hpp"
#include "dotcast/dsl/verbs/reducers/extrema.hpp"
#include "dotcast/dsl/verbs/reducers/logsumexp.hpp"
#include "dotcast/dsl/verbs/reducers/product.hpp"
#include "dotcast/dsl/verbs/reducers/siblings.hpp"
#include "dotcast/dsl/verbs/reducers/skip_nan.hpp"
#include "dotcast/dsl/verbs/reducers/totals.hpp"
#include "dotcast/dsl/verbs/reducers/variance.hpp"

namespace dotcast {
namespace detail {

template <class E>
using computed_value_t = computed_t<value_t<E>>;

/// Integers count as doubles.
template <class T>
using as_floating_t = std::conditional_t<integer_number<T>, double, computed_t<T>>;

template <class E>
using floating_value_t = as_floating_t<value_t<E>>;

/// `Reducer<T>` for an element T, or one for each member of a tuple or a vec. `settings` initialise
/// each.
template <template <class> class Reducer, bool SkipsNan = false, class T, class... Settings>
constexpr auto reducer_for(std::type_identity<T>, const Settings&... settings) {
  if constexpr (SkipsNan && !integer_number<T>) {
    return skip_nan_reducer<Reducer<T>>{{{}, settings...}};
  } else {
    return Reducer<T>{{}, settings...};
  }
}

template <template <class> class Reducer, bool SkipsNan = false, class T, int N, class... Settings>
constexpr auto reducer_for(std::type_identity<vec<T, N>>, const Settings&... settings) {
  using each = decltype(reducer_for<Reducer, SkipsNan>(std::type_identity<T>{}, settings...));
  static_assert(N * sizeof(typename each::state) <= max_vec_state || !this_build::has_kernels,
                "dotcast: these vecs are too long to reduce on a GPU. Reduce dc::components(e) "
                "along its other axes.");
  return component_reducer<each, N>{
      reducer_for<Reducer, SkipsNan>(std::type_identity<T>{}, settings...)};
}

template <template <class> class Reducer, bool SkipsNan = false, class... T, class... Settings>
constexpr auto reducer_for(std::type_identity<tuple<T...>>, const Settings&... settings) {
  return sibling_reducers<std::index_sequence_for<T...>,
                          decltype(reducer_for<Reducer, SkipsNan>(std::type_identity<T>{},
                                                                  settings...))...>{
      {{reducer_for<Reducer, SkipsNan>(std::type_identity<T>{}, settings...)}...}};
}

template <class... Options>
inline constexpr bool skips_nan = occurrences_of<skip_nan_t, Options...> > 0;

/// What an element is, or each member of a tuple or a vec.
template <class T>
struct members_are {
  static constexpr bool numbers = number<T>;
  static constexpr bool real = real_number<T>;
  static constexpr bool integers = integer_number<T>;
};
template <class T, int N>
struct members_are<vec<T, N>> : members_are<T> {};
template <class... T>
struct members_are<tuple<T...>> {
  static constexpr bool numbers = (members_are<T>::numbers && ...) && !(is_tuple<T> || ...);
  static constexpr bool real = numbers && (members_are<T>::real && ...);
  static constexpr bool integers = numbers && (members_are<T>::integers && ...);
};

template <class E>
concept of_numbers = array_like<E> && members_are<value_t<E>>::numbers;
template <class E>
concept of_reals = array_like<E> && members_are<value_t<E>>::real;
template <class E>
concept of_integers = array_like<E> && members_are<value_t<E>>::integers;

/// Vecs are close if all their components are.
struct are_close {
  template <class X, class Y, class Room>
  DOTCAST_INLINE constexpr auto operator()(const X& left, const Y& right, const Room& relative,
                                           const Room& absolute) const {
    if constexpr (is_vec<X> || is_vec<Y>) {
      const auto each = by_components(*this, left, right, relative, absolute);
      return fold_components<decltype(each)::size()>(
          [](const auto& a, const auto& b) { return both(a, b); }, each);
    } else {
      // The products make integers doubles, so that none wraps, or rounds to the other side's
      // float.
      const auto x = left * 1.0;
      const auto y = right * 1.0;
      const auto is_near = abs(x - y) <= absolute + relative * abs(y);
      return one_of(x == y, both(is_near, isfinite(y)));
    }
  }
};

/// Catches the name of a math function, which stands for many overloads and so has no type.
struct function_name {
  constexpr function_name(double (* /*overload*/)(double, double)) {}

  /// Something to go on with, so that no more errors follow.
  template <class E>
  static constexpr auto refuse() {
    static_assert(never<E>,
                  "dotcast: a math function's name cannot be an operation. Wrap it in a lambda: "
                  "[](auto a, auto b) { return dc::max(a, b); }.");
    return [](auto a, auto /*b*/) { return a; };
  }
};

struct lost_degrees {
  index count = 1;
};

}  // namespace detail

/// Has var and stddev divide by n - count, not n - 1.
constexpr detail::lost_degrees ddof(index count) { return {count}; }

// The last column is the reducer of an element, or of a tuple's member, of type T.
#define DOTCAST_REDUCTION(name, elements, ...)                                           \
  namespace detail {                                                                     \
  template <class T>                                                                     \
  using name##_of = __VA_ARGS__;                                                         \
  }                                                                                      \
  inline namespace DOTCAST_BUILD {                                                       \
  template <detail::elements E, class... Options>                                        \
  constexpr auto name(const E& e, const Options&... options) {                           \
    using namespace detail;                                                              \
    constexpr std::type_identity<value_t<E>> element;                                    \
    return reduce_with(#name, reducer_for<name##_of, skips_nan<Options...>>(element), e, \
                       options_of<skip_nan_t>::axes_among(options...));                  \
  }                                                                                      \
  }
DOTCAST_REDUCTION(sum, of_numbers, sum_reducer<computed_t<T>>)
DOTCAST_REDUCTION(prod, of_numbers, product_reducer<computed_t<T>>)
DOTCAST_REDUCTION(mean, of_numbers, mean_reducer<T, as_floating_t<T>>)
DOTCAST_REDUCTION(minimum, of_reals, extremum_reducer<op::min, T>)
DOTCAST_REDUCTION(maximum, of_reals, extremum_reducer<op::max, T>)
DOTCAST_REDUCTION(argmin, of_reals, position_reducer<op::min, T>)
DOTCAST_REDUCTION(argmax, of_reals, position_reducer<op::max, T>)
DOTCAST_REDUCTION(logsumexp, of_reals, logsumexp_reducer<as_floating_t<T>>)
DOTCAST_REDUCTION(count, of_integers, sum_reducer<bool>)
DOTCAST_REDUCTION(any_of, of_integers, extremum_reducer<op::max, bool, false>)
DOTCAST_REDUCTION(all_of, of_integers, extremum_reducer<op::min, bool, false>)
#undef DOTCAST_REDUCTION

#define DOTCAST_SPREAD(name, takes_root)                                                         \
  namespace detail {                                                                             \
  template <class T>                                                                             \
  using name##_of = variance_reducer<as_floating_t<T>, takes_root>;                              \
  }                                                                                              \
  inline namespace DOTCAST_BUILD {                                                               \
  template <detail::of_reals E, class... Options>                                                \
  constexpr auto name(const E& e, const Options&... options) {                                   \
    using namespace detail;                                                                      \
    constexpr std::type_identity<value_t<E>> element;                                            \
    const index lost = option_among(lost_degrees{}, options...).count;                           \
    return reduce_with(#name, reducer_for<name##_of, skips_nan<Options...>>(element, lost), e,   \
                       options_of<skip_nan_t, lost_degrees>::axes_among(options...));            \
  }                                                                                              \
  template <detail::of_reals E>                                                                  \
  constexpr auto name(const E& e, detail::to_host /*empty_braces*/, detail::lost_degrees lost) { \
    return name(e, lost);                                                                        \
  }                                                                                              \
  }
DOTCAST_SPREAD(var, false)
DOTCAST_SPREAD(stddev, true)
#undef DOTCAST_SPREAD

inline namespace DOTCAST_BUILD {

/// `operation` is a function of any kind. It need not commute. If it is direct, it must be
/// associative; any other runs in order if it plainly is not.
template <class Operation, detail::scalar Identity, array_like E,
          detail::axis_choice Axes = detail::to_host>
auto reduce(const Operation& operation, const Identity& identity, const E& e,
            const Axes& axes = {}) {
  using namespace detail;
  const auto& elements = combined_elements<scalar_t<Identity>, Operation>(e);
  return reduce_with("reduce", make_reducer<decltype(elements)>("reduce", operation, identity),
                     elements, axes);
}

template <class Operation, detail::scalar Identity, array_like E, class First, class... Rest>
  requires(!detail::axis_choice<First> || sizeof...(Rest) > 0)
constexpr auto reduce(const Operation& operation, const Identity& identity, const E& e,
                      const First& first, const Rest&... rest) {
  using namespace detail;
  // Unqualified, so that it finds the overload for fused functions too.
  return reduce(skip_nan_operation<Operation>{operation}, identity, e,
                options_of<skip_nan_t>::axes_among(first, rest...));
}

/// Whether |a - b| <= absolute + relative |b| everywhere, as in NumPy.
template <class A, class B>
  requires detail::lazy_operands<A, B>
bool allclose(const A& a, const B& b, double relative = 1e-5, double absolute = 1e-8) {
  return dotcast::all_of(dotcast::broadcast(detail::are_close{}, a, b, relative, absolute));
}

template <detail::of_numbers E>
  requires(!detail::is_tuple<detail::value_t<E>>)
constexpr auto cumsum(const E& e, index axis = 0) {
  using namespace detail;
  return scan_with("cumsum", reducer_for<sum_of>(std::type_identity<value_t<E>>{}), e, axis);
}

template <detail::of_numbers E>
  requires(!detail::is_tuple<detail::value_t<E>>)
constexpr auto cumprod(const E& e, index axis = 0) {
  using namespace detail;
  return scan_with("cumprod", reducer_for<prod_of>(std::type_identity<value_t<E>>{}), e, axis);
}

/// Element i of the result combines elements 0 to i along `axis`.
template <class Operation, detail::scalar Identity, array_like E>
auto scan(const Operation& operation, const Identity& identity, const E& e, index axis = 0) {
  using namespace detail;
  const auto& elements = combined_elements<scalar_t<Identity>, Operation>(e);
  return scan_with("scan", make_reducer<decltype(elements)>("scan", operation, identity), elements,
                   axis);
}

template <detail::of_numbers E, std::size_t Count, bool Keeps>
constexpr auto cumsum(const E& e, const detail::axis_list<Count, Keeps>& axis) {
  return dotcast::cumsum(e, detail::only_axis(axis));
}

template <detail::of_numbers E, std::size_t Count, bool Keeps>
constexpr auto cumprod(const E& e, const detail::axis_list<Count, Keeps>& axis) {
  return dotcast::cumprod(e, detail::only_axis(axis));
}

template <class Operation, detail::scalar Identity, array_like E, std::size_t Count, bool Keeps>
constexpr auto scan(const Operation& operation, const Identity& identity, const E& e,
                    const detail::axis_list<Count, Keeps>& axis) {
  return scan(operation, identity, e, detail::only_axis(axis));
}

template <detail::scalar Identity, array_like E, class... Axes>
auto scan(detail::function_name name, const Identity& identity, const E& e, const Axes&... axes) {
  return dotcast::scan(name.refuse<E>(), identity, e, axes...);
}

template <detail::scalar Identity, array_like E, class... Axes>
auto reduce(detail::function_name name, const Identity& identity, const E& e, const Axes&... axes) {
  return dotcast::reduce(name.refuse<E>(), identity, e, axes...);
}

}  // namespace DOTCAST_BUILD
}  // namespace dotcast
