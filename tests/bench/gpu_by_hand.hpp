// Kernels in plain CUDA, and the device copy that sets the floor.
#pragma once

namespace bench {

template <class T>
void logloss_by_hand(const T* t, const T* w, T* loss, long count);

inline constexpr int coordinates = 16;

void nearest_by_hand(const float* points, const float* centres, long* nearest, int point_count,
                     int centre_count);

void device_copy(const float* from, float* to, long count);

}  // namespace bench
