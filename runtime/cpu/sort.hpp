// Sorting and selecting on the CPU. Each is compiled for the four sizes of word.
#pragma once

#include <span>

#include "dotcast/runtime/plan/dense_rows.hpp"
#include "dotcast/runtime/plan/quantile_table.hpp"

namespace dotcast::detail {

/// Sorts unsigned words, or wide entries.
template <class Key>
void sort_keys(std::span<Key> keys);

template <class Word>
void sort_on_cpu(const dense_rows<Word>& rows, const ordered_rows<Word>& sorted);

template <class Word>
void quantiles_on_cpu(const dense_rows<Word>& rows, std::span<const double> qs,
                      const quantile_table<Word>& table);

}  // namespace dotcast::detail
