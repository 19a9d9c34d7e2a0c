"""The workloads of the gpu_*.cu files, as the array libraries spell them."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

import jax
import torch
from peer_libraries import LIBRARIES, Library, Program

N, M = 1 << 28, 16384
GATHER_TABLE_SIZE = 4096
CORRELATION = -0.45


@dataclass
class Workload:
    program: Program
    inputs: Callable[[], list[Any]]
    # Second spellings that suit one library. Its time is that of the faster one.
    alternatives: dict[str, Program] = field(default_factory=dict)
    tolerance: float = 1e-4
    # The right results for the inputs, where the program run in double would not give them.
    reference: Callable[..., Any] | None = None
    # What to compare with the reference, from the results and the inputs.
    observe: Callable[..., Any] = lambda results, *inputs: results

    def expected(self, inputs: list[Any]) -> Any:
        if self.reference:
            return self.reference(*inputs)
        wide = [x.to(torch.promote_types(x.dtype, torch.float64)) for x in inputs]
        kept = [x if x.dtype == torch.int32 else y for x, y in zip(inputs, wide, strict=True)]
        return self.program(LIBRARIES["PyTorch"], *kept)


def uniform(*shapes: tuple[int, ...], dtype: Any = torch.float32) -> Callable[[], list[Any]]:
    return lambda: [torch.rand(shape, dtype=dtype, device="cuda") for shape in shapes]


def fused(part: Program) -> Program:
    return lambda lib, *arrays: lib.fusable(part, *arrays)


def jax_only(program: Program) -> Program:
    """The others have no loop on the device, and would take a launch for each step."""

    def checked(lib: Library, *arrays: Any) -> Any:
        if lib.name != "JAX":
            raise NotImplementedError("it has no loop on the device")
        return program(lib, *arrays)

    return checked


def logloss(lib: Library, t: Any, w: Any) -> Any:
    p = 1 / (1 + lib.xp.exp(-w))
    return -(t * lib.xp.log(p) + (1 - t) * lib.xp.log(1 - p))


def cubed_difference(lib: Library, a: Any, b: Any) -> Any:
    d = a - b
    return d * d * d


def scaled_exp(lib: Library, value: Any, x: Any) -> Any:
    return lib.xp.exp(value) * x


def gather_inputs() -> list[Any]:
    table, x = uniform((GATHER_TABLE_SIZE,), (N,))()
    return [table, torch.randint(len(table), (N,), dtype=torch.int32, device=x.device), x]


def diffuse(lib: Library, centre: Any, north: Any, south: Any, west: Any, east: Any) -> Any:
    return centre + 0.1 * (north + south + west + east - 4 * centre)


def heat(lib: Library, u: Any) -> Any:
    return lib.fusable(diffuse, u[1:-1, 1:-1], u[:-2, 1:-1], u[2:, 1:-1], u[1:-1, :-2], u[1:-1, 2:])


def periodic_heat(lib: Library, u: Any) -> Any:
    around = sum(lib.xp.roll(u, by, axis) for by in (-1, 1) for axis in range(u.ndim))
    return u + 0.1 * (around - 2 * u.ndim * u)


def lattice_boltzmann(lib: Library, *populations: Any) -> Any:
    ways = [(0, 0), (1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)]
    f = {way: lib.xp.roll(p, way, (0, 1)) for way, p in zip(ways, populations, strict=True)}
    density = sum(f.values())
    u, v = (sum(way[k] * p for way, p in f.items() if way[k]) / density for k in (0, 1))

    def relaxed(way: tuple[int, int], p: Any) -> Any:
        weight = 4 / 9 / 4 ** (abs(way[0]) + abs(way[1]))
        along = 3 * (way[0] * u + way[1] * v)
        settled = weight * density * (1 + along + 0.5 * along * along - 1.5 * (u * u + v * v))
        return p + 1.2 * (settled - p)

    return tuple(relaxed(way, p) for way, p in f.items())


def adam(lib: Library, w: Any, m: Any, v: Any, g: Any) -> Any:
    m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g * g
    return w - 1e-3 * m / (lib.xp.sqrt(v) + 1e-8), m, v


def correlated(lib: Library, x: Any, z: Any) -> Any:
    return CORRELATION * x + math.sqrt(1 - CORRELATION**2) * z


def brownian(lib: Library, seed: Any) -> Any:
    x, z = lib.two_normals(seed, N)
    return x, lib.fusable(correlated, x, z)


def second_moments(paths: Any, seed: Any) -> Any:
    x, y = (path.double() for path in paths)
    return torch.stack([(x * x).mean(), (y * y).mean(), (x * y).mean()])


def correlated_product(lib: Library, x: Any, z: Any) -> Any:
    return x * correlated(lib, x, z)


def option_terms() -> list[Any]:
    ranges = [(80, 120), (80, 120), (0.01, 0.05), (0.1, 0.5), (0.5, 2)]
    return [low + (high - low) * uniform((N // 4,))()[0] for low, high in ranges]


def greeks(lib: Library, spot: Any, strike: Any, rate: Any, volatility: Any, years: Any) -> Any:
    """Price, delta, gamma, vega, theta and rho, from the textbook's formulas."""
    root = lib.xp.sqrt(years)
    spread = volatility * root
    d1 = (lib.xp.log(spot / strike) + rate * years) / spread + spread / 2
    delta = lib.special.ndtr(d1)
    owed = strike * lib.xp.exp(-rate * years) * lib.special.ndtr(d1 - spread)
    density = lib.xp.exp(-d1 * d1 / 2) / math.sqrt(2 * math.pi)
    vega = spot * density * root
    theta = -vega * volatility / (2 * years) - rate * owed
    return spot * delta - owed, delta, density / (spot * spread), vega, theta, years * owed


