// Lays a map's pieces out over GPU threads.
#pragma once

#include "dotcast/runtime/plan/piece_grid.hpp"
#include "dotcast/runtime/plan/pieces.hpp"

namespace dotcast::detail {

struct piece_plan {
  piece_grid grid;
  std::vector<grid_term> terms;
  index blocks;
};

/// Takes merged axes. A thread loads `batch` elements at a time. Gives nothing if the pieces do not
/// fit a grid.
std::optional<piece_plan> plan_pieces(const piecewise_layout& layout, int batch, int processors);

}  // namespace dotcast::detail
