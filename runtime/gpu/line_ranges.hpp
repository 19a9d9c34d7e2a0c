// Which line a thread of a fold takes, and which range of it. This too compiles for the host.
#pragma once

#include "dotcast/runtime/gpu/fragments.hpp"

namespace dotcast::detail {

struct thread_role {
  int line_in_block, part;
  index line;
  unsigned split;
};

DOTCAST_KERNEL_PART thread_role role_of(const block_layout& threads, unsigned block, int thread) {
  const int inner_bits = threads.lines_are_innermost ? threads.line_bits : threads.part_bits;
  const int inner = thread & ((1 << inner_bits) - 1);
  const int outer = thread >> inner_bits;
  thread_role self{threads.lines_are_innermost ? inner : outer,
                   threads.lines_are_innermost ? outer : inner, 0, 0};
  unsigned group = block;
  if (threads.splits > 1) {
    self.split = group / threads.line_groups;
    group -= self.split * threads.line_groups;
  }
  self.line = (index{group} << threads.line_bits) + self.line_in_block;
  return self;
}

/// The fragments of one thread: a run of them if order matters, else every n-th.
struct fragment_range {
  index first, end;
  int stride_bits;
};

template <bool IsOrdered>
DOTCAST_KERNEL_PART fragment_range range_of(const block_layout& threads, const thread_role& self,
                                            index fragments) {
  const index start = self.split * threads.fragments_per_split;
  const index run = threads.fragments_per_split >> threads.part_bits;
  const index first = start + (IsOrdered ? self.part * run : self.part);
  const index end = IsOrdered ? first + run : start + threads.fragments_per_split;
  return {first, end < fragments ? end : fragments, IsOrdered ? 0 : threads.part_bits};
}

/// Calls `visit(fragment, more)` at each fragment of a range. Its number is split only where a
/// straight run of full fragments begins; moving on to the `more` others is one addition each.
template <int Width, int Count, int Accessors, class Visit>
DOTCAST_KERNEL_PART void for_each_fragment(const thread_map& map,
                                           const pack<accessor, Accessors>& accessors,
                                           const pack<index, Accessors>& start,
                                           const fragment_range& own, Visit visit) {
  constexpr int operands = Accessors - coordinate_accessors;
  DOTCAST_NO_UNROLL
  for (index number = own.first; number < own.end;) {
    auto here = fragment_at<Width, Count>(map, accessors, number, start);
    const index spare = here.left - 1 - (Count - 1) * accessors[operands].jump -
                        (Width - 1) * accessors[operands].step;
    int more = 0;
    if (map.advance_shift >= 0 && spare > 0) {
      const auto least = [](index a, index b) { return a < b ? a : b; };
      const index to_end = (own.end - number - 1) >> own.stride_bits;
      more = static_cast<int>(least(least(spare >> map.advance_shift, to_end), index{1} << 20));
    }
    number += index{more + 1} << own.stride_bits;
    DOTCAST_NO_UNROLL
    for (; more >= 0; --more) {
      visit(here, more);
      DOTCAST_UNROLL
      for (int t = 0; t < operands; ++t) here.cursors[t].offset += accessors[t].advance;
    }
  }
}

}  // namespace dotcast::detail
