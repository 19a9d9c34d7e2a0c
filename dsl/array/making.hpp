// dc::empty and dc::from: new arrays.
#pragma once

#include <vector>

#include "dotcast/dsl/array/array.hpp"

namespace dotcast {

inline namespace DOTCAST_BUILD {

/// A new array whose elements are not set.
template <detail::element T, std::size_t Rank = 0>
array<T, Rank> empty(const std::array<index, Rank>& shape, device where = default_device()) {
  return detail::allocate_array<T>("empty", shape, where);
}

template <detail::element T, std::size_t Rank>
array<T, Rank> empty(const detail::extent (&shape)[Rank], device where = default_device()) {
  return empty<T>(detail::to_shape(shape), where);
}

/// Copies values that are in row-major order.
template <class T, class Allocator, std::size_t Rank = 0>
  requires detail::element<detail::own_t<T>>
array<detail::own_t<T>, Rank> from(const std::vector<T, Allocator>& values,
                                   const std::array<index, Rank>& shape,
                                   device where = default_device()) {
  detail::check_count("from", static_cast<index>(values.size()), shape);
  if constexpr (std::is_same_v<T, bool>) {
    return detail::uploaded<bool>(std::vector<unsigned char>(values.begin(), values.end()).data(),
                                  shape, where);
  } else {
    return detail::uploaded<detail::own_t<T>>(values.data(), shape, where);
  }
}

template <class T, class Allocator, std::size_t Rank>
auto from(const std::vector<T, Allocator>& values, const detail::extent (&shape)[Rank],
          device where = default_device()) {
  return from(values, detail::to_shape(shape), where);
}

template <class T, class Allocator>
auto from(const std::vector<T, Allocator>& values, device where = default_device()) {
  return from(values, {values.size()}, where);
}

}  // namespace DOTCAST_BUILD
}  // namespace dotcast
