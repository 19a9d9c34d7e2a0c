// Several reductions in one pass: one for each member of a tuple.
#pragma once

#include "dotcast/dsl/verbs/reducers/combining.hpp"

namespace dotcast::detail {

template <class Indices, class... Reducers>
struct sibling_reducers;

template <std::size_t... I, class... Reducers>
struct sibling_reducers<std::index_sequence<I...>, Reducers...> {
  static constexpr bool is_ordered = (Reducers::is_ordered || ...);
  static constexpr bool is_sequential = (Reducers::is_sequential || ...);
  static constexpr bool needs_positions = (Reducers::needs_positions || ...);
  static constexpr bool has_effects = (Reducers::has_effects || ...);
  static constexpr bool needs_elements = (Reducers::needs_elements || ...);
  static constexpr bool prefers_runs = (Reducers::prefers_runs || ...);
  using input = tuple<typename Reducers::input...>;
  using state = tuple<typename Reducers::state...>;
  using result = tuple<typename Reducers::result...>;

  record<Reducers...> siblings;

  DOTCAST_INLINE state identity() const { return {at<I>(siblings).identity()...}; }

  DOTCAST_INLINE state merge(const state& a, const state& b) const {
    return {at<I>(siblings).merge(at<I>(a), at<I>(b))...};
  }

  template <class Value, int N>
  DOTCAST_INLINE state fold(const state& so_far, const pack<Value, N>& values, index position,
                            index step) const {
    return {at<I>(siblings).fold(at<I>(so_far), members_at<I>(values), position, step)...};
  }

  DOTCAST_INLINE result finish(const state& all, index count) const {
    return {at<I>(siblings).finish(at<I>(all), count)...};
  }

 private:
  template <std::size_t Member, class Value, int N>
  DOTCAST_INLINE static auto members_at(const pack<Value, N>& values) {
    pack<field_t<Member, input>, N> members;
    DOTCAST_UNROLL
    for (int i = 0; i < N; ++i) members[i] = at<Member>(input(values[i]));
    return members;
  }
};

}  // namespace dotcast::detail
