"""Random expressions, each spelled twice: for dotcast, and as plain C++ by the manual's rules."""

import random
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

# In the order of C++'s usual conversions.
INTEGERS = ["bool", "uint8_t", "int16_t", "int32_t", "uint32_t", "int64_t", "uint64_t"]
FLOATS = ["float", "double"]
TYPES = INTEGERS + FLOATS
ARITHMETIC = {"+": "add", "-": "subtract", "*": "multiply"}
EXACT = {"floor", "ceil", "trunc", "round", "rint", "logb", "fabs", "sign", "fmod", "remainder"}
CANCELLING = {"lgamma", "digamma", "logaddexp"}


def math_names(kind: str) -> list[str]:
    """The functions that the accuracy test has references for."""
    text = (Path(__file__).parent.parent / "support" / "references.hpp").read_text()
    return re.findall(r"F\((\w+)\)", text.split(f"{kind}_REFERENCES(F)")[1].split("\n\n")[0])


UNARY, BINARY = math_names("UNARY"), math_names("BINARY")


@dataclass(frozen=True)
class Term:
    lifted: str
    plain: str
    type: str
    # A literal or a scalar, which widens no floating array.
    is_scalar: bool = False
    # On some path it may be made of literals alone, and math on those cannot be branched on.
    may_be_literal: bool = False

    def plain_as(self, target: str) -> str:
        return self.plain if target == self.type else f"{target}({self.plain})"


def common_type(*terms: Term) -> str:
    arrays = [term.type for term in terms if term.type in FLOATS and not term.is_scalar]
    types = set(arrays or [term.type for term in terms])
    return max(types if len(types) == 1 else types | {"int32_t"}, key=TYPES.index)


def sum_type(*terms: Term) -> str:
    return max(common_type(*terms), "int32_t", key=TYPES.index)


def operands(*terms: Term) -> list[str]:
    """C++ converts these by itself, except for a scalar that would widen a float."""
    narrows = common_type(*terms) == "float"
    return [term.plain_as("float") if narrows and term.is_scalar else term.plain for term in terms]


def made_of(lifted: str, plain: str, result: str, *terms: Term) -> Term:
    return Term(lifted, plain, result, False, all(term.may_be_literal for term in terms))


def helper(name: str, *terms: Term) -> str:
    return f"plain::{name}({', '.join(operands(*terms))})"


def cast(term: Term, target: str) -> Term:
    lifted, plain = f"dc::cast<{target}>({term.lifted})", f"plain::cast<{target}>({term.plain})"
    return made_of(lifted, plain, target, term)


