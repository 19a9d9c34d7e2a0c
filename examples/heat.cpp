// The heat equation on a plate whose edges stay cold: a five-point stencil, written with views.
#include <numbers>

#include "command_line.hpp"

namespace {

void example(const arguments& given) {
  require(given.size() <= 2, "Usage: heat [SIDE [STEPS]]");
  const dc::index side = count_at(given, 0, 257);
  const dc::index steps = count_at(given, 1, 2000);
  require(side >= 3, "The side must be at least 3.");
  constexpr double rate = 0.2;

  const auto wave = dc::sinpi(dc::linspace(0, 1, side));
  dc::array u = wave * dc::row(wave);
  dc::array next = dc::copy(u);
  const double start = dc::maximum(u);

  const auto diffuse = [](auto centre, auto north, auto south, auto west, auto east) {
    return centre + rate * (north + south + west + east - 4 * centre);
  };
  const auto inner = dc::range(1, dc::end - 1);
  const auto before = dc::range(0, dc::end - 2);
  const auto after = dc::range(2, dc::end);
  for (dc::index step = 0; step < steps; ++step) {
    next(inner, inner) = dc::broadcast(diffuse, u(inner, inner), u(before, inner), u(after, inner),
                                       u(inner, before), u(inner, after));
    std::swap(u, next);
  }

  // This wave keeps its form, and shrinks by the same factor at every step.
  const double factor =
      1 - 4 * rate * (1 - std::cos(std::numbers::pi / static_cast<double>(side - 1)));
  std::printf("peak after %ld steps: %.8f (exactly %.8f)\n", steps, dc::maximum(u),
              start * std::pow(factor, static_cast<double>(steps)));
}

}  // namespace

int main(int argc, char** argv) { return run_example(example, argc, argv); }
