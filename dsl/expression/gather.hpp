// dc::gather.
#pragma once

#include "dotcast/dsl/expression/broadcast.hpp"

namespace dotcast {
namespace detail {

/// Where the line along the gathered axis starts.
struct line_start {
  const void* data;
  index offset;
};

struct line_reader {
  using element = line_start;
  static constexpr bool has_packets = false;
  static constexpr int cost = 0;

  DOTCAST_INLINE line_start at(const void* data, index offset) const { return {data, offset}; }
};

template <class Reader>
struct pick_from_line {
  Reader reader;
  index extent, stride;

  DOTCAST_INLINE typename Reader::element operator()(line_start line, index wanted,
                                                     index position) const {
    if (wanted >= 0 && wanted < extent) return reader.at(line.data, line.offset + wanted * stride);
    raise({fault_kind::gather, wanted, 0, extent, position});
    return {};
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

}  // namespace detail

/// Lazily, the slices of `a` along `axis` that `indices` names. Their axes take its place.
template <array_like A, detail::integer_array Indices>
  requires(A::rank > 0)
auto gather(const A& a, const Indices& indices, index axis = 0) {
  using namespace detail;
  constexpr int rank = A::rank - 1 + Indices::rank;
  const int along = resolve_axis("gather", axis, A::rank);
  const auto shape = spliced(a.shape(), along, indices.shape());
  const auto wanted = shifted<rank>(indices, along);
  const auto positions = generated("gather", position_reader<index>{}, shape);

  // Each array of an expression is gathered, so only the wanted elements are ever computed.
  const auto gather_leaf =
      [&]<class Reader, int LeafRank>(const array_leaf<Reader, LeafRank>& leaf) {
        const layout<A::rank> whole = stretch(leaf.positions, a.shape());
        const layout<rank> starts{shape, spliced(whole.strides, along, shape_t<Indices::rank>{}),
                                  whole.offset};
        const auto lines = make_expression(
            array_leaf<line_reader, rank>{{}, starts, leaf.storage, leaf.version}, shape);
        const auto k = static_cast<std::size_t>(along);
        return tree_of(dotcast::broadcast(
            direct(pick_from_line<Reader>{leaf.reader, whole.shape[k], whole.strides[k]}), lines,
            wanted, positions));
      };
  return make_expression(map_arrays(tree_of(a), gather_leaf), shape);
}

}  // namespace dotcast
