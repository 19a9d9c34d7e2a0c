// Compiled once for each instruction set. Everything here must be inlined or private: an inline
// function left out of line could be the copy that the linker hands to a CPU without that set.
#include "dotcast/runtime/cpu/kernels.hpp"

#include <sleef.h>

#include <cstring>

#include "dotcast/runtime/cpu/shuffles.hpp"
#include "dotcast/runtime/cpu/vectors.hpp"
#include "dotcast/runtime/math/distributions.hpp"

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
constexpr int lane_count = DOTCAST_VECTOR_BYTES / sizeof(T);

template <class T>
using vector = vector_t<T, lane_count<T>>;

template <class T>
vector<T> load(const void* from, int first) {
  using in_memory = typename vector_types<T, lane_count<T>>::in_memory;
  return *reinterpret_cast<const in_memory*>(static_cast<const T*>(from) + first);
}

template <class V>
bool is_all_zero(V x) {
#if DOTCAST_VECTOR_BYTES == 64
  return _mm512_test_epi32_mask(__m512i(x), __m512i(x)) == 0;
#elif DOTCAST_VECTOR_BYTES == 32
  return _mm256_testz_si256(__m256i(x), __m256i(x)) != 0;
#else
  const auto words = vector<std::uint64_t>(x);
  return (words[0] | words[1]) == 0;
#endif
}

template <int Lanes>
bool is_skipped(const bool* wanted, int first) {
  constexpr bool none[Lanes] = {};
  return wanted != nullptr && std::memcmp(wanted + first, none, Lanes) == 0;
}

/// Calls `function` on what `read` gives for each operand.
template <int Operands, class Function, class Read>
auto call_with(Function function, Read read, const math_arguments& given) {
  const auto& [x, y, z] = given.operands;
  if constexpr (Operands == 1) return function(read(x));
  if constexpr (Operands == 2) return function(read(x), read(y));
  if constexpr (Operands == 3) return function(read(x), read(y), read(z));
}

template <op Code, int Operands, class T>
T scalar_form(const math_arguments& given, int i) {
  return call_with<Operands>([](auto... in) { return apply_op<Code>(in...); },
                             [i](const void* from) { return static_cast<const T*>(from)[i]; },
                             given);
}

template <op Code, int Operands, class T>
[[gnu::flatten]] void loop_kernel(const math_arguments& arguments) {
  const math_arguments given = arguments;
  for (int first = 0; first < given.count; first += lane_count<T>) {
    T results[lane_count<T>] = {};
    if (!is_skipped<lane_count<T>>(given.wanted, first)) {
#pragma GCC unroll 1  // Unrolled, it would not vectorise.
      for (int i = 0; i < lane_count<T>; ++i)
        results[i] = scalar_form<Code, Operands, T>(given, first + i);
    }
    std::memcpy(static_cast<T*>(given.results) + first, results, sizeof(results));
  }
}

/// Redoes the results that SLEEF may have let overflow early.
template <op Code, int Operands, class T>
[[gnu::noinline, gnu::flatten]] vector<T> mended(vector<T> results, const math_arguments& given,
                                                 int first) {
  for (int i = 0; i < lane_count<T>; ++i) {
    const bool is_wanted = given.wanted == nullptr || given.wanted[first + i];
    if (is_wanted && results[i] * 0 != 0)
      results[i] = scalar_form<Code, Operands, T>(given, first + i);
  }
  return results;
}

template <op Code, int Operands, class T, auto Function, bool Mends>
[[gnu::flatten]] void vector_kernel(const math_arguments& arguments) {
  const math_arguments given = arguments;
  for (int i = 0; i < given.count; i += lane_count<T>) {
    for (const void* start : given.upcoming) __builtin_prefetch(static_cast<const T*>(start) + i);
    vector<T> results{};
    if (!is_skipped<lane_count<T>>(given.wanted, i)) [[likely]] {
      results =
          call_with<Operands>(Function, [i](const void* from) { return load<T>(from, i); }, given);
      if (Mends && !is_all_zero(results - results)) [[unlikely]] {
        results = mended<Code, Operands, T>(results, arguments, i);
      }
    }
    std::memcpy(static_cast<T*>(given.results) + i, &results, sizeof(results));
  }
}

