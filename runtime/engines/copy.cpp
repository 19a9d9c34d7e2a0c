// Layouts are copied by the kernels of any other map. Built as CUDA where there is nvcc, so
// that a file without kernels of its own can still move a GPU's views.
#include <algorithm>
#include <cstring>

#include "dotcast/runtime/engines/copy.hpp"
#include "dotcast/runtime/engines/map.hpp"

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

  const word_view read(from, sizeof(Word));
  const word_view target(to, sizeof(Word));
  const operand& written = target.get()[0];
  const fused<copy_function<Word>, memory_reader<Word>> code{};
  const producer source{.name = "copy",
                        .shape = written.layout.shape,
                        .inputs = read.get(),
                        .reads = read.get(),
                        .results = {&written.element, 1},
                        .code = &code,
                        .on_cpu = copy_run<Word>,
                        .cost = 1,
                        .has_effects = false,
                        .is_identity = true};
  run(make_map_job(code, source, target.get()), to.storage->where());
  return true;
}

std::size_t bytes_in(const operand& array) {
  return static_cast<std::size_t>(size_of(array.layout.shape) * array.element.size);
}

}  // namespace

void temporary::follow(const layout_view& model) {
  const auto place = [&](std::size_t axis) {
    return std::pair(std::abs(model.stride(axis)), shape_.size() - axis);
  };
  for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
    strides_[axis] = 1;
    for (std::size_t inner = 0; inner < shape_.size(); ++inner)
      strides_[axis] *= place(inner) < place(axis) ? shape_[inner] : 1;
  }
}

void copy_elements(const operand& from, const operand& to) {
  if (try_copy<std::uint64_t>(from, to) || try_copy<std::uint32_t>(from, to)) return;
  if (!try_copy<std::uint16_t>(from, to)) try_copy<std::uint8_t>(from, to);
}

void copy_to_host(const char* operation, const operand& from, void* to) {
  const device where = common_device(operation, {&from, 1}, {}, [] { return cpu; });
  if (bytes_in(from) == 0) return;
  if (is_row_major(from.layout)) {
    return download(operation, to, *from.storage, from.layout.offset * from.element.size,
                    bytes_in(from));
  }
  const temporary dense(from, where);
  copy_elements(from, dense.as_operand());
  download(operation, to, *dense.storage(), 0, bytes_in(from));
}

std::shared_ptr<buffer> copy_to_device(const operand& from, device where) {
  const device home = common_device("to", {&from, 1}, {}, [] { return cpu; });
  const temporary copy(from, where);
  if (bytes_in(from) == 0) return copy.storage();
  if (home == where) {
    copy_elements(from, copy.as_operand());
  } else if (!where.is_gpu()) {
    copy_to_host("to", from, copy.storage()->data());
  } else if (!home.is_gpu() && is_row_major(from.layout)) {
    upload(*copy.storage(), from.data() + from.layout.offset * from.element.size, bytes_in(from));
  } else {
    upload(*copy.storage(), copy_to_device(from, cpu)->data(), bytes_in(from));
  }
  return copy.storage();
}

}  // namespace dotcast::detail
