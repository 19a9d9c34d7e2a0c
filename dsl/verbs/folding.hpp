// Hands an expression and a reducer to the runtime's three fold engines.
#pragma once

#include "dotcast/dsl/verbs/axes.hpp"
#include "dotcast/dsl/verbs/eval.hpp"
#include "dotcast/runtime/cpu/folder.hpp"
#include "dotcast/runtime/cpu/tally_folder.hpp"
#include "dotcast/runtime/gpu/scan_crew.hpp"

#ifdef __CUDACC__
#include "dotcast/runtime/gpu/find_kernel.hpp"
#include "dotcast/runtime/gpu/reduce_kernels.hpp"
#include "dotcast/runtime/gpu/scan_kernels.hpp"
#include "dotcast/runtime/gpu/tally_kernel.hpp"
#define DOTCAST_KERNEL(...) find_kernel<__VA_ARGS__>
#else
#define DOTCAST_KERNEL(...) nullptr
#endif

namespace dotcast::detail {

/// Up to 16 elements at a stop, in at most four packets; fewer where many inputs fill the
/// registers.
template <class Fused>
constexpr int fold_packets_for(int width) {
  return std::min(packets_for<Fused>(Fused::input_count <= 2 ? 16 : 8, width), 4);
}

inline namespace DOTCAST_BUILD {

template <class Fused, class Reducer>
fold reduction_by(const Fused& /*code*/, const Reducer& reducer, axis_set axes) {
  constexpr int width = Fused::template packet_width<>;
  constexpr int count = fold_packets_for<Fused>(width);
  return {.axes = axes,
          .target = {element_type_of<typename Reducer::result>, {}},
          .reducer = &reducer,
          .is_ordered = Reducer::is_ordered,
          .needs_positions = Reducer::needs_positions,
          .on_cpu = folder_of<typename Fused::outputs, Reducer>::for_reduction(),
          .kernel = DOTCAST_KERNEL(reduce_lines<width, count, Fused, Reducer>),
          .packets = {width, count},
          .merge_kernel = DOTCAST_KERNEL(merge_splits<Reducer>)};
}

/// A thread that runs down whole lines takes up to four of them.
template <class Fused, class Reducer>
inline constexpr packet_shape line_packets = [] {
  constexpr int width = std::min(Fused::template packet_width<typename Reducer::result>, 4);
  return packet_shape{width, packets_for<Fused>(4, width)};
}();

/// Apart from `reduction_by`, so that reductions of everything do not compile this kernel.
template <class Fused, class Reducer>
void add_short_line_kernel(fold& how, const Fused& /*code*/, const Reducer& /*reducer*/) {
  constexpr packet_shape packets = line_packets<Fused, Reducer>;
  how.line_kernel =
      DOTCAST_KERNEL(reduce_short_lines<packets.width, packets.count, Fused, Reducer>);
  how.line_packets = packets;
}

template <class Fused, class Reducer>
fold scan_by(const Fused& /*code*/, const Reducer& reducer, axis_set axes, const operand& target) {
  using result = typename Reducer::result;
  constexpr std::size_t slot_size = std::max(sizeof(typename Fused::outputs), sizeof(result));
  static_assert(
      slot_size <= max_scan_element || !this_build::has_kernels,
      "dotcast: on a GPU, a scan or filter takes elements of up to 80 bytes. Filter with "
      "dc::findall and dc::gather, or make this call in a file that nvcc does not build.");
  constexpr int run = scan_run_for(slot_size);
  constexpr int width = std::min(Fused::template packet_width<result>, run);
  constexpr int count = std::min(fold_packets_for<Fused>(width), run / width);
  fold how{.axes = axes,
           .target = target,
           .reducer = &reducer,
           .is_ordered = true,
           .needs_positions = false,
           .on_cpu = folder_of<typename Fused::outputs, Reducer>::for_scan(),
           .kernel = DOTCAST_KERNEL(scan_tiles<width, count, run, Fused, Reducer>),
           .packets = {width, count},
           .run = run};
  if constexpr (!emitter<Reducer>) {
    constexpr packet_shape packets = line_packets<Fused, Reducer>;
    how.line_kernel = DOTCAST_KERNEL(scan_lines<packets.width, packets.count, Fused, Reducer>);
    how.line_packets = packets;
  }
  return how;
}

template <class Fused, class Outputs, class Tallier>
fold tally_by(const Fused& /*code*/, const tally_folder<Outputs, Tallier>& folder, axis_set axes,
              const operand& target) {
  constexpr int width = Fused::template packet_width<>;
  constexpr int count = fold_packets_for<Fused>(width);
  return {.axes = axes,
          .target = target,
          .reducer = &folder,
          .is_ordered = false,
          .needs_positions = Tallier::has_effects,
          .on_cpu = folder.erased(),
          .kernel = DOTCAST_KERNEL(tally_lines<width, count, true, Fused, Tallier>),
          .packets = {width, count},
          .many_slots_kernel = DOTCAST_KERNEL(tally_lines<width, count, false, Fused, Tallier>)};
}

/// An expression, flattened for a fold that takes its elements as `Input`.
template <class Input, class E>
class fold_input {
 public:
  fold_input(const char* name, const E& e)
      : tree_(tree_ref(e)),
        flat_(flatten_tree<outputs>(tree_)),
        name_(name),
        shape_(e.shape()),
        where_(common_device(name, flat_.inputs, {}, default_device)) {
    check_runnable(name, where_, this_build::has_kernels);
  }

  fold_input(const fold_input&) = delete;
  fold_input& operator=(const fold_input&) = delete;

  using outputs = typename outputs_of<Input>::type;

  const auto& code() const { return flat_.code; }
  device where() const { return where_; }

  work job(bool has_more_effects) const {
    work made = flat_.as_work(name_, shape_);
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

template <class Reducer, class E, class Axes>
auto reduce_with(const char* name, const Reducer& reducer, const E& e, const Axes& choice) {
  using result = typename Reducer::result;
  const axis_set axes = choice.template resolve<E::rank>(name);
  if constexpr (Reducer::needs_elements) check_has_elements(name, e.shape(), axes);
  const fold_input<typename Reducer::input, E> input(name, e);
  fold how = reduction_by(input.code(), reducer, axes);
  if constexpr (std::is_same_v<Axes, to_host>) {
    result value{};
    run_reduction_to_host(input.job(Reducer::has_effects), how, input.where(), &value);
    return value;
  } else {
    auto results = allocate_array<result>(
        name, folded_shape<Axes::template result_rank<E::rank>>(e.shape(), axes), input.where());
    if constexpr (Axes::template rank_without<E::rank> > 0)
      add_short_line_kernel(how, input.code(), reducer);
    const auto positions = row_major(folded_shape<E::rank>(e.shape(), axes));
    how.target = {how.target.element, positions, access::storage(results).get()};
    run_reduction(input.job(Reducer::has_effects), how, input.where());
    return results;
  }
}

template <class Reducer, class E>
auto scan_with(const char* name, const Reducer& reducer, const E& e, index axis) {
  const axis_set axes = 1U << resolve_axis(name, axis, E::rank);
  const fold_input<typename Reducer::input, E> input(name, e);
  auto results = allocate_array<typename Reducer::result>(name, e.shape(), input.where());
  run_scan(input.job(Reducer::has_effects),
           scan_by(input.code(), reducer, axes, operand_of(results)), input.where());
  return results;
}

/// The totals, as one vector in the order that `tally_shape` describes.
template <class Tallier, class Input, class E>
auto tally_with(const fold_input<Input, E>& input, const Tallier& tallier, axis_set axes,
                index slots, index row_slots) {
  const work job = input.job(Tallier::has_effects);
  const auto positions = row_major(folded_shape<E::rank>(job.shape, axes));
  const index lines = size_of(positions.shape);
  const auto totals =
      allocate_array<typename Tallier::total>(job.name, std::array{lines, slots}, input.where());
  const tally_folder<typename outputs_of<Input>::type, Tallier> folder{
      tallier, {lines, slots, row_slots, sizeof(typename Tallier::shared)}};
  const operand target{element_type_of<typename Tallier::total>, positions,
                       access::storage(totals).get()};
  run_tally(job, tally_by(input.code(), folder, axes, target), folder.table, input.where());
  return dotcast::reshape(totals, {totals.size()});
}

}  // namespace DOTCAST_BUILD
}  // namespace dotcast::detail

#undef DOTCAST_KERNEL
