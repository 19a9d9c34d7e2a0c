// The engine of medians and quantiles. It takes row-major arrays of real numbers.
#pragma once

#include "dotcast/runtime/plan/producer.hpp"

namespace dotcast::detail {

/// Refuses a q outside [0, 1].
void check_quantiles(const char* operation, std::span<const double> qs);

struct quantile_job {
  const char* name;
  /// Its elements are taken as `count` rows of equal length.
  operand rows;
  index count;
  std::span<const double> qs;
  bool skips_nan;
  /// New memory, for each quantile of each row.
  operand target;
};

void run(const quantile_job& job);

}  // namespace dotcast::detail
