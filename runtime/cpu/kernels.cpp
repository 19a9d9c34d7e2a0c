// Compiled once for each instruction set. Everything here must be inlined or private: an inline
// function left out of line could be the copy that the linker hands to a CPU without that set.
#include "dotcast/runtime/cpu/kernels.hpp"

#include <sleef.h>

#include <cstring>

#include "dotcast/runtime/cpu/fast_math.hpp"
#include "dotcast/runtime/random/distributions.hpp"

// SLEEF's finz and cinz functions give a lane the same result whatever the other lanes hold.
#if DOTCAST_VECTOR_BYTES == 64
#define DOTCAST_SLEEF(name, tier) \
  Sleef_finz_##name##f16_##tier##avx512f, Sleef_finz_##name##d8_##tier##avx512f
#elif DOTCAST_VECTOR_BYTES == 32
#define DOTCAST_SLEEF(name, tier) \
  Sleef_finz_##name##f8_##tier##avx2, Sleef_finz_##name##d4_##tier##avx2
#elif defined(__aarch64__)
#define DOTCAST_SLEEF(name, tier) \
  Sleef_finz_##name##f4_##tier##advsimd, Sleef_finz_##name##d2_##tier##advsimd
#else
#define DOTCAST_SLEEF(name, tier) \
  Sleef_cinz_##name##f4_##tier##sse2, Sleef_cinz_##name##d2_##tier##sse2
#endif

