// Struct templates and std::array in traced functions.
#include "support/test.hpp"

namespace {

template <class T>
struct body {
  dc::vec<T, 2> x;
  T mass;
};

template <class T>
struct decay {
  T size, rate;
};

template <class T>
struct nested {
  decay<T> inner;
  T table[2];
  dc::complex<T> z;
  std::array<T, 2> last;
};

/// None of these may ever be instantiated with a tracer.
template <class T>
struct only_floats {
  static_assert(std::is_floating_point_v<T>);
  T a, b;
};

template <class T>
struct with_label {
  T weight;
  int label;
};

template <class T, int N = 2>
struct with_default {
  T items[N];
};

DOTCAST_FN(swapped, (only_floats<float> p)) { return only_floats<float>{p.b, p.a}; }
DOTCAST_FN(labelled, (float x)) { return with_label<float>{x, 1 << 30 | 1}; }
DOTCAST_FN(label_of, (with_label<float> p, with_default<float> q)) {
  return p.label + static_cast<int>(q.items[1]);
}

}  // namespace

TEST_CASE("a struct template is an element, an argument and a result") {
  const dc::array<body<float>, 1> bodies{{{1, 2}, 3}, {{4, 5}, 6}};
  const auto moved = [](auto b, auto shift) {
    b.x += shift.x * shift.mass;
    if (b.mass > 4) b.mass = 0;
    return b;
  };
  const dc::array after = dc::broadcast(moved, bodies, body<double>{{1, -1}, 0.5});
  static_assert(holds<body<float>, decltype(after)>);
  CHECK((after.at(0).x == dc::vec(1.5, 1.5) && after.at(0).mass == 3));
  CHECK((after.at(1).x == dc::vec(4.5, 4.5) && after.at(1).mass == 0));
  CHECK(dc::filter(bodies, vec<bool>({false, true})).at(0).mass == 6);

  const auto lighter = [](auto a, auto b) { return dc::where(a.mass < b.mass, a, b); };
  CHECK(dc::reduce(lighter, body<float>{{0, 0}, inf}, bodies).x == dc::vec(1, 2));
}

TEST_CASE("members may be structs, arrays and complex numbers") {
  const auto build = [](auto x) {
    return nested<decltype(x)>{{x, x + 1}, {x + 2, x + 3}, {x + 4, x + 5}, {x + 6, x + 7}};
  };
  const dc::array built = dc::broadcast(build, vec<double>({10}));
  const nested<double> n = built.at(0);
  CHECK(list{n.inner.size, n.inner.rate, n.table[0], n.table[1], n.z.real(), n.z.imag(), n.last[0],
             n.last[1]} == list{10, 11, 12, 13, 14, 15, 16, 17});
  const auto read = [](auto s) {
    return s.inner.rate + 100 * s.table[1] + 1e4 * imag(s.z) + 1e6 * s.last[0];
  };
  CHECK(values(dc::broadcast(read, built)) == list{16151311});
}

TEST_CASE("the slope by a struct is a struct") {
  const auto model = [](auto p, auto t) { return p.size * exp(-p.rate * t); };
  const decay<double> slope = dc::grad(model)(decay<double>{3, 0.5}, 2.0);
  check_close({slope.size, slope.rate}, {std::exp(-1), -6 * std::exp(-1)}, 1e-15);

  const auto [value, by_p, by_t] =
      dc::eval(dc::value_and_grad<0, 1>(model)(decay<double>{3, 0.5}, vec({0})));
  static_assert(holds<float, decltype(value)> && holds<decay<float>, decltype(by_p)>);
  CHECK(list{value.at(0), by_p.at(0).size, by_p.at(0).rate, by_t.at(0)} == list{3, 1, 0, -1.5});
}

TEST_CASE("a struct is a loop's state") {
  const auto fallen = [](auto b, auto steps) {
    return dc::for_loop(steps, b, [](auto i, auto now) {
      now.x[1] -= i * now.mass;
      return now;
    });
  };
  CHECK(dc::broadcast(fallen, body<float>{{0, 10}, 2}, vec<int>({3})).at(0).x == dc::vec(0, 4));
  CHECK(fallen(body<float>{{0, 10}, 2}, 3).x == dc::vec(0, 4));
}

TEST_CASE("a std::array is an argument, and as a result still a tuple") {
  const auto horner = [](auto x, auto coefficients) {
    decltype(x) sum = 0;
    for (const auto& c : coefficients) sum = sum * x + c;
    return sum;
  };
  const std::array coefficients{2.0, -3.0, 0.5};
  const auto y = dc::broadcast(horner, vec({0, 1, 2}), coefficients);
  static_assert(holds<float, decltype(y)>);
  CHECK(values(y) == list{0.5, -0.5, 2.5});
  CHECK(dc::grad<1>(horner)(3.0, coefficients) == std::array{9.0, 3.0, 1.0});

  const auto [low, high] =
      dc::eval(dc::broadcast([](auto x) { return std::array{x - 1, x + 1}; }, y));
  CHECK(values(high - low) == list{2, 2, 2});
}

TEST_CASE("direct functions take any struct, whether or not it could be traced") {
  const dc::array<only_floats<float>, 1> pairs{{1, 2}, {3, 4}};
  CHECK(dc::broadcast(swapped, pairs).at(1).a == 4);
  const auto labels =
      dc::broadcast(label_of, dc::broadcast(labelled, vec({1})), with_default<float>{{0, 2}});
  CHECK(labels.at(0) == (1 << 30 | 3));
}
