// Where `ffi` goes beyond cffi, or follows our rules in place of its. as_cffi.py has the rest.
#include <fcntl.h>

#include <cerrno>

#include "test/script/support.h"

namespace {

struct with_libc : with_session {
  explicit with_libc(bool logs = false) : with_session{logs} {
    REQUIRE(run("import ffi, sys\n"
                "ffi.header('stdlib.h', 'string.h', 'stdio.h', 'fcntl.h', 'unistd.h', 'pthread.h', "
                "'complex.h')\n"
                "c = ffi.dlopen(None)") == "");
  }
};

}  // namespace

TEST_CASE_FIXTURE(with_libc, "a header brings its constants, and may stand beside the script") {
  CHECK(read_as<int>(in.evaluate("c.O_RDWR | c.O_CREAT")) == (O_RDWR | O_CREAT));
  write_file("own.h",
             "#include <stdlib.h>\n#define NAME \"own\"\n#define HALF (SCALE / 2.0)\n#define "
             "EMPTY\n");
  CHECK(run("ffi.header('own.h', defines=['SCALE=3']); print(c.NAME, c.HALF)") == "own 1.5\n");
  CHECK_HAS(run("c.EMPTY"), "AttributeError");
  CHECK_HAS(run("c.size_t"), "is a type");
  CHECK_HAS(run("c.O_RDWR = 1"), "not a variable");
  CHECK_HAS(run("ffi.header('absent.h')"), "absent.h");
  CHECK_HAS(run("ffi.dlopen('absent')"), "OSError");
  CHECK_HAS(run("ffi.cdef('int f(;')"), "<cdef>:1");
}

TEST_CASE_FIXTURE(with_libc, "our conversion rules win over cffi's" * doctest::skip(is_windows)) {
  CHECK(run("print(c.strlen('é'), c.strtol('12', None, 10), c.strcmp(b'a', 'a'))") == "2 12 0\n");
  const std::pair<const char*, const char*> refused[] = {
      {"c.abs(2**31)", "OverflowError: abs(int): argument 1: 2147483648 does not fit"},
      {"c.strlen('a\\0b')", "ValueError"},
      {"c.strlen(None)", "ValueError: strlen(const char *): argument 1: it is declared nonnull"},
      {"c.sscanf('WORLD', '%5s', 'hello')", "TypeError"},
      {"c.memcpy(ffi.new('char[8]'), ffi.cast('uintptr_t', 4096), 8)", "has no address"},
      {"ffi.memmove(ffi.new('char[8]'), ffi.cast('long', 4096), 8)", "has no address"},
      {"ffi.new('const void **', ffi.cast('long', 4096))", "has no address"},
      {"hasattr(sys, '__dict__')", "UnsupportedError"},
      {"hasattr(ffi, '__doc__')", "UnsupportedError"},
      {"c.strcpy(b'fixed', b'x')", "read-only"},
      {"ffi.new('double *', 2**53 + 1)", "OverflowError"},
      {"ffi.new('float *', 1e300)", "OverflowError"},
      {"c.pipe([0, 0])", "TypeError"},
      {"c.pipe(ffi.cast('int', 0))", "has no address"},
      {"c.qsort(ffi.new('int *'), 0, 1, lambda a, b: 0)", "ffi.callback"},
      {"(ffi.new('int[2]') + 1)[1]", "IndexError"},
      {"ffi.new('int[2]') + 3", "IndexError"},
      {"ffi.cast('long *', ffi.new('int *'))[0]", "IndexError"},
      {"ffi.memmove(ffi.new('char[2]'), b'abc', 3)", "IndexError"},
      {"ffi.unpack(ffi.new('char[2]'), 3)", "IndexError"},
      {"ffi.string(ffi.new('char[2]', b'ab') + 0)", "no NUL"},
      {"ffi.cast('int *', 'text')[0] = 1", "read-only"},
      {"ffi.new('const int[1]')[0] = 1", "read-only"},
      {"ffi.new('int[1]')[0] = 2**31", "OverflowError"},
  };
  for (const auto& [source, words] : refused) CHECK_HAS(run(source), words);
}

