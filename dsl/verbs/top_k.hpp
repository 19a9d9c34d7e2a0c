// dc::top_k.
#pragma once

#include "dotcast/dsl/verbs/sort.hpp"
#include "dotcast/runtime/engines/top_k.hpp"

namespace dotcast {

template <class T, int Rank>
struct top_elements {
  array<T, Rank> values;
  /// Positions along the axis.
  array<index, Rank> indices;
};

namespace detail {

/// Fills `best`, whose rows are shorter, from whole sorted rows.
template <class T, int Rank>
void take_from_sorted(const array<const T, Rank>& rows, direction order,
                      const top_elements<T, Rank>& best) {
  const auto values = allocate_array<T>("top_k", rows.shape(), rows.device());
  const auto positions = allocate_array<index>("top_k", rows.shape(), rows.device());
  sort_rows("top_k", operand_of(rows), order, operand_of(values), operand_of(positions));
  const auto copy_front = [](operand from, const operand& to) {
    from.layout.shape = to.layout.shape;
    copy_elements(from, to);
  };
  copy_front(operand_of(values), operand_of(best.values));
  copy_front(operand_of(positions), operand_of(best.indices));
}

inline namespace DOTCAST_BUILD {

/// Takes the kernel of pairs wherever a sum would.
template <class T, class Fused>
bool try_pairs(const Fused& code, const top_k_job& job, device where) {
  if constexpr (this_build::has_kernels && sizeof(T) <= 4 && can_pair<Fused, sum_reducer<float>>) {
    const few_best_reducer<T> few{{dtype_of<T>, job.order}, static_cast<int>(job.k)};
    return try_run(pair_kernel_for(code, few), merger_of(few), job, where);
  } else {
    return false;
  }
}

}  // namespace DOTCAST_BUILD
}  // namespace detail

inline namespace DOTCAST_BUILD {

/// The `k` largest of each line along an axis, in order, without storing `e`. The options are that
/// axis, which a vector does not need, and dc::ascending for the smallest.
template <detail::sortable E, class... Options>
auto top_k(const E& e, index k, const Options&... options) {
  using namespace detail;
  using T = value_t<E>;
  const int axis = sorted_axis<E::rank>("top_k", options...);
  const direction order = option_among(descending, options...);
  const axis_set along = 1U << axis;
  const index length = e.shape()[static_cast<std::size_t>(axis)];
  check_top_count(k, length);

  const fold_input<T, E> input("top_k", e);
  const auto shape = inserted(folded_shape<E::rank - 1>(e.shape(), along), E::rank - 1, k);
  const top_elements<T, E::rank> best{allocate_array<T>("top_k", shape, input.where()),
                                      allocate_array<index>("top_k", shape, input.where())};
  const auto numbers = row_major(folded_shape<E::rank>(e.shape(), along));
  const line_set lines{along, {element_type_of<index>, numbers}, false, true};
  const top_k_job job = make_top_k_job<T>(input.code(), input.source(false), lines, k, order,
                                          operand_of(best.values), operand_of(best.indices));
  if (!try_pairs<T>(input.code(), job, input.where()) && !try_run(job, input.where())) {
    if constexpr (this_build::has_kernels) take_from_sorted(rows_along(e, along), order, best);
  }
  return top_elements<T, E::rank>{with_last_axis_at(best.values, axis),
                                  with_last_axis_at(best.indices, axis)};
}

}  // namespace DOTCAST_BUILD
}  // namespace dotcast
