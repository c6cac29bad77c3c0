"""Random programs in the subset, which always end and keep their values small."""

import random

ERRORS = ["ValueError", "KeyError", "ZeroDivisionError", "IndexError", "TypeError", "NameError"]
HANDLED = [*ERRORS, "Exception", "LookupError", "(KeyError, NameError)", "ArithmeticError"]
NUMBERS = ["a", "b", "c", "d"]

PRELUDE = """\
fuel = [60]
def more():
    fuel[0] -= 1
    return fuel[0] > 0
def note(x):
    print("note", x)
    return x
a = b = c = d = 1
xs = [3, 1, 2]
table = {0: 5, 1: 6}
"""


class Writer:
    def __init__(self, chance: random.Random) -> None:
        self.chance = chance
        self.lines: list[str] = []
        self.functions: list[str] = []
        self.count = 0

    def pick(self, *choices: str) -> str:
        return self.chance.choice(choices)

    def number(self, depth: int = 0) -> str:
        if depth > 2 or self.chance.random() < 0.35:
            return self.pick(*NUMBERS, str(self.chance.randint(-2, 5)))
        x, y, z = (self.number(depth + 1) for _ in range(3))
        name = self.pick(*NUMBERS)
        # CPython can take a comprehension's variable for a free one of the same name.
        own = f"v{depth}"
        forms = [
            f"({x} {self.pick('+', '-', '*', '&', '|', '^')} {y} {self.pick('+', '-')} {z}) % 11",
            f"({x} {self.pick('//', '%')} {y})",
            f"({x} {self.pick('and', 'or')} {y} {self.pick('and', 'or')} {z})",
            f"({x} if {self.test(depth + 1)} else {y})",
            f"({self.test(depth + 1)})",
            f"({self.pick('-', '~', 'not ')}{x})",
            f"note({x})",
            f"xs[{x}]",
            f"table{self.pick(f'[{x}]', f'.get({x}, {y})')}",
            f"len(xs[{x}:{y}])",
            f"len(f'{{{x}}}{{{y}!r:>{{abs({z})}}}}')",
            f"(lambda {name}, e={x}: {y} + e)({z})",
            f"sum([{x} - {own} for {own} in ({y}, {z}) if {self.test(depth + 1)}]) % 11",
            f"[lambda: {x} + {own} for {own} in range(2)][0]()",
            f"max(*xs, {x}, key=lambda {name}: {y})",
        ]
        if self.functions:
            arguments = self.pick(x, f"{x}, {y}", f"*[{x}, {y}, {z}]", f"{x}, k={y}", f"a={x}")
            forms += [f"({self.pick(*self.functions)}({arguments}) or 0)"] * 3
        return self.pick(*forms)

    def test(self, depth: int = 0) -> str:
        x, y, z = (self.number(depth + 1) for _ in range(3))
        first, second = (self.pick("<", "<=", ">", ">=", "==", "!=") for _ in range(2))
        return self.pick(
            x,
            f"{x} {first} {y}",
            f"{x} {first} {y} {second} {z}",
            f"not {x} {first} {y} {self.pick('and', 'or')} {z}",
            f"{x} {self.pick('in', 'not in')} {self.pick('xs', 'table', '(1, 2)')}",
            f"table.get({x}) {self.pick('is', 'is not')} None",
            self.pick("True", "False", "0", "1"),
        )

    def simple(self, in_loop: bool, in_function: bool) -> str:
        x, y = self.number(), self.number()
        name, other = self.pick(*NUMBERS), self.pick(*NUMBERS)
        forms = [
            *[f"{name} = {x}"] * 4,
            f"{name} = {other} = {x}",
            f"{name} {self.pick('+=', '-=', '^=', '//=', '%=')} {x} % 7",
            f"{name}, {other} = {x}, {y}",
            f"{name}, *rest, {other} = xs + [{x}]",
            f"({name}, xs[{x} % 3]), {other} = xs[:2], {y}",
            f"{self.pick('xs', 'table')}[{x} % 3] {self.pick('=', '^=')} {y}",
            *[f"print({x}, {other})"] * 3,
            x,
            "pass",
            self.pick(f"del {name}", f"assert {self.test()}, {x}", "raise", "'text'"),
            f"raise {self.pick(*ERRORS)}{self.pick('', f'({x})', ' from None', ' from KeyError')}",
        ]
        forms += ["break", "continue"] * 2 * in_loop
        forms += ["return", f"return {x}", f"return {name}"] * in_function
        return self.pick(*forms)

    def suite(self, header: str, depth: int, in_loop: bool, in_function: bool) -> None:
        if self.chance.random() < 0.2:
            inline = [self.simple(in_loop, in_function) for _ in range(self.chance.randint(1, 2))]
            self.add(depth, f"{header}: {'; '.join(inline)}")
            return
        self.add(depth, header + ":")
        for _ in range(self.chance.randint(1, 3)):
            self.statement(depth + 1, in_loop, in_function)

    def add(self, depth: int, line: str) -> None:
        self.lines.append("    " * depth + line)

    def statement(self, depth: int, in_loop: bool, in_function: bool) -> None:
        kind = self.chance.randrange(10) if depth < 5 else 9
        if depth < 5 and self.chance.random() < 0.2:  # Or most programs would end early.
            self.add(depth, "try:")
            self.statement(depth + 1, in_loop, in_function)
            self.add(depth, "except Exception: a = b = c = d = 1")
            return

        def suite(header: str, likelihood: float = 1, is_loop: bool = False) -> bool:
            if self.chance.random() >= likelihood:
                return False
            self.suite(header, depth, in_loop or is_loop, in_function)
            return True

        if kind == 0:
            suite(f"if {self.test()}")
            suite(f"elif {self.test()}", 0.3)
            suite("else", 0.5)
        elif kind == 1:
            name = self.pick(*NUMBERS)
            header = self.pick(
                f"for {name} in {self.pick('range(3)', 'xs[:2]', '()', 'list(table)')}",
                f"for {name}, {self.pick(*NUMBERS)} in enumerate(xs[:2])",
                f"while more() and ({self.test()})",
                "while True",
            )
            if header == "while True":
                self.add(depth, header + ":")
                self.add(depth + 1, "if not more(): break")
                self.statement(depth + 1, True, in_function)
            else:
                suite(header, is_loop=True)
            suite("else", 0.3)
        elif kind in (2, 3):
            suite("try")
            handles = suite(f"except {self.pick(*HANDLED)}{self.pick('', ' as error')}", 0.7)
            handles |= suite(self.pick("except", "except Exception as error"), 0.4)
            suite("else", 0.3 * handles)
            suite("finally", 0.4 if handles else 1)
        elif kind == 4 and depth < 3:
            self.function(depth, in_function)
        else:
            self.add(depth, self.simple(in_loop, in_function))

    def function(self, depth: int, is_nested: bool) -> None:
        self.count += 1
        name = f"f{self.count}"
        rest = self.pick(f"b={self.number()}, *more_, k=2", "b=1, k=0", "*more_, b=2, k=1")
        self.add(depth, f"def {name}(a, {rest}):")
        outer = self.pick("", "global d", "nonlocal c" if is_nested else "global c")
        self.add(depth + 1, outer or self.pick("pass", '"""Its job."""'))
        self.add(depth + 1, self.pick("c = a", *["c = d = b", "c, d = 1, a"] * 3, "e: int = 2"))
        self.add(depth + 1, "if not more(): return 0")
        visible = [*self.functions, name]
        self.functions = visible[:]
        for _ in range(self.chance.randint(1, 4)):
            self.statement(depth + 1, False, True)
        self.functions = visible


def program(chance: random.Random) -> str:
    writer = Writer(chance)
    for _ in range(3):
        writer.function(0, False)
    for _ in range(6):
        writer.add(0, "try:")
        writer.add(1, f"print({writer.pick(*writer.functions)}({writer.number()}))")
        writer.statement(1, False, False)
        writer.add(0, "except Exception as e:")
        writer.add(1, "print([type(x).__name__ for x in (e, e.__cause__, e.__context__)])")
        writer.add(0, "fuel[0] = 20; a = b = c = d = 2")
    writer.statement(0, False, False)
    return PRELUDE + "\n".join(writer.lines) + "\n"
