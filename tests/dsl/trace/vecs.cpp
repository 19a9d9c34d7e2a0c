// dc::vec as a number, an element and an argument.
#include <unistd.h>

#include <filesystem>

#include "support/test.hpp"

namespace {

using vec3 = dc::vec<float, 3>;

template <class E>
list numbers(const E& e) {
  return values(dc::components(e));
}

template <class T>
std::string text_of(const T& printed) {
  std::ostringstream out;
  out << printed;
  return out.str();
}

DOTCAST_FN(pick, (vec3 v, int k)) { return v[k]; }

}  // namespace

TEST_CASE("a plain vec has arithmetic, math and geometry") {
  constexpr dc::vec u(1.F, 2, 2);
  static_assert(std::is_same_v<decltype(u), const vec3> && sizeof(u) == 12);
  static_assert(dot(u, u) == 9 && 2 * u - 1 == vec3(1, 3, 3) && -u != u);
  static_assert(cross(vec3(1, 0, 0), vec3(0, 1, 0)) == vec3(0, 0, 1));
  vec3 v = u;
  v += 0.5 * u;
  v[0] = 4;
  const auto [x, y, z] = max(sqrt(v), 1.9F);
  CHECK(list{x, y, z} == list{2, 1.9F, 1.9F});
  CHECK(text_of(v) == "[4, 3, 3]");
  CHECK(norm(dc::vec(3, 4)) == 5.0);
  CHECK_ERROR(bounds_error, "index 3 is outside a vec of 3", v[3]);
}

TEST_CASE("arrays of vecs add, and no scalar widens them") {
  const dc::array<vec3, 1> v{{1, 2, 3}, {4, 5, 6}};
  const dc::array<vec3, 1> a{{2, 0, 0}, {0, -2, 4}};
  v += 0.5 * a;
  CHECK(numbers(v) == list{2, 2, 3, 4, 4, 8});
  const auto pulled = v * vec({1, 2}) + dc::vec(0.0, 0.0, -1.0);
  static_assert(holds<vec3, decltype(pulled)>);
  CHECK(numbers(pulled) == list{2, 2, 2, 8, 8, 15});
  CHECK(values(dot(v, a)) == list{4, 24});
  CHECK(numbers(cross(v, a)) == list{0, 6, -4, 32, -16, -8});
  CHECK(values(v == vec3(4, 4, 8)) == list{0, 1});
  CHECK(numbers(where(vec<bool>({true, false}), abs(-a), 7)) == list{2, 0, 0, 7, 7, 7});
  const dc::array<dc::vec<dc::half, 3>, 1> narrow = v / 4;
  CHECK(numbers(dc::cast<double>(narrow)) == list{0.5, 0.5, 0.75, 1, 1, 2});
}

TEST_CASE("norm neither overflows nor vanishes, and has a slope at 0") {
  const dc::array<dc::vec<float, 2>, 1> v{
      {3, -4}, {3e30F, 4e30F}, {3e-30F, 4e-30F}, {0, 0}, {inf, 1}};
  check_close(values(norm(v)), {5, 5e30, 5e-30, 0, inf});
  check_close({norm(v.at(1)), norm(v.at(2))}, {5e30, 5e-30});
  check_close(numbers(dc::grad([](auto p) { return norm(p); })(v(dc::range(0, 4)))),
              {0.6, -0.8, 0.6, 0.8, 0.6, 0.8, 0, 0});
}

TEST_CASE("vecs reduce, scan and filter by components") {
  const dc::array<dc::vec<float, 2>, 2> m{{{1, 10}, {2, 20}, {6, 0}}, {{4, 40}, {5, 50}, {0, 60}}};
  CHECK(dc::sum(m) == dc::vec(18, 180));
  CHECK(dc::argmax(m) == dc::vec(2, 5));
  CHECK(numbers(dc::mean(m, dc::drop(1))) == list{3, 10, 3, 50});
  CHECK(numbers(dc::cumsum(m, 0)) == list{1, 10, 2, 20, 6, 0, 5, 50, 7, 70, 6, 60});
  CHECK(numbers(dc::filter(m, norm(m) > 50)) == list{5, 50, 0, 60});
  const dc::index n = 100'003;
  CHECK(dc::sum(dc::make_vec(dc::iota(n), 1, -2)) == dc::vec(n * (n - 1) / 2, n, -2 * n));
}

TEST_CASE("a softened distance, and a sine beside its cosine, keep their values") {
  const auto f = [](auto v, auto angle) {
    return dc::vec(rsqrt(dot(v, v) + 1e-4), rsqrt(dot(v, v)), sin(angle), cos(angle));
  };
  const dc::array<dc::vec<float, 2>, 1> v{{3, 4}, {0x1p-70, 0}};
  check_close(numbers(dc::broadcast(f, v, vec({2, 1e9}))),
              {1 / std::sqrt(25.0001), 0.2, std::sin(2), std::cos(2), 100, 0x1p70, std::sin(1e9),
               std::cos(1e9)});
}

