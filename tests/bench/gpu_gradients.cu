// Values with their gradients.
#include "gradient_workloads.hpp"

using namespace bench;

WORKLOAD(decay_gradient) { time_decay(row, N); }
WORKLOAD(item_response_gradient) { time_item_response(row, M); }
WORKLOAD(cross_entropy_gradient) { time_cross_entropy(row, 8192, 32768); }
WORKLOAD(layer_norm_gradient) { time_layer_norm_gradient(row, N / 1024); }
WORKLOAD(mixture_gradient) { time_mixture(row, 1 << 22); }
WORKLOAD(group_gradient) { time_group_effects(row, N / 4); }
WORKLOAD(heat_gradient) { time_heat_gradient(row, M); }
