#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_adjacent_difference.cuh>
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_transform.cuh>
#include <memory>

#include "gpu_cub.hpp"
#include "gpu_plain.hpp"

namespace bench {
namespace {

/// `algorithm(scratch, bytes)` follows CUB's rule: without scratch memory, it only sets `bytes`.
template <class Algorithm>
cub_call with_scratch(Algorithm algorithm) {
  std::size_t bytes = 0;
  check(algorithm(nullptr, bytes));
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes));
  return [=, scratch = std::shared_ptr<void>(memory, cudaFree)]() mutable {
    check(algorithm(scratch.get(), bytes));
  };
}

template <class Function, class A, class B, class Result>
cub_call transform(Function function, const A* a, const B* b, Result* out, long count) {
  return
      [=] { check(cub::DeviceTransform::Transform(cuda::std::tuple(a, b), out, count, function)); };
}

struct cubed_difference {
  __device__ float operator()(float a, float b) const { return (a - b) * (a - b) * (a - b); }
};

struct scaled_gather {
  const float* table;
  __device__ float operator()(int i, float x) const { return expf(table[i]) * x; }
};

struct next_minus_this {
  __device__ float operator()(float own, float next) const { return next - own; }
};

struct logloss_at {
  const float *t, *w;
  __device__ float operator()(int i) const { return plain_logloss{}(t[i], w[i]); }
};

struct exponential {
  __device__ float operator()(float x) const { return expf(x); }
};

struct row_of {
  unsigned columns;
  __device__ unsigned operator()(unsigned i) const { return i / columns; }
};

struct start_of_row {
  int columns;
  __device__ int operator()(int row) const { return row * columns; }
};

template <class Function>
auto tabulated(Function function) {
  return thrust::make_transform_iterator(thrust::counting_iterator<int>(0), function);
}

}  // namespace

template <class T>
cub_call cub_logloss(const T* t, const T* w, T* loss, long count) {
  return transform(plain_logloss{}, t, w, loss, count);
}

template cub_call cub_logloss(const float*, const float*, float*, long);
template cub_call cub_logloss(const double*, const double*, double*, long);

cub_call cub_cubed_difference(const float* a, const float* b, float* out, long count) {
  return transform(cubed_difference{}, a, b, out, count);
}

cub_call cub_scaled_gather(const float* table, const int* indices, const float* x, float* out,
                           long count) {
  return transform(scaled_gather{table}, indices, x, out, count);
}

cub_call cub_differences(const float* x, float* out, int count) {
  return with_scratch([=](void* scratch, std::size_t& bytes) {
    return cub::DeviceAdjacentDifference::SubtractRightCopy(scratch, bytes, x, out, count,
                                                            next_minus_this{});
  });
}

cub_call cub_total_logloss(const float* t, const float* w, float* total, int count) {
  return with_scratch([=](void* scratch, std::size_t& bytes) {
    return cub::DeviceReduce::Sum(scratch, bytes, tabulated(logloss_at{t, w}), total, count);
  });
}

cub_call cub_row_sums_of_exp(const float* x, float* sums, int rows, int columns) {
  const auto values = thrust::make_transform_iterator(x, exponential{});
  const auto starts = tabulated(start_of_row{columns});
  return with_scratch([=](void* scratch, std::size_t& bytes) {
    return cub::DeviceSegmentedReduce::Sum(scratch, bytes, values, sums, rows, starts, starts + 1);
  });
}

cub_call cub_row_scans(const float* x, float* sums, int rows, int columns) {
  const auto keys = tabulated(row_of{static_cast<unsigned>(columns)});
  return with_scratch([=](void* scratch, std::size_t& bytes) {
    if (rows == 1) return cub::DeviceScan::InclusiveSum(scratch, bytes, x, sums, columns);
    return cub::DeviceScan::InclusiveSumByKey(scratch, bytes, keys, x, sums, rows * columns);
  });
}

cub_call cub_histogram(const float* x, int* counts, int count, int bins) {
  return with_scratch([=](void* scratch, std::size_t& bytes) {
    return cub::DeviceHistogram::HistogramEven(scratch, bytes, x, counts, bins + 1, 0.F, 1.F,
                                               count);
  });
}

}  // namespace bench
