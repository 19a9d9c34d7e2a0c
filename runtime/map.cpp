#include "dotcast/runtime/map.hpp"

#include <array>
#include <vector>

#include "dotcast/runtime/cpu/engines.hpp"
#include "dotcast/runtime/gpu/engines.hpp"
#include "dotcast/runtime/message.hpp"
#include "dotcast/runtime/plan/overlap.hpp"

namespace dotcast::detail {
namespace {

/// Row-major memory for the elements of another array.
class temporary {
 public:
  temporary(const operand& like, device where)
      : element_(like.element),
        shape_(like.layout.shape),
        storage_(allocate("copy", where, shape_, static_cast<std::size_t>(element_.size))) {
    fill_row_major(shape_, strides_);
  }

  operand as_operand() const { return {element_, {shape_, strides_}, storage_.get()}; }
  const std::shared_ptr<buffer>& storage() const { return storage_; }

 private:
  element_type element_;
  shape_view shape_;
  std::array<index, max_rank> strides_{};
  std::shared_ptr<buffer> storage_;
};

std::size_t bytes_in(const operand& array) {
  return static_cast<std::size_t>(size_of(array.layout.shape) * array.element.size);
}

void check_writable(const char* operation, std::span<const operand> outputs) {
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const layout_view& layout = outputs[i].layout;
    if (!is_row_major(layout) && repeats_elements(layout)) {
      fail<shape_error>(operation, "the destination is a stretched view (shape ",
                        to_string(layout.shape), ", strides ",
                        to_string(layout.strides.first(layout.shape.size())),
                        "), so several results would land in one element.");
    }
    for (std::size_t j = 0; j < i; ++j) {
      if (!may_share_memory(outputs[i], outputs[j])) continue;
      fail<shape_error>(operation, "destinations ", j, " and ", i, " of dc::tie overlap.");
    }
  }
}

void run_through_temporaries(const work& job, const map_kernels& kernels,
                             std::span<const operand> outputs, device where) {
  std::vector<temporary> temporaries;
  temporaries.reserve(outputs.size());
  std::vector<operand> written(outputs.begin(), outputs.end());
  for (operand& output : written) {
    if (needs_temporary(job.inputs, output)) {
      output = temporaries.emplace_back(output, where).as_operand();
    }
  }
  for (const operand& output : outputs) output.storage->note_write();
  run_map(job, kernels, written, where);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (written[i].storage != outputs[i].storage) copy_elements(written[i], outputs[i]);
  }
}

}  // namespace

void run_map(const work& job, const map_kernels& kernels, std::span<const operand> outputs,
             device where) {
  if (size_of(job.shape) == 0) return;
  if (where.is_gpu()) return map_on_gpu(job, kernels, outputs, where);
  map_on_cpu(job, outputs);
}

void run_assignment(const work& job, const map_kernels& kernels, std::span<const operand> outputs) {
  const device where = common_device(job.name, job.inputs, outputs, [] { return cpu; });
  if (size_of(job.shape) == 0) return;
  check_writable(job.name, outputs);
  check_runnable(job.name, where, kernels.exist());
  for (const operand& output : outputs) {
    if (needs_temporary(job.inputs, output))
      return run_through_temporaries(job, kernels, outputs, where);
  }
  for (const operand& output : outputs) output.storage->note_write();
  run_map(job, kernels, outputs, where);
}

void copy_to_host(const char* operation, const operand& from, void* to) {
  const device where = common_device(operation, {&from, 1}, {}, [] { return cpu; });
  if (bytes_in(from) == 0) return;
  if (is_row_major(from.layout)) {
    return download(operation, to, *from.storage, from.layout.offset * from.element.size,
                    bytes_in(from));
  }
  const temporary dense(from, where);
  copy_elements(from, dense.as_operand());
  download(operation, to, *dense.storage(), 0, bytes_in(from));
}

std::shared_ptr<buffer> copy_to_device(const operand& from, device where) {
  const device home = common_device("to", {&from, 1}, {}, [] { return cpu; });
  const temporary copy(from, where);
  if (bytes_in(from) == 0) return copy.storage();
  if (home == where) {
    copy_elements(from, copy.as_operand());
  } else if (!where.is_gpu()) {
    copy_to_host("to", from, copy.storage()->data());
  } else if (!home.is_gpu() && is_row_major(from.layout)) {
    upload(*copy.storage(), from.data() + from.layout.offset * from.element.size, bytes_in(from));
  } else {
    upload(*copy.storage(), copy_to_device(from, cpu)->data(), bytes_in(from));
  }
  return copy.storage();
}

}  // namespace dotcast::detail