/// x as n ln(2) + r, with |r| <= ln(2) / 2.
struct reduced_exponent {
  using floats = vector<float>;
  using bits = vector<std::uint32_t>;

  explicit reduced_exponent(floats x) {
    // A minimax fit of (exp(r) - 1 - r) / r^2.
    constexpr float c[] = {0.49999994F, 0.166665196F, 0.0416683964F, 0.00836879667F,
                           0.00138144335F};
    // Adding this leaves the nearest integer, plus twice the exponent's bias, in the lowest bits.
    constexpr float rounder = 0x1.8p23F + 254;
    const floats shifted = x * 1.44269504F + rounder;
    n = shifted - rounder;
    // The first part of ln(2) is so short that `high` is exact.
    const floats high = x - n * 0x1.62e8p-1F;
    const floats low = n * 2.90889711e-5F;
    const floats r = high + low;
    const floats s = r * r;
    growth = high + (low + s * (c[0] + c[1] * r + s * (c[2] + c[3] * r + s * c[4])));
    twice_biased = bits(shifted);
  }

  /// exp(r) - 1.
  floats growth;
  floats n;
  bits twice_biased;
};

/// It is inlined, which SLEEF's cannot be.
vector<float> own_exp(vector<float> x) {
  using floats = vector<float>;
#if DOTCAST_VECTOR_BYTES == 64
  // One instruction scales to the subnormals and infinity, and skips what would vanish.
  const __mmask16 remains = _mm512_cmp_ps_mask(x, floats{} - 104.0F, _CMP_NLT_UQ);
  const reduced_exponent parts(_mm512_maskz_min_ps(remains, floats{} + 89.0F, x));
  return _mm512_maskz_scalef_ps(remains, 1 + parts.growth, parts.n);
#else
  using bits = vector<std::uint32_t>;
  // Most vectors are far from the limits. Either way gives a lane the same result.
  if (is_all_zero(floats(bits(x) & 0x7fffffffU) > 87.0F)) [[likely]] {
    const reduced_exponent parts(x);
    return (1 + parts.growth) * floats((parts.twice_biased - 127) << 23);
  }
  // A product that vanishes is slow on many CPUs, and masks give many.
  const auto vanishes = x < -104.0F;
  const reduced_exponent parts(vanishes ? floats{} : x > 89.0F ? floats{} + 89.0F : x);
  // Two factors reach the subnormals and infinity, which one cannot.
  const bits half = parts.twice_biased >> 1;
  const floats result =
      (1 + parts.growth) * floats(half << 23) * floats((parts.twice_biased - half) << 23);
  return vanishes ? floats{} : result;
#endif
}

/// tanh(x) = t / (t + 2), where t = exp(2x) - 1.
vector<float> own_tanh(vector<float> x) {
  using floats = vector<float>;
  using bits = vector<std::uint32_t>;
  const auto size = floats(bits(x) & 0x7fffffffU);
  // Beyond this it rounds to 1.
  const floats limit = floats{} + 10.0F;
  const floats bounded = limit < size ? limit : size;
  const reduced_exponent parts(bounded + bounded);
  const auto scale = floats((parts.twice_biased - 127) << 23);
  const floats t = parts.growth * scale + (scale - 1);
  return floats(bits(t / (t + 2)) | (bits(x) & 0x80000000U));
}

template <op Code, int Operands, auto ForFloat, auto /*SleefsForFloat*/, auto ForDouble>
constexpr void set_own_forms(math_kernel* forms) {
  forms[0] = vector_kernel<Code, Operands, float, ForFloat, false>;
  forms[1] = vector_kernel<Code, Operands, double, ForDouble, true>;
}

template <op Code, int Operands, bool Mends, auto ForFloat, auto ForDouble>
constexpr void set_sleef_forms(math_kernel* forms) {
  forms[0] = vector_kernel<Code, Operands, float, ForFloat, Mends>;
  forms[1] = vector_kernel<Code, Operands, double, ForDouble, Mends>;
}

template <op Code, int Operands>
constexpr void set_loop_forms(math_kernel* forms) {
  forms[0] = loop_kernel<Code, Operands, float>;
  forms[1] = loop_kernel<Code, Operands, double>;
}

