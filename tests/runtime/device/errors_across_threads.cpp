#include <future>
#include <thread>

#include "dotcast/runtime/device/history.hpp"
#include "support/test.hpp"

GPU_TEST_CASE("an error of a thread that never waits is thrown by the reader of its result") {
  const auto fine = vec<int>({1, 2}), with_zero = vec<int>({1, 0});
  std::promise<void> has_run, may_end;
  dc::array<int, 1> good, bad, also_bad;
  std::thread pool([&] {
    bad = 6 / with_zero;
    good = 6 / fine;
    also_bad = 6 / with_zero;
    has_run.set_value();
    may_end.get_future().wait();
  });
  has_run.get_future().wait();
  CHECK(values(good) == list{6, 3});
  CHECK_THROWS_AS(bad.to_vector(), dc::domain_error);

  dc::array<int, 1> derived;
  std::thread([&] { derived = also_bad + good; }).join();
  CHECK_THROWS_AS(dc::sum(derived), dc::domain_error);
  may_end.set_value();
  pool.join();
  CHECK_NOTHROW(dc::synchronize());
}

GPU_TEST_CASE("an error that its thread left behind is thrown by the next wait") {
  const auto with_zero = vec<int>({1, 0});
  std::thread([&] { dc::eval(6 / with_zero); }).join();
  CHECK_THROWS_AS(dc::synchronize(), dc::domain_error);
  CHECK_NOTHROW(dc::synchronize());
}

TEST_CASE("an array's tickets stay few, exact for the newest, and are never lost") {
  using dc::detail::ticket_range;
  std::vector<ticket_range> ranges;
  for (const std::uint64_t ticket : {9, 1, 2, 5, 7, 1, 11, 20, 10})
    include(ranges, {nullptr, ticket, ticket});
  CHECK(
      (ranges == std::vector<ticket_range>{{nullptr, 1, 7}, {nullptr, 9, 11}, {nullptr, 20, 20}}));
}
