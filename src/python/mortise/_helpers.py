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

_FILE_TAGS = ("_IO_FILE", "__sFILE", "_iobuf")


def plainer_value(given: Any, pointee_tag: str, wants_real: bool) -> object:
    """Returns a value that stands for `given`, or NotImplemented."""
    if isinstance(given, int):  # of more than 128 bits
        return float(given) if wants_real and float(given) == given else given
    if isinstance(given, str):  # with lone surrogates, as in sys.argv
        if "\0" in given:
            raise ValueError("embedded null character")
        return given.encode("utf-8", "surrogateescape")
    if pointee_tag in _FILE_TAGS and hasattr(given, "fileno"):
        return _stream_for(given)
    kind = type(given)
    if hasattr(kind, "__index__"):
        return operator.index(given)
    if kind.__module__ == "numpy" and getattr(given, "ndim", None) == 0:
        plain = given.item()
        return plain if isinstance(plain, (bool, float, complex)) else NotImplemented
    return float(given) if hasattr(kind, "__float__") else NotImplemented


def _stream_for(file: Any) -> CData:
    """An unbuffered FILE on the same open file, which lasts as long as Python's object does."""
    from mortise._ffi import FFI

    file.flush()
    if not hasattr(file, "_mortise_stream"):
        ffi = FFI()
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


def items_for(view: CData, given: Any) -> object:
    """What is assigned to a slice: a buffer, or else a list."""
    try:
        memoryview(given).release()
    except TypeError:
        given = list(given)
    if len(given) != len(view):
        raise ValueError(f"the slice needs {len(view)} values, not {len(given)}")
    return given


def get_bytes(buffer: Buffer, key: Any) -> bytes:
    return bytes(memoryview(buffer).cast("c")[key])


def _set_bytes(buffer: Buffer, key: Any, item: Any) -> None:
    if not isinstance(key, slice):
        index = range(len(buffer))[key]
        key = slice(index, index + 1)
    memoryview(buffer)[key] = memoryview(item).cast("B")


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
        record = type(ffi)().typeof(data)  # An FFI keeps each type that it has seen.
        record = record.item if record.kind == "pointer" else record
        return [name for name, _ in getattr(record, "fields", None) or ()]

    make_buffer = ffi.buffer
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
            "__new__": lambda _, cdata, size=-1: make_buffer(cdata, size),
            "__setitem__": _set_bytes,
            "__hash__": None,
            **{name: _comparing_bytes(getattr(operator, name)) for name in relations},
        },
    }
    for kind, methods in additions.items():
        for name, method in methods.items():
            setattr(kind, name, method)
