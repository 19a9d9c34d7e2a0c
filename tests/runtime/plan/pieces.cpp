// Plays each thread of the piecewise kernel on the host.
#include <dotcast/runtime/plan/piece_plans.hpp>

#include "support/modelled.hpp"

namespace {

using namespace dc::detail;

/// Copies `e`, which has one leaf, as the grid's threads would. Gives false if it has no grid.
template <class E>
bool play_copy(const E& e, const dc::array<float, 3>& target, int processors) {
  const auto flat = flatten_tree(access::tree(e));
  const std::array outputs{operand_of(target)};
  auto layout = piecewise_layout::of(flat.as_producer("copy", e.shape()), outputs);
  if (!layout) return false;
  layout->merge_axes();
  const auto plan = plan_pieces(*layout, 4, processors);
  if (!plan) return false;
  for (int number = 0; number < plan->blocks * block_threads; ++number) {
    dc::index addresses[2] = {};
    dc::index jumps[2] = {};
    const auto add_terms = [&](int k, int piece, int coordinate) {
      for (std::size_t t = 0; t < 2; ++t) {
        const grid_term& term = plan->terms[2 * static_cast<std::size_t>(piece) + t];
        addresses[t] += term.at(coordinate);
        if (k == 0) jumps[t] = term.stride * (1 << plan->grid.axes[0].thread_bits);
      }
    };
    const run_extent run =
        visit_pieces(plan->grid, number / block_threads, number % block_threads, add_terms);
    for (int k = 0; k < run.count; ++k) {
      *std::bit_cast<float*>(addresses[1] + k * jumps[1]) +=
          *std::bit_cast<const float*>(addresses[0] + k * jumps[0]);
    }
  }
  return true;
}

}  // namespace

TEST_CASE("the threads of a grid take each element once, from the right place") {
  int grids = 0;
  for (unsigned seed = 0; seed < 500; ++seed) {
    CAPTURE(seed);
    dice roll(seed);
    const shape3 shape = seed == 0 ? shape3{1, 1, 300'000} : roll.shape(20'000);
    const auto memory =
        dc::from(roll.numbers<float>(room_for(shape[0] * shape[1] * shape[2])), dc::cpu);
    const auto a = random_view(roll, memory, shape, false).view;
    const dc::index first = roll.below(3), second = roll.below(3), by = roll.below(5) - 2;
    const auto beyond = any_boundary(roll);
    const auto e = dc::pad(dc::roll(a, by, first), 2, 1, second, beyond);
    const auto target = dc::zeros<float>(e.shape()).to(dc::cpu);
    if (!play_copy(e, target, seed % 2 == 0 ? 1 : 132)) continue;
    ++grids;
    check_model(target, model_of(a).shift(by, first, dc::periodic).pad(2, 1, second, beyond));
  }
  CHECK(grids > 490);
}
