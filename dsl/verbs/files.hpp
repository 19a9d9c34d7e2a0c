// dc::load and dc::save, for NumPy's .npy files.
#pragma once

#include <string>

#include "dotcast/dsl/expression/vec_views.hpp"
#include "dotcast/dsl/verbs/eval.hpp"
#include "dotcast/runtime/io/npy.hpp"

namespace dotcast {
inline namespace DOTCAST_BUILD {

/// Converts the file's elements to T, and refuses one that does not fit.
template <detail::number T, int Rank>
array<T, Rank> load(const std::string& path, device where = default_device()) {
  detail::shape_t<Rank> shape{};
  auto storage = detail::load_npy(path, detail::element_type_of<T>, shape, where);
  return detail::make_array<T>(std::move(storage), detail::row_major(shape));
}

/// Takes the file's last axis as vecs.
template <class T, int Rank>
  requires detail::is_vec<T>
array<T, Rank> load(const std::string& path, device where = default_device()) {
  return as_vectors<T::size()>(load<typename T::value_type, Rank + 1>(path, where));
}

/// Replaces the file in one step, so that a failure leaves the old one whole.
template <array_like E>
  requires detail::number<detail::value_t<E>>
void save(const std::string& path, const E& e) {
  static_assert(!std::is_same_v<detail::value_t<E>, bfloat16>,
                "dotcast: NumPy has no bfloat16. Save dc::cast<float>(e), which loses nothing.");
  const auto values = dotcast::eval(e);
  detail::save_npy(path, detail::operand_of(values));
}

/// Vecs become a last axis.
template <detail::vec_array E>
void save(const std::string& path, const E& e) {
  save(path, components(dotcast::eval(e)));
}

}  // namespace DOTCAST_BUILD
}  // namespace dotcast
