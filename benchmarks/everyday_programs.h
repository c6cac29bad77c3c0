// Everyday work with C, for the script's `ffi` beside cffi, and for the Lua module beside LuaJIT.
// Each pair runs the same text.
#pragma once

#include <string_view>

#include "benchmarks/script_programs.h"

inline constexpr std::string_view everyday_declarations = R"(
  struct pair { double x, y; };
  struct widget { int id; unsigned flags; double weight; const char* label; int width; short layer;
                  long serial; int count; };
  struct handle* open_handle(void);
  int use_handle(struct handle*, int);
  int use_widget(struct widget*, int);
  int first_letter(const char*);
  const char* name_of_handle(struct handle*);
  struct pair add_pairs(struct pair, struct pair);
  int bind_text(struct handle*, int, const char*, int, void (*)(void*));
  int call_with_pointers(int (*)(const int*, const int*), int);
)";

inline constexpr program everyday_programs[] = {
    {"a handle and an integer", 2'000'000, R"(
    f, h, x = lib.use_handle, lib.open_handle(), 0
    for i in range(n): x += f(h, 1)
    return x)",
     "local f, h, x = lib.use_handle, lib.open_handle(), 0 for i = 1, n do x = x + f(h, 1) end "
     "return x"},
    {"own struct by pointer", 2'000'000, R"(
    f, w, x = lib.use_widget, ffi.new("struct widget *"), 0
    for i in range(n): x += f(w, 1)
    return x)",
     R"(local f, w, x = lib.use_widget, ffi.new("struct widget"), 0
    for i = 1, n do x = x + f(w, 1) end return x)"},
    {"a string", 2'000'000, R"(
    f, x = lib.first_letter, 0
    for i in range(n): x += f(b"mortise")
    return x)",
     "local f, x = lib.first_letter, 0 for i = 1, n do x = x + f('mortise') end return x"},
    {"five mixed", 2'000'000, R"(
    f, h, x, null = lib.bind_text, lib.open_handle(), 0, ffi.NULL
    for i in range(n): x += f(h, 1, b"mortise", 7, null)
    return x)",
     R"(local f, h, x = lib.bind_text, lib.open_handle(), 0
    for i = 1, n do x = x + f(h, 1, "mortise", 7, nil) end return x)"},
    {"two structs in, one out, one field read", 1'000'000, R"(
    f, a, x = lib.add_pairs, ffi.new("struct pair *", [1, 2])[0], 0.0
    for i in range(n): x += f(a, a).y
    return x)",
     R"(local f, a, x = lib.add_pairs, ffi.new("struct pair", 1, 2), 0
    for i = 1, n do x = x + f(a, a).y end return x)"},
    {"a `char *` result, made a string", 1'000'000, R"(
    f, h, x = lib.name_of_handle, lib.open_handle(), 0
    for i in range(n): x += len(ffi.string(f(h)))
    return x)",
     R"(local f, h, x = lib.name_of_handle, lib.open_handle(), 0
    for i = 1, n do x = x + #ffi.string(f(h)) end return x)"},
    {"read one field, write another", 2'000'000, R"(
    w = ffi.new("struct widget *", {"width": 3})
    for i in range(n): w.count = w.width + i
    return w.count)",
     R"(local w = ffi.new("struct widget", {width = 3})
    for i = 0, n - 1 do w.count = w.width + i end return w.count)"},
    {"the same for elements", 2'000'000, R"(
    a = ffi.new("int[100]")
    for i in range(n): a[7] = a[3] + i
    return a[7])",
     R"(local a = ffi.new("int[100]") for i = 0, n - 1 do a[7] = a[3] + i end return a[7])"},
    {"a new struct", 1'000'000, R"(
    w = ffi.new("struct widget *")
    for i in range(n): w = ffi.new("struct widget *")
    return w.id)",
     R"(local w = ffi.new("struct widget") for i = 1, n do w = ffi.new("struct widget") end return w.id)"},
    {"a callback with two pointers", 1'000'000, R"py(
    compare = ffi.callback("int(const int *, const int *)", lambda a, b: a[0] - b[0])
    return lib.call_with_pointers(compare, n))py",
     "return lib.call_with_pointers(function(a, b) return a[0] - b[0] end, n)"},
};
