"""Checks that the reference names all that is public. Usage: check_reference.py CLANG FLAGS..."""

import re
import subprocess
import sys
from pathlib import Path

REFERENCE = Path(__file__).parents[2] / "docs" / "reference.md"
PUBLIC = re.compile(r"^dotcast::(?:cpu_build::|mpi::)*([a-z]\w*)$", re.MULTILINE)
# Namespaces, which users need not write.
UNNAMED = {"detail", "cpu_build", "keep_it_in_auto"}


def main() -> int:
    command = [*sys.argv[1:], "-std=c++20", "-fsyntax-only", "-Xclang", "-ast-list", "-xc++", "-"]
    listed = subprocess.run(command, input="", capture_output=True, text=True, check=True).stdout
    names = set(PUBLIC.findall(listed)) - UNNAMED
    documented = set(re.findall(r"\w+", " ".join(re.findall("`[^`]*`", REFERENCE.read_text()))))
    print(f"{len(names)} public names. Document these, or move them to detail:", names - documented)
    return 0 if "broadcast" in names and names <= documented else 1


if __name__ == "__main__":
    sys.exit(main())
