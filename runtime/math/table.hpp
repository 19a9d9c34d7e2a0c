// The table of math functions. Everything else about a function is generated from its row: the
// instruction, the overloads for tracers, arrays and `std`, the CPU kernel and the derivative.
#pragma once

// clang-format off

// Primitives take and give one floating type.
//
//   scope       `std` if <cmath> has the name, else `own`
//   host        the scalar form on the CPU
//   device      the CUDA function
//   fast        the float approximation that dc::fast uses on a GPU, or `none`
//   vector      the CPU's vector form: `sleef(accuracy tier)`; `mended(tier)` where SLEEF
//               overflows early, so its non-finite results are redone by the host form; `own(tier)`
//               where floats have a quicker form in cpu/kernels/, and doubles are mended;
//               or `loop`, the host form in a loop, which compilers vectorise where it is simple
//   derivatives by each operand x, y, z in turn; r is the result. `over` and the other helpers
//               are in dsl/transform/partials.hpp
#define DOTCAST_PRIMITIVES(ROW) \
/*    name   operands scope host           device       fast          vector       derivatives */ \
  ROW(exp,       1, std, std::exp,       ::exp,       __expf,       own(u10),    r) \
  ROW(exp2,      1, std, std::exp2,      ::exp2,      none,         mended(u10), r * ln2) \
  ROW(expm1,     1, std, std::expm1,     ::expm1,     none,         mended(u10), exp(x)) \
  ROW(log,       1, std, std::log,       ::log,       __logf,       sleef(u35),  over(1, x)) \
  ROW(log2,      1, std, std::log2,      ::log2,      __log2f,      sleef(u10),  over(1 / ln2, x)) \
  ROW(log10,     1, std, std::log10,     ::log10,     __log10f,     sleef(u10),  over(1 / ln10, x)) \
  ROW(log1p,     1, std, std::log1p,     ::log1p,     none,         mended(u10), over(1, 1 + x)) \
  ROW(pow,       2, std, std::pow,       ::pow,       __powf,       mended(u10), pow_by_base(x, y, r), pow_by_exponent(x, y)) \
  ROW(sqrt,      1, std, std::sqrt,      ::sqrt,      approx::sqrt, loop,        0.5 / r) \
  ROW(rsqrt,     1, own, special::rsqrt, ::rsqrt,     none,         loop,        over(-0.5 * r, x)) \
  ROW(cbrt,      1, std, std::cbrt,      ::cbrt,      none,         sleef(u10),  1 / (3 * r * r)) \
  ROW(hypot,     2, std, std::hypot,     special::hypot, none,      mended(u05), hypot_slope(x, y), hypot_slope(y, x)) \
  ROW(sin,       1, std, std::sin,       ::sin,       __sinf,       sleef(u35),  cos(x)) \
  ROW(cos,       1, std, std::cos,       ::cos,       __cosf,       sleef(u35),  -sin(x)) \
  ROW(tan,       1, std, std::tan,       ::tan,       __tanf,       sleef(u10),  1 + r * r) \
  ROW(sinpi,     1, own, special::sinpi, ::sinpi,     none,         loop,        pi * cospi(x)) \
  ROW(cospi,     1, own, special::cospi, ::cospi,     none,         loop,        -pi * sinpi(x)) \
  ROW(asin,      1, std, std::asin,      ::asin,      none,         sleef(u10),  rsqrt(fma(-x, x, 1))) \
  ROW(acos,      1, std, std::acos,      ::acos,      none,         sleef(u10),  -rsqrt(fma(-x, x, 1))) \
  ROW(atan,      1, std, std::atan,      ::atan,      none,         sleef(u10),  atan_slope(x)) \
  ROW(atan2,     2, std, std::atan2,     ::atan2,     none,         mended(u35), over(hypot_slope(y, x), nonzero_hypot(x, y)), over(-hypot_slope(x, y), nonzero_hypot(x, y))) \
  ROW(sinh,      1, std, std::sinh,      ::sinh,      none,         mended(u10), cosh(x)) \
  ROW(cosh,      1, std, std::cosh,      ::cosh,      none,         mended(u10), sinh(x)) \
  ROW(tanh,      1, std, std::tanh,      ::tanh,      approx::tanh, mended(u35), 4 * sigmoid_slope(2 * x)) \
  ROW(asinh,     1, std, std::asinh,     ::asinh,     none,         mended(u10), 1 / hypot(x, 1)) \
  ROW(acosh,     1, std, std::acosh,     ::acosh,     none,         mended(u10), rsqrt(x - 1) * rsqrt(x + 1)) \
  ROW(atanh,     1, std, std::atanh,     ::atanh,     none,         sleef(u10),  1 / fma(-x, x, 1)) \
  ROW(erf,       1, std, std::erf,       ::erf,       none,         sleef(u10),  2 * inv_sqrtpi * exp(-x * x)) \
  ROW(erfc,      1, std, std::erfc,      ::erfc,      none,         loop,        -2 * inv_sqrtpi * exp(-x * x)) \
  ROW(erfinv,    1, own, special::erfinv, ::erfinv,   none,         loop,        0.5 / inv_sqrtpi * exp(r * r)) \
  ROW(normcdf,   1, own, special::normcdf, ::normcdf, none,         loop,        inv_sqrtpi / sqrt2 * exp(-0.5 * x * x)) \
  ROW(tgamma,    1, std, std::tgamma,    ::tgamma,    none,         loop,        r * polygamma(0, x)) \
  ROW(lgamma,    1, std, special::lgamma, ::lgamma,   none,         loop,        polygamma(0, x)) \
  ROW(polygamma, 2, own, special::polygamma, special::polygamma, none, loop,     undefined, polygamma(x + 1, y)) \
  ROW(floor,     1, std, std::floor,     ::floor,     none,         loop,        0) \
  ROW(ceil,      1, std, std::ceil,      ::ceil,      none,         loop,        0) \
  ROW(trunc,     1, std, std::trunc,     ::trunc,     none,         loop,        0) \
  ROW(round,     1, std, std::round,     ::round,     none,         loop,        0) \
  ROW(rint,      1, std, std::rint,      ::rint,      none,         loop,        0) \
  ROW(logb,      1, std, std::logb,      ::logb,      none,         loop,        0) \
  ROW(ldexp,     2, std, special::ldexp, special::ldexp, none,      loop,        ldexp(1, y), 0) \
  ROW(fmod,      2, std, std::fmod,      ::fmod,      none,         loop,        1, -rint(x / y - r / y)) \
  ROW(remainder, 2, std, std::remainder, ::remainder, none,         loop,        1, -rint(x / y - r / y)) \
  ROW(copysign,  2, std, std::copysign,  ::copysign,  none,         loop,        sign(x) * copysign(1, y), 0) \
  ROW(nextafter, 2, std, std::nextafter, ::nextafter, none,         loop,        undefined, undefined) \
  ROW(fma,       3, std, std::fma,       ::fma,       none,         loop,        y, x, 1)

