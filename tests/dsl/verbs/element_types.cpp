// The verbs on the element types that the other suites do not reach.
#include <functional>

#include "support/test.hpp"

using pair = dc::complex<float>;

TEST_CASE("short floats") {
  const auto x = vec<dc::half>({3, -1, 2});
  CHECK(dc::minimum(x) == -1);
  CHECK(values(dc::cumsum(x)) == list{3, 2, 4});
  CHECK(values(dc::filter(x, x > 0)) == list{3, 2});
  CHECK(values(dc::histogram(x, dc::bins(2, 0, 4)).counts) == list{0, 2});
}

TEST_CASE("complex numbers") {
  const auto z = vec<pair>({{1, 1}, {1, -1}, {0, 2}});
  CHECK(dc::prod(z) == pair(0, 4));
  CHECK(dc::mean(z(dc::range(0, 2))) == pair(1, 0));
  CHECK(dc::cumsum(z).at(2) == pair(2, 2));
  CHECK(dc::sum_by(vec<int>({0, 1, 0}), z, 2).at(0) == pair(1, 3));
  CHECK(dc::allclose(z * z / z, z));
}

TEST_CASE("small integers and bool") {
  const dc::array<std::uint8_t, 2> image{{200, 100}, {0, 255}};
  CHECK(values(dc::broadcast([](auto x) { return x > 100 ? x : 0; }, image)) ==
        list{200, 0, 0, 255});
  CHECK(dc::reduce(std::plus<>{}, 0, image) == 555);
  CHECK(values(dc::cumsum(image > 0, 1)) == list{1, 2, 0, 1});
  CHECK(values(dc::count(image > 0, dc::drop(0))) == list{1, 2});
  CHECK(values(dc::sum_by(vec<int>({1, 1}), image, 2)) == list{0, 0, 200, 355});
  CHECK(values(std::max(image, dc::transpose(image))) == list{200, 100, 100, 255});
}

TEST_CASE("rank 0, and long long") {
  const dc::array<long long, 0> one(5);
  CHECK(dc::sum(one * 2) == 10);
  one += 1;
  CHECK(values(vec<long long>({1, 2}) + one) == list{7, 8});
  CHECK(dc::broadcast([](auto a, auto b) { return a * b; }, 2, 1.5).at() == 3);
}
