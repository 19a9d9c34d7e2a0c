#include "support/differences.hpp"

namespace {

long double softplus(long double x) { return std::log1p(std::exp(x)); }

/// Runs the rewritten function in float, where the textbook form fails.
template <class F>
void check_stable(F f, float x, long double expected) {
  INFO("at ", x, ", expecting ", expected);
  CHECK(is_close(dc::stable(f)(x), expected, 1e-6));
  CHECK_FALSE(is_close(dc::lift(f)(x), expected, 1e-3));
}

}  // namespace

TEST_CASE("stable(logloss) and its derivative are accurate from -80 to 80") {
  const dc::array w = dc::linspace(-80.0F, 80.0F, 1281);
  const list scores = values(w);
  for (const float t : {0.0F, 1.0F}) {
    const auto [loss, slope] = dc::eval(dc::value_and_grad<1>(dc::stable(logloss))(t, w));
    list losses;
    list slopes;
    for (const long double score : scores) {
      losses.push_back(static_cast<double>(softplus(t == 1 ? -score : score)));
      slopes.push_back(
          static_cast<double>(t == 1 ? -1 / (1 + std::exp(score)) : 1 / (1 + std::exp(-score))));
    }
    check_close(values(loss), losses);
    check_close(values(slope), slopes);
  }
  CHECK(is_close(dc::stable(logloss)(1.0F, 17.0F), 4.1399376e-8, 1e-6));
  CHECK(std::isnan(dc::lift(logloss)(1.0F, 17.0F)));
}

TEST_CASE("the cancer scores, as float, need stable") {
  const auto t = dc::load<float, 1>(data_file("cancer_labels.npy"));
  const auto w = dc::load<float, 1>(data_file("cancer_scores.npy"));
  CHECK(dc::mean(dc::stable(logloss)(t, w)) == doctest::Approx(0.05338468).epsilon(1e-7));
}

TEST_CASE("each rule of stable, in each order of its operands") {
  constexpr float tiny = 0x1p-30F;
  check_stable([](auto x) { return log(1 + x); }, tiny, tiny);
  check_stable([](auto x) { return log(x + 1); }, tiny, tiny);
  check_stable([](auto x) { return log(1 - x); }, tiny, -tiny);
  check_stable([](auto x) { return exp(x) - 1; }, tiny, tiny);
  check_stable([](auto x) { return -1 + exp(x); }, tiny, tiny);
  check_stable([](auto x) { return 1 - exp(x); }, tiny, -tiny);
  check_stable([](auto x) { return log(exp(x) + 1); }, 100, 100);
  check_stable([](auto x) { return log1p(exp(x)); }, 100, 100);
  check_stable([](auto x) { return log(1 / (exp(-x) + 1)); }, -100, -100);
  check_stable([](auto x) { return log(1 - exp(x) / (1 + exp(x))); }, 100, -100);
  check_stable([](auto x) { return log(1 - sigmoid(x)); }, 100, -100);
  check_stable([](auto x) { return log(1 - exp(x)); }, -30, -std::exp(-30.0L));
  check_stable([](auto x) { return log(exp(x) + exp(x - 1) + exp(-x)); }, 200, 200 + softplus(-1));
  check_stable([](auto x) { return sqrt(x * x + pow(2 * x, 2)); }, 0x1p100F,
               0x1p100L * std::sqrt(5.0L));
  check_stable([](auto x) { return sqrt(1 + x * x); }, -0x1p100F, 0x1p100L);
  check_stable([](auto x) { return 1 - cos(x); }, tiny, 0x1p-61L);
  check_stable([](auto x) { return cos(x) - 1; }, tiny, -0x1p-61L);
  check_stable([](auto x) { return 1 - erf(x); }, 6, std::erfc(6.0L));
}

