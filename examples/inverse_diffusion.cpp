// Recovers the first state of a nonlinear diffusion from its state 100 steps later. The gradient
// goes back through the steps by a loop of vector-Jacobian products.
#include <numbers>

#include "command_line.hpp"

namespace {

using field = dc::array<float, 2>;

constexpr int steps = 100;

/// Heat spreads more quickly where it is hot.
constexpr auto step = dc::fuse([](auto u) {
  const auto p = u + 0.2 * u * u;
  return u + 0.05 * (dc::roll(p, 1, 0) + dc::roll(p, -1, 0) + dc::roll(p, 1, 1) +
                     dc::roll(p, -1, 1) - 4 * p);
});

constexpr auto step_back =
    dc::grad(dc::fuse([](auto u, auto cotangent) { return dc::sum(step(u) * cotangent); }));

std::vector<field> states_from(const field& first) {
  std::vector<field> states{first};
  for (int k = 0; k < steps; ++k) states.push_back(step(states.back()));
  return states;
}

/// The gradient of half the squared distance of the last state from `seen`.
field slope_at(const field& first, const field& seen) {
  const std::vector<field> states = states_from(first);
  field cotangent = states.back() - seen;
  for (std::size_t k = steps; k-- > 0;) cotangent = step_back(states[k], cotangent);
  return cotangent;
}

float distance(const field& a, const field& b) {
  return std::sqrt(dc::sum(abs2(a - b)) / dc::sum(abs2(b)));
}

void example(const arguments& given) {
  require(given.empty(), "Usage: inverse_diffusion");
  constexpr int side = 48;
  const auto x = dc::iota<float>(side) * (2 * std::numbers::pi / side);
  const field truth = exp(sin(x) + cos(2 * dc::row(x)) - 2);
  const field seen = states_from(truth).back();

  field guess = dc::copy(seen);
  std::printf("the last state is %.1f%% from the first\n", 100 * distance(guess, truth));
  for (int round = 0; round < 60; ++round) guess -= 1.5 * slope_at(guess, seen);
  std::printf("the recovered one is %.1f%% from it\n", 100 * distance(guess, truth));
}

}  // namespace

int main(int argc, char** argv) { return run_example(example, argc, argv); }