/// `apply_op` for op::add, op::min or op::max, on vectors. g++ would take `||` lane by lane.
template <op Code, class V>
V combine(V x, V y) {
  if constexpr (Code == op::add) return x + y;
  const V ordered = (Code == op::min ? y < x : x < y) ? y : x;
  return y != y ? y : ordered;
}

constexpr int vectors_together = long_run_multiple / most_lanes;

/// Combines `Count` vectors as a balanced tree.
template <op Code, class T, int Count = vectors_together>
vector<T> combine_vectors(const void* values, int first) {
  if constexpr (Count == 1) {
    return load<T>(values, first);
  } else {
    return combine<Code>(
        combine_vectors<Code, T, Count / 2>(values, first),
        combine_vectors<Code, T, Count / 2>(values, first + Count / 2 * lane_count<T>));
  }
}

template <op Code, class T>
[[gnu::flatten]] double find_extremum(const void* values, int count) {
  vector<T> best = load<T>(values, 0);
  for (int i = 0; i < count; i += vectors_together * lane_count<T>)
    best = combine<Code>(best, combine_vectors<Code, T>(values, i));
  T found = best[0];
  for (int i = 1; i < lane_count<T>; ++i) found = combine<Code, T>(found, best[i]);
  return found;
}

template <class T>
[[gnu::flatten]] compensated<double> add_up(const void* values, int count) {
  compensated<vector<double>> sums{};
  for (int i = 0; i < count; i += vectors_together * lane_count<T>) {
    const vector<T> part = combine_vectors<op::add, T>(values, i);
    if constexpr (std::is_same_v<T, double>) {
      sums = sums.plus({part, vector<double>{}});
    } else {
      vector_t<float, lane_count<double>> halves[2];
      std::memcpy(halves, &part, sizeof(part));
      sums.total += __builtin_convertvector(halves[0] + halves[1], vector<double>);
    }
  }
  compensated<double> all{};
  for (int i = 0; i < lane_count<double>; ++i) all = all.plus({sums.total[i], sums.lost[i]});
  return all;
}

vector<double> load_widened(const float* values) {
  vector<double> widened;
  for (int k = 0; k < lane_count<double>; ++k) widened[k] = values[k];
  return widened;
}

[[gnu::flatten]] void add_rows(double* totals, const float* values, int columns, int rows,
                               index pitch) {
  constexpr int together = most_lanes / lane_count<double>;
  int column = 0;
  for (; column + most_lanes <= columns; column += most_lanes) {
    vector<double> sums[together];
    for (int k = 0; k < together; ++k)
      sums[k] = load<double>(totals, column + k * lane_count<double>);
    for (int row = 0; row < rows; ++row) {
      for (int k = 0; k < together; ++k)
        sums[k] += load_widened(values + row * pitch + column + k * lane_count<double>);
    }
    for (int k = 0; k < together; ++k)
      std::memcpy(totals + column + k * lane_count<double>, &sums[k], sizeof(sums[k]));
  }
  for (; column < columns; ++column) {
    for (int row = 0; row < rows; ++row) totals[column] += values[row * pitch + column];
  }
}

[[gnu::flatten]] void round_totals(const double* totals, int count, index divisor, float* results,
                                   index stride) {
  constexpr int together = lane_count<double>;
  const auto exact_divisor = static_cast<double>(divisor);
  const double reciprocal = 1 / exact_divisor;
  const bool is_reciprocal_exact = (divisor & (divisor - 1)) == 0;
  int first = 0;
  for (; first + together <= count; first += together) {
    const vector<double> sums = load<double>(totals, first);
    const auto rounded = __builtin_convertvector(
        is_reciprocal_exact ? sums * reciprocal : sums / exact_divisor, vector_t<float, together>);
    if (stride == 1) {
      std::memcpy(results + first, &rounded, sizeof(rounded));
    } else {
      for (int k = 0; k < together; ++k) results[(first + k) * stride] = rounded[k];
    }
  }
  for (; first < count; ++first)
    results[first * stride] = static_cast<float>(totals[first] / exact_divisor);
}

