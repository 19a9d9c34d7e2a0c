// Turns a reader into the function that the CPU's loops call for a run of its elements.
#pragma once

#include <algorithm>

#include "dotcast/runtime/cpu/kernels.hpp"
#include "dotcast/runtime/cpu/rectangles.hpp"
#include "dotcast/runtime/math/distributions.hpp"
#include "dotcast/runtime/plan/producer.hpp"
#include "dotcast/runtime/plan/remap.hpp"

namespace dotcast::detail {

template <class Reader, class T>
void generate_run(const Reader& reader, const void* data, index offset, index step, int count,
                  T* out) {
  if (step == 0) {
    std::fill_n(out, count, reader.at(data, offset));
  } else {
    for (int i = 0; i < count; ++i) out[i] = reader.at(data, offset + i * step);
  }
}

template <class Distribution, class T>
void draw_on_cpu(const random_reader<Distribution>& reader, index first, int count, T* out) {
  const auto block = static_cast<std::uint64_t>(first);
  if constexpr (std::is_floating_point_v<T>) {
    constexpr bool is_uniform = std::is_same_v<Distribution, uniform_distribution<T>>;
    const vector_kernels& kernels = active_kernels();
    (is_uniform ? kernels.uniform : kernels.normal)[sizeof(T) / 8](&reader, block, count, out);
  } else {
    draw_blocks(reader, block, count, out);
  }
}

template <class T>
void draw_on_cpu(const random_reader<integer_distribution<T>>& reader, index first, int count,
                 T* out) {
  const auto block = static_cast<std::uint64_t>(first);
  const random_reader<word_distribution> source{reader.stream, {}};
  std::uint64_t words[block_size + 2];
  active_kernels().words(&source, block, count, words);
  const integer_distribution<T> distribution = reader.distribution;
  for (int i = 0; i < 2 * count; ++i)
    out[i] = distribution.from_word(words[i], reader.stream, block + i / 2, i % 2);
}

template <class Distribution, class T>
void generate_run(const random_reader<Distribution>& reader, const void* /*data*/, index offset,
                  index step, int count, T* out) {
  constexpr int per_block = Distribution::per_block;
  T drawn[block_size + 2 * per_block];
  const int together = step == 1 ? count : 1;
  for (int done = 0; done < count; done += together, offset += step) {
    const auto skipped = static_cast<int>(offset % per_block);
    draw_on_cpu(reader, offset / per_block,
                static_cast<int>(divide_up(skipped + together, per_block)), drawn);
    std::copy_n(drawn + skipped, together, out + done);
  }
}

template <class T>
void generate_run(const memory_reader<T>& reader, const void* data, index offset, index step,
                  int count, T* out) {
  if (step == 1) return void(std::copy_n(static_cast<const T*>(data) + offset, count, out));
  if (count >= most_lanes) {
    return copy_rectangle(reinterpret_cast<std::byte*>(out), {0, 1, 0},
                          static_cast<const std::byte*>(data), {offset, step, 0}, count, 1,
                          sizeof(T));
  }
  for (int i = 0; i < count; ++i) out[i] = reader.at(data, offset + i * step);
}

template <remapping Reader, class T>
void generate_run(const Reader& reader, const void* data, index offset, index step, int count,
                  T* out) {
  for (int done = 0; done < count;) {
    const source_run run = reader.step.run_at(offset + done * step);
    const auto length = static_cast<int>(step == 1 ? std::min<index>(run.count, count - done) : 1);
    if (run.is_present) {
      generate_run(reader.source, data, run.offset, run.step, length, out + done);
    } else {
      for (int i = done; i < done + length; ++i) out[i] = reader.at(data, offset + i * step);
    }
    done += length;
  }
}

/// Where `count` neighbours lie side by side in memory, or null if they do not.
template <class Reader>
const void* find_in_place([[maybe_unused]] const Reader& reader, const void* data, index offset,
                          [[maybe_unused]] int count) {
  if constexpr (remapping<Reader>) {
    const source_run run = reader.step.run_at(offset);
    if (!run.is_present || run.step != 1 || run.count < count) return nullptr;
    return find_in_place(reader.source, data, run.offset, count);
  } else {
    return static_cast<const typename Reader::element*>(data) + offset;
  }
}

template <class Reader>
void generate(const void* reader, const void* data, index offset, index step, int count,
              void* out) {
  generate_run(*static_cast<const Reader*>(reader), data, offset, step, count,
               static_cast<typename Reader::element*>(out));
}

}  // namespace dotcast::detail
