"""Runs clang-tidy on every C++ file of a build. Usage: tidy.py BUILD_FOLDER"""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
INCLUDE = re.compile(r"^#include .*", re.MULTILINE)


def commands(build: Path) -> dict[Path, list[str]]:
    """The include paths and definitions of each file, as clang takes them."""
    found: dict[Path, list[str]] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = Path(entry["file"])
        if source.parent.name == "as_cuda":  # A wrapper, which names the real file.
            source = Path(source.read_text().split('"')[1])
        is_generated = build in source.parents and source.parent.name not in ("grouped", "Unity")
        if source.suffix not in (".cpp", ".cxx") or is_generated:
            continue
        words = entry["command"].replace('\\"', '"').replace("-isystem ", "-isystem").split()
        flags = [word.replace("-isystem=", "-isystem") for word in words]
        kept = [flag for flag in flags if flag.startswith(("-I", "-isystem", "-D", "-m"))]
        found.setdefault(source, kept)
    # The fuzzer and the consumer project are built elsewhere.
    for source in [*ROOT.glob("tests/fuzz/*.cpp"), *ROOT.glob("tests/consumer/*.cpp")]:
        found[source] = [f"-I{build}/include"]
    return found


def join_examples(files: dict[Path, list[str]], joined: Path) -> None:
    """Puts one file in their place, since the library's headers take most of each one's time."""
    examples = [s for s in files if s.parent == ROOT / "examples" and "int main(" in s.read_text()]
    headers = [line for source in examples for line in INCLUDE.findall(source.read_text())]
    bodies = [f'namespace example_{s.stem} {{\n#include "{s}"\n}}' for s in examples]
    joined.write_text("\n".join([*dict.fromkeys(headers), *bodies, ""]))
    flags = [flag for source in examples for flag in files.pop(source)]
    files[joined] = [f"-I{ROOT}/examples", *dict.fromkeys(flags)]


def check(source: Path, flags: list[str]) -> bool:
    command = ["clang-tidy-19", "--quiet", f"--config-file={ROOT}/.clang-tidy", str(source)]
    if source.suffix == ".cxx":  # It is made of other sources.
        command.append("--checks=-bugprone-suspicious-include")
    result = subprocess.run(
        [*command, "--", "-std=gnu++20", "-fconstexpr-steps=200000000", *flags],
        capture_output=True,
        text=True,
        check=False,
    )
    if result.returncode != 0:
        print(result.stdout, result.stderr, flush=True)
    return result.returncode == 0


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    files = commands(build)
    join_examples(files, build / "examples.cxx")
    # The groups go first, so that the cores end together.
    sources = sorted(files, key=lambda source: build not in source.parents)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda source: check(source, files[source]), sources))
    print(f"clang-tidy: {sum(results)} of {len(results)} files are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
