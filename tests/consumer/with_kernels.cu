#include "losses.hpp"

float loss_with_kernels() {
  return dotcast::default_device().is_gpu() == (dotcast::gpu_count() > 0) ? loss_here() : 0;
}
