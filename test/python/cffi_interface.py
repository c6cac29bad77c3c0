"""What the Python module shares with cffi, beyond script/as_cffi.py. Both must print the same."""

import importlib
import sys
import tempfile

from cffi import FFI

ffi = FFI()
ffi.cdef("""
    typedef ... opaque;  // and so on...
    typedef ... *handle;
    #define UNKNOWN ...
    typedef struct { int x; ...; } partial;
    typedef enum { RED, GREEN = 5, LIME = 5 } color;
    struct point { int x, y; };
    union either { int whole; float real; };
    struct packet { int size; short items[]; };
    void *malloc(size_t);
    void free(void *);
    typedef struct { union { int inner; } u; ...; } first;
    typedef... terse; // This comment goes on \\
    here.
    extern char *environ[...];
    const int LIMIT = 5;
    int WINAPI abs(int);
    size_t wcslen(const wchar_t *);
    int snprintf(char *, size_t, const char *, ...);
""")
c = ffi.dlopen(None)


def fails(action):
    try:
        action()
    except Exception:
        return True
    return False


names, structs, unions = ffi.list_types()
print(
    names, "point" in structs, unions, fails(lambda: c.UNKNOWN), fails(lambda: ffi.new("partial *"))
)
print(
    ffi.new("opaque **")[0] == ffi.NULL,
    ffi.typeof("handle").kind,
    fails(lambda: ffi.sizeof("opaque")),
)
color = ffi.typeof("color")
print(
    color.kind,
    sorted(color.elements.items()),
    sorted(color.relements.items()),
    hasattr(color, "item"),
)
print(ffi.typeof(c.snprintf).ellipsis, ffi.typeof(c.abs).args, ffi.typeof("int[]").length)
print([ffi.getctype("int[5]", around) for around in ("", "*", "[2]")], ffi.getctype("char", "*"))
print(ffi.getctype("char[80]", "a"), ffi.getctype(ffi.typeof("struct point"), "p"))
print(isinstance(ffi.NULL, ffi.CData), isinstance(color, ffi.CType), isinstance(color, ffi.CData))
print(
    isinstance(ffi.new("int *"), ffi.CData), ffi.new(color.cname + "*", 5)[0], FFI.NULL == ffi.NULL
)
print(ffi.new(cdecl="int *", init=3)[0], ffi.string(ffi.new("char[]", b"abc"), maxlen=2))
print(c.LIMIT, c.wcslen("a\udc80b"))
print(ascii([ffi.new("wchar_t *", "\udc80")[0], list(ffi.new("char16_t[]", "\ud83d😀"))]))
print(ffi.callback("int(int)", lambda _: None, onerror=lambda *_: 7)(1))
key = ffi.new("int *")
table = {key: 1}
ffi.release(key)
print(table.pop(key))
print(complex(ffi.cast("double _Complex", 1 + 2j)))
print(hash(ffi.cast("int", 7)) == hash(7), list(reversed(list(ffi.new("int[]", (1, 2))))))


@ffi.callback("int(int)", error=-1)
def double(number):
    return 2 * number


print(double(4), [ffi.init_once(lambda: print("once") or 6, "tag") for _ in range(2)])

other = FFI()
other.include(ffi)
other.cdef("struct line { struct point from, to; };")
line = other.new("struct line *", [ffi.new("struct point *", [1, 2])[0]])
kept = ffi.new_handle(line)
print(other.from_handle(kept) is line, other.typeof("struct point") is ffi.typeof("struct point"))

other.cdef("int toupper(int);")
print(fails(lambda: other.cdef("char toupper(char);")))
other.cdef("char toupper(char);", override=True)
library = other.dlopen("c")
print(library.toupper(b"a"))
other.dlclose(library)
print(fails(lambda: library.toupper))
nan = ffi.cast("double", float("nan"))
print(nan < 1, nan >= 1, nan == 1, nan != 1, fails(lambda: ffi.NULL < 1))
other.cdef("extern struct hidden _IO_2_1_stderr_; int fileno(struct hidden *);")
library = other.dlopen("libc.so.6", other.RTLD_NOW | other.RTLD_NOLOAD)
print(library.fileno(other.addressof(library, "_IO_2_1_stderr_")))

log = []
allocate = ffi.new_allocator(
    lambda size: log.append(size) or c.malloc(size), lambda p: log.append(c.free(p))
)
with allocate("struct point *", [3, 4]) as point:
    print(point.y, log)
packet = allocate("struct packet *", [1, [7, 8]])
print(log, list(allocate("int[]", 3)), list(packet.items), log)
print(
    fails(lambda: ffi.new_allocator(lambda _: ffi.NULL)("int *")), ffi.new_allocator()("int *")[0]
)
descriptor = ffi.gc(ffi.cast("int", 9), lambda number: print("closed", int(number)))
print(c.abs(descriptor))
ffi.release(descriptor)

builder = FFI()
builder.set_source("generated_module", None)
builder.cdef('long labs(long); /* """ \' \\ */')
with tempfile.TemporaryDirectory() as folder:
    builder.compile(tmpdir=folder)
    sys.path.insert(0, folder)
    print(importlib.import_module("generated_module").ffi.dlopen(None).labs(-5))
