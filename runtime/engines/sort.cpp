#include "dotcast/runtime/engines/sort.hpp"

#include "dotcast/runtime/cpu/sort.hpp"
#include "dotcast/runtime/engines/radix_sort.hpp"
#include "dotcast/runtime/gpu/sort_kernels.hpp"

namespace dotcast::detail {
namespace {

template <class T>
double_buffer<T> two_rooms(gpu_steps& steps, index count) {
  return {steps.room_for<T>(count), steps.room_for<T>(count)};
}

/// Sorts floats as they are, which saves two passes over them. False if there is a NaN.
bool try_sorting_floats(gpu_steps& steps, const operand& rows, const operand& values) {
  const index count = size_of(rows.layout.shape);
  radix_sort(steps, count, first_element<const float>(rows), first_element<float>(values));
  for (const index end : {index{0}, count - 1}) {
    float value = 0;
    download(steps.name(), &value, *values.storage, end * index{sizeof(float)}, sizeof(float));
    if (std::isnan(value)) return false;
  }
  return true;
}

/// Sorts one row without its positions. False if it has a zero or NaN that its key does not tell.
template <class Word>
bool try_sorting_keys(gpu_steps& steps, const dense_rows<Word>& row,
                      double_buffer<radix_key_t<Word>>& keys, Word* values) {
  const bool may_be_lossy = row.keys.is_floating();
  if (may_be_lossy && !can_wait(steps.where())) return false;
  steps.for_each(row.length, encode_step<Word>{row, keys.current, nullptr,
                                               may_be_lossy ? steps.zeros<int>(1) : nullptr});
  if (may_be_lossy && steps.read_latest<int>() != 0) return false;
  radix_sort(steps, row.length, 8 * sizeof(Word), keys, nullptr);
  steps.for_each(row.length, decode_step<Word>{row.keys, keys.current, values});
  return true;
}

/// All rows are sorted together, so that the GPU is full however few they are.
template <class Word>
void sort_long_rows(gpu_steps& steps, const dense_rows<Word>& rows,
                    const ordered_rows<Word>& sorted) {
  using key = radix_key_t<Word>;
  const index size = rows.size();
  auto keys = two_rooms<key>(steps, size);
  if (rows.count == 1 && sorted.positions == nullptr &&
      try_sorting_keys(steps, rows, keys, sorted.values))
    return;
  double_buffer<index> places{
      sorted.positions != nullptr ? sorted.positions : steps.room_for<index>(size),
      steps.room_for<index>(size)};
  steps.for_each(size, encode_step<Word>{rows, keys.current, places.current, nullptr});
  radix_sort(steps, size, 8 * sizeof(Word), keys, &places);
  if (rows.count > 1) {
    steps.for_each(size, row_key_step<key>{places.current, rows.length, keys.current});
    radix_sort(steps, size, bits_for(rows.count), keys, &places);
  }
  steps.for_each(size, collect_step<Word>{rows, places.current, sorted});
}

}  // namespace

void sort_rows(const char* operation, const operand& rows, direction order, const operand& values,
               const operand& positions) {
  const device where = common_device(operation, {&rows, 1}, {}, [] { return cpu; });
  const index size = size_of(rows.layout.shape);
  if (size == 0) return;
  const index length = rows.layout.shape.back();
  visit_word(rows.element.real, [&]<class Word>(Word) {
    const dense_rows<Word> source{
        first_element<const Word>(rows), size / length, length, {rows.element.real, order}};
    const ordered_rows<Word> sorted{first_element<Word>(values), first_element<index>(positions)};
    if (!where.is_gpu()) return sort_on_cpu(source, sorted);

    const std::array outputs{values, positions};
    gpu_steps steps(reading(operation, {&rows, 1}), outputs, where);
    if (length <= sort_tile_size) {
      const tile_sort<Word> job{source, sorted, bits_for(length)};
      return steps.launch_with(job, job.tiles(), DOTCAST_KERNEL(sort_tiles<Word>));
    }
    const bool is_plain = rows.element.real == dtype::f32 && order == direction::ascending &&
                          source.count == 1 && sorted.positions == nullptr;
    if (is_plain && can_wait(where) && try_sorting_floats(steps, rows, values)) return;
    sort_long_rows(steps, source, sorted);
  });
}

}  // namespace dotcast::detail
