// Threads that share arrays between their streams, and wait only for each other's calls to return.
#include <array>
#include <atomic>
#include <optional>
#include <random>
#include <thread>

#include "support/streams.hpp"

namespace stream_tests {

/// Spins, so that all leave within the time that a launch takes.
class meeting {
 public:
  explicit meeting(int members) : members_(members) {}

  void attend() {
    const int everyone = (arrivals_++ / members_ + 1) * members_;
    while (arrivals_ < everyone) std::this_thread::yield();
  }

 private:
  int members_;
  std::atomic<int> arrivals_ = 0;
};

template <class Body>
void in_threads(int count, const Body& body) {
  std::vector<std::jthread> threads;
  for (int id = 0; id < count; ++id) threads.emplace_back(body, id);
}

/// Reads its array a second time, after a while.
DOTCAST_FN(read_again, (float, std::uintptr_t address, long long cycles)) {
  spin(cycles);
  return *reinterpret_cast<const volatile float*>(address);
}

constexpr int thread_count = 4, array_count = 6;

/// Each array has an element for each thread. In a round, arrays are either read or changed.
struct step {
  enum { write_element, replace_array } action;
  int target, first, second;
  unsigned constant;
  long long delay;
  bool reopens_scope;
};

using round_of_steps = std::array<step, thread_count>;

std::vector<round_of_steps> random_program(unsigned seed) {
  std::mt19937 random(seed);
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  std::vector<round_of_steps> rounds(300);
  for (round_of_steps& round : rounds) {
    std::array<int, array_count> arrays{0, 1, 2, 3, 4, 5};
    std::ranges::shuffle(arrays, random);
    const int replacer = below(2 * thread_count);
    for (int id = 0; id < thread_count; ++id) {
      round[id] = {id == replacer ? step::replace_array : step::write_element,
                   arrays[id == replacer ? 0 : 1 + below(2)],
                   arrays[3 + below(3)],
                   arrays[3 + below(3)],
                   static_cast<unsigned>(random()),
                   below(3) == 0 ? below(400'000) : 0,
                   below(4) == 0};
    }
  }
  return rounds;
}

using contents = std::array<std::vector<unsigned>, array_count>;

contents in_sequence(const std::vector<round_of_steps>& program) {
  contents arrays;
  arrays.fill(std::vector<unsigned>(thread_count));
  for (const round_of_steps& round : program) {
    for (int id = 0; id < thread_count; ++id) {
      const step& own = round[id];
      for (int i = 0; i < thread_count; ++i) {
        if (own.action == step::write_element && i != id) continue;
        arrays[own.target][i] +=
            3 * arrays[own.first][i] + arrays[own.second][thread_count - 1 - i] + own.constant;
      }
    }
  }
  return arrays;
}

contents on_streams(const std::vector<round_of_steps>& program) {
  std::array<dc::array<unsigned, 1>, array_count> arrays;
  for (auto& each : arrays) each = dc::zeros<unsigned>({thread_count});
  const stream first, second;
  const cudaStream_t handles[] = {cudaStreamLegacy, cudaStreamPerThread, first.handle,
                                  second.handle};
  meeting between_rounds(thread_count);
  in_threads(thread_count, [&](int id) {
    std::optional<dc::stream_scope> scope;
    for (const round_of_steps& round : program) {
      const step& own = round[id];
      if (id > 0 && (!scope || own.reopens_scope)) scope.emplace(handles[id]);
      if (own.delay > 0) keep_busy(handles[id], own.delay);
      between_rounds.attend();
      auto& target = arrays[own.target];
      // Live, because other threads write other elements of the target.
      const auto next = dc::live(target + 3U * arrays[own.first] + dc::reverse(arrays[own.second]) +
                                 own.constant);
      if (own.action == step::replace_array) {
        target = dc::eval(next);
      } else {
        target(dc::range(id, id + 1)) = next(dc::range(id, id + 1));
      }
    }
  });
  contents results;
  for (int i = 0; i < array_count; ++i) results[i] = arrays[i].to_vector();
  return results;
}

}  // namespace stream_tests

using namespace stream_tests;

GPU_TEST_CASE("a write or a free waits for both of two readers") {
  constexpr int rounds = 1000;
  dc::array<float, 1> x = vec({0});
  auto address = reinterpret_cast<std::uintptr_t>(x.data());
  const dc::array<float, 1> seen[] = {dc::zeros<float>({rounds}), dc::zeros<float>({rounds})};
  const stream streams[2];
  meeting all(3);
  in_threads(3, [&](int id) {
    std::optional<dc::stream_scope> scope;
    if (id < 2) scope.emplace(streams[id].handle);
    for (int round = 0; round < rounds; ++round) {
      all.attend();
      if (id < 2) {
        seen[id](dc::range(round, round + 1)) =
            dc::broadcast(read_again, x, address, id == round % 2 ? 400'000LL : 0LL);
      }
      all.attend();
      if (id < 2) continue;
      if (round % 4 < 2) {
        x += 1;
      } else {
        x = {};
        x = dc::zeros<float>({1}) + (round + 1);
        address = reinterpret_cast<std::uintptr_t>(x.data());
      }
    }
  });
  for (const auto& each : seen) CHECK(dc::sum(each != dc::iota<float>(rounds)) == 0);
}

GPU_TEST_CASE("random reads, writes and frees on four streams match their sequential order") {
  for (unsigned seed = 1; seed <= 5; ++seed) {
    CAPTURE(seed);
    const auto program = random_program(seed);
    CHECK((on_streams(program) == in_sequence(program)));
  }
}