def greeks_by_differentiation(lib: Library, *terms: Any) -> Any:
    def price(*scalars: Any) -> Any:
        return greeks(lib, *scalars)[0]

    value, (delta, rho, vega, by_years) = jax.vmap(jax.value_and_grad(price, (0, 2, 3, 4)))(*terms)
    return value, delta, jax.vmap(jax.grad(jax.grad(price)))(*terms), vega, -by_years, rho


def sum_exp(shape: tuple[int, int], axis: int) -> Workload:
    in_one_kernel = fused(lambda lib, x: lib.xp.sum(lib.xp.exp(x), axis=axis))
    return Workload(
        lambda lib, x: lib.xp.exp(x).sum(axis), uniform(shape), {"cupy.fuse": in_one_kernel}
    )


def exp_of_difference(lib: Library, x: Any, shift: Any) -> Any:
    return lib.xp.exp(x - shift)


def softmax_in_steps(lib: Library, x: Any) -> Any:
    powers = lib.fusable(exp_of_difference, x, x.max(1, keepdims=True))
    return powers / powers.sum(1, keepdims=True)


def softmax(rows: int, columns: int) -> Workload:
    return Workload(
        lambda lib, x: lib.softmax_of_rows(x),
        uniform((rows, columns)),
        {"cupy.fuse": softmax_in_steps},
    )


def softmax_of_columns(lib: Library, x: Any) -> Any:
    powers = lib.fusable(exp_of_difference, x, lib.xp.amax(x, 0)[None])
    return powers / powers.sum(0)


def kernel_sum(lib: Library, x: Any, y: Any, weights: Any) -> Any:
    return (lib.xp.exp(-50 * ((x[:, None] - y[None]) ** 2).sum(2)) * weights).sum(1)


def kernel_sum_in_blocks(x: Any, y: Any, weights: Any) -> Any:
    blocks = (torch.cdist(block, y.double()) for block in x.double().split(2000))
    return torch.cat([(-50 * block**2).exp() @ weights.double() for block in blocks])


def layer_norm(lib: Library, x: Any, gain: Any, bias: Any) -> Any:
    centred = x - x.mean(1)[:, None]
    return centred / lib.xp.sqrt((centred * centred).mean(1)[:, None] + 1e-5) * gain + bias


