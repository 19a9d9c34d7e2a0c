#include <cmath>

#include "losses.hpp"

int main() {
  const auto is_right = [](float loss) { return std::fabs(loss - std::log(2.0F)) < 1e-6F; };
#ifdef WITH_CUDA
  if (!is_right(loss_with_kernels())) return 1;
#endif
  return is_right(loss_here()) && is_right(loss_in_library()) ? 0 : 1;
}
