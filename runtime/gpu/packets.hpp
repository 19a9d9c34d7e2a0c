// Device code that all kernels share: loading, computing and storing a thread's packets.
#pragma once

#include "dotcast/runtime/device/fault.hpp"
#include "dotcast/runtime/gpu/fragments.hpp"
#include "dotcast/runtime/plan/fused.hpp"

namespace dotcast::detail {

DOTCAST_KERNEL_PART int own_lane() { return static_cast<int>(threadIdx.x) % warp_threads; }

DOTCAST_KERNEL_PART index own_warp() {
  return (index{blockIdx.x} * block_threads + threadIdx.x) / warp_threads;
}

template <class T, int Width, int Count>
using packets_of = pack<pack<T, Width>, Count>;

/// Visits an operand's elements in memory. Stepping a pointer is half the work of indexing.
template <bool IsWhole, class T, int Width, int Count, class Visit>
DOTCAST_KERNEL_PART void for_each_address(const cursor& in, const pack<int, Count>& sizes,
                                          Visit visit) {
  char* first = reinterpret_cast<char*>(static_cast<T*>(in.data) + in.offset);
  DOTCAST_UNROLL
  for (int p = 0; p < Count; ++p, first += in.jump * sizeof(T)) {
    char* address = first;
    DOTCAST_UNROLL
    for (int lane = 0; lane < Width; ++lane, address += in.step * sizeof(T)) {
      if (IsWhole || lane < sizes[p]) visit(p, lane, *reinterpret_cast<T*>(address));
    }
  }
}

template <class T, int Width, int Count>
DOTCAST_KERNEL_PART void fill_packets(packets_of<T, Width, Count>& values, const T& value) {
  DOTCAST_UNROLL
  for (int i = 0; i < Width * Count; ++i) values[i / Width][i % Width] = value;
}

template <class Reader, class T, int Width, int Count>
DOTCAST_KERNEL_PART void compute_together(packets_of<T, Width, Count>& values, const Reader& reader,
                                          const cursor& from) {
  pack<index, Width * Count> offsets;
  DOTCAST_UNROLL
  for (int i = 0; i < Width * Count; ++i) offsets[i] = from.at(i / Width, i % Width);
  const auto computed = reader.at_each(from.data, offsets);
  DOTCAST_UNROLL
  for (int i = 0; i < Width * Count; ++i) values[i / Width][i % Width] = computed[i];
}

template <bool IsWhole, class Reader, class T, int Width, int Count>
DOTCAST_KERNEL_PART void load_alone(packets_of<T, Width, Count>& values, const Reader& reader,
                                    const cursor& from, const pack<int, Count>& sizes) {
  if constexpr (IsWhole && Width > 1 && Reader::has_packets) {
    if (from.is_packed) {
      DOTCAST_UNROLL
      for (int p = 0; p < Count; ++p)
        values[p] = reader.template packet<Width>(from.data, from.at(p));
      return;
    }
  }
  if constexpr (!IsWhole) values = {};
  if constexpr (is_steady<Reader>) {
    if (IsWhole || sizes[0] > 0) fill_packets(values, reader.at(from.data, from.offset));
  } else if constexpr (reads_memory<Reader>) {
    if (from.lane_stride != 0) return;
    for_each_address<IsWhole, T, Width>(from, sizes,
                                        [&](int p, int lane, const T& x) { values[p][lane] = x; });
  } else if constexpr (IsWhole && computes_together<Reader>) {
    compute_together(values, reader, from);
  } else {
    DOTCAST_UNROLL
    for (int i = 0; i < Width * Count; ++i) {
      if (!IsWhole && i % Width >= sizes[i / Width]) continue;
      values[i / Width][i % Width] = reader.at(from.data, from.at(i / Width, i % Width));
    }
  }
}

/// Each lane wants a short run of its own row. Loaded lane by lane, every element would cost a
/// cache line; so the warp loads a few whole runs at a time, and swaps them in shared memory.
template <class T, int Width, int Count>
DOTCAST_KERNEL_PART void load_together(packets_of<T, Width, Count>& values, const cursor& from,
                                       index left) {
  constexpr int run = Width * Count;
  constexpr int rows_at_once = warp_threads / run;
  extern __shared__ word16 shared_memory[];
  T* exchange = reinterpret_cast<T*>(reinterpret_cast<char*>(shared_memory) +
                                     threadIdx.x / warp_threads * exchange_bytes(run));
  const int lane = own_lane();
  const int rows = __popc(__ballot_sync(~0U, left > 0));
  const int length = __shfl_sync(~0U, static_cast<int>(left < run ? left : run), 0);
  const int column = lane % run;
  const T* source = static_cast<const T*>(from.data) + from.offset +
                    (lane / run - lane) * from.lane_stride + column;

  pack<T, run> loaded{};
  DOTCAST_UNROLL
  for (int k = 0; k < run; ++k, source += rows_at_once * from.lane_stride) {
    if (lane / run + k * rows_at_once < rows && column < length) loaded[k] = *source;
  }
  __syncwarp();
  DOTCAST_UNROLL
  for (int k = 0; k < run; ++k)
    exchange[(lane / run + k * rows_at_once) * (run + 1) + column] = loaded[k];
  __syncwarp();
  DOTCAST_UNROLL
  for (int k = 0; k < run; ++k) values[k / Width][k % Width] = exchange[lane * (run + 1) + k];
}

template <class Reader, class T, int Width, int Count>
DOTCAST_KERNEL_PART void load_shared(packets_of<T, Width, Count>& values, const cursor& from,
                                     index left) {
  if constexpr (reads_memory<Reader> && !is_steady<Reader> && sizeof(T) <= 8) {
    if (from.lane_stride != 0) load_together(values, from, left);
  }
}

template <class T, int Width, int Count, int Operands>
DOTCAST_KERNEL_PART void store_packets(const packets_of<T, Width, Count>& values, const cursor& to,
                                       const fragment<Width, Count, Operands>& here) {
  const auto store = [&](int p, int lane, T& x) { x = values[p][lane]; };
  if (!here.is_whole()) return for_each_address<false, T, Width>(to, here.sizes, store);
  if constexpr (Width > 1) {
    if (to.is_packed) {
      DOTCAST_UNROLL
      for (int p = 0; p < Count; ++p) store_aligned(static_cast<T*>(to.data) + to.at(p), values[p]);
      return;
    }
  }
  for_each_address<true, T, Width>(to, here.sizes, store);
}

/// Copies input `Later` from an earlier one that has the same elements, if there is one.
template <std::size_t Later, class Loaded, class Function, class... Readers, std::size_t... I>
DOTCAST_KERNEL_PART bool copy_repeat(Loaded& loaded, const fused<Function, Readers...>& code,
                                     std::index_sequence<I...>) {
  using reader = field_t<Later, record<Readers...>>;
  if constexpr (may_repeat<reader, Readers...>) {
    const auto copy = [&](const auto& earlier, std::size_t input) {
      if constexpr (std::is_same_v<std::remove_cvref_t<decltype(earlier)>,
                                   field_t<Later, Loaded>>) {
        if (input != Later && code.repeats.first_uses[Later] == input) at<Later>(loaded) = earlier;
      }
    };
    (copy(at<I>(loaded), I), ...);
    return code.repeats.first_uses[Later] != Later;
  } else {
    return false;
  }
}

template <int Width, int Count, int Operands, class Function, class... Readers, std::size_t... I>
DOTCAST_KERNEL_PART auto compute_fragment(const fused<Function, Readers...>& code,
                                          const fragment<Width, Count, Operands>& here,
                                          [[maybe_unused]] std::index_sequence<I...> inputs) {
  // All loads come first, so that they are in flight together.
  [[maybe_unused]] record<pack<pack<typename Readers::element, Width>, Count>...> loaded;
  if (here.is_whole() && !code.repeats_an_input()) {
    (load_alone<true>(at<I>(loaded), at<I>(code.readers), here.cursors[I], here.sizes), ...);
  } else if (here.is_whole()) {
    // Apart from the case above, since a branch between two draws keeps them from overlapping.
    ((copy_repeat<I>(loaded, code, inputs)
          ? void()
          : load_alone<true>(at<I>(loaded), at<I>(code.readers), here.cursors[I], here.sizes)),
     ...);
  } else {
    (load_alone<false>(at<I>(loaded), at<I>(code.readers), here.cursors[I], here.sizes), ...);
  }
  (load_shared<Readers>(at<I>(loaded), here.cursors[I], here.left), ...);
  pack<pack<typename Function::outputs, Width>, Count> results{};
  first_fault faults;
  DOTCAST_UNROLL
  for (int p = 0; p < Count; ++p) {
    DOTCAST_UNROLL
    for (int lane = 0; lane < Width; ++lane) {
      if constexpr (!Function::has_effects) {
        results[p][lane] = code.function({{at<I>(loaded)[p][lane]}...});
      } else if (lane < here.sizes[p]) {
        results[p][lane] = code.function({{at<I>(loaded)[p][lane]}...}, faults);
      }
    }
  }
  faults.raise_any();
  return results;
}

/// The function's results at a fragment, by packet and lane. Lanes beyond a packet's size hold
/// junk.
template <class Fused, class Fragment>
DOTCAST_KERNEL_PART auto compute_fragment(const Fused& code, const Fragment& here) {
  return compute_fragment(code, here, std::make_index_sequence<Fused::input_count>{});
}

template <class Reader, int Width, int Count>
DOTCAST_KERNEL_PART void prefetch_packets(const accessor& operand, cursor from, int jumps) {
  if constexpr (reads_memory<Reader> && !is_steady<Reader>) {
    if (!operand.is_prefetched) return;
    using T = typename Reader::element;
    const auto prefetch = [](int, int, const T& x) {
      asm volatile("prefetch.global.L2 [%0];" : : "l"(&x));
    };
    from.offset += jumps * from.jump;
    if (from.step == 1) return for_each_address<true, T, 1, Count>(from, {}, prefetch);
    for_each_address<true, T, Width, Count>(from, {}, prefetch);
  }
}

/// Has the L2 cache fetch what a fragment further along will read, if the thread map asks for that.
template <class Function, class... Readers, int Width, int Count, int Operands>
DOTCAST_KERNEL_PART void prefetch_fragment(const fused<Function, Readers...>& /*code*/,
                                           const thread_map& map,
                                           const accessors_for<Operands>& accessors,
                                           const fragment<Width, Count, Operands>& here) {
  const int jumps = map.jumps_ahead;
  if (jumps == 0 || here.left <= (jumps + Count) * accessors[Operands].jump) return;
  [[maybe_unused]] int t = 0;
  ((prefetch_packets<Readers, Width, Count>(accessors[t], here.cursors[t], jumps), ++t), ...);
}

/// The same for a whole fragment, some `advance`s ahead.
template <class Function, class... Readers, int Width, int Count, int Operands>
DOTCAST_KERNEL_PART void prefetch_ahead(const fused<Function, Readers...>& /*code*/,
                                        const accessors_for<Operands>& accessors,
                                        fragment<Width, Count, Operands> here, int advances) {
  DOTCAST_UNROLL
  for (int t = 0; t < Operands; ++t) {
    // Neighbouring lanes share their sectors, so each asks for only one element of a packet.
    cursor& each = here.cursors[t];
    each.offset +=
        advances * accessors[t].advance + static_cast<int>(threadIdx.x % Width) * each.step;
    each.step = 1;
  }
  [[maybe_unused]] int t = 0;
  ((prefetch_packets<Readers, Width, Count>(accessors[t], here.cursors[t], 0), ++t), ...);
}

}  // namespace dotcast::detail
