"""The rest of cffi's interface, for python_peers.py, on small and large inputs."""

DECLARATIONS = """
  struct point { int x, y; };
  struct shape { struct point a, b; char name[16]; struct shape* next; unsigned flags : 3; };
  typedef struct { int quot, rem; } div_t;
  extern int opterr;
  int abs(int);
  div_t div(int, int);
  double frexp(double, int*);
  double modf(double, double*);
  void* malloc(size_t);
  void free(void*);
  char* strchr(const char*, int);
  size_t strnlen(const char*, size_t);
  size_t wcslen(const wchar_t*);
  int snprintf(char*, size_t, const char*, ...);
  void qsort(void*, size_t, size_t, int (*)(const void*, const void*));
"""
SHAPE = 's = ffi.new("struct shape *"); s.next = other = ffi.new("struct shape *")'
INTS = 'a = ffi.new("int[1000]")'
CHARS = 'a = ffi.new("char[]", b"x" * 63)'
ORDER = 'lambda a, b: ffi.cast("int *", a)[0] - ffi.cast("int *", b)[0]'

# Each row has what comes before the loop, and the loop's body.
ROWS = {
    "`lib.f()`": ("pass", "x += lib.abs(i)"),
    "a str": ("pass", 'x += lib.strnlen("some text", 99)'),
    "1 MB of bytes": ('s = b"x" * 2**20', "x += lib.strnlen(s, 4)"),
    "wide text": ("pass", 'x += lib.wcslen("some text")'),
    "a numpy array": ("a = numpy.zeros(8)", "x += lib.modf(2.5, numbers(a))"),
    "variadic": (f'{CHARS}; v = ffi.cast("int", 5)', 'x += lib.snprintf(a, 64, b"%d", v)'),
    "an output": ("pass", 'lib.frexp(2.5, e := ffi.new("int *")); x += e[0]'),
    "a small struct result": ("pass", "x += lib.div(i, 7).rem"),
    "a pointer into an argument": ("pass", 'lib.strchr(b"text", 120)'),
    "a function pointer": ('f = ffi.addressof(lib, "abs")', "x += f(i)"),
    "`malloc` and `free`": ("pass", "lib.free(lib.malloc(16))"),
    "`gc`": ("pass", "ffi.gc(lib.malloc(16), lib.free)"),
    "`qsort` of 100": (
        f'{INTS}; f = ffi.callback("int(const void *, const void *)", {ORDER})',
        "lib.qsort(a, 100, 4, f)",
    ),
    "a new callback": ("pass", 'ffi.callback("int(int)", abs)'),
    "a handle": ("pass", "x = ffi.from_handle(ffi.new_handle(i))"),
    "a library's variable": ("pass", "x += lib.opterr"),
    "`errno`": ("pass", "ffi.errno"),
    "`cast`": (INTS, 'ffi.cast("char *", a)'),
    "`sizeof`": ("pass", 'x += ffi.sizeof("struct shape")'),
    "`typeof`": ("pass", 'ffi.typeof("struct shape *")'),
    "`addressof`": (SHAPE, 'ffi.addressof(s[0], "b")'),
    "`new` from a list": ("pass", 'ffi.new("struct point *", [1, 2])'),
    "`new` from a dict": ("pass", 'ffi.new("struct point *", {"x": 1, "y": 2})'),
    "`new` from 1,000 reals": ("items = [1.5] * 1000", 'ffi.new("double[]", items)'),
    "`new` of 4 KB": ("pass", 'ffi.new("char[]", 4096)'),
    "a nested field": (SHAPE, "x += s.a.x"),
    "a bit-field through a pointer": (SHAPE, "x += s.next.flags"),
    "store a pointer": (SHAPE, "s.next = other"),
    "store a struct": (SHAPE, "s.a = s.b"),
    "store a string": (SHAPE, 's.name = b"abc"'),
    "`a + 1`": (INTS, "a + 1"),
    "`== NULL`": (SHAPE, "x += s == ffi.NULL"),
    "a slice": (INTS, "a[3:9]"),
    "`unpack` of 1,000": (INTS, "x += len(ffi.unpack(a, 1000))"),
    "`list` of 1,000": (INTS, "x += len(list(a))"),
    "`string`": (CHARS, "x += len(ffi.string(a))"),
    "`string` of 1,000 wide": ('a = ffi.new("wchar_t[]", "x" * 1000)', "x += len(ffi.string(a))"),
    "`buffer(a)[:]`": (CHARS, "x += len(ffi.buffer(a)[:])"),
    "store to a buffer": (f"{CHARS}; b = ffi.buffer(a)", 'b[0:4] = b"text"'),
    "`from_buffer`": ("b = bytearray(80)", "x += len(ffi.from_buffer(b))"),
    "`memmove`": (CHARS, 'ffi.memmove(a, b"text", 4)'),
}
IN_MORTISE = {"numbers(a)": "a"}
IN_CFFI = {
    "numbers(a)": 'ffi.from_buffer("double[]", a)',
    'strnlen("some text"': 'strnlen("some text".encode()',
}
