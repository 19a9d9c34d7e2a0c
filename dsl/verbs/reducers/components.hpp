// A reduction of vecs: the same one for each component.
#pragma once

#include "dotcast/dsl/verbs/reducers/combining.hpp"
#include "dotcast/runtime/plan/pair_tiling.hpp"

namespace dotcast::detail {

/// The threads of a block merge their states in 48 KiB of shared memory.
inline constexpr std::size_t max_vec_state = 176;

template <class Reducer, int N, class Numbers = std::make_index_sequence<N>>
struct component_reducer;

template <class Reducer, int N, std::size_t... K>
struct component_reducer<Reducer, N, std::index_sequence<K...>> {
  static constexpr bool is_ordered = Reducer::is_ordered;
  static constexpr bool is_sequential = Reducer::is_sequential;
  static constexpr bool needs_positions = Reducer::needs_positions;
  static constexpr bool has_effects = Reducer::has_effects;
  static constexpr bool needs_elements = Reducer::needs_elements;
  static constexpr bool prefers_runs = Reducer::prefers_runs;
  using input = vec<typename Reducer::input, N>;
  using state = pack<typename Reducer::state, N>;
  using result = vec<typename Reducer::result, N>;

  Reducer each;

  DOTCAST_INLINE state identity() const { return {{(static_cast<void>(K), each.identity())...}}; }

  DOTCAST_INLINE state merge(const state& a, const state& b) const {
    return {{each.merge(a[K], b[K])...}};
  }

  template <int Count>
  DOTCAST_INLINE state fold(const state& so_far, const pack<input, Count>& values, index position,
                            index step) const {
    return {{each.fold(so_far[K], components_at<K>(values), position, step)...}};
  }

  DOTCAST_INLINE bool is_sound(const input& subtotal) const
    requires takes_subtotals<Reducer>
  {
    return (each.is_sound(subtotal.template get<K>()) & ...);
  }

  DOTCAST_INLINE result finish(const state& all, index count) const {
    return result(each.finish(all[K], count)...);
  }

 private:
  template <std::size_t Component, int Count>
  DOTCAST_INLINE static auto components_at(const pack<input, Count>& values) {
    pack<typename Reducer::input, Count> numbers;
    DOTCAST_UNROLL
    for (int i = 0; i < Count; ++i) numbers[i] = values[i].template get<Component>();
    return numbers;
  }
};

}  // namespace dotcast::detail
