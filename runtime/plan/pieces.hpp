// Cuts each axis of an operation where some operand crosses a boundary. In a box of one piece from
// each axis, every operand has plain strides, so the interior of a stencil pays nothing for its
// edges.
#pragma once

#include <optional>
#include <vector>

#include "dotcast/runtime/plan/lines.hpp"

namespace dotcast::detail {

/// An operand's offset is the sum of `origin + stride * coordinate` over the axes.
struct piece_term {
  enum kind : int {
    present,
    /// Beyond an open boundary, where nothing is read.
    absent,
    /// Among ghost cells, or where a window straddles a boundary. Only remaps find the elements.
    irregular,
  };

  index origin, stride;
  kind is = present;

  index at(index coordinate) const { return origin + stride * coordinate; }
};

struct piece {
  index first, end;
  /// Where its terms start, one for each operand.
  std::size_t terms;

  index length() const { return end - first; }
};

/// The pieces of one axis, in order.
using piece_list = std::vector<piece>;

/// Some coordinates of each axis.
struct box {
  std::size_t rank;
  index firsts[max_rank], lengths[max_rank];

  shape_view shape() const { return {lengths, rank}; }
};

class piecewise_layout {
 public:
  /// The operands are the inputs and then the outputs. Gives nothing if a boundary lies along no
  /// single axis, as after a reshape, or if the pieces are very many.
  static std::optional<piecewise_layout> of(const producer& source,
                                            std::span<const operand> outputs);

  /// With the readers below their remaps. Their layouts no longer apply.
  std::span<const operand> operands() const { return operands_; }
  std::size_t input_count() const { return input_count_; }

  /// One for each axis of the source, until they are merged.
  std::span<const piece_list> axes() const { return axes_; }

  std::span<const piece_term> terms_of(const piece& part) const {
    return std::span(terms_).subspan(part.terms, operands_.size());
  }

  /// Keeps the longest run of regular pieces on each axis, or with `only_one`, the longest such
  /// piece. Gives their box, or nothing if some axis has none.
  std::optional<box> keep_regular(bool only_one = false);

  /// Puts the axes in the memory order of the last operand, the innermost first, and merges them
  /// where strides allow.
  void merge_axes();

 private:
  friend class remap_unfolder;

  piecewise_layout(const producer& source, std::span<const operand> outputs);

  piece_term& term(const piece& part, std::size_t t) { return terms_[part.terms + t]; }
  /// Cuts the piece with this number in two, before the coordinate `at`.
  void split(piece_list& axis, std::size_t number, index at);
  bool try_merge(piece_list& inner, const piece_list& outer);

  std::size_t input_count_;
  std::vector<operand> operands_;
  std::vector<piece_list> axes_;
  std::vector<piece_term> terms_;
};

/// Whether a box has the whole of each of these axes.
bool has_whole_axes(const box& part, shape_view shape, axis_set axes);

/// Boxes that cover all of `shape` but `inner`.
std::vector<box> boxes_around(const box& inner, shape_view shape);

/// An operation's operands, as the same operation on a box sees them.
class boxed_operands {
 public:
  /// Each keeps its reader.
  boxed_operands(const producer& source, std::span<const operand> outputs, const box& part);
  /// The box of a layout with one regular piece on each axis, without remaps.
  boxed_operands(const producer& source, const piecewise_layout& pieces, const box& part);

  boxed_operands(const boxed_operands&) = delete;
  boxed_operands& operator=(const boxed_operands&) = delete;

  const producer& source() const { return source_; }
  std::span<const operand> outputs() const {
    return std::span(operands_).subspan(source_.inputs.size());
  }

 private:
  /// `term_of(t, axis)` describes each operand.
  template <class TermOf>
  void lay_out(const TermOf& term_of);

  box part_;
  producer source_;
  std::vector<operand> operands_;
  std::vector<shape_t<max_rank>> strides_;
};

}  // namespace dotcast::detail
