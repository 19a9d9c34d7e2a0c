// An array of three axes on the host, and the views of one as plain loops.
#pragma once

#include "support/random_views.hpp"

struct modelled {
  shape3 shape;
  list elements;

  template <class Element>
  static modelled of(const shape3& shape, const Element& element) {
    modelled made{shape, {}};
    for_each_index(shape, [&](const shape3& at) { made.elements.push_back(element(at)); });
    return made;
  }

  /// It stretches.
  double operator()(const shape3& at) const {
    dc::index place = 0;
    for (std::size_t k = 0; k < 3; ++k) place = place * shape[k] + (shape[k] == 1 ? 0 : at[k]);
    return elements[static_cast<std::size_t>(place)];
  }

  /// Where a walk from 0 to `position` ends, if it wraps, stops or turns at the ends of an axis.
  static dc::index walked(dc::index position, dc::index length, dc::detail::boundary beyond) {
    const dc::index repeats_the_end = beyond == dc::symmetric ? 1 : 0;
    if (beyond == dc::edge || length == 1) return std::clamp<dc::index>(position, 0, length - 1);
    while (position < 0 || position >= length) {
      if (beyond == dc::periodic) {
        position += position < 0 ? length : -length;
      } else {
        position = position < 0 ? -position - repeats_the_end
                                : 2 * (length - 1) + repeats_the_end - position;
      }
    }
    return position;
  }

  /// `count` positions from `first` on.
  template <class Boundary>
  modelled cut(dc::index first, dc::index count, dc::index axis, Boundary beyond) const {
    const auto k = static_cast<std::size_t>(axis);
    shape3 wider = shape;
    wider[k] = count;
    return of(wider, [&](shape3 at) -> double {
      at[k] += first;
      if constexpr (std::is_arithmetic_v<Boundary>) {
        if (at[k] < 0 || at[k] >= shape[k]) return beyond;
      } else {
        at[k] = walked(at[k], shape[k], beyond);
      }
      return (*this)(at);
    });
  }

  template <class Boundary>
  modelled shift(dc::index by, dc::index axis, Boundary beyond) const {
    return cut(-by, shape[static_cast<std::size_t>(axis)], axis, beyond);
  }

  template <class Boundary>
  modelled pad(dc::index before, dc::index after, dc::index axis, Boundary beyond) const {
    return cut(-before, before + shape[static_cast<std::size_t>(axis)] + after, axis, beyond);
  }

  modelled concatenate(dc::index axis, const modelled& later) const {
    const auto k = static_cast<std::size_t>(axis);
    const modelled front = pad(0, later.shape[k], axis, 0);
    return front + later.pad(shape[k], 0, axis, 0);
  }

  modelled permute(const shape3& order) const {
    return of(picked(shape, order), [&](const shape3& at) {
      shape3 from{};
      for (std::size_t k = 0; k < 3; ++k) from[static_cast<std::size_t>(order[k])] = at[k];
      return (*this)(from);
    });
  }

  /// Every `step`-th along the last axis, backwards from the end if that is negative.
  modelled stepped(dc::index step) const {
    const dc::index length = (shape[2] + std::abs(step) - 1) / std::abs(step);
    return of({shape[0], shape[1], length}, [&](shape3 at) {
      at[2] = at[2] * step + (step < 0 ? shape[2] - 1 : 0);
      return (*this)(at);
    });
  }

  friend modelled operator+(const modelled& a, const modelled& b) {
    shape3 both{};
    for (std::size_t k = 0; k < 3; ++k) both[k] = a.shape[k] == 1 ? b.shape[k] : a.shape[k];
    return of(both, [&](const shape3& at) { return a(at) + b(at); });
  }

 private:
  static shape3 picked(const shape3& from, const shape3& order) {
    shape3 to{};
    for (std::size_t k = 0; k < 3; ++k) to[k] = from[static_cast<std::size_t>(order[k])];
    return to;
  }
};

template <class E>
modelled model_of(const E& e) {
  return {e.shape(), values(e)};
}

template <class E>
void check_model(const E& e, const modelled& expected) {
  REQUIRE(e.shape() == expected.shape);
  check_close(values(e), expected.elements, 0);
}

inline dc::detail::boundary any_boundary(dice& roll) {
  return std::array{dc::periodic, dc::edge, dc::reflect,
                    dc::symmetric}[static_cast<std::size_t>(roll.below(4))];
}