/// Sklansky's scan. Unlike other orders, it keeps the sums of positive numbers from ever falling.
template <int Half = 1, int... Lane>
vector<double> prefix_sums(vector<double> x, std::integer_sequence<int, Lane...> each_lane) {
  constexpr int zero = sizeof...(Lane);
  x += __builtin_shufflevector(x, vector<double>{},
                               ((Lane & Half) != 0 ? Lane / Half * Half - 1 : zero)...);
  if constexpr (2 * Half < sizeof...(Lane)) return prefix_sums<2 * Half>(x, each_lane);
  return x;
}

[[gnu::flatten]] double add_prefixes(double total, const float* values, float* sums, int count) {
  constexpr int together = lane_count<double>;
  constexpr std::make_integer_sequence<int, together> each_lane;
  using floats = vector_t<float, together>;
  for (int i = 0; i < count; i += together) {
    const vector<double> within = prefix_sums(load_widened(values + i), each_lane);
    const floats rounded = __builtin_convertvector(within + total, floats);
    std::memcpy(sums + i, &rounded, sizeof(rounded));
    total += within[together - 1];
  }
  return total;
}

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

template <op Code, class T>
[[gnu::flatten]] void draw_from_streams(const math_arguments& arguments) {
  const math_arguments given = arguments;
  for (int first = 0; first < given.count; first += lane_count<T>) {
    T pairs[2][lane_count<T>] = {};
    const auto word = [&](int operand, int i) {
      return static_cast<const std::uint64_t*>(given.operands[operand])[first + i];
    };
    if (!is_skipped<lane_count<T>>(given.wanted, first)) {
#pragma GCC unroll 1
      for (int i = 0; i < lane_count<T>; ++i) {
        const pack<T, 2> pair = draw_pair<Code, T>(word(0, i), word(1, i), word(2, i));
        pairs[0][i] = pair[0];
        pairs[1][i] = pair[1];
      }
    }
    std::memcpy(static_cast<T*>(given.results) + first, pairs[leaf_of(given.bits)],
                sizeof(pairs[0]));
  }
}

template <op Code>
constexpr void set_stream_forms(vector_kernels& kernels) {
  kernels.math[static_cast<int>(Code)][0] = draw_from_streams<Code, float>;
  kernels.math[static_cast<int>(Code)][1] = draw_from_streams<Code, double>;
}

/// The last vector may overlap the one before it.
template <int Size, int Stride, int Bytes>
void pack_vectors(std::byte* to, const std::byte* from, index count) {
  using packer = strided_lanes<Size, Stride, Bytes>;
  const index last = count - packer::count;
  for (index first = 0; first < last; first += packer::count)
    packer::pack(to + first * Size, from + first * Stride * Size);
  packer::pack(to + last * Size, from + last * Stride * Size);
}

template <int Size, int Stride>
[[gnu::flatten]] void pack_strided(std::byte* to, const std::byte* from, index count) {
  constexpr int widest = DOTCAST_VECTOR_BYTES;
  using wide = strided_lanes<Size, Stride, widest>;
  // AVX2 shuffles words across a whole vector, and smaller elements within each half.
  if constexpr (wide::fills_a_load && (widest == 64 || (widest == 32 && Size >= 4))) {
    if (count >= wide::count) return pack_vectors<Size, Stride, widest>(to, from, count);
  }
  // Without an instruction that shuffles bytes, only words gain.
  if constexpr (widest > shuffle_bytes || Size >= 4) {
    pack_vectors<Size, Stride, shuffle_bytes>(to, from, count);
  } else {
    for (index i = 0; i < count; ++i) std::memcpy(to + i * Size, from + i * Stride * Size, Size);
  }
}

template <int Size, int Stride = -max_packed_stride>
constexpr void set_packing_forms(packing_kernel* forms) {
  if constexpr (Stride != 0 && Stride != 1)
    forms[max_packed_stride + Stride] = pack_strided<Size, Stride>;
  if constexpr (Stride < max_packed_stride) set_packing_forms<Size, Stride + 1>(forms);
}

#if DOTCAST_VECTOR_BYTES > 16
/// For each choice among the elements of 8 words, the numbers of the chosen words, a byte each.
template <int Words>
constexpr auto chosen_words = [] {
  pack<std::uint64_t, 1 << 8 / Words> all{};
  for (int choice = 0; choice < 1 << 8 / Words; ++choice) {
    for (int word = 7; word >= 0; --word) {
      if ((choice >> word / Words & 1) != 0)
        all[choice] = all[choice] << 8 | static_cast<unsigned>(word);
    }
  }
  return all;
}();

