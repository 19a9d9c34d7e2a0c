// Computes a run of a nested reduction's elements on the CPU. They take in their values side by
// side, so the function and the reducer both work on vectors.
#pragma once

#include "dotcast/dsl/codegen/cpu_function.hpp"
#include "dotcast/runtime/cpu/generate.hpp"
#include "dotcast/runtime/cpu/vectors.hpp"
#include "dotcast/runtime/plan/nested_reader.hpp"

namespace dotcast::detail {

/// Goes on to the end of a vector, since only a loop of constant length is vectorised at -O2.
template <class Action>
DOTCAST_VECTOR_PART void for_each_lane(int count, const Action& action) {
  for (int first = 0; first < count; first += most_lanes) {
    for (int lane = 0; lane < most_lanes; ++lane) action(first + lane);
  }
}

/// Sums of so few values are as accurate in their own type as the runs of any other sum.
inline constexpr index max_plain_depth = 8;

/// A run of elements, cut into pieces along which every input moves evenly.
template <class Reader>
class straight_pieces {
 public:
  straight_pieces(const Reader& nested, index offset, index step, int count) : nested_(nested) {
    index pitch = 1;
    for (axis_ = nested.axes.folded; axis_ < nested.axes.rank - 1 && pitch != step; ++axis_)
      pitch *= nested.axes.extents[axis_];
    const index extent = nested.axes.extents[axis_];
    for (int done = 0; done < count; done += pieces_[count_++].length) {
      const index first = offset + done * step;
      const index room = pitch == step ? extent - first / pitch % extent : 1;
      pieces_[count_] = {nested.start_of(first),
                         static_cast<int>(std::min<index>(room, count - done))};
    }
  }

  /// What each element takes from input I at `distance` from its start: in place, or in `stage`.
  template <std::size_t I, class T, int Room>
  DOTCAST_VECTOR_PART const T* values_at(index distance, pack<T, Room>& stage) const {
    const nested_input& input = nested_.inputs[I];
    const auto& reader = at<I>(nested_.code.readers);
    const index step = input.strides[axis_];
    const bool is_contiguous = reads_memory<std::remove_cvref_t<decltype(reader)>> && step == 1;
    T* to = stage.items;
    for (const piece& each : std::span(pieces_, count_)) {
      const index first = each.start[I] + distance;
      if (is_contiguous) {
        const T* const run = static_cast<const T*>(input.data) + first;
        if (count_ == 1) return run;
        std::copy_n(run, each.length, to);
      } else if (step == 0) {
        generate_run(reader, input.data, first, 0, 1, to);
        for_each_lane(each.length, [to, value = *to](int i) { to[i] = value; });
      } else {
        generate_run(reader, input.data, first, step, each.length, to);
      }
      to += each.length;
    }
    return stage.items;
  }

 private:
  struct piece {
    typename Reader::offsets start;
    int length;
  };

  const Reader& nested_;
  int axis_;
  std::size_t count_ = 0;
  piece pieces_[block_size];
};

template <class Reader, class Inputs = std::make_index_sequence<Reader::input_count>>
struct nested_loop;

template <class Function, class... Readers, class Reducer, std::size_t... I>
struct nested_loop<nested_reader<fused<Function, Readers...>, Reducer>, std::index_sequence<I...>> {
  using reader = nested_reader<fused<Function, Readers...>, Reducer>;
  using value = typename Reducer::input;

  template <int VectorBytes>
  DOTCAST_VECTOR_PART static void run(const reader& nested, const straight_pieces<reader>& pieces,
                                      int count, typename Reducer::result* out) {
    if (nested.axes.depth <= max_plain_depth)
      return fold(for_tiles(nested.reducer), nested, pieces, count, out);
    fold(nested.reducer, nested, pieces, count, out);
  }

  template <class Folding>
  DOTCAST_VECTOR_PART static void fold(const Folding reducer, const reader& nested,
                                       const straight_pieces<reader>& pieces, int count,
                                       typename Reducer::result* out) {
    const index depth = nested.axes.depth;
    [[maybe_unused]] alignas(64)
        record<pack<typename Readers::element, block_size + most_lanes>...> stages;
    alignas(64) pack<value, block_size + most_lanes> values;
    alignas(64) pack<decltype(reducer.identity()), block_size> states;
    alignas(64) pack<typename Reducer::result, block_size> results;
    std::fill_n(values.items + count, most_lanes, value{});
    void* const outputs[] = {&values};
    for_each_lane(count, [&](int i) { states[i] = reducer.identity(); });
    for (index k = 0; k < depth; ++k) {
      const auto distances = nested.offsets_on(0, k);
      const run_input inputs[] = {
          {pieces.template values_at<I>(distances[I], at<I>(stages)), 1}...};
      cpu_function<Function>::call(&nested.code, inputs, outputs, count);
      for_each_lane(count, [&](int i) {
        states[i] = reducer.fold(states[i], pack<value, 1>{{values[i]}}, k, 0);
      });
    }
    for_each_lane(count, [&](int i) { results[i] = reducer.finish(states[i], depth); });
    std::copy_n(results.items, count, out);
  }
};

template <class Fused, class Reducer, class T>
void generate_run(const nested_reader<Fused, Reducer>& nested, const void* data, index offset,
                  index step, int count, T* out) {
  if (data != nullptr) return generate_run(memory_reader<T>{}, data, offset, step, count, out);
  const int distinct = step == 0 ? 1 : count;
  using reader = nested_reader<Fused, Reducer>;
  best_vector_form<nested_loop<reader>, const reader&, const straight_pieces<reader>&, int, T*>()(
      nested, {nested, offset, step, distinct}, distinct, out);
  std::fill(out + distinct, out + count, out[0]);
}

}  // namespace dotcast::detail
