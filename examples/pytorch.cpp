// A shared library that Python calls: a dotcast lambda on another library's tensor, without a copy.
#include <cstdio>
#include <dotcast/dlpack.hpp>

namespace {

using matrix = dotcast::array<float, 2>;

/// Calls `action` with the tensor as the type that it has.
template <class Action>
auto with_tensor(void* tensor, bool is_versioned, const Action& action) {
  return is_versioned ? action(static_cast<DLManagedTensorVersioned*>(tensor))
                      : action(static_cast<DLManagedTensor*>(tensor));
}

}  // namespace

extern "C" {

void delete_tensor(void* tensor, bool is_versioned) {
  with_tensor(tensor, is_versioned, [](auto* typed) {
    if (typed->deleter != nullptr) typed->deleter(typed);
  });
}

/// Takes over `tensor`, a float matrix. Gives null, after a message, on an error.
matrix* gelu(void* tensor, bool is_versioned) {
  try {
    // Const, because the older form cannot say that a tensor is immutable, as JAX's are.
    const auto x = with_tensor(tensor, is_versioned, [](auto* typed) {
      return dotcast::from_dlpack<const float, 2>(typed);
    });
    tensor = nullptr;
    return new matrix(dotcast::broadcast([](auto v) { return v * normcdf(v); }, x));
  } catch (const std::exception& problem) {
    std::fprintf(stderr, "%s\n", problem.what());
    if (tensor != nullptr) delete_tensor(tensor, is_versioned);
    return nullptr;
  }
}

/// -1 for the CPU.
int gpu_of(const matrix* m) { return m->device().ordinal(); }

void* export_matrix(const matrix* m, bool is_versioned) {
  dotcast::synchronize();  // The consumer may read on any stream.
  if (is_versioned) return dotcast::to_dlpack_versioned(*m);
  return dotcast::to_dlpack(*m);
}

void delete_matrix(const matrix* m) { delete m; }
}
