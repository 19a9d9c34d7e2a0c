// The reference's <dotcast/dlpack.hpp>.
#include <dotcast/dlpack.hpp>

#include "check.hpp"

namespace {

void round_trip() {
  const dc::array<float, 2> m{{1, 2, 3}, {4, 5, 6}};
  DLManagedTensor* tensor = dc::to_dlpack(m);
  CHECK(tensor->dl_tensor.ndim == 2 && tensor->dl_tensor.shape[1] == 3);
  CHECK(tensor->dl_tensor.device.device_type == (m.device().is_gpu() ? kDLCUDA : kDLCPU));
  const auto back = dc::from_dlpack<float, 2>(tensor);
  CHECK(back.data() == m.data() && values(back) == list{1, 2, 3, 4, 5, 6});
}

}  // namespace

int main(int argc, char** argv) { return run(argc, argv, round_trip); }
