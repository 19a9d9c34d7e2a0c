#include <map>

#include "math/references.hpp"
#include "math/ulp.hpp"

namespace {

/// Near a zero of these that is not at 0, the error is measured in ULP of 1.
bool has_cancellation(const std::string& name) {
  return name == "lgamma" || name == "digamma" || name == "logaddexp";
}

double limit_for(const std::string& name) {
  static const std::map<std::string, double> larger{{"tgamma", 10}, {"lgamma", 12}, {"digamma", 24},
                                                    {"normcdf", 6}, {"erfinv", 6},  {"erfc", 6},
                                                    {"xlogy", 6},   {"pow", 8}};
  return larger.contains(name) ? larger.at(name) : 4;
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

}  // namespace

#define CHECK_1(name) \
  check_accuracy<T>(#name, dc::name(a), x, y, [](T first, T) { return reference::name(first); });
#define CHECK_2(name) check_accuracy<T>(#name, dc::name(a, b), x, y, reference::name);

TEST_CASE_TEMPLATE("real functions match long double, also on special values", T, float, double) {
  std::vector<T> x = sample_values<T>(1);
  std::vector<T> y = sample_values<T>(2);
  std::ranges::shuffle(y, std::mt19937(3));
  for (const T first : special_values<T>()) {
    for (const T second : special_values<T>()) x.push_back(first), y.push_back(second);
  }
  const auto a = dc::from(x);
  const auto b = dc::from(y);
  UNARY_REFERENCES(CHECK_1)
  BINARY_REFERENCES(CHECK_2)
}
