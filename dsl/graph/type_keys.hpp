// Leads from a key in a constant graph back to its type, through a friend function.
#pragma once

#include <type_traits>

#include "dotcast/runtime/plan/graph.hpp"

namespace dotcast::detail {

/// Its address tells T from any other type.
template <class T>
inline constexpr char type_tag = 0;

#ifdef __CUDACC__
#pragma nv_diagnostic push
#pragma nv_diag_suppress 1301
#endif
#ifndef __clang__
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wnon-template-friend"
#endif
template <type_key Key>
struct key_slot {
  friend constexpr auto type_at(key_slot);
};
#ifndef __clang__
#pragma GCC diagnostic pop
#endif
#ifdef __CUDACC__
#pragma nv_diagnostic pop
#endif

template <class T>
struct keyed : key_slot<&type_tag<T>> {
  static constexpr type_key key = &type_tag<T>;
  friend constexpr auto type_at(key_slot<&type_tag<T>>) { return std::type_identity<T>{}; }
};

/// What reaches a kernel must be deduced from this. An alias would leak into nvcc's launch stub.
template <type_key Key>
inline constexpr auto keyed_type = type_at(key_slot<Key>{});

template <type_key Key>
using keyed_t = typename decltype(keyed_type<Key>)::type;

}  // namespace dotcast::detail
