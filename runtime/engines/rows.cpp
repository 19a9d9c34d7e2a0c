#include "dotcast/runtime/engines/rows.hpp"

#include "dotcast/runtime/engines/gpu_call.hpp"
#include "dotcast/runtime/plan/gpu_plans.hpp"

namespace dotcast::detail {

std::shared_ptr<buffer> try_run(row_job job, device where) {
  if (!where.is_gpu() || size_of(job.source.shape) == 0) return nullptr;
  std::optional<row_plan> plan =
      plan_rows(plan_fold(job.source, job.lines), job.largest_state, driver::processor_count(where),
                driver::shared_memory_of(where));
  if (!plan) return nullptr;
  auto& [tiling, tiles, operands, shared_bytes] = *plan;
  const index splits = tiling.threads.splits;
  driver::launch_shape shape{
      tiles.map.fragments, {static_cast<std::size_t>(shared_bytes)}, splits > 1};
  if (shape.is_cooperative) {
    const index room = driver::cooperative_blocks(where, job.rows.find, shape.shared.bytes);
    shape.blocks = std::min(shape.blocks, room / splits * splits);
    if (shape.blocks == 0) return nullptr;
  }

  const auto size = static_cast<std::size_t>(job.lines.target.element.size);
  std::shared_ptr<buffer> result = allocate(job.source.name, where, job.source.shape, size);
  job.lines.target.storage = result.get();
  tiles.accessors[job.source.inputs.size()].data = result->data();
  std::vector<operand> outputs(job.kept.begin(), job.kept.end());
  outputs.push_back(job.lines.target);
  gpu_call call(job.source, outputs, where);
  void* posted = nullptr;
  if (shape.is_cooperative) {
    const index bytes =
        tiles.map.fragments * tiling.lines * job.descriptors * index{sizeof(tile_descriptor)};
    posted = call.scratch(bytes);
    driver::clear(where, posted, static_cast<std::size_t>(bytes));
  }
  call.launch(job.rows, shape, {job.source.code}, tiling, tiles.map, tiles.accessors, operands,
              posted);
  return result;
}

}  // namespace dotcast::detail
