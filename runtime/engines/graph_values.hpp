// What the nodes of a graph hold in one call of a fused function.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "dotcast/runtime/plan/graph.hpp"
#include "dotcast/runtime/plan/nested_reader.hpp"
#include "dotcast/runtime/plan/remap.hpp"

namespace dotcast::detail {

/// A layout of any rank, with trailing axes of length 1.
using any_layout = layout<max_rank>;

any_layout padded(const layout_view& positions);

template <int Rank>
layout<Rank> trimmed(const any_layout& positions) {
  layout<Rank> own{.offset = positions.offset};
  std::copy_n(positions.shape.begin(), Rank, own.shape.begin());
  std::copy_n(positions.strides.begin(), Rank, own.strides.begin());
  return own;
}

struct graph_value {
  const char* name;
  /// Only the shape counts until the node is stored.
  any_layout positions;
  /// The node's reader, scalar, view, reducer or verb.
  std::shared_ptr<const void> object = nullptr;
  any_layout (*apply_view)(const void* view, const layout_view& from) = nullptr;
  std::shared_ptr<buffer> storage = nullptr;
  std::uint64_t version = any_version;
  /// For a deferred node: whether to store it after all, if its first reader cannot use tiles.
  bool is_better_stored = false;

  template <class T>
  const T& object_as(std::type_identity<T> /*type*/ = {}) const {
    return *static_cast<const T*>(object.get());
  }

  /// Notes that the elements lie in row-major order in `memory`, from `first` on and `step` apart.
  void store(std::shared_ptr<buffer> memory, index first = 0, index step = 1);
};

/// The value of a view that cuts an operand of `shape`.
graph_value remap_value(shape_view shape, const axis_cut& cut);
axis_cut cut_of(const graph_value& remap);

/// `count` positions from `first` on, of an axis whose whole length is `extent`.
struct slab {
  int axis = 0;
  index extent = -1, first = 0, count = 0;
};

class graph_values {
 public:
  graph_values();
  /// The part of a call that lies in a slab. The `local` nodes are computed for that part alone.
  graph_values(const graph_values& whole, const slab& part, std::span<const placement> local);
  ~graph_values();
  graph_values(const graph_values&) = delete;
  graph_values& operator=(const graph_values&) = delete;

  void push(graph_value value);

  /// Numbers the values as the nodes of `traced`. Refuses a call that recorded another graph.
  void match(const graph_view& recorded, const graph_view& traced);

  graph_value& operator[](int node) { return values_[numbers_[node]]; }
  const graph_value& operator[](int node) const { return values_[numbers_[node]]; }

  std::span<const graph_value> as_recorded() const { return values_; }

  std::optional<device> device_of_arrays() const;

  any_layout layout_of(const graph_input& input) const;

  /// The step of the remap that is view `number` of an input.
  remap remap_at(const graph_input& input, int number) const;

  /// Gives a nested reduction of `source` a buffer without memory, unless it should be stored now.
  /// Until this call ends, streams and faults are ordered as if that buffer were being written.
  bool try_defer(const graph_view& graph, int node, std::size_t element_size,
                 const producer& source, device where);

  /// The CPU computes neighbouring elements of a nested reduction side by side. This replaces each
  /// input that it would gather many times over by a copy in that order, which lasts for this call.
  void transpose_for_cpu(std::span<const operand> arrays, const nested_axes& axes,
                         std::span<nested_input> inputs) const;

 private:
  struct deferred_work;

  /// Through the views from `first` on.
  any_layout layout_below(const graph_input& input, int first) const;

  /// The most elements of any map or view that inlines `node`.
  double most_reads_of(const graph_view& graph, int node) const;

  std::vector<graph_value> values_;
  std::vector<int> numbers_;
  slab slab_;
  std::vector<std::unique_ptr<deferred_work>> deferred_;
  mutable std::vector<std::shared_ptr<buffer>> transposed_;
};

}  // namespace dotcast::detail
