// Hands an expression and a reducer to the engine of reductions, scans or histograms.
#pragma once

#include <optional>

#include "dotcast/dsl/verbs/axes.hpp"
#include "dotcast/dsl/verbs/eval.hpp"
#include "dotcast/runtime/engines/histogram.hpp"
#include "dotcast/runtime/engines/pairs.hpp"
#include "dotcast/runtime/engines/reduce.hpp"
#include "dotcast/runtime/engines/scan.hpp"

namespace dotcast::detail {

inline namespace DOTCAST_BUILD {

/// A result as users get it: a tuple as a std::tuple, as from dc::eval.
template <class T>
T as_returned(const T& result) {
  return result;
}

template <class... T>
std::tuple<T...> as_returned(const tuple<T...>& results) {
  return [&]<std::size_t... I>(std::index_sequence<I...>) {
    return std::tuple<T...>(at<I>(results)...);
  }(std::index_sequence_for<T...>{});
}

template <class... T, int Rank>
auto as_returned(const array<tuple<T...>, Rank>& results) {
  return evaluate_as<this_build, tuple<T...>>(results, default_device);
}

/// The device of what is read. If that is only generators: `place`, or else the default.
inline device device_beside(const char* name, std::span<const operand> reads,
                            std::optional<device> place) {
  if (place && std::ranges::none_of(reads, &operand::storage)) return *place;
  return common_device(name, reads, {}, default_device);
}

/// `e` as a new array of T. Generators alone run on `place`.
template <class T, class E>
auto evaluate_beside(const char* name, const E& e, device place) {
  return evaluate_placed<this_build, T>(
      e, [=](std::span<const operand> reads) { return device_beside(name, reads, place); });
}

/// An expression, flattened for a fold that takes its elements as `Input`.
template <class Input, class E>
class fold_input {
 public:
  /// Generators alone run on `place`, if it is given.
  fold_input(const char* name, const E& e, std::optional<device> place = std::nullopt)
      : tree_(tree_ref(e)),
        flat_(flatten_tree<outputs>(tree_)),
        name_(name),
        shape_(e.shape()),
        where_(device_beside(name, flat_.reads, place)) {
    check_runnable(name, where_, this_build::has_kernels);
  }

  fold_input(const fold_input&) = delete;
  fold_input& operator=(const fold_input&) = delete;

  using outputs = typename outputs_of<Input>::type;

  const auto& code() const { return flat_.code; }
  device where() const { return where_; }

  producer source(bool has_more_effects) const {
    producer made = flat_.as_producer(name_, shape_);
    made.has_effects = made.has_effects || has_more_effects;
    return made;
  }

 private:
  decltype(tree_ref(std::declval<const E&>())) tree_;
  decltype(flatten_tree<outputs>(tree_)) flat_;
  const char* name_;
  shape_view shape_;
  device where_;
};

/// A host scalar, or an array whose elements may be tuples.
template <class Reducer, class E, class Axes>
auto run_reduction(const char* name, const Reducer& reducer, const E& e, const Axes& choice) {
  using result = typename Reducer::result;
  const axis_set axes = choice.template resolve<E::rank>(name);
  if constexpr (Reducer::needs_elements) check_has_elements(name, e.shape(), axes);
  const fold_input<typename Reducer::input, E> input(name, e);
  const auto job_into = [&](const layout_view& positions, buffer* memory) {
    return make_reduce_job<(Axes::template rank_without<E::rank> > 0)>(
        input.code(), input.source(Reducer::has_effects), reducer, axes,
        {element_type_of<result>, positions, memory});
  };
  if constexpr (std::is_same_v<Axes, to_host>) {
    result value{};
    run_to_host(job_into({}, nullptr), input.where(), &value);
    return value;
  } else {
    auto results = allocate_array<result>(
        name, folded_shape<Axes::template result_rank<E::rank>>(e.shape(), axes), input.where());
    const auto positions = row_major(folded_shape<E::rank>(e.shape(), axes));
    const reduce_job job = job_into(positions, access::storage(results).get());
    if constexpr (this_build::has_kernels && Axes::template rank_without<E::rank> > 0 &&
                  can_pair<std::remove_cvref_t<decltype(input.code())>, Reducer>) {
      if (try_run(pair_kernel_for(input.code(), reducer), job, input.where())) return results;
    }
    run(job, input.where());
    return results;
  }
}

template <class Reducer, array_like E, class Axes>
auto reduce_with(const char* name, const Reducer& reducer, const E& e, const Axes& choice) {
  return as_returned(run_reduction(name, reducer, e, choice));
}

template <class Reducer, array_like E>
auto scan_with(const char* name, const Reducer& reducer, const E& e, index axis) {
  const axis_set axes = 1U << resolve_axis(name, axis, E::rank);
  const fold_input<typename Reducer::input, E> input(name, e);
  auto results = allocate_array<typename Reducer::result>(name, e.shape(), input.where());
  run(make_scan_job(input.code(), input.source(Reducer::has_effects), reducer, axes,
                    operand_of(results)),
      input.where());
  return as_returned(results);
}

/// The totals, as one vector in the order that `bin_table` describes.
template <class Binner, class Input, class E>
auto histogram_with(const fold_input<Input, E>& input, const Binner& binner, axis_set axes,
                    index bins, index row_bins) {
  const producer source = input.source(Binner::has_effects);
  const auto positions = row_major(folded_shape<E::rank>(source.shape, axes));
  const index lines = size_of(positions.shape);
  const auto totals =
      allocate_array<typename Binner::total>(source.name, std::array{lines, bins}, input.where());
  const histogram_folder<typename outputs_of<Input>::type, Binner> folder{
      binner, {lines, bins, row_bins, sizeof(typename Binner::shared)}};
  const operand target{element_type_of<typename Binner::total>, positions,
                       access::storage(totals).get()};
  run(make_histogram_job(input.code(), source, folder, axes, target), input.where());
  return dotcast::reshape(totals, {totals.size()});
}

}  // namespace DOTCAST_BUILD
}  // namespace dotcast::detail
