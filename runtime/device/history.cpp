#include "dotcast/runtime/device/history.hpp"

#include <algorithm>
#include <functional>

namespace dotcast::detail {

void include(std::vector<ticket_range>& ranges, ticket_range added) {
  constexpr int most_per_issuer = 4;
  // Not ranges::equal_range: clang 14 cannot compile its subrange.
  const auto [own, own_end] = std::equal_range(
      ranges.begin(), ranges.end(), added,
      [](const auto& a, const auto& b) { return std::less<>()(a.issuer, b.issuer); });
  const auto own_start = own - ranges.begin();
  const auto touching =
      std::find_if(own, own_end, [&](const auto& each) { return each.last + 1 >= added.first; });
  const auto later = std::find_if(touching, own_end,
                                  [&](const auto& each) { return each.first > added.last + 1; });
  if (touching != later) {
    touching->first = std::min(touching->first, added.first);
    touching->last = std::max(later[-1].last, added.last);
    ranges.erase(touching + 1, later);
    return;
  }
  const bool is_full = own_end - own == most_per_issuer;
  ranges.insert(later, added);
  if (!is_full) return;
  const auto oldest = ranges.begin() + own_start;
  oldest[1].first = oldest->first;
  ranges.erase(oldest);
}

}  // namespace dotcast::detail
