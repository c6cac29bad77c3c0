// The programs of the growth benchmark. Each is the body of a function of `n`.
#pragma once

struct growth_program {
  const char* name;
  int usual_size;
  const char* body;
};

// These run on CPython too, and both must return the same number.
inline constexpr growth_program python_programs[] = {
    {"list: append, pop", 300'000,
     "a = []\nfor i in range(n): a.append(i)\nt = 0\nwhile a: t += a.pop()\nreturn t"},
    {"list: index, store", 300'000,
     "a = [0] * n\nfor i in range(1, n): a[i] = a[i - 1] + 1\nreturn sum(a)"},
    {"list: +=, extend", 200'000,
     "a = []\nfor i in range(n):\n a += [i]\n a.extend((i,))\nreturn len(a)"},
    {"list: insert and delete near the end", 200'000,
     "a = [0]\nfor i in range(n): a.insert(-1, i)\nwhile len(a) > 1: del a[-2]\nreturn len(a)"},
    {"list: slices, copy, +, *", 200'000,
     "a = list(range(n))\nt = 0\nfor i in range(n): t += len(a[i:i + 4])\nreturn t + len(a.copy() "
     "+ a[::-1] + a * 3)"},
    {"list: sort", 100'000,
     "a = [i * 7919 % 1000003 for i in range(n)]\na.sort()\nreturn sum(a[:9])"},
    {"list: sort what is in order", 100'000,
     "a = list(range(n))\nfor _ in range(10): a.sort()\nreturn len(a)"},
    {"list: sort text by a key", 50'000,
     "a = [str(i * 7919 % 1000003) for i in range(n)]\nreturn len(sorted(a, key=lambda s: "
     "s[::-1]))"},
    {"list: sort tuples", 50'000, "return len(sorted([(i * 7919 % 1003, i) for i in range(n)]))"},
    {"list: in, index, count, remove", 200'000,
     "a = list(range(n + 9))\nfor _ in range(5): a.remove(a[-1])\nreturn sum([(-1 in a) + "
     "a.index(n) + a.count(3) for _ in range(5)])"},
    {"list: min, max, sum, any, ==, reverse", 200'000,
     "a = list(range(n + 1))\nb = a[:]\nt = 0\nfor _ in range(5):\n t += min(a) + max(a) + sum(a) "
     "+ all(a[1:]) + (a == b)\n a.reverse()\nreturn t"},
    {"list: enumerate, zip, reversed", 200'000,
     "a = list(range(n))\nt = 0\nfor i, (x, y) in enumerate(zip(a, reversed(a))): t += i + x - "
     "y\nreturn t"},
    {"list: of lists", 100'000, "return len([[i, [i]] for i in range(n)])"},
    {"tuple: make, unpack, hash", 200'000,
     "d = {}\nfor i in range(n):\n x, y = i, i + 1\n d[x, y] = (y, x)\nreturn len(d)"},
    {"dict: integer keys", 200'000,
     "d = {}\nfor i in range(n): d[i * 1024] = i\nreturn sum([d[i * 1024] for i in range(n)])"},
    {"dict: text keys, get, setdefault", 100'000,
     "d = {}\nfor i in range(n):\n k = str(i % (n // 2 + 1))\n d[k] = d.get(k, 0) + "
     "d.setdefault(k, 1)\nreturn len(d)"},
    {"dict: real keys", 100'000, "return len({i / 8: i for i in range(n)})"},
    {"dict: as a queue", 200'000,
     "d = {}\nfor i in range(n):\n d[i] = i\n if i > 99: del d[next(iter(d))]\nreturn len(d)"},
    {"dict: pop, popitem", 200'000,
     "d = {i: i for i in range(n)}\nfor i in range(0, n, 2): d.pop(i)\nt = 0\nwhile d: t += "
     "d.popitem()[1]\nreturn t"},
    {"dict: items, copy, update, ==", 100'000,
     "d = {i: i for i in range(n)}\ne = d.copy()\ne.update(d)\nreturn sum([k + v for k, v in "
     "d.items()]) + (d == e) + len(list(d.keys()) + list(d.values()))"},
    {"str: +=, with len()", 2'000'000,
     "s = ''\nwhile len(s) < n: s += '0123456789'\nreturn len(s)"},
    {"str: += and s[-1], not ASCII", 200'000,
     "s = 'é'\nt = 0\nfor i in range(n):\n s += 'ab'\n t += s[-1] == 'b'\nreturn t"},
    {"str: index from both ends, not ASCII", 300'000,
     "s = 'é' + 'a' * n\nt = 0\nfor i in range(n): t += s[i] == s[n - i]\nreturn t"},
    {"str: index at random, none ASCII", 200'000,
     "s = '中é' * n\nt = 0\nfor i in range(n): t += s[i * 7919 % n] == 'é'\nreturn t"},
    {"str: iterate, ord, chr", 300'000,
     "t = 0\nfor c in 'aé' * (n // 2): t += len(chr(ord(c)))\nreturn t"},
    {"str: slices", 200'000,
     "s = 'aé' * n\nt = 0\nfor i in range(n): t += len(s[i:i + 5])\nreturn t"},
    {"str: find from a position", 200'000,
     "s = 'word é ' * n\nt = 0\nat = s.find('é')\nwhile at >= 0:\n t += 1\n at = s.find('é', at + "
     "1)\nreturn t"},
    {"str: in, find, count, with near misses", 2'000'000,
     "s = 'a' * n\nw = 'a' * (n // 1000) + 'b'\nreturn (w in s) + s.find(w) + s.count(w) + "
     "len(s.split(w)) + len(s.replace(w, ''))"},
    {"str: startswith, endswith, strip", 200'000,
     "s = ' word' * n\nt = 0\nfor i in range(n): t += s.startswith('word', i) + s.endswith('d') + "
     "len(' x '.strip())\nreturn t"},
    {"str: split, join", 200'000,
     "s = 'one two,é\\n' * n\nreturn len('-'.join(s.split())) + len(s.split(',')) + "
     "len(s.splitlines()) + len(s.rsplit(' ', n // 2))"},
    {"str: replace, count, partition", 500'000,
     "s = 'one two,é' * n\nreturn len(s.replace('two', '2')) + s.count('o') + "
     "len(s.rpartition('#')[2])"},
    {"str: upper, lower, isalpha", 200'000,
     "s = 'OneTwo' * n\nreturn len(s.upper() + s.lower() + (s + 'é').upper()) + s.isalpha() + "
     "s.isdigit()"},
    {"str: encode, decode", 500'000,
     "s = 'one two,é' * n\nreturn len(s.encode().decode()) + "
     "len(s.encode('latin-1').decode('latin-1'))"},
    {"str: *, ==, <, reverse", 2'000'000,
     "s = 'ab' * n\nr = 'ab' * n\nreturn (s == r) + (s < r) + len(s[::-1]) + len('-' * n)"},
    {"str: f-strings, %, format", 100'000,
     "t = 0\nfor i in range(n): t += len(f'{i}:{i:5x}') + len('%s %d' % ('a', i)) + len('{} "
     "{:.2f}'.format(i, i))\nreturn t"},
    {"str: from and to numbers", 100'000,
     "t = 0\nfor i in range(n): t += int(str(i)) + int(float(str(i / 4)))\nreturn t"},
    {"str: repr of containers", 100'000,
     "return len(repr([[i, 'a', {i: 0.5}] for i in range(n)]))"},
    {"bytes: index, +=, hex", 200'000,
     "s = b''\nfor i in range(n // 10): s += b'a'\nb = bytes([i % 256 for i in range(n)])\nt "
     "= 0\nfor i in range(n): t += b[i]\nreturn t + len(b.hex()) + len(s)"},
    {"exceptions: raise and catch", 100'000,
     "t = 0\nfor i in range(n):\n try: raise ValueError(i)\n except ValueError: t += 1\nreturn t"},
    {"cycles with 20 KB of text, beside n lists", 20'000,
     "kept = [[] for _ in range(n)]\nfor i in range(n // 4):\n c = ['x' * (20000 + i % 2)]\n "
     "c.append(c)\nreturn len(kept)"},
};

// CPython takes quadratic time for these, and so is not run.
inline constexpr growth_program programs_with_no_peer[] = {
    {"str: += to a global, a cell and an item", 200'000,
     "global g\ng = c = ''\nd = {1: ''}\nfor i in range(n):\n g += 'line'\n c += 'line'\n d[1] += "
     "'line'\nreturn (lambda: len(g + c + d[1]))()"},
    {"str: rfind, with near misses", 2'000'000,
     "s = 'a' * n\nw = 'a' * (n // 1000)\nreturn s.rfind(w + 'b') + s.rfind('b' + w) + "
     "len(s.rsplit(w + 'a'))"},
};

inline constexpr char ffi_start[] =
    "import ffi\n"
    "ffi.cdef('struct pt { int x, y; }; void qsort(void *, size_t, size_t, int (*)(void *, void "
    "*));')\n"
    "c = ffi.dlopen('c')\n";

inline constexpr growth_program ffi_programs[] = {
    {"types: as dict keys", 5'000, "return len({ffi.typeof('char[%d]' % i): i for i in range(n)})"},
    {"types: set each of n fields by name", 10'000,
     "ffi.cdef('struct w {' + ''.join(['int f%d;' % i for i in range(n + 1)]) + '};')\nw = "
     "ffi.new('struct w *')\nfor i in range(n): setattr(w, 'f%d' % i, i)\nreturn n"},
    {"declarations: one by one", 10'000,
     "for i in range(n):\n ffi.cdef('struct s%d { int a; };' % i)\n ffi.new('struct s%d *' % "
     "i)\nreturn n"},
    {"declarations: again", 10'000,
     "for i in range(n):\n ffi.cdef('struct pt { int x, y; };')\n ffi.new('struct pt[2]')\nreturn "
     "n"},
    {"data: arrays of n lengths", 20'000,
     "for i in range(n): ffi.new('int[]', i % 99)\nreturn len(list(ffi.new('int[]', "
     "list(range(n)))))"},
    {"pins: store and replace", 20'000,
     "a = ffi.new('struct pt *[]', n)\nfor i in range(2 * n): a[i % n] = ffi.new('struct pt "
     "*')\nreturn n"},
    {"cycles with 20 KB of data, beside n lists", 20'000,
     "kept = [[] for _ in range(n)]\nfor i in range(n // 4):\n cycle = [ffi.new('char[20000]', "
     "b'x')]\n cycle.append(cycle)\nreturn n"},
    {"callbacks: n alive", 10'000, "return len([ffi.callback('int(int)', abs) for _ in range(n)])"},
    {"callbacks: qsort", 10'000,
     "c.qsort(ffi.new('int[]', n), n, 4, ffi.callback('int(void *, void *)', lambda a, b: "
     "0))\nreturn n"},
};

inline constexpr char lua_start[] =
    "package.cpath = 'examples/lua/?.so' local ffi = require 'mortise' "
    "ffi.cdef 'struct pt { int x, y; };' ";

inline constexpr growth_program lua_programs[] = {
    {"declarations: one by one", 5'000,
     "for i = 1, n do ffi.cdef(('struct s%d { int a; };'):format(i)) ffi.new('struct s' .. i) end"},
    {"data: n structs alive", 20'000,
     "local all = {} for i = 1, n do all[i] = ffi.new('struct pt', i, i) end"},
    {"data: n buffers of 4 KiB alive", 2'000,
     "local all = {} for i = 1, n do all[i] = ffi.new('char[4096]') end"},
    {"pins: store", 2'000,
     "local a = ffi.new('struct pt *[?]', n) for i = 0, n - 1 do a[i] = ffi.new('struct pt') end"},
    {"callbacks: make n, then free", 5'000,
     "local all = {} for i = 1, n do all[i] = ffi.cast('int (*)(int)', function() return i end) "
     "end for i = 1, n do all[i]:free() end"},
};
