"""The rare conversions, which the compiled module leaves to Python."""

from __future__ import annotations

import operator
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from mortise._core import Buffer, CData

_FILE_TYPES = ("struct _IO_FILE", "struct __sFILE", "struct _iobuf")


def plainer_value(given: Any, wanted: str) -> object:
    """Returns a value that stands for `given`, or NotImplemented.

    `wanted` is the C type or, for a pointer, what it points to.
    """
    if isinstance(given, str):  # with lone surrogates, as in sys.argv
        if "\0" in given:
            raise ValueError("embedded null character")
        return given.encode("utf-8", "surrogateescape")
    if wanted in _FILE_TYPES and hasattr(given, "fileno"):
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


def store_bytes(buffer: Buffer, key: Any, item: Any = None) -> None:
    if item is None:
        raise TypeError("a buffer's bytes cannot be deleted")
    source = memoryview(item).cast("B")
    if not isinstance(key, slice):
        index = range(len(buffer))[key]
        key = slice(index, index + 1)
    memoryview(buffer)[key] = source
