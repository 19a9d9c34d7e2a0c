// Loops, vecs, tables, streams and recurrences within fused functions.
#include "support/test.hpp"

namespace {

constexpr auto pull = [](auto here, auto there, auto mass) {
  const auto gap = there - here;
  const auto inverse = rsqrt(dot(gap, gap) + 1e-2);
  return gap * (mass * inverse * inverse * inverse);
};

constexpr auto total_pull = [](auto here, auto x, auto mass) {
  return dc::for_loop(x.size(), 0 * here,
                      [&](auto j, auto sum) { return sum + pull(here, x[j], mass[j]); });
};

}  // namespace

TEST_CASE("pairs of vecs, by a reduction and by a loop over tables") {
  dc::rng random(2);
  const dc::array x = random.normal<double>({70, 3});
  const dc::array mass = random.uniform<double>({70});
  const auto by_pairs = dc::fuse([](auto numbers, auto m) {
    const auto p = dc::as_vectors<3>(numbers);
    return dc::components(dc::sum(dc::broadcast(pull, p, dc::row(p), dc::row(m)), dc::drop(1)));
  });
  const auto by_loop = dc::fuse([](auto p, auto m) {
    return dc::broadcast(total_pull, p, dc::ref(p), dc::ref(m / dc::maximum(m))) * dc::maximum(m);
  });
  const auto gap = x(dc::newaxis, dc::all, dc::all) - x(dc::all, dc::newaxis, dc::all);
  const dc::array expected =
      dc::sum(gap * dc::row(mass) * pow(dc::sum(gap * gap, dc::dims(2)) + 1e-2, -1.5), dc::drop(1));
  CHECK(dc::allclose(by_pairs(x, mass), expected, 1e-11));
  CHECK(dc::allclose(dc::components(by_loop(dc::as_vectors<3>(x), mass)), expected, 1e-11));
}

TEST_CASE("spans and streams are arguments of a fused function") {
  const auto walk = [](auto z, auto sizes) {
    return dc::broadcast(
        [](auto own, auto s) {
          return dc::for_loop(3, 0, [&](auto i, auto x) { return x + s[i] * own[i]; });
        },
        z, sizes);
  };
  const auto z = dc::rng(4).normal_streams<float>({2});
  const dc::array<float, 2> sizes{{1, 0, 0}, {0, 0, 2}};
  check_close(values(dc::fuse(walk)(z, dc::eachrow(sizes))), {z.at(0)[0], 2 * z.at(1)[2]}, 1e-5);
  CHECK_ERROR(bounds_error, "index 2 is outside",
              dc::fuse(walk)(z, dc::eachcol(sizes)(dc::range(0, 2))));
}

TEST_CASE("a recurrence is a stage of a fused function") {
  const auto f = [](auto x) {
    const auto step = [](auto s, auto r) {
      const auto [level, count] = s;
      return std::tuple(level / 2 + r, count + 1);
    };
    const auto [level, count] =
        dc::accumulate(step, std::tuple(x(dc::all, 0), 0), x - dc::mean(x, dc::dims(1)), 1);
    return level * count;
  };
  const dc::array<float, 2> x{{2, 4, 6}, {8, 0, 1}};
  CHECK(values(dc::fuse(f)(x)) == list{-1, -1, 5.25, 9, 3, -3.75});
  CHECK(values(dc::fuse(f)(x)) == values(f(x)));
}

TEST_CASE("rows, margins and pairs of vecs take the fused kernels") {
  const auto centred = [](auto v) { return v - dc::mean(v, dc::dims(1)); };
  const auto margins = [](auto v) {
    return std::tuple(dc::sum(v, dc::drop(1)), dc::sum(v, dc::drop(0)));
  };
  const auto spread = [](auto a, auto v) {
    const auto gaps = a(dc::all, dc::newaxis, dc::all) - a(dc::newaxis, dc::all, dc::all);
    return dc::sum(dc::sum(abs(gaps), dc::drop(2)) * dc::row(v), dc::drop(1));
  };
  const auto check_near = [](const auto& x, const auto& y) {
    CHECK(dc::maximum(norm(x - y)) < 1e-2);
  };
  for (const dc::index length : {5, 301}) {
    const dc::array numbers = dc::rng(5).uniform<float>({301, length, 3});
    const auto v = dc::as_vectors<3>(numbers);
    check_near(dc::fuse(centred)(v), centred(v));
    check_near(std::get<0>(dc::fuse(margins)(v)), std::get<0>(margins(v)));
    check_near(std::get<1>(dc::fuse(margins)(v)), std::get<1>(margins(v)));
    const auto points = numbers(dc::all, 0, dc::all);
    check_near(dc::fuse(spread)(points, v(dc::all, 1)), spread(points, v(dc::all, 1)));
  }
}
