// The kernel of a reduction over all pairs; see runtime/plan/pair_tiling.hpp.
#pragma once

#include "dotcast/runtime/gpu/folding.hpp"
#include "dotcast/runtime/plan/pair_tiling.hpp"

namespace dotcast::detail {

/// Neighbouring values of one input, which move in whole words.
template <class T, int Run>
struct alignas(16) value_run {
  pack<T, Run> values;

  DOTCAST_KERNEL_PART void fill(const T& value) {
    DOTCAST_UNROLL
    for (T& each : values.items) each = value;
  }
};

/// A block's staged values, and a thread's current run of pairs.
template <int Run, class Fused, class Inputs = std::make_index_sequence<Fused::input_count>>
class pair_source;

template <int Run, class Function, class... Readers, std::size_t... I>
class pair_source<Run, fused<Function, Readers...>, std::index_sequence<I...>> {
 public:
  using code_type = fused<Function, Readers...>;
  using offsets = pack<index, sizeof...(I) + 2 + coordinate_accessors>;

  /// Registers cannot be chosen at run time, so the line's side is a run of copies that stays.
  DOTCAST_KERNEL_PART pair_source(const code_type& code, const fold_accessors<code_type>& accessors,
                                  const offsets& start)
      : code_(code),
        accessors_(accessors),
        start_(start),
        is_staged_{{accessors[I].step != 0 ...}} {
    (at<I>(own_).fill(read<I>(0)), ...);
  }

  /// All threads of the block must call this.
  DOTCAST_KERNEL_PART void stage(index first, int count) const {
    const unsigned place = threadIdx.x;
    const index value = first + ::min(static_cast<int>(place), count - 1);
    __syncthreads();
    ((is_staged_[I] ? void(staged<I>()[place / Run].values[place % Run] = read<I>(value)) : void()),
     ...);
    __syncthreads();
  }

  /// The results from `place` on, which is a multiple of `Run`.
  DOTCAST_KERNEL_PART auto run_at(unsigned place) {
    ((is_staged_[I] ? void(at<I>(own_) = staged<I>()[place / Run]) : void()), ...);
    pack<decltype(unwrap(typename Function::outputs{})), Run> results;
    DOTCAST_UNROLL
    for (int i = 0; i < Run; ++i) results[i] = unwrap(code_.function({{at<I>(own_).values[i]}...}));
    return results;
  }

  DOTCAST_KERNEL_PART auto one_at(unsigned place) const {
    return code_.function(
        {{is_staged_[I] ? staged<I>()[place / Run].values[place % Run] : own_value<I>()}...});
  }

 private:
  template <std::size_t Input>
  DOTCAST_KERNEL_PART static auto* staged() {
    using run = field_t<Input, decltype(own_)>;
    __shared__ word16 memory[staged_values / Run * sizeof(run) / sizeof(word16)];
    return reinterpret_cast<run*>(memory);
  }

  template <std::size_t Input>
  DOTCAST_KERNEL_PART auto own_value() const {
    return at<Input>(own_).values[0];
  }

  template <std::size_t Input>
  DOTCAST_KERNEL_PART auto read(index value) const {
    const accessor& from = accessors_[Input];
    return at<Input>(code_.readers).at(from.data, start_[Input] + value * from.step);
  }

  const code_type& code_;
  const fold_accessors<code_type>& accessors_;
  const offsets& start_;
  pack<bool, sizeof...(I)> is_staged_;
  record<value_run<typename Readers::element, Run>...> own_;
};

/// Folds `count` staged values, the first of which has the position `first * step`.
template <int Run, class Reducer, class State, class Source>
DOTCAST_KERNEL_PART State fold_staged(const Reducer& reducer, State state, Source& source,
                                      int count, index first, index step) {
  int done = 0;
  if constexpr (takes_subtotals<Reducer>) {
    // Unlike a fold, this need not keep its terms, so their last products fuse with the additions.
    constexpr int terms = 16;
#pragma unroll 1
    for (; done + terms <= count; done += terms) {
      typename Reducer::input subtotal{};
      DOTCAST_UNROLL
      for (int k = 0; k < terms; k += Run) {
        const auto results = source.run_at(done + k);
        DOTCAST_UNROLL
        for (const auto& term : results.items) subtotal += term;
      }
      if (!reducer.is_sound(subtotal)) break;
      state = reducer.fold(state, pack<decltype(subtotal), 1>{{subtotal}}, 0, 0);
    }
  } else {
#pragma unroll 1
    for (; done + Run <= count; done += Run)
      state = reducer.fold(state, source.run_at(done), (first + done) * step, step);
  }
#pragma unroll 1
  for (; done < count; ++done)
    state = fold_one(reducer, state, source.one_at(done), (first + done) * step);
  return state;
}

template <int Run, class Fused, class Reducer>
__global__ void __launch_bounds__(block_threads, 2)
    reduce_pairs(const __grid_constant__ Fused code, const __grid_constant__ Reducer reducer,
                 const __grid_constant__ pair_tiling tiles,
                 const __grid_constant__ thread_map lines,
                 const __grid_constant__ fold_accessors<Fused> accessors,
                 typename Reducer::state* partials) {
  constexpr int target = Fused::input_count;
  const unsigned split = blockIdx.x / tiles.blocks_in_split;
  const unsigned block = blockIdx.x % tiles.blocks_in_split;
  const index line = index{block % tiles.blocks_in_batch} * block_threads + threadIdx.x;
  // Threads beyond the last line repeat it, since they help to stage.
  const auto start = offsets_at(
      lines, accessors,
      block / tiles.blocks_in_batch * tiles.lines_in_batch + ::min(line, tiles.lines_in_batch - 1));
  const index begin = split * tiles.values_in_split;
  const index end = ::min(begin + tiles.values_in_split, tiles.results.length);
  pair_source<Run, Fused> source(code, accessors, start);
  typename Reducer::state state = reducer.identity();
#pragma unroll 1
  for (index first = begin; first < end; first += staged_values) {
    const auto count = static_cast<int>(::min(end - first, index{staged_values}));
    source.stage(first, count);
    state = fold_staged<Run>(reducer, state, source, count, first, accessors[target + 1].step);
  }
  if (line >= tiles.lines_in_batch) return;
  if (partials != nullptr) {
    partials[start[target] * tiles.results.splits + split] = state;
  } else {
    static_cast<typename Reducer::result*>(accessors[target].data)[start[target]] =
        reducer.finish(state, tiles.results.length);
  }
}

}  // namespace dotcast::detail
