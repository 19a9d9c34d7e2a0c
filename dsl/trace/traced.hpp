// The stand-in that a traced function is called with. Operations on it are recorded.
#pragma once

#include <limits>
#include <type_traits>

#include "dotcast/dsl/ir/value.hpp"
#include "dotcast/dsl/trace/path.hpp"
#include "dotcast/dsl/trace/promotion.hpp"
#include "dotcast/runtime/math/bits.hpp"

// Formulas are shared by tracers and device code, so nvcc wants tracers callable from both. They
// only ever run in the compiler. This marks the few functions that pass on to the tape.
#ifdef __CUDACC__
#define DOTCAST_CALLS_TAPE _Pragma("nv_exec_check_disable")
#else
#define DOTCAST_CALLS_TAPE
#endif

namespace dotcast {
namespace detail {

void this_literal_does_not_fit_the_traced_integer_type_so_cast_the_integer_first();

/// Records an operation whose result has the type of `Result`.
DOTCAST_CALLS_TAPE
template <class Result, class... X>
DOTCAST_HOST_DEVICE constexpr Result record_as(op code, const X&... x) {
  return Result(record_op(code, dtype_of<computed_t<Result>>, &x.recorded...));
}

/// The same, for an instruction of three operands whose `bits` say more.
template <class Result, class X, class Y, class Z>
constexpr Result record_with(op code, std::uint64_t bits, const X& x, const Y& y, const Z& z) {
  return Result(
      record_op(code, dtype_of<computed_t<Result>>, &x.recorded, &y.recorded, &z.recorded, bits));
}

/// `x` converted as C++ would, to the type that `To` computes in.
DOTCAST_CALLS_TAPE
template <class To, class From>
DOTCAST_HOST_DEVICE constexpr value converted(const From& x) {
  if constexpr (!traced_real<From>) {
    return converted<To>(traced<canonical_t<From>>(value::literal(constant_of(x))));
  } else if constexpr (dtype_of<computed_t<From>> == dtype_of<computed_t<To>>) {
    return x.recorded;
  } else if constexpr (std::is_same_v<stored_t<To>, bfloat16> && integer_number<From> &&
                       sizeof(stored_t<From>) >= sizeof(float)) {
    // The nearest float could be a tie, which the store would round the wrong way.
    return record_op(op::round_to_odd, dtype::f32, &x.recorded);
  } else {
    return record_op(op::convert, dtype_of<computed_t<To>>, &x.recorded);
  }
}

DOTCAST_CALLS_TAPE
template <class To, class Literal>
DOTCAST_HOST_DEVICE constexpr value converted_literal(Literal x) {
  if constexpr (integer_number<To> && !std::is_same_v<common_t<To, Literal>, To>) {
    if (static_cast<Literal>(static_cast<stored_t<To>>(x)) != x) {
      this_literal_does_not_fit_the_traced_integer_type_so_cast_the_integer_first();
    }
  }
  return converted<To>(x);
}

DOTCAST_CALLS_TAPE
template <class X>
DOTCAST_HOST_DEVICE constexpr bool branch_on(const X& x) {
  return decide(converted<bool>(x));
}

/// A literal takes the tape of the value that it replaces, so that math on it can be branched on.
DOTCAST_CALLS_TAPE
template <class Value>
DOTCAST_HOST_DEVICE constexpr Value in_place_of(const Value& old, const Value& next) {
  return old.on == nullptr || next.on != nullptr ? next : Value::at(*old.on, next.id_on(*old.on));
}

/// Whether `To` holds `From` as C++'s `?:` would have it. Only these conversions are implicit.
template <class From, class To>
concept widens_to = std::is_same_v<common_t<From, To>, To>;

template <class From, class To>
concept keeps_fraction = floating_number<To> || integer_number<From>;

}  // namespace detail

/// What a generic lambda sees in place of a T. Hold it in `auto`; convert it with dc::cast.
template <class T>
class keep_it_in_auto::traced {
  static constexpr bool is_bool = std::is_same_v<T, bool>;

 public:
  detail::value recorded;

  DOTCAST_HOST_DEVICE constexpr traced() : recorded(detail::converted<traced>(0)) {}
  DOTCAST_HOST_DEVICE constexpr explicit traced(const detail::value& from) : recorded(from) {}

  // A traced bool converts to bool, and `?:` needs the conversion to go one way only.
  template <detail::plain_real Literal>
  DOTCAST_HOST_DEVICE constexpr explicit(is_bool || !detail::keeps_fraction<Literal, traced>)
      traced(Literal x)
      : recorded(from_literal(x)) {}

  template <class U>
  DOTCAST_HOST_DEVICE constexpr explicit(!detail::widens_to<traced<U>, traced>)
      traced(const traced<U>& x)
      : recorded(detail::converted<traced>(x)) {}

  template <detail::real_number X>
  DOTCAST_HOST_DEVICE constexpr traced& operator=(const X& x) {
    static_assert(detail::keeps_fraction<X, traced>,
                  "dotcast: this assignment would drop a fraction. Write dc::cast<T>(x), or keep "
                  "the result in a new variable.");
    recorded = detail::in_place_of(recorded, detail::converted<traced>(x));
    return *this;
  }

  DOTCAST_HOST_DEVICE constexpr explicit(!is_bool) operator bool() const {
    return detail::branch_on(*this);
  }

  template <class Plain>
    requires(std::is_arithmetic_v<Plain> && !is_bool && !std::is_same_v<Plain, bool>)
  DOTCAST_HOST_DEVICE constexpr explicit operator Plain() const {
    static_assert(detail::never<Plain>,
                  "dotcast: a traced value has no number in it yet. Hold it in `auto`, and "
                  "convert it with dc::cast<T>(x).");
    return {};
  }

 private:
  template <class Literal>
  DOTCAST_HOST_DEVICE static constexpr detail::value from_literal(Literal x) {
    if constexpr (is_bool || !detail::keeps_fraction<Literal, traced>) {
      return detail::converted<traced>(x);
    } else {
      return detail::converted_literal<traced>(x);
    }
  }
};

namespace detail {

/// Converts the operands to T, and computes or records the operation.
template <op Code, class T, class Result = T, class... X>
DOTCAST_INLINE constexpr Result apply_as(X... x) {
  if constexpr (traced_real<T>) {
    return record_as<Result>(Code, T(converted<T>(x))...);
  } else {
    return apply_op<Code>(static_cast<T>(x)...);
  }
}

}  // namespace detail
}  // namespace dotcast

// Without this, epsilon() of a traced type would quietly be 0.
template <class T>
struct std::numeric_limits<dotcast::traced<T>>
    : std::numeric_limits<dotcast::detail::stored_t<dotcast::traced<T>>> {};
