// Runs the first steps of a loop in batches, on a GPU. dsl/codegen/counted_loop.hpp says how.
#pragma once

#include "dotcast/dsl/codegen/counted_loop.hpp"
#include "dotcast/runtime/device/fault.hpp"
#include "dotcast/runtime/plan/fused.hpp"

namespace dotcast::detail {

/// The parameters of a loop's blocks, which have none.
struct in_loop {};

/// Those of a step in a batch, which are what was loaded and drawn for it.
template <class Early>
struct in_batch : Early, in_loop {};

/// A record of the program's results.
template <class Program, class Inputs, class Parameters, class Callees>
DOTCAST_INLINE auto run_program(const Inputs& inputs, const Parameters& parameters,
                                const Callees& callees, first_fault& faults);

#ifdef __CUDA_ARCH__
template <class Program, class Inputs, class Environment>
DOTCAST_KERNEL_PART auto run_block(const Inputs& inputs, const Environment& given) {
  return run_program<Program>(inputs, in_loop{}, given.callees, given.faults);
}

/// The same, as if the counter stood at `count`.
template <class Program, class Inputs, class Environment>
DOTCAST_KERNEL_PART auto run_at(field_t<0, Inputs> count, Inputs inputs, const Environment& given) {
  at<0>(inputs) = count;
  return run_block<Program>(inputs, given);
}

template <class Inputs, std::size_t... I, class... State>
DOTCAST_KERNEL_PART void set_states(Inputs& inputs,
                                    const fields<std::index_sequence<I...>, State...>& next) {
  ((at<I>(inputs) = at<I>(next)), ...);
}

template <std::size_t... I, class... Flag>
DOTCAST_KERNEL_PART bool are_all_set(const fields<std::index_sequence<I...>, Flag...>& flags) {
  return (at<I>(flags) && ...);
}

/// A batch of the elements of contiguous spans, which moves 16 bytes at a time.
template <int Batch, class Sizes, class Parts,
          class Numbers = std::make_index_sequence<Sizes::size()>>
struct swept_elements;

template <int Batch, int... Size, int... Number, int... Element, int... Stride, int... Offset,
          std::size_t... E>
struct swept_elements<Batch, std::integer_sequence<int, Size...>,
                      type_list<swept_part<Number, Element, Stride, Offset>...>,
                      std::index_sequence<E...>> {
  record<pack<word16, Batch * Size / sizeof(word16)>...> words;

  /// Whether the elements at these addresses of two steps lie so.
  template <class Addresses>
  DOTCAST_KERNEL_PART static bool fit(const Addresses& first, const Addresses& second) {
    return ((at<E>(first) % sizeof(word16) == 0 && at<E>(second) - at<E>(first) == Size) && ...);
  }

  /// Loads the batch at `next`, and moves that on.
  template <class Addresses>
  DOTCAST_KERNEL_PART void load(Addresses& next) {
    (load_words(at<E>(words), at<E>(next)), ...);
    ((at<E>(next) += Batch * Size), ...);
  }

  /// Replaces the loads of one step of the batch, which the optimiser then drops.
  template <class Early>
  DOTCAST_KERNEL_PART void give(Early& early, int step) const {
    (read(at<Number>(early), at<Element>(words), step * Stride + Offset), ...);
  }

 private:
  template <int Count>
  DOTCAST_KERNEL_PART static void load_words(pack<word16, Count>& to, std::uint64_t address) {
    DOTCAST_UNROLL
    for (int i = 0; i < Count; ++i)
      to[i] = bits_as<word16>(__ldg(reinterpret_cast<const uint4*>(address) + i));
  }

  template <class T, int Count>
  DOTCAST_KERNEL_PART static void read(T& to, const pack<word16, Count>& from, int byte) {
    memcpy(&to, reinterpret_cast<const char*>(&from) + byte, sizeof(T));
  }
};

template <int Batch, class Body, class Inputs, class Environment, class Swept>
DOTCAST_KERNEL_PART void take_batch(Inputs& inputs, const Environment& given,
                                    [[maybe_unused]] const Swept& loaded) {
  if constexpr (Body::early::results::size == 0) {
    DOTCAST_UNROLL
    for (int k = 0; k < Batch; ++k)
      set_states(inputs, run_block<typename Body::late>(inputs, given));
  } else {
    pack<in_batch<decltype(run_block<typename Body::early>(inputs, given))>, Batch> ahead;
    DOTCAST_UNROLL
    for (int k = 0; k < Batch; ++k) {
      ahead[k] = {run_at<typename Body::early>(at<0>(inputs) + k, inputs, given), {}};
      loaded.give(ahead[k], k);
    }
    DOTCAST_UNROLL
    for (int k = 0; k < Batch; ++k) {
      set_states(inputs,
                 run_program<typename Body::late>(inputs, ahead[k], given.callees, given.faults));
    }
  }
}

/// Takes batches over spans that are contiguous and aligned. Warps that read the same memory all
/// wait for it together, so each batch is loaded while the one before it runs.
template <int Batch, class Body, class Inputs, class Environment>
DOTCAST_KERNEL_PART void take_swept(Inputs& inputs, field_t<0, Inputs> end,
                                    const Environment& given) {
  using swept = swept_elements<Batch, typename Body::element_sizes, typename Body::swept>;
  auto next = run_block<typename Body::addresses>(inputs, given);
  if (!swept::fit(next, run_at<typename Body::addresses>(at<0>(inputs) + 1, inputs, given))) return;
  swept even;
  swept odd;
  even.load(next);
  DOTCAST_NO_UNROLL
  while (at<0>(inputs) <= end - 3 * Batch && given.faults.kept.kind == fault_kind::none) {
    odd.load(next);
    take_batch<Batch, Body>(inputs, given, even);
    even.load(next);
    take_batch<Batch, Body>(inputs, given, odd);
  }
}

/// Takes the whole batches of a counted loop, unless one of its ends fails a check.
template <int Batch, class Body, class Inputs, class Environment>
DOTCAST_KERNEL_PART void take_counted(Inputs& inputs, field_t<0, Inputs> end,
                                      const Environment& given) {
  const auto first = at<0>(inputs);
  if (first < 0 || first > end - Batch) return;
  if constexpr (Body::checks::results::size > 0) {
    DOTCAST_NO_UNROLL
    for (int side = 0; side < 2; ++side) {
      if (!are_all_set(run_at<typename Body::checks>(side == 0 ? first : end - 1, inputs, given)))
        return;
    }
  }
  if constexpr (Body::swept_bytes > 0)
    take_swept<(Body::swept_bytes <= max_swept_bytes / 2 ? Batch : 4), Body>(inputs, end, given);
  using none = swept_elements<Batch, std::integer_sequence<int>, type_list<>>;
  DOTCAST_NO_UNROLL
  while (at<0>(inputs) <= end - Batch && given.faults.kept.kind == fault_kind::none)
    take_batch<Batch, Body>(inputs, given, none{});
}

/// Takes steps of a capped loop while a whole batch of them lies below `end`.
template <int Batch, int Counter, class Condition, class Next, class Inputs, class Environment>
DOTCAST_KERNEL_PART void take_capped(Inputs& inputs, field_t<Counter, Inputs> end,
                                     const Environment& given) {
  DOTCAST_NO_UNROLL
  while (at<Counter>(inputs) <= end - Batch) {
    DOTCAST_UNROLL
    for (int k = 0; k < Batch; ++k) {
      if (!at<0>(run_block<Condition>(inputs, given))) return;
      set_states(inputs, run_block<Next>(inputs, given));
    }
  }
}

/// Leaves `inputs` at the states from which the loop goes on step by step.
template <class Condition, class Next, class Inputs, class Environment>
DOTCAST_KERNEL_PART void take_batches(Inputs& inputs, const Environment& given) {
  using form = loop_form<Condition, Next>;
  if constexpr (form::is_counted || form::is_capped) {
    using condition = split_condition<Condition, form::counter.test>;
    const auto end = at<0>(run_block<typename condition::bound>(inputs, given));
    if (end < form::batch || given.faults.kept.kind != fault_kind::none) return;
    if constexpr (form::is_counted) {
      take_counted<form::batch, split_body<Next>>(inputs, end, given);
    } else {
      take_capped<form::batch, form::counter.state, typename condition::rest, Next>(inputs, end,
                                                                                    given);
    }
  }
}
#endif

}  // namespace dotcast::detail
