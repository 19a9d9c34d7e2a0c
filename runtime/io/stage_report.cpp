// The report that dc::explain gives on a fused function.
#include <nlohmann/json.hpp>

#include "dotcast/runtime/core/message.hpp"
#include "dotcast/runtime/io/report.hpp"

namespace dotcast::detail {
namespace {

const char* reason_to_store(const graph_node& node) {
  if (node.is_evaluated) return "it is evaluated for a reshape, or read many times";
  if (node.is_kept) return "the adjoints of several views read this cotangent";
  switch (node.kind) {
    case node_kind::reduce: return "a reduction must end before its result is read";
    case node_kind::verb: return "this verb is a stage of its own";
    case node_kind::map: return "several views read this stencil, or this math would be repeated";
    case node_kind::scalar_result: return "it is returned to the host";
    default: return "it is returned";
  }
}

}  // namespace

explanation explain_stages(const graph_view& graph, std::span<const placement> placements,
                           const graph_values& values) {
  auto stages = nlohmann::ordered_json::array();
  std::string lines;
  std::vector<int> row_stages;
  for (const auto& [stage, node, is_nested, crosses_next, is_in_rows, outlives_rows] : placements) {
    if (is_in_rows) row_stages.push_back(stage);
    if (stage == static_cast<int>(stages.size())) {
      stages.emplace_back();
      lines += text("stage ", stage + 1, crosses_next ? ", on a GPU in one pass with the next" : "",
                    ":\n");
    }
    const shape_view shape = shape_view(values[node].positions.shape).first(graph[node].rank);
    const char* reason = is_nested ? "it is small or can fault; otherwise its readers compute it"
                                   : reason_to_store(graph[node]);
    stages.back().push_back({{"operation", values[node].name},
                             {"shape", shape},
                             {"reason", reason},
                             {"nested", is_nested}});
    lines += text("  ", values[node].name, ", shape ", to_string(shape),
                  is_nested ? ", stored only if " : ", stored because ", reason, "\n");
  }
  nlohmann::ordered_json report{{"stages", stages}};
  if (!row_stages.empty()) {
    report["row_program_from"] = row_stages.front();
    report["row_program_to"] = row_stages.back();
    lines += text("stages ", row_stages.front() + 1, " to ", row_stages.back() + 1,
                  " are one pass over memory, if a line fits on the chip\n");
  }
  return {lines, report.dump(2)};
}

}  // namespace dotcast::detail
