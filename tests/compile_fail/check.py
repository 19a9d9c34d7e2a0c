"""Checks the compiler's message for each usual mistake. Usage: check.py COMPILER INCLUDE_FOLDER"""

import subprocess
import sys
import tempfile
from pathlib import Path

PROGRAM = """
#include <dotcast/dotcast.hpp>
namespace dc = dotcast;
float host_only(float x);
DOTCAST_FN(calls_host, (auto x)) { return host_only(x + 0); }
int main() {
  const dc::array<float, 1> a{1};
  const dc::array<int, 1> i{1};
  %s
}
"""


def messages(compiler: str, include: str, code: str) -> str:
    """What the compiler says, if it fails."""
    flags = ["-fsyntax-only", "-fconstexpr-ops-limit=2000000000"]
    if "clang" in compiler:
        flags = ["-fsyntax-only", "-fconstexpr-steps=200000000"]
    if "nvcc" in compiler:
        flags = [
            "-x",
            "cu",
            "-ptx",
            "--extended-lambda",
            "-Xcudafe=--max_cost_constexpr_call=2000000000",
        ]
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "mistake.cpp").write_text(PROGRAM % code)
        command = [compiler, "-std=c++20", f"-I{include}", *flags, "mistake.cpp"]
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    return result.stdout + result.stderr if result.returncode != 0 else ""


def main() -> int:
    compiler, include = sys.argv[1:]
    outcomes = []
    for line in Path(__file__).with_name("mistakes.txt").read_text().splitlines()[1:]:
        name, words, code = line.split(" | ")
        if name.startswith("nvcc:") and "nvcc" not in compiler:
            continue
        errors = [
            each for each in messages(compiler, include, code).splitlines() if "error" in each
        ]
        own = [each for each in errors if "dotcast: " in each]
        is_said = any(wording in each for wording in words.split(" OR ") for each in errors)
        outcomes.append(is_said and len(own) <= 1)
        print("ok" if outcomes[-1] else "FAILED", name, f"({len(errors)} errors)")
        if not outcomes[-1]:
            print("\n".join(each[:400] for each in errors[:5]))
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
