// Verbs that take values of two types compare and convert them exactly, or refuse.
#include <unistd.h>
#include <algorithm>
#include <filesystem>

#include "support/test.hpp"

namespace mixed_type_tests {

/// Rising, and round every place where one of the types rounds or wraps. A long double holds them
/// all.
template <class T>
std::vector<T> awkward_values() {
  std::vector<T> found;
  for (const long double power :
       {0.0L, 0x1p7L, 0x1p8L, 0x1p24L, 0x1p31L, 0x1p32L, 0x1p53L, 0x1p63L, 0x1p64L}) {
    for (const long double x : {power - 1, power, power + 1, -power - 1, -power, -power + 1}) {
      if (x >= std::numeric_limits<T>::lowest() && x <= std::numeric_limits<T>::max())
        found.push_back(static_cast<T>(x));
    }
  }
  std::ranges::sort(found);
  return found;
}

template <class T, class Edge>
void check_digitize() {
  const auto data = awkward_values<T>();
  const auto edges = awkward_values<Edge>();
  list expected;
  for (const long double x : data)
    expected.push_back(std::ranges::count_if(edges, [x](long double edge) { return edge <= x; }));
  CHECK(values(dc::digitize(dc::from(data), dc::from(edges))) == expected);
}

template <class Stored, class T>
void check_load(const std::string& path) {
  for (const Stored x : awkward_values<Stored>()) {
    dc::save(path, dc::from(std::vector{x}, dc::cpu));
    const long double exact = x;
    if (exact >= std::numeric_limits<T>::lowest() && exact <= std::numeric_limits<T>::max()) {
      CHECK(dc::load<T, 1>(path).at(0) == exact);
    } else {
      CHECK_ERROR(io_error, std::to_string(x).c_str(), dc::load<T, 1>(path));
    }
  }
}

}  // namespace mixed_type_tests

using namespace mixed_type_tests;

TEST_CASE_TEMPLATE("digitize compares values and edges exactly", T, int, std::int64_t,
                   std::uint64_t, float) {
  check_digitize<T, unsigned>();
  check_digitize<T, std::int64_t>();
  check_digitize<T, float>();
  check_digitize<T, double>();
}

TEST_CASE("edges that fall by less than a double can tell are refused") {
  CHECK_ERROR(domain_error, "9007199254740992",
              dc::digitize(vec<int>({1}), vec<std::int64_t>({(1LL << 53) + 1, 1LL << 53})));
}

TEST_CASE("a histogram puts a 64-bit integer beside an edge on its own side") {
  constexpr std::int64_t edge = 1LL << 60;
  const auto x =
      vec<std::int64_t>({-edge - 1, -edge, -1, edge - 1, edge, 2 * edge, 2 * edge + 1, INT64_MAX});
  const auto counted = dc::histogram(x, dc::bins(3, -0x1p60, 0x1p61));
  CHECK(values(counted.counts) == list{2, 1, 2});
  CHECK(counted.below.at() == 1);
  CHECK(counted.above.at() == 2);
}

TEST_CASE("allclose compares values, not their conversions") {
  CHECK_FALSE(dc::allclose(vec<int>({-1}), vec<unsigned>({UINT32_MAX})));
  CHECK_FALSE(dc::allclose(vec<int>({16'777'217}), vec({16'777'216}), 0, 0));
}

TEST_CASE_TEMPLATE("a file's value that does not fit is named", Stored, std::int8_t, unsigned,
                   std::int64_t, std::uint64_t) {
  const std::string path =
      std::filesystem::temp_directory_path() / ("dotcast_" + std::to_string(getpid()) + ".npy");
  check_load<Stored, std::uint8_t>(path);
  check_load<Stored, int>(path);
  check_load<Stored, std::int64_t>(path);
  check_load<Stored, std::uint64_t>(path);
  dc::save(path, vec<double>({0.1, inf}));
  CHECK(values(dc::load<float, 1>(path)) == list{0.1F, inf});
  dc::save(path, vec<double>({1e300}));
  CHECK_ERROR(io_error, "1e+300", dc::load<float, 1>(path));
  dc::save(path, vec<int>({70'000}));
  CHECK_ERROR(io_error, "70000", dc::load<dc::half, 1>(path));
  std::filesystem::remove(path);
}
