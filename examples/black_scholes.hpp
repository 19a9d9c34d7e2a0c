// The price of a European call, written once. Its Greeks are derived from it at compile time.
#pragma once

#include <dotcast/dotcast.hpp>
#include <tuple>

namespace black_scholes {

inline constexpr auto call = [](auto spot, auto strike, auto rate, auto volatility, auto years) {
  const auto spread = volatility * sqrt(years);
  const auto d1 = (log(spot / strike) + rate * years) / spread + spread / 2;
  return spot * dotcast::normcdf(d1) - strike * exp(-rate * years) * dotcast::normcdf(d1 - spread);
};

/// Price, delta, gamma, vega, theta and rho.
inline constexpr auto price_and_greeks = [](auto... terms) {
  const auto [price, delta, rho, vega, by_years] =
      dotcast::value_and_grad<0, 2, 3, 4>(call)(terms...);
  const auto gamma = dotcast::grad<0>(dotcast::grad<0>(call))(terms...);
  return std::tuple(price, delta, gamma, vega, -by_years, rho);
};

}  // namespace black_scholes
