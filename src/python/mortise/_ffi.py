"""The FFI class. The methods that must be fast are compiled; _core.pyi lists them."""

from __future__ import annotations

import _thread
import atexit
import gc
import operator
import os
import sys

from mortise import _core, _helpers, _types, _wrapping
from mortise._documentation import DOCUMENTATION
from mortise._library import TAG, TYPEDEF, Library

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
    from typing import Any, TypeAlias, TypeVar, overload

    Path: TypeAlias = str | bytes | os.PathLike[str]
    TypeName: TypeAlias = str | _types.CType
    ErrorHandler: TypeAlias = Callable[[type[BaseException], BaseException, Any], object]
    Result = TypeVar("Result")


class FFI(_core.FFIBase):
    """A set of C declarations, and the operations on C's data, with cffi's names."""

    CData = _core.CData
    CType = _types.CType
    error = (SyntaxError, ValueError, LookupError)  # for `except`, around C text
    NULL: _core.CData
    RTLD_LAZY, RTLD_NOW = _core.RTLD_LAZY, _core.RTLD_NOW
    RTLD_LOCAL, RTLD_GLOBAL = _core.RTLD_LOCAL, _core.RTLD_GLOBAL
    RTLD_NOLOAD, RTLD_NODELETE = _core.RTLD_NOLOAD, _core.RTLD_NODELETE
    RTLD_DEEPBIND = _core.RTLD_DEEPBIND

    def __init__(self) -> None:
        self._known_types: dict[int, _types.CType] = {}
        # Each method that has declared something, with its arguments, for include() and compile().
        self._history: dict[tuple[str, tuple[Any, ...]], None] = {}
        self._included: list[FFI] = []
        self._libraries: list[Library] = []
        self._initialised: dict[Hashable, tuple[_thread.LockType, list[Any]]] = {}
        self._module_name: str | None = None

    # Declarations

    def _declare_with(self, method: str, *arguments: Any) -> None:
        getattr(self, method)(*arguments)
        if arguments[-1] is True:  # An override counts where it came last.
            self._history.pop((method, arguments), None)
        self._history[method, arguments] = None

    def cdef(
        self, csource: str, override: bool = False, packed: bool = False, pack: int | None = None
    ) -> None:
        """Reads C declarations. With `override`, they may replace earlier ones."""
        if not isinstance(csource, str):
            raise TypeError(f"cdef() needs a str, not {type(csource).__name__}")
        if packed and pack is not None:
            raise ValueError("cdef() takes `packed` or `pack`, not both")
        if any(mark in csource for mark in ("...", "=", "WINAPI")):
            from mortise._cffi_syntax import as_standard_c  # `re` is slow to import.

            csource = as_standard_c(csource)
        self._declare_with("_declare", csource, pack or int(packed), bool(override))
        for library in self._libraries if override else ():
            vars(library).clear()

    def header(
        self,
        name: Path,
        /,
        *more: Path,
        include_dirs: Sequence[Path] | None = None,
        defines: Sequence[str] | None = None,
    ) -> None:
        """Imports headers through the C compiler. It also looks beside the calling file."""
        caller = sys._getframe(1).f_globals.get("__file__")
        beside = [os.path.dirname(os.path.abspath(caller))] if caller else []
        lists = ([name, *more], [*_as_list(include_dirs), *beside], _as_list(defines))
        self._declare_with("_import_headers", *(tuple(map(os.fsencode, each)) for each in lists))

    def include(self, ffi_to_include: FFI) -> None:
        """Declares all that another FFI has declared so far. The two can exchange their cdata."""
        if not isinstance(ffi_to_include, FFI):
            raise TypeError(f"include() needs an FFI, not {type(ffi_to_include).__name__}")
        if ffi_to_include is self or self in ffi_to_include._included:
            raise ValueError("an FFI cannot include itself")
        for step in ffi_to_include._history:
            if step not in self._history:
                self._declare_with(step[0], *step[1])
        self._included.append(ffi_to_include)

    def set_unicode(self, enabled_flag: bool) -> None:
        """Declares Windows' TCHAR and its kin, as wide characters or as narrow ones."""
        letter, byte = ("wchar_t", "wchar_t") if enabled_flag else ("char", "unsigned char")
        self.cdef(
            f"typedef {byte} TBYTE, *PTBYTE; typedef {letter} TCHAR, *LPTSTR, *PTSTR, *PTCHAR;"
            f"typedef const {letter} *LPCTSTR, *PCTSTR;"
        )

    def set_source(self, module_name: str, source: None, **options: object) -> None:
        """Names the module that compile() writes. `source` must be None: there is no API mode."""
        if source is not None:
            raise NotImplementedError("there is no API mode; header() also gives inline functions")
        self._module_name = module_name

    def emit_python_code(self, filename: Path) -> None:
        """Writes a module whose `ffi` has these declarations."""
        steps = [f"ffi._declare_with({method!r}, *{given!r})\n" for method, given in self._history]
        with open(filename, "w", encoding="utf-8") as file:
            file.writelines(["import mortise\n\nffi = mortise.FFI()\n", *steps])

    def compile(self, tmpdir: str = ".", verbose: int = 0) -> str:
        """Writes the module that set_source() has named, and returns its path."""
        if self._module_name is None:
            raise ValueError("call set_source() before compile()")
        path = os.path.join(tmpdir, *self._module_name.split(".")) + ".py"
        os.makedirs(os.path.dirname(path), exist_ok=True)
        self.emit_python_code(path)
        if verbose:
            print("generating", path)
        return path

    # Types

    def typeof(self, cdecl: object) -> _types.CType:
        """The type with this spelling, or the type of a cdata or a function."""
        identity = self._type_fact(cdecl, "identity")
        found = self._known_types.get(identity) or self._new_type(cdecl)
        return self._known_types.setdefault(identity, found) if identity else found

    def _new_type(self, cdecl: object) -> _types.CType:
        """A type that an included FFI has too is that FFI's object."""
        made = _types.CType(self, cdecl)
        for other in self._included:
            try:
                if (theirs := other.typeof(made.cname)) == made:
                    return theirs
            except self.error:
                continue
        return made

    def getctype(self, cdecl: TypeName, replace_with: str = "") -> str:
        """The type's spelling, around a declarator such as "name", "*" or "[5]"."""
        return self.typeof(cdecl)._declaring(replace_with.strip())

    def list_types(self) -> tuple[list[str], list[str], list[str]]:
        """The names of the typedefs, the structs and the unions."""
        names = sorted(self._declared_names())
        tags = [name.split() for name, kind in names if kind == TAG]
        return (
            [name for name, kind in names if kind == TYPEDEF],
            [name for keyword, name in tags if keyword == "struct"],
            [name for keyword, name in tags if keyword == "union"],
        )

    # Libraries

    def dlopen(self, name: Path | _core.CData | None, flags: int = 0) -> Library:
        """Opens a library by its name or path, the process for None, or a handle from C."""
        given = os.fsencode(name) if isinstance(name, (str, os.PathLike)) else name
        opened, path = self._open_library(given, flags)
        self._libraries.append(Library(self, opened, os.fsdecode(path)))
        return self._libraries[-1]

    def dlclose(self, lib: Library) -> None:
        """Unloads the library, as soon as none of its functions and variables is in use."""
        vars(lib).clear()
        self.release(lib._c_value)
        self._libraries = [each for each in self._libraries if each is not lib]

    @property
    def errno(self) -> int:
        """C's errno as this thread's last call left it. The next call starts with it."""
        return self._error_numbers()[0]

    @errno.setter
    def errno(self, number: int) -> None:
        self._error_numbers(operator.index(number))

    def getwinerror(self, code: int = -1) -> tuple[int, str]:
        """On Windows, an error code and its message; by default the last call's."""
        if sys.platform != "win32":
            raise AttributeError("ffi.getwinerror() is only for Windows")
        import ctypes

        code = self._error_numbers()[1] if code == -1 else code
        return code, ctypes.FormatError(code)

    # Functions

    if TYPE_CHECKING:

        @overload
        def callback(
            self,
            cdecl: TypeName,
            python_callable: None = None,
            error: object = None,
            onerror: ErrorHandler | None = None,
            *,
            leaves_c: bool = False,
        ) -> Callable[[Callable[..., object]], _core.CData]: ...
        @overload
        def callback(
            self,
            cdecl: TypeName,
            python_callable: Callable[..., object],
            error: object = None,
            onerror: ErrorHandler | None = None,
            *,
            leaves_c: bool = False,
        ) -> _core.CData: ...

    def callback(
        self,
        cdecl: TypeName,
        python_callable: Callable[..., object] | None = None,
        error: object = None,
        onerror: ErrorHandler | None = None,
        *,
        leaves_c: bool = False,
    ) -> Any:
        """A function pointer that calls Python; with no function, a decorator that makes one.

        If the function raises, C gets `error` and the running call raises the exception, unless
        `onerror(type, exception, traceback)` handles it. With `leaves_c`, C is unwound instead.
        """
        if python_callable is None:
            return lambda later: self.callback(cdecl, later, error, onerror, leaves_c=leaves_c)
        if onerror is not None and callable(python_callable):
            if not callable(onerror):
                raise TypeError("onerror must be callable")
            python_callable = self._handling_errors(cdecl, python_callable, onerror, error)
        return self._callback(cdecl, python_callable, error, bool(leaves_c))

    def _handling_errors(
        self, cdecl: TypeName, function: Callable[..., object], onerror: ErrorHandler, error: object
    ) -> Callable[..., object]:
        returns = getattr(self.typeof(cdecl), "result", None)
        cell = self.getctype(returns, "*") if returns and returns.kind != "void" else None

        def call(*arguments: object) -> object:
            try:
                returned = function(*arguments)
                if cell:  # A result that does not fit is an error for `onerror` too.
                    self.new(cell)[0] = returned
                return returned
            except Exception as raised:  # noqa: BLE001 - `onerror` is for any of them.
                own_frame = raised.__traceback__
                chosen = onerror(type(raised), raised, own_frame and own_frame.tb_next or own_frame)
                if chosen is not None:
                    return chosen
                return self.new(cell)[0] if cell and error is None else error

        return call

    def wrap(
        self,
        function: object,
        /,
        *,
        names: Sequence[str] | None = None,
        defaults: Mapping[int | str, object] | None = None,
        out: Collection[int | str] | None = None,
        inout: Collection[int | str] | None = None,
        errcheck: str | Callable[[Any, Any, tuple[Any, ...]], object] | None = None,
        keep_lock: bool = False,
    ) -> Callable[..., Any]:
        """Gives a C function keywords, defaults, outputs and a check. `keep_lock` keeps the GIL."""
        if isinstance(names, str):
            raise TypeError("names must be a list of str")
        wrapped = self._wrap(
            function,
            getattr(function, "__name__", "function"),
            None if names is None else tuple(names),
            _wrapping.rules_for(defaults, out, inout),
            None if callable(errcheck) else errcheck,
            bool(keep_lock),
        )
        return _wrapping.with_check(wrapped, function, errcheck) if callable(errcheck) else wrapped

    def init_once(self, func: Callable[[], Result], tag: Hashable) -> Result:
        """Calls `func` once for each tag, and returns its result. Other threads wait for it."""
        lock, results = self._initialised.setdefault(tag, (_thread.allocate_lock(), []))
        with lock:
            if not results:
                results.append(func())
        result: Result = results[0]
        return result

    # Memory

    def new_allocator(
        self,
        alloc: Callable[[int], _core.CData] | None = None,
        free: Callable[[_core.CData], object] | None = None,
        should_clear_after_alloc: bool = True,
    ) -> Callable[..., _core.CData]:
        """A function like new(), whose memory comes from `alloc(size)` and goes to `free`."""
        if alloc is None:
            if free is not None:
                raise TypeError("new_allocator() cannot have `free` without `alloc`")
            return self.new

        def allocate(cdecl: TypeName, init: object = None) -> _core.CData:
            model = self.new(cdecl, init)
            is_array = self.typeof(model).kind == "array"
            is_whole = is_array or self.typeof(model).item.kind not in ("struct", "union")
            size = len(self.buffer(model if is_whole else model[0]))
            memory = alloc(size)
            if not memory:
                raise MemoryError("alloc() returned NULL")
            # As an array, the memory has bounds.
            owned = self.gc(self.cast("char *", memory)[0:size], lambda _: free and free(memory))
            made = self.from_buffer(self.typeof(model), owned)
            if should_clear_after_alloc or init is not None:
                self.memmove(owned, model, size)
            return made

        return allocate


def _as_list(given: Sequence[Path] | None) -> list[Path]:
    return [given] if isinstance(given, (str, bytes, os.PathLike)) else list(given or ())


class _LastCollection:
    """CPython's own collections at exit skip gc.callbacks, so they would miss shared C data.

    One of these is left in sys.modules, which releases it just after the modules.
    """

    def __del__(self, collect: Callable[[], int] = gc.collect) -> None:
        collect()


def _at_exit() -> None:
    _own._on_event("exit")
    sys.modules["mortise._last_collection"] = _LastCollection()  # type: ignore[assignment]


_core.install(FFI, _helpers, DOCUMENTATION)
_own = FFI()
_helpers.complete_types(_own)
FFI.buffer = _core.Buffer
FFI.NULL = _own.cast("void *", 0)
gc.callbacks.append(_own._on_event)
atexit.register(_at_exit)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: _own._on_event("fork"))
