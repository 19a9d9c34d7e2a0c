// The operation and the identity of dc::reduce and dc::scan.
#include <functional>

#include "support/test.hpp"

namespace operation_tests {

constexpr auto smaller = [](auto a, auto b) { return dc::min(a, b); };
constexpr auto larger = [](auto a, auto b) { return a < b ? b : a; };

template <class... X>
bool explains(const std::string& words, const X&... x) {
  return dc::explain(x...).text().find(words) != std::string::npos;
}

/// Checks every result against a plain loop.
template <class Operation, class T>
void check_in_order(const Operation& operation, T first, const dc::array<T, 2>& m) {
  const std::vector<T> all = m.to_vector();
  const dc::index columns = m.shape()[1];
  list along_rows;
  list row_ends;
  std::vector<T> down(columns, first);
  T whole = first;
  T state = first;
  for (dc::index i = 0; i < m.size(); ++i) {
    state = operation(i % columns == 0 ? first : state, all[i]);
    along_rows.push_back(state);
    if (i % columns == columns - 1) row_ends.push_back(state);
    down[i % columns] = operation(down[i % columns], all[i]);
    whole = operation(whole, all[i]);
  }
  check_close(values(dc::scan(operation, first, m, 1)), along_rows, 1e-12);
  check_close(values(dc::reduce(operation, first, m, dc::drop(1))), row_ends, 1e-12);
  check_close(values(dc::reduce(operation, first, m, dc::drop(0))), list(down.begin(), down.end()),
              1e-12);
  const auto by_columns = dc::transpose(dc::copy(dc::transpose(m)));
  CHECK(is_close(dc::reduce(operation, first, by_columns), whole, 1e-12));
}

}  // namespace operation_tests

using namespace operation_tests;

TEST_CASE("an operation that is not associative runs in order") {
  const double decay = 0.9;
  const auto average = [=](auto s, auto x) { return decay * s + (1 - decay) * x; };
  const auto waiting = [](auto s, auto x) { return dc::max(0, s + x); };
  for (const auto& shape : {std::pair{1, 1000}, {3, 70'001}, {300, 5}, {70'001, 2}}) {
    CAPTURE(shape.first);
    const auto [rows, columns] = shape;
    check_in_order(average, 0.0, dc::eval(dc::rng(1).uniform<double>({rows, columns})));
    check_in_order(waiting, 0, dc::eval(dc::rng(2).integers<int>(-9, 10, {rows, columns})));
  }
  CHECK(explains("in order, because it is not associative", average, 0, vec<double>({1})));
  CHECK(explains("in order", [](auto s, auto x) { return s + x * x; }, 0, vec({1})));
  CHECK(explains("in order", [](auto s, auto x) { return 0.9999F * s + x; }, 0, vec({1})));
}

TEST_CASE("a first value that is not neutral counts once") {
  CHECK(dc::reduce(std::plus<>{}, 10, dc::eval(dc::ones<int>({100'000}))) == 100'010);
  CHECK(explains("its identity is not neutral", std::plus<>{}, 10, vec<int>({1})));
}

TEST_CASE("lawful operations stay parallel") {
  const auto x = vec({1});
  CHECK(explains("in parallel", std::multiplies<>{}, 1, x));
  CHECK(explains("in parallel", larger, 0, x));
  CHECK(explains("in parallel", [](auto a, auto b) { return dc::logaddexp(a, b); }, -inf, x));
  CHECK(explains("in parallel", [](auto a, auto b) { return hypot(a, b); }, 0, x));
  CHECK(explains("in parallel", [](auto a, auto b) { return isnan(b) ? a : b; }, nan_f, x));
  CHECK(explains("in parallel", std::multiplies<>{}, 1, dc::make_complex(x, x)));
}

TEST_CASE_TEMPLATE("an identity of another integer type stands for a limit, or is refused", T,
                   std::int8_t, int, unsigned) {
  const auto x = vec<T>({5, 7});
  CHECK(dc::reduce(smaller, INT64_MAX, x) == 5);
  CHECK(dc::reduce(smaller, UINT64_MAX, x) == 5);
  CHECK(dc::reduce(larger, INT64_MIN, x) == 7);
  CHECK(dc::reduce(larger, -1, x) == 7);
  CHECK(dc::reduce(std::bit_and<>{}, -1, x) == 5);
  CHECK(dc::reduce(std::bit_and<>{}, UINT64_MAX, x) == 5);
  CHECK_ERROR(domain_error, "1099511627776 does not fit",
              dc::reduce(larger, dc::index{1} << 40, x));
  CHECK_ERROR(domain_error, "does not fit", dc::reduce(std::plus<>{}, dc::index{1} << 40, x));
}

TEST_CASE("a floating identity does not round the integer that is chosen") {
  CHECK(double{dc::reduce(larger, -inf, vec<int>({16'777'217, 3}))} == 16'777'217);
  CHECK(values(dc::scan(smaller, inf, vec<int>({16'777'219, 16'777'217}))) ==
        list{16'777'219, 16'777'217});
  CHECK(dc::reduce(larger, 0.5, vec<std::int64_t>({0, -1})) == 0.5);
  CHECK_ERROR(domain_error, "9007199254740993",
              dc::reduce(larger, -inf, vec<std::int64_t>({(1LL << 53) + 1})));
  const auto sum = dc::reduce(std::plus<>{}, 0.F, vec<int>({1, 2}));
  CHECK(std::is_same_v<decltype(sum), const float>);
  CHECK(sum == 3);
}
