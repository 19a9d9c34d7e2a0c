#include "dotcast/runtime/plan/pieces.hpp"

#include <algorithm>
#include <cstdlib>

#include "dotcast/runtime/plan/remap.hpp"

namespace dotcast::detail {
namespace {

constexpr std::size_t most_pieces = 64;

/// A position or a step among the axes of a remap.
struct point {
  index on[max_rank] = {};

  point operator-(const point& other) const {
    point difference;
    for (int k = 0; k < max_rank; ++k) difference.on[k] = on[k] - other.on[k];
    return difference;
  }
};

struct interval {
  index low = 0, high = 0;

  index width() const { return high - low; }
  void take_in(index x) { *this = {std::min(low, x), std::max(high, x)}; }
};

/// The coordinates of an offset that is not negative.
point coordinates_in(const remap& step, index offset) {
  point found;
  for (int k = 0; k + 1 < step.rank; ++k) {
    found.on[k] = offset % step.extents[k].divisor;
    offset /= step.extents[k].divisor;
  }
  found.on[step.rank - 1] = offset;
  return found;
}

/// How many steps of `slope`, from a coordinate in `part`, stay there.
index steps_within(const segment& part, index coordinate, index slope) {
  if (slope == 0) return INT64_MAX;
  return (slope > 0 ? part.end - 1 - coordinate : coordinate - part.first) / std::abs(slope) + 1;
}

}  // namespace

/// Turns one operand's terms from offsets in a remap's view into offsets in its source.
class remap_unfolder {
 public:
  remap_unfolder(piecewise_layout& layout, std::size_t t, const remap& step,
                 piece_term::kind beyond)
      : layout_(layout), t_(t), step_(step), beyond_(beyond) {}

  bool run() {
    if (!find_base()) return true;
    if (!measure()) return false;
    // The axis that moves furthest towards the boundary is the one to cut.
    const std::size_t rank = layout_.axes_.size();
    const auto cut = static_cast<std::size_t>(
        std::ranges::max_element(reaches_, reaches_ + rank, {}, &interval::width) - reaches_);
    interval spread;
    for (std::size_t axis = 0; axis < rank; ++axis) {
      if (axis == cut) continue;
      spread = {spread.low + reaches_[axis].low, spread.high + reaches_[axis].high};
      for (const piece& part : layout_.axes_[axis]) {
        if (!is_read(part)) continue;
        const auto [first, slope] = line_of(axis, part);
        layout_.term(part, t_) = term_from(part.first, offset_of(first), offset_of(slope));
      }
    }
    return cut_axis(cut, spread);
  }

 private:
  /// Where a piece starts, from the base, and its step.
  struct line {
    point first, slope;
  };

  bool is_read(const piece& part) const { return layout_.term(part, t_).is == piece_term::present; }

  static piece_term term_from(index coordinate, index offset, index stride) {
    return {offset - stride * coordinate, stride};
  }

  index offset_of(const point& at) const {
    index offset = 0;
    for (int k = 0; k < step_.rank; ++k) offset += at.on[k] * step_.strides[k];
    return offset;
  }

  /// The base is the first element that is read at all.
  bool find_base() {
    for (std::size_t axis = 0; axis < layout_.axes_.size(); ++axis) {
      const piece_list& pieces = layout_.axes_[axis];
      const auto first = std::ranges::find_if(pieces, [&](piece part) { return is_read(part); });
      if (first == pieces.end()) return false;
      base_offset_ += base_terms_[axis] = layout_.term(*first, t_).at(first->first);
    }
    base_ = coordinates_in(step_, base_offset_);
    return true;
  }

  line line_of(std::size_t axis, const piece& part) const {
    const piece_term& term = layout_.term(part, t_);
    const index offset = base_offset_ - base_terms_[axis] + term.at(part.first);
    const point first = offset == base_offset_ ? base_ : coordinates_in(step_, offset);
    const bool moves = part.length() > 1 && term.stride != 0;
    return {first - base_, moves ? coordinates_in(step_, offset + term.stride) - first : point{}};
  }

  /// Whether the remap's coordinates are sums over the axes. They are, unless one would carry.
  bool measure() {
    point lowest = base_;
    point highest = base_;
    for (std::size_t axis = 0; axis < layout_.axes_.size(); ++axis) {
      interval reach[max_rank];
      for (const piece& part : layout_.axes_[axis]) {
        if (!is_read(part)) continue;
        const auto [first, slope] = line_of(axis, part);
        for (int k = 0; k < step_.rank; ++k) {
          index travel = 0;
          if (__builtin_mul_overflow(slope.on[k], part.length() - 1, &travel)) return false;
          reach[k].take_in(first.on[k]);
          reach[k].take_in(first.on[k] + travel);
        }
      }
      for (int k = 0; k < step_.rank; ++k) {
        lowest.on[k] += reach[k].low;
        highest.on[k] += reach[k].high;
        if (lowest.on[k] < 0 || highest.on[k] >= step_.extents[k].divisor) return false;
      }
      reaches_[axis] = reach[step_.axis];
    }
    return true;
  }

