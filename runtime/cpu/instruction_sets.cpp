#include <cstdlib>
#include <string_view>

#include "dotcast/runtime/core/message.hpp"
#include "dotcast/runtime/cpu/kernels.hpp"

namespace dotcast::detail {
namespace {

instruction_set best_supported() {
#ifdef __x86_64__
  __builtin_cpu_init();  // Static initialisers may get here first.
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) {
    return instruction_set::baseline;
  }
  const bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                          __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
  return has_avx512 ? instruction_set::avx512 : instruction_set::avx2;
#else
  return instruction_set::baseline;
#endif
}

}  // namespace

const char* name_of(instruction_set set) {
  constexpr const char* names[] = {"baseline", "avx2", "avx512"};
  return names[static_cast<int>(set)];
}

instruction_set choose_instruction_set(const char* setting) {
  if (setting == nullptr || *setting == 0) return best_supported();
  for (const auto set :
       {instruction_set::baseline, instruction_set::avx2, instruction_set::avx512}) {
    if (std::string_view(setting) != name_of(set)) continue;
    if (set <= best_supported()) return set;
    fail<device_error>("cpu", "DOTCAST_SIMD is ", setting, ", but this CPU goes no further than ",
                       name_of(best_supported()), ".");
  }
  fail<device_error>("cpu", "DOTCAST_SIMD is \"", setting,
                     "\"; it must be baseline, avx2 or avx512.");
}

instruction_set active_instruction_set() {
  static const instruction_set active = choose_instruction_set(std::getenv("DOTCAST_SIMD"));
  return active;
}

const vector_kernels& active_kernels() {
#ifdef __x86_64__
  if (active_instruction_set() == instruction_set::avx512) return avx512_kernels;
  if (active_instruction_set() == instruction_set::avx2) return avx2_kernels;
#endif
  return baseline_kernels;
}

}  // namespace dotcast::detail
