// Writing in place: dc::assign, dc::tie and the updating operators.
#pragma once

#include <tuple>

#include "dotcast/dsl/expression/operators.hpp"
#include "dotcast/dsl/verbs/eval.hpp"

namespace dotcast {
namespace detail {

template <class... Arrays>
struct tied {
  std::tuple<Arrays...> arrays;
};

template <class E, class First, class... Rest>
void check_destinations(const E& e, const First& first, const Rest&... rest) {
  static_assert(!std::is_const_v<std::remove_pointer_t<decltype(first.data())>> &&
                    (!std::is_const_v<std::remove_pointer_t<decltype(rest.data())>> && ...),
                "dotcast: an array of const elements is read-only. Write to dc::copy(a).");
  static_assert(std::tuple_size_v<outputs_t<tree_t<const E&>>> == 1 + sizeof...(Rest),
                "dotcast: each result needs one destination. Write dc::assign(dc::tie(a, b), e).");
  (check_same_shape("assign", first.shape(), rest.shape()), ...);
  check_fits("assign", broadcast_shape_of(e), first.shape());
}

/// `Build` gives the bodies with and without kernels different names; see
/// runtime/core/compiler.hpp.
template <class Build, class E, class... Arrays>
void assign_all(const E& e, const Arrays&... destinations) {
  check_destinations(e, destinations...);
  const auto& tree = tree_ref(e);
  const auto flat = flatten_tree<tuple<value_t<Arrays>...>>(tree);
  const std::array outputs{operand_of(destinations)...};
  run_assignment(
      make_map_job(flat.code, flat.as_producer("assign", outputs[0].layout.shape), outputs));
}

template <class Destination>
constexpr void refuse_update() {
  static_assert(never<Destination>,
                "dotcast: an expression has no memory to write to. Declare the variable as "
                "dc::array, not `auto`, or in a lifted or fused function, make a new one.");
}

}  // namespace detail

/// Several destinations of one shape, for a function that returns a tuple.
template <class... T, int Rank>
detail::tied<array<T, Rank>...> tie(const array<T, Rank>&... destinations) {
  return {{destinations...}};
}

inline namespace DOTCAST_BUILD {

/// Julia's `.=`. The result is as if all reads came before all writes.
template <class T, int Rank, detail::broadcastable E>
void assign(const array<T, Rank>& destination, const E& e) {
  detail::assign_all<detail::this_build>(e, destination);
}

template <class Sealed, int Rank, detail::broadcastable E>
constexpr void assign(const expression<Sealed, Rank>& /*destination*/, const E& /*e*/) {
  detail::refuse_update<Sealed>();
}

template <class... Arrays, detail::broadcastable E>
void assign(const detail::tied<Arrays...>& destinations, const E& e) {
  std::apply([&](const Arrays&... each) { detail::assign_all<detail::this_build>(e, each...); },
             destinations.arrays);
}

/// One value for each destination, from one kernel.
template <class... Arrays, detail::broadcastable First, detail::broadcastable Second,
          detail::broadcastable... Rest>
void assign(const detail::tied<Arrays...>& destinations, const First& first, const Second& second,
            const Rest&... rest) {
  dotcast::assign(destinations,
                  detail::broadcast_formula<detail::make_tuple_of>(first, second, rest...));
}

#define DOTCAST_UPDATE(symbol)                                                               \
  template <class T, int Rank, detail::numeric_operand E>                                    \
  const array<T, Rank>& operator symbol##=(const array<T, Rank>& destination, const E & e) { \
    dotcast::assign(destination, destination symbol e);                                      \
    return destination;                                                                      \
  }                                                                                          \
  template <class Sealed, int Rank, detail::numeric_operand E>                               \
  constexpr void operator symbol##=(const expression<Sealed, Rank>&, const E&) {             \
    detail::refuse_update<Sealed>();                                                         \
  }
DOTCAST_UPDATE(+)
DOTCAST_UPDATE(-)
DOTCAST_UPDATE(*)
DOTCAST_UPDATE(/)
DOTCAST_UPDATE(%)
DOTCAST_UPDATE(&)
DOTCAST_UPDATE(|)
DOTCAST_UPDATE(^)
DOTCAST_UPDATE(<<)
DOTCAST_UPDATE(>>)
#undef DOTCAST_UPDATE

}  // namespace DOTCAST_BUILD
}  // namespace dotcast
