// Values with their gradients, on the CPU.
#include "gradient_workloads.hpp"

using namespace bench;

namespace {

constexpr dc::index side = 2048;

row& brief(row& into) {
  into.calls_per_batch = 2;
  return into;
}

}  // namespace

WORKLOAD(decay_gradient) { time_decay(brief(row), side * side); }
WORKLOAD(item_response_gradient) { time_item_response(brief(row), side); }
WORKLOAD(cross_entropy_gradient) { time_cross_entropy(brief(row), side, side); }
WORKLOAD(layer_norm_gradient) { time_layer_norm_gradient(brief(row), 2 * side); }
WORKLOAD(mixture_gradient) { time_mixture(brief(row), 1 << 16); }
WORKLOAD(group_gradient) { time_group_effects(brief(row), side * side); }
WORKLOAD(heat_gradient) { time_heat_gradient(brief(row), side); }