class Terms:
    """Draws expressions over `variables`, with at most `branches` of `?:`, `&&` and `||` in all."""

    def __init__(self, dice: random.Random, variables: list[Term], branches: int) -> None:
        self.dice, self.variables, self.branches = dice, variables, branches
        self.scalars: list[Term] = []

    def may_branch(self) -> bool:
        self.branches -= 1
        return self.branches >= 0

    def any(self, depth: int) -> Term:
        if depth <= 0:
            return self.dice.choice(self.variables)
        forms: dict[Callable[[int], Term], int] = {
            self.arithmetic: 8,
            self.quotient: 3,
            self.math: 6,
            self.bitwise: 2,
            self.unary: 2,
            self.extremum: 2,
            self.comparison: 1,
            self.choice: 4,
            self.converted: 2,
        }
        form = self.dice.choices(list(forms), list(forms.values()))[0]
        return form(depth - self.dice.choice([1, 1, 2]))

    def among(self, types: list[str], depth: int) -> Term:
        term = self.any(depth)
        return term if term.type in types else cast(term, self.dice.choice(types))

    def literal(self, types: list[str]) -> Term:
        spellings = {
            "int32_t": ["0", "1", "2", "3", "7", "(-1)", "(-5)", "31", "100", "2147483647"],
            "uint32_t": ["1U", "4000000000U"],
            "int64_t": ["(-3L)", "5000000001L"],
            "float": ["0.5F", "(-2.25F)", "1.0F"],
            "double": ["0.1", "1.0", "(-0.0)", "(-1.7)", "12.5", "1e-3"],
        }
        kind = self.dice.choice([each for each in spellings if each in types] + ["int32_t"])
        text = self.dice.choice(spellings[kind])
        return Term(text, text, kind, True, True)

    def pair(self, depth: int, types: list[str] = TYPES) -> list[Term]:
        first, roll = self.among(types, depth), self.dice.random()
        if roll < 0.15 and self.scalars and first.type in FLOATS:
            second = self.dice.choice(self.scalars)
        else:
            second = self.literal(types) if roll < 0.4 else self.among(types, depth)
        return self.dice.sample([first, second], 2)

    def arithmetic(self, depth: int) -> Term:
        a, b = self.pair(depth)
        symbol = self.dice.choice(list(ARITHMETIC))
        plain = helper(ARITHMETIC[symbol], a, b)
        return made_of(f"({a.lifted} {symbol} {b.lifted})", plain, sum_type(a, b), a, b)

    def quotient(self, depth: int) -> Term:
        a, b = self.pair(depth)
        result = sum_type(a, b)
        if result in FLOATS:
            return made_of(f"({a.lifted} / {b.lifted})", helper("divide", a, b), result, a, b)
        spelling, name = self.dice.choice(
            [("({} / {})", "divide"), ("({} % {})", "rest"), ("dc::fld({}, {})", "fld")]
            + [("dc::mod({}, {})", "mod")]
        )
        a, b = (b, a) if b.is_scalar else (a, b)
        # The zeros among the divisors must raise no error on the side that is not taken.
        lifted = spelling.format(a.lifted, b.lifted)
        if not b.may_be_literal and self.may_branch():
            lifted = f"({b.lifted} != 0 ? {lifted} : 7)"
        else:
            lifted = f"dc::where({b.lifted} != 0, {lifted}, 7)"
        return Term(lifted, f"({b.plain} != 0 ? {helper(name, a, b)} : 7)", result, False, True)

    def math(self, depth: int) -> Term:
        name = self.dice.choice(UNARY + BINARY + ["exp", "log", "sqrt", "pow"] * 3)
        types = FLOATS if name in ("sign", "mod") else TYPES
        terms = self.pair(depth, types) if name in BINARY else [self.among(types, depth)]
        result = common_type(*terms) if common_type(*terms) in FLOATS else "double"
        plain = f"reference::{name}({', '.join(term.plain_as(result) for term in terms)})"
        if name == "copysign":
            plain = f"plain::copysign({', '.join(term.plain_as(result) for term in terms)})"
        elif name not in EXACT:
            plain = f"plain::rounded<{result}>({plain}, 8, {int(name in CANCELLING)})"
        lifted = f"{name}({', '.join(term.lifted for term in terms)})"
        return made_of(lifted, f"{result}({plain})", result, *terms)

    def bitwise(self, depth: int) -> Term:
        a, b = self.pair(depth, INTEGERS)
        symbol = self.dice.choice(["&", "|", "^", "<<", ">>"])
        lifted = f"({a.lifted} {symbol} {b.lifted})"
        if symbol in "&|^":
            return made_of(lifted, f"({a.plain} {symbol} {b.plain})", sum_type(a, b), a, b)
        plain = helper("shift_left" if symbol == "<<" else "shift_right", a, b)
        return made_of(lifted, plain, sum_type(a), a, b)

    def unary(self, depth: int) -> Term:
        a = self.any(depth)
        forms = [
            (f"(-{a.lifted})", helper("negate", a), sum_type(a)),
            (f"abs({a.lifted})", helper("abs", a), sum_type(a)),
            (f"(!{a.lifted})", f"(!{a.plain})", "bool"),
            (f"isnan({a.lifted})", f"std::isnan(double({a.plain}))", "bool"),
        ]
        if a.type in INTEGERS[1:]:
            forms.append((f"(~{a.lifted})", f"(~{a.plain})", sum_type(a)))
        return made_of(*self.dice.choice(forms), a)

    def extremum(self, depth: int) -> Term:
        a, b = self.pair(depth)
        name = self.dice.choice(["min", "max"])
        lifted = f"{self.dice.choice(['', 'dc::', 'std::'])}{name}({a.lifted}, {b.lifted})"
        return made_of(lifted, helper(name, a, b), common_type(a, b), a, b)

    def comparison(self, depth: int) -> Term:
        a, b = self.pair(depth)
        symbol = self.dice.choice(["<", "<=", ">", ">=", "==", "!="])
        plain = f" {symbol} ".join(operands(a, b))
        return made_of(f"({a.lifted} {symbol} {b.lifted})", f"({plain})", "bool", a, b)

    def condition(self, depth: int) -> Term:
        """For `if` and `?:`."""
        test = self.comparison(depth)
        while test.may_be_literal:
            test = self.comparison(0)
        if self.dice.random() < 0.3 and self.may_branch():
            other, symbol = self.condition(depth - 1), self.dice.choice(["&&", "||"])
            lifted = f"({test.lifted} {symbol} {other.lifted})"
            return Term(lifted, f"({test.plain} {symbol} {other.plain})", "bool")
        return test

    def choice(self, depth: int) -> Term:
        a, b = self.pair(depth)
        result = common_type(a, b)
        converts = result != "bool" and result in [x.type for x in (a, b) if not x.is_scalar]
        has_two_types = "bool" in (a.type, b.type) or any(x in self.scalars for x in (a, b))
        if converts and not has_two_types and self.may_branch():
            test = self.condition(depth)
            lifted = f"({test.lifted} ? {a.lifted} : {b.lifted})"
        else:
            test = self.comparison(depth)
            lifted = f"dc::where({test.lifted}, {a.lifted}, {b.lifted})"
        plain = "({} ? {} : {})".format(test.plain, *operands(a, b))
        return Term(lifted, plain, result, False, a.may_be_literal or b.may_be_literal)

    def converted(self, depth: int) -> Term:
        return cast(self.any(depth), self.dice.choice(TYPES))
