// Exchanges arrays with PyTorch, JAX, CuPy and NumPy through DLPack, without a copy.
#pragma once

#include <dlpack/dlpack.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <string>

#include "dotcast/dotcast.hpp"
#include "dotcast/runtime/core/number_text.hpp"

#ifndef DLPACK_MAJOR_VERSION
// Debian 12 and Ubuntu 24.04 have an older header. This is the layout that DLPack 1.x fixes.
// NOLINTBEGIN(readability-identifier-naming)
struct DLPackVersion {
  std::uint32_t major, minor;
};

struct DLManagedTensorVersioned {
  DLPackVersion version;
  void* manager_ctx;
  void (*deleter)(DLManagedTensorVersioned* self);
  std::uint64_t flags;
  DLTensor dl_tensor;
};
// NOLINTEND(readability-identifier-naming)
#endif

namespace dotcast {
namespace detail {

inline constexpr DLPackVersion dlpack_version{1, 0};
inline constexpr std::uint64_t dlpack_read_only = 1, dlpack_is_copied = 2;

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
bool runs_backwards(const array<T, Rank>& a) {
  for (std::size_t axis = 0; axis < a.shape().size(); ++axis) {
    if (a.strides()[axis] < 0 && a.shape()[axis] > 1) return a.size() > 0;
  }
  return false;
}

/// What a tensor points to. PyTorch aborts on a negative stride, so none is given out.
template <class Managed, class T, int Rank>
struct exported {
  array<T, Rank> kept;
  shape_t<Rank> shape = kept.shape();
  shape_t<Rank> strides = kept.strides();
  Managed tensor{};

  static Managed* from(const array<T, Rank>& a) {
    using element = std::remove_const_t<T>;
    const device where = a.device();
    std::unique_ptr<exported> self(
        new exported{runs_backwards(a)
                         ? make_array<T>(copy_to_device(operand_of(a), where), row_major(a.shape()))
                         : a});
    for (index& stride : self->strides) stride = std::abs(stride);
    self->tensor.dl_tensor = {const_cast<element*>(self->kept.data()),
                              {where.is_gpu() ? kDLCUDA : kDLCPU, std::max(where.ordinal(), 0)},
                              Rank,
                              dlpack_type<element>(),
                              self->shape.data(),
                              self->strides.data(),
                              0};
    self->tensor.manager_ctx = self.get();
    self->tensor.deleter = release;
    return &self.release()->tensor;
  }

  static void release(Managed* tensor) {
    std::unique_ptr<exported> self(static_cast<exported*>(tensor->manager_ctx));
    const device where = self->kept.device();
    release_when_idle(where, std::move(self));  // The consumer's kernels may be on any stream.
  }
};

inline device device_named(const DLDevice& where) {
  if (where.device_type == kDLCPU || where.device_type == kDLCUDAHost) return cpu;
  if (where.device_type == kDLCUDA || where.device_type == kDLCUDAManaged)
    return gpu(where.device_id);
  throw device_error("dotcast::from_dlpack: the tensor's device type is " +
                     std::to_string(where.device_type) + ", which is neither the CPU nor CUDA.");
}

template <class T, int Rank, class Managed>
array<T, Rank> imported(Managed* managed) {
  using element = std::remove_const_t<T>;
  if (managed == nullptr) throw device_error("dotcast::from_dlpack: the tensor is null.");
  const DLTensor& tensor = managed->dl_tensor;
  if (tensor.ndim != Rank) {
    throw shape_error("dotcast::from_dlpack: the tensor has rank " + std::to_string(tensor.ndim) +
                      ", but rank " + std::to_string(Rank) + " was asked for.");
  }
  constexpr DLDataType wanted = dlpack_type<element>();
  if (tensor.dtype.code != wanted.code || tensor.dtype.bits != wanted.bits ||
      tensor.dtype.lanes != 1) {
    throw domain_error("dotcast::from_dlpack: the tensor has type code " +
                       std::to_string(tensor.dtype.code) + " and " +
                       std::to_string(tensor.dtype.bits) + " bits, so it does not hold " +
                       name_of(element_type_of<element>) + ".");
  }

  shape_t<Rank> shape{};
  std::copy_n(tensor.shape, Rank, shape.begin());
  check_shape("from_dlpack", shape, sizeof(T));
  shape_t<Rank> strides = row_major(shape).strides;
  if (tensor.strides != nullptr) std::copy_n(tensor.strides, Rank, strides.begin());

  struct ownership {
    Managed* tensor = nullptr;
    ~ownership() {
      if (tensor != nullptr && tensor->deleter != nullptr) tensor->deleter(tensor);
    }
  };
  const auto owner = std::make_shared<ownership>();
  T* const data = reinterpret_cast<T*>(static_cast<char*>(tensor.data) + tensor.byte_offset);
  array<T, Rank> shared = wrap(data, shape, device_named(tensor.device), strides, owner);
  owner->tensor = managed;
  return shared;
}

}  // namespace detail

/// A tensor that shares the array's memory, and keeps it until its deleter is called. The elements
/// are ready for work on the current stream. A reversed view is copied.
template <detail::number T, int Rank>
  requires(!std::is_const_v<T>)
DLManagedTensor* to_dlpack(const array<T, Rank>& a) {
  return detail::exported<DLManagedTensor, T, Rank>::from(a);
}

/// The same in the form of DLPack 1.x, which says whether the consumer may write.
template <class T, int Rank>
  requires detail::number<std::remove_const_t<T>>
DLManagedTensorVersioned* to_dlpack_versioned(const array<T, Rank>& a) {
  auto* const tensor = detail::exported<DLManagedTensorVersioned, T, Rank>::from(a);
  tensor->version = detail::dlpack_version;
  tensor->flags = (std::is_const_v<T> ? detail::dlpack_read_only : 0) |
                  (detail::runs_backwards(a) ? detail::dlpack_is_copied : 0);
  return tensor;
}

/// An array that shares the tensor's memory, and calls its deleter when the last view of it is
/// gone. If this throws, the tensor is still the caller's.
template <class T, int Rank>
  requires detail::number<std::remove_const_t<T>>
array<T, Rank> from_dlpack(DLManagedTensor* managed) {
  return detail::imported<T, Rank>(managed);
}

/// The same for DLPack 1.x. A read-only tensor needs a const `T`.
template <class T, int Rank, std::same_as<DLManagedTensorVersioned> Versioned>
  requires detail::number<std::remove_const_t<T>>
array<T, Rank> from_dlpack(Versioned* managed) {
  if (managed != nullptr && managed->version.major != detail::dlpack_version.major) {
    throw domain_error("dotcast::from_dlpack: the tensor is of DLPack " +
                       std::to_string(managed->version.major) +
                       ". Ask its producer for max_version=(1, 0).");
  }
  if (managed != nullptr && (managed->flags & detail::dlpack_read_only) != 0 &&
      !std::is_const_v<T>) {
    throw domain_error(
        "dotcast::from_dlpack: the tensor is read-only. Ask for const elements, as in "
        "from_dlpack<const float, 2>, and use dc::copy for an array to write to.");
  }
  return detail::imported<T, Rank>(managed);
}

}  // namespace dotcast
