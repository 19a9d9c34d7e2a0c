// Short names for kernels.
//
// CUDA's launch takes about 2 ns for each letter of a kernel's mangled name, and a name that spells
// out a program has a thousand: half as much again as the launch itself. So the kernel is named by
// a fingerprint of its code, and a friend function leads back from that to the type.
#pragma once

#include <cstdint>
#include <type_traits>

#include "dotcast/runtime/core/type_keys.hpp"
#include "dotcast/runtime/plan/fused.hpp"

namespace dotcast::detail {

/// Mere bytes, because nvcc's launch stub needs this type before the friend is defined.
template <std::uint64_t Fingerprint, std::size_t Bytes>
struct named {
  alignas(8) char bytes[Bytes];
};

template <std::uint64_t Fingerprint, std::size_t Bytes>
DOTCAST_KERNEL_PART const auto& in_full(const named<Fingerprint, Bytes>& code) {
  return reinterpret_cast<const keyed_t<Fingerprint>&>(code);
}

template <class Function, class... Readers>
DOTCAST_KERNEL_PART const auto& in_full(const fused<Function, Readers...>& code) {
  return code;
}

/// What a kernel takes `code` as: a short name, if its function has a fingerprint that tells all of
/// its type.
template <class Function, class... Readers>
auto shortened(const fused<Function, Readers...>& code) {
  if constexpr ((std::is_same_v<Readers, memory_reader<typename Readers::element>> && ...) &&
                Function::fingerprint != 0) {
    [[maybe_unused]] const key_definition<Function::fingerprint, fused<Function, Readers...>>
        defines_name{};
    return named<Function::fingerprint, sizeof(code)>{};
  } else {
    return code;
  }
}

}  // namespace dotcast::detail
