#include "dotcast/runtime/engines/scatter.hpp"

#include "dotcast/runtime/core/message.hpp"
#include "dotcast/runtime/engines/gpu_steps.hpp"
#include "dotcast/runtime/gpu/atomics.hpp"
#include "dotcast/runtime/plan/overlap.hpp"

namespace dotcast::detail {
namespace {

/// For each index that occurs, `latest` gets the last place where it does. The rest of it is never
/// touched, so a few indices into a long axis take little time.
struct index_contest {
  index* indices;
  index extent;
  index* latest;

  DOTCAST_INLINE bool is_inside(index place) const {
    return indices[place] >= 0 && indices[place] < extent;
  }
};

struct enter_step : index_contest {
  DOTCAST_KERNEL_PART void operator()(index place) const {
    if (is_inside(place)) {
      latest[indices[place]] = 0;
    } else {
      refuse_index(indices[place], extent, place);
      indices[place] = -1;
    }
  }
};

struct compete_step : index_contest {
  DOTCAST_KERNEL_PART void operator()(index place) const {
    if (indices[place] >= 0) combine_into<op::max>(latest + indices[place], place);
  }
};

struct drop_losers_step : index_contest {
  DOTCAST_KERNEL_PART void operator()(index place) const {
    if (indices[place] >= 0 && latest[indices[place]] != place) indices[place] = -1;
  }
};

}  // namespace

void check_scatter_target(const char* operation, const operand& destination) {
  check_has_memory(operation, destination.storage, destination.layout.shape);
  if (is_row_major(destination.layout) || !repeats_elements(destination.layout)) return;
  fail<shape_error>(operation, "the destination is a stretched view (shape ",
                    to_string(destination.layout.shape),
                    "), so several results would land in one element.");
}

bool reads_from(const producer& source, const operand& destination) {
  return std::ranges::any_of(source.reads, [&](const operand& read) {
    if (read.storage == nullptr || destination.storage == nullptr) return false;
    // Unlike in an assignment, the very same view is read at other places than it is written.
    return needs_temporary({&read, 1}, destination) || may_share_memory(read, destination);
  });
}

void keep_last_indices(const operand& indices, index extent) {
  const index count = size_of(indices.layout.shape);
  if (count == 0) return;
  index_contest contest{first_element<index>(indices), extent, nullptr};
  const device where = indices.storage->where();
  if (!where.is_gpu()) {
    for (index place = 0; place < count; ++place) {
      if (!contest.is_inside(place)) refuse_index(contest.indices[place], extent, place);
    }
    return;
  }
  gpu_steps steps(reading("scatter", {}, true), {&indices, 1}, where);
  contest.latest = steps.room_for<index>(std::max<index>(extent, 1));
  steps.for_each(count, enter_step{contest});
  steps.for_each(count, compete_step{contest});
  steps.for_each(count, drop_losers_step{contest});
}

void run_scatter(reduce_job job, const operand& destination) {
  const device where =
      common_device(job.source.name, job.source.reads, {&destination, 1}, [] { return cpu; });
  if (size_of(job.source.shape) == 0) return;
  if (destination.storage != nullptr) destination.storage->note_write();
  const auto unread_result = scratch_for<std::byte>(where, job.lines.target.element.size);
  job.lines.target.storage = unread_result.get();
  job.side_output = &destination;
  job.lines.is_ordered = job.lines.is_sequential = !where.is_gpu();
  run(job, where);
}

}  // namespace dotcast::detail