  /// Cuts `axis` where it enters another segment. The other axes add `spread` to its coordinate.
  bool cut_axis(std::size_t axis, interval spread) {
    piece_list& pieces = layout_.axes_[axis];
    for (std::size_t number = 0; number < pieces.size(); ++number) {
      if (!is_read(pieces[number])) continue;
      auto [first, slope] = line_of(axis, pieces[number]);
      const index coordinate = step_.first + base_.on[step_.axis] + first.on[step_.axis];
      const index pace = slope.on[step_.axis];
      const segment low = step_.source_axis.segment_at(coordinate + spread.low);
      const segment high = step_.source_axis.segment_at(coordinate + spread.high);
      const index length = std::min(steps_within(low, coordinate + spread.low, pace),
                                    steps_within(high, coordinate + spread.high, pace));
      if (length < pieces[number].length()) {
        if (pieces.size() == most_pieces) return false;
        layout_.split(pieces, number, pieces[number].first + length);
      }

      piece_term& term = layout_.term(pieces[number], t_);
      if (spread.width() > 0 && (low.first != high.first || low.direction != 1)) {
        term = {0, 0, piece_term::irregular};
      } else if (!low.is_present) {
        term = {0, 0, beyond_};
      } else {
        first.on[step_.axis] = low.source_of(coordinate) - base_.on[step_.axis];
        slope.on[step_.axis] *= low.direction;
        term = term_from(pieces[number].first, step_.origin + offset_of(base_) + offset_of(first),
                         offset_of(slope));
      }
    }
    return true;
  }

  piecewise_layout& layout_;
  std::size_t t_;
  const remap& step_;
  piece_term::kind beyond_;

  index base_offset_ = 0;
  index base_terms_[max_rank] = {};
  point base_;
  /// How far each axis moves the coordinate that crosses the boundary.
  interval reaches_[max_rank];
};

piecewise_layout::piecewise_layout(const producer& source, std::span<const operand> outputs)
    : input_count_(source.inputs.size()), axes_(source.shape.size()) {
  operands_.reserve(source.inputs.size() + outputs.size());
  operands_.assign(source.inputs.begin(), source.inputs.end());
  operands_.insert(operands_.end(), outputs.begin(), outputs.end());
  terms_.reserve(3 * axes_.size() * operands_.size());
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    axes_[axis].reserve(4);
    axes_[axis].push_back({0, source.shape[axis], terms_.size()});
    for (const operand& array : operands_)
      terms_.push_back({axis == 0 ? array.layout.offset : 0, array.layout.stride(axis)});
  }
}

std::optional<piecewise_layout> piecewise_layout::of(const producer& source,
                                                     std::span<const operand> outputs) {
  if (source.code_for_pieces == nullptr || source.shape.empty() || size_of(source.shape) == 0)
    return std::nullopt;
  piecewise_layout layout(source, outputs);
  for (std::size_t t = 0; t < source.inputs.size(); ++t) {
    for (operand& array = layout.operands_[t]; array.peel != nullptr;) {
      const ghost_cells* const ghosts = array.ghosts;
      const remap& step = array.peel(array);
      const auto beyond = ghosts == array.ghosts ? piece_term::absent : piece_term::irregular;
      if (!remap_unfolder(layout, t, step, beyond).run()) return std::nullopt;
    }
  }
  return layout;
}

void piecewise_layout::split(piece_list& axis, std::size_t number, index at) {
  const piece later{at, axis[number].end, terms_.size()};
  for (std::size_t t = 0; t < operands_.size(); ++t) terms_.push_back(term(axis[number], t));
  axis[number].end = at;
  axis.insert(axis.begin() + static_cast<std::ptrdiff_t>(number) + 1, later);
}

std::optional<box> piecewise_layout::keep_regular(bool only_one) {
  const auto is_irregular = [&](const piece& part) {
    return std::ranges::any_of(terms_of(part), [&](const piece_term& term) {
      return term.is == piece_term::irregular || (only_one && term.is == piece_term::absent);
    });
  };
  box kept{axes_.size(), {}, {}};
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    piece_list& pieces = axes_[axis];
    index first = 0;
    for (const piece& part : pieces) {
      if (is_irregular(part)) first = part.end;
      if (part.end - first > kept.lengths[axis]) {
        kept.firsts[axis] = first;
        kept.lengths[axis] = part.end - first;
      }
      if (only_one) first = part.end;
    }
    if (kept.lengths[axis] == 0) return std::nullopt;
    std::erase_if(pieces, [&](const piece& part) {
      return part.first < kept.firsts[axis] || part.end > kept.firsts[axis] + kept.lengths[axis];
    });
  }
  return kept;
}

