// Registers, times and checks workloads. The GPU and the CPU benchmarks share it.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace bench {

/// One row of the results.
class row {
 public:
  /// Records the median microseconds a call, over five batches, after a cool-down.
  void time(const std::string& who, const std::function<void()>& call);

  using entrant = std::pair<std::string, std::function<void()>>;

  /// The same for several, whose batches take turns, so that a busy machine slows all alike.
  void race(const std::vector<entrant>& entrants, int batch_count);

  /// Marks the row as wrong unless `actual` is within `tolerance` of `expected`, relative to the
  /// larger of that and 1.
  void check(double actual, double expected, double tolerance = 1e-5);

  /// Calls `look` with positions all over [0, size), both ends included.
  static void sample(long size, const std::function<void(long)>& look);

  std::string name;
  /// The least that must move, for the comparison with a device copy.
  double bytes = 0;
  int calls_per_batch = 10;
  int checks = 0, failures = 0;
  std::vector<std::pair<std::string, double>> times;
};

/// Returns a value so that a global's initialiser can call it.
bool add(const std::string& name, std::function<void(row&)> run) noexcept;

}  // namespace bench

#define WORKLOAD(name)                                                           \
  static void run_##name(bench::row& row);                                       \
  [[maybe_unused]] static const bool has_##name = bench::add(#name, run_##name); \
  static void run_##name(bench::row& row)
