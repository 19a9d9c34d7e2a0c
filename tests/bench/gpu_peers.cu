#include "gpu_peers.hpp"

#include <thrust/execution_policy.h>
#include <thrust/transform.h>

#include <stdexcept>

namespace bench {
namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

struct logloss {
  template <class T>
  __device__ T operator()(T t, T w) const {
    const T p = 1 / (1 + exp(-w));
    return -(t * log(p) + (1 - t) * log(1 - p));
  }
};

template <class T>
struct alignas(16) packet {
  T items[16 / sizeof(T)];
};

template <class T>
__global__ void logloss_kernel(const packet<T>* t, const packet<T>* w, packet<T>* loss,
                               long packets) {
  const long i = blockIdx.x * 256L + threadIdx.x;
  if (i >= packets) return;
  const packet<T> labels = t[i];
  packet<T> values = w[i];
  for (unsigned k = 0; k < 16 / sizeof(T); ++k)
    values.items[k] = logloss{}(labels.items[k], values.items[k]);
  loss[i] = values;
}

}  // namespace

/// `count` must fill whole packets.
template <class T>
void logloss_by_hand(const T* t, const T* w, T* loss, long count) {
  const long packets = count / static_cast<long>(16 / sizeof(T));
  logloss_kernel<<<static_cast<unsigned>((packets + 255) / 256), 256>>>(
      reinterpret_cast<const packet<T>*>(t), reinterpret_cast<const packet<T>*>(w),
      reinterpret_cast<packet<T>*>(loss), packets);
  check(cudaGetLastError());
}

template <class T>
void logloss_by_thrust(const T* t, const T* w, T* loss, long count) {
  thrust::transform(thrust::cuda::par_nosync, t, t + count, w, loss, logloss{});
}

void device_copy(const float* from, float* to, long count) {
  check(cudaMemcpyAsync(to, from, sizeof(float) * static_cast<std::size_t>(count),
                        cudaMemcpyDeviceToDevice));
}

template void logloss_by_hand(const float*, const float*, float*, long);
template void logloss_by_hand(const double*, const double*, double*, long);
template void logloss_by_thrust(const float*, const float*, float*, long);
template void logloss_by_thrust(const double*, const double*, double*, long);

}  // namespace bench
