// What a function of whole arrays meets if it is broadcast or differentiated without dc::fuse.
#pragma once

#include "dotcast/dsl/trace/traced.hpp"

namespace dotcast {

#define DOTCAST_NEEDS_ARRAYS(name)                                                         \
  template <class T, class... Rest>                                                        \
  constexpr traced<T> name(const traced<T>& x, const Rest&... /*rest*/) {                  \
    static_assert(detail::never<T>,                                                        \
                  "dotcast: this lambda is traced on single elements, but works on whole " \
                  "arrays. Wrap it in dc::fuse, as in dc::grad(dc::fuse(f)).");            \
    return x;                                                                              \
  }
DOTCAST_NEEDS_ARRAYS(sum)
DOTCAST_NEEDS_ARRAYS(prod)
DOTCAST_NEEDS_ARRAYS(mean)
DOTCAST_NEEDS_ARRAYS(var)
DOTCAST_NEEDS_ARRAYS(stddev)
DOTCAST_NEEDS_ARRAYS(minimum)
DOTCAST_NEEDS_ARRAYS(maximum)
DOTCAST_NEEDS_ARRAYS(logsumexp)
DOTCAST_NEEDS_ARRAYS(cumsum)
DOTCAST_NEEDS_ARRAYS(cumprod)
DOTCAST_NEEDS_ARRAYS(gather)
DOTCAST_NEEDS_ARRAYS(row)
DOTCAST_NEEDS_ARRAYS(transpose)
DOTCAST_NEEDS_ARRAYS(roll)
DOTCAST_NEEDS_ARRAYS(diff)
#undef DOTCAST_NEEDS_ARRAYS

}  // namespace dotcast
