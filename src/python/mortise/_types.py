"""C's types as Python objects."""

from __future__ import annotations

# Importing `typing` would take longer than the rest of the package does.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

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
    """A C type, from ffi.typeof(). dir() lists its attributes, which depend on its `kind`."""

    def __init__(self, ffi: FFI, named: object) -> None:
        self._ffi = ffi
        self._c_value, self._declaration, self._hash = ffi._type_fact(named, "parts")
        self.kind: str = ffi._type_fact(named, "kind")
        self.cname: str = ffi._type_fact(named, "cname")

    def _declaring(self, declarator: str) -> str:
        """Returns the type's spelling, with `declarator` where a variable's name would be."""
        before, after = self._declaration.split("&")
        if declarator.startswith("*") and after.startswith(("[", "(")):
            declarator = f"({declarator})"
        if not declarator or declarator.startswith(("[", "(")):
            before = before.rstrip()
        return str(before + declarator + after)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in _ATTRIBUTES_OF_KIND.get(self.kind, ()):
            raise AttributeError(f"this ctype has no attribute {name!r}")
        if name == "abi":
            return _DEFAULT_ABI
        if name == "elements":
            return {number: label for label, number in reversed(self.relements.items())}
        found, typeof = self._ffi._type_fact(self, name), self._ffi.typeof
        if found is None:  # It is not kept, since a later declaration can complete a struct.
            return None
        if name in ("item", "result"):
            found = typeof(found)
        elif name == "args":
            found = tuple(map(typeof, found))
        elif name == "relements":
            found = dict(found)
        elif name == "fields":
            found = [(label, CField(typeof(type), *place)) for label, type, *place in found]
        self.__dict__[name] = found
        return found

    def __dir__(self) -> list[str]:
        return ["cname", "kind", *_ATTRIBUTES_OF_KIND.get(self.kind, ())]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, CType):
            return NotImplemented
        return self._hash == other._hash and bool(self._ffi._type_fact(self, "is", other))

    def __hash__(self) -> int:
        return hash(self._hash)

    def __repr__(self) -> str:
        return f"<ctype '{self.cname}'>"
