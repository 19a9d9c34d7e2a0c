#include "dotcast/runtime/fold.hpp"

#include <cstring>

#include "dotcast/runtime/cpu/engines.hpp"
#include "dotcast/runtime/gpu/driver.hpp"
#include "dotcast/runtime/gpu/engines.hpp"
#include "dotcast/runtime/message.hpp"

namespace dotcast::detail {
namespace {

bool has_lines(const work& job, const fold& how) {
  for (std::size_t axis = 0; axis < job.shape.size(); ++axis) {
    if (!contains(how.axes, axis) && job.shape[axis] == 0) return false;
  }
  return true;
}

}  // namespace

void check_has_elements(const char* operation, shape_view shape, axis_set axes) {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (!contains(axes, axis) || shape[axis] > 0) continue;
    fail<domain_error>(operation, "axis ", axis, " of shape ", to_string(shape),
                       " is empty, so there is no result.");
  }
}

void run_reduction(const work& job, const fold& how, device where) {
  if (!has_lines(job, how)) return;
  if (where.is_gpu()) return reduce_on_gpu(job, how, where);
  fold_on_cpu(job, how);
}

void run_reduction_to_host(const work& job, fold how, device where, void* result) {
  const auto bytes = static_cast<std::size_t>(how.target.element.size);
  // The kernel writes straight to the host, which saves an allocation and a copy.
  buffer target(cpu, where.is_gpu() ? driver::result_area(job.name, where, bytes) : result,
                nullptr);
  how.target.storage = &target;
  run_reduction(job, how, where);
  if (!where.is_gpu()) return;
  driver::wait(job.name, where);
  std::memcpy(result, target.data(), bytes);
}

void run_scan(const work& job, const fold& how, device where) {
  if (size_of(job.shape) == 0) return;
  if (where.is_gpu()) return scan_on_gpu(job, how, where);
  fold_on_cpu(job, how);
}

void run_tally(const work& job, const fold& how, const tally_shape& table, device where) {
  if (!has_lines(job, how) || table.slots == 0) return;
  if (where.is_gpu()) return tally_on_gpu(job, how, table, where);
  fold_on_cpu(job, how);
}

}  // namespace dotcast::detail
