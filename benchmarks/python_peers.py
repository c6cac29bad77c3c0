"""Times the CPython module beside cffi, ctypes and an extension that is written by hand.

//benchmarks:scripts runs this. Each figure is the least of several interleaved runs of one loop, and
includes the loop. All peers must compute the same result.
"""

import ctypes
import importlib
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import cffi  # type: ignore[import-untyped, import-not-found, unused-ignore]
import mortise
import numpy
import python_operations

LIBRARY = str(Path("benchmarks/libcallees.so").resolve())
STEPS, ROUNDS = 100_000, 15
DECLARATIONS = """
  struct pair { double x, y; };
  struct widget { int id; unsigned flags; double weight; const char* label; int width; short layer;
                  long serial; int count; };
  int add_ints(int, int);
  struct handle* open_handle(void);
  int use_handle(struct handle*, int);
  int use_widget(struct widget*, int);
  int first_letter(const char*);
  const char* name_of_handle(struct handle*);
  struct pair add_pairs(struct pair, struct pair);
  int bind_text(struct handle*, int, const char*, int, void (*)(void*));
  int call_with_pointers(int (*)(const int*, const int*), int);
"""
CALLBACK = "lambda a, b: a[0] - b[0]"
NEW_WIDGET = 'ffi.new("struct widget *")'

# Each row has what comes before the loop, and the loop's body. The parts that ctypes spells in
# another way follow.
ROWS = {
    "`int(int, int)`": ("f = lib.add_ints", "x = f(i, 1)"),
    "a handle and an integer": ("f, h = lib.use_handle, lib.open_handle()", "x += f(h, 1)"),
    "own struct by pointer": (f"f, w = lib.use_widget, {NEW_WIDGET}", "x += f(w, 1)"),
    "a string": ("f = lib.first_letter", 'x += f(b"mortise")'),
    "five mixed": (
        "f, h, null = lib.bind_text, lib.open_handle(), ffi.NULL",
        'x += f(h, 1, b"mortise", 7, null)',
    ),
    "two structs in, one out, one field read": (
        'f, a = lib.add_pairs, ffi.new("struct pair *", [1, 2])[0]',
        "x += f(a, a).y",
    ),
    "a `char *` result, made a string": (
        "f, h = lib.name_of_handle, lib.open_handle()",
        "x += len(ffi.string(f(h)))",
    ),
    "a new struct": ("pass", f"w = {NEW_WIDGET}"),
    "read one field, write another": (f"w = {NEW_WIDGET}", "w.count = x = w.width + i"),
    "the same for elements": ('a = ffi.new("int[100]")', "a[7] = x = a[3] + i"),
    "a callback with two pointers": (
        f'return lib.call_with_pointers(ffi.callback("int(const int *, const int *)", {CALLBACK}), n)',
        "pass",
    ),
}
IN_CTYPES = {
    f"lib.use_widget, {NEW_WIDGET}": "lib.use_widget, byref(Widget())",
    NEW_WIDGET: "Widget()",
    'ffi.new("struct pair *", [1, 2])[0]': "Pair(1, 2)",
    'ffi.new("int[100]")': "(c_int * 100)()",
    "ffi.string(f(h))": "f(h)",
    'ffi.callback("int(const int *, const int *)", ': "Comparator(",
    "ffi.NULL": "None",
}
BY_HAND = {NEW_WIDGET: "lib.the_widget()", "ffi.NULL": "None"}
ROWS_BY_HAND = 5


def with_ffi(ffi: Any) -> dict[str, Any]:
    ffi.cdef(DECLARATIONS)
    return {"ffi": ffi, "lib": ffi.dlopen(LIBRARY)}


def with_ctypes() -> dict[str, Any]:
    c = SimpleNamespace(
        **{name[2:]: kind for name, kind in vars(ctypes).items() if name[:2] == "c_"}
    )

    def struct(**fields: Any) -> Any:
        return type("struct", (ctypes.Structure,), {"_fields_": list(fields.items())})

    pair = struct(x=c.double, y=c.double)
    widget = struct(
        id=c.int, flags=c.uint, weight=c.double, label=c.char_p, width=c.int, layer=c.short,
        serial=c.long, count=c.int,
    )  # fmt: skip
    comparator = ctypes.CFUNCTYPE(c.int, ctypes.POINTER(c.int), ctypes.POINTER(c.int))
    lib = ctypes.CDLL(LIBRARY)
    for name, (returns, *parameters) in {
        "add_ints": (c.int, c.int, c.int),
        "open_handle": (c.void_p,),
        "use_handle": (c.int, c.void_p, c.int),
        "use_widget": (c.int, ctypes.POINTER(widget), c.int),
        "first_letter": (c.int, c.char_p),
        "name_of_handle": (c.char_p, c.void_p),
        "add_pairs": (pair, pair, pair),
        "bind_text": (c.int, c.void_p, c.int, c.char_p, c.int, c.void_p),
        "call_with_pointers": (c.int, comparator, c.int),
    }.items():
        getattr(lib, name).restype, getattr(lib, name).argtypes = returns, parameters
    return vars(ctypes) | {"lib": lib, "Pair": pair, "Widget": widget, "Comparator": comparator}


