"""The rare conversions and operators, which the compiled module leaves to Python."""

from __future__ import annotations

import operator
import os

from mortise._core import Buffer, CData

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, NoReturn

    from mortise._ffi import FFI

_FILE_TYPES = ("struct _IO_FILE", "struct __sFILE", "struct _iobuf")
_REAL_TYPES = ("float", "double", "long double")
_WIDE_TYPES = ("wchar_t", "char16_t", "char32_t")


def plainer_value(given: Any, unit: str, is_scalar: bool) -> object:
    """Returns a value that stands for `given`, or NotImplemented.

    `unit` is the wanted C type if that is a scalar, and otherwise the type of its elements.
    """
    if isinstance(given, int):  # of more than 128 bits
        return float(given) if unit in _REAL_TYPES and float(given) == given else given
    if isinstance(given, str):  # with lone surrogates, as in sys.argv
        if "\0" in given:
            raise ValueError("embedded null character")
        if unit not in _WIDE_TYPES:
            return given.encode("utf-8", "surrogateescape")
        return ord(given) if is_scalar else _wide_string(given, unit)
    if unit in _FILE_TYPES and hasattr(given, "fileno"):
        return _stream_for(given)
    kind = type(given)
    if hasattr(kind, "__index__"):
        return operator.index(given)
    if kind.__module__ == "numpy" and getattr(given, "ndim", None) == 0:
        plain = given.item()
        return plain if isinstance(plain, (bool, float, complex)) else NotImplemented
    return float(given) if hasattr(kind, "__float__") else NotImplemented


def _new_ffi() -> FFI:
    from mortise._ffi import FFI

    return FFI()


def _wide_string(text: str, unit: str) -> CData:
    ffi = _new_ffi()
    units = (text + "\0").encode(f"utf-{8 * ffi.sizeof(unit)}-le", "surrogatepass")
    return ffi.from_buffer(f"const {unit}[]", units)


def _stream_for(file: Any) -> CData:
    """An unbuffered FILE on the same open file, which lasts as long as Python's object does."""
    file.flush()
    if not hasattr(file, "_mortise_stream"):
        ffi = _new_ffi()
        ffi.cdef("""void *fdopen(int, const char *); void *_fdopen(int, const char *);
                    void setbuf(void *, char *); int fclose(void *);""")
        c = ffi.dlopen("c")
        fdopen = ffi.wrap(c._fdopen if os.name == "nt" else c.fdopen, errcheck="null")
        mode = "r+" if file.readable() and file.writable() else "r" if file.readable() else "w"
        stream = ffi.gc(fdopen(os.dup(file.fileno()), mode), c.fclose)
        c.setbuf(stream, None)
        file._mortise_stream = stream
    kept: CData = file._mortise_stream
    return kept


def plain_number(number: CData) -> float:
    return int(number) if float(number).is_integer() else float(number)


def _as_complex(number: CData) -> complex:
    return complex(number.real, number.imag) if hasattr(number, "imag") else complex(float(number))


def refuse_field(data: CData, name: str, type_name: str) -> NoReturn:
    """Python's traceback then suggests a name from dir()."""
    raise AttributeError(f"{type_name or repr(data)} has no field {name!r}", name=name, obj=data)


def raise_os_error(function: str, number: int, message: str, is_errno: bool) -> NoReturn:
    if is_errno and number:
        raise OSError(number, os.strerror(number), f"{function}()")
    status = OSError()  # Given a number, the constructor would take it for an errno.
    status.args = status.errno, status.strerror = number, f"{function} {message}"
    raise status


def items_for(view: CData, given: Any) -> object:
    """What is assigned to a slice: a buffer with the same items, or else a list."""
    try:
        theirs, own = memoryview(given), memoryview(view)
        is_alike = theirs.format == own.format or theirs.itemsize == own.itemsize == 1
        can_copy = is_alike and theirs.c_contiguous
    except TypeError:
        can_copy = False
    given = given if can_copy else list(given)
    if len(given) != len(view):
        raise ValueError(f"the slice needs {len(view)} values, not {len(given)}")
    return given


def get_bytes(buffer: Buffer, key: Any) -> bytes:
    return bytes(memoryview(buffer).cast("c")[key])


def _set_bytes(buffer: Buffer, key: Any, item: Any) -> None:
    if not isinstance(key, slice):
        get_bytes(buffer, key)  # for its IndexError
        key = slice(key, key + 1 or None)
    target = memoryview(buffer)[key]
    source = item if type(item) is bytes else memoryview(item).cast("B")
    if len(target) != len(source):
        raise ValueError(f"the slice needs {len(target)} bytes, not {len(source)}")
    target[:] = source


def _comparing_bytes(relation: Callable[[bytes, bytes], bool]) -> Callable[[Buffer, Any], Any]:
    def compare(buffer: Buffer, other: Any) -> Any:
        try:
            return relation(bytes(buffer), bytes(memoryview(other)))
        except (TypeError, BufferError):
            return NotImplemented

    return compare


def complete_types(ffi: FFI) -> None:
    """Gives the compiled types the rest of their methods, which may use any FFI."""

    def field_names(data: CData) -> list[str]:
        record = _new_ffi().typeof(data)  # An FFI keeps each type that it has seen.
        record = record.item if record.kind == "pointer" else record
        return [name for name, _ in getattr(record, "fields", None) or ()]

    relations = ("__lt__", "__le__", "__eq__", "__ne__", "__gt__", "__ge__")
    additions: dict[type, dict[str, object]] = {
        CData: {
            "__doc__": "A C pointer, array, struct, union or number. `with` releases what it owns.",
            "__complex__": _as_complex,
            "__dir__": field_names,
            "__enter__": lambda data: data,
            "__exit__": lambda data, *raised: ffi.release(data),
        },
        Buffer: {
            "__doc__": "C's memory as bytes, to index, slice, compare and assign.",
            "__setitem__": _set_bytes,
            "__hash__": None,
            **{name: _comparing_bytes(getattr(operator, name)) for name in relations},
        },
    }
    for kind, methods in additions.items():
        for name, method in methods.items():
            setattr(kind, name, method)
