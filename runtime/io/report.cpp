#include "dotcast/runtime/io/report.hpp"

#include <iomanip>
#include <iostream>
#include <nlohmann/json.hpp>
#include <vector>

#include "dotcast/runtime/core/message.hpp"
#include "dotcast/runtime/core/number_text.hpp"
#include "dotcast/runtime/cpu/inlined_math.hpp"
#include "dotcast/runtime/cpu/kernels.hpp"
#include "dotcast/runtime/device/driver.hpp"
#include "dotcast/runtime/plan/gpu_plans.hpp"
#include "dotcast/runtime/plan/overlap.hpp"
#include "dotcast/runtime/plan/piece_plans.hpp"

namespace dotcast {
namespace detail {
namespace {

using json = nlohmann::ordered_json;

std::string gpu_intrinsic(const instruction& step) {
  const op_trait::row& row = row_of(step.code);
  if (is_approximate(step)) {
    const std::string fast = step.code == op::divide ? "__fdividef" : row.fast;
    return fast.starts_with("approx::") ? text(row.name, ".approx.f32") : fast;
  }
  std::string name = row.device;
  if (!name.starts_with("::")) return name;
  return name.substr(2) + (step.type == dtype::f32 ? "f" : "");
}

std::string cpu_intrinsic(const instruction& step, bool is_vectorised) {
  const op_trait::row& row = row_of(step.code);
  const std::string vector = row.vector;
  if (is_vectorised && has(step.code, op_trait::primitive) && !needs_kernel(step)) {
    return is_approximate(step) ? text("approximate ", row.name) : text("vector ", row.name, "f");
  }
  if (!is_vectorised || !vector.ends_with(')')) return row.host;
  if (vector.starts_with("own") && step.type == dtype::f32) return text("vector ", row.name, "f");
  return text("Sleef_", row.name, step.type == dtype::f32 ? "f_" : "_",
              vector.substr(vector.size() - 4, 3));
}

std::string constant_text(const instruction& step) {
  // The lowest bytes of a widened integer are the integer.
  if (step.type != dtype::f32) return format_number(step.type, &step.bits);
  const auto single = static_cast<float>(bits_as<double>(step.bits));
  return format_number(dtype::f32, &single);
}

bool is_vectorised(const program_view& program) {
  return std::ranges::all_of(program.blocks, is_vectorised) &&
         std::ranges::none_of(program.code,
                              [](const instruction& step) { return step.type == dtype::object; });
}

json describe_program(const program_view& program, device where, bool has_vectors) {
  const auto describe_block = [&](std::uint64_t number) {
    const program_view& block = program.blocks[number];
    return json{{"program", describe_program(block, where, has_vectors)},
                {"results", block.results}};
  };
  json steps = json::array();
  for (const instruction& step : program.code) {
    json entry = {
        {"op", row_of(step.code).name}, {"type", name_of(step.type)}, {"operands", json::array()}};
    for (const value_id operand : step.operands) {
      if (operand != no_value) entry["operands"].push_back(operand);
    }
    if (step.code == op::constant) entry["value"] = constant_text(step);
    if (step.code == op::raise)
      entry["value"] = step.operands[0] == no_value ? "(division by zero)" : "(bad index)";
    if (step.code == op::load || step.code == op::parameter || step.code == op::read)
      entry["source"] = leaf_of(step.bits);
    if (step.code == op::load || step.code == op::part || step.code == op::read)
      entry["part"] = part_of(step.bits);
    if (step.code == op::outcome) entry["source"] = part_of(step.bits);
    if (has(step.code, op_trait::draws)) entry["part"] = leaf_of(step.bits);
    if (step.code == op::loop) {
      entry["while"] = describe_block(step.bits);
      entry["next"] = describe_block(step.bits + 1);
    }
    if (step.guard != no_value) entry["guard"] = step.guard;
    const std::string intrinsic =
        where.is_gpu() ? gpu_intrinsic(step) : cpu_intrinsic(step, has_vectors);
    if (!intrinsic.empty()) entry["intrinsic"] = intrinsic;
    steps.push_back(std::move(entry));
  }
  return steps;
}

/// An element that is read several times counts once.
index bytes_of(const operand& array, shape_view shape) {
  if (array.is_table)
    return std::min(size_of(array.layout.shape), size_of(shape)) *
           (array.moves_memory() ? array.element.size : 0);
  index bytes = array.moves_memory() && size_of(shape) > 0 ? array.element.size : 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (array.layout.stride(axis) != 0) bytes *= shape[axis];
  }
  return bytes;
}

json describe_arrays(std::span<const operand> arrays, shape_view shape) {
  json entries = json::array();
  for (const operand& array : arrays) {
    const shape_view own = array.layout.shape;
    entries.push_back({{"kind", array.is_table             ? "table"
                                : array.is_plain_memory()  ? "array"
                                : array.moves_memory()     ? "array through a boundary"
                                : array.storage != nullptr ? "slices"
                                                           : "generator"},
                       {"type", name_of(array.element)},
                       {"shape", own},
                       {"strides", array.layout.strides.first(own.size())},
                       {"bytes", bytes_of(array, shape)}});
  }
  return entries;
}

json describe_cpu_loop(const loop_nest& loops, const program_view& program) {
  if (!is_vectorised(program)) {
    return {{"name", "scalar loop"},
            {"reason", "a direct function or a struct has no vector form"}};
  }
  return {{"name", text(name_of(active_instruction_set()), " blocks")},
          {"reason", disputed_axis(loops) != 0
                         ? "operands disagree on their fastest axis, so blocks are tiles"
                         : "operands agree on their fastest axis, so blocks run along it"}};
}

json with_resources(json kernel, int elements, kernel_finder finder, device where) {
  const driver::kernel_facts found = driver::describe(where, finder);
  kernel.update({{"elements_per_thread", elements},
                 {"registers", found.registers},
                 {"local_bytes", found.local_bytes},
                 {"occupancy", found.occupancy}});
  return kernel;
}

json describe_gpu_kernel(const loop_nest& loops, const map_job& job, device where) {
  const bool contiguous =
      job.contiguous.find != nullptr && is_contiguous(loops, job.contiguous_packets.width);
  const packet_shape packets = contiguous ? job.contiguous_packets : job.strided.packets;
  json kernel = {{"name", "contiguous"}, {"reason", "all operands are contiguous and aligned"}};
  if (!contiguous) {
    const thread_plan plan = plan_map_threads(loops, packets);
    kernel = {
        {"name", plan.style == spacing::tiled ? "tiled" : "strided"},
        {"reason", plan.style == spacing::tiled ? "operands disagree on their fastest axis"
                   : plan.style == spacing::adjacent
                       ? "operands are stretched or sliced, but their rows are aligned"
                       : "some operand is misaligned, narrow or stepped, so threads interleave"},
        {"index_bits", plan.map.is_narrow ? 32 : 64}};
  }
  return with_resources(kernel, packets.elements(),
                        contiguous ? job.contiguous.find : job.strided.map.find, where);
}

json describe_kernel(const loop_nest& loops, const map_job& job, std::span<const operand> outputs,
                     const program_view& program, device where) {
  auto pieces = piecewise_layout::of(job.source, outputs);
  if (pieces && pieces->keep_regular()) {
    pieces->merge_axes();
    json kernel = {{"name", "piecewise"},
                   {"reason", "between its boundaries, each operand has plain strides"}};
    if (!where.is_gpu()) return kernel;
    if (plan_pieces(*pieces, job.piecewise.batch, driver::processor_count(where)))
      return with_resources(kernel, job.piecewise.batch, job.piecewise.map.find, where);
  }
  if (where.is_gpu() && job.stencil.map.find != nullptr && is_large_stencil(loops)) {
    const json kernel = {{"name", "piecewise"}, {"reason", "many views of a stencil share memory"}};
    return with_resources(kernel, job.stencil.batch, job.stencil.map.find, where);
  }
  return where.is_gpu() ? describe_gpu_kernel(loops, job, where)
                        : describe_cpu_loop(loops, program);
}

std::string tuple_text(const json& numbers) { return to_string(numbers.get<std::vector<index>>()); }

std::string step_text(const json& step, std::size_t position) {
  std::string line = text("%", position, " = ", step["op"].get<std::string>(), ".",
                          step["type"].get<std::string>());
  for (const json& operand : step["operands"]) line += text(" %", operand);
  if (step.contains("value")) line += text(" ", step["value"].get<std::string>());
  if (step.contains("source")) line += text(" ", step["source"]);
  if (step.value("part", 0) != 0) line += text(" part ", step["part"]);
  if (step.contains("guard")) line += text(" if %", step["guard"]);
  if (!step.contains("intrinsic")) return line;
  return text(std::left, std::setw(32), line, " ", step["intrinsic"].get<std::string>());
}

void write_program(std::ostream& out, const json& block, const std::string& indent) {
  std::size_t position = 0;
  for (const json& step : block["program"]) {
    out << indent << step_text(step, position++) << '\n';
    for (const char* part : {"while", "next"}) {
      if (step.contains(part))
        write_program(out << indent << "  " << part << ":\n", step[part], indent + "    ");
    }
  }
  out << indent << "return";
  for (const json& result : block["results"]) out << " %" << result;
  out << '\n';
}

std::string report_text(const json& report) {
  std::ostringstream out;
  out << "shape " << tuple_text(report["shape"]) << " on " << report["device"].get<std::string>()
      << '\n';
  for (const char* role : {"inputs", "outputs"}) {
    out << role << ":\n";
    for (const json& array : report[role]) {
      out << "  " << array["type"].get<std::string>() << ' ' << array["kind"].get<std::string>()
          << ", shape " << tuple_text(array["shape"]) << ", strides "
          << tuple_text(array["strides"]) << '\n';
    }
  }
  write_program(out << "program:\n", report, "  ");

  const json& kernel = report["kernel"];
  out << "loops: " << tuple_text(report["loops"])
      << "\nkernel: " << kernel["name"].get<std::string>() << " ("
      << kernel["reason"].get<std::string>() << ")\n";
  if (kernel.contains("registers")) {
    out << "  " << kernel["elements_per_thread"] << " elements a thread, " << kernel["registers"]
        << " registers, " << 100 * kernel["occupancy"].get<double>() << "% occupancy\n";
  }
  out << "temporary: "
      << (report["temporary"] ? "yes, because an input overlaps the destination" : "none")
      << "\nbytes moved: " << report["bytes_moved"] << '\n';
  if (report.contains("order"))
    out << "the operation runs " << report["order"].get<std::string>() << '\n';
  return out.str();
}

}  // namespace

explanation explain_map(const map_job& job, const program_view& program, device where,
                        const std::string& order) {
  const producer& source = job.source;
  std::span<const operand> outputs = job.outputs;
  check_runnable(source.name, where, job.has_kernels());
  const bool has_temporary =
      !outputs.empty() && size_of(source.shape) > 0 && needs_temporary(source.reads, outputs[0]);
  index strides[max_rank] = {};
  fill_row_major(source.shape, strides);
  std::vector<operand> fresh;
  for (const element_type result : source.results)
    fresh.emplace_back(result, layout_view{source.shape, strides});
  if (outputs.empty()) outputs = fresh;
  const loop_nest loops = plan_map(source, has_temporary ? fresh : outputs);

  json report = {
      {"device", where.name()},
      {"shape", source.shape},
      {"inputs", describe_arrays(source.reads, source.shape)},
      {"outputs", describe_arrays(outputs, source.shape)},
      {"program", describe_program(program, where, is_vectorised(program))},
      {"results", program.results},
      {"loops", std::vector<index>(std::make_reverse_iterator(loops.extents + loops.rank),
                                   std::make_reverse_iterator(loops.extents + 0))},
      {"kernel", describe_kernel(loops, job, has_temporary ? fresh : outputs, program, where)},
      {"temporary", has_temporary}};

  index bytes = 0;
  for (std::size_t i = 0; i < source.reads.size(); ++i) {
    if (source.reads[i].is_table || first_use(source.reads, i) == i)
      bytes += bytes_of(source.reads[i], source.shape);
  }
  for (const operand& output : outputs)
    bytes += bytes_of(output, source.shape) * (has_temporary ? 3 : 1);
  report["bytes_moved"] = bytes;
  if (!order.empty()) report["order"] = order;
  return {report_text(report), report.dump(2)};
}

}  // namespace detail

explanation::~explanation() {
  if (!is_read_) std::cout << text_;
}

std::ostream& operator<<(std::ostream& out, const explanation& report) {
  return out << report.text();
}

}  // namespace dotcast
