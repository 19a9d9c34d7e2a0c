// Exchanges arrays with PyTorch, JAX, CuPy and NumPy through DLPack, without a copy.
#pragma once

#include <dlpack/dlpack.h>

#include <cstdint>
#include <memory>
#include <string>

#include "dotcast/dotcast.hpp"
#include "dotcast/runtime/core/number_text.hpp"

namespace dotcast {
namespace detail {

template <number T>
constexpr DLDataType dlpack_type() {
  constexpr std::uint8_t bool_code = 6;  // Headers before DLPack 0.8 have no name for it.
  const auto code = is_complex<T>                 ? std::uint8_t{kDLComplex}
                    : std::is_same_v<T, bool>     ? bool_code
                    : std::is_same_v<T, bfloat16> ? std::uint8_t{kDLBfloat}
                    : floating_number<T>          ? std::uint8_t{kDLFloat}
                    : std::is_signed_v<T>         ? std::uint8_t{kDLInt}
                                                  : std::uint8_t{kDLUInt};
  return {code, 8 * sizeof(T), 1};
}

template <class T, int Rank>
struct exported {
  array<T, Rank> kept;
  shape_t<Rank> shape = kept.shape();
  shape_t<Rank> strides = kept.strides();
  DLManagedTensor tensor{};

  static void release(DLManagedTensor* tensor) {
    const std::unique_ptr<exported> self(static_cast<exported*>(tensor->manager_ctx));
    finish_work(self->kept.device());  // The consumer's kernels may be on any stream.
  }
};

inline device device_named(const DLDevice& where) {
  if (where.device_type == kDLCPU || where.device_type == kDLCUDAHost) return cpu;
  if (where.device_type == kDLCUDA) return gpu(where.device_id);
  throw device_error("dotcast::from_dlpack: the tensor's device type is " +
                     std::to_string(where.device_type) + ", which is neither the CPU nor CUDA.");
}

}  // namespace detail

/// A tensor that shares the array's memory, and keeps it until its deleter is called. The elements
/// are ready for work on the current stream.
template <detail::number T, int Rank>
  requires(!std::is_const_v<T>)
DLManagedTensor* to_dlpack(const array<T, Rank>& a) {
  T* const data = a.data();
  const bool is_on_gpu = a.device().is_gpu();
  auto* const holder = new detail::exported<T, Rank>{a};
  holder->tensor = {{data,
                     {is_on_gpu ? kDLCUDA : kDLCPU, is_on_gpu ? a.device().ordinal() : 0},
                     Rank,
                     detail::dlpack_type<T>(),
                     holder->shape.data(),
                     holder->strides.data(),
                     0},
                    holder,
                    detail::exported<T, Rank>::release};
  return &holder->tensor;
}

/// An array that shares the tensor's memory, and calls its deleter when the last view of it is
/// gone. If this throws, the tensor is still the caller's.
template <class T, int Rank>
  requires detail::number<std::remove_const_t<T>>
array<T, Rank> from_dlpack(DLManagedTensor* managed) {
  using element = std::remove_const_t<T>;
  if (managed == nullptr) throw device_error("dotcast::from_dlpack: the tensor is null.");
  const DLTensor& tensor = managed->dl_tensor;
  if (tensor.ndim != Rank) {
    throw shape_error("dotcast::from_dlpack: the tensor has rank " + std::to_string(tensor.ndim) +
                      ", but rank " + std::to_string(Rank) + " was asked for.");
  }
  constexpr DLDataType wanted = detail::dlpack_type<element>();
  if (tensor.dtype.code != wanted.code || tensor.dtype.bits != wanted.bits ||
      tensor.dtype.lanes != 1) {
    throw domain_error("dotcast::from_dlpack: the tensor has type code " +
                       std::to_string(tensor.dtype.code) + " and " +
                       std::to_string(tensor.dtype.bits) + " bits, so it does not hold " +
                       detail::name_of(detail::element_type_of<element>) + ".");
  }

  detail::shape_t<Rank> shape{};
  std::copy_n(tensor.shape, Rank, shape.begin());
  detail::check_shape("from_dlpack", shape, sizeof(T));
  detail::shape_t<Rank> strides = detail::row_major(shape).strides;
  if (tensor.strides != nullptr) std::copy_n(tensor.strides, Rank, strides.begin());

  struct ownership {
    DLManagedTensor* tensor = nullptr;
    ~ownership() {
      if (tensor != nullptr && tensor->deleter != nullptr) tensor->deleter(tensor);
    }
  };
  const auto owner = std::make_shared<ownership>();
  T* const data = reinterpret_cast<T*>(static_cast<char*>(tensor.data) + tensor.byte_offset);
  array<T, Rank> shared = wrap(data, shape, detail::device_named(tensor.device), strides, owner);
  owner->tensor = managed;
  return shared;
}

}  // namespace dotcast
