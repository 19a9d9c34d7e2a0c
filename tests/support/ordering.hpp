// Awkward values to put in order, and the order that they should have.
#pragma once

#include <cstring>

#include "support/random_views.hpp"

/// NaN is greatest, and -0 equals 0.
template <class T>
bool comes_before(T a, T b) {
  return a < b || (b != b && a == a);
}

/// Full of ties and limits, or else of any bits.
template <class T>
std::vector<T> awkward_values(dice& luck, dc::index count, bool has_nan = true) {
  using limits = std::numeric_limits<T>;
  std::vector<T> special{limits::lowest(), limits::max(), limits::min(), T(0), T(1)};
  if constexpr (limits::has_infinity) {
    special.insert(special.end(), {limits::infinity(), T(-inf), T(-0.F), limits::denorm_min()});
    if (has_nan) special.insert(special.end(), {T(nan_f), T(-nan_f)});
  }
  const dc::index special_share = luck.below(3);
  const dc::index range = luck.below(2) == 0 ? 5 : 120;
  std::vector<T> drawn(static_cast<std::size_t>(count));
  for (T& x : drawn) {
    const auto bits = static_cast<std::uint64_t>(luck.below(1 << 30)) * 0x9E3779B97F4A7C15U;
    std::memcpy(static_cast<void*>(&x), &bits, sizeof(T));
    if (x != x || luck.below(2) == 0) x = T(static_cast<int>(luck.below(range)));
    if (luck.below(4) < special_share) x = special[luck.below(std::ssize(special))];
  }
  return drawn;
}

/// For each row of `length`, the positions that std::stable_sort puts first, up to `kept`.
template <class T>
std::vector<dc::index> stable_order(const std::vector<T>& rows, dc::index length, bool descends,
                                    dc::index kept) {
  std::vector<dc::index> all;
  std::vector<dc::index> order(static_cast<std::size_t>(length));
  for (const T* row = rows.data(); row != rows.data() + rows.size(); row += length) {
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](dc::index i, dc::index j) {
      return descends ? comes_before(row[j], row[i]) : comes_before(row[i], row[j]);
    });
    all.insert(all.end(), order.begin(), order.begin() + kept);
  }
  return all;
}

/// Whether `found` has the very bits that `order` picks from the rows. A NaN may differ in all but
/// its sign, unless `keeps_payloads`.
template <class T>
bool is_picked(const std::vector<T>& found, const std::vector<T>& rows, dc::index length,
               const std::vector<dc::index>& order, bool keeps_payloads = true) {
  if (found.size() != order.size()) return false;
  const std::size_t kept = order.empty() ? 1 : order.size() / (rows.size() / length);
  for (std::size_t i = 0; i < order.size(); ++i) {
    const T wanted = rows[i / kept * length + order[i]];
    using bytes = std::array<char, sizeof(T)>;
    if (std::bit_cast<bytes>(found[i]) == std::bit_cast<bytes>(wanted)) continue;
    const bool are_nan = found[i] != found[i] && wanted != wanted;
    if (keeps_payloads || !are_nan ||
        std::signbit(double(found[i])) != std::signbit(double(wanted)))
      return false;
  }
  return true;
}

/// From a sorted copy, in long double.
inline double plain_quantile(list row, double q, bool skips_nan) {
  const auto nans = std::erase_if(row, [](double x) { return std::isnan(x); });
  if (row.empty() || (nans > 0 && !skips_nan)) return nan_f;
  std::sort(row.begin(), row.end());
  const double place = q * static_cast<double>(row.size() - 1);
  const auto rank = static_cast<std::size_t>(place);
  const long double share = place - static_cast<double>(rank);
  if (share == 0 || row[rank] == row[rank + 1]) return row[rank];
  return static_cast<double>((1 - share) * row[rank] + share * row[rank + 1]);
}
