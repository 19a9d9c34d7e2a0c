#define DOCTEST_CONFIG_IMPLEMENT
#include <cstdio>

#include "support/test.hpp"

int main(int argc, char** argv) try {
  // Asking for an absent GPU throws here, so such a run can never pass on the CPU instead.
  std::printf("Testing on %s\n", dc::default_device().name().c_str());
  if (!on_gpu()) std::printf("Tests marked (GPU) are skipped: this run has no GPU.\n");
  return doctest::Context(argc, argv).run();
} catch (const std::exception& problem) {
  std::printf("%s\n", problem.what());
  return 1;
}
