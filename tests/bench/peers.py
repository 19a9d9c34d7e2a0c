"""Times PyTorch, torch.compile, JAX and CuPy, and prints one table with dotcast's own results.

Usage: peers.py build/bench_gpu.json [WORKLOAD...]. The peers' times are added to that file.
"""

import json
import math
import os
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
import cupy
import jax
import torch

jax.config.update("jax_enable_x64", True)
jnp = jax.numpy
N, M = 1 << 28, 16384


@dataclass
class Workload:
    """`function(xp, *arrays)` is written once, against any array module xp."""

    function: Callable[..., Any]
    shapes: list[tuple[int, ...]]
    dtype: Any = torch.float32
    calls: int = 10


def logloss(xp: Any, t: Any, w: Any) -> Any:
    return -(t * xp.log(1 / (1 + xp.exp(-w))) + (1 - t) * xp.log(1 - 1 / (1 + xp.exp(-w))))


def heat(xp: Any, u: Any) -> Any:
    centre = u[1:-1, 1:-1]
    return centre + 0.1 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:] - 4 * centre)


def adam(xp: Any, w: Any, m: Any, v: Any, g: Any) -> Any:
    m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g * g
    return w - 1e-3 * m / (xp.sqrt(v) + 1e-8), m, v


def brownian(xp: Any, seed: Any) -> Any:
    if xp is jnp:
        keys = jax.random.split(jax.random.key(seed[0].astype(jnp.int32)))
        x, z = (jax.random.normal(key, (N,), jnp.float32) for key in keys)
    elif xp is cupy:
        x, z = (cupy.random.standard_normal(N, dtype=cupy.float32) for _ in range(2))
    else:
        x, z = (torch.randn(N, device="cuda") for _ in range(2))
    return x, -0.45 * x + math.sqrt(1 - 0.45**2) * z


def brownian_mean(xp: Any, seed: Any) -> Any:
    x, y = brownian(xp, seed)
    return (x * y).mean()


def histogram(bins: int) -> Callable[..., Any]:
    """The peers have no histogram by rows, so this is a scatter-add."""

    def count(xp: Any, x: Any) -> Any:
        if xp is jnp:
            slots = (x * bins).astype(jnp.int32).clip(0, bins - 1)
            return jax.vmap(lambda row: jnp.zeros(bins, jnp.int32).at[row].add(1))(slots)
        slots = (x * bins).long().clamp(0, bins - 1)
        counts = torch.zeros(len(x), bins, dtype=torch.int32, device="cuda")
        return counts.scatter_add_(1, slots, torch.ones_like(slots, dtype=torch.int32))

    return count


def sum_by(xp: Any, x: Any, choice: Any) -> Any:
    if xp is jnp:
        return jax.ops.segment_sum(x, (choice * 64).astype(jnp.int32), 64)
    return torch.zeros(64, 16, device="cuda").index_add_(0, (choice * 64).long(), x)


def black_scholes(xp: Any, *terms: Any) -> Any:
    """The price and five Greeks, by JAX's own differentiation."""
    if xp is not jnp:
        raise NotImplementedError

    def call(spot: Any, strike: Any, rate: Any, volatility: Any, years: Any) -> Any:
        spread = volatility * jnp.sqrt(years)
        d1 = (jnp.log(spot / strike) + rate * years) / spread + spread / 2
        cdf = jax.scipy.special.ndtr
        return spot * cdf(d1) - strike * jnp.exp(-rate * years) * cdf(d1 - spread)

    first = jax.vmap(jax.value_and_grad(call, (0, 2, 3, 4)))(*terms)
    return first, jax.vmap(jax.grad(jax.grad(call)))(*terms)


