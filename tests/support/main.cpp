#include <cstdio>

#include "support/test.hpp"

int main(int argc, char** argv) {
  constexpr int skipped = 77;
  try {
    dc::detail::active_instruction_set();
  } catch (const dc::device_error& problem) {
    std::printf("Skipped. %s\n", problem.what());
    return skipped;
  }
  try {
    // Asking for an absent GPU throws here, so such a run can never pass on the CPU instead.
    std::printf("Testing on %s\n", dc::default_device().name().c_str());
  } catch (const dc::device_error& problem) {
    std::printf("%s\n", problem.what());
    return 1;
  }
  if (!on_gpu()) {
    std::printf("Tests marked (GPU) are skipped: this run has no GPU.\n");
    if (argc > 1 && std::string(argv[1]) == "--only-on-gpu") return skipped;
  }
  return doctest::Context(argc, argv).run();
}
