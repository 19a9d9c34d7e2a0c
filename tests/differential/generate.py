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
        self.dice.choice([self.loop_on_data, self.vectors])()
        self.leave(self.terms.variables[-1], self.terms.variables[3])

    def declare(self) -> None:
        self.name(self.terms.any(3))

    def name(self, term: Term) -> None:
        name = f"v{len(self.terms.variables)}"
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

    def loop_on_data(self) -> None:
        """Up to three rounds, in which the body reads its state and the variables round it."""
        kind = self.dice.choice(TYPES[3:])
        start = cast(self.terms.any(1), kind)
        # Each of the two functions has paths of its own.
        outer = self.terms
        self.terms = Terms(self.dice, [*outer.variables, *[Term("s", "s", kind)] * 3], 0)
        self.terms.branches = 0 if self.is_captured else 2
        test, step = self.terms.comparison(1), cast(self.terms.any(2), kind)
        self.terms = outer
        lifted = (
            f"std::get<0>(dc::while_loop(std::tuple({start.lifted}, 0), "
            f"[&](auto s, auto k) {{ return k < 3 && {test.lifted}; }}, "
            f"[&](auto s, auto k) {{ return std::tuple({step.lifted}, k + 1); }}))"
        )
        plain = (
            f"[&] {{ {kind} s = {start.plain}; "
            f"for (int k = 0; k < 3 && {test.plain}; ++k) s = {step.plain}; return s; }}()"
        )
        self.name(Term(lifted, plain, kind))

    def vectors(self) -> None:
        """The dot product of a difference of vecs and a choice of vecs."""
        kind = self.dice.choice(TYPES[3:])
        a, b, c, d = (cast(self.terms.any(1), kind) for _ in range(4))
        test = self.terms.comparison(0)
        lifted = (
            f"dc::dot(dc::make_vec({a.lifted}, {b.lifted}) - {c.lifted}, "
            f"where({test.lifted}, dc::make_vec({d.lifted}, 1), 2))"
        )
        first = (
            f"plain::multiply(plain::subtract({a.plain}, {c.plain}), {test.plain} ? {d.plain} : 2)"
        )
        second = f"plain::multiply(plain::subtract({b.plain}, {c.plain}), {test.plain} ? 1 : 2)"
        self.name(Term(lifted, f"plain::add({first}, {second})", kind))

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
