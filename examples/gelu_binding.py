"""Binds pytorch.cpp by Python's DLPack protocol, which PyTorch, NumPy, JAX and CuPy all speak."""

import ctypes
from ctypes import c_bool, c_char_p, c_int, c_void_p, py_object
from typing import Any

# By whether the tensor is versioned. A capsule keeps a pointer to its name, so these must last.
FRESH = {False: b"dltensor", True: b"dltensor_versioned"}
USED = {False: b"used_dltensor", True: b"used_dltensor_versioned"}
CPU, CUDA = 1, 2


def bind(library: ctypes.PyDLL, name: str, result: Any, *arguments: Any) -> Any:
    return ctypes.PYFUNCTYPE(result, *arguments)((name, library))


# A capsule that is being destroyed must be passed by its address, which counts no reference.
is_named = bind(ctypes.pythonapi, "PyCapsule_IsValid", c_int, c_void_p, c_char_p)
pointer_in = bind(ctypes.pythonapi, "PyCapsule_GetPointer", c_void_p, c_void_p, c_char_p)
rename = bind(ctypes.pythonapi, "PyCapsule_SetName", c_int, c_void_p, c_char_p)
new_capsule = bind(ctypes.pythonapi, "PyCapsule_New", py_object, c_void_p, c_char_p, c_void_p)


class Library:
    def __init__(self, path: str) -> None:
        library = ctypes.PyDLL(path)
        self.run_gelu = bind(library, "gelu", c_void_p, c_void_p, c_bool)
        self.gpu_of = bind(library, "gpu_of", c_int, c_void_p)
        self.export_matrix = bind(library, "export_matrix", c_void_p, c_void_p, c_bool)
        self.delete_matrix = bind(library, "delete_matrix", None, c_void_p)
        self.delete_tensor = bind(library, "delete_tensor", None, c_void_p, c_bool)
        self.capsule_destructor = ctypes.PYFUNCTYPE(None, c_void_p)(self.delete_if_unused)

    def delete_if_unused(self, capsule: int) -> None:
        for is_versioned, name in FRESH.items():
            if is_named(capsule, name):
                self.delete_tensor(pointer_in(capsule, name), is_versioned)

    def gelu(self, x: Any) -> "Matrix":
        on_cpu = x.__dlpack_device__()[0] == CPU
        # Stream 1 is CUDA's default one, on which dotcast works here.
        capsule = x.__dlpack__(stream=None if on_cpu else 1, max_version=(1, 0))
        is_versioned = bool(is_named(id(capsule), FRESH[True]))
        tensor = pointer_in(id(capsule), FRESH[is_versioned])
        rename(id(capsule), USED[is_versioned])  # Says that dotcast will call the deleter.
        handle = self.run_gelu(tensor, is_versioned)
        if handle is None:
            raise RuntimeError("dotcast refused the tensor")
        return Matrix(self, handle)


class Matrix:
    """A dotcast array, which any library's from_dlpack takes."""

    def __init__(self, library: Library, handle: int) -> None:
        self.library, self.handle = library, handle

    def __del__(self) -> None:
        self.library.delete_matrix(self.handle)

    def __dlpack_device__(self) -> tuple[int, int]:
        gpu = self.library.gpu_of(self.handle)
        return (CPU, 0) if gpu < 0 else (CUDA, gpu)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        if copy or dl_device not in (None, self.__dlpack_device__()):
            raise BufferError("this matrix can only be shared, on its own device")
        is_versioned = max_version is not None and max_version[0] >= 1
        tensor = self.library.export_matrix(self.handle, is_versioned)
        return new_capsule(tensor, FRESH[is_versioned], self.library.capsule_destructor)
