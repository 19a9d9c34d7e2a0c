"""Writes tests that compare random lifted functions with plain C++.

Usage: generate.py OUTPUT FIRST_SEED COUNT
"""

import random
import sys
from dataclasses import replace
from pathlib import Path

from terms import ARITHMETIC, FLOATS, INTEGERS, TYPES, Term, Terms, cast, helper


class Function:
    """The statements of one function, in both spellings."""

    def __init__(self, seed: int) -> None:
        self.dice = random.Random(seed)
        self.is_captured = seed % 5 == 4
        types = [self.dice.choice(TYPES + FLOATS * 4) for _ in range(3)]
        self.parameters = [Term(name, name, kind) for name, kind in zip("xyz", types, strict=True)]
        self.terms = Terms(self.dice, list(self.parameters), 0 if self.is_captured else 5)
        # Beside a float array, a double scalar widens nothing.
        self.has_scalar = self.is_captured or "float" in types
        if self.has_scalar:
            self.terms.scalars.append(Term("gain", "gain", "double", is_scalar=True))
        self.lifted: list[str] = []
        self.plain: list[str] = []
        self.result = self.dice.choice(TYPES[1:] + FLOATS * 5)
        self.write_body()

    def say(self, lifted: str, plain: str | None = None) -> None:
        self.lifted.append(lifted)
        self.plain.append(plain or lifted)

    def write_body(self) -> None:
        for _ in range(self.dice.randint(1, 2)):
            self.declare()
            if not self.is_captured:
                self.dice.choice([self.update, self.branch, self.leave_early, self.loop])()
        self.leave(self.terms.variables[-1], self.terms.variables[3])

    def declare(self) -> None:
        term, name = self.terms.any(3), f"v{len(self.terms.variables)}"
        self.say(f"auto {name} = {term.lifted};", f"auto {name} = {term.plain};")
        self.say(f"static_assert(std::is_same_v<dc::number_t<decltype({name})>, {term.type}>);")
        self.terms.variables.append(replace(term, lifted=name, plain=name))

    def update(self) -> None:
        target = self.dice.choice(self.terms.variables)
        types = TYPES if target.type in FLOATS else INTEGERS
        term = self.terms.literal(types) if self.dice.random() < 0.2 else self.terms.among(types, 2)
        symbol = self.dice.choice(["", *ARITHMETIC])
        plain = helper(ARITHMETIC[symbol], target, term) if symbol else term.plain
        self.say(f"{target.lifted} {symbol}= {term.lifted};", f"{target.plain} = {plain};")

    def open_if(self) -> bool:
        if not self.terms.may_branch():
            return False
        test = self.terms.condition(1)
        self.say(f"if ({test.lifted}) {{", f"if ({test.plain}) {{")
        return True

    def branch(self) -> None:
        if self.open_if():
            self.dice.choice([self.update, self.update, self.branch])()
            self.say("} else {")
            self.update()
            self.say("}")

    def leave_early(self) -> None:
        if self.open_if():
            self.leave(self.terms.any(1), self.terms.any(0))
            self.say("}")

    def loop(self) -> None:
        branches, self.terms.branches = self.terms.branches, 0
        self.say(f"for (int k = 0; k < {self.dice.randint(2, 3)}; ++k) {{")
        self.update()
        self.say("}")
        self.terms.branches = branches

    def leave(self, first: Term, second: Term) -> None:
        """Returns a tuple that has one type on all paths."""
        casts = [cast(first, self.result), cast(second, "double")]
        self.say(
            f"return std::tuple({', '.join(term.lifted for term in casts)});",
            f"return std::tuple({', '.join(term.plain for term in casts)});",
        )

    def as_test(self, seed: int) -> str:
        typed = ", ".join(f"{term.type} {term.plain}" for term in self.parameters)
        takes_gain = self.has_scalar and not self.is_captured
        generic = "auto x, auto y, auto z" + (", auto gain" if takes_gain else "")
        head = f"[{'gain' if self.is_captured else ''}]({generic})"
        types = ", ".join(term.type for term in self.parameters)
        lifted, plain = "\n    ".join(self.lifted), "\n    ".join(self.plain)
        return f"""
TEST_CASE("random function {seed}") {{
  double gain = 0.7;
  const auto lifted = {head} {{
    {lifted}
  }};
  const auto by_hand = [gain]({typed}) {{
    {plain}
  }};
  check_against_plain<{types}>({seed}, lifted, by_hand{", gain" if takes_gain else ""});
}}
"""


def main() -> None:
    target, first, count = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
    tests = [Function(seed).as_test(seed) for seed in range(first, first + count)]
    target.write_text('#include "differential/compare.hpp"\n' + "".join(tests))


if __name__ == "__main__":
    main()
