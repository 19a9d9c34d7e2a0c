// The plans of sorts and selections, and those steps of their kernels that a host can run.
#include "support/ordering.hpp"
#include "dotcast/runtime/gpu/few_best.hpp"
#include "dotcast/runtime/gpu/radix_select.hpp"
#include "dotcast/runtime/gpu/sort_kernels.hpp"

namespace ordering_tests {

using namespace dc::detail;

struct one_thread {
  static constexpr int size = 1;
  static int rank() { return 0; }
  static void sync() {}
};

template <class T>
dense_rows<key_word_t<T>> rows_of(const std::vector<key_word_t<T>>& bits, dc::index length) {
  return {bits.data(), std::ssize(bits) / length, length, {dtype_of<T>, direction::ascending}};
}

template <class T>
std::vector<key_word_t<T>> bits_of(const std::vector<T>& numbers) {
  std::vector<key_word_t<T>> bits(numbers.size());
  std::memcpy(bits.data(), numbers.data(), sizeof(T) * numbers.size());
  return bits;
}

TEST_CASE("keys order every half as its value does") {
  const key_map<std::uint16_t> rising(dtype::f16, direction::ascending);
  const key_map<std::uint16_t> falling(dtype::f16, direction::descending);
  std::vector<dc::half> all(1 << 16);
  for (std::size_t i = 0; i < all.size(); ++i) all[i].bits = static_cast<std::uint16_t>(i);
  std::sort(all.begin(), all.end(), comes_before<dc::half>);
  int wrong = 0;
  for (std::size_t i = 1; i < all.size(); ++i) {
    const auto [a, b] = std::pair(all[i - 1].bits, all[i].bits);
    const auto order =
        comes_before(all[i - 1], all[i]) ? std::strong_ordering::less : std::strong_ordering::equal;
    wrong += (rising.key_of(a) <=> rising.key_of(b)) != order;
    wrong += (falling.key_of(b) <=> falling.key_of(a)) != order;
    wrong += all[i] != 0 && all[i] == all[i] && falling.bits_of(falling.key_of(b)) != b;
  }
  CHECK(wrong == 0);
}

TEST_CASE_TEMPLATE("tiles sort their rows", T, float, double) {
  dice luck(1);
  for (const int length : {1, 2, 3, 8, 9, 100, 1024, 1025, sort_tile_size}) {
    CAPTURE(length);
    const std::vector<T> drawn = awkward_values<T>(luck, (2500 / length + 1) * length);
    const auto bits = bits_of(drawn);
    std::vector<dc::index> order(drawn.size());
    const tile_sort<key_word_t<T>> job{
        rows_of<T>(bits, length), {nullptr, order.data()}, bits_for(length)};
    std::vector<typename tile_sort<key_word_t<T>>::entry> shared(padded_slot(sort_tile_size));
    for (dc::index tile = 0; tile < job.tiles(); ++tile)
      job.sort(tile, shared.data(), one_thread{});
    CHECK(order == stable_order(drawn, length, false, length));
  }
}

TEST_CASE_TEMPLATE("passes over the digits find the key of a rank", T, std::int8_t, float, double) {
  using word = key_word_t<T>;
  dice luck(2);
  const auto bits = bits_of(awkward_values<T>(luck, 500));
  const key_map<word> keys = rows_of<T>(bits, 500).keys;
  std::vector<word> sorted(bits.size());
  std::ranges::transform(bits, sorted.begin(), [&](word each) { return keys.key_of(each); });
  std::ranges::sort(sorted);
  for (dc::index rank = 0; rank < 500; rank += 7) {
    key_search<word> search{0, rank, 0};
    for (digit_pass<word> pass{0}; pass.ordinal < pass.count; ++pass.ordinal) {
      digit_counts<word, digit_values> digits{};
      key_census<word> census;
      for (const word each : bits) {
        census.see(keys.key_of(each), keys, search.prefix, pass,
                   [&](int digit) { ++digits.counts[digit]; });
      }
      const auto beyond = std::ranges::upper_bound(sorted, search.prefix | pass.open_bits());
      CHECK(census.least_beyond == (beyond == sorted.end() ? keys.last_key : *beyond));
      digits.narrow(key_search<word>(search), pass, search);
    }
    CHECK(search.prefix == sorted[rank]);
  }
}

TEST_CASE("short lists keep the best, and merge") {
  dice luck(3);
  for (const int k : {1, 7, few_best::room}) {
    const std::vector<float> drawn = awkward_values<float>(luck, 200);
    const few_best_reducer<float> few{{dtype::f32, direction::descending}, k};
    std::array halves{few.identity(), few.identity()};
    for (int i = 0; i < 200; ++i)
      halves[i % 2] = few.fold(halves[i % 2], pack<float, 1>{{drawn[i]}}, i, 0);
    const few_best best = few.merge(halves[1], halves[0]);
    const auto expected = stable_order(drawn, 200, true, k);
    for (int rank = 0; rank < k; ++rank) CHECK(best.at(rank, k).position() == expected[rank]);
  }
}

TEST_CASE("the blocks of a selection cover each row, and count in 32 bits") {
  for (const dc::index searches : {1, 3, 5000}) {
    for (const dc::index length : {257L, 32'768L, 32'769L, 1L << 28, (1L << 33) + 5}) {
      const auto [splits, span] = plan_select(searches, length, 132);
      CHECK(span <= 1 << 30);
      CHECK(splits * span >= length);
      CHECK((splits - 1) * span < length);
    }
  }
}

TEST_CASE("each round of a top-k's merge covers its entries with fewer splits") {
  for (const int k : {1, 128}) {
    for (top_k_tiling tiling{k, 256, 1, 4224, 0}; tiling.splits > 1;) {
      const top_k_tiling next = plan_top_k_merge(tiling, 132);
      REQUIRE(next.splits < tiling.splits);
      CHECK(next.splits * next.span * merged_at_once >= tiling.splits * k);
      tiling = next;
    }
  }
}

}  // namespace ordering_tests
