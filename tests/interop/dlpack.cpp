#include <dotcast/dlpack.hpp>

#include "support/test.hpp"
#ifdef __CUDACC__
#include "support/streams.hpp"
#endif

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

TEST_CASE("a versioned tensor says whether it may be written, and that is respected") {
  const auto x = vec({1, 2});
  DLManagedTensorVersioned* writable = dc::to_dlpack_versioned(x);
  CHECK(writable->version.major == 1);
  CHECK(writable->flags == 0);
  dc::from_dlpack<float, 1>(writable) += 1;
  CHECK(values(x) == list{2, 3});

  DLManagedTensorVersioned* read_only = dc::to_dlpack_versioned(dc::array<const float, 1>(x));
  CHECK(read_only->flags == 1);
  CHECK_ERROR(domain_error, "from_dlpack<const float", dc::from_dlpack<float, 1>(read_only));
  read_only->version.major = 2;
  CHECK_ERROR(domain_error, "DLPack 2", dc::from_dlpack<const float, 1>(read_only));
  read_only->version = {1, 9};
  CHECK(dc::from_dlpack<const float, 1>(read_only).data() == x.data());
  CHECK_ERROR(device_error, "null", dc::from_dlpack<float, 1>(nullptr));
}

TEST_CASE("no negative stride is given out") {
  const auto x = vec({1, 2, 3});
  const auto copied = dc::from_dlpack<float, 1>(dc::to_dlpack(dc::reverse(x)));
  CHECK(copied.strides()[0] == 1);
  CHECK(values(copied) == list{3, 2, 1});
  DLManagedTensorVersioned* flagged = dc::to_dlpack_versioned(dc::reverse(x));
  CHECK(flagged->flags == 2);
  flagged->deleter(flagged);
  const auto last = dc::from_dlpack<float, 1>(dc::to_dlpack(dc::reverse(x)(dc::range(0, 1))));
  CHECK(last.strides()[0] == 1);
  CHECK(last.data() == x.data() + 2);
}

#ifdef __CUDACC__
GPU_TEST_CASE("managed memory is imported as the GPU's") {
  float* numbers = nullptr;
  REQUIRE(cudaMallocManaged(&numbers, 2 * sizeof(float)) == cudaSuccess);
  numbers[0] = numbers[1] = 3;
  std::int64_t length = 2;
  DLManagedTensor tensor{{numbers, {kDLCUDAManaged, 0}, 1, {kDLFloat, 32, 1}, &length, nullptr, 0},
                         nullptr,
                         [](DLManagedTensor* self) { cudaFree(self->dl_tensor.data); }};
  const auto x = dc::from_dlpack<float, 1>(&tensor);
  CHECK(x.device() == dc::gpu());
  CHECK(dc::sum(x) == 6);
  CHECK(dc::wrap(numbers, {2}, dc::cpu).at(1) == 3);
}

GPU_TEST_CASE("a deleter spoils no capture, not even one outside any scope") {
  const auto x = vec({1, 2});
  auto owner = std::make_shared<int>();
  const std::weak_ptr watcher = owner;
  DLManagedTensor* tensor = dc::to_dlpack(dc::wrap(x.data(), {2}, dc::gpu(), std::move(owner)));
  const stream_tests::stream own;
  const stream_tests::graph captured(own.handle, [&] { tensor->deleter(tensor); });
  dc::synchronize();
  CHECK(watcher.expired());
}
#endif
