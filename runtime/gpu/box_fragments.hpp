// Which fragments and lines of a scan's box a thread takes. This too compiles for the host.
#pragma once

#include "dotcast/runtime/gpu/fragments.hpp"
#include "dotcast/runtime/plan/scan_boxes.hpp"

namespace dotcast::detail {

template <int Operands>
using box_accessors_for = accessors_for<Operands + box_accessors>;

/// Calls `visit(fragment, places)`, where the cursor `places` leads through shared memory.
template <int Width, int Count, int Accessors, class Visit>
DOTCAST_KERNEL_PART void for_each_box_fragment(const box_tiling& boxes, const box_pass& pass,
                                               const pack<accessor, Accessors>& accessors,
                                               index box, int thread, Visit visit) {
  constexpr int place = Accessors - coordinate_accessors - box_accessors;
  DOTCAST_NO_UNROLL
  for (int number = thread; number < pass.fragments; number += block_threads) {
    const auto here = fragment_at<Width, Count>(pass.map, accessors, box * pass.fragments + number);
    if (here.left > 0 &&
        boxes.has_line(here.cursors[place + 1].offset, here.cursors[place + 2].offset))
      visit(here, here.cursors[place]);
  }
}

/// Calls `visit(place)` with the start of each line in shared memory.
template <class Visit>
DOTCAST_KERNEL_PART void for_each_box_line(const box_tiling& boxes,
                                           const box_accessors_for<0>& lines,
                                           const box_accessors_for<1>& target, index box,
                                           int thread, Visit visit) {
  if (thread >= boxes.lines.fragments) return;
  const auto corner = offsets_at(boxes.storing.map, target, box * boxes.storing.fragments);
  DOTCAST_NO_UNROLL
  for (int number = thread; number < boxes.lines.fragments; number += block_threads) {
    const auto line = delinearize(boxes.lines, lines, number);
    if (boxes.has_line(corner[2] + line[1], corner[3] + line[2])) visit(static_cast<int>(line[0]));
  }
}

}  // namespace dotcast::detail
