// Usage: PROGRAM [--json FILE] [WORKLOAD...]. A name also selects the workloads that start with it.
#include "harness.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <dotcast/dotcast.hpp>
#include <fstream>
#include <nlohmann/json.hpp>
#include <thread>

namespace bench {
namespace {

// The report holds these, so that peers.py times in the same way.
// A GPU that is still at its power limit would slow whoever comes next.
constexpr int cool_down_ms = DOTCAST_BENCH_ON_GPU ? 200 : 0;
constexpr int first_warm_ups = 3;
constexpr int usual_batches = 5;

struct workload {
  std::string name;
  std::function<void(row&)> run;
};

std::vector<workload>& workloads() {
  static std::vector<workload> all;
  return all;
}

nlohmann::ordered_json measure(const workload& job) {
  row result;
  result.name = job.name;
  job.run(result);
  const bool is_correct = result.checks > 0 && result.failures == 0;
  nlohmann::ordered_json entry = {{"workload", job.name},
                                  {"calls", result.calls_per_batch},
                                  {"bytes", result.bytes},
                                  {"correct", is_correct}};
  std::printf("%-26s", job.name.c_str());
  for (const auto& [who, microseconds] : result.times) {
    entry["microseconds"][who] = microseconds;
    std::printf("  %s %.5g", who.c_str(), microseconds);
  }
  if (DOTCAST_BENCH_ON_GPU && result.bytes > 0)
    std::printf("  %.2f TB/s", result.bytes / result.times.front().second * 1e-6);
  std::printf("%s\n", is_correct ? "" : "  WRONG");
  std::fflush(stdout);
  return entry;
}

int run(std::vector<std::string> names) {
  std::string json_path;
  if (names.size() >= 2 && names[0] == "--json") {
    json_path = names[1];
    names.erase(names.begin(), names.begin() + 2);
  }
  const dotcast::device where = DOTCAST_BENCH_ON_GPU ? dotcast::gpu() : dotcast::cpu;
  nlohmann::ordered_json report = {{"device", where.name()}};
  if (where.is_gpu()) {
    report["method"] = {
        {"cool_down_ms", cool_down_ms}, {"warm_ups", first_warm_ups}, {"batches", usual_batches}};
  }
  for (const char* setting : {"DOTCAST_SIMD", "DOTCAST_THREADS"}) {
    if (const char* value = std::getenv(setting)) report[setting] = value;
  }
  report["rows"] = nlohmann::json::array();
  std::printf("Microseconds a call on %s\n", where.name().c_str());

  bool are_correct = true;
  for (const workload& job : workloads()) {
    const auto selects = [&](const std::string& name) { return job.name.starts_with(name); };
    if (!names.empty() && std::ranges::none_of(names, selects)) continue;
    report["rows"].push_back(measure(job));
    are_correct = are_correct && report["rows"].back()["correct"];
  }
  if (report["rows"].empty()) throw std::runtime_error("no workload has such a name");
  if (!json_path.empty() && !(std::ofstream(json_path) << report.dump(1) << '\n')) {
    throw std::runtime_error("cannot write " + json_path);
  }
  return are_correct ? 0 : 1;
}

}  // namespace

void row::time(const std::string& who, const std::function<void()>& call) {
  std::this_thread::sleep_for(std::chrono::milliseconds(cool_down_ms));
  race({{who, call}}, usual_batches);
}

void row::race(const std::vector<entrant>& entrants, int batch_count) {
  std::vector<std::vector<double>> batches(entrants.size());
  for (int batch = 0; batch < batch_count; ++batch) {
    for (std::size_t k = 0; k < entrants.size(); ++k) {
      const auto& call = entrants[k].second;
      const int warm_ups = batch == 0            ? first_warm_ups
                           : entrants.size() > 1 ? calls_per_batch / 2
                                                 : 0;
      for (int i = 0; i < warm_ups; ++i) call();
      dotcast::synchronize();
      const auto start = std::chrono::steady_clock::now();
      for (int i = 0; i < calls_per_batch; ++i) call();
      dotcast::synchronize();
      const std::chrono::duration<double, std::micro> taken =
          std::chrono::steady_clock::now() - start;
      batches[k].push_back(taken.count() / calls_per_batch);
    }
  }
  for (std::size_t k = 0; k < entrants.size(); ++k) {
    std::ranges::sort(batches[k]);
    times.emplace_back(entrants[k].first, batches[k][batches[k].size() / 2]);
  }
}

void row::check(double actual, double expected, double tolerance) {
  ++checks;
  if (std::fabs(actual - expected) <= tolerance * std::max(std::fabs(expected), 1.0)) return;
  if (failures++ == 0) std::printf("%s gave %.9g for %.9g\n", name.c_str(), actual, expected);
}

void row::sample(long size, const std::function<void(long)>& look) {
  look(size - 1);
  for (long i = 0; i < 24; ++i) look(i * 2654435761L % size);
}

bool add(const std::string& name, std::function<void(row&)> run) noexcept {
  workloads().push_back({name, std::move(run)});
  return true;
}

}  // namespace bench

int main(int argc, char** argv) try {
  return bench::run({argv + 1, argv + argc});
} catch (const std::exception& problem) {
  std::fprintf(stderr, "%s\n", problem.what());
  return 1;
}
