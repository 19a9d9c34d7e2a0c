// What the peers in plain CUDA and in CUB share.
#pragma once

#include <stdexcept>

namespace bench {

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

struct plain_logloss {
  template <class T>
  __device__ T operator()(T t, T w) const {
    const T p = 1 / (1 + exp(-w));
    return -(t * log(p) + (1 - t) * log(1 - p));
  }
};

}  // namespace bench
