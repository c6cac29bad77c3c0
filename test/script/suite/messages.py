"""The wording of everyday errors, which scripts print."""

from __future__ import annotations


def f(a, b, c=1, *, d, e: tuple[int, ...] = ()):
    pass


def unpack(given):
    _, _ = given


def store(items):
    items[0] = 1


ACTIONS = [f, lambda: f(1), lambda: f(1, 2), lambda: f(1, 2, 3, 4), lambda: unpack(1, 2)]
ACTIONS += [lambda: unpack(1), lambda: unpack([1, 2, 3]), lambda: unpack("a"), lambda: store([])]
ACTIONS += [lambda: "a" * 1.5, lambda: "a" + 1, lambda: 1 + "a", lambda: "a"[f], lambda: f in "a"]
ACTIONS += [lambda: float(None), lambda: int("x"), lambda: None.x, lambda: len(1), lambda: [].pop()]
for action in ACTIONS:
    try:
        action()
    except (TypeError, ValueError, LookupError, AttributeError) as e:
        print(e)