def squared_difference(lib: Library, a: Any, b: Any) -> Any:
    return (a - b) ** 2


def squared_distance(lib: Library, a: Any, b: Any) -> Any:
    return lib.xp.sum((a - b) * (a - b), axis=2)


def sort(lib: Library, x: Any) -> Any:
    return x.sort().values if lib.xp is torch else lib.xp.sort(x)


def largest(lib: Library, x: Any, k: int) -> Any:
    """The values only, since the indices of ties differ among the libraries."""
    if lib.xp is torch:
        return x.topk(k).values
    if lib.name == "JAX":
        return jax.lax.top_k(x, k)[0]
    return lib.xp.sort(x, 1)[:, : -k - 1 : -1].copy()  # PyTorch aborts on a negative stride.


def median(lib: Library, x: Any, *axis: int) -> Any:
    """PyTorch's is the lower of the middle two."""
    found = lib.xp.median(x, *axis)
    return found.values if lib.xp is torch and axis else found


def neighbours(lib: Library, x: Any, y: Any) -> Any:
    return -largest(lib, -squared_distance(lib, x[:, None], y[None]), 10)


def interpolate(lib: Library, x: Any, knots: Any, values: Any) -> Any:
    if lib.xp is not torch:
        return lib.xp.interp(x, knots, values)
    i = torch.searchsorted(knots, x).clamp(1, len(knots) - 1)
    share = ((x - knots[i - 1]) / (knots[i] - knots[i - 1])).clamp(0, 1)
    return values[i - 1] + share * (values[i] - values[i - 1])


