// Leads from a constant back to a type, through a friend function.
#pragma once

#include <type_traits>

namespace dotcast::detail {

#ifdef __CUDACC__
#pragma nv_diagnostic push
#pragma nv_diag_suppress 1301
#endif
#ifndef __clang__
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wnon-template-friend"
#endif
template <auto Key>
struct key_slot {
  friend constexpr auto type_at(key_slot);
};
#ifndef __clang__
#pragma GCC diagnostic pop
#endif
#ifdef __CUDACC__
#pragma nv_diagnostic pop
#endif

/// Once this is instantiated, `Key` stands for T.
template <auto Key, class T>
struct key_definition : key_slot<Key> {
  friend constexpr auto type_at(key_slot<Key>) { return std::type_identity<T>{}; }
};

/// What reaches a kernel must be deduced from this. An alias would leak into nvcc's launch stub.
template <auto Key>
inline constexpr auto keyed_type = type_at(key_slot<Key>{});

template <auto Key>
using keyed_t = typename decltype(type_at(key_slot<Key>{}))::type;

using type_key = const char*;

template <class T>
inline constexpr char type_tag = 0;

/// A key that any type has: the address of its tag.
template <class T>
struct keyed : key_definition<&type_tag<T>, T> {
  static constexpr type_key key = &type_tag<T>;
};

}  // namespace dotcast::detail
