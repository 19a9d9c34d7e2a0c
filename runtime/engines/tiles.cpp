#include "dotcast/runtime/engines/tiles.hpp"

#include "dotcast/runtime/engines/gpu_call.hpp"

namespace dotcast::detail {

std::shared_ptr<buffer> try_run(const tile_job& job, reduce_job outer, device where) {
  std::optional<tile_plan> plan = plan_tiles(outer.source, outer.lines, job.nested, job.packets,
                                             driver::processor_count(where));
  if (!plan) return nullptr;
  operand& target = outer.lines.target;
  std::shared_ptr<buffer> results = allocate(outer.source.name, where, target.layout.shape,
                                             static_cast<std::size_t>(target.element.size));
  target.storage = results.get();
  plan->operands[outer.source.inputs.size()].data = results->data();

  gpu_call call(outer.source, {&target, 1}, where);
  void* const partials = outer.merger.room_for(call, plan->results);
  call.launch(job.tiles, {plan->tiles.threads.blocks(), {plan->shared_bytes}}, {outer.source.code},
              {outer.folder.reducer}, plan->tiles, plan->staged, plan->operands, partials);
  outer.merger.merge(call, plan->results, partials, target);
  return results;
}

}  // namespace dotcast::detail
