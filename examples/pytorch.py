"""Calls a dotcast lambda on a PyTorch tensor. Usage: pytorch.py LIBRARY"""

import ctypes
import sys

import torch

api = ctypes.pythonapi
api.PyCapsule_GetPointer.restype = ctypes.c_void_p
api.PyCapsule_GetPointer.argtypes = [ctypes.py_object, ctypes.c_char_p]
api.PyCapsule_SetName.argtypes = [ctypes.py_object, ctypes.c_char_p]
api.PyCapsule_New.restype = ctypes.py_object
api.PyCapsule_New.argtypes = [ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p]

# A capsule keeps a pointer to its name, so the names must outlive it.
FRESH, USED = b"dltensor", b"used_dltensor"


def gelu(library: ctypes.PyDLL, x: torch.Tensor) -> torch.Tensor:
    """Both libraries work on CUDA's default stream here, so neither has to wait."""
    capsule = torch.utils.dlpack.to_dlpack(x)
    tensor = api.PyCapsule_GetPointer(capsule, FRESH)
    api.PyCapsule_SetName(capsule, USED)  # Tells PyTorch that dotcast will call the deleter.
    library.gelu.restype = ctypes.c_void_p
    result = library.gelu(ctypes.c_void_p(tensor))
    if result is None:
        raise RuntimeError("dotcast refused the tensor")
    return torch.from_dlpack(api.PyCapsule_New(result, FRESH, None))


def main() -> None:
    library = ctypes.PyDLL(sys.argv[1])
    x = torch.randn(3000, 2000, device="cuda" if torch.cuda.is_available() else "cpu").T
    y = gelu(library, x)
    torch.testing.assert_close(y, torch.nn.functional.gelu(x))
    print(f"dotcast's gelu of a transposed tensor on {y.device} matches PyTorch's.")


if __name__ == "__main__":
    main()