def interpolation_inputs() -> list[Any]:
    x, knots, values = uniform((N // 4,), (1000,), (1000,))()
    return [x, knots.sort().values, values]


def scatter_inputs() -> list[Any]:
    labels = torch.randint(1 << 20, (N // 4,), dtype=torch.int32, device="cuda")
    return [labels, *uniform((N // 4, 1))()]


def histogram_of_rows(shape: tuple[int, int], bins: int) -> Workload:
    """No library has one. They scatter ones, or compare with each bin if there are few."""

    def by_scatter(lib: Library, x: Any) -> Any:
        return lib.count_by_row(lib.labels(x, bins), bins)

    def by_comparing(lib: Library, x: Any) -> Any:
        labels = lib.labels(x, bins)
        return lib.xp.stack([(labels == k).sum(1, dtype=lib.xp.int32) for k in range(bins)], 1)

    def reference(x: Any) -> Any:
        starts = bins * torch.arange(len(x), device=x.device)[:, None]
        places = ((x * bins).long() + starts).flatten()
        return places.bincount(minlength=len(x) * bins).reshape(-1, bins)

    alternatives: dict[str, Program] = {"torch.compile": by_comparing, "JAX": by_comparing}
    return Workload(by_scatter, uniform(shape), alternatives if bins <= 16 else {}, 0, reference)


def nbody(lib: Library, x: Any, mass: Any, here: Any = None) -> Any:
    gap = x[None] - (x if here is None else here)[:, None]
    inverse = 1 / lib.xp.sqrt((gap * gap).sum(2) + 1e-4)
    return (gap * (mass * inverse * inverse * inverse)[:, :, None]).sum(1)


def nbody_in_blocks(x: Any, mass: Any) -> Any:
    x, mass = x.double(), mass.double()
    return torch.cat([nbody(LIBRARIES["PyTorch"], x, mass, block) for block in x.split(1024)])


def newton_step(lib: Library, x: Any, mean: Any, e: Any) -> Any:
    return x - (x - e * lib.xp.sin(x) - mean) / (1 - e * lib.xp.cos(x))


def kepler(lib: Library, mean: Any, e: Any) -> Any:
    x = lib.xp.full_like(mean, math.pi)
    for _ in range(8):  # The most that any element needs.
        x = newton_step(lib, x, mean, e)
    return x


def kepler_until_done(lib: Library, mean: Any, e: Any) -> Any:
    return jax.lax.while_loop(
        lambda s: (abs(s[0] - s[1]) > 1e-4).any(),
        lambda s: (newton_step(lib, s[0], mean, e), s[0]),
        (lib.xp.full_like(mean, math.pi), mean * 0),
    )[0]


def escape_time(re: Any, im: Any) -> Any:
    return jax.lax.while_loop(
        lambda s: (s[0] * s[0] + s[1] * s[1] <= 4) & (s[2] < 256),
        lambda s: (s[0] * s[0] - s[1] * s[1] + re, 2 * s[0] * s[1] + im, s[2] + 1),
        (re * 0, re * 0, jax.numpy.int32(0)),
    )[2]


def mandelbrot(lib: Library, re: Any, im: Any) -> Any:
    return jax.vmap(jax.vmap(escape_time, (0, None)), (None, 0))(re, im)


def mean_escape_time(re: Any, im: Any) -> Any:
    c = torch.complex(re.double()[None], im.double()[:, None])
    z, steps = torch.zeros_like(c), re.new_zeros((), dtype=torch.float64)
    for _ in range(256):
        is_inside = z.abs() <= 2
        steps += is_inside.sum()
        z = torch.where(is_inside, z * z + c, z)
    return steps / c.numel()


def lorenz_step(rho: Any, u: tuple[Any, ...], h: float = 0.001) -> tuple[Any, ...]:
    def slope(x: Any, y: Any, z: Any) -> tuple[Any, ...]:
        return 10 * (y - x), x * (rho - z) - y, x * y - 8 / 3 * z

    def ahead(way: tuple[Any, ...], by: float) -> tuple[Any, ...]:
        return tuple(p + by * q for p, q in zip(u, way, strict=True))

    a = slope(*u)
    b = slope(*ahead(a, h / 2))
    c = slope(*ahead(b, h / 2))
    d = slope(*ahead(c, h))
    return ahead(tuple(p + 2 * q + 2 * r + s for p, q, r, s in zip(a, b, c, d, strict=True)), h / 6)


def lorenz(lib: Library, rho: Any) -> Any:
    first = (rho * 0 + 1, rho * 0, rho * 0)
    return jax.lax.fori_loop(0, 1000, lambda _, u: lorenz_step(rho, u), first, unroll=10)


def lorenz_by_steps(rho: Any) -> Any:
    rho = rho.double()
    u: tuple[Any, ...] = (rho * 0 + 1, rho * 0, rho * 0)
    for _ in range(1000):
        u = lorenz_step(rho, u)
    return u


def heston(lib: Library, variance: Any, dt: float = 1 / 252) -> Any:
    def step(i: Any, state: tuple[Any, Any]) -> tuple[Any, Any]:
        x, level = state
        key = jax.random.fold_in(jax.random.key(1), i)
        a, b = jax.random.normal(key, (2, len(variance)), "float32")
        v = level.clip(0)
        spread = lib.xp.sqrt(v * dt)
        return (
            x - 0.5 * v * dt + spread * a,
            level + 2 * (0.04 - v) * dt + 0.3 * spread * (0.6 * b - 0.8 * a),
        )

    return lib.xp.exp(jax.lax.fori_loop(0, 252, step, (variance * 0, variance), unroll=4)[0]).mean()


def recurrence(shape: tuple[int, int], axis: int) -> Workload:
    def garch(s: Any, r: Any) -> Any:
        return (0.1 + 0.1 * r * r + 0.8 * s * s) ** 0.5

    def by_scan(lib: Library, x: Any) -> Any:
        steps = x.swapaxes(0, axis)
        first = lib.xp.ones_like(steps[0])
        states = jax.lax.scan(lambda s, r: (garch(s, r),) * 2, first, steps, unroll=8)[1]
        return states.swapaxes(0, axis)

    def by_steps(x: Any) -> Any:
        return torch.stack([*accumulate(x.double().unbind(axis), garch, initial=1)][1:], axis)

    return Workload(jax_only(by_scan), uniform(shape), reference=by_steps)


WORKLOADS = {
    "logloss_150k": Workload(fused(logloss), uniform((150_000,), (150_000,))),
    "logloss_f32": Workload(fused(logloss), uniform((N,), (N,))),
    "logloss_f64": Workload(
        fused(logloss), uniform((N // 2,), (N // 2,), dtype=torch.float64), tolerance=1e-12
    ),
    # Unfused, bfloat16 is rounded after each step.
    "logloss_bf16_precise": Workload(
        fused(logloss), uniform((N,), (N,), dtype=torch.bfloat16), tolerance=2**-4
    ),
    "repeated_leaves": Workload(fused(cubed_difference), uniform((N,), (N,))),
    "gather": Workload(
        lambda lib, table, i, x: lib.fusable(scaled_exp, table[i], x), gather_inputs
    ),
    "row_col_tanh": Workload(
        fused(lambda lib, x, row, column: lib.xp.tanh(x * row + column)),
        uniform((M, M), (1, M), (M, 1)),
    ),
    "add_transposed": Workload(lambda lib, x, y: x + y.T, uniform((M, M), (M, M))),
    "narrow_3": Workload(lambda lib, x, scale: x * scale, uniform((N // 4, 3), (1, 3))),
    "shifted_diff": Workload(lambda lib, x: x[1:] - x[:-1], uniform((N,))),
    "heat": Workload(heat, uniform((M, M))),
    "adam": Workload(fused(adam), uniform(*[(N // 4,)] * 4)),
    "complex_sin": Workload(
        lambda lib, z: lib.xp.sin(z), uniform((N // 2,), dtype=torch.complex64)
    ),
    "brownian": Workload(
        brownian,
        uniform((1,)),
        tolerance=1e-3,
        reference=lambda seed: seed.new_tensor([1, 1, CORRELATION]),
        observe=second_moments,
    ),
    "brownian_mean": Workload(
        lambda lib, seed: lib.fusable(correlated_product, *lib.two_normals(seed, N)).mean(),
        uniform((1,)),
        tolerance=1e-3,
        reference=lambda seed: seed.new_tensor(CORRELATION),
    ),
    "black_scholes": Workload(fused(greeks), option_terms, {"JAX": greeks_by_differentiation}),
    "mean_logloss": Workload(
        lambda lib, t, w: lib.fusable(logloss, t, w).mean(), uniform((N,), (N,))
    ),
    "sum_exp_rows": sum_exp((M, M), 1),
    "sum_exp_columns": sum_exp((M, M), 0),
    "sum_exp_short_rows": sum_exp((N // 16, 16), 1),
    "var_rows": Workload(lambda lib, x: lib.variance(x, 1), uniform((M, M))),
    "softmax_10": softmax(N // 10, 10),
    "softmax_4096": softmax(N // 4096, 4096),
    "softmax_50257": softmax(5341, 50257),
    "softmax_columns": Workload(softmax_of_columns, uniform((256, N // 256))),
    "layer_norm": Workload(layer_norm, uniform((N // 1024, 1024), (1024,), (1024,))),
    "summary": Workload(
        lambda lib, x: (x.min(), x.max(), x.mean(), lib.variance(x, 0)),
        # The least value is not 0, so that it has a relative error.
        lambda: [uniform((N,))()[0] + 1],
        tolerance=1e-3,  # CuPy adds up all N in float.
    ),
    "kernel_sum": Workload(
        kernel_sum, uniform((100_000, 3), (100_000, 3), (100_000,)), reference=kernel_sum_in_blocks
    ),
    # Ties may go either way, so the chosen centre's distance is what is checked.
    "nearest_fused": Workload(
        lambda lib, x, c: lib.fusable(squared_difference, x[:, None], c[None]).sum(2).argmin(1),
        uniform((1 << 21, 16), (64, 16)),
        {
            "cupy.fuse": lambda lib, x, c: lib.fusable(
                squared_distance, x[:, None], c[None]
            ).argmin(1)
        },
        reference=lambda x, c: torch.cdist(x.double(), c.double()).amin(1),
        observe=lambda chosen, x, c: (x - c[chosen]).norm(dim=1),
    ),
    "nbody": Workload(
        nbody, uniform((65536, 3), (65536,)), tolerance=1e-3, reference=nbody_in_blocks
    ),
    "kepler": Workload(
        fused(kepler),
        lambda: [top * uniform((N // 4,))()[0] for top in (6.28, 0.9)],
        {"JAX": kepler_until_done},
    ),
    # On the set's edge, a product that is fused or not decides, so the mean is what is checked.
    "mandelbrot": Workload(
        jax_only(mandelbrot),
        lambda: [torch.linspace(*ends, 8192, device="cuda") for ends in ((-2, 1), (-1.5, 1.5))],
        tolerance=1e-3,
        reference=mean_escape_time,
        observe=lambda steps, re, im: steps.double().mean(),
    ),
    "lorenz": Workload(
        jax_only(lorenz),
        lambda: [28 * uniform((1 << 20,))()[0]],
        tolerance=1e-2,
        reference=lorenz_by_steps,
    ),
    "heston": Workload(
        jax_only(heston),
        lambda: [0.08 * uniform((1 << 22,))()[0]],
        tolerance=1e-3,
        reference=lambda variance: variance.new_tensor(1),
    ),
    "recurrence": recurrence((1024, N // 1024), 0),
    "recurrence_rows": recurrence((N // 1024, 1024), 1),
    "periodic_heat": Workload(periodic_heat, uniform((M, M))),
    "periodic_heat_3d": Workload(periodic_heat, uniform((640, 640, 640))),
    "lattice_boltzmann": Workload(lattice_boltzmann, uniform(*[(4096, 8192)] * 9)),
    "concatenate": Workload(
        lambda lib, a, b: lib.xp.concatenate([lib.xp.exp(a), 2 * b], 1),
        uniform((M, 5001), (M, M - 5001)),
    ),
    "cumsum_flat": Workload(lambda lib, x: x.cumsum(0), uniform((N,)), tolerance=1e-3),
    "cumsum_columns": Workload(lambda lib, x: x.cumsum(0), uniform((512, N // 512))),
    "histogram_flat_256": Workload(
        lambda lib, x: lib.histogram(x, 256),
        uniform((N,)),
        tolerance=0,
        reference=lambda x: (x * 256).long().bincount(),
    ),
    "histogram_long_10": histogram_of_rows((4096, N // 4096), 10),
    "histogram_long_256": histogram_of_rows((4096, N // 4096), 256),
    "histogram_short_10": histogram_of_rows((N // 64, 64), 10),
    "sum_by": Workload(
        lambda lib, x, choice: lib.sum_by(lib.labels(choice, 64), x, 64),
        uniform((N // 16, 16), (N // 16,)),
        tolerance=1e-3,
    ),
    "sort": Workload(sort, uniform((N // 4,))),
    "argsort_rows": Workload(
        lambda lib, x: lib.xp.argsort(x, 1),
        uniform((N // 4096, 1024)),
        reference=lambda x: x.sort(1).values,
        observe=lambda order, x: x.gather(1, order.long()),
    ),
    "top_50": Workload(lambda lib, x: largest(lib, x, 50), uniform((5341, 50257))),
    "median": Workload(median, uniform((N,))),
    "median_rows": Workload(
        lambda lib, x: median(lib, x, 1), uniform((N // 4096, 1024)), tolerance=0.05
    ),
    "neighbours": Workload(
        neighbours,
        uniform((10_000, 3), (100_000, 3)),
        tolerance=1e-3,
        reference=lambda x, y: torch.cdist(x.double(), y.double()).topk(10, 1, False).values ** 2,
    ),
    "interpolate": Workload(interpolate, interpolation_inputs, tolerance=1e-3),
    "scatter_add": Workload(lambda lib, i, x: lib.sum_by(i, x, 1 << 20), scatter_inputs),
}
# dotcast also times these without dc::fuse.
WORKLOADS["softmax"] = WORKLOADS["softmax_4096"]
WORKLOADS["nearest_expression"] = WORKLOADS["nearest_fused"]
