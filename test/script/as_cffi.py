"""What `ffi` shares with cffi. Both run this, and must print the same."""

import ffi

ffi.cdef("""
    #define ANSWER 42
    enum color { RED, GREEN = 5 };
    struct point { int x, y; };
    struct shape { char tag; struct point corners[2]; unsigned flags : 3; enum color color;
                   union { double real; long whole; }; struct shape *next; wchar_t letter; };
    struct packet { short size; int items[]; };
    typedef struct { long quot, rem; } ldiv_t;
    ldiv_t ldiv(long, long);
    int abs(int);
    size_t strlen(const char *);
    size_t wcslen(const wchar_t *);
    char *strchr(const char *, int);
    char *strdup(const char *);
    long strtol(const char *, char **, int);
    long double strtold(const char *, char **);
    int snprintf(char *, size_t, const char *, ...);
    void *calloc(size_t, size_t);
    void free(void *);
    void qsort(void *, size_t, size_t, int (*)(const void *, const void *));
    int not_in_libc(void);
    int fileno(FILE *);
    size_t mbsrtowcs(wchar_t *, const char **, size_t, void *);
    struct tail { int size; char letters[0]; };
    extern int opterr;
""")
c = ffi.dlopen(None)


def fails(action):
    try:
        action()
    except Exception as e:
        return type(e).__name__


print(c.ANSWER, c.GREEN, c.abs(-3), c.strlen(b"four"), c.wcslen("é€😀"), c.ldiv(17, 5).rem)
print(ffi.string(c.strchr(b"key=value", ord("="))), c.strchr(b"a", 98) == ffi.NULL, bool(ffi.NULL))
print(float(c.strtold(b"1.5", ffi.NULL)), fails(lambda: c.not_in_libc), fails(lambda: c.undeclared))
print([fails(lambda: c.abs(*given)) for given in [(2**31,), (1.0,), ("1",), (), (None,)]])
c.opterr = 7
print(c.opterr, ffi.addressof(c, "opterr")[0], ffi.addressof(c, "abs")(-2))
ffi.errno = 0
print(c.strtol(b"9" * 30, ffi.NULL, 10), ffi.errno)

s = ffi.new("struct shape *", {"tag": b"t", "corners": [[1, 2], {"y": 4}], "whole": -1})
s.flags = 7
s.color = c.GREEN
s.letter = "ß"
s.corners[1].x += 3
s.next = s
print(s.tag, s[0].corners[0].y, s.next.next.corners[1].x, s.flags, s.color, s.whole, s.letter)
s.corners[0] = s.corners[1]
print(s.corners[0].y, len(s.corners), s.next == s, {s: 1}[s.next], ffi.addressof(s[0]) == s)
print(ffi.addressof(s, "corners", 1).y, ffi.addressof(s.corners[0], "y")[0], hasattr(s, "z"))
print(ffi.sizeof("struct shape"), ffi.alignof("struct shape"), ffi.sizeof(s), ffi.sizeof(s[0]))
print(ffi.offsetof("struct shape", "corners", 1, "y"), ffi.offsetof("int *", 3))


def too_wide():
    s.flags = 8


print(fails(too_wide), fails(lambda: s.corners[2]), fails(lambda: s.corners[-1]), fails(lambda: s[1]))
print(fails(lambda: ffi.new("int")), fails(lambda: ffi.new("int[]", -1)), fails(lambda: len(s)))
print(fails(lambda: ffi.cast("int *", 0)[0]), fails(lambda: ffi.sizeof("struct unknown")))

numbers = ffi.new("int[]", [3, 1, 2, 0])
numbers[1:3] = (7, 8)
middle = numbers + 2
print(list(numbers), list(numbers[1:3]), middle[-1], middle - numbers, (middle - 1)[0], middle > numbers)
for name, items in (("double", [1.5, -2]), ("_Bool", [1, 0]), ("uint64_t", [0xFFFF_FFFF_FFFF_FFFF, 1]), ("short", [-3, 4])):
    print(ffi.unpack(ffi.new(name + "[]", items), 2), ffi.unpack(ffi.new(name + "[]", items), 0))
print([list(row) for row in ffi.unpack(ffi.new("int[2][2]", [[1, 2], [3, 4]]), 2)], ffi.unpack(ffi.new("int *[1]"), 1) == [ffi.NULL])
print(ffi.unpack(numbers, 2), ffi.sizeof(numbers), len(ffi.new("short[]", 5)), ffi.new("int *", 6)[0])
packet = ffi.new("struct packet *", [2, [10, 20]])
print(list(packet.items), ffi.sizeof(packet[0]), len(ffi.new("struct packet *", {"items": 3}).items))
raw = c.calloc(1, 64)
ffi.cast("struct packet *", raw).items[5] = 9
print(ffi.cast("int *", raw)[6])
c.free(raw)

