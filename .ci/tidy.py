"""Runs clang-tidy on every C++ file of a build. Usage: tidy.py BUILD_FOLDER"""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def commands(build: Path) -> dict[str, list[str]]:
    """The include paths and definitions of each file, as clang takes them."""
    found: dict[str, list[str]] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = Path(entry["file"])
        if source.parent.name == "as_cuda":  # A wrapper, which names the real file.
            source = Path(source.read_text().split('"')[1])
        is_generated = build in source.parents and source.parent.name != "grouped"
        if source.suffix != ".cpp" or is_generated:
            continue
        words = entry["command"].replace('\\"', '"').replace("-isystem ", "-isystem").split()
        flags = [word.replace("-isystem=", "-isystem") for word in words]
        kept = [flag for flag in flags if flag.startswith(("-I", "-isystem", "-D", "-m"))]
        found.setdefault(str(source), kept)
    # The fuzzer and the consumer project are built elsewhere.
    tests = Path(__file__).resolve().parent.parent / "tests"
    for source in [*tests.glob("fuzz/*.cpp"), *tests.glob("consumer/*.cpp")]:
        found[str(source)] = [f"-I{build}/include"]
    return found


def check(source: str, flags: list[str]) -> bool:
    result = subprocess.run(
        ["clang-tidy-19", "--quiet", source, "--", "-std=gnu++20", "-fconstexpr-steps=200000000"]
        + flags,
        capture_output=True,
        text=True,
        check=False,
    )
    if result.returncode != 0:
        print(result.stdout, result.stderr, flush=True)
    return result.returncode == 0


def main() -> int:
    files = commands(Path(sys.argv[1]).resolve())
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(check, files, files.values()))
    print(f"clang-tidy: {sum(results)} of {len(results)} files are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
