#include <complex>

#include "support/references.hpp"
#include "support/ulp.hpp"

namespace complex_tests {

using wide = std::complex<long double>;

/// A direct function per name, which also covers the formulas on plain numbers.
DOTCAST_FN(pick, (auto z, int which)) {
  const decltype(z) all[] = {exp(z),  log(z),  sqrt(z),  sin(z),   cos(z),
                             tan(z),  sinh(z), cosh(z),  tanh(z),  asin(z),
                             acos(z), atan(z), asinh(z), acosh(z), atanh(z)};
  return all[which];
}

template <class T>
std::vector<std::complex<T>> complex_samples() {
  const std::vector<T> real = sample_values<T>(4);
  std::vector<T> imag = sample_values<T>(5);
  std::ranges::shuffle(imag, std::mt19937(6));
  std::vector<std::complex<T>> all;
  all.reserve(real.size());
  for (std::size_t i = 0; i < real.size(); ++i) all.emplace_back(real[i], imag[i]);
  for (const T x : special_values<T>()) {
    for (const T y : special_values<T>()) all.emplace_back(x, y);
  }
  return all;
}

/// The error is in ULP of the larger part. C leaves some signs open where a part is not finite.
template <class T>
double complex_error(std::complex<T> z, dc::complex<T> actual, wide expected) {
  const bool is_open = !std::isfinite(z.real()) || !std::isfinite(z.imag());
  const bool has_signs =
      !is_open || (!std::isnan(expected.real() - expected.imag()) && !std::isnan(z.real()) &&
                   !std::isnan(z.imag()) && expected != wide());
  const auto finite = [](long double x) {
    return std::isfinite(static_cast<T>(x)) ? std::fabs(x) : 0;
  };
  const long double size = std::fmax(finite(expected.real()), finite(expected.imag()));
  const auto part_error = [&](T part, long double wanted) -> double {
    if (!has_signs) return ulp_error(std::fabs(part), std::fabs(wanted), size);
    if (wanted == 0 && !is_open && std::signbit(part) != std::signbit(wanted)) return inf;
    return ulp_error(part, wanted, size);
  };
  return std::fmax(part_error(actual.real(), expected.real()),
                   part_error(actual.imag(), expected.imag()));
}

template <class T>
void check_complex(const std::string& name, const dc::array<dc::complex<T>, 1>& results,
                   const std::vector<std::complex<T>>& z, wide (*reference)(const wide&)) {
  const auto actual = results.to_vector();
  worst_error worst;
  for (std::size_t i = 0; i < z.size(); ++i) {
    const wide expected = reference(z[i]);
    worst.note(complex_error(z[i], actual[i], expected), [&](std::ostream& out) {
      out << z[i] << " gave " << actual[i] << " for " << expected;
    });
  }
  worst.check(name, sizeof(T) == 4 ? "complex<float>" : "complex<double>", 12);
}

void check_parts(dc::complex<float> actual, double real, double imag) {
  check_close({actual.real(), actual.imag()}, {real, imag});
}

}  // namespace complex_tests

using namespace complex_tests;

#define REFERENCE(name) [](const wide& w) { return std::name(w); }
#define CHECK_TRACED(name) check_complex<float>(#name, dc::name(a), z, REFERENCE(name));
#define CHECK_DIRECT(name) \
  check_complex<double>(#name, dc::broadcast(pick, a, which++), z, REFERENCE(name));

TEST_CASE("traced complex functions match C's, on its branch cuts and special values too") {
  const auto z = complex_samples<float>();
  const auto a = dc::from(z);
  COMPLEX_FUNCTIONS(CHECK_TRACED)
}

TEST_CASE("so do complex functions in a direct function") {
  const auto z = complex_samples<double>();
  const auto a = dc::from(z);
  int which = 0;
  COMPLEX_FUNCTIONS(CHECK_DIRECT)
}

TEST_CASE_TEMPLATE("the error of a complex power grows only with w log(z)", T, float, double) {
  std::mt19937 engine(7);
  std::normal_distribution<T> part(0, 3);
  std::vector<std::complex<T>> z(shows_ulp() ? 100'000 : 2000);
  std::vector<std::complex<T>> w(z.size());
  for (auto* numbers : {&z, &w}) {
    for (auto& number : *numbers) number = {part(engine), part(engine)};
  }
  const auto actual = pow(dc::from(z), dc::from(w)).to_vector();
  worst_error worst;
  for (std::size_t i = 0; i < z.size(); ++i) {
    const wide exponent = wide(w[i]) * std::log(wide(z[i]));
    const double error = complex_error(z[i], actual[i], std::exp(exponent));
    worst.note(error / static_cast<double>(1 + std::abs(exponent)),
               [&](std::ostream& out) { out << z[i] << ", " << w[i] << " gave " << actual[i]; });
  }
  worst.check("pow", sizeof(T) == 4 ? "complex<float>" : "complex<double>", 6);
}

TEST_CASE("complex arithmetic neither overflows nor underflows needlessly") {
  using number = dc::complex<float>;
  const auto ratios =
      dc::eval(vec<number>({{3e-30F, 4e-30F}, {3e38F, 3e38F}, {1, 1}, {1, 0}}) /
               vec<number>({{1e-30F, 2e-30F}, {3e38F, -3e38F}, {inf, inf}, {0, 2}}));
  check_parts(ratios.at(0), 2.2, -0.4);
  check_parts(ratios.at(1), 0, 1);
  check_parts(ratios.at(2), 0, 0);
  check_parts(ratios.at(3), 0, -0.5);
  check_close(values(abs(vec<number>({{3e30F, 4e30F}}))), {5e30});
}

TEST_CASE("complex numbers mix with reals, scalars and std::complex in a lambda") {
  const auto z = vec<dc::complex<float>>({{1, -1}});
  const auto all = [](auto w, auto unit) {
    auto turned = w;
    turned *= unit;
    return std::tuple(sin(w), log(w), 0.5 * conj(w) + abs2(w), pow(w, -2), pow(w, w), turned,
                      arg(w), w == conj(w));
  };
  const auto [sine, logarithm, mixed, inverse, tower, turned, angle, is_real] =
      dc::eval(dc::broadcast(all, z, std::complex<double>(0, 1)));
  static_assert(holds<dc::complex<float>, decltype(turned)>);
  check_parts(sine.at(0), 1.2984576, -0.6349639);
  check_parts(logarithm.at(0), 0.3465736, -0.7853982);
  check_parts(mixed.at(0), 2.5, 0.5);
  check_parts(inverse.at(0), 0, 0.5);
  check_parts(tower.at(0), 0.27395725, -0.58370076);
  CHECK(std::complex<float>(turned.at(0)) == std::complex<float>(1, 1));
  check_close(values(angle), {-0.7853982});
  CHECK_FALSE(is_real.at(0));
}