TEST_CASE("allclose and sum_by take vecs") {
  const dc::array<vec3, 1> v{{1, 2, 3}, {4, 5, 6}, {7, 8, inf}};
  CHECK(dc::allclose(v, dc::array<vec3, 1>{{1, 2, 3.00001}, {4, 5, 6}, {7, 8, inf}}));
  CHECK(!dc::allclose(v, dc::array<vec3, 1>{{1, 2, 3}, {4, 5.001, 6}, {7, 8, inf}}));
  CHECK(dc::allclose(v(dc::range(0, 2)), dc::vec(2.5, 3.5, 4.5), 0, 1.5));
  const auto labels = vec<int>({2, 0, 2});
  const auto sums = dc::sum_by(labels, v, 3);
  static_assert(holds<vec3, decltype(sums)>);
  CHECK(numbers(sums) == list{4, 5, 6, 0, 0, 0, 8, 10, inf});
  const auto fused = dc::fuse([](auto by, auto x) { return dc::sum_by(by, x, 3); });
  CHECK(numbers(fused(labels, v)) == numbers(sums));
}

TEST_CASE("as_vectors and components are views") {
  const dc::array m = dc::reshape(dc::iota<float>(6), {2, 3});
  const auto v = dc::as_vectors<3>(m);
  v += vec3(10, 20, 30);
  dc::components(v(dc::range(1, 2)))(0, 0) = -1;
  CHECK(values(m) == list{10, 21, 32, -1, 24, 35});
  CHECK(numbers(dc::as_vectors<2>(+dc::transpose(m))) == list{10, -1, 21, 24, 32, 35});
  CHECK(shape_of(dc::components(v + 1)) == lengths{2, 3});
  CHECK(dc::as_vectors<3>(dc::empty<float>({0, 3})).size() == 0);
  CHECK_ERROR(shape_error, "needs a last axis of that length", dc::as_vectors<2>(m));
  CHECK_ERROR(shape_error, "dc::copy(a)", dc::as_vectors<2>(dc::transpose(m)));
  CHECK_ERROR(shape_error, "whole vecs", dc::as_vectors<2>(m(dc::all, dc::range(1, 3))));

  dc::assign(dc::components(v), dc::components(dc::reverse(v) * 2));
  CHECK(values(m) == list{-2, 48, 70, 20, 42, 64});
}

TEST_CASE("arrays of vecs print, save and load with one more axis") {
  const dc::array<vec3, 1> v{{1, 2, 3}, {4, 5, 6}};
  CHECK(text_of(v + 0) == text_of(dc::array<float, 2>{{1, 2, 3}, {4, 5, 6}}));
  const std::string path = std::filesystem::temp_directory_path() /
                           ("dotcast_vecs_" + std::to_string(getpid()) + ".npy");
  dc::save(path, 2 * v);
  CHECK(shape_of(dc::load<float, 2>(path)) == lengths{2, 3});
  CHECK(numbers(dc::load<dc::vec<double, 3>, 1>(path)) == list{2, 4, 6, 8, 10, 12});
  CHECK_ERROR(shape_error, "last axis", (dc::load<dc::vec<float, 2>, 1>(path)));
  std::filesystem::remove(path);
}

TEST_CASE("functions of every kind index and build vecs") {
  const dc::array<vec3, 1> v{{1, 2, 3}, {4, 5, 6}};
  const auto turned = [](auto p) {
    auto [x, y, z] = p;
    p[2] = -z;
    return dc::vec(-y, x, 0) + p;
  };
  CHECK(numbers(dc::broadcast(turned, v)) == list{-1, 3, -3, -1, 9, -6});

  const float k = v.at(0)[1];
  const auto captured = [k](auto p) { return dc::make_vec(k * p[p.size() - 1], dot(p, p)); };
  CHECK(numbers(dc::broadcast(captured, v)) == list{6, 14, 12, 77});

  const auto traced_pick = [](auto p, auto i) { return where(i < 0, 0, p[i]); };
  CHECK(values(dc::broadcast(traced_pick, v, vec<int>({2, -1}))) == list{3, 0});
  CHECK_ERROR(bounds_error, "index 3 is outside a vec", dc::eval(dc::broadcast(traced_pick, v, 3)));
  CHECK(values(dc::broadcast(pick, v, 1)) == list{2, 5});
  CHECK_ERROR(bounds_error, "index -1 is outside a vec", dc::eval(dc::broadcast(pick, v, -1)));
}

TEST_CASE("a vec is a loop's state, and an ODE has sensitivities") {
  // Midpoint steps of x'' = -k x, from x = 1 to the time 1.
  const auto position = [](auto k) {
    const auto slope = [&](auto u) { return dc::vec(u[1], -k * u[0]); };
    return dc::for_loop(1000, dc::vec(1, 0),
                        [&](auto, auto u) { return u + 1e-3 * slope(u + 5e-4 * slope(u)); })[0];
  };
  const auto [x, by_k] = dc::eval(dc::value_and_grad(position)(vec<double>({1, 4})));
  check_close(values(x), {std::cos(1), std::cos(2)}, 1e-5);
  check_close(values(by_k), {-std::sin(1) / 2, -std::sin(2) / 4}, 1e-5);
}
