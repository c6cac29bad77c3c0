"""C's types as Python objects."""

from __future__ import annotations

# Importing `typing` would take longer than the rest of the package does.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from mortise._core import CData
    from mortise._ffi import FFI

_ATTRIBUTES_OF_KIND = {
    "pointer": ("item",),
    "array": ("item", "length"),
    "struct": ("fields",),
    "union": ("fields",),
    "enum": ("elements", "relements"),
    "function": ("args", "result", "ellipsis", "abi"),
}
_DEFAULT_ABI = 2  # the number that cffi gives on x86-64


class CField:
    """A field of a struct or union. `bitshift` and `bitsize` are -1 unless it is a bit-field."""

    def __init__(self, type: CType, offset: int, bitshift: int, bitsize: int) -> None:
        self.type = type
        self.offset = offset
        self.bitshift = bitshift
        self.bitsize = bitsize


class CType:
    """A C type, from ffi.typeof(). It has `kind` and `cname`, and dir() lists what its kind adds."""

    def __init__(self, ffi: FFI, named: object) -> None:
        self._ffi = ffi
        self._c_value: CData
        self.kind: str
        self._c_value, self.kind, self._declaration, self._hash, *_ = ffi._describe_type(named)
        self.cname: str = self._declaring("")

    def _declaring(self, declarator: str) -> str:
        """Returns the type's spelling, with `declarator` where a variable's name would be."""
        before, after = self._declaration.split("&")
        if declarator.startswith("*") and after.startswith(("[", "(")):
            declarator = f"({declarator})"
        if not declarator or declarator.startswith(("[", "(")):
            before = before.rstrip()
        return str(before + declarator + after)

    # A later declaration can complete a struct, so its attributes are not kept.
    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in _ATTRIBUTES_OF_KIND.get(self.kind, ()):
            raise AttributeError(f"this ctype has no attribute {name!r}")
        *_, element, length, is_complete, is_variadic, parts = self._ffi._describe_type(self)
        typeof = self._ffi.typeof
        if name == "fields":
            fields = [(label, CField(typeof(type), *place)) for label, type, *place in parts]
            return fields if is_complete else None
        getters: dict[str, Any] = {
            "item": lambda: typeof(element),
            "result": lambda: typeof(element),
            "length": lambda: length if is_complete else None,
            "args": lambda: tuple(typeof(each) for each in parts),
            "ellipsis": lambda: bool(is_variadic),
            "abi": lambda: _DEFAULT_ABI,
            "elements": lambda: {number: label for label, number in reversed(parts)},
            "relements": lambda: dict(parts),
        }
        self.__dict__[name] = getters[name]()
        return self.__dict__[name]

    def __dir__(self) -> list[str]:
        return ["cname", "kind", *_ATTRIBUTES_OF_KIND.get(self.kind, ())]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, CType):
            return NotImplemented
        return self._hash == other._hash and self._ffi._is_same_type(self, other)

    def __hash__(self) -> int:
        return hash(self._hash)

    def __repr__(self) -> str:
        return f"<ctype '{self.cname}'>"
