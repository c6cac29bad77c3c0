"""Random uses of the builtins, their methods and the formats, with what CPython makes of each."""

import random
from collections.abc import Callable
from typing import Any

PRELUDE = """\
def shown(x):
    if isinstance(x, (enumerate, filter, map, zip)) or hasattr(x, "items") or type(x) is range:
        return list(x.items() if hasattr(x, "items") else x)
    return x

def after(x, use):
    return shown(use(x)), x

def outcome(run):
    try:
        return ascii(shown(run()))
    except Exception as e:
        return type(e).__name__

def show(number, run):
    print(number, outcome(run))

"""
NAMES: dict[str, Any] = {}
exec(PRELUDE, NAMES)

INTEGERS = [0, 1, -1, 2, 3, -3, 5, 7, 10, 16, 65, 255, 256, -128, 1234567, 25, 35, -15]
EDGES = [2**31, 2**53 + 1, 2**63 - 1, -(2**63), 2**63, 2**64 - 1]
REALS = [0.0, -0.0, 0.5, 1.5, 2.5, -2.675, 0.1, 1e-5, 1e16, 1e22, 123456.789, 1e300, 5e-324, 99.99]
PIECES = [*"aabbAB  ,,\t\n\r-+01_.'\"\\", "ab", "\r\n", "e", "\0", "\x1c", "\x85", "0x", "inf"]
WIDE = [*"éßǅΣσİﬁ٣²½\u2028\u0301\xa0😀\ud800"]
FUNCTIONS = (
    "abs all any ascii bin bool bytes callable chr dict divmod enumerate filter float format hex"
    " int isinstance len list map max min oct ord pow range repr round slice sorted str sum tuple"
    " zip"
).split()
KEYWORDS = "key reverse default start base ndigits strict sep maxsplit count signed errors".split()
BINARY = "+ - * / // % & | ^ >> < <= == != in".split()
RECEIVERS = {"text": str, "binary": bytes, "items": list, "table": dict, "integer": int}


