// The same programs in Python and in Lua. Each is the body of a function of `n`, the count of
// steps.
#pragma once

#include <string_view>

// How each runner comes by the C functions. The thread only waits, but makes Mortise's counts
// atomic.
inline constexpr std::string_view mortise_start = R"py(
import ffi
ffi.cdef("""int add_ints(int, int); double add_doubles(double, double);
  double add_four(int, double, long, double);
  void qsort(void *, size_t, size_t, int (*)(const int *, const int *));
  int pause(void); int pthread_create(long *, void *, int (*)(void), void *);""")
lib, libc = ffi.dlopen("benchmarks/libcallees.so"), ffi.dlopen("c")
def int_array(items): return ffi.new("int[]", items)
def comparator(f): return ffi.callback("int(const int *, const int *)", f)
def start_thread(): libc.pthread_create(ffi.new("long *"), None, libc.pause, None)
)py";

inline constexpr std::string_view ctypes_start = R"py(
from ctypes import *
lib, libc = CDLL("benchmarks/libcallees.so"), CDLL(None)
lib.add_ints.argtypes = c_int, c_int
lib.add_doubles.argtypes = c_double, c_double
lib.add_four.argtypes = c_int, c_double, c_long, c_double
lib.add_doubles.restype = lib.add_four.restype = c_double
def int_array(items): return (c_int * len(items))(*items)
comparator = CFUNCTYPE(c_int, POINTER(c_int), POINTER(c_int))
def start_thread(): libc.pthread_create(byref(c_long()), None, libc.pause, None)
)py";

inline constexpr std::string_view by_hand_start = R"lua(
local lib = package.loadlib("benchmarks/by_hand.so", "luaopen_by_hand")()
)lua";

inline constexpr std::string_view lua_ffi_start = R"lua(
ffi.cdef[[int add_ints(int, int); double add_doubles(double, double);
  double add_four(int, double, long, double);
  void qsort(void *, size_t, size_t, int (*)(const int *, const int *));]]
local lib = ffi.load("benchmarks/libcallees.so")
)lua";

struct program {
  const char* name;
  long steps;
  std::string_view python;
  std::string_view lua;
  bool needs_callbacks = false;
  // Of the work that a step is, where `steps` does not count it.
  double units_per_step = 1;
};

inline constexpr program programs[] = {
    {"`int(int, int)`", 3'000'000, R"(
    f, x = lib.add_ints, 0
    for i in range(n): x = f(x, 1)
    return x)",
     "local f, x = lib.add_ints, 0 for i = 1, n do x = f(x, 1) end return x"},
    {"the same, as `lib.f()`", 3'000'000, R"(
    x = 0
    for i in range(n): x = lib.add_ints(x, 1)
    return x)",
     "local x = 0 for i = 1, n do x = lib.add_ints(x, 1) end return x"},
    {"the same, with 2 threads", 3'000'000, R"(
    start_thread()
    f, x = lib.add_ints, 0
    for i in range(n): x = f(x, 1)
    return x)",
     "local f, x = lib.add_ints, 0 for i = 1, n do x = f(x, 1) end return x"},
    {"`double(double, double)`", 3'000'000, R"(
    f, x = lib.add_doubles, 0.0
    for i in range(n): x = f(x, 1.0)
    return x)",
     "local f, x = lib.add_doubles, 0.0 for i = 1, n do x = f(x, 1.0) end return x"},
    {"4 mixed scalars", 3'000'000, R"(
    f, x = lib.add_four, 0.0
    for i in range(n): x = f(1, x, 2, 1.0)
    return x)",
     "local f, x = lib.add_four, 0.0 for i = 1, n do x = f(1, x, 2, 1.0) end return x"},
    {"`qsort`, for each item", 100'000, R"(
    items = int_array([i * 7919 % 100003 for i in range(n + 1)])
    libc.qsort(items, n + 1, 4, comparator(lambda a, b: a[0] - b[0]))
    return items[n // 2])",
     R"(local items = ffi.new("int[?]", n + 1)
    for i = 0, n do items[i] = i * 7919 % 100003 end
    ffi.C.qsort(items, n + 1, 4, function(a, b) return a[0] - b[0] end)
    return items[math.floor(n / 2)])",
     true},
    {"`fib`, for each call", 32, R"(
    global fib
    def fib(n):
        if n < 2: return n
        return fib(n - 1) + fib(n - 2)
    return fib(n))",
     "local function fib(n) if n < 2 then return n end return fib(n - 1) + fib(n - 2) end return "
     "fib(n)",
     false, 7'049'155.0 / 32},
    {"integer loop", 10'000'000, R"(
    total = i = 0
    while i < n:
        total += i * i % 7
        i += 1
    return total)",
     "local total, i = 0, 0 while i < n do total = total + i * i % 7 i = i + 1 end return total"},
    {"float loop", 10'000'000, R"(
    total = 0.0
    for i in range(n): total = total * 0.5 + i
    return total)",
     "local total = 0.0 for i = 0, n - 1 do total = total * 0.5 + i end return total"},
    {"list indexing", 10'000'000, R"(
    items, total = list(range(1000)), 0
    for turn in range(n // 1000):
        for i in range(1000):
            total += items[i]
            items[i] = turn
    return total)",
     R"(local items, total = {}, 0
    for i = 1, 1000 do items[i] = i - 1 end
    for turn = 0, math.floor(n / 1000) - 1 do
      for i = 1, 1000 do total = total + items[i] items[i] = turn end
    end
    return total)"},
};
