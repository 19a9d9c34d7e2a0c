// A sweep over a pendulum's amplitude. Each element takes adaptive Runge-Kutta steps of its own, to
// the end of one period, where it must be back at its start.
#include <numbers>

#include "command_line.hpp"

namespace {

constexpr auto slope = [](auto u) { return dc::vec(u[1], -sin(u[0])); };

/// Bogacki and Shampine's step of order 3, and its distance from one of order 2.
constexpr auto try_step = [](auto u, auto h) {
  const auto a = slope(u);
  const auto b = slope(u + h / 2 * a);
  const auto c = slope(u + 3 * h / 4 * b);
  const auto next = u + h / 9 * (2 * a + 3 * b + 4 * c);
  return std::tuple(next, norm(h / 72 * (-5 * a + 6 * b + 8 * c - 9 * slope(next))));
};

/// The last angle and speed, and the number of steps that were tried.
constexpr auto swing = [](auto amplitude, auto duration, auto tolerance) {
  const auto [u, left, size, tries] = dc::while_loop(
      std::tuple(dc::vec(amplitude, 0), duration, 0.1, 0),
      [](auto, auto left, auto, auto) { return left > 0; },
      [&](auto u, auto left, auto size, auto tries) {
        const auto h = min(size, left);
        const auto [next, error] = try_step(u, h);
        const auto is_good = error <= tolerance;
        return std::tuple(where(is_good, next, u), where(is_good, left - h, left),
                          h * clamp(0.9 * cbrt(tolerance / error), 0.2, 5), tries + 1);
      });
  return std::tuple(u, tries);
};

/// The exact period, by the arithmetic-geometric mean.
constexpr auto period = [](auto amplitude) {
  const auto [mean, other] =
      dc::for_loop(8, std::tuple(1, cos(amplitude / 2)),
                   [](auto, auto a, auto b) { return std::tuple((a + b) / 2, sqrt(a * b)); });
  return 2 * std::numbers::pi / mean;
};

void example(const arguments& given) {
  require(given.size() <= 1, "Usage: pendulum [AMPLITUDES]");
  const auto amplitudes = dc::linspace(0.1, 3.0, count_at(given, 0, 10'000));
  const auto [ends, tries] =
      dc::eval(dc::broadcast(swing, amplitudes, dc::broadcast(period, amplitudes), 1e-9));
  const double miss = dc::maximum(norm(ends - dc::make_vec(amplitudes, 0)));
  std::printf("%d to %d steps, and back to within %.1e\n", dc::minimum(tries), dc::maximum(tries),
              miss);
  require(miss < 1e-5, "A pendulum has not come back.");
}

}  // namespace

int main(int argc, char** argv) { return run_example(example, argc, argv); }
