// What all suites share. They run on dc::default_device(), so one suite serves both devices.
#pragma once

#include <doctest/doctest.h>

#include <cmath>
#include <dotcast/dotcast.hpp>
#include <limits>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

namespace dc = dotcast;

inline constexpr float inf = std::numeric_limits<float>::infinity();
inline constexpr float nan_f = std::numeric_limits<float>::quiet_NaN();

inline bool on_gpu() noexcept {
  try {
    return dc::default_device().is_gpu();
  } catch (const dc::device_error&) {
    return false;  // main() reports it.
  }
}

#define GPU_TEST_CASE(name) TEST_CASE(name " (GPU)" * doctest::skip(!on_gpu()))

/// Checks that the statement throws `type`, by the next wait at the latest, with `words` in its
/// message.
#define CHECK_ERROR(type, words, ...) \
  CHECK_THROWS_WITH_AS(((void)(__VA_ARGS__), dc::synchronize()), doctest::Contains(words), dc::type)

template <class T>
struct doctest::StringMaker<std::vector<T>> {
  static String convert(const std::vector<T>& values) {
    String text = "[";
    for (std::size_t i = 0; i < values.size() && i < 40; ++i) text += toString(T{values[i]}) + " ";
    return text + "]";
  }
};

template <class T = float>
dc::array<T, 1> vec(std::type_identity_t<std::initializer_list<T>> values) {
  return dc::from(std::vector<T>(values));
}

/// Any real elements, for comparing with a `list`.
using list = std::vector<double>;

template <class E>
list values(const E& e) {
  const auto elements = e.to_vector();
  return list(elements.begin(), elements.end());
}

template <class E>
std::vector<dc::index> shape_of(const E& e) {
  return {e.shape().begin(), e.shape().end()};
}

using lengths = std::vector<dc::index>;

template <class T, class E>
inline constexpr bool holds = std::is_same_v<typename E::value_type, T>;

/// NaN is close to NaN, and an infinity to itself.
inline bool is_close(long double actual, long double expected, long double tolerance) {
  if (actual == expected || (std::isnan(actual) && std::isnan(expected))) return true;
  return std::isfinite(expected) && std::fabs(actual - expected) <= tolerance * std::fabs(expected);
}

inline void check_close(const list& actual, const list& expected, double tolerance = 1e-6) {
  REQUIRE(actual.size() == expected.size());
  std::size_t i = 0;
  while (i < actual.size() && is_close(actual[i], expected[i], tolerance)) ++i;
  INFO("element ", i, " is ", i < actual.size() ? actual[i] : 0, ", not ",
       i < actual.size() ? expected[i] : 0);
  CHECK(i == actual.size());
}

/// An empty one ends the test case.
template <class T>
T required(const std::optional<T>& value) {
  if (!value) throw std::bad_optional_access();
  return *value;
}

/// What `action` adds to the counters.
template <class Action>
dc::counter_values counted(const Action& action) {
  const dc::counter_values before = dc::counters();
  action();
  return {dc::counters().kernels - before.kernels, dc::counters().allocations - before.allocations};
}

/// How often an expression's program has the operation `name`.
template <class E>
int count_op(const E& e, const std::string& name) {
  const std::string report = dc::explain(e).text();
  int count = 0;
  for (auto at = report.find("= " + name + "."); at != std::string::npos;
       at = report.find("= " + name + ".", at + 1))
    ++count;
  return count;
}

inline std::string data_file(const std::string& name) { return DOTCAST_TEST_DATA "/" + name; }

inline constexpr auto logloss = [](auto t, auto w) {
  return -(t * log(1 / (1 + exp(-w))) + (1 - t) * log(1 - 1 / (1 + exp(-w))));
};
