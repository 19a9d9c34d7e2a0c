// Arrays over memory that the user already has.
#pragma once

#include <memory>

#include "dotcast/dsl/array/array.hpp"

namespace dotcast {
namespace detail {

template <class T>
using wrapped_t =
    std::conditional_t<std::is_const_v<T>, const own_t<std::remove_const_t<T>>, own_t<T>>;

}  // namespace detail

/// An array over `data`, without a copy. Strides count elements. The array keeps `owner` alive;
/// without one, the memory must outlive the array and the work on it.
template <class T, std::size_t Rank = 0>
array<detail::wrapped_t<T>, Rank> wrap(T* data, const std::array<index, Rank>& shape, device where,
                                       const std::type_identity_t<std::array<index, Rank>>& strides,
                                       std::shared_ptr<const void> owner = {}) {
  using element = detail::wrapped_t<T>;
  return detail::make_array<element>(
      detail::borrow(where, data, shape, sizeof(T), alignof(element), std::move(owner)),
      detail::layout<Rank>{shape, strides});
}

/// The same, for elements in row-major order, with or without an owner.
template <class T, std::size_t Rank = 0, std::convertible_to<std::shared_ptr<const void>>... Owner>
auto wrap(T* data, const std::array<index, Rank>& shape, device where, Owner... owner) {
  detail::check_shape("wrap", shape, sizeof(T));
  return wrap(data, shape, where, detail::row_major(shape).strides, std::move(owner)...);
}

template <class T, std::size_t Rank, std::convertible_to<std::shared_ptr<const void>>... Owner>
auto wrap(T* data, const detail::extent (&shape)[Rank], device where, Owner... owner) {
  return wrap(data, detail::to_shape(shape), where, std::move(owner)...);
}

template <class T, std::size_t Rank>
auto wrap(T* data, const detail::extent (&shape)[Rank], device where,
          const detail::extent (&strides)[Rank], std::shared_ptr<const void> owner = {}) {
  return wrap(data, detail::to_shape(shape), where, detail::to_shape(strides), std::move(owner));
}

}  // namespace dotcast
