// Logloss without dotcast, and the device copy that sets the floor.
#pragma once

namespace bench {

template <class T>
void logloss_by_hand(const T* t, const T* w, T* loss, long count);

template <class T>
void logloss_by_thrust(const T* t, const T* w, T* loss, long count);

void device_copy(const float* from, float* to, long count);

}  // namespace bench