template <int Size>
[[gnu::flatten]] compacted compact(void* to, index room, const void* values, const bool* flags,
                                   int count) {
  constexpr int together = sizeof(__m256i) / Size;
  compacted done{};
  for (; done.read + together <= count && done.kept + together <= room; done.read += together) {
    std::uint64_t bytes = 0;
    std::memcpy(&bytes, flags + done.read, together);
    // The product gathers the lowest bit of each byte in its highest byte.
    const auto choice = static_cast<int>(bytes * 0x0102040810204080 >> 56);
    const auto order = static_cast<long long>(chosen_words<Size / 4>[choice]);
    __m256i words;
    std::memcpy(&words, static_cast<const std::byte*>(values) + index{done.read} * Size,
                sizeof(words));
    words = _mm256_permutevar8x32_epi32(words, _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(order)));
    std::memcpy(static_cast<std::byte*>(to) + index{done.kept} * Size, &words, sizeof(words));
    done.kept += __builtin_popcount(static_cast<unsigned>(choice));
  }
  return done;
}
#else
template <int Size>
compacted compact(void*, index, const void*, const bool*, int) {
  return {};  // No instruction here shuffles by a variable.
}
#endif

void count_from(index first, index step, int count, index* out) {
  for (int i = 0; i < count; ++i) out[i] = first + i * step;
}

// The table's `vector` column picks one of these.
#define DOTCAST_FORMS_loop DOTCAST_LOOP_FORMS,
#define DOTCAST_FORMS_sleef(tier) DOTCAST_SLEEF_FORMS, false, tier
#define DOTCAST_FORMS_mended(tier) DOTCAST_SLEEF_FORMS, true, tier
#define DOTCAST_FORMS_own(tier) DOTCAST_OWN_FORMS, tier
#define DOTCAST_OWN_FORMS(name, operands, tier) \
  set_own_forms<op::name, operands, own_##name, DOTCAST_SLEEF(name, tier)>
#define DOTCAST_LOOP_FORMS(name, operands, ...) set_loop_forms<op::name, operands>
#define DOTCAST_SLEEF_FORMS(name, operands, mends, tier) \
  set_sleef_forms<op::name, operands, mends, DOTCAST_SLEEF(name, tier)>
#define DOTCAST_APPLY(name, operands, forms, ...) forms(name, operands, __VA_ARGS__)
#define DOTCAST_EXPAND(...) DOTCAST_APPLY(__VA_ARGS__)
#define DOTCAST_VECTOR_FORM(name, operands, scope, host, device, fast, vector, ...) \
  DOTCAST_EXPAND(name, operands, DOTCAST_FORMS_##vector)(kernels.math[static_cast<int>(op::name)]);

constexpr vector_kernels make_kernels() {
  vector_kernels kernels{
      .of_half = {widen<half>, narrow<half>},
      .of_bfloat16 = {widen<bfloat16>, narrow<bfloat16>},
      .math = {},
      .sum = {add_up<float>, add_up<double>},
      .add_rows = add_rows,
      .round_totals = round_totals,
      .add_prefixes = add_prefixes,
      .least = {find_extremum<op::min, float>, find_extremum<op::min, double>},
      .greatest = {find_extremum<op::max, float>, find_extremum<op::max, double>},
      .uniform = {draw<uniform_distribution<float>>, draw<uniform_distribution<double>>},
      .normal = {draw<normal_distribution<float>>, draw<normal_distribution<double>>},
      .words = draw<word_distribution>,
      .pack_strided = {},
      .compact = {compact<4>, compact<8>},
      .count_from = count_from};
  DOTCAST_PRIMITIVES(DOTCAST_VECTOR_FORM)
  set_stream_forms<op::uniform>(kernels);
  set_stream_forms<op::normal>(kernels);
  set_packing_forms<1>(kernels.pack_strided[0]);
  set_packing_forms<2>(kernels.pack_strided[1]);
  set_packing_forms<4>(kernels.pack_strided[2]);
  set_packing_forms<8>(kernels.pack_strided[3]);
  return kernels;
}

}  // namespace

constinit const vector_kernels DOTCAST_KERNELS = make_kernels();

}  // namespace dotcast::detail
