"""Calls a dotcast lambda on a PyTorch tensor. Usage: pytorch.py LIBRARY"""

import sys

import torch
from gelu_binding import Library


def main() -> None:
    library = Library(sys.argv[1])
    x = torch.randn(3000, 2000, device="cuda" if torch.cuda.is_available() else "cpu").T
    y = torch.from_dlpack(library.gelu(x))
    torch.testing.assert_close(y, torch.nn.functional.gelu(x))
    print(f"dotcast's gelu of a transposed tensor on {y.device} matches PyTorch's.")


if __name__ == "__main__":
    main()
