#include <dotcast/dlpack.hpp>

#include "support/test.hpp"

TEST_CASE("an array goes through DLPack and back without a copy, and outlives its name") {
  dc::array<float, 2> m{{1, 2, 3}, {4, 5, 6}};
  const float* data = m.data();
  DLManagedTensor* tensor = dc::to_dlpack(dc::transpose(m));
  m = {};
  CHECK(tensor->dl_tensor.device.device_type == (on_gpu() ? kDLCUDA : kDLCPU));
  CHECK(lengths(tensor->dl_tensor.strides, tensor->dl_tensor.strides + 2) == lengths{1, 3});
  const auto back = dc::from_dlpack<float, 2>(tensor);
  CHECK(back.data() == data);
  CHECK(values(back) == list{1, 4, 2, 5, 3, 6});
}

TEST_CASE("the deleter runs once, after the last view, and not for a tensor that was refused") {
  int numbers[] = {7, 8, 9};
  std::int64_t length = 2;
  int deletions = 0;
  DLManagedTensor tensor{{numbers, {kDLCPU, 0}, 1, {kDLInt, 32, 1}, &length, nullptr, sizeof(int)},
                         &deletions,
                         [](DLManagedTensor* self) { ++*static_cast<int*>(self->manager_ctx); }};
  CHECK_ERROR(shape_error, "rank 1", dc::from_dlpack<int, 2>(&tensor));
  CHECK_ERROR(domain_error, "does not hold float", dc::from_dlpack<float, 1>(&tensor));
  auto view = dc::reverse(dc::from_dlpack<const int, 1>(&tensor));
  CHECK(values(view) == list{9, 8});
  CHECK(deletions == 0);
  view = {};
  CHECK(deletions == 1);
}
