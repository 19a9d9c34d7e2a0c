// The value at risk and the expected shortfall of a simulated portfolio, beside their closed forms.
#include <cmath>
#include <numbers>

#include "command_line.hpp"

namespace {

void example(const arguments& given) {
  require(given.size() <= 1, "Usage: value_at_risk [SCENARIOS]");
  const dc::index scenarios = count_at(given, 0, 4'000'000);

  // Each asset's return is its share of one market factor, and some noise of its own.
  const dc::array<float, 1> held{400, 250, 200, 150};
  const dc::array<float, 1> from_market{0.010, 0.014, 0.006, -0.004};
  const dc::array<float, 1> from_noise{0.008, 0.020, 0.005, 0.012};
  dc::rng random(1);
  const auto market = random.normal<float>({scenarios});
  const auto noise = random.normal<float>({scenarios, held.size()});
  const auto returns = market * dc::row(from_market) + noise * dc::row(from_noise);
  const dc::array losses = dc::sum(-returns * dc::row(held), dc::drop(1));

  // So the loss is normal, with this deviation.
  const double spread =
      std::sqrt(dc::abs2(dc::sum(held * from_market)) + dc::sum(abs2(held * from_noise)));

  std::puts("level  value at risk  (exact)  shortfall  (exact)");
  for (const double level : {0.95, 0.99}) {
    const float at_risk = dc::quantile(losses, level);
    const float shortfall = dc::mean(dc::where(losses >= at_risk, losses, NAN), dc::skip_nan);
    const double z = std::numbers::sqrt2 * dc::erfinv(2 * level - 1);
    const double density = std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi);
    std::printf("%5.2f %14.2f %8.2f %10.2f %8.2f\n", level, at_risk, spread * z, shortfall,
                spread * density / (1 - level));
  }
}

}  // namespace

int main(int argc, char** argv) { return run_example(example, argc, argv); }
