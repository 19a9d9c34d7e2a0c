// Views that strides cannot express: an expression, read along one axis at a computed index.
//
// Such a view has a node of its own, which computes the index once. Each array below it becomes a
// table, so only the wanted elements are ever computed.
#pragma once

#include "dotcast/dsl/expression/broadcast.hpp"

namespace dotcast::detail {

/// The index of a view while its source is recorded. Where it, or that of a view above it, is not
/// inside its axis, tables give 0 and are not read.
struct view_index {
  int label;
  traced<index> wanted;
  traced<bool> is_inside;
  const view_index* outer;
};

/// `Index` gives a tuple of the index, and whether that is inside the axis.
template <int Label, class Index, class Source>
struct indexed {
  record<Index, Source> children;

  using result = typename Source::result;
  static constexpr leaf_counts counts = Index::counts + Source::counts;
  static constexpr bool has_placeholders = false;

  template <class Scope>
  static constexpr result lower(lowering place, Scope scope) {
    const auto found = Index::lower(place, scope);
    view_index own{Label, at<0>(found), at<1>(found), place.view};
    if (own.outer != nullptr) own.is_inside = both(own.outer->is_inside, own.is_inside);
    return Source::lower({place.program, place.next + Index::counts, &own}, scope);
  }

  template <class NewIndex, class NewSource>
  static indexed<Label, NewIndex, NewSource> with(NewIndex wanted, NewSource source) {
    return {{{std::move(wanted)}, {std::move(source)}}};
  }
};

/// An array under the view `Label`, as a function of where a line starts and of its stride.
template <int Label, class Reader, int Rank>
struct table_leaf : array_leaf<Reader, Rank> {
  table<Reader> callee{this->reader, this->storage.get() ? this->storage.get()->data() : nullptr};

  static constexpr leaf_counts counts{.callees = 1, .tables = 1};
  template <class...>
  using result = traced_t<typename Reader::element>;

  static constexpr result<> trace(lowering place, const traced<index>& start,
                                  const traced<index>& stride) {
    const view_index* view = place.view;
    while (view->label != Label) view = view->outer;
    const value_ids operands =
        ids_of(*place.program, start + view->wanted * stride, view->is_inside);
    return from_parts<result<>>(
        source_reader{place.program, op::read, place.next.callees, operands[0], operands[1]});
  }
};

/// `values` with those of `middle` in place of its entry at `axis`.
template <std::size_t Rank, std::size_t Middle>
auto spliced(const std::array<index, Rank>& values, int axis,
             const std::array<index, Middle>& middle) {
  std::array<index, Rank - 1 + Middle> all{};
  const auto before = static_cast<std::size_t>(axis);
  for (std::size_t k = 0; k != all.size(); ++k) {
    all[k] = k < before                   ? values[k]
             : k - before < middle.size() ? middle[k - before]
                                          : values[k + 1 - Middle];
  }
  return all;
}

/// `e` with the axes `taken` in place of `axis`. `wanted` is the `Index` of the view, and stretches
/// to the result's shape.
template <class E, std::size_t Taken, class Index>
auto at_index(const E& e, int axis, const std::array<index, Taken>& taken, const Index& wanted) {
  constexpr int rank = E::rank - 1 + Taken;
  // Every view within `e` has fewer tables below it than this one.
  constexpr int label = tree_t<E>::counts.tables + tree_t<E>::counts.arrays;
  const auto shape = spliced(e.shape(), axis, taken);
  const auto to_table = [&]<class Reader, int Rank>(const array_leaf<Reader, Rank>& leaf) {
    const layout<E::rank> whole = stretch(leaf.positions, e.shape());
    const auto starts = [&] {
      if constexpr (E::rank == 1) {
        return tree_of(whole.offset);
      } else {
        return array_leaf<position_reader<index>, rank>{
            {}, {shape, spliced(whole.strides, axis, shape_t<Taken>{}), whole.offset}, nullptr};
      }
    };
    return make_node(table_leaf<label, Reader, Rank>{leaf}, starts(),
                     tree_of(whole.strides[static_cast<std::size_t>(axis)]));
  };
  auto source = map_leaves(tree_ref(e), to_table);
  return make_expression(
      indexed<label, tree_t<Index>, decltype(source)>::with(tree_of(wanted), std::move(source)),
      shape);
}

}  // namespace dotcast::detail
