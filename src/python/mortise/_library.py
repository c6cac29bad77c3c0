"""An open library."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from mortise._core import CData
    from mortise._ffi import FFI

# The numbers of mortise::declaration_kind.
FUNCTION, VARIABLE, TYPEDEF, TAG, CONSTANT, SET_ASIDE, MACRO, MACRO_VALUE = range(8)


class Library:
    """From ffi.dlopen(). Its attributes are the functions, variables, constants and macros."""

    __slots__ = ("__dict__", "__weakref__", "_c_value", "_ffi", "_path")
    _c_value: CData
    _ffi: FFI
    _path: str

    def __init__(self, ffi: FFI, opened: CData, path: str) -> None:
        for name, item in (("_ffi", ffi), ("_c_value", opened), ("_path", path)):
            object.__setattr__(self, name, item)

    def __getattr__(self, name: str) -> Any:
        found, can_change = object.__getattribute__(self, "_ffi")._use_symbol(self, name)
        if not can_change:
            self.__dict__[name] = found
        return found

    def __setattr__(self, name: str, item: object) -> None:
        self._ffi._use_symbol(self, name, item)

    def __dir__(self) -> list[str]:
        names = self._ffi._declared_names()
        return [name for name, kind in names if kind not in (TYPEDEF, TAG, SET_ASIDE)]

    def __repr__(self) -> str:
        return f"<mortise.Library {self._path!r}>"
