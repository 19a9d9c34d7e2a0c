// Runs several stages in one pass over memory, where they reduce along lines and broadcast the
// results back, as softmax and layer norm do.
#pragma once

#include "dotcast/dsl/graph/stages.hpp"
#include "dotcast/runtime/engines/rows.hpp"
#include "dotcast/runtime/engines/slabs.hpp"

namespace dotcast::detail {
inline namespace DOTCAST_BUILD {

// Types reach a kernel only as those of arguments, deduced afresh: an alias that named the user's
// lambda would leak into nvcc's stub.
template <class Output>
no_reducer<Output> store_of(const Output& /*element*/) {
  return {};
}

template <class Output, class Values, class... Passes, class... Readers, int Rank>
bool try_rows(graph_value& result, const Output& /*element*/, axis_set axes,
              const Values& /*values*/, std::span<const operand> kept,
              const std::tuple<Passes...>& passes, const array_leaf<Readers, Rank>&... leaves) {
  if constexpr (sizeof...(Readers) > max_row_inputs || (Passes::has_effects || ...)) {
    return false;
  } else {
    const std::array inputs{operand_of(leaves)...};
    const device where = common_device("fuse", inputs, {}, default_device);
    const layout<Rank> target = row_major(trimmed<Rank>(result.positions).shape);
    const row_program<Values, record<Readers...>, Passes...> code{{{leaves.reader}...},
                                                                  {{std::get<Passes>(passes)}...}};
    result.store(
        try_run(make_row_job<Output>(code, target.shape, inputs, axes, target, kept), where));
    return result.storage != nullptr;
  }
}

/// The stages of the placements from `Start` up to `End`, as a row program.
template <class Plan, std::size_t Start, std::size_t End>
struct row_stages {
  static constexpr int result = Plan::placements[End - 1].node;
  static constexpr int rank = Plan::nodes[result].rank;
  static constexpr axis_set axes = Plan::nodes[Plan::placements[Start].node].axes;
  static constexpr std::size_t value_count = End - 1 - Start;
  static constexpr bool keeps_values =
      std::ranges::any_of(Plan::placements, &placement::outlives_rows);
  using output = typename Plan::template element_at<result>;

  /// The number of a line value, or `value_count` for any other node.
  static constexpr std::size_t value_number(int node) {
    std::size_t number = 0;
    while (number < value_count && Plan::placements[Start + number].node != node) ++number;
    return number;
  }

  /// What the stage of `placed` reads, less scalars.
  static constexpr list<graph_input> arrays_of(const placement& placed) {
    list<int> roots;
    for (const placement& each : Plan::placements) {
      if (each.stage == placed.stage) roots.push(Plan::operand(each.node));
    }
    stage_inliner inliner(Plan::graph(), Plan::places.data(), placed.node);
    inliner.inline_nodes({roots.begin(), roots.size()});
    list<graph_input> arrays;
    for (const graph_input& input : inliner.inputs) {
      if (Plan::nodes[input.node].kind != node_kind::scalar) arrays.push(input);
    }
    return arrays;
  }

  static constexpr auto find_inputs() {
    list<graph_input> all;
    for (std::size_t i = Start; i < End; ++i) {
      const list<graph_input> arrays = arrays_of(Plan::placements[i]);
      for (const graph_input& input : arrays) {
        if (value_number(input.node) == value_count &&
            std::find(all.begin(), all.end(), input) == all.end())
          all.push(input);
      }
    }
    return all;
  }

  /// See `row_pass`.
  template <std::size_t Placed>
  static constexpr auto find_sources() {
    const list<graph_input> all = find_inputs();
    const list<graph_input> arrays = arrays_of(Plan::placements[Placed]);
    list<int> sources;
    for (const graph_input& input : arrays) {
      const std::size_t value = value_number(input.node);
      sources.push(static_cast<int>(
          value < value_count ? ~value : std::find(all.begin(), all.end(), input) - all.begin()));
    }
    return sources;
  }

  template <std::size_t Placed, class E, class Reducer>
  static auto pass_of(const E& e, const Reducer& reducer) {
    const auto function =
        flatten_tree<typename outputs_of<typename Reducer::input>::type>(access::tree(e))
            .code.function;
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return make_pass<Placed - Start, frozen_list<find_sources<Placed>>[I]...>(function, reducer);
    }(std::make_index_sequence<frozen_list<find_sources<Placed>>.size()>{});
  }

  template <int FirstValue, int... Sources, class Function, class Reducer>
  static row_pass<Function, Reducer, FirstValue, Sources...> make_pass(const Function& function,
                                                                       const Reducer& reducer) {
    return {function, reducer};
  }

  /// Gives `use(last, passes...)`, with a pass for each stage of reductions from `Placed` on after
  /// those that are `done`.
  template <std::size_t Placed = Start, class Use, class... Done>
  static auto with_passes(const graph_values& values, const Use& use, const Done&... done) {
    if constexpr (Placed + 1 == End) {
      return use(pass_of<Placed>(stage_expression<Plan, result, Plan::operand(result)>(values),
                                 store_of(output{})),
                 done...);
    } else {
      return with_stage<Plan, Placed>([&]<int... Nodes>(std::integer_sequence<int, Nodes...>) {
        return with_passes<Placed + sizeof...(Nodes)>(
            values, use, done...,
            pass_of<Placed>(
                stage_expression<Plan, Plan::placements[Placed].node, Plan::operand(Nodes)...>(
                    values),
                reducer_of<Plan, Nodes...>(values)));
      });
    }
  }

  template <std::size_t... V>
  static auto line_values(std::index_sequence<V...>) {
    return record<element_t<keyed_t<Plan::nodes[Plan::placements[Start + V].node].element>>...>{};
  }

  /// Gives memory to the line values that outlive the row program, and lists their arrays.
  template <std::size_t... V, class... Value>
  static std::vector<operand> keep(graph_values& values, keeping_pass<value_count>& pass,
                                   const fields<std::index_sequence<V...>, Value...>& /*types*/) {
    constexpr element_type types[] = {element_type_of<Value>...};
    std::vector<operand> kept;
    for (std::size_t v = 0; v < value_count; ++v) {
      const placement& placed = Plan::placements[Start + v];
      if (!placed.outlives_rows) continue;
      graph_value& value = values[placed.node];
      value.store(allocate(value.name, *values.device_of_arrays(), value.positions.shape,
                           static_cast<std::size_t>(types[v].size)));
      pass.arrays[static_cast<int>(v)] = value.storage->data();
      kept.emplace_back(types[v], value.positions, value.storage.get());
    }
    return kept;
  }

  template <class... Leaves>
  static bool try_run_on(graph_values& values, const Leaves&... leaves) {
    const auto types = line_values(std::make_index_sequence<value_count>{});
    return with_passes(values, [&](const auto& last, const auto&... reductions) {
      if constexpr (keeps_values) {
        keeping_pass<value_count> keeping{};
        const std::vector<operand> kept = keep(values, keeping, types);
        const auto lines = trimmed<rank>(values[Plan::placements[Start].node].positions).shape;
        return try_rows(values[result], output{}, axes, types, kept,
                        std::tuple(reductions..., keeping, last), leaves...,
                        array_leaf<position_reader<index>, rank>{{}, row_major(lines), nullptr});
      } else {
        return try_rows(values[result], output{}, axes, types, {}, std::tuple(reductions..., last),
                        leaves...);
      }
    });
  }

  /// False if the kernel does not apply to this call.
  static bool try_run(graph_values& values) {
    if (keeps_values && !values.device_of_arrays().value_or(cpu).is_gpu()) return false;
    for (const placement& placed : std::span(Plan::placements).subspan(Start, End - Start)) {
      if (values[Plan::operand(placed.node)].positions.shape != values[result].positions.shape)
        return false;
    }
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return try_run_on(values,
                        input_leaf<Plan, frozen_list<find_inputs>[I], rank, axes>(values)...);
    }(std::make_index_sequence<frozen_list<find_inputs>.size()>{});
  }
};