TEST_CASE("no rule of stable changes the sign of a zero or an infinity") {
  const auto all = [](auto x) {
    using dc::sigmoid;
    return std::tuple(1 / (1 - exp(x)), exp(x) - 1, log(1 + x), log(1 - x), log(1 + exp(x)),
                      log(1 - exp(x)), log1p(-exp(x)), log(-expm1(x)), log(-(exp(x) - 1)),
                      log(sigmoid(x)), log(1 - sigmoid(x)), log1p(-sigmoid(x)), 1 - sigmoid(x),
                      sigmoid(x) - 1, -2 / (1 + exp(x)), 1 - cos(x), cos(x) - 1, 1 - erf(x),
                      erf(x) - 1, log(exp(x) + exp(2 * x)), sqrt(x * x + x * x));
  };
  const std::vector<float> x{0.0F, -0.0F, inf, -inf};
  const auto actual = columns(dc::stable(all)(dc::from(x)));
  for (std::size_t i = 0; i < x.size(); ++i) {
    const list written = std::apply([](auto... each) { return list{each...}; }, all(double{x[i]}));
    for (std::size_t k = 0; k < written.size(); ++k) {
      INFO("formula ", k, " at ", x[i], " gives ", actual[k][i], ", not ", written[k]);
      CHECK(is_close(actual[k][i], written[k], 1e-6));
      CHECK((std::isnan(written[k]) || std::signbit(actual[k][i]) == std::signbit(written[k])));
    }
  }
}

TEST_CASE("stable leaves what lies outside its function alone") {
  CHECK(values(dc::stable([](auto y) { return log(y); })(1 + vec({0x1p-30F}))) == list{0});
}

TEST_CASE("fast stays within its documented errors") {
  const dc::array x = dc::linspace(0.01F, 3.0F, 3001);
  const auto all = [](auto v) {
    return std::tuple(exp(v), log(v), log2(v), log10(v), pow(v, 1.5), sqrt(v), sin(v), cos(v),
                      tan(v / 3), 1 / v, tanh(v));
  };
  const auto results = dc::eval(dc::fast(all)(x));
  const auto actual =
      std::apply([](const auto&... each) { return std::vector{values(each)...}; }, results);
  const list inputs = values(x);
  list worst(actual.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const auto expected = std::apply([](auto... each) { return list{each...}; }, all(inputs[i]));
    for (std::size_t k = 0; k < worst.size(); ++k) {
      worst[k] = std::max(
          worst[k], std::fabs(actual[k][i] - expected[k]) / std::max(1.0, std::fabs(expected[k])));
    }
  }
  for (std::size_t k = 0; k < worst.size(); ++k)
    CHECK_MESSAGE(worst[k] < (k == 10 ? 5e-4 : 2e-6), "function ", k);
}

TEST_CASE("fast keeps special values, and applies to its own function alone") {
  const auto x = vec({-inf, -200, 0, 88.5, 200, inf, nan_f, -1});
  const auto [powers, logs] =
      dc::eval(dc::fast([](auto v) { return std::tuple(exp(v), log(v)); })(x));
  check_close(values(powers), {0, 0, 1, std::exp(88.5), inf, inf, nan_f, std::exp(-1)}, 2e-5);
  check_close(values(logs), {nan_f, nan_f, -inf, std::log(88.5), std::log(200), inf, nan_f, nan_f});

  const auto mixed = dc::fast([](auto v) { return exp(v); })(x) + exp(x);
  const std::string report = dc::explain(mixed).text();
  const std::string approximate = on_gpu() ? "__expf" : "approximate exp";
  CHECK(report.find(approximate) != std::string::npos);
  CHECK(report.find(approximate) == report.rfind(approximate));
  CHECK(count_op(mixed, "exp") == 2);
}

TEST_CASE("the transforms compose") {
  check_close(values(dc::grad<1>(dc::fast(dc::stable(logloss)))(1.0F, vec({0, 50, -50}))),
              {-0.5, -std::exp(-50), -1}, 2e-5);
}

TEST_CASE("under fast, fld of an exact multiple is still exact") {
  const dc::array n = dc::iota<float>(1000) + 1;
  const auto quotient = dc::fast([](auto x, auto y) { return fld(x, y); });
  CHECK(dc::count(dc::broadcast(quotient, n * dc::row(n), dc::row(n)) != n) == 0);
}
