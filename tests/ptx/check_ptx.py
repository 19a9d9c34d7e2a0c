"""Checks the PTX of the float logloss kernel. Usage: check_ptx.py NVCC INCLUDE_FOLDER"""

import re
import subprocess
import sys
from pathlib import Path

PROGRAM = """
#include <dotcast/dotcast.hpp>
using vector = dotcast::array<float, 1>;
vector losses(vector t, vector w) {
  return 0.5 * dotcast::broadcast([](auto t, auto w) {
    return -(t * log(1 / (1 + exp(-w))) + (1.0 - t) * log(1 - 1 / (1 + exp(-w))));
  }, t, w);
}
"""


def main() -> int:
    nvcc, include = sys.argv[1:]
    Path("losses.cu").write_text(PROGRAM)
    subprocess.run([nvcc, "-std=c++20", f"-I{include}", "-ptx", "losses.cu"], check=True)
    ptx = Path("losses.ptx").read_text()
    findings = {
        "two kernels": ptx.count(".entry") == 2,
        "no double arithmetic": ".f64" not in ptx,
        "no local memory": ".local" not in ptx,
        "16-byte loads": re.search(r"ld\.global(\.nc)?\.v4", ptx) is not None,
        "16-byte stores": "st.global.v4" in ptx,
    }
    print(findings)
    return 0 if all(findings.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
