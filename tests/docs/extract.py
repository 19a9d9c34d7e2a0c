"""Turns each C++ block of a Markdown page into a test. Usage: extract.py PAGE OUTPUT

A block with a main() is a whole program. Any other is a function body, except for the structs and
DOTCAST_FN definitions that it starts with. A `text` block that comes right after is its output.
"""

import re
import sys
from pathlib import Path

BLOCK = re.compile(r"```cpp\n(.*?)```\n(?:\n```text\n(.*?)```)?", re.DOTALL)
DEFINITIONS = re.compile(r"(?:(?:#include|template|struct|DOTCAST_FN).*?\n\n)*", re.DOTALL)
INCLUDE = re.compile(r"^#include.*\n", re.MULTILINE)


def as_test(name: str, code: str, output: str) -> str:
    includes = "".join(INCLUDE.findall(code))
    code = INCLUDE.sub("", code).lstrip("\n")
    if "int main()" in code:
        code = code.replace("int main()", "void snippet()")
    else:
        definitions = DEFINITIONS.match(code)
        split = definitions.end() if definitions else 0
        code = f"{code[:split]}void snippet() {{\n{code[split:]}}}\n"
    test = (
        f"{includes}namespace {name} {{\n{code}}}\n"
        f'TEST_CASE("{name}") {{ CHECK(printed_by({name}::snippet) == R"output({output})output"); }}\n'
    )
    return f"#if __has_include(<mpi.h>)\n{test}#endif\n" if "mpi.hpp" in includes else test


def main() -> None:
    page, target = Path(sys.argv[1]), Path(sys.argv[2])
    text = page.read_text()
    tests = ['#include <iostream>\n#include "support/printed.hpp"\n']
    for block in BLOCK.finditer(text):
        line = text.count("\n", 0, block.start()) + 1
        tests.append(as_test(f"{page.stem}_line_{line}", block[1], block[2] or ""))
    target.write_text("\n".join(tests))


if __name__ == "__main__":
    main()