bool piecewise_layout::try_merge(piece_list& inner, const piece_list& outer) {
  if (inner.size() > 1) return false;
  const piece row = inner[0];
  // A GPU's grid counts coordinates in 32 bits.
  if (row.length() > 1 && row.length() * outer.back().end > index{1} << 30) return false;
  for (const piece& part : outer) {
    for (std::size_t t = 0; t < operands_.size() && part.length() > 1; ++t) {
      const bool is_read =
          term(part, t).is == piece_term::present && term(row, t).is == piece_term::present;
      if (is_read && row.length() > 1 && term(part, t).stride != term(row, t).stride * row.length())
        return false;
    }
  }
  inner = outer;
  for (piece& part : inner) {
    for (std::size_t t = 0; t < operands_.size(); ++t) {
      piece_term& merged = term(part, t);
      const index stride = row.length() > 1 ? term(row, t).stride : merged.stride;
      const index start = merged.at(part.first) + term(row, t).at(row.first);
      merged = {start - stride * part.first * row.length(), stride,
                std::max(merged.is, term(row, t).is)};
    }
    part = {part.first * row.length(), part.end * row.length(), part.terms};
  }
  return true;
}

void piecewise_layout::merge_axes() {
  // An axis of one coordinate comes first, where any other takes it in.
  std::ranges::sort(axes_, {}, [&](const piece_list& axis) {
    const bool loops = axis.back().end - axis.front().first > 1;
    return loops ? std::abs(terms_of(axis[0]).back().stride) : -1;
  });
  std::size_t last = 0;
  for (std::size_t axis = 1; axis < axes_.size(); ++axis) {
    if (!try_merge(axes_[last], axes_[axis])) std::swap(axes_[++last], axes_[axis]);
  }
  axes_.resize(last + 1);
}

bool has_whole_axes(const box& part, shape_view shape, axis_set axes) {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (contains(axes, axis) && part.lengths[axis] != shape[axis]) return false;
  }
  return true;
}

std::vector<box> boxes_around(const box& inner, shape_view shape) {
  std::vector<box> around;
  box rest{shape.size(), {}, {}};
  std::ranges::copy(shape, rest.lengths);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const index end = inner.firsts[axis] + inner.lengths[axis];
    for (const interval side : {interval{0, inner.firsts[axis]}, interval{end, shape[axis]}}) {
      rest.firsts[axis] = side.low;
      rest.lengths[axis] = side.width();
      if (side.width() > 0) around.push_back(rest);
    }
    rest.firsts[axis] = inner.firsts[axis];
    rest.lengths[axis] = inner.lengths[axis];
  }
  return around;
}

template <class TermOf>
void boxed_operands::lay_out(const TermOf& term_of) {
  strides_.resize(operands_.size());
  for (std::size_t t = 0; t < operands_.size(); ++t) {
    index offset = 0;
    for (std::size_t axis = 0; axis < part_.rank; ++axis) {
      const piece_term term = term_of(t, axis);
      offset += term.at(part_.firsts[axis]);
      strides_[t][axis] = term.stride;
    }
    operands_[t].layout = {part_.shape(), strides_[t], offset};
  }
  source_.shape = part_.shape();
  source_.inputs = std::span(operands_).first(source_.inputs.size());
  source_.code_for_pieces = nullptr;
}

boxed_operands::boxed_operands(const producer& source, std::span<const operand> outputs,
                               const box& part)
    : part_(part), source_(source), operands_(source.inputs.begin(), source.inputs.end()) {
  operands_.insert(operands_.end(), outputs.begin(), outputs.end());
  lay_out([&](std::size_t t, std::size_t axis) {
    const layout_view& whole = operands_[t].layout;
    return piece_term{axis == 0 ? whole.offset : 0, whole.stride(axis)};
  });
}

boxed_operands::boxed_operands(const producer& source, const piecewise_layout& pieces,
                               const box& part)
    : part_(part), source_(source), operands_(pieces.operands().begin(), pieces.operands().end()) {
  source_.code = source.code_for_pieces;
  lay_out(
      [&](std::size_t t, std::size_t axis) { return pieces.terms_of(pieces.axes()[axis][0])[t]; });
}

}  // namespace dotcast::detail