namespace dotcast::detail {
namespace {

template <class T>
constexpr int lanes = DOTCAST_VECTOR_BYTES / sizeof(T);

template <class T>
struct vector_of {
  using type [[gnu::vector_size(DOTCAST_VECTOR_BYTES), gnu::aligned(1), gnu::may_alias]] = T;
};

template <int Lanes>
bool is_skipped(const bool* wanted, int first) {
  constexpr bool none[Lanes] = {};
  return std::memcmp(wanted + first, none, Lanes) == 0;
}

/// Calls `function` with as many of x, y and z as it takes.
template <int Operands, class Function, class Read>
auto call_with(Function function, Read read, const void* x, const void* y, const void* z) {
  if constexpr (Operands == 1) return function(read(x));
  if constexpr (Operands == 2) return function(read(x), read(y));
  if constexpr (Operands == 3) return function(read(x), read(y), read(z));
}

template <op Code, int Operands, class T, bool Fast>
T scalar_form(const void* x, const void* y, const void* z, int i) {
  const auto read = [i](const void* from) { return static_cast<const T*>(from)[i]; };
  if constexpr (Fast) {
    return approximate_on_cpu(op_tag<Code>{}, read(x));
  } else {
    return call_with<Operands>([](auto... in) { return apply_op<Code>(in...); }, read, x, y, z);
  }
}

template <op Code, int Operands, class T, bool Fast = false>
[[gnu::flatten]] void loop_kernel(const void* x, const void* y, const void* z, void* out, int count,
                                  const bool* wanted) {
  T* __restrict results = static_cast<T*>(out);
  if (Fast || wanted == nullptr) {
    for (int i = 0; i < count; ++i) results[i] = scalar_form<Code, Operands, T, Fast>(x, y, z, i);
    return;
  }
  constexpr int run = 8;
  for (int first = 0; first < count; first += run) {
    const bool skip = is_skipped<run>(wanted, first);
    for (int i = first; i < first + run; ++i) {
      results[i] = skip ? 0 : scalar_form<Code, Operands, T, Fast>(x, y, z, i);
    }
  }
}

template <op Code, int Operands, class T, auto Function, bool Mends>
[[gnu::flatten]] void sleef_kernel(const void* x, const void* y, const void* z, void* out,
                                   int count, const bool* wanted) {
  using vector = typename vector_of<T>::type;
  T* results = static_cast<T*>(out);
  const auto run = [&](auto skips) {
    for (int i = 0; i < count; i += lanes<T>) {
      const auto read = [i](const void* from) {
        return *reinterpret_cast<const vector*>(static_cast<const T*>(from) + i);
      };
      *reinterpret_cast<vector*>(results + i) =
          skips(i) ? vector{} : vector(call_with<Operands>(Function, read, x, y, z));
    }
  };
  if (wanted == nullptr) {
    run([](int) { return false; });
  } else {
    run([wanted](int i) { return is_skipped<lanes<T>>(wanted, i); });
  }
  if constexpr (Mends) {
    std::conditional_t<sizeof(T) == 4, int, long> overflows = 0;
    for (int i = 0; i < count; ++i) overflows |= results[i] * 0 != 0 ? -1 : 0;
    for (int i = 0; i < count && overflows != 0; ++i) {
      const bool is_wanted = wanted == nullptr || wanted[i];
      if (is_wanted && results[i] * 0 != 0)
        results[i] = scalar_form<Code, Operands, T, false>(x, y, z, i);
    }
  }
}

template <op Code, int Operands>
constexpr vector_kernels::math_forms with_fast_form(math_kernel for_float, math_kernel for_double) {
  if constexpr (requires { approximate_on_cpu(op_tag<Code>{}, 0.0F); }) {
    return {for_float, for_double, loop_kernel<Code, Operands, float, true>};
  } else {
    return {for_float, for_double, for_float};
  }
}

template <op Code, int Operands, bool Mends, auto ForFloat, auto ForDouble>
constexpr vector_kernels::math_forms sleef_forms =
    with_fast_form<Code, Operands>(sleef_kernel<Code, Operands, float, ForFloat, Mends>,
                                   sleef_kernel<Code, Operands, double, ForDouble, Mends>);

template <op Code, int Operands>
constexpr vector_kernels::math_forms loop_forms = with_fast_form<Code, Operands>(
    loop_kernel<Code, Operands, float>, loop_kernel<Code, Operands, double>);

template <class T>
[[gnu::flatten]] void widen(const void* from, float* __restrict to, int count) {
  for (int i = 0; i < count; ++i) to[i] = static_cast<const T*>(from)[i];
}

template <class T>
[[gnu::flatten]] void narrow(const float* __restrict from, void* to, int count) {
  for (int i = 0; i < count; ++i) static_cast<T*>(to)[i].bits = T(from[i]).bits;
}

template <class Distribution>
[[gnu::flatten]] void draw(const void* reader, std::uint64_t first_block, int count, void* out) {
  draw_blocks(*static_cast<const random_reader<Distribution>*>(reader), first_block, count,
              static_cast<typename Distribution::element*>(out));
}

// The table's `vector` column picks one of these.
#define DOTCAST_FORMS_loop DOTCAST_LOOP_FORMS,
#define DOTCAST_FORMS_sleef(tier) DOTCAST_SLEEF_FORMS, false, tier
#define DOTCAST_FORMS_mended(tier) DOTCAST_SLEEF_FORMS, true, tier
#define DOTCAST_LOOP_FORMS(name, operands, ...) loop_forms<op::name, operands>
#define DOTCAST_SLEEF_FORMS(name, operands, mends, tier) \
  sleef_forms<op::name, operands, mends, DOTCAST_SLEEF(name, tier)>
#define DOTCAST_APPLY(name, operands, forms, ...) forms(name, operands, __VA_ARGS__)
#define DOTCAST_EXPAND(...) DOTCAST_APPLY(__VA_ARGS__)
#define DOTCAST_VECTOR_FORM(name, operands, scope, host, device, fast, vector, ...) \
  kernels.math[static_cast<int>(op::name)] = DOTCAST_EXPAND(name, operands, DOTCAST_FORMS_##vector);

constexpr vector_kernels make_kernels() {
  vector_kernels kernels{
      .math = {},
      .of_half = {widen<half>, narrow<half>},
      .of_bfloat16 = {widen<bfloat16>, narrow<bfloat16>},
      .uniform = {draw<uniform_distribution<float>>, draw<uniform_distribution<double>>},
      .normal = {draw<normal_distribution<float>>, draw<normal_distribution<double>>}};
  DOTCAST_PRIMITIVES(DOTCAST_VECTOR_FORM)
  return kernels;
}

}  // namespace

constinit const vector_kernels DOTCAST_KERNELS = make_kernels();

}  // namespace dotcast::detail
