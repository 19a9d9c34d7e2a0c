"""Rewrites the manual's GPU tables from the results. Usage: tables.py JSON MARKDOWN [--check]"""

import json
import re
import statistics
import sys
from pathlib import Path
from typing import Any

Rows = dict[str, Any]

TIE = 0.03
LIBRARIES = ["PyTorch", "torch.compile", "JAX", "CuPy", "cupy.fuse"]
BESIDE_LIBRARIES = {
    "logloss_150k": "150,000 elements, back to back",
    "logloss_f32": "N",
    "logloss_f64": "N/2 doubles",
    "logloss_bf16_precise": "N bfloat16",
    "repeated_leaves": "`d * d * d`, where `d = a - b`",
    "gather": "`exp(table[i]) * x`, a table of 4096",
    "row_col_tanh": "`tanh(x * row + column)`, M × M",
    "add_transposed": "`x + transpose(y)`, M × M",
    "narrow_3": "N/4 × 3, times a row",
    "shifted_diff": "`x[1:] - x[:-1]`",
    "heat": "five-point stencil, M × M",
    "adam": "4 in, 3 out, N/4",
    "complex_sin": "N/2",
    "brownian": "two correlated normal arrays",
    "black_scholes": "price and five Greeks, N/4",
    "mean_logloss": "N",
    "brownian_mean": "`mean(x * y)` of those normals",
    "sum_exp_rows": "M × M",
    "sum_exp_columns": "M × M",
    "sum_exp_short_rows": "N/16 × 16",
    "var_rows": "M × M",
    "softmax": "`exp(x - logsumexp(x))`, rows of 4096",
    "nearest_expression": "`argmin` of `sum`; 2^21 points, 64 centres, 16 coordinates",
    "softmax_10": "by `dc::fuse`; rows of 10",
    "softmax_4096": "the same; rows of 4096",
    "softmax_50257": "the same; rows of 50,257",
    "softmax_columns": "the same; down 256 × N/256",
    "layer_norm": "the same; rows of 1024",
    "summary": "the same; minimum, maximum, mean and variance of N",
    "nearest_fused": "the same; the search of nearest_expression",
    "kernel_sum": "the same, and `dc::fast`; 100,000 × 100,000 Gaussians, 3 coordinates",
    "periodic_heat": "five-point stencil by `roll`, M × M",
    "periodic_heat_3d": "seven-point stencil by `roll`, 640³",
    "lattice_boltzmann": "nine rolled populations, 4096 × 8192",
    "concatenate": "`exp(a)` beside `2 * b`, M × M in all",
    "cumsum_flat": "N",
    "cumsum_columns": "down 512 × N/512",
    "histogram_flat_256": "N, 256 bins",
    "histogram_long_10": "4096 rows, 10 bins",
    "histogram_long_256": "4096 rows, 256 bins",
    "histogram_short_10": "rows of 64, 10 bins",
    "sum_by": "N/16 × 16 into 64 groups",
}
GRADIENTS = {
    "decay_gradient": "three parameters of a curve through N points",
    "item_response_gradient": "a logistic model of M × M answers, by three vectors",
    "cross_entropy_gradient": "8192 rows of 32,768 scores",
    "layer_norm_gradient": "rows of 1024, by the input, the gain and the bias",
    "mixture_gradient": "32 Gaussians, 2^22 points, 4 coordinates",
    "group_gradient": "1000 effects, gathered for N/4 values",
    "heat_gradient": "the misfit of a step of periodic_heat",
}
ORDER = {
    "sort": "N/4",
    "argsort_rows": "N/4, in rows of 1024",
    "top_50": "of rows of 50,257",
    "median": "N",
    "median_rows": "N/4, in rows of 1024",
    "neighbours": "the 10 nearest of 100,000 points, for each of 10,000",
    "interpolate": "N/4 among 1000 knots",
    "scatter_add": "N/4 into 2^20 sums",
}
TRANSFERS = {
    "transfer_to_gpu": "256 MiB, from ordinary memory",
    "transfer_to_host": "256 MiB, into a new array",
}
BESIDE_CUDA = {
    "nearest": "the search of nearest_expression as a loop, by `eachrow`",
    "sum_exp_rows_odd": "10,007 × 26,821",
    "sum_exp_rows_wide": "3 × 90 million",
    "sum_exp_rows_tall": "90 million × 3",
    "cumsum_rows_odd": "10,007 × 26,821",
    "cumsum_rows_wide": "3 × 90 million",
    "cumsum_rows_tall": "90 million × 3",
    "cumsum_rows_short": "N/16 × 16",
    "histogram_flat_10": "N, 10 bins",
    "histogram_16384": "N, 16,384 bins",
    "histogram_65536": "N, 65,536 bins",
    "histogram_million": "N, a million bins",
    "histogram_million_one_bin": "the same, with all values equal",
}
OTHER_LENGTHS = [2, 3, 4, 5, 7, 16, 21, 33, 128, 257, 1001, 4097, 16384, 65537, 262145]
FUSED = {
    **{f"softmax_{n}": f"rows of {n}" for n in OTHER_LENGTHS},
    "softmax_million": "rows of 2^20",
    "softmax_columns_500": "down 500 × N/500",
    "layer_norm_4096": "layer_norm on rows of 4096",
    "margins": "row sums and column sums of `exp(x)`, M × M",
    "nearest_odd": "1,500,007 points, 101 centres, 13 coordinates",
    "nearest_deep": "60,000 points, 100 centres, 784 coordinates",
    "kernel_sum_precise": "kernel_sum without `dc::fast`",
}
LOOPS = {
    "nbody": "65,536 bodies, by `for_loop` over spans of vecs, or by `sum` of pairs",
    "kepler": "Newton's method, N/4",
    "mandelbrot": "8192 × 8192, up to 256 steps",
    "lorenz": "2^20 orbits, 1000 Runge-Kutta steps of a vec",
    "heston": "mean of 2^22 paths, 252 steps of a stream",
    "recurrence": "GARCH by `accumulate`, down 1024 × N/1024",
    "recurrence_rows": "the same, along rows of 1024",
}
STENCILS = {
    "periodic_heat_odd": "periodic_heat on 10,007 × 26,821",
    "heat_edge": "the same on M × M, by `shift` with `dc::edge`",
    "heat_zero": "the same, with 0",
    "periodic_heat_3d_odd": "periodic_heat_3d on 601 × 667 × 669",
    "heat_3d": "seven-point stencil on interior views of 640³",
    "concatenate_flat": "two vectors, N in all",
    "periodic_energy": "`mean(u * (roll(u, 1, 0) + roll(u, 1, 1)))`, M × M",
    "convolution": "5 × 5 by `windows`, M × M",
    "convolution_padded": "the same, padded with 0",
}
ALONE = {
    "logloss_bf16": "N bfloat16, through `dc::fast`",
    "logloss_grad": "`value_and_grad<1>(logloss)`",
    "shifted_diff_half": "misaligned halves",
    "add_permuted_5": "a permuted array of rank 5",
    "sum_exp_permuted_5": "two axes of such an array",
    "var_flat": "N",
    "histogram_long_one_bin": "4096 rows, all values on one edge",
    "sum_by_one_label": "all labels equal",
    "cliff_sum_by_one_of_1000": "the same, for N values and 1000 groups",
    "cliff_histogram_bytes": "N bytes, 256 bins",
    "cliff_reduce_transposed": "`reduce` by a lambda, of a transposed matrix",
    "cliff_pool": "2 × 2 means of an image of RGB bytes",
    "cliff_sum_middle": "`sum` along the middle axis of n × 100 × 2",
    "cliff_filter": "`filter(x, x > 0.5)`",
    "cliff_digitize": "among 256 equal bins",
    "cliff_cumsum_transposed": "along the rows of a transposed matrix",
    "cliff_channels_first": "RGB bytes to planes of scaled floats",
    "cliff_gather_rows": "rows of 128",
    "median_equal": "median, with all values equal",
    "median_in_order": "median, of sorted values",
    **{f"cumsum_columns_{n}": f"down {n} columns" for n in (20, 65, 100, 500, 2001)},
}
SHAPES = {"odd": "10,007 × 26,821", "wide": "3 × 90 million", "tall": "90 million × 3"}
SHAPED = [
    "row_col_tanh",
    "add_transposed",
    "heat",
    "sum_exp_columns",
    "cumsum_columns",
    "histogram",
]


