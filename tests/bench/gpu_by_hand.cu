#include "gpu_by_hand.hpp"
#include "gpu_plain.hpp"

namespace bench {
namespace {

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
    values.items[k] = plain_logloss{}(labels.items[k], values.items[k]);
  loss[i] = values;
}

struct alignas(16) position {
  float along[coordinates];
};

__global__ void nearest_kernel(const float* __restrict__ points, const float* __restrict__ centres,
                               long* nearest, int point_count, int centre_count) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  if (i >= point_count) return;
  const position own = reinterpret_cast<const position*>(points)[i];
  float least = INFINITY;
  int best = 0;
  for (int c = 0; c < centre_count; ++c) {
    const position centre = reinterpret_cast<const position*>(centres)[c];
    float distance = 0;
    for (int k = 0; k < coordinates; ++k) {
      const float offset = own.along[k] - centre.along[k];
      distance += offset * offset;
    }
    best = distance < least ? c : best;
    least = fminf(least, distance);
  }
  nearest[i] = best;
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

void nearest_by_hand(const float* points, const float* centres, long* nearest, int point_count,
                     int centre_count) {
  nearest_kernel<<<(point_count + 255) / 256, 256>>>(points, centres, nearest, point_count,
                                                     centre_count);
  check(cudaGetLastError());
}

void device_copy(const float* from, float* to, long count) {
  check(cudaMemcpyAsync(to, from, sizeof(float) * static_cast<std::size_t>(count),
                        cudaMemcpyDeviceToDevice));
}

template void logloss_by_hand(const float*, const float*, float*, long);
template void logloss_by_hand(const double*, const double*, double*, long);

}  // namespace bench
