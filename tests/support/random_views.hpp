// Random views of a vector, together with a plain model of where their elements lie.
#pragma once

#include <algorithm>
#include <numeric>
#include <random>

#include "support/test.hpp"

using shape3 = std::array<dc::index, 3>;

class dice {
 public:
  explicit dice(unsigned seed) : engine_(seed) {}

  dc::index below(dc::index count) {
    return static_cast<dc::index>(engine_() % static_cast<unsigned>(count));
  }

  /// Lengths around those at which kernels change their ways.
  shape3 shape(dc::index largest_size) {
    constexpr dc::index choices[] = {1,  1,  2,  3,  4,  5,   7,   8,    12,   16,
                                     17, 31, 32, 33, 64, 100, 257, 1024, 2500, 9001};
    for (;;) {
      const shape3 picked{choices[below(20)], choices[below(20)], choices[below(20)]};
      if (picked[0] * picked[1] * picked[2] <= largest_size) return picked;
    }
  }

  shape3 order() {
    shape3 axes{0, 1, 2};
    if (below(2) == 0) std::ranges::shuffle(axes, engine_);
    return axes;
  }

  /// Small whole numbers, on which float arithmetic is exact.
  template <class T>
  std::vector<T> numbers(dc::index count, dc::index limit = 16) {
    std::vector<T> drawn(static_cast<std::size_t>(count));
    for (T& x : drawn) x = static_cast<T>(static_cast<int>(below(limit)));
    return drawn;
  }

 private:
  std::mt19937 engine_;
};

template <class Visit>
void for_each_index(const shape3& shape, Visit visit) {
  for (dc::index i = 0; i < shape[0]; ++i) {
    for (dc::index j = 0; j < shape[1]; ++j) {
      for (dc::index k = 0; k < shape[2]; ++k) visit(shape3{i, j, k});
    }
  }
}

template <class T>
struct modelled_view {
  dc::array<T, 3> view;
  dc::index offset = 0;
  shape3 strides{};

  std::size_t place_of(const shape3& at) const {
    return static_cast<std::size_t>(
        std::inner_product(at.begin(), at.end(), strides.begin(), offset));
  }
};

/// Enough elements for `random_view` to cut any view of `size` elements from.
inline dc::index room_for(dc::index size) { return 8 * size + 8; }

/// A view of `memory` that is shifted, permuted, stepped, reversed or stretched at random.
template <class T>
modelled_view<T> random_view(dice& roll, const dc::array<T, 1>& memory, shape3 shape,
                             bool may_stretch) {
  const bool is_plain = roll.below(3) == 0;
  const shape3 order = roll.order();
  shape3 steps{};
  shape3 whole{};
  for (std::size_t k = 0; k < 3; ++k) {
    if (may_stretch && roll.below(6) == 0) shape[k] = 1;
    steps[k] =
        is_plain ? 1 : std::array{1, 1, 1, 2, -1, -2}[static_cast<std::size_t>(roll.below(6))];
    whole[static_cast<std::size_t>(order[k])] = shape[k] * std::abs(steps[k]);
  }
  modelled_view<T> made;
  made.offset = is_plain ? 0 : roll.below(8);
  const auto block = dc::reshape(
      memory(dc::range(made.offset, made.offset + whole[0] * whole[1] * whole[2])), whole);
  const shape3 dense{whole[1] * whole[2], whole[2], 1};
  const auto cut = [&](std::size_t k) {
    const dc::index length = shape[k] * std::abs(steps[k]);
    const dc::index stride = dense[static_cast<std::size_t>(order[k])];
    made.strides[k] = shape[k] == 1 ? 0 : stride * steps[k];
    if (steps[k] < 0) made.offset += (length - 1) * stride;
    return steps[k] > 0 ? dc::range(0, length, steps[k]) : dc::range(length - 1, -1, steps[k]);
  };
  made.view = dc::permute(block, order)(cut(0), cut(1), cut(2));
  return made;
}