def table(head: list[str], body: list[list[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |\n" for cells in [head, *body]]
    return lines[0] + "|---" * len(head) + "|\n" + "".join(lines[1:])


def race(rows: Rows, workloads: dict[str, str], entrants: list[str]) -> str:
    body = []
    for name, what in workloads.items():
        times = {who: t for who, t in rows[name]["microseconds"].items() if who in entrants}
        shown = {who: f"{t:.1f}" if t < 100 else f"{t:.0f}" for who, t in times.items()}
        best = min(times, key=times.__getitem__)
        shown = {who: f"**{text}**" if text == shown[best] else text for who, text in shown.items()}
        body.append([name, what, *(shown.get(who, "") for who in entrants)])
    return table(["workload", "what", *entrants], body)


def share_of_copy(rows: Rows, name: str) -> str:
    copy, row = rows["copy"], rows[name]
    bandwidth = copy["bytes"] / copy["microseconds"]["device copy"]
    return f"{row['bytes'] / row['microseconds']['dotcast'] / bandwidth:.0%}"


def over_best_peer(rows: Rows, workloads: dict[str, str]) -> list[str]:
    ratios = {}
    for name in workloads:
        times = rows[name]["microseconds"]
        if peers := [times[who] for who in ["CUB", *LIBRARIES] if who in times]:
            ratios[name] = times["dotcast"] / min(peers)
    losses = [f"{name} {ratio:.2f}" for name, ratio in ratios.items() if ratio > 1 + TIE]
    mean = statistics.geometric_mean(ratios.values())
    return [str(len(ratios)), f"{mean:.2f}", ", ".join(losses)]


def tables(rows: Rows) -> dict[str, str]:
    shaped = [[name, *(share_of_copy(rows, f"{name}_{s}") for s in SHAPES)] for name in SHAPED]
    alone = [
        [name, what, f"{rows[name]['microseconds']['dotcast']:.0f}", share_of_copy(rows, name)]
        for name, what in ALONE.items()
    ]
    kinds = {"arrays": BESIDE_LIBRARIES, "loops": LOOPS, "gradients": GRADIENTS, "order": ORDER}
    means = [[kind, *over_best_peer(rows, workloads)] for kind, workloads in kinds.items()]
    return {
        "libraries": race(rows, BESIDE_LIBRARIES, ["dotcast", "CUB", *LIBRARIES]),
        "gradients": race(rows, GRADIENTS, ["dotcast", *LIBRARIES[:3]]),
        "order": race(rows, ORDER, ["dotcast", "CUB", *LIBRARIES[:4]]),
        "mean": table(["kind", "rows", "geometric mean", "losses beyond a tie"], means),
        "transfers": race(rows, TRANSFERS, ["dotcast", "pinned"]),
        "cuda": race(rows, BESIDE_CUDA, ["dotcast", "CUB", "by hand"]),
        "fused": race(rows, FUSED, ["dotcast", "without fuse"]),
        "loops": race(rows, LOOPS, ["dotcast", "direct", "by pairs", *LIBRARIES[:3]]),
        "stencils": race(rows, STENCILS, ["dotcast", "interior views", "by hand"]),
        "shapes": table(["workload", *SHAPES.values()], shaped),
        "alone": table(["workload", "what", "dotcast", "share of a copy"], alone),
    }


def main() -> None:
    results, manual = Path(sys.argv[1]), Path(sys.argv[2])
    rows = {row["workload"]: row for row in json.loads(results.read_text())["rows"]}
    if wrong := [name for name, row in rows.items() if not row["correct"]]:
        sys.exit(f"These rows gave wrong results: {', '.join(wrong)}.")
    text = before = manual.read_text()
    for name, lines in tables(rows).items():
        marker = f"<!-- table: {name} -->\n"
        text, count = re.subn(rf"{marker}(\|.*\n)*", marker + lines, text)
        if count != 1:
            sys.exit(f"{manual} needs one line {marker}")
    if "--check" not in sys.argv:
        manual.write_text(text)
    elif text != before:
        sys.exit(f"The tables of {manual} differ from {results}. Run this without --check.")


if __name__ == "__main__":
    main()
