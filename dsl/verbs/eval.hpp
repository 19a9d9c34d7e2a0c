// dc::eval and dc::copy: computing an expression into new arrays.
#pragma once

#include "dotcast/dsl/array/array.hpp"
#include "dotcast/dsl/expression/broadcast.hpp"
#include "dotcast/dsl/expression/flatten.hpp"
#include "dotcast/runtime/engines/map.hpp"

namespace dotcast {
namespace detail {

template <class Outputs>
struct new_arrays;

template <class... T>
struct new_arrays<tuple<T...>> {
  /// `place(inputs)` gives the device.
  template <class Build, class E, std::size_t Rank, class Place>
  static std::tuple<array<T, Rank>...> from(const E& e, const std::array<index, Rank>& shape,
                                            const Place& place) {
    const auto& tree = tree_ref(e);
    const auto flat = flatten_tree<tuple<T...>>(tree);
    const device where = place(flat.reads);
    check_runnable("eval", where, Build::has_kernels);
    std::tuple<array<T, Rank>...> results{allocate_array<T>("eval", shape, where)...};
    const auto outputs =
        std::apply([](const auto&... each) { return std::array{operand_of(each)...}; }, results);
    run(make_map_job(flat.code, flat.as_producer("eval", shape), outputs), where);
    return results;
  }
};

template <class Build, class T, class E, class Place>
auto evaluate_placed(const E& e, const Place& place) {
  auto results =
      new_arrays<typename outputs_of<T>::type>::template from<Build>(e, e.shape(), place);
  if constexpr (is_tuple<T>) {
    return results;
  } else {
    return std::get<0>(std::move(results));
  }
}

template <class Build, class T, class E>
auto evaluate_as(const E& e, device (*otherwise)()) {
  return evaluate_placed<Build, T>(e, [otherwise](std::span<const operand> inputs) {
    return device_of_operands("eval", inputs, {}, otherwise);
  });
}

/// Generators run on `where` at once; what reads arrays runs beside them, and is then moved.
template <class Build, class E>
auto evaluate_on(const E& e, device where) {
  const auto place = [where](std::span<const operand> inputs) {
    const bool reads_arrays = std::ranges::any_of(inputs, &operand::storage);
    return reads_arrays || !Build::has_kernels ? common_device("to", inputs, {}, [] { return cpu; })
                                               : where;
  };
  return evaluate_placed<Build, value_t<E>>(e, place).to(where);
}

inline namespace DOTCAST_BUILD {

/// The device that `e` would be evaluated on.
template <class E>
device device_of(const E& e) {
  const auto& tree = tree_ref(e);
  return device_of_operands("eval", reads_of(tree), {}, default_device);
}

}  // namespace DOTCAST_BUILD
}  // namespace detail

inline namespace DOTCAST_BUILD {

/// A new row-major array with the elements of `e`; a std::tuple of arrays if those are tuples.
template <array_like E>
auto copy(const E& e) {
  using namespace detail;
  if constexpr (is_array<E>) {
    return make_array<value_t<E>>(copy_to_device(operand_of(e), e.device()), row_major(e.shape()));
  } else {
    return evaluate_as<this_build, value_t<E>>(e, default_device);
  }
}

/// The same as dc::copy, except that an array is returned as it is.
template <array_like E>
auto eval(const E& e) {
  if constexpr (detail::is_array<E>) {
    return e;
  } else {
    return dotcast::copy(e);
  }
}

/// A std::tuple of arrays of one shape, from one kernel.
template <array_like First, array_like Second, array_like... Rest>
auto eval(const First& first, const Second& second, const Rest&... rest) {
  detail::check_same_shape("eval", first.shape(), second.shape());
  (detail::check_same_shape("eval", first.shape(), rest.shape()), ...);
  return dotcast::copy(detail::broadcast_formula<detail::make_tuple_of>(first, second, rest...));
}

template <class Sealed, int Rank>
std::ostream& operator<<(std::ostream& out, const expression<Sealed, Rank>& e) {
  return out << dotcast::eval(e);
}

}  // namespace DOTCAST_BUILD
}  // namespace dotcast
