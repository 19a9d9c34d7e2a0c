// The report that dc::explain gives.
#pragma once

#include <iosfwd>
#include <span>
#include <string>
#include <vector>

#include "dotcast/runtime/core/instruction.hpp"
#include "dotcast/runtime/engines/graph_values.hpp"
#include "dotcast/runtime/engines/map.hpp"

namespace dotcast {

class explanation;

namespace detail {

struct program_view {
  std::span<const instruction> code;
  std::span<const value_id> results;
  /// Two for each loop: its condition, and its next states.
  std::vector<program_view> blocks;
};

/// If the job has no outputs, the results go to new arrays. `order` tells how an operation
/// combines them, or is empty.
explanation explain_map(const map_job& job, const program_view& program, device where,
                        const std::string& order);

explanation explain_stages(const graph_view& graph, std::span<const placement> placements,
                           const graph_values& values);

}  // namespace detail

/// One that is never read prints itself to standard output, so `dc::explain(e);` is enough.
class explanation {
 public:
  explanation(const explanation& other) : text_(other.text()), json_(other.json_) {}
  explanation& operator=(const explanation&) = delete;
  ~explanation();

  std::string text() const {
    is_read_ = true;
    return text_;
  }

  std::string json() const {
    is_read_ = true;
    return json_;
  }

 private:
  friend explanation detail::explain_map(const detail::map_job&, const detail::program_view&,
                                         device, const std::string&);

  friend explanation detail::explain_stages(const detail::graph_view&,
                                            std::span<const detail::placement>,
                                            const detail::graph_values&);

  explanation(std::string text, std::string json)
      : text_(std::move(text)), json_(std::move(json)) {}

  std::string text_, json_;
  mutable bool is_read_ = false;
};

std::ostream& operator<<(std::ostream& out, const explanation& report);

}  // namespace dotcast
