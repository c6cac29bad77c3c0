"""ffi.wrap(): a C function with names, defaults and outputs for its parameters, and a check."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Mapping
    from typing import Any

# The numbers of mortise::direction.
_IN, _OUT, _INOUT = range(3)


def rules_for(
    defaults: Mapping[int | str, object] | None,
    out: Collection[int | str] | None,
    inout: Collection[int | str] | None,
) -> list[tuple[int | str, int, object]]:
    rules = [(key, _IN, item) for key, item in dict(defaults or {}).items()]
    for direction, keys in ((_OUT, out), (_INOUT, inout)):
        if isinstance(keys, (str, bytes, int)):
            raise TypeError("wrap() needs a list or a dict of outputs")
        lengths = keys if isinstance(keys, dict) else dict.fromkeys(keys or ())
        rules += [(key, direction, length) for key, length in lengths.items()]
    return rules


def with_check(
    wrapped: Callable[..., Any],
    original: object,
    errcheck: Callable[[Any, Any, tuple[Any, ...]], object],
) -> Callable[..., Any]:
    """`wrapped` comes from FFIBase._wrap(). `errcheck` replaces C's result."""

    def call(*arguments: object, **keywords: object) -> Any:
        results = wrapped(*arguments, **keywords)
        given = (*arguments, *keywords.values())
        if isinstance(results, tuple):
            return errcheck(results[0], original, given), *results[1:]
        return errcheck(results, original, given)

    call.__name__ = call.__qualname__ = wrapped.__name__
    call.__doc__ = wrapped.__doc__
    return call
