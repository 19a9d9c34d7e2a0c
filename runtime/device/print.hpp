// dc::print. A line is packed into bytes where it is printed, and turned into text on the host.
#pragma once

#include <cstddef>
#include <cstring>
#include <span>
#include <type_traits>
#include <vector>

#include "dotcast/runtime/core/dtype.hpp"
#include "dotcast/runtime/device/fault.hpp"

namespace dotcast {
namespace detail {

/// Precedes each value, unless that is a number, which its dtype precedes.
enum class print_tag : unsigned char { text = 64, complex, list, end };

/// Writes packed lines to standard output, each in one piece.
void write_printed(std::span<const std::byte> lines, unsigned long long lines_dropped);

template <class T>
concept printable_list = requires(const T& values) {
  values.size();
  values[0];
};

/// With no `out`, only measures.
struct line_packer {
  std::byte* out = nullptr;
  std::size_t size = 0;

  template <class T>
  DOTCAST_HOST_DEVICE void put(T value) {
    if (out != nullptr) memcpy(out + size, &value, sizeof(T));
    size += sizeof(T);
  }

  template <class T>
  DOTCAST_HOST_DEVICE void pack_value(const T& value) {
    if constexpr (std::is_convertible_v<T, const char*>) {
      put(print_tag::text);
      for (const char* letter = value; *letter != 0; ++letter) put(*letter);
      put('\0');
    } else if constexpr (plain_real<T>) {
      put(dtype_of<T>);
      put(static_cast<type_of<dtype_of<T>>>(value));
    } else if constexpr (is_complex<T>) {
      put(print_tag::complex);
      pack_value(value.real());
      pack_value(value.imag());
    } else {
      static_assert(printable_list<T>,
                    "dotcast: dc::print takes numbers, text and spans. Print a struct's members.");
      put(print_tag::list);
      for (index i = 0; i < static_cast<index>(value.size()); ++i) pack_value(value[i]);
      put(print_tag::end);
    }
  }

  template <class... T>
  DOTCAST_HOST_DEVICE void pack_line(const T&... values) {
    (pack_value(values), ...);
    put(print_tag::end);
  }
};

#ifdef __CUDACC__
/// Room for a line in the channel, or null once that is full.
inline __device__ std::byte* reserve_line(std::size_t size) {
  channel& to_host = *current_context().to_host;
  const unsigned long long start = atomicAdd(&to_host.bytes_asked, size);
  if (start == 0) to_host.to_host->has_printed = 1;
  const bool fits = start + size <= print_capacity;
  atomicAdd(fits ? &to_host.bytes_kept : &to_host.lines_dropped, fits ? size : 1);
  return fits ? to_host.printed + start : nullptr;
}
#endif

}  // namespace detail

/// Prints one line from a direct function, with a value in place of each "{}".
template <class... T>
DOTCAST_HOST_DEVICE void print(const char* format, T... values) {
  detail::line_packer measured;
  measured.pack_line(format, values...);
#ifdef __CUDA_ARCH__
  if (std::byte* room = detail::reserve_line(measured.size)) {
    detail::line_packer{room}.pack_line(format, values...);
  }
#else
  std::vector<std::byte> line(measured.size);
  detail::line_packer{line.data()}.pack_line(format, values...);
  detail::write_printed(line, 0);
#endif
}

}  // namespace dotcast
