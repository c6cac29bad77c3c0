"""Prints random operations, one on each line, with what CPython makes of them.

A line is the operation, its operands in prefix form, a tab, and the repr() of the result or the
name of the exception. Operations that change their first operand show that instead.
"""

import operator
import random
import struct
import sys
from collections.abc import Callable
from typing import Any

BINARY = ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "lshift", "rshift", "and", "or", "xor"]
COMPARISONS = {0: operator.lt, 1: operator.le, 2: operator.gt, 3: operator.ge, 4: operator.eq, 5: operator.ne}
UNARY: list[Callable[[Any], Any]] = [operator.neg, operator.pos, operator.invert, operator.not_]
EDGES = [2**31, 2**53, 2**53 + 1, 2**62, 2**63 - 1, 2**63, 2**64 - 1, -(2**63), -(2**53) - 1, 63, 64]
REALS = [0.0, -0.0, 0.5, -1.5, 3.0, 0.1, 1e15, 1e16, 1e-4, 1e-5, 2.0**63, 2.0**64, 1e308, 5e-324, float("inf")]
LETTERS = "ab'\"\\\n\0\x7f\xa0\xe9\u200b\u20ac\ud800\U0001f600"


def number() -> Any:
    return random.choice(
        [
            random.randint(-4, 6),
            random.randint(-4, 6),
            random.choice(EDGES),
            random.randint(-(2**63), 2**64 - 1),
            random.choice(REALS),
            random.uniform(-9, 9),
            random.random() < 0.5,
        ]
    )


def small() -> int | None:
    return random.choice([None, random.randint(-6, 6), random.randint(-2, 2)])


def key() -> Any:
    return random.choice([random.randint(0, 3), 1.0, True, None, "a", b"a", (1, "a"), (1.0, "a")])


def container(depth: int) -> Any:
    size = random.randrange(5)
    items = [anything(depth + 1) for _ in range(size)]
    return random.choice(
        [
            "".join(random.choices(LETTERS, k=size)),
            bytes(random.choices(b"a'\"\t\0\xff", k=size)),
            items,
            tuple(items),
            {key(): item for item in items},
            range(random.randint(-5, 5), random.randint(-9, 9), random.choice([1, 2, -1, -3])),
        ]
    )


def anything(depth: int = 0) -> Any:
    if depth < 2 and random.random() < 0.5:
        return container(depth)
    return random.choice([number(), number(), key()])


def encode(given: Any) -> str:
    if given is None or isinstance(given, bool):
        return str(given)
    if isinstance(given, int):
        return f"int {int(given < 0)} {abs(given)}"
    if isinstance(given, float):
        return f"float {struct.unpack('Q', struct.pack('d', given))[0]}"
    if isinstance(given, str | bytes):
        raw = given.encode("utf-8", "surrogatepass") if isinstance(given, str) else given
        return " ".join([type(given).__name__, str(len(raw)), *map(str, raw)])
    parts = given
    if isinstance(given, range | slice):
        parts = [given.start, given.stop, given.step]
    elif isinstance(given, dict):
        parts = [part for pair in given.items() for part in pair]
    return " ".join([type(given).__name__, str(len(parts)), *map(encode, parts)])


def outcome(function: Callable[..., Any], *operands: Any) -> str:
    try:
        made = function(*operands)
    except Exception as failure:  # noqa: BLE001 - its class is the answer.
        return type(failure).__name__
    if isinstance(made, int) and not -(2**63) <= made < 2**64:
        return "OverflowError"
    return "UnsupportedError" if isinstance(made, complex) else repr(made)


def changed(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda first, *rest: (function(first, *rest), first)[1]


def is_too_large(name: str, a: Any, b: Any) -> bool:
    """Whether CPython would run for ever, or fill the memory."""
    if name == "mul":
        return any(isinstance(x, int) and abs(x) > 64 and hasattr(y, "__len__") for x, y in [(a, b), (b, a)])
    return name in ("pow", "lshift") and isinstance(a, int) and isinstance(b, int) and b > 64


def binary() -> tuple[str, Callable[..., Any], list[Any]]:
    which, mode = random.randrange(len(BINARY)), random.randrange(2)
    name = BINARY[which]
    a, b = random.choice([(number(), number()), (number(), number()), (anything(), anything())])
    if is_too_large(name, a, b) or (name == "mod" and isinstance(a, str | bytes)):
        return binary()
    return f"binary {which} {mode}", getattr(operator, f"__{'i' * mode}{name}__"), [a, b]


def case() -> tuple[str, Callable[..., Any], list[Any]]:
    which = random.randrange(6)
    index = random.choice([small(), key(), slice(small(), small(), small())])
    whole = container(0)
    if isinstance(index, slice) and isinstance(whole, dict):
        index = 1  # Slices have hashes only since 3.12.
    cases: list[tuple[str, Callable[..., Any], list[Any]]] = [
        binary(),
        binary(),
        (f"compare {which} 0", COMPARISONS[which], [number(), number()]),
        (f"compare {which} 0", COMPARISONS[which], [whole, random.choice([container(0), whole])]),
        ("compare 8 0", lambda part, within: part in within, [random.choice([key(), anything()]), whole]),
        (f"unary {which % 4} 0", UNARY[which % 4], [anything()]),
        ("get 0 0", operator.getitem, [whole, index]),
        ("set 0 0", changed(operator.setitem), [whole, index, anything()]),
        ("delete 0 0", changed(operator.delitem), [whole, index]),
        ("tuple 0 0", tuple, [anything()]),
    ]
    return random.choice(cases)


def main() -> None:
    random.seed(int(sys.argv[1]))
    for _ in range(int(sys.argv[2])):
        name, function, operands = case()
        written = " ".join(map(encode, operands))
        sys.stdout.buffer.write(f"{name} {written}\t{outcome(function, *operands)}\n".encode())


if __name__ == "__main__":
    main()
