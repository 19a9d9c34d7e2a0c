// A cluster of stars under gravity, by leapfrog steps. Its energy must stay what it was.
#include "command_line.hpp"

namespace {

/// Keeps close encounters, and a star's pull on itself, finite.
constexpr double softening = 0.1;

constexpr auto inverse_distance = [](auto gap) {
  return rsqrt(dot(gap, gap) + softening * softening);
};

constexpr auto acceleration = [](auto here, auto x, auto mass) {
  return dc::for_loop(x.size(), dc::vec(0, 0, 0), [&](auto j, auto sum) {
    const auto gap = x[j] - here;
    return sum + mass[j] * gap * pow(inverse_distance(gap), 3);
  });
};

constexpr auto energy = [](auto x, auto v, auto mass) {
  const auto pairs = dc::sum(mass * dc::row(mass) * inverse_distance(x - dc::row(x)));
  const auto with_themselves = dc::sum(mass * mass) / softening;
  return (dc::sum(mass * dot(v, v)) - (pairs - with_themselves)) / 2;
};

void example(const arguments& given) {
  require(given.size() <= 2, "Usage: nbody [STARS [STEPS]]");
  const dc::index stars = count_at(given, 0, 2000);
  const dc::index steps = count_at(given, 1, 200);
  constexpr double dt = 0.005;

  dc::rng random(1);
  const dc::array x = dc::as_vectors<3>(random.normal<float>({stars, 3}));
  const dc::array v = 0.3 * dc::as_vectors<3>(random.normal<float>({stars, 3}));
  const dc::array mass = (0.5 + random.uniform<float>({stars})) / stars;

  const double before = energy(x, v, mass);
  for (dc::index step = 0; step < steps; ++step) {
    x += dt / 2 * v;
    v += dt * dc::broadcast(acceleration, x, dc::ref(x), dc::ref(mass));
    x += dt / 2 * v;
  }
  const double after = energy(x, v, mass);
  std::printf("energy: %.6f, then %.6f\n", before, after);
  require(std::abs(after - before) < 1e-3 * std::abs(before), "The energy has drifted.");
}

}  // namespace

int main(int argc, char** argv) { return run_example(example, argc, argv); }
