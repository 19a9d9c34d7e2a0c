// The array: a shared handle to elements on one device.
#pragma once

#include <initializer_list>
#include <memory>
#include <vector>

#include "dotcast/dsl/array/braces.hpp"
#include "dotcast/dsl/array/no_elements.hpp"
#include "dotcast/dsl/array/views.hpp"
#include "dotcast/runtime/engines/copy.hpp"
#include "dotcast/runtime/io/format.hpp"

namespace dotcast {
namespace detail {

/// Defined with dc::eval. `otherwise` gives the device for an expression that reads no array.
template <class Build, class T, class E>
auto evaluate_as(const E& e, device (*otherwise)());

/// Defined with dc::assign.
template <class Build, class E, class... Arrays>
void assign_all(const E& e, const Arrays&... destinations);

/// Verbs deduce their arrays' ranks. nvcc would repeat a spelling such as `array<T, E::rank>`
/// wherever the user names that type, though a lambda in E may be out of scope there.
template <class T, std::size_t Rank>
array<T, Rank> allocate_array(const char* operation, const std::array<index, Rank>& shape,
                              device where) {
  std::shared_ptr<buffer> storage = allocate(operation, where, shape, sizeof(T));
  return make_array<T>(std::move(storage), row_major(shape));
}

template <class T, std::size_t Rank>
array<T, Rank> uploaded(const void* values, const std::array<index, Rank>& shape, device where) {
  auto result = allocate_array<T>("from", shape, where);
  upload(*access::storage(result), values, sizeof(T) * static_cast<std::size_t>(result.size()));
  return result;
}

}  // namespace detail

/// Copying an array shares its elements; dc::copy duplicates them. An `array<const T, Rank>` is
/// read-only.
template <class T, int Rank>
class array {
 public:
  using value_type = std::remove_const_t<T>;
  static constexpr int rank = Rank;
  static_assert(detail::element<value_type>,
                "dotcast: an array holds bool, integers, dc::half, dc::bfloat16, float, double, "
                "dc::complex, or structs that are trivially copyable and default-constructible.");

  /// Has no memory until another array is assigned to it.
  array() = default;

  array(typename detail::nested_list<value_type, Rank>::type list,
        dotcast::device where = default_device()) {
    const detail::braced_values<value_type, Rank> braced(list);
    *this = detail::uploaded<value_type>(braced.values.get(), braced.shape, where);
  }

  // g++ 12 tries the deduction guides for braces only if it sees a constructor of this form.
  template <class U>
    requires false
  array(std::initializer_list<U>);

  template <std::same_as<value_type> Writable>
    requires std::is_const_v<T>
  array(const array<Writable, Rank>& writable)
      : storage_(detail::access::storage(writable)), layout_(detail::access::positions(writable)) {}

  /// Evaluates `e`, converting as dc::assign does.
  template <class Sealed, class Build = detail::this_build>
  array(const expression<Sealed, Rank>& e)
      : array(detail::evaluate_as<Build, value_type>(e, default_device)) {}

  array(const array&) = default;
  array(array&&) noexcept = default;
  ~array() = default;

  /// A named array is rebound, as in Julia.
  array& operator=(const array&) & = default;
  array& operator=(array&&) & noexcept = default;

  /// A view is written in place: `a(2, dc::all) = e`.
  template <detail::broadcastable E, class Build = detail::this_build>
  array&& operator=(const E& e) && {  // NOLINT(misc-unconventional-assign-operator)
    detail::assign_all<Build>(e, *this);
    return std::move(*this);
  }

  const detail::shape_t<Rank>& shape() const { return layout_.shape; }
  /// In elements.
  const detail::shape_t<Rank>& strides() const { return layout_.strides; }
  index size() const { return detail::size_of(layout_.shape); }
  dotcast::device device() const { return storage_ ? storage_->where() : cpu; }

  /// The first element, in the device's memory, ready for work on the current stream.
  T* data() const {
    return storage_ ? reinterpret_cast<T*>(detail::acquire(*storage_)) + layout_.offset : nullptr;
  }

  template <class... Selectors>
  auto operator()(Selectors... selectors) const {
    return detail::select_from(*this, selectors...);
  }

  /// Waits, and reads one element.
  template <std::integral... Index>
  value_type at(Index... position) const {
    static_assert(sizeof...(Index) == Rank, "dotcast: at() needs one index for each axis.");
    const std::array<index, sizeof...(Index)> indices{static_cast<index>(position)...};
    detail::operand one = detail::operand_of(*this);
    one.layout = {{}, {}, detail::locate(layout_, indices)};
    value_type element{};
    detail::copy_to_host("at", one, &element);
    return element;
  }

  /// Waits, and reads all elements in row-major order.
  std::vector<value_type> to_vector() const {
    using stored = std::conditional_t<std::is_same_v<value_type, bool>, unsigned char, value_type>;
    std::vector<stored> elements = detail::host_vector<stored>(size());
    detail::copy_to_host("to_vector", detail::operand_of(*this), elements.data());
    if constexpr (std::is_same_v<value_type, bool>) {
      return {elements.begin(), elements.end()};
    } else {
      return elements;
    }
  }

  /// This array if it is on `where`, else a copy there.
  array to(dotcast::device where) const {
    if (where == device()) return *this;
    return array(detail::copy_to_device(detail::operand_of(*this), where),
                 detail::row_major(shape()));
  }

  detail::refused_iterator<value_type> begin() const { return {}; }
  detail::refused_iterator<value_type> end() const { return {}; }

  template <class Index>
  value_type& operator[](const Index& /*position*/) const {
    return *detail::refuse_subscript<value_type*, Index>();
  }

 private:
  friend detail::access;

  template <std::same_as<detail::layout<Rank>> Layout>
  array(std::shared_ptr<detail::buffer> storage, const Layout& layout)
      : storage_(std::move(storage)), layout_(layout) {}

  template <class Change>
  auto viewed(const Change& change) const {
    return detail::make_array<T>(storage_, change(layout_));
  }

  std::shared_ptr<detail::buffer> storage_;
  detail::layout<Rank> layout_;
};

template <class Sealed, int Rank>
array(expression<Sealed, Rank>) -> array<typename expression<Sealed, Rank>::value_type, Rank>;

template <detail::element T>
array(std::initializer_list<T>) -> array<T, 1>;

template <detail::element T>
array(std::initializer_list<std::initializer_list<T>>) -> array<T, 2>;

template <detail::number T, int Rank>
std::ostream& operator<<(std::ostream& out, const array<const T, Rank>& a) {
  detail::write_array(out, detail::operand_of(a));
  return out;
}

template <class T, int N, int Rank>
std::ostream& operator<<(std::ostream& out, const array<const vec<T, N>, Rank>& a) {
  return out << detail::numbers_of(a);
}

template <class T, int Rank>
  requires(!std::is_const_v<T>)
std::ostream& operator<<(std::ostream& out, const array<T, Rank>& a) {
  return out << array<const T, Rank>(a);
}

}  // namespace dotcast

namespace dotcast::detail {

template <class T, int Rank>
array<const T, Rank> read_only(const array<T, Rank>& a) {
  return a;
}

}  // namespace dotcast::detail
