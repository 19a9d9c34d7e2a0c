"""PyTorch, JAX and CuPy behind one interface, so that a workload is written once for all."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
import cupy
import cupyx.scipy.special
import jax
import ml_dtypes
import torch
import torch._inductor.config

jax.config.update("jax_enable_x64", True)
# Compiled kernels are cached, but they are tuned anew, when nothing else is on the GPU.
torch._inductor.config.autotune_local_cache = False
torch._inductor.config.compile_threads = 1

# Its arguments are a Library and that library's arrays.
Program = Callable[..., Any]


class Library:
    """What differs between the libraries. The defaults are NumPy's spellings."""

    name: str
    xp: Any
    special: Any

    def from_torch(self, tensor: Any) -> Any:
        return self.xp.from_dlpack(tensor)

    def to_torch(self, array: Any) -> Any:
        return torch.from_dlpack(array)

    def compile(self, program: Program) -> Callable[..., Any]:
        return partial(program, self)

    def wait(self, result: Any) -> None:
        torch.cuda.synchronize()

    def fusable(self, part: Program, *arrays: Any) -> Any:
        """Runs a part of a program that could be one kernel."""
        return part(self, *arrays)

    def labels(self, x: Any, count: int) -> Any:
        """Numbers from 0 to 1 as integers below `count`."""
        return (x * count).astype(self.xp.int32)

    def softmax_of_rows(self, x: Any) -> Any:
        return self.special.softmax(x, 1)

    def variance(self, x: Any, axis: int) -> Any:
        return x.var(axis, ddof=1)

    def two_normals(self, seed: Any, count: int) -> tuple[Any, Any]:
        raise NotImplementedError

    def histogram(self, x: Any, bins: int) -> Any:
        return self.xp.histogram(x, bins, (0, 1))[0]

    def count_by_row(self, labels: Any, count: int) -> Any:
        raise NotImplementedError

    def sum_by(self, labels: Any, x: Any, count: int) -> Any:
        raise NotImplementedError


class Torch(Library):
    name = "PyTorch"
    xp = torch
    special = torch.special

    def from_torch(self, tensor: Any) -> Any:
        return tensor

    def to_torch(self, array: Any) -> Any:
        return array

    def labels(self, x: Any, count: int) -> Any:
        return (x * count).long()

    def variance(self, x: Any, axis: int) -> Any:
        return x.var(axis)

    def two_normals(self, seed: Any, count: int) -> tuple[Any, Any]:
        return torch.randn(count, device=seed.device), torch.randn(count, device=seed.device)

    def histogram(self, x: Any, bins: int) -> Any:
        return torch.histc(x, bins, 0, 1)

    def count_by_row(self, labels: Any, count: int) -> Any:
        counts = labels.new_zeros((len(labels), count), dtype=torch.int32)
        return counts.scatter_add_(1, labels, counts.new_ones(1).expand_as(labels))

    def sum_by(self, labels: Any, x: Any, count: int) -> Any:
        return x.new_zeros((count, x.shape[1])).index_add_(0, labels, x)


class CompiledTorch(Torch):
    name = "torch.compile"

    def compile(self, program: Program) -> Callable[..., Any]:
        torch.compiler.reset()
        return partial(torch.compile(program, dynamic=False), self)


class Jax(Library):
    name = "JAX"
    xp = jax.numpy
    special = jax.scipy.special

    def compile(self, program: Program) -> Callable[..., Any]:
        compiled: Callable[..., Any] = jax.jit(partial(program, self))
        return compiled

    def wait(self, result: Any) -> None:
        jax.block_until_ready(result)

    def softmax_of_rows(self, x: Any) -> Any:
        return jax.nn.softmax(x, 1)

    def two_normals(self, seed: Any, count: int) -> tuple[Any, Any]:
        keys = jax.random.split(jax.random.key(seed[0].astype("int32")))
        x, z = (jax.random.normal(key, (count,), "float32") for key in keys)
        return x, z

    def histogram(self, x: Any, bins: int) -> Any:
        return self.xp.bincount(self.labels(x, bins), length=bins)

    def count_by_row(self, labels: Any, count: int) -> Any:
        return jax.vmap(lambda row: self.xp.zeros(count, "int32").at[row].add(1))(labels)

    def sum_by(self, labels: Any, x: Any, count: int) -> Any:
        return jax.ops.segment_sum(x, labels, count)


class CuPy(Library):
    name = "CuPy"
    xp = cupy
    special = cupyx.scipy.special

    def from_torch(self, tensor: Any) -> Any:
        if tensor.dtype == torch.bfloat16:
            return cupy.from_dlpack(tensor.view(torch.int16)).view(ml_dtypes.bfloat16)
        return cupy.from_dlpack(tensor)

    def to_torch(self, array: Any) -> Any:
        if array.dtype == ml_dtypes.bfloat16:
            return torch.from_dlpack(array.view(cupy.int16)).view(torch.bfloat16)
        return torch.from_dlpack(array)

    def two_normals(self, seed: Any, count: int) -> tuple[Any, Any]:
        x, z = (cupy.random.standard_normal(count, dtype=cupy.float32) for _ in range(2))
        return x, z

    def count_by_row(self, labels: Any, count: int) -> Any:
        counts = cupy.zeros((len(labels), count), cupy.int32)
        cupy.add.at(counts, (cupy.arange(len(labels))[:, None], labels), 1)
        return counts

    def sum_by(self, labels: Any, x: Any, count: int) -> Any:
        sums = cupy.zeros((count, x.shape[1]), x.dtype)
        cupy.add.at(sums, labels, x)
        return sums


class FusedCuPy(CuPy):
    name = "cupy.fuse"

    def __init__(self) -> None:
        self.kernels: dict[Program, Callable[..., Any]] = {}

    def fusable(self, part: Program, *arrays: Any) -> Any:
        if part not in self.kernels:
            fuse = cupy.fuse(kernel_name="fused")
            self.kernels[part] = fuse(lambda *values: part(self, *values))
        return self.kernels[part](*arrays)


LIBRARIES = {each.name: each for each in [Torch(), CompiledTorch(), Jax(), CuPy(), FusedCuPy()]}


def release_memory() -> None:
    torch.cuda.empty_cache()
    cupy.get_default_memory_pool().free_all_blocks()
