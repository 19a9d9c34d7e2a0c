// An option's price and five Greeks from one kernel.
#include "black_scholes.hpp"

#include "command_line.hpp"

namespace {

void example(const arguments& given) {
  require(given.empty(), "Usage: black_scholes");
  const dc::array<double, 1> spot{90, 100, 110};
  const auto [price, delta, gamma, vega, theta, rho] =
      dc::eval(dc::broadcast(black_scholes::price_and_greeks, spot, 100.0, 0.05, 0.2, 1.0));
  std::printf("K = 100, r = 0.05, sigma = 0.2, T = 1\n%5s %11s %11s %11s %11s %11s %11s\n", "S",
              "call", "delta", "gamma", "vega", "theta", "rho");
  for (dc::index i = 0; i < spot.size(); ++i) {
    std::printf("%5.0f %11.7f %11.8f %11.8f %11.7f %11.7f %11.7f\n", spot.at(i), price.at(i),
                delta.at(i), gamma.at(i), vega.at(i), theta.at(i), rho.at(i));
  }
}

}  // namespace

int main(int argc, char** argv) { return run_example(example, argc, argv); }