// Composites are formulas of primitives (dsl/trace/math/composites.hpp). Each stays one instruction until
// the passes are done, because its own derivative is better than that of its formula.
#define DOTCAST_COMPOSITES(ROW) \
/*    name   operands scope derivatives */ \
  ROW(sigmoid,   1, own, sigmoid_slope(x)) \
  ROW(softplus,  1, own, sigmoid(x)) \
  ROW(logaddexp, 2, own, sigmoid(lead_of(x, y)), sigmoid(-lead_of(x, y))) \
  ROW(xlogy,     2, own, log(y), xlogy_by_y(x, y))

// Formulas are written once for every kind of number (dsl/trace/math/), and need no instruction.
#define DOTCAST_FORMULAS(ROW) \
  ROW(abs, 1, std)       ROW(fabs, 1, std)     ROW(abs2, 1, own)       ROW(sign, 1, own) \
  ROW(min, 2, std)       ROW(max, 2, std)      ROW(fmin, 2, std)       ROW(fmax, 2, std) \
  ROW(clamp, 3, std)     ROW(fdim, 2, std)     ROW(fld, 2, own)        ROW(mod, 2, own) \
  ROW(nearbyint, 1, std) ROW(lround, 1, std)   ROW(llround, 1, std)    ROW(lrint, 1, std) \
  ROW(llrint, 1, std)    ROW(scalbn, 2, std)   ROW(ilogb, 1, std)      ROW(digamma, 1, own) \
  ROW(isnan, 1, std)     ROW(isinf, 1, std)    ROW(isfinite, 1, std)   ROW(isnormal, 1, std) \
  ROW(signbit, 1, std)   ROW(fpclassify, 1, std) ROW(where, 3, own)    ROW(make_complex, 2, own) \
  ROW(real, 1, std)      ROW(imag, 1, std)     ROW(conj, 1, std)       ROW(arg, 1, std) \
  ROW(frexp, 1, own)     ROW(modf, 1, own)     ROW(rotl, 2, std)       ROW(rotr, 2, std) \
  ROW(popcount, 1, std)

// Functions of whole vecs (dsl/trace/math/vec_functions.hpp).
#define DOTCAST_GEOMETRY(ROW) ROW(make_vec) ROW(dot) ROW(cross) ROW(norm)

#define DOTCAST_MATH_FUNCTIONS(ROW) DOTCAST_PRIMITIVES(ROW) DOTCAST_COMPOSITES(ROW) DOTCAST_FORMULAS(ROW)

// clang-format on
