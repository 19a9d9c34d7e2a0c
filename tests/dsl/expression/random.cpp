#include <algorithm>

#include "support/test.hpp"

using dc::end, dc::range;

namespace {

/// Kolmogorov and Smirnov's statistic times the root of n; above 1.95 once in a thousand times.
template <class Cdf>
double distance_from(list sample, Cdf cdf) {
  std::ranges::sort(sample);
  const auto n = static_cast<double>(sample.size());
  double worst = 0;
  for (std::size_t i = 0; i < sample.size(); ++i) {
    worst = std::max(worst, std::fabs(cdf(sample[i]) - (static_cast<double>(i) + 0.5) / n));
  }
  return worst * std::sqrt(n);
}

std::vector<std::uint32_t> philox(std::uint64_t key, dc::detail::random_bits counter) {
  const auto bits = dc::detail::philox(key)(counter);
  return {bits[0], bits[1], bits[2], bits[3]};
}

}  // namespace

TEST_CASE("Philox4x32-10 gives the known answers of Random123") {
  using words = std::vector<std::uint32_t>;
  CHECK(philox(0, {}) == words{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8});
  CHECK(philox(~0ULL, {{~0U, ~0U, ~0U, ~0U}}) ==
        words{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd});
  CHECK(philox(0x299f31d0a4093822, {{0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}}) ==
        words{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1});
  CHECK(values(dc::rng(0).uniform<float>({4}) * 0x1p24) ==
        list{0x6627e8, 0xe169c5, 0xbc57ac, 0x9b00db});
}

TEST_CASE_TEMPLATE("uniforms and normals have their distributions", T, float, double) {
  dc::rng rng(7);
  CHECK(distance_from(values(rng.uniform<T>({200'000})), [](double x) { return x; }) < 1.95);
  const list normals = values(rng.normal<T>({200'000}));
  CHECK(distance_from(normals, [](double x) { return std::erfc(-x / std::sqrt(2.0)) / 2; }) < 1.95);
  double neighbours = 0;
  for (std::size_t i = 1; i < normals.size(); ++i) neighbours += normals[i] * normals[i - 1];
  CHECK(std::fabs(neighbours) / std::sqrt(200'000.0) < 3.3);
}

TEST_CASE_TEMPLATE("a normal is Box and Muller's to rounding, and finite for any bits", Word,
                   std::uint32_t, std::uint64_t) {
  using T = std::conditional_t<sizeof(Word) == 4, float, double>;
  const long double unit = std::ldexp(1.0L, -8 * static_cast<int>(sizeof(Word)));
  for (const Word word : {Word{0}, Word{4}, Word(~Word{0} / 12 * 4), Word(~Word{0} / 8 * 4)}) {
    const auto pair = dc::detail::normal_pair<T>(word, word);
    const long double radius = std::sqrt(-2 * std::log((word + 0.5L) * unit));
    CHECK(is_close(pair[0], radius * std::cos(word * unit * 1.57079632679489661923L),
                   4 * std::numeric_limits<T>::epsilon()));
    CHECK(is_close(pair[1], radius * std::sin(word * unit * 1.57079632679489661923L),
                   4 * std::numeric_limits<T>::epsilon()));
  }
  CHECK(std::isfinite(dc::detail::normal_pair<T>(~Word{0}, ~Word{0})[0]));
}

TEST_CASE("a random value is the same when read twice, sliced or far out") {
  dc::rng rng(1);
  const auto r = rng.normal<float>({5});
  CHECK(values(r - r) == list(5, 0));
  CHECK(values(rng.normal<float>({5})) != values(r));

  const auto m = rng.normal<float>({37, 41});
  const dc::array stored = m;
  CHECK(values(dc::transpose(m)(range(1, end, 3), dc::all)) ==
        values(dc::transpose(stored)(range(1, end, 3), dc::all)));
  CHECK(values(m + dc::eval(dc::zeros<double>({37, 41}))) == values(stored));
  const auto vast = rng.uniform<float>({1L << 40});
  CHECK(values(vast(range(1L << 34, (1L << 34) + 4))) != values(vast(range(0, 4))));
}

TEST_CASE("short uniforms stay below 1") {
  dc::rng rng(2);
  CHECK(std::ranges::max(values(rng.uniform<dc::half>({100'000}))) == 1 - 0x1p-11);
  CHECK(std::ranges::max(values(rng.uniform<dc::bfloat16>({100'000}))) == 1 - 0x1p-8);
}

TEST_CASE("integers are half-open and unbiased") {
  dc::rng rng(3);
  const list rolls = values(rng.integers<std::int64_t>(-1, 5, {60'000}));
  double chi_square = 0;
  for (int face = -1; face < 5; ++face)
    chi_square += std::pow(std::ranges::count(rolls, face) - 10'000, 2) / 10'000;
  CHECK(chi_square < 20.5);

  // Without rejection, every third value of this range would come twice as often.
  const auto wide = rng.integers<std::uint64_t>(0, 3ULL << 62, {60'000}).to_vector();
  CHECK(std::abs(std::ranges::count_if(wide, [](std::uint64_t x) { return x % 3 == 0; }) - 20'000) <
        400);
  CHECK_ERROR(domain_error, "[5, 5)", rng.integers<int>(5, 5, {1}));
  CHECK_ERROR(domain_error, "uint8", rng.integers<std::uint8_t>(0, 257, {1}));
}

GPU_TEST_CASE("the CPU and the GPU draw the same values") {
  dc::rng rng(4);
  const auto uniforms = rng.uniform<double>({10'001});
  const auto integers = rng.integers<std::int64_t>(0, 1000, {10'001});
  const auto normals = rng.normal<float>({10'001});
  CHECK(values(uniforms.to(dc::cpu)) == values(uniforms));
  CHECK(values(integers.to(dc::cpu)) == values(integers));
  check_close(values(normals.to(dc::cpu)), values(normals), 6e-7);
}