class Writer:
    def __init__(self, chance: random.Random) -> None:
        self.chance = chance

    def pick(self, *choices: str) -> str:
        return self.chance.choice(choices)

    def maybe(self, *choices: str, likelihood: float = 0.3) -> str:
        return self.pick(*choices) if self.chance.random() < likelihood else ""

    def letters(self, pieces: list[str]) -> str:
        return "".join(self.chance.choices(pieces, k=self.chance.choice([0, 1, 1, 2, 3, 5, 9])))

    def text(self) -> str:
        return ascii(self.letters(self.chance.choice([PIECES, PIECES + WIDE, WIDE + ["a", " "]])))

    def binary(self) -> str:
        return repr(self.letters([*PIECES, "\xe9", "\xc3\xa9"]).encode("latin-1"))

    def integer(self) -> str:
        return f"({self.chance.choice(INTEGERS[:8] if self.maybe('small') else INTEGERS)})"

    def real(self) -> str:
        scaled = self.chance.uniform(-1, 1) * 10 ** self.chance.randint(-7, 18)
        odd = f"float('{self.pick('inf', '-inf', 'nan')}')"
        return self.pick(*[f"({self.chance.choice(REALS)})", f"({scaled})"] * 4, odd)

    def number(self) -> str:
        return self.pick(self.integer(), self.real(), f"({self.chance.choice(EDGES)})", "True")

    def items(self) -> str:
        make = self.chance.choice([self.integer, self.integer, self.real, self.text, self.scalar])
        return "[" + ", ".join(make() for _ in range(self.chance.randint(0, 5))) + "]"

    def table(self) -> str:
        pairs = (f"{self.scalar()}: {self.integer()}" for _ in range(self.chance.randint(0, 4)))
        return "{" + ", ".join(pairs) + "}"

    def scalar(self) -> str:
        return self.pick(self.integer(), self.text(), self.binary(), "None", "True", "(1.0)")

    def anything(self) -> str:
        names = self.pick("abs", "str", "int", "len", "'big'", "'little'", "'ascii'", "'replace'")
        return self.pick(
            *[self.integer(), self.text(), self.items()] * 2,
            *[self.scalar(), self.real(), self.table(), names],
            f"tuple({self.items()})",
            f"range({self.integer()} % 9)",
            f"list(zip({self.items()}, {self.items()}))",
            f"list({self.table()}.{self.pick('keys', 'values', 'items')}())",
        )

    def arguments(self, *likely: str) -> str:
        count = self.chance.choice([0, 1, 1, 1, 1, 2, 2, 3])
        given = [
            self.pick(*likely) if self.maybe("likely", likelihood=0.8) else self.anything()
            for _ in range(count)
        ]
        if self.maybe("named", likelihood=0.15):
            given.append(f"{self.pick(*KEYWORDS)}={self.anything()}")
        return ", ".join(given)

    def method_call(self) -> str:
        kind = self.pick(*RECEIVERS, "text", "text", "binary")
        make = getattr(self, kind)
        name = self.pick(*(each for each in dir(RECEIVERS[kind]) if each[0] != "_"))
        own = [make(), make()] if kind in ("text", "binary") else [self.scalar()]
        arguments = self.arguments(*own, self.integer(), self.integer())
        if name.startswith("is") or name in "lower upper title capitalize swapcase casefold":
            arguments = ""
        call = f"x.{name}({arguments})"
        is_view = name in ("keys", "values", "items")
        return f"after({make()}, lambda x: {f'list(reversed({call}))' if is_view else call})"

    def specification(self) -> str:
        return (
            self.maybe(*"<>^=", "*<", "é^", "0=", "0>")
            + self.maybe(*"+- ")
            + self.maybe("z", likelihood=0.1)
            + self.maybe("#")
            + self.maybe("0")
            + self.maybe("1", "6", "9", "12", "24", likelihood=0.6)
            + self.maybe(*",_")
            + self.maybe(".0", ".1", ".3", ".17", ".")
            + self.maybe(*"sdxXobcneEffFgG%", likelihood=0.7)
        )

    def percent(self) -> str:
        pattern = "".join(
            self.maybe("a", "%%")
            + "%"
            + self.maybe("(k)", likelihood=0.1)
            + "".join(self.maybe(flag, likelihood=0.2) for flag in "-+ #0")
            + self.maybe("3", "9", "*")
            + self.maybe(".", ".0", ".4", ".*")
            + self.pick(*"sradiuxXoeEfFgGcb", "ld", "", "y")
            for _ in range(self.chance.choice([0, 1, 1, 1, 1, 2]))
        )
        one = self.pick(self.number(), self.number(), self.scalar())
        given = self.pick(one, one, f"({self.integer()} % 30 - 9, {one})", f"{{'k': {one}}}")
        return f"{self.maybe('b')}{pattern!r} % {given}"

    def braces(self) -> str:
        pieces = ["{}", "{0}", "{1[0]}", "{k}", "{!r}", "{:{}}", "{{", "}}", "{0!a:>5}", *"{}:![].0"]
        pattern = "".join(self.chance.choices(pieces, k=self.chance.randint(1, 4)))
        return f"{pattern!r}.format({self.scalar()}, {self.anything()}, k={self.real()})"

    def expression(self) -> str:
        forms: list[Callable[[], str]] = [
            *[self.method_call] * 6,
            *[lambda: f"{self.pick(*FUNCTIONS)}({self.arguments(self.anything())})"] * 3,
            lambda: f"format({self.pick(self.number(), self.text())}, {self.specification()!r})",
            lambda: f"f'{{{self.number()}{self.maybe('=', '!r')}:{self.specification()}}}'",
            self.percent,
            self.braces,
            lambda: f"round({self.number()}{self.maybe(f', {self.integer()}', likelihood=0.8)})",
            lambda: f"sum([{', '.join(self.pick(self.real(), self.integer()) for _ in range(6))}])",
            lambda: f"{self.pick('int', 'float')}({self.text()}{self.maybe(', 0', ', 16')})",
            lambda: f"pow({self.number()}, {self.integer()} % 4, {self.number()})",
            lambda: f"list(reversed({self.anything()}))",
            lambda: f"int.from_bytes({self.binary()}, 'little', signed={self.integer()})",
            lambda: f"{self.number()}.to_bytes({self.integer()} % 11, signed={self.integer()})",
            lambda: f"{self.anything()} {self.pick(*BINARY)} {self.anything()}",
        ]
        return self.chance.choice(forms)()


def has_huge_integer(made: object) -> bool:
    if isinstance(made, list | tuple):
        return any(map(has_huge_integer, made))
    return isinstance(made, int) and not -(2**63) <= made < 2**64


def case(chance: random.Random) -> tuple[str, list[str]]:
    """An expression, and what it may give."""
    while True:
        source = Writer(chance).expression()
        # These can take long, or make a lot.
        if "1234567" in source and any(word in source for word in ("pow", "range", "*", "bytes")):
            continue
        run = eval("lambda: " + source, NAMES)
        expected = NAMES["outcome"](run)
        if len(expected) > 2000 or " at 0x" in expected:
            continue
        if expected.endswith("Error"):
            return source, [expected]
        return source, [expected, "OverflowError"][: 1 + has_huge_integer(run())]
