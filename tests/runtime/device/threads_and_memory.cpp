#include <thread>

#include "support/test.hpp"

namespace {

// Outlives main(), and so the thread-local state and perhaps CUDA's runtime.
dc::array<float, 1> kept_to_the_end;

}  // namespace

TEST_CASE("eight threads work at once, and each gets its own errors") {
  std::vector<int> successes(8);
  std::vector<std::thread> threads;
  threads.reserve(8);
  for (int id = 0; id < 8; ++id) {
    threads.emplace_back([id, &successes] {
      const dc::array<int, 1> divisors = dc::iota<int>(300'000) * 0 + id % 2;
      for (int round = 0; round < 10; ++round) {
        try {
          successes[static_cast<std::size_t>(id)] +=
              dc::sum(id / divisors) == 300'000 * id ? 1 : 100;
        } catch (const dc::domain_error&) {
          successes[static_cast<std::size_t>(id)] -= 1;
        }
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(successes == std::vector{-10, 10, -10, 10, -10, 10, -10, 10});
}

TEST_CASE("an error in the last of many tasks reaches the caller") {
  CHECK_ERROR(domain_error, "division by zero",
              dc::sum(1 / (dc::iota<int>(4'000'000) - 3'999'999)));
}

TEST_CASE("running out of memory names the bytes, and the program goes on") {
  constexpr dc::index too_many = dc::index{1} << 48;
  CHECK_ERROR(memory_error, "1125899906842624 bytes", dc::empty<float>({too_many}));
  CHECK_ERROR(memory_error, "1125899906842624 bytes on cpu", dc::empty<float>({too_many}, dc::cpu));
  CHECK_ERROR(memory_error, "1125899906842624 bytes", dc::cumsum(dc::ones<float>({too_many})));
  kept_to_the_end = vec({1, 2});
  CHECK(values(kept_to_the_end) == list{1, 2});
}

// The sanitizers end the program where operator new would throw.
TEST_CASE("a vector that the host cannot hold is a memory_error too" *
          doctest::test_suite("huge")) {
  const auto one = vec({1});
  const auto stretched = dc::wrap(one.data(), {dc::index{1} << 48}, one.device(), {0});
  CHECK_ERROR(memory_error, "1125899906842624 bytes on cpu", stretched.to_vector());
}

TEST_CASE("an assignment that is refused changes nothing") {
  const auto x = vec({1, 2});
  const auto doubled = 2 * x;
  // No element of this is touched, since there is no room for the temporary.
  const auto vast = dc::wrap(x.data(), {dc::index{1} << 48}, x.device());
  const auto first = vast(dc::range(0, 2)) + 0;
  CHECK_ERROR(memory_error, "1125899906842624 bytes", dc::assign(vast, dc::reverse(vast)));
  CHECK_ERROR(shape_error, "never grows", dc::assign(x, vec({1, 2, 3})));
  CHECK(values(first) == list{1, 2});
  CHECK(values(doubled) == list{2, 4});
}

TEST_CASE("wrap uses the memory where it lies, and keeps its owner") {
  auto owner = std::make_shared<std::vector<float>>(std::vector<float>{1, 2, 3, 4, 5, 6});
  const std::weak_ptr watcher = owner;
  float* data = owner->data();
  {
    const auto columns = dc::wrap(data, {3, 2}, dc::cpu, {1, 3}, std::move(owner));
    CHECK(values(columns) == list{1, 4, 2, 5, 3, 6});
    // Two wraps of one block overlap, although neither knows of the other.
    dc::wrap(data + 1, {5}, dc::cpu) += dc::wrap(static_cast<const float*>(data), {5}, dc::cpu);
    CHECK(*watcher.lock() == std::vector<float>{1, 3, 5, 7, 9, 11});
  }
  CHECK(watcher.expired());
  CHECK_ERROR(device_error, "null", dc::wrap(static_cast<float*>(nullptr), {1}, dc::cpu));
}

GPU_TEST_CASE("devices do not mix, and a pointer must be on the device named") {
  const auto on_device = vec({1, 2});
  const auto on_host = on_device.to(dc::cpu);
  CHECK_ERROR(device_error, "a.to(device)", dc::eval(on_device + on_host));
  CHECK_ERROR(device_error, "memory of cpu", dc::wrap(on_host.data(), {2}, dc::gpu()));
  CHECK_ERROR(device_error, "memory of gpu:0", dc::wrap(on_device.data(), {2}, dc::cpu));
  CHECK(dc::eval(on_host + dc::iota<float>(2)).device() == dc::cpu);
}
