#include <set>

#include "support/printed.hpp"

namespace selecting_tests {

DOTCAST_FN(total_rise, (auto line)) {
  const auto later = line(dc::range(1, dc::end));
  float rise = 0;
  dc::index i = 0;
  for (const float x : later) rise += x - line[i++];
  return rise;
}

DOTCAST_FN(pick, (dc::span<float> line, dc::index i)) { return line[i]; }
DOTCAST_FN(head_size, (dc::span<float> line, dc::index count)) {
  return line(dc::range(0, count)).size();
}
DOTCAST_FN(corner, (dc::span<float, 2> m, int i)) {
  return m(i, dc::end - 1) + m[i](0) + m(dc::all, 1)[i];
}

DOTCAST_FN(find_nine, (dc::span<float> line)) {
  int i = 0;
  while (line[i] != 9) ++i;
  return i;
}

DOTCAST_FN(show_row, (int i, dc::span<float> line)) {
  dc::print("row {} of {}: {} {}", i, "m", line, dc::complex<float>(1, -0.5F), true);
  return 0;
}

template <int... K>
DOTCAST_HOST_DEVICE void print_all(int i, std::integer_sequence<int, K...>) {
  dc::print("many", (i + 0 * K)...);
}

DOTCAST_FN(show_many, (int i)) {
  print_all(i, std::make_integer_sequence<int, 40>{});
  return 0;
}

/// The lines that evaluating `e` prints.
template <class E>
std::multiset<std::string> lines_from(const E& e) {
  std::istringstream text(printed_by([&] { dc::eval(e); }));
  std::multiset<std::string> lines;
  for (std::string line; std::getline(text, line);) lines.insert(line + "\n");
  return lines;
}

dc::array<float, 2> matrix() { return {{1, 2, 4}, {10, 20, 40}}; }

}  // namespace selecting_tests

using namespace selecting_tests;

TEST_CASE("a bad index gives its value, the extent and the element, and the next operation works") {
  const auto v = vec({5, 6, 7});
  const auto wanted = vec<int>({0, 1'000'000'000, 2});
  CHECK_ERROR(bounds_error, "index 1000000000 is outside an extent of 3, while computing element 1",
              dc::eval(dc::gather(v, wanted, 0)));
  CHECK_ERROR(bounds_error, "index -1", dc::sum(dc::gather(v, vec<int>({-1}), 0)));
  CHECK(values(dc::where(wanted < 3, dc::gather(v, wanted, 0), 0)) == list{5, 0, 7});
}

TEST_CASE("filter and findall") {
  const auto divisors = vec<int>({2, 0, 5});
  CHECK(values(dc::filter(10 / divisors, divisors != 0)) == list{5, 2});
  CHECK(values(dc::findall(dc::transpose(matrix()) > 3)) == list{1, 3, 4, 5});
  CHECK(dc::findall(matrix() > 99).size() == 0);
  CHECK_ERROR(shape_error, "must be the same", dc::filter(10 / divisors, vec<int>({1}) != 0));
}

TEST_CASE("rows, columns and whole arrays come as spans") {
  const auto m = matrix();
  CHECK(values(dc::broadcast(total_rise, dc::eachrow(m))) == list{3, 30});
  CHECK(values(dc::broadcast(total_rise, dc::eachcol(m))) == list{9, 18, 36});
  CHECK(values(dc::broadcast(corner, dc::ref(m), vec<int>({1, 0}))) == list{70, 7});
}

TEST_CASE("spans check every access") {
  const auto rows = dc::eachrow(matrix());
  const auto picked = dc::broadcast(pick, rows, vec<dc::index>({2, 3}));
  CHECK_ERROR(bounds_error, "index 3 is outside an extent of 3, while computing element 1",
              dc::eval(picked));
  CHECK_ERROR(bounds_error, "index 3", dc::sum(picked));
  CHECK_ERROR(bounds_error, "range(0, 4)", dc::eval(dc::broadcast(head_size, rows, dc::index{4})));
  CHECK_ERROR(bounds_error, "index 3", dc::eval(dc::broadcast(find_nine, rows)));
  CHECK(values(dc::broadcast(pick, rows, vec<dc::index>({2, 0}))) == list{4, 10});
}

TEST_CASE("print writes whole lines, with any number of values") {
  CHECK(lines_from(dc::broadcast(show_row, dc::iota<int>(2), dc::eachrow(matrix()))) ==
        std::multiset<std::string>{"row 0 of m: [1, 2, 4] 1-0.5i true\n",
                                   "row 1 of m: [10, 20, 40] 1-0.5i true\n"});
  std::multiset<std::string> expected;
  for (int i = 0; i < 3000; ++i) {
    std::string line = "many";
    for (int k = 0; k < 40; ++k) line.append(" ").append(std::to_string(i));
    expected.insert(line + "\n");
  }
  CHECK(lines_from(dc::broadcast(show_many, dc::iota<int>(3000))) == expected);
}

GPU_TEST_CASE("print says when its output is cut") {
  const auto lines = lines_from(dc::broadcast(show_many, dc::iota<int>(30'000)));
  CHECK(*lines.begin() == "dotcast::print: output was cut at 4 MiB; " +
                              std::to_string(30'001 - lines.size()) +
                              " more lines were dropped.\n");
}
