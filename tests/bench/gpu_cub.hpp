// The workloads in CUB. Each function allocates CUB's scratch memory, and gives the call to time.
#pragma once

#include <functional>

namespace bench {

using cub_call = std::function<void()>;

template <class T>
cub_call cub_logloss(const T* t, const T* w, T* loss, long count);
cub_call cub_cubed_difference(const float* a, const float* b, float* out, long count);
/// `exp(table[indices]) * x`.
cub_call cub_scaled_gather(const float* table, const int* indices, const float* x, float* out,
                           long count);
/// `x[i + 1] - x[i]`, and then the last `x`.
cub_call cub_differences(const float* x, float* out, int count);

cub_call cub_total_logloss(const float* t, const float* w, float* total, int count);
cub_call cub_row_sums_of_exp(const float* x, float* sums, int rows, int columns);
cub_call cub_row_scans(const float* x, float* sums, int rows, int columns);
/// Equal bins from 0 to 1.
cub_call cub_histogram(const float* x, int* counts, int count, int bins);

}  // namespace bench
