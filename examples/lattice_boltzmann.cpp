// A Taylor-Green vortex by the lattice Boltzmann method (D2Q9). Streaming is a roll, so it shares
// one kernel with the collision.
#include <numbers>

#include "command_line.hpp"

namespace {

constexpr int ways[9][2] = {{0, 0}, {1, 0},  {0, 1},   {-1, 0}, {0, -1},
                            {1, 1}, {-1, 1}, {-1, -1}, {1, -1}};
constexpr double weights[9] = {4. / 9,  1. / 9,  1. / 9,  1. / 9, 1. / 9,
                               1. / 36, 1. / 36, 1. / 36, 1. / 36};
constexpr double viscosity = 0.1;
constexpr double relaxation = 1 / (3 * viscosity + 0.5);

/// Its first axis has the population that moves along each of the ways K.
using lattice = dc::array<double, 3>;

template <int... K>
struct flow {
  static constexpr auto equilibrium = [](auto density, auto u, auto v) {
    const auto along = [&](int k) {
      const auto speed = 3 * (ways[k][0] * u + ways[k][1] * v);
      return weights[k] * density * (1 + speed + speed * speed / 2 - 1.5 * (u * u + v * v));
    };
    return std::tuple(along(K)...);
  };

  static constexpr auto collide = [](auto... f) {
    const auto density = (f + ...);
    const auto settled = equilibrium(density, ((ways[K][0] * f) + ...) / density,
                                     ((ways[K][1] * f) + ...) / density);
    return std::tuple(f + relaxation * (std::get<K>(settled) - f)...);
  };

  static auto populations(const lattice& f) { return dc::tie(f(K, dc::all, dc::all)...); }

  static auto stepped(const lattice& f) {
    return dc::broadcast(
        collide, dc::roll(dc::roll(f(K, dc::all, dc::all), ways[K][0], 0), ways[K][1], 1)...);
  }

  static double momentum(const lattice& f) {
    return std::sqrt(dc::mean(abs2(((ways[K][0] * f(K, dc::all, dc::all)) + ...))));
  }
};

using d2q9 = flow<0, 1, 2, 3, 4, 5, 6, 7, 8>;

void example(const arguments& given) {
  require(given.size() <= 2, "Usage: lattice_boltzmann [SIDE [STEPS]]");
  const dc::index side = count_at(given, 0, 128);
  const dc::index steps = count_at(given, 1, 1000);
  require(side >= 16, "The side must be at least 16.");
  constexpr double speed = 0.01;
  const double wave_number = 2 * std::numbers::pi / static_cast<double>(side);

  const auto x = wave_number * dc::iota<double>(side);
  const auto y = dc::row(x);
  lattice now = dc::empty<double>({9, side, side});
  lattice next = dc::empty<double>({9, side, side});
  dc::assign(d2q9::populations(now),
             dc::broadcast(d2q9::equilibrium, 1 - 0.75 * speed * speed * (cos(2 * x) + cos(2 * y)),
                           -speed * cos(x) * sin(y), speed * sin(x) * cos(y)));
  const double start = d2q9::momentum(now);
  for (dc::index step = 0; step < steps; ++step) {
    dc::assign(d2q9::populations(next), d2q9::stepped(now));
    std::swap(now, next);
  }

  const double decay = 2 * viscosity * wave_number * wave_number * static_cast<double>(steps);
  std::printf("speed after %ld steps: %.4f of the first (in theory %.4f)\n", steps,
              d2q9::momentum(now) / start, std::exp(-decay));
}

}  // namespace

int main(int argc, char** argv) { return run_example(example, argc, argv); }
