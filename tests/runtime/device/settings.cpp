#include <sys/wait.h>
#include <unistd.h>

#include <cfenv>

#include "dotcast/runtime/device/threads.hpp"
#include "support/test.hpp"

using dc::detail::choose_device, dc::detail::choose_instruction_set,
    dc::detail::choose_thread_count;

TEST_CASE("a setting that cannot be met is an error, never a fallback") {
  CHECK(choose_device("cpu", true) == dc::cpu);
  CHECK(choose_device(nullptr, false) == dc::cpu);
  CHECK_ERROR(device_error, "no GPU 63", choose_device("gpu:63", true));
  CHECK_ERROR(device_error, "cpu, gpu or gpu:N", choose_device("gpu:", true));
  CHECK_ERROR(device_error, "baseline, avx2 or avx512", choose_instruction_set("sse"));
  CHECK_ERROR(device_error, "1 or more", choose_thread_count("0"));
  CHECK(choose_thread_count("1") == 1);
}

TEST_CASE("a file without kernels refuses a GPU's arrays (GPU)" *
          doctest::skip(dc::gpu_count() == 0)) {
  const auto x = dc::from(std::vector{1.0F, 2.0F}, dc::gpu());
  CHECK(values(dc::reverse(x)) == list{2, 1});
  CHECK_ERROR(device_error, "not built by nvcc", dc::eval(x + 1));
}

TEST_CASE("a forked child computes alone, and gets the bits that threads gave") {
  const dc::array x = dc::rng(1).normal<float>({4'000'000}).to(dc::cpu);
  const auto results = [&] {
    return std::pair(dc::sum(exp(x)),
                     dc::var(dc::reshape(x, {2000, 2000}), dc::drop(0)).to_vector());
  };
  const auto with_threads = results();
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(results() == with_threads ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
}

TEST_CASE("an element's value depends on neither its place nor its neighbours") {
  const dc::array x =
      (dc::rng(2).normal<float>({1000}) * dc::where(dc::iota(1000) % 7 == 0, 1e6F, 1.0F))
          .to(dc::cpu);
  const auto f = dc::lift([](auto v) { return v > 0 ? sin(v) * v + 1 : exp(v) / (1 - v); });
  const list whole = values(f(x));
  for (const dc::index start : {1, 5, 997}) {
    CHECK(values(f(x(dc::range(start, dc::end)))) == list(whole.begin() + start, whole.end()));
  }
  CHECK(values(dc::reverse(dc::eval(f(dc::reverse(x))))) == whole);
}

TEST_CASE("every thread rounds as the caller does at the time of the call") {
  const dc::array<float, 1> ones = dc::eval(dc::ones<float>({8'000'000})).to(dc::cpu);
  for (const int mode : {FE_UPWARD, FE_TONEAREST, FE_UPWARD}) {
    std::fesetround(mode);
    const dc::array nudged = ones + 1e-20F;
    std::fesetround(FE_TONEAREST);
    CHECK(dc::sum(nudged > 1) == (mode == FE_UPWARD ? ones.size() : 0));
  }
}
