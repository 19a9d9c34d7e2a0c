#include "dotcast/runtime/plan/graph.hpp"

#include "dotcast/runtime/core/message.hpp"

namespace dotcast::detail {

bool are_alike(const graph_node& traced, const graph_node& recorded) {
  return traced.kind == recorded.kind && traced.rank == recorded.rank &&
         traced.operation == recorded.operation && traced.element == recorded.element &&
         traced.is_remap == recorded.is_remap && traced.axes == recorded.axes &&
         (traced.literal == 0 || traced.literal == recorded.literal);
}

void refuse_other_steps() {
  fail<domain_error>("fuse",
                     "this call takes other steps than the function was compiled for. Its axes, "
                     "branches and loop bounds must be constants, and for a gradient the steps of "
                     "its ranges too. Choose by an argument with dc::where, or outside the "
                     "function.");
}

}  // namespace dotcast::detail
