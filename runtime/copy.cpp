// Copies between layouts, with the kernels of any other map. Built as CUDA where there is nvcc, so
// that a file without kernels of its own can still move a GPU's views.
#include <algorithm>
#include <cstring>

#include "dotcast/runtime/gpu/map_kernels.hpp"
#include "dotcast/runtime/map.hpp"

namespace dotcast::detail {
namespace {

template <class Word>
struct copy_function {
  using outputs = tuple<Word>;
  static constexpr int cost = 1;
  static constexpr int length = 1;
  static constexpr bool has_effects = false;
  static constexpr std::uint64_t fingerprint = 0;

  DOTCAST_INLINE outputs operator()(const record<Word>& in) const { return {at<0>(in)}; }
};

template <class Word>
void copy_run(const void* /*code*/, const run_input* in, void* const* out, index count) {
  const index together = in[0].step == 0 ? block_size : count;
  for (index first = 0; first < count; first += together) {
    std::memcpy(static_cast<Word*>(out[0]) + first, in[0].data,
                sizeof(Word) * static_cast<std::size_t>(std::min(together, count - first)));
  }
}

/// An array seen as words, with a last axis over the words of an element.
class word_view {
 public:
  word_view(const operand& array, int word_size) : words_(array) {
    const index words = array.element.size / word_size;
    const std::size_t rank = array.layout.shape.size();
    for (std::size_t axis = 0; axis < rank; ++axis) {
      shape_[axis] = array.layout.shape[axis];
      strides_[axis] = array.layout.strides[axis] * words;
    }
    shape_[rank] = words;
    strides_[rank] = 1;
    words_.element = {dtype::object, false, word_size};
    words_.layout = {{shape_, rank + 1}, {strides_, rank + 1}, array.layout.offset * words};
  }

  std::span<const operand> get() const { return {&words_, 1}; }

 private:
  index shape_[max_rank + 1];
  index strides_[max_rank + 1];
  operand words_;
};

template <class Word>
bool try_copy(const operand& from, const operand& to) {
  const auto addresses =
      reinterpret_cast<std::uintptr_t>(from.data()) | reinterpret_cast<std::uintptr_t>(to.data());
  if ((addresses | static_cast<std::uintptr_t>(from.element.size)) % sizeof(Word) != 0)
    return false;

  const word_view source(from, sizeof(Word));
  const word_view target(to, sizeof(Word));
  const operand& written = target.get()[0];
  const fused<copy_function<Word>, memory_reader<Word>> code{};
  const work job{.name = "copy",
                 .shape = written.layout.shape,
                 .inputs = source.get(),
                 .results = {&written.element, 1},
                 .code = &code,
                 .on_cpu = copy_run<Word>,
                 .cost = 1,
                 .has_effects = false};
  run_map(job, map_kernels_for(code), target.get(), to.storage->where());
  return true;
}

}  // namespace

void copy_elements(const operand& from, const operand& to) {
  if (try_copy<std::uint64_t>(from, to) || try_copy<std::uint32_t>(from, to)) return;
  if (!try_copy<std::uint16_t>(from, to)) try_copy<std::uint8_t>(from, to);
}

}  // namespace dotcast::detail
