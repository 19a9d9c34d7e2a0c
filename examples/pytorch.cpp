// A shared library that pytorch.py calls: a dotcast lambda on a PyTorch tensor, without a copy.
#include <cstdio>
#include <dotcast/dlpack.hpp>

/// Takes over `input`, a float matrix. Gives null, after a message, on an error.
extern "C" DLManagedTensor* gelu(DLManagedTensor* input) try {
  const auto x = dotcast::from_dlpack<const float, 2>(input);
  return dotcast::to_dlpack(
      dotcast::eval(dotcast::broadcast([](auto v) { return v * normcdf(v); }, x)));
} catch (const std::exception& problem) {
  std::fprintf(stderr, "%s\n", problem.what());
  return nullptr;
}
