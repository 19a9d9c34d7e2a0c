// The reference's "Functions".
#include <unistd.h>

#include <cstdio>
#include <limits>
#include <tuple>

#include "check.hpp"

DOTCAST_HOST_DEVICE inline int twice(int n) { return 2 * n; }

DOTCAST_FN(halve, (auto x, int limit)) {
  int count = 0;
  for (; abs(x) > 1 && count < limit; ++count) x /= 2;
  return dc::tuple<decltype(x), int>{x, count};
}

DOTCAST_FN(announce, (int n)) {
  dc::print("{} and {}", n, twice(n));
  return n;
}

struct add_offset {
  int offset;
  DOTCAST_HOST_DEVICE int operator()(int n) const { return n + offset; }
};

namespace {

double global_scale = 1;

void traced_functions() {
  const auto ratio = [](auto x, auto y) -> decltype(x) {
    static_assert(std::is_same_v<dc::number_t<decltype(x)>, int>);
    if (y == 0) return std::numeric_limits<decltype(x)>::max();
    return x / y;
  };
  const dc::array<int, 1> x{7, 8, 9};
  const dc::array<int, 1> y{2, 0, -3};
  CHECK(values(dc::broadcast(ratio, x, y)) == list{3, 2147483647, -3});
  CHECK(values(dc::lift(ratio)(x, 4)) == list{1, 2, 2});
  CHECK(dc::lift(ratio)(9, 2) == 4);

  const auto series = [](auto t) {
    decltype(t) total = 0;
    for (int i = 0; i < 3; ++i) total = total * t + 1;
    return std::tuple(total, t > 1 && t < 9 ? std::sqrt(t) : -t);
  };
  const auto [total, root] = dc::eval(dc::broadcast(series, dc::array<float, 1>{1, 4}));
  CHECK(values(total) == list{3, 21} && values(root) == list{-1, 2});
}

void captured_functions() {
  const dc::array<float, 1> x{-2, 3};
  const double slope = 0.25;
  const auto leaky = [&slope](auto v) { return dc::where(v > 0, v, slope * v); };
  CHECK(values(dc::broadcast(leaky, x)) == list{-0.5, 3});
  global_scale = 4;
  CHECK(values(dc::broadcast(dc::captured([](auto v) { return global_scale * v; }), x)) ==
        list{-8, 12});
}

void direct_functions() {
  const auto [rest, count] = dc::eval(dc::broadcast(halve, dc::array<float, 1>{0.5, 96}, 50));
  CHECK(values(rest) == list{0.5, 0.75} && values(count) == list{0, 7});
  const int shift = count.at(1);
  const auto shifted = [=] DOTCAST_HD(int n) { return twice(n) + shift; };
  CHECK(values(dc::broadcast(shifted, count)) == list{7, 21});
  CHECK(values(dc::broadcast(dc::direct(add_offset{5}), count)) == list{5, 12});
}

void printing() {
  std::cout.flush();
  std::FILE* file = std::tmpfile();
  const int terminal = dup(STDOUT_FILENO);
  dup2(fileno(file), STDOUT_FILENO);
  const list result = values(dc::broadcast(announce, dc::array<int, 1>{21}));
  std::cout.flush();
  std::fflush(stdout);
  dup2(terminal, STDOUT_FILENO);
  close(terminal);
  std::string line(32, ' ');
  CHECK(std::fseek(file, 0, SEEK_SET) == 0);
  line.resize(std::fread(line.data(), 1, line.size(), file));
  std::fclose(file);
  CHECK(result == list{21} && line == "21 and 42\n");
}

void transforms() {
  const dc::array<float, 1> x{2, 3};
  const auto f = [](auto a, auto b) { return a * a * b; };
  CHECK(values(dc::grad(f)(x, 5.F)) == list{20, 30});
  CHECK(dc::grad<1>(f)(3., 5.) == 9 && dc::grad(dc::grad(f))(3., 5.) == 10);
  const auto [value, by_a, by_b] = dc::eval(dc::value_and_grad<0, 1>(f)(x, x + 1));
  CHECK(values(value) == list{12, 36} && values(by_a) == list{12, 24} &&
        values(by_b) == list{4, 9});

  const auto softplus = [](auto w) { return log(1 + exp(w)); };
  CHECK(near(values(dc::stable(softplus)(dc::array<float, 1>{-30, 200})), {std::exp(-30), 200}));
  CHECK(near(values(dc::fast(softplus)(x)), {std::log1p(std::exp(2)), std::log1p(std::exp(3))},
             1e-5));
}

}  // namespace

int main(int argc, char** argv) {
  return run(argc, argv, traced_functions, captured_functions, direct_functions, printing,
             transforms);
}