TEST_CASE_FIXTURE(with_libc,
                  "wrap() knows the header's names and lengths, and starts with no errno" *
                      doctest::skip(!has_glibc)) {
  CHECK(run(R"py(
ffi.header("dirent.h")
status, ends = ffi.wrap(c.pipe, out=["pipedes"])()
print(status, len(ends), c.close(ends[0]), c.close(ends[1]), ffi.wrap(c.abs)(x=-3))
folder = c.opendir("/")
read = ffi.wrap(c.readdir, errcheck="null")
try:
    while True:
        c.access("/no such file", 0)
        read(folder)
except OSError as failure:
    print(type(failure).__name__, failure.args[1], c.closedir(folder))
)py") == "0 2 0 0 3\nOSError readdir returned null 0\n");
}

TEST_CASE_FIXTURE(with_libc, "a trailing array of one is flexible in memory from C" *
                                 doctest::skip(is_windows)) {
  CHECK(run(R"py(
ffi.cdef("struct entry { char kind; char name[1]; };")
made = ffi.gc(c.strdup("-whole"), c.free)
for memory in made, ffi.unpinned(made), ffi.new("char[]", b"-whole"):
    entry = ffi.cast("struct entry *", memory)
    print(ffi.string(entry.name), entry[0].name[4])
print(len(ffi.new("struct entry *").name))
)py") == repeated("b'whole' b'e'\n", 3) + "1\n");
}

TEST_CASE_FIXTURE(with_libc, "cycles that hold large data are collected by their bytes") {
  CHECK(run(R"py(
kept = [[] for _ in range(50000)]
live = [0, 0]
def freed(pointer): live[0] -= 1
for _ in range(10000):
    cycle = [ffi.gc(ffi.new("char[20000]") + 0, freed)]
    cycle.append(cycle)
    live[0] += 1
    live[1] = max(live)
print(live[1] < 1000)
)py") == "True\n");
}

TEST_CASE_FIXTURE(with_libc, "a stored pointer keeps its target, also through memmove" *
                                 doctest::skip(is_windows)) {
  CHECK(run(R"py(
first, second = ffi.new("char *[1]"), ffi.new("char *[1]")
first[0] = ffi.gc(c.strdup("kept"), lambda p: (print("freed"), c.free(p)))
ffi.memmove(second, first, 8)
first[0] = None
print(ffi.string(second[0]))
second[0] = None
print("after")
)py") == "b'kept'\nfreed\nafter\n");
  CHECK_HAS(run("ffi.gc(ffi.new('int *'), lambda p: 1 / 0); print('goes on')"),
            "ZeroDivisionError: division by zero\ngoes on\n");
}

TEST_CASE_FIXTURE(with_libc,
                  "whatever is reached through a gc() pointer holds its destructor back" *
                      doctest::skip(is_windows)) {
  REQUIRE(run("ffi.cdef('struct two { int x[2]; };')").empty());
  for (const char* memory :
       {"ffi.new('struct two *')", "ffi.gc(ffi.cast('struct two *', c.malloc(8)), c.free)"}) {
    for (const char* part :
         {"p[0]", "p.x", "p[0:1]", "p.x + 1", "ffi.addressof(p, 'x', 1)", "ffi.gc(p, id)[0]",
          "ffi.new('char *[1]', [ffi.cast('char *', p) + 7])[0]"}) {
      INFO(memory, part);
      CHECK(run(std::string{"p = ffi.gc("} + memory + ", lambda p: print('gone'))\nq = " + part +
                "\ndel p\nprint('kept')\ndel q") == "kept\ngone\n");
    }
  }
  CHECK(run("p = ffi.gc(c.strdup('abcdef'), c.free)\nprint(ffi.string(ffi.new('char *[1]', [p + "
            "4])[0]))") == "b'ef'\n");
}

TEST_CASE_FIXTURE(with_libc, "C's own memory takes only an unpinned pointer") {
  REQUIRE(
      run("slot, text = ffi.cast('char **', c.calloc(1, 8)), ffi.new('char[]', b'ours')").empty());
  CHECK_HAS(run("slot[0] = text"), "unpinned");
  CHECK(run("slot[0] = ffi.unpinned(text); print(ffi.string(slot[0])); c.free(slot)") ==
        "b'ours'\n");
}

TEST_CASE_FIXTURE(with_libc, "cycles through a default or through memmove are freed") {
  CHECK(run(R"py(
def tangle():
    kept = ffi.gc(ffi.new("char *"), lambda p: print("default", bool(wrapped)))
    wrapped = ffi.wrap(c.strlen, defaults={0: kept})
    a, b = ffi.new("void *[2]"), ffi.new("void *[2]")
    b[0], b[1] = a, ffi.gc(ffi.new("int *"), lambda p: print("moved"))
    ffi.memmove(a + 0, ffi.new("void *[1]", [b]), 8)
tangle()
)py")
            .empty());
  mortise::eval::runtime::current()->collect();
  const std::string freed = printed();
  CHECK_HAS(freed, "default True");
  CHECK_HAS(freed, "moved");
}

TEST_CASE_FIXTURE(with_libc,
                  "#define takes a constant, and nothing that a macro could mean otherwise") {
  CHECK(run("ffi.cdef('#define A 0x10 // hex\\r\\n # define B -2\\nint a[A];'); print(c.A, c.B)") ==
        "16 -2\n");
  CHECK_HAS(run("ffi.cdef('#define SUM 1+2\\nint twice[2 * SUM];')"), "has no parentheses");
  CHECK_HAS(run("ffi.cdef('#define API extern')"), "#define API");
}

TEST_CASE_FIXTURE(with_libc,
                  "what C++ passes by value, a script does too" * doctest::skip(is_windows)) {
  const std::string source = write_file("by_value.c", R"py(
    union either { double d; long l; };
    struct bits { unsigned a : 4, b : 4, c : 4; double d; };
    struct __attribute__((packed)) tight { char c; int i; };
    struct pair { int x, y; };
    long of_union(union either u) { return u.l; }
    double of_bits(struct bits s) { return s.d + s.c; }
    int of_tight(struct tight s) { return s.i; }
    int through(struct pair (*g)(struct pair)) { struct pair p = g((struct pair){4, 0}); return 10 * p.x + p.y; }
    __int128 shifted(__int128 n, int by) { return by > 0 ? n << by : n >> -by; }
    int total(const int *items, int n) { return n == 0 ? 0 : *items + total(items + 1, n - 1); }
  )py");
  must_run({c_compiler, "-shared", "-fPIC", source, "-o", source + ".so"});
  in.set("source", source).value();
  CHECK(run(R"py(
ffi.header(source)
own, m = ffi.dlopen(source + ".so"), ffi.dlopen("m")
print(own.of_union({"l": 77}), own.of_bits([1, 2, 3, 0.5]), own.of_tight((1, 1234)), own.total([1, 2, 3], 3))
print(own.through(ffi.callback("struct pair(struct pair)", lambda p: {"x": p.x, "y": p.x + 1})))
wide = own.shifted(3, 100)
print(own.shifted(wide, -99), wide == own.shifted(3, 100), wide > 2**63, m.csqrt([-4, 0]).imag)
line = ffi.new("char[40]")
c.snprintf(line, len(line), "%d %ld %s %.1f %Lg", -1, 2**40, "é", 0.5, c.strtold("2.5", None))
print(ffi.string(line).decode(), c.div(7, 2))
)py") == "77 3.5 1234 6\n45\n6 True True 2.0\n-1 1099511627776 é 0.5 2.5 <cdata 'div_t' {quot = 3, "
         "rem = 1}>\n");
}

TEST_CASE_FIXTURE(with_libc,
                  "wrap() gives names, defaults, outputs and checks" * doctest::skip(is_windows)) {
  CHECK(run(R"py(
parse = ffi.wrap(c.strtol, names=["text", "end", "base"], defaults={"base": 10}, out=["end"])
number, end = parse("42 " + "apples")
print(number, ffi.string(end), parse("ff", base=16)[0])
print(ffi.wrap(c.rand_r, inout=[0])(1)[1] != 1, ffi.wrap(c.abs, keep_lock=True)(-2))
print(ffi.wrap(c.abs, errcheck=lambda result, function, arguments: (result, function is c.abs, arguments))(-3))
try: ffi.wrap(c.open, errcheck="negative")("/no/such/file", c.O_RDONLY)
except FileNotFoundError as e: print(e.errno)
try: ffi.wrap(c.abs, errcheck="nonzero")(2)
except OSError as e: print(type(e).__name__, e.errno)
)py") ==
        "42 b' apples' 255\nTrue 2\n(3, True, (-3,))\n" + std::to_string(ENOENT) + "\nOSError 2\n");
  CHECK_HAS(run("ffi.wrap(c.abs, out=[0])"), "abs");
  CHECK_HAS(run("ffi.wrap(c.abs, out=[1])"), "no parameter 1");
  CHECK_HAS(run("ffi.wrap(c.abs, errcheck='odd')"), "'negative'");
  CHECK_HAS(run("parse('1', bass=2)"), "bass");
  CHECK_HAS(run("ffi.wrap(c.malloc, errcheck='negative')"), "cannot judge");
}

TEST_CASE_FIXTURE(with_libc, "a callback's exception comes out of the call, with its traceback" *
                                 doctest::skip(is_windows)) {
  CHECK(run(R"py(
def compare(a, b): raise KeyError("inside")
try: c.qsort(ffi.new("int[3]"), 3, 4, ffi.callback("int(const void *, const void *)", compare))
except KeyError as e: print(e, e.__traceback__.tb_next.tb_lineno)
)py") == "'inside' 2\n");
  CHECK_HAS(run("ffi.callback('int(void)', lambda: None)()"), "a callback's result");
  CHECK_HAS(run("def down(): return again()\nagain = ffi.callback('int(void)', down)\nagain()"),
            "RecursionError");
}

TEST_CASE_FIXTURE(with_libc,
                  "C's threads run callbacks while a call waits, and drop what they were given" *
                      doctest::skip(is_windows)) {
  CHECK(run(R"py(
ends = ffi.new("int[2]")
c.pipe(ends)
counts = []
def work(argument):
    for _ in range(300): counts.append(c.abs(-1))
    c.write(ends[1], b"x", 1)
entry = ffi.callback("void *(void *)", work)
threads = ffi.new("pthread_t[3]")
for i in range(3): c.pthread_create(threads + i, None, entry, None)
for i in range(3): c.read(ends[0], ffi.new("char *"), 1)
for thread in threads: c.pthread_join(thread, None)
print(sum(counts))
)py") == "900\n");
  mortise::value pointer =
      in.evaluate("ffi.gc(ffi.new('int *'), lambda p: print('dropped'))").value();
  {
    const mortise::detached elsewhere;
    pointer = {};
  }
  CHECK(run("pass") == "dropped\n");
}

TEST_CASE_FIXTURE(with_libc,
                  "foreign calls fire the c_ events, and keep errno" * doctest::skip(is_windows)) {
  CHECK(run(R"py(
sys.setprofile(lambda frame, event, called: print(event, called.__name__) if event[1] == "_" else None)
c.close(-1)
try: c.abs("x")
except TypeError: sys.setprofile(None)
for _ in range(3): c.close(-1); ffi.gc(ffi.new("int *"), lambda p: c.rmdir("/no/such/folder"))
print(ffi.errno)
)py") == "c_call close\nc_return close\nc_call abs\nc_exception abs\nc_call setprofile\n" +
             std::to_string(EBADF) + "\n");
}

TEST_CASE("the log has each call with its arguments and result, nested ones too") {
  with_libc logged{true};
  CHECK(logged.run("c.strlen('abc'); ffi.wrap(c.abs, names=['n'])(n=-4)") ==
        "strlen('abc') = 3\nabs(n=-4) = 4\n");
  CHECK(logged.run("ffi.callback('int(int)', lambda n: c.abs(n))(-1)") ==
        "function(-1) ...\nabs(-1) = 1\nfunction(-1) = 1\n");
  CHECK_HAS(logged.run("c.abs(1.5)"), "abs(1.5) failed: ");
}

TEST_CASE_FIXTURE(with_libc, "cdef() takes a #define only outside comments, and all or nothing") {
  CHECK(run(R"py(
ffi.cdef("\ufeff/*\r\n#define OLD 4\r\n*/\r\n#define OLD 5 // /*\r\nstruct s {\r#define N 2\rint a[N]; };")
print(c.OLD, ffi.sizeof("struct s"))
)py") == "5 8\n");
  CHECK_HAS(run(R"(ffi.cdef("#define A 1\nint oops(;"))"), "<cdef>:2");
  CHECK_HAS(run(R"(ffi.cdef("\n\n#define OLD 6"))"), "<cdef>:3");
  CHECK_HAS(run("c.A"), "not declared");
}

TEST_CASE_FIXTURE(with_libc, "offsetof() follows no pointer but the one that it is given") {
  CHECK(run("ffi.cdef('struct n { long a; struct n *next; };')").empty());
  CHECK(run("print(ffi.offsetof('struct n *', 'next'))") == "8\n");
  CHECK_HAS(run("ffi.offsetof('struct n *', 'next', 'next')"), "Error");
  CHECK_HAS(run("ffi.offsetof('struct n *', 'next', 3)"), "has no elements");
}

TEST_CASE_FIXTURE(with_libc,
                  "new() finds the length of wide text, and of a nested flexible array") {
  CHECK(run(R"py(
ffi.cdef("struct t { int n; struct { int k; char a[]; }; };")
print(ffi.string(ffi.new("struct t *", {"a": b"abc"}).a))
for unit in "char16_t", "char32_t":
    made = ffi.new(unit + "[]", "h\U0001f600")
    print(len(made), ffi.string(made) == "h\U0001f600")
)py") == "b'abc'\n4 True\n3 True\n");
}

TEST_CASE_FIXTURE(with_libc, "a wrapped function converts extra arguments as a plain one does") {
  CHECK(run(R"py(
for write in c.snprintf, ffi.wrap(c.snprintf):
    text = ffi.new("char[40]")
    write(text, 40, "%s", "a\udcff", c.abs)
    print(ffi.string(text))
)py") == "b'a\\xff'\nb'a\\xff'\n");
}

TEST_CASE_FIXTURE(with_libc,
                  "a list is read in place, so one that stands for much data fails at once") {
  CHECK_HAS(run("huge = 0\nfor _ in range(9): huge = [huge] * 1000\nffi.new('int[2]', huge)"),
            "element 0");
  CHECK_HAS(run("loop = []\nloop.append(loop)\nffi.new('int[1][1]', loop)"), "TypeError");
}

TEST_CASE_FIXTURE(with_libc, "a handle keeps its object, and a stale one is refused") {
  CHECK(run(R"py(
handle = ffi.new_handle(["kept"])
stored, address = ffi.new("void *[1]", [handle]), int(ffi.cast("intptr_t", handle))
del handle
print(ffi.from_handle(ffi.cast("void *", address)))
stored[0] = None
newer = ffi.new_handle("newer")
)py") == "['kept']\n");
  CHECK_HAS(run("ffi.from_handle(ffi.cast('void *', address))"), "has been freed");
  CHECK_HAS(run("ffi.cast('char *', newer)[0]"), "IndexError");
}

TEST_CASE_FIXTURE(with_libc, "a buffer has its memory's bounds and constness, and keeps it alive") {
  CHECK(run("view = ffi.buffer(ffi.new('char[]', b'abc') + 1, 2)\nprint(view[:])") == "b'bc'\n");
  CHECK_HAS(run("ffi.buffer(ffi.new('int *'), 5)"), "IndexError");
  CHECK_HAS(run("ffi.from_buffer(b'fixed')[0] = b'x'"), "read-only");
  CHECK_HAS(run("ffi.buffer(ffi.from_buffer(b'fixed'))[0] = b'x'"), "read-only");
  CHECK_HAS(run("ffi.dlopen('m', 0x4000)"), "RTLD_");
}

TEST_CASE_FIXTURE(with_libc, "a str goes to a pointer to uint16_t through a char16_t array") {
  CHECK(run(R"py(
ffi.cdef("typedef uint16_t UChar; int units_differ(const UChar *, const UChar *, size_t) asm(\"memcmp\");")
text = ffi.cast("const UChar *", ffi.new("char16_t[]", "h\U0001f600"))
print(c.units_differ(text, [104, 0xd83d, 0xde00, 0], 8))
)py") == "0\n");
}

TEST_CASE("the log cuts a value at 200 bytes") {
  with_libc logging{true};
  CHECK_HAS(logging.run("c.strlen('x' * 198)"), "x') = 198");
  CHECK_HAS(logging.run("c.strlen('x' * 199)"), "x...) = 199");
}
