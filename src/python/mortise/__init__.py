"""A foreign function interface with cffi's names, which reads real headers and checks every call.

>>> ffi = mortise.FFI()
>>> ffi.header("zlib.h")
>>> ffi.dlopen("z").crc32(0, b"mortise", 7)

The manual's page "Python" has the rules, and a table from ctypes and cffi.
"""

import sys

if "free-threading" in sys.version:
    raise ImportError("mortise does not support free-threaded builds of CPython")

from mortise._core import Buffer, CData
from mortise._ffi import FFI
from mortise._library import Library
from mortise._types import CField, CType

__all__ = ["FFI", "Buffer", "CData", "CField", "CType", "Library"]
