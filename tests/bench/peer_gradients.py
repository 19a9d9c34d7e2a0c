"""The workloads of gpu_gradients.cu, for the libraries that differentiate."""

from typing import Any

import jax
import torch
from peer_libraries import Library, Program
from peer_workloads import M, N, Workload, layer_norm, periodic_heat, uniform


def with_gradients(loss: Program, *which: int) -> Program:
    """A program that gives the value, and then the gradient by each argument named."""

    def both(lib: Library, *arrays: Any) -> Any:
        def of_arrays(*given: Any) -> Any:
            return loss(lib, *given)

        if lib.xp is torch:
            slopes, value = torch.func.grad_and_value(of_arrays, which)(*arrays)
        elif lib.name == "JAX":
            value, slopes = jax.value_and_grad(of_arrays, which)(*arrays)
        else:
            raise NotImplementedError("it has no gradients")
        return value, *slopes

    return both


def decay(lib: Library, p: Any, t: Any, y: Any) -> Any:
    return ((p[0] * lib.xp.exp(-p[1] * t) + p[2] - y) ** 2).mean()


def item_response(lib: Library, ability: Any, slope: Any, level: Any, y: Any) -> Any:
    w = slope[None] * (ability[:, None] - level[None])
    softplus = torch.nn.functional.softplus if lib.xp is torch else jax.nn.softplus
    return (softplus(w) - y * w).sum()


def cross_entropy(lib: Library, x: Any, label: Any) -> Any:
    if lib.xp is torch:
        return torch.nn.functional.cross_entropy(x, label.long())
    return (lib.special.logsumexp(x, 1) - lib.xp.take_along_axis(x, label[:, None], 1)[:, 0]).mean()


def weighted_layer_norm(lib: Library, x: Any, gain: Any, bias: Any, outer: Any) -> Any:
    return (layer_norm(lib, x, gain, bias) * outer).sum()


def mixture(lib: Library, log_weight: Any, centre: Any, log_scale: Any, x: Any) -> Any:
    z = (x[:, None] - centre[None]) * lib.xp.exp(-log_scale)[None]
    return lib.special.logsumexp(log_weight[None] - (0.5 * z * z + log_scale[None]).sum(2), 1).sum()


def group_effects(lib: Library, effect: Any, group: Any, y: Any) -> Any:
    return ((effect[group] - y) ** 2).sum()


def heat_miss(lib: Library, u: Any, seen: Any) -> Any:
    return ((periodic_heat(lib, u) - seen) ** 2).sum()


def labels(count: int, size: int) -> Any:
    return torch.randint(count, (size,), dtype=torch.int32, device="cuda")


# The peers add up floats in float.
TOLERANCE = 1e-2
ROWS = (N // 1024, 1024)

GRADIENTS = {
    "decay_gradient": Workload(
        with_gradients(decay, 0), uniform((3,), (N,), (N,)), tolerance=TOLERANCE
    ),
    "item_response_gradient": Workload(
        with_gradients(item_response, 0, 1, 2),
        uniform((M,), (M,), (M,), (M, M)),
        tolerance=TOLERANCE,
    ),
    "cross_entropy_gradient": Workload(
        with_gradients(cross_entropy, 0),
        lambda: [*uniform((8192, 32768))(), labels(32768, 8192)],
        tolerance=TOLERANCE,
    ),
    "layer_norm_gradient": Workload(
        with_gradients(weighted_layer_norm, 0, 1, 2),
        uniform(ROWS, (1024,), (1024,), ROWS),
        tolerance=TOLERANCE,
    ),
    "mixture_gradient": Workload(
        with_gradients(mixture, 0, 1, 2),
        uniform((32,), (32, 4), (32, 4), (1 << 22, 4)),
        tolerance=TOLERANCE,
    ),
    "group_gradient": Workload(
        with_gradients(group_effects, 0),
        lambda: [*uniform((1000,))(), labels(1000, N // 4), *uniform((N // 4,))()],
        tolerance=TOLERANCE,
    ),
    "heat_gradient": Workload(
        with_gradients(heat_miss, 0), uniform((M, M), (M, M)), tolerance=TOLERANCE
    ),
}