def by_hand(folder: str) -> dict[str, Any]:
    flags = ["-O2", "-fno-plt", "-shared", "-fPIC", "-I.", "-I" + sysconfig.get_path("include")]
    sources = ["benchmarks/python_binding.c", LIBRARY, "-Wl,-rpath," + str(Path(LIBRARY).parent)]
    subprocess.run(["cc", *flags, *sources, "-o", f"{folder}/by_hand.so"], check=True)
    sys.path.append(folder)
    return {"lib": importlib.import_module("by_hand")}


def loop_for(row: tuple[str, str], names: dict[str, Any], changes: dict[str, str]) -> Any:
    source = f"def loop(n):\n x = 0\n {row[0]}\n for i in range(n): {row[1]}\n return x"
    for old, new in changes.items():
        source = source.replace(old, new)
    exec(source, names)  # noqa: S102 - The text is this file's own.
    return names["loop"]


def least_nanoseconds(loops: list[Any], steps: int = STEPS) -> list[float]:
    best = [float("inf")] * len(loops)
    for _ in range(ROUNDS):
        results = set()
        for index, loop in enumerate(loops):
            start = time.perf_counter_ns()
            results.add(loop(steps))
            best[index] = min(best[index], (time.perf_counter_ns() - start) / steps)
        if len(results) != 1:
            raise RuntimeError(f"the peers disagree: {results}")
    return best


def least_milliseconds(before: str, timed: str) -> float:
    """In a new process each time."""
    program = (
        f"import time\n{before}\nt = time.perf_counter()\n{timed}\nprint(time.perf_counter() - t)"
    )
    runs = (subprocess.check_output([sys.executable, "-c", program]) for _ in range(ROUNDS))
    return 1000 * min(map(float, runs))


def compare_operations() -> None:
    peers = []
    for ffi, changes in (
        (mortise.FFI(), python_operations.IN_MORTISE),
        (cffi.FFI(), python_operations.IN_CFFI),
    ):
        ffi.cdef(python_operations.DECLARATIONS)
        peers.append(({"ffi": ffi, "lib": ffi.dlopen(None), "numpy": numpy}, changes))
    print("\n| ns for each step | Mortise | cffi |\n|---|--:|--:|")
    ratios = []
    for name, row in python_operations.ROWS.items():
        loops = [loop_for(row, *peer) for peer in peers]
        steps_in_10_ms = int(1e7 / max(least_nanoseconds(loops, 10)))
        own, other = least_nanoseconds(loops, steps_in_10_ms)
        ratios.append(other / own)
        print(f"| {name} | {own:.0f} | {other:.0f} ({ratios[-1]:.2f}x) |", flush=True)
    print(f"median: {statistics.median(ratios):.2f}x")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        peers = [(with_ffi(mortise.FFI()), {}), (with_ffi(cffi.FFI()), {})]  # type: ignore[var-annotated]
        peers += [(with_ctypes(), IN_CTYPES), (by_hand(folder), BY_HAND)]
    print("\n| ns for each step | Mortise | cffi | ctypes | by hand |\n|---|--:|--:|--:|--:|")
    for index, (name, row) in enumerate(ROWS.items()):
        own, *others = least_nanoseconds(
            [loop_for(row, *peer) for peer in peers[: 3 + (index < ROWS_BY_HAND)]]
        )
        cells = [f"{each:.0f} ({each / own:.2f}x)" for each in others]
        print(f"| {name} | {own:.0f} | {' | '.join([*cells, ''][:3])} |", flush=True)
    compare_operations()
    for module in ("mortise", "cffi"):
        for timed in (f"import {module}", f"import {module}; {module}.FFI()"):
            print(f"{timed}: {least_milliseconds('', timed):.1f} ms")
    header = least_milliseconds("import mortise", "mortise.FFI().header('sqlite3.h')")
    print(f"sqlite3.h: {header:.1f} ms")


main()
