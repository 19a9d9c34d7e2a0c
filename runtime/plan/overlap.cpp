#include "dotcast/runtime/plan/overlap.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>

namespace dotcast::detail {
namespace {

struct byte_range {
  index first, last;
};

index address_of(const operand& array) {
  return reinterpret_cast<std::intptr_t>(array.data()) + array.layout.offset * array.element.size;
}

byte_range bytes_spanned(const operand& array) {
  byte_range range{address_of(array), address_of(array) + array.element.size - 1};
  for (std::size_t axis = 0; axis < array.layout.shape.size(); ++axis) {
    const index reach = (array.layout.shape[axis] - 1) * array.layout.strides[axis];
    (reach < 0 ? range.first : range.last) += reach * array.element.size;
  }
  return range;
}

/// Searches for whole numbers 0 <= x_i <= most_i whose sum of stride_i x_i is a given total.
class stride_equation {
 public:
  void add(const operand& array) {
    add(1, array.element.size - 1);
    for (std::size_t axis = 0; axis < array.layout.shape.size(); ++axis) {
      add(std::abs(array.layout.strides[axis]) * array.element.size, array.layout.shape[axis] - 1);
    }
  }

  bool may_reach(index total) {
    std::sort(terms_, terms_ + count_, [](term a, term b) { return a.stride < b.stride; });
    return search(count_, total);
  }

 private:
  struct term {
    index stride, most;
  };

  void add(index stride, index most) {
    if (stride == 0 || most == 0) return;
    term* same = std::find_if(terms_, terms_ + count_, [=](term t) { return t.stride == stride; });
    if (same == terms_ + count_) terms_[count_++] = {stride, 0};
    same->most += most;
  }

  bool search(int count, index total) {
    if (count == 0) return total == 0;
    if (--budget_ < 0) return true;
    // The smallest terms fill [0, slack]; the others reach only multiples of their divisor.
    const index slack = terms_[0].stride == 1 ? terms_[0].most : 0;
    index divisor = 0;
    for (int i = slack > 0 ? 1 : 0; i < count; ++i) divisor = std::gcd(divisor, terms_[i].stride);
    if (divisor > 0 && total % divisor > slack) return false;

    index rest = 0;
    for (int i = 0; i + 1 < count; ++i) rest += terms_[i].stride * terms_[i].most;
    const term largest = terms_[count - 1];
    const index least = total > rest ? divide_up(total - rest, largest.stride) : 0;
    for (index x = std::min(largest.most, total / largest.stride); x >= least; --x) {
      if (search(count - 1, total - x * largest.stride)) return true;
    }
    return false;
  }

  term terms_[2 * max_rank + 1] = {};
  int count_ = 0;
  int budget_ = 10'000;
};

bool is_same_view(const operand& input, const operand& output) {
  if (address_of(input) != address_of(output) || input.element.size != output.element.size) {
    return false;
  }
  for (std::size_t axis = 0; axis < output.layout.shape.size(); ++axis) {
    if (input.layout.stride(axis) != output.layout.stride(axis)) return false;
  }
  return true;
}

/// Buffers that dotcast allocated never overlap each other.
bool may_reach_into(const operand& input, const operand& output) {
  return input.storage == output.storage || input.storage->is_borrowed() ||
         output.storage->is_borrowed();
}

}  // namespace

bool may_share_memory(const operand& a, const operand& b) {
  if (!may_reach_into(a, b)) return false;
  if (size_of(a.layout.shape) == 0 || size_of(b.layout.shape) == 0) return false;
  const byte_range of_a = bytes_spanned(a);
  const byte_range of_b = bytes_spanned(b);
  if (of_a.last < of_b.first || of_b.last < of_a.first) return false;
  // A byte counted up from a's first is one counted down from b's last.
  stride_equation equation;
  equation.add(a);
  equation.add(b);
  return equation.may_reach(of_b.last - of_a.first);
}

bool repeats_elements(const layout_view& layout) {
  // No element repeats if each axis steps over everything that the finer axes reach.
  for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
    if (layout.shape[axis] <= 1) continue;
    const index stride = std::abs(layout.strides[axis]);
    index reach = 0;
    for (std::size_t other = 0; other < layout.shape.size(); ++other) {
      const index finer = std::abs(layout.stride(other));
      if (other != axis && finer <= stride) reach += finer * (layout.shape[other] - 1);
    }
    if (stride <= reach) return true;
  }
  return false;
}

bool needs_temporary(std::span<const operand> inputs, const operand& output) {
  return std::ranges::any_of(inputs, [&](const operand& input) {
    if (input.storage == nullptr) return false;
    if (!may_reach_into(input, output)) return false;
    // Rows and gathers read far from their own offsets.
    if (input.is_table || !input.is_plain_memory()) return true;
    return !is_same_view(input, output) && may_share_memory(input, output);
  });
}

}  // namespace dotcast::detail