WORKLOADS = {
    "logloss_150k": Workload(logloss, [(150_000,)] * 2, calls=2000),
    "logloss_f32": Workload(logloss, [(N,)] * 2),
    "logloss_f64": Workload(logloss, [(N // 2,)] * 2, torch.float64),
    "logloss_bf16": Workload(logloss, [(N,)] * 2, torch.bfloat16),
    "row_col_tanh": Workload(lambda xp, x, r, c: xp.tanh(x * r + c), [(M, M), (1, M), (M, 1)]),
    "add_transposed": Workload(lambda xp, x, y: x + y.T, [(M, M)] * 2),
    "narrow_3": Workload(lambda xp, x, scale: x * scale, [(N // 4, 3), (1, 3)]),
    "shifted_diff": Workload(lambda xp, x: x[1:] - x[:-1], [(N,)]),
    "heat": Workload(heat, [(M, M)]),
    "adam": Workload(adam, [(N // 4,)] * 4),
    "complex_sin": Workload(lambda xp, z: xp.sin(z), [(N // 2,)], torch.complex64),
    "brownian": Workload(brownian, [(1,)]),
    "brownian_mean": Workload(brownian_mean, [(1,)]),
    "black_scholes": Workload(black_scholes, [(N // 4,)] * 5),
    "mean_logloss": Workload(lambda xp, t, w: logloss(xp, t, w).mean(), [(N,)] * 2),
    "sum_exp_rows": Workload(lambda xp, x: xp.exp(x).sum(1), [(M, M)]),
    "sum_exp_columns": Workload(lambda xp, x: xp.exp(x).sum(0), [(M, M)]),
    "sum_exp_short_rows": Workload(lambda xp, x: xp.exp(x).sum(1), [(N // 16, 16)]),
    "softmax": Workload(
        lambda xp, x: (jax.nn if xp is jnp else xp).softmax(x, 1), [(N // 4096, 4096)]
    ),
    "nearest": Workload(
        lambda xp, x, c: ((x[:, None] - c[None]) ** 2).sum(2).argmin(1),
        [(1 << 21, 16), (64, 16)],
        calls=2,
    ),
    "cumsum_flat": Workload(lambda xp, x: xp.cumsum(x, 0), [(N,)]),
    "cumsum_columns": Workload(lambda xp, x: xp.cumsum(x, 0), [(512, N // 512)]),
    "histogram_long_10": Workload(histogram(10), [(4096, 65536)], calls=2),
    "histogram_long_256": Workload(histogram(256), [(4096, 65536)], calls=2),
    "histogram_short_10": Workload(histogram(10), [(N // 64, 64)], calls=2),
    "sum_by": Workload(sum_by, [(N // 16, 16), (N // 16,)], calls=2),
}
PEERS = ["PyTorch", "torch.compile", "JAX", "CuPy"]


def microseconds(peer: str, job: Workload, tensors: list[Any]) -> float:
    """The median of five batches."""
    xp, arrays = torch, tensors
    if peer in ("JAX", "CuPy"):
        xp = jnp if peer == "JAX" else cupy
        arrays = [xp.from_dlpack(tensor) for tensor in tensors]

    def plain(*given: Any) -> Any:
        return job.function(xp, *given)

    call = jax.jit(plain) if peer == "JAX" else plain
    if peer == "torch.compile":
        torch.compiler.reset()
        call = torch.compile(plain, dynamic=False)

    batches = []
    for calls in [3] + [job.calls] * 5:
        start = time.perf_counter()
        for _ in range(calls):
            result = call(*arrays)
        if peer == "JAX":
            jax.block_until_ready(result)
        torch.cuda.synchronize()
        batches.append((time.perf_counter() - start) / calls * 1e6)
    return statistics.median(batches[1:])


def main() -> None:
    path, chosen = Path(sys.argv[1]), sys.argv[2:]
    report = json.loads(path.read_text())
    print(f"Microseconds a call on {report['device']}; - means that the peer cannot run it.")
    print(f"{'':20}" + "".join(f"{name:>14}" for name in ["dotcast", *PEERS]))
    for row in report["rows"]:
        name, times = row["workload"], row["microseconds"]
        if name not in WORKLOADS or (chosen and name not in chosen):
            continue
        job = WORKLOADS[name]
        tensors = [torch.rand(shape, dtype=job.dtype, device="cuda") for shape in job.shapes]
        for peer in PEERS:
            try:
                times[peer] = microseconds(peer, job, tensors)
            except Exception as problem:  # noqa: BLE001
                row.setdefault("not measured", {})[peer] = type(problem).__name__
        del tensors
        torch.cuda.empty_cache()
        cupy.get_default_memory_pool().free_all_blocks()
        cells = [f"{times[who]:.1f}" if who in times else "-" for who in ["dotcast", *PEERS]]
        print(f"{name:20}" + "".join(f"{cell:>14}" for cell in cells), flush=True)
        path.write_text(json.dumps(report, indent=1) + "\n")


if __name__ == "__main__":
    main()
