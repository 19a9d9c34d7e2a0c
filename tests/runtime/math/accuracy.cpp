#include <map>

#include "support/references.hpp"
#include "support/ulp.hpp"

namespace {

/// Near a zero of these that is not at 0, the error is measured in ULP of 1.
bool has_cancellation(const std::string& name) {
  return name == "lgamma" || name == "digamma" || name == "logaddexp";
}

double limit_for(const std::string& name) {
  static const std::map<std::string, double> limits{
      {"tgamma", 10}, {"lgamma", 12}, {"digamma", 24},   {"normcdf", 6},   {"erfinv", 6},
      {"erfc", 6},    {"xlogy", 6},   {"polygamma", 48}, {"nextafter", 0}, {"ldexp", 0.5},
      {"fma", 0.51},  {"fld", 1},     {"pow", 8}};
  return limits.contains(name) ? limits.at(name) : 4;
}

template <class T, class Reference>
void check_accuracy(const std::string& name, const dc::array<T, 1>& results,
                    const std::vector<T>& x, const std::vector<T>& y, Reference reference) {
  const std::vector<T> actual = results.to_vector();
  worst_error worst;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const long double expected = reference(x[i], y[i]);
    double error = ulp_error(actual[i], expected,
                             has_cancellation(name) ? std::fmax(std::fabs(expected), 1) : expected);
    const bool has_signed_zero =
        expected == 0 && name != "fmin" && name != "fmax" && !has_cancellation(name);
    if (has_signed_zero && std::signbit(actual[i]) != std::signbit(expected)) error = inf;
    worst.note(error, [&](std::ostream& out) {
      out << x[i] << ", " << y[i] << " gave " << actual[i] << " for " << expected;
    });
  }
  worst.check(name, sizeof(T) == 4 ? "float" : "double", limit_for(name));
}

/// Samples, and every pair of special values.
template <class T>
std::array<std::vector<T>, 2> sample_pairs() {
  std::vector<T> x = sample_values<T>(1);
  std::vector<T> y = sample_values<T>(2);
  std::ranges::shuffle(y, std::mt19937(3));
  for (const T first : special_values<T>()) {
    for (const T second : special_values<T>()) x.push_back(first), y.push_back(second);
  }
  return {x, y};
}

}  // namespace

#define CHECK_1(name) \
  check_accuracy<T>(#name, dc::name(a), x, y, [](T first, T) { return reference::name(first); });
#define CHECK_2(name) check_accuracy<T>(#name, dc::name(a, b), x, y, reference::name);

TEST_CASE_TEMPLATE("real functions match long double, also on special values", T, float, double) {
  const auto [x, y] = sample_pairs<T>();
  const auto a = dc::from(x);
  const auto b = dc::from(y);
  UNARY_REFERENCES(CHECK_1)
  BINARY_REFERENCES(CHECK_2)
}

TEST_CASE_TEMPLATE("so do the functions that round once or not at all", T, float, double) {
  using reference::real;
  const auto [x, y] = sample_pairs<T>();
  const auto a = dc::from(x);
  const auto b = dc::from(y);
  check_accuracy<T>("nextafter", dc::nextafter(a, b), x, y,
                    [](T from, T to) { return std::nextafter(from, to); });
  check_accuracy<T>("fma", dc::fma(a, b, -a), x, y,
                    [](real first, real second) { return std::fma(first, second, -first); });
  check_accuracy<T>("ldexp", dc::ldexp(a, dc::cast<int>(b)), x, y, [](real first, T exponent) {
    return std::ldexp(
        first, std::isnan(exponent) ? 0 : static_cast<int>(std::clamp<T>(exponent, -9999, 9999)));
  });
  check_accuracy<T>("fld", dc::fld(a, b), x, y, reference::fld);
  CHECK(values(dc::fld(vec<T>({1, 687546368}), vec<T>({0.1F, 90.0536F}))) == list{9, 7634857});
}

TEST_CASE_TEMPLATE("so does polygamma", T, float, double) {
  std::vector<T> x = sample_values<T>(1);
  std::ranges::copy(special_values<T>(), std::back_inserter(x));
  std::erase_if(x, [](T value) { return value < -20; });
  std::vector<T> orders(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) {
    // Even orders have a zero near each negative half.
    const bool is_near_zero = x[i] < 0 && std::fabs(x[i] - std::rint(x[i])) > T{0.35};
    orders[i] = static_cast<T>(1 + (is_near_zero ? i % 6 * 2 : i % 12));
  }
  check_accuracy<T>(
      "polygamma", dc::polygamma(dc::from(orders), dc::from(x)), orders, x,
      [](T order, T value) { return reference::polygamma(static_cast<int>(order), value); });
}
