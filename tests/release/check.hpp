// The few checks that these programs need. They share nothing with the other tests, which change.
#pragma once

#include <cmath>
#include <dotcast/dotcast.hpp>
#include <iostream>
#include <sstream>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

namespace dc = dotcast;

using list = std::vector<double>;

inline int failures = 0;

inline void check(bool passed, const char* text, int line) {
  if (passed) return;
  ++failures;
  std::cout << "line " << line << " failed: " << text << '\n';
}

#define CHECK(...) check(static_cast<bool>(__VA_ARGS__), #__VA_ARGS__, __LINE__)

#define CHECK_THROWS(kind, ...)                               \
  try {                                                       \
    static_cast<void>(__VA_ARGS__);                           \
    dc::synchronize();                                        \
    check(false, #__VA_ARGS__ " throws " #kind, __LINE__);    \
  } catch (const dc::error& thrown) {                         \
    CHECK(dynamic_cast<const dc::kind*>(&thrown) != nullptr); \
  }

template <dc::array_like E>
list values(const E& e) {
  const auto elements = e.to_vector();
  return {elements.begin(), elements.end()};
}

/// The first element of each expression. One kernel for all keeps a file quick to compile.
template <class... E>
list firsts(const E&... e) {
  return std::apply([](const auto&... a) { return list{static_cast<double>(a.at(0))...}; },
                    dc::eval(e...));
}

inline bool near(const list& found, const list& expected, double tolerance = 1e-6) {
  bool passed = found.size() == expected.size();
  for (std::size_t i = 0; passed && i < found.size(); ++i) {
    passed = std::abs(found[i] - expected[i]) <= tolerance * std::abs(expected[i]);
    if (!passed) std::cout << "value " << i << ": " << found[i] << ", not " << expected[i] << '\n';
  }
  return passed;
}

template <class T>
std::string printed(const T& value) {
  std::ostringstream stream;
  stream << value;
  return stream.str();
}

/// Runs the tests on the default device, and gives the exit status.
template <class... Test>
int run(int argc, char** argv, Test... tests) {
  constexpr int skipped = 77;
  const bool only_on_gpu = argc > 1 && std::string(argv[1]) == "--only-on-gpu";
  if (only_on_gpu && !dc::default_device().is_gpu()) return skipped;
  (tests(), ...);
  std::cout << failures << " failures on " << dc::default_device() << '\n';
  return failures == 0 ? 0 : 1;
}
