// Pass: dc::fast. Marks each float instruction that has an approximate form.
#pragma once

#include "dotcast/dsl/transform/pass.hpp"

namespace dotcast::detail {

template <class T>
struct fast_rule {
  tape& program;

  constexpr value_id operator()(const instruction& step) const {
    program.approximates = true;
    return program.emit(step);
  }
};

}  // namespace dotcast::detail
