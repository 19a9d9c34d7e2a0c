// A span as a traced function sees it. A read has no effect unless the result depends on it.
#pragma once

#include "dotcast/dsl/array/span.hpp"
#include "dotcast/dsl/trace/traced_parts.hpp"

namespace dotcast::detail {

template <class T>
concept traced_position = position<T> || traced_index<T>;

template <class T, int Rank>
struct traced_span {
  using value_type = traced_t<T>;
  static constexpr int rank = Rank;

  traced<std::uint64_t> address;
  vec<traced<index>, Rank> lengths, strides;
  /// The element of the result that this serves.
  traced<index> element;
  /// False for a slice at a bad index.
  traced<bool> is_inside;

  constexpr traced<index> size() const { return lengths[0]; }

  constexpr traced<index> size(int axis) const {
    return axis >= Rank || axis < -Rank ? traced<index>(1) : lengths[(axis + Rank) % Rank];
  }

  /// An element, or a span if some selector is dc::all.
  template <class... Selectors>
    requires(sizeof...(Selectors) == Rank)
  constexpr auto operator()(const Selectors&... selectors) const {
    static_assert(((traced_position<Selectors> || std::is_same_v<Selectors, all_t>) && ...),
                  "dotcast: a traced function indexes a span with integers and dc::all. For a "
                  "range, add its start to the index.");
    constexpr int kept = (0 + ... + (traced_position<Selectors> ? 0 : 1));
    traced_span<T, (kept > 0 ? kept : 1)> taken{address, {}, {}, element, is_inside};
    int axis = 0;
    int next = 0;
    (select(selectors, axis++, taken, next), ...);
    if constexpr (kept > 0) {
      return taken;
    } else {
      return presented(taken.first());
    }
  }

  /// An element, or in a span of more axes, a slice.
  template <traced_position Position>
  constexpr auto operator[](const Position& at) const {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return (*this)(at, same_for<all_t, I>{}...);
    }(std::make_index_sequence<Rank - 1>{});
  }

  constexpr const value_type* begin() const {
    static_assert(never<T>,
                  "dotcast: the length of a span is not known while it is traced. Write "
                  "dc::for_loop(s.size(), state, body), and read s[i] in the body.");
    return nullptr;
  }
  constexpr const value_type* end() const { return nullptr; }

  /// What lies at `address`.
  constexpr value_type first() const {
    static_assert(of_one_number<T>,
                  "dotcast: a traced function reads spans of numbers, vecs and struct templates "
                  "of one number type. For other elements, write a DOTCAST_FN.");
    using each = std::conditional_t<of_one_number<T>, number_in_t<T>, float>;
    return from_parts<value_type>([&](int part, dtype type) {
      const auto at =
          part == 0 ? address : address + static_cast<std::uint64_t>(part) * sizeof(each);
      return record_op(op::fetch, type, &at.recorded, &is_inside.recorded, nullptr,
                       source(static_cast<int>(dtype_of<each>)));
    });
  }

 private:
  template <class Selector, class Taken>
  constexpr void select(const Selector& selector, int axis, Taken& taken, int& next) const {
    if constexpr (traced_position<Selector>) {
      traced<index> wanted;
      if constexpr (std::is_same_v<Selector, end_t>) {
        wanted = lengths[axis] + static_cast<index>(selector);
      } else {
        wanted = traced<index>(selector);
      }
      taken.address = taken.address + wanted * strides[axis] * index{sizeof(T)};
      taken.is_inside =
          both(taken.is_inside, is_within(fault_kind::span_index, wanted, lengths[axis], element));
    } else {
      taken.lengths[next] = lengths[axis];
      taken.strides[next++] = strides[axis];
    }
  }
};

template <class X>
constexpr X serving(X x, [[maybe_unused]] const traced<index>& element) {
  if constexpr (is_span<element_t<X>>) x.element = element;
  return x;
}

template <class T, int Rank>
struct compound<traced_span<T, Rank>> {
  using axes = vec<traced<index>, Rank>;
  using members = type_list<traced<std::uint64_t>, axes, axes, traced<index>, traced<bool>>;
  template <template <class> class>
  using mapped = span<T, Rank>;

  template <std::size_t I>
  DOTCAST_INLINE static constexpr auto member(const traced_span<T, Rank>& s) {
    return at<I>(tuple(s.address, s.lengths, s.strides, s.element, s.is_inside));
  }
};

template <class T, int Rank>
struct compound<span<T, Rank>> {
  using axes = vec<index, Rank>;
  using members = type_list<std::uint64_t, axes, axes, index, bool>;
  template <template <class> class>
  using mapped = span<T, Rank>;

  template <std::size_t I>
  DOTCAST_INLINE static auto member(const span<T, Rank>& s) {
    const window<T, Rank>& own = s.window_;
    return at<I>(tuple(reinterpret_cast<std::uint64_t>(own.data), bits_as<axes>(own.lengths),
                       bits_as<axes>(own.strides), own.element, true));
  }

  DOTCAST_INLINE static span<T, Rank> make(std::uint64_t address, const axes& lengths,
                                           const axes& strides, index element, bool is_inside) {
    using numbers = pack<index, Rank>;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a program has no pointers.
    return span<T, Rank>({reinterpret_cast<const T*>(address),
                          is_inside ? bits_as<numbers>(lengths) : numbers{},
                          bits_as<numbers>(strides), element});
  }
};

template <class T, int Rank>
struct traced_of<span<T, Rank>> {
  using type = traced_span<T, Rank>;
};

/// So that a scalar does not widen a span's numbers.
template <class T, int Rank>
struct made_of<traced_span<T, Rank>> {
  using number = number_in_t<traced_t<T>>;
};

}  // namespace dotcast::detail
