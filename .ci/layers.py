"""Checks that each source folder includes only those before it, and that no file lies loose."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
RUNTIME = ["core", "math", "device", "plan", "cpu", "gpu", "engines", "io", "mpi"]
DSL = ["ir", "trace", "transform", "codegen", "array", "expression", "verbs", "graph", "mpi"]
ORDER = [f"runtime/{name}" for name in RUNTIME] + [f"dsl/{name}" for name in DSL]
PUBLIC_HEADERS = ["dotcast.hpp", "dlpack.hpp", "mpi.hpp"]


def level_of(path: str) -> int | None:
    """The place of a file's folder in the order; the public headers come last."""
    if path.removeprefix("dsl/") in PUBLIC_HEADERS:
        return len(ORDER)
    folder = "/".join(path.split("/")[:2])
    return ORDER.index(folder) if folder in ORDER else None


def complaints_about(file: Path) -> list[str]:
    path = file.relative_to(ROOT).as_posix()
    own = level_of(path)
    if own is None:
        return [f"{path} lies in none of the layers."]
    included = re.findall(
        r'^#\s*include ["<](?:dotcast/([^">]+)|([^">]+)")', file.read_text(), re.MULTILINE
    )
    levels = {full or relative: level_of(full) for full, relative in included}
    return [
        f"{path} includes {header}, which is not in its own layer or an earlier one."
        for header, level in levels.items()
        if level is None or level > own
    ]


def main() -> int:
    sources = [file for top in ("runtime", "dsl") for file in (ROOT / top).rglob("*.*")]
    complaints = [each for file in sorted(sources) for each in complaints_about(file)]
    for top in ("runtime", "dsl"):
        for test in (ROOT / "tests" / top).rglob("*.*"):
            if level_of(test.relative_to(ROOT / "tests").as_posix()) is None:
                complaints.append(f"{test.relative_to(ROOT)} mirrors none of the layers.")
    print("\n".join(complaints) or f"layers: {len(sources)} files are in order")
    return 1 if complaints else 0


if __name__ == "__main__":
    sys.exit(main())
