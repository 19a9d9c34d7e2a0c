"""Checks and times PyTorch, torch.compile, JAX, CuPy and cupy.fuse beside dotcast's own results.

Usage: peers.py build/bench_gpu.json [WORKLOAD...]. The peers' times are added to that file.
"""

import contextlib
import json
import multiprocessing
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch
from peer_gradients import GRADIENTS
from peer_libraries import LIBRARIES, Library, Program, release_memory
from peer_workloads import WORKLOADS, Workload

WORKLOADS.update(GRADIENTS)

COMPILING_PROCESSES = 8
# A slower call is a batch by itself, or the slowest peers would take most of the run.
SLOW_CALL_SECONDS = 0.005


class WrongResultError(Exception):
    pass


def programs(job: Workload, peer: str) -> list[Program]:
    return [job.program, *([job.alternatives[peer]] if peer in job.alternatives else [])]


def fill_compilers_caches(name: str) -> None:
    job = WORKLOADS[name]
    for peer in ("torch.compile", "CuPy", "cupy.fuse"):
        library = LIBRARIES[peer]
        for program in programs(job, peer):
            with contextlib.suppress(Exception):  # The timed run meets it again, and reports it.
                library.compile(program)(*map(library.from_torch, job.inputs()))
            release_memory()


def largest_error(actual: Any, expected: Any) -> float:
    """Relative to each expected value, or to their mean size where that is larger."""
    if isinstance(expected, tuple):
        errors = [largest_error(*pair) for pair in zip(actual, expected, strict=True)]
        return float(torch.tensor(errors).max())  # Unlike Python's max, it keeps a NaN.
    if actual.shape != expected.shape:
        raise ValueError(f"the shape is {actual.shape}, not {expected.shape}")
    sizes = expected.abs().double()
    return float(((actual - expected).abs() / sizes.clamp(min=sizes.mean())).max())


def microseconds(library: Library, call: Callable[[], Any], calls: int, method: Any) -> float:
    """The steps of row::time in harness.cpp, with the settings that it wrote."""

    def seconds_a_call(count: int) -> float:
        start = time.perf_counter()
        for _ in range(count):
            result = call()
        library.wait(result)
        return (time.perf_counter() - start) / count

    time.sleep(method["cool_down_ms"] / 1000)
    is_slow = seconds_a_call(method["warm_ups"]) > SLOW_CALL_SECONDS
    count = 1 if is_slow else calls
    return 1e6 * statistics.median(seconds_a_call(count) for _ in range(method["batches"]))


def measure(row: Any, method: Any) -> bool:
    """Adds each peer's time and error to the row. False if a peer gave a wrong result."""
    job = WORKLOADS[row["workload"]]
    inputs = job.inputs()
    expected = job.expected(inputs)
    torch.cuda.synchronize()  # JAX reads the inputs on a stream of its own.

    def time_and_error(library: Library, program: Program) -> tuple[float, float]:
        compiled = library.compile(program)
        arrays = [library.from_torch(tensor) for tensor in inputs]
        result = compiled(*arrays)
        library.wait(result)
        if isinstance(result, tuple):
            result = tuple(map(library.to_torch, result))
        else:
            result = library.to_torch(result)
        error = largest_error(job.observe(result, *inputs), expected)
        del result
        if not error <= job.tolerance:
            raise WrongResultError(f"an error of {error:.2g}, where {job.tolerance:.2g} is allowed")
        return microseconds(library, lambda: compiled(*arrays), row["calls"], method), error

    are_right = True
    row.pop("failures", None)
    for peer, library in LIBRARIES.items():
        row["microseconds"].pop(peer, None)
        outcomes = []
        for program in programs(job, peer):
            try:
                outcomes.append(time_and_error(library, program))
            except Exception as problem:  # noqa: BLE001
                are_right = are_right and not isinstance(problem, WrongResultError)
                reason = f"{type(problem).__name__}: {str(problem).strip()[:200]}"
                row.setdefault("failures", {})[peer] = reason
            release_memory()
        if outcomes:
            row["microseconds"][peer], row.setdefault("errors", {})[peer] = min(outcomes)
    return are_right


def write(report: Any, path: Path) -> None:
    """One line for each row, with five digits."""
    short = json.loads(json.dumps(report), parse_float=lambda text: float(f"{float(text):.5g}"))
    rows = ",\n  ".join(map(json.dumps, short.pop("rows")))
    path.write_text(f'{json.dumps(short)[:-1]},\n "rows": [\n  {rows}\n ]}}\n')


def measure_rows(path: Path, names: list[str]) -> tuple[bool, list[str]]:
    """Whether the peers were right, and the rows that are left for a new process."""
    report = json.loads(path.read_text())
    report["versions"] = {name: version(name) for name in ("torch", "jax")}
    report["versions"]["cupy"] = LIBRARIES["CuPy"].xp.__version__
    rows = {row["workload"]: row for row in report["rows"]}
    are_right = True
    while names:
        row = rows[names.pop(0)]
        are_right = measure(row, report["method"]) and are_right
        times = row["microseconds"]
        cells = [f"{times[who]:.1f}" if who in times else "-" for who in ["dotcast", *LIBRARIES]]
        print(f"{row['workload']:22}" + "".join(f"{cell:>14}" for cell in cells), flush=True)
        for peer, reason in row.get("failures", {}).items():
            print(f"  {peer}: {reason}", flush=True)
        write(report, path)
        free, total = torch.cuda.mem_get_info()
        if free < total / 2:  # JAX's pool never shrinks, and would starve the others.
            break
    return are_right, names


def main() -> int:
    path, chosen = Path(sys.argv[1]), sys.argv[2:] or list(WORKLOADS)
    if unknown := set(chosen) - set(WORKLOADS):
        sys.exit(f"The peers have no workload {', '.join(sorted(unknown))}.")
    report = json.loads(path.read_text())
    names = [row["workload"] for row in report["rows"] if row["workload"] in chosen]
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(COMPILING_PROCESSES, context) as pool:
        list(pool.map(fill_compilers_caches, names))

    print(f"Microseconds a call on {report['device']}")
    print(f"{'':22}" + "".join(f"{who:>14}" for who in ["dotcast", *LIBRARIES]), flush=True)
    are_right = True
    while names:
        with ProcessPoolExecutor(1, context) as pool:
            were_right, names = pool.submit(measure_rows, path, names).result()
        are_right = are_right and were_right
    return 0 if are_right else 1


if __name__ == "__main__":
    sys.exit(main())