/// The CPU runs the same stages in turn, on slabs of lines that stay in its cache.
template <class Plan, std::size_t Start>
bool try_slabs(graph_values& values) {
  using output = typename Plan::template element_at<Plan::results[0]>;
  const auto run_slab = [](graph_values& slab) {
    constexpr int result = Plan::results[0];
    run_stages<Plan, Start, Plan::placements.size() - 1>(slab);
    const auto e = stage_expression<Plan, result, Plan::operand(result)>(slab);
    const auto flat = flatten_tree<tuple<output>>(access::tree(e));
    const auto part = trimmed<Plan::nodes[result].rank>(slab.layout_of({result}));
    const std::array target{operand(element_type_of<output>, part, slab[result].storage.get())};
    run(make_map_job(flat.code, flat.as_producer("eval", e.shape()), target), cpu);
  };
  return try_in_slabs(values, Plan::graph(), std::span(Plan::placements).subspan(Start),
                      sizeof(output), run_slab);
}

template <class Plan, std::size_t Start, std::size_t End>
void run_rows(graph_values& values) {
  if constexpr (this_build::has_kernels) {
    if (row_stages<Plan, Start, End>::try_run(values)) return;
  }
  if constexpr (Plan::results.count == 1) {
    if (try_slabs<Plan, Start>(values)) return;
  }
  run_stages<Plan, Start, End>(values);
}

template <class Plan>
void run_graph(graph_values& values) {
  constexpr std::size_t start = Plan::rows_start;
  constexpr std::size_t end = Plan::rows_end;
  run_stages<Plan, 0, start>(values);
  if constexpr (start < end) run_rows<Plan, start, end>(values);
  run_stages<Plan, end, Plan::placements.size()>(values);
}

}  // namespace DOTCAST_BUILD
}  // namespace dotcast::detail
