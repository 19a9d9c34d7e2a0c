"""Checks the compiler's message for each mistake, and that the manual lists no other message.

Usage: check.py COMPILER INCLUDE_FOLDER [MISTAKE...]
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
MANUAL = HERE.parents[1] / "docs" / "functions.md"
FLAGS = {
    "g++": ["-fconstexpr-ops-limit=2000000000"],
    "clang": ["-fconstexpr-steps=200000000"],
    "nvcc": ["--extended-lambda", "-Xcudafe=--max_cost_constexpr_call=2000000000"],
}


@dataclass
class Mistake:
    compilers: list[str]
    name: str
    words: str
    code: str

    def is_said_in(self, line: str) -> bool:
        wordings = [map(re.escape, each.split("...")) for each in self.words.split(" OR ")]
        return any(re.search(".*".join(pieces), line) for pieces in wordings)


def read_mistakes() -> list[Mistake]:
    mistakes, compilers = [], []
    for line in (HERE / "mistakes.txt").read_text().splitlines():
        if line.startswith("["):
            compilers = line.strip("[]").split()
        elif line and not line.startswith("#"):
            mistakes.append(Mistake(compilers, *line.split(" | ", 2)))
    return mistakes


def messages_without_a_case(mistakes: list[Mistake]) -> list[str]:
    """Compilers word their own messages differently, so the name of such a case may match."""
    section = MANUAL.read_text().split("\n## Messages\n")[1].split("\n## ")[0]
    cells = re.findall(r"^\| (.*?) \|(?! the fix \|)[^|]*\|$", section, re.MULTILINE)
    if not cells:
        return ["(the manual has no table of messages)"]
    missing = []
    for cell in cells:
        text, _, remark = cell.replace("`", "").partition(" (")
        known = [each.words + (each.name if "own" in remark else "") for each in mistakes]
        if remark != "at run time)":
            missing += [said for said in text.split("; ") if not any(said in k for k in known)]
    return missing


class Compiler:
    def __init__(self, path: str, include: str, folder: Path) -> None:
        self.family = next((name for name in ("nvcc", "clang") if name in Path(path).name), "g++")
        self.folder = folder
        self.command = [path, "-std=c++20", f"-I{Path(include).resolve()}", *FLAGS[self.family]]
        shutil.copy(HERE / "prelude.hpp", folder)
        if self.family == "nvcc":
            self.command += ["-x", "cu", "-ptx"]
        else:
            precompiled = "prelude.hpp.pch" if self.family == "clang" else "prelude.hpp.gch"
            arguments = ["-x", "c++-header", "prelude.hpp", "-o", precompiled]
            subprocess.run(self.command + arguments, cwd=folder, check=True)
            self.command += ["-fsyntax-only"]

    def errors(self, mistake: Mistake) -> list[str]:
        source = re.sub(r"\W", "_", mistake.name) + ".cpp"
        (self.folder / source).write_text(f"int main() {{ {mistake.code} }}\n")
        result = subprocess.run(
            [*self.command, "-include", "prelude.hpp", source],
            cwd=self.folder,
            capture_output=True,
            text=True,
            check=False,
        )
        lines = (result.stdout + result.stderr).splitlines()
        # clang and nvcc name the function that stopped a constant expression in a note.
        said = [line for line in lines if re.search(r"\berror\b.*:|\bnote\b.*non-constexpr", line)]
        return said if result.returncode != 0 else []


def is_reported(mistake: Mistake, compiler: Compiler) -> bool:
    """The message must be there, and no second one of dotcast's own may distract from it."""
    errors = compiler.errors(mistake)
    passed = any(map(mistake.is_said_in, errors)) and sum("dotcast: " in e for e in errors) <= 1
    print("ok" if passed else "FAILED", mistake.name, f"({len(errors)} errors)", flush=True)
    if not passed:
        print("\n".join(each[:400] for each in errors[:5]))
    return passed


def main() -> int:
    path, include, *chosen = sys.argv[1:]
    mistakes = read_mistakes()
    missing = messages_without_a_case(mistakes)
    for message in missing:
        print("FAILED: no mistake has the manual's message:", message)
    with tempfile.TemporaryDirectory() as folder:
        compiler = Compiler(path, include, Path(folder))
        cases = [
            m for m in mistakes if (m.name in chosen if chosen else compiler.family in m.compilers)
        ]
        with ThreadPoolExecutor(min(len(os.sched_getaffinity(0)), 8)) as pool:
            outcomes = list(pool.map(lambda mistake: is_reported(mistake, compiler), cases))
    return 0 if outcomes and all(outcomes) and not missing else 1


if __name__ == "__main__":
    sys.exit(main())