text = ffi.new("char[]", b"hello")
ffi.memmove(text + 1, b"EL", 2)
text[4] = b"O"
print(len(text), text[0], ffi.string(text), ffi.string(text, 2), ffi.unpack(text, 6), list(text[0:2]))
print(ffi.string(ffi.new("wchar_t[]", "é😀")), ffi.unpack(ffi.new("unsigned char[]", b"\xff"), 2))
print(ffi.string(ffi.new("char[2]", b"ab")), fails(lambda: ffi.string(numbers)))
print([c.mbsrtowcs(ffi.NULL, p, 0, ffi.NULL) for p in (ffi.new("char **", text), ffi.new("char *[]", [text]))])
print(c.strlen(ffi.new("unsigned char[]", b"ab")), len(ffi.buffer(ffi.NULL, 0)), ffi.addressof(text, 6) - text)
line = ffi.new("char[32]")
c.snprintf(line, 32, b"%d %s %.1f", ffi.cast("int", -5), text, ffi.cast("double", 2.5))
print(ffi.string(line))

print(int(ffi.cast("unsigned char", 300)), int(ffi.cast("int", -2.9)), int(ffi.cast("int", b"a")))
print(ffi.cast("int", 3) == 3, bool(ffi.cast("int", 0)), int(ffi.cast("intptr_t", ffi.cast("char *", 8) + 2)))
print(ffi.string(ffi.cast("enum color", 5)), ffi.string(ffi.cast("enum color", 6)), ffi.NULL)
signature = ffi.typeof(c.strtol)
print(signature.kind, signature.result, signature.args[1].item, ffi.typeof(numbers).item == ffi.typeof("int"))


def descending(a, b):
    return ffi.cast("int *", b)[0] - ffi.cast("int *", a)[0]


c.qsort(numbers, 4, 4, ffi.callback(ffi.typeof(c.qsort).args[3], descending))
following = ffi.callback("char(char, double)", lambda letter, step: bytes([letter[0] + int(step)]))
c.qsort(numbers, 2, 4, ffi.callback("int(void *, void *)", lambda a, b: descending(b, a)))
print(list(numbers), following(b"a", 2.0))


def sets_errno():
    print(ffi.errno)
    ffi.errno = 9


ffi.errno = 7
ffi.callback("void(void)", sets_errno)()
room = ffi.new("char[]", b"....tail")
print(ffi.errno, ffi.string(ffi.cast("struct tail *", room).letters))
print(ffi.cast("void *", room) + 1 == room + 1, ffi.typeof("enum color") == ffi.typeof("unsigned"))

ffi.cdef("struct tight { char tag; int number; };", packed=True)
ffi.cdef("typedef struct handle handle;\n#define WIDTH \\\n 12\n")
print(ffi.sizeof("struct tight"), c.WIDTH, ffi.dlopen(None, ffi.RTLD_NOW | ffi.RTLD_GLOBAL).abs(-1))
print(ffi.typeof("int *") is ffi.typeof("int*"), ffi.typeof(middle) is ffi.typeof("int *"))
print(ffi.typeof("handle") is ffi.typeof("struct handle"), ffi.typeof("handle").fields)
for name, field in ffi.typeof("struct shape").fields:
    print(name, field.type.kind, field.offset, field.bitshift, field.bitsize)

pair = ffi.new("short[2]", [0x6261, 0x6463])
window = ffi.buffer(pair)
print(len(window), window[:], window[1], window[-1], window[1:99], bytes(window), window == b"abcd")
window[0:2] = b"AB"
window[3] = b"D"
print(hex(pair[0]), ffi.buffer(pair + 1)[:], ffi.buffer(pair, 3)[:], fails(lambda: window[4]))
ffi.from_buffer("short[]", window)[1] = 0x2121
ffi.memmove(window, b"z", 1)
print(window[:], len(ffi.from_buffer(b"four")), ffi.from_buffer("short *", b"\x01\x02")[0])
print(bool(fails(lambda: ffi.from_buffer(b"fixed", require_writable=True))), fails(lambda: ffi.from_buffer("text")))

target = ["mine"]
handle = ffi.new_handle(target)
print(ffi.from_handle(ffi.cast("char *", handle)) is target, handle == ffi.new_handle(target))


def on_error(kind, raised, traceback):
    print(kind.__name__, raised.args, traceback.tb_lineno > 0)
    return raised.args[0] or None


def raises(number):
    raise KeyError(number)


print([ffi.callback("int(int)", raises, error=-1, onerror=on_error)(n) for n in (0, 5)])


def release(pointer):
    print("released", ffi.string(pointer))
    c.free(pointer)


owned = ffi.gc(c.strdup(b"first"), release)
print(ffi.string(owned), owned[1])
del owned
print("after del")
owned = ffi.gc(c.strdup(b"second"), release)
owned = None
print("after None")
owned = ffi.gc(ffi.new("int *", 5), lambda pointer: print("guard", pointer[0]))
owned[0] += 1
owned = ffi.gc(ffi.new("int *"), lambda pointer: print("cancelled"))
ffi.gc(owned, None)
del owned
print("end")
