"""Writes random array functions, to compare dc::fuse(f) with f, or its gradient with finite
differences.

Usage: array_functions.py OUTPUT FIRST_SEED COUNT [functions | gradients]
"""

import random
import sys
from dataclasses import dataclass
from pathlib import Path

STEPS = 6
# Outside dc::fuse, each use of a lazy value repeats its leaves, which costs compile time.
MOST_LEAVES = 8
REDUCTIONS = ["sum", "mean", "maximum", "minimum", "logsumexp", "var"]
BOUNDARIES = ["dc::periodic", "dc::edge", "dc::reflect", "dc::symmetric", "0", "1.5"]
UNARY = ["tanh({})", "abs({})", "{} * 0.5", "1 - {}", "dc::cast<double>({})"]
BINARY = ["{} + {}", "{} - {}", "{} * {}", "dc::max({}, {})", "dc::where({0} > 0, {0}, {1})"]


@dataclass
class Value:
    code: str
    rank: int
    leaves: int = 1
    is_scalar: bool = False


def reduced(dice: random.Random, x: Value) -> Value:
    name, axis = dice.choice(REDUCTIONS), dice.randrange(-x.rank, x.rank)
    return dice.choice(
        [
            *[Value(f"dc::{name}({x.code}, dc::dims({axis}))", x.rank)] * 3,
            Value(f"dc::{name}({x.code}, dc::drop({axis}))", x.rank - 1),
            Value(f"dc::{name}({x.code})", 0, is_scalar=True),
            Value(f"dc::cumsum({x.code}, {axis})", x.rank),
        ]
    )


def viewed(dice: random.Random, x: Value) -> Value:
    rest = ", dc::all" * (x.rank - 1)
    code, rank = dice.choice(
        [
            (f"dc::reverse({x.code}, {dice.randrange(x.rank)})", x.rank),
            (f"dc::transpose({x.code})", max(x.rank, 2)),
            (f"dc::reshape(dc::copy({x.code}), {{{x.code}.size()}})", 1),
            (f"{x.code}(dc::range(0, 1){rest})", x.rank),
            (f"{x.code}(dc::end - 1{rest})", x.rank - 1),
            (f"{x.code}(dc::all, dc::newaxis{rest})", x.rank + 1),
        ]
    )
    return Value(code, rank, x.leaves)


def bounded(dice: random.Random, x: Value) -> Value:
    axis, width = dice.randrange(-x.rank, x.rank), dice.choice([0, 1, 1, 2, 9])
    beyond = dice.choice(BOUNDARIES)
    return dice.choice(
        [
            Value(f"dc::roll({x.code}, {width}, {axis})", x.rank, x.leaves),
            Value(f"dc::shift({x.code}, -{width}, {axis}, {beyond})", x.rank, x.leaves + 1),
            Value(f"dc::pad({x.code}, {width}, 1, {axis}, {beyond})", x.rank, x.leaves + 1),
            Value(f"dc::concatenate({axis}, {x.code}, -{x.code})", x.rank, 2 * x.leaves + 1),
            Value(f"dc::stack({axis}, {x.code}, -{x.code})", x.rank + 1, 2 * x.leaves + 1),
            Value(f"dc::windows({x.code}, {width}, {axis})", x.rank + 1, x.leaves),
            Value(f"dc::diff({x.code}, {axis})", x.rank, 2 * x.leaves),
        ]
    )


def next_value(dice: random.Random, known: list[Value]) -> Value:
    """One step, mostly on the latest value, so that few are unused."""
    x = known[-1] if dice.random() < 0.7 else dice.choice(known)
    kind = dice.random()
    if x.rank > 0 and (kind < 0.35 or x.leaves > MOST_LEAVES):
        return reduced(dice, x)
    if 0 < x.rank < 3 and kind < 0.5:
        return dice.choice([viewed, viewed, bounded])(dice, x)
    if kind < 0.6 and not x.is_scalar:
        return Value(dice.choice(UNARY).format(x.code), x.rank, x.leaves)
    y = dice.choice([each for each in known if each.leaves <= MOST_LEAVES])
    code = dice.choice(BINARY).format(x.code, y.code)
    return Value(code, max(x.rank, y.rank), 2 * x.leaves + y.leaves, x.is_scalar and y.is_scalar)


def test_case(seed: int, takes_gradient: bool) -> str:
    dice = random.Random(seed)
    known = [Value("v", 1), Value("b", 2), Value("a", 2)]
    lines = []
    for step in range(STEPS):
        value = next_value(dice, known)
        lines.append(f"    const auto x{step} = {value.code};")
        known.append(Value(f"x{step}", value.rank, value.leaves, value.is_scalar))
    last = known[-1].code
    result = dice.choice([last, f"a - {last}", f"std::tuple({last}, {known[-3].code})"])
    name, check = "array function", "check_on_many_shapes"
    if takes_gradient:
        name, check = "gradient", "check_gradient_on_many_shapes"
        result = f"weighted_sum({last}) + weighted_sum({known[-3].code})"
    return "\n".join(
        [
            f'TEST_CASE("{name} {seed}") {{',
            f"  {check}([](auto a, auto b, auto v) {{",
            *lines,
            f"    return {result};",
            "  });",
            "}",
        ]
    )


def main() -> None:
    output, first, count = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
    takes_gradient = sys.argv[4:] == ["gradients"]
    cases = [test_case(seed, takes_gradient) for seed in range(first, first + count)]
    output.write_text("\n\n".join(['#include "support/gradients.hpp"', *cases]) + "\n")


if __name__ == "__main__":
    main()
