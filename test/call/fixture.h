// The library of shapes.h, opened at run time, and its structs described.
#pragma once

#include <mortise/mortise.h>

#include <cstdio>
#include <vector>

#include "test/call/shapes.h"
#include "test/support/check.h"

MORTISE_STRUCT(number, d, l);
MORTISE_STRUCT(bit_fields, a, b, c, d);
MORTISE_STRUCT(tight, c, i);
MORTISE_STRUCT(nested_array, m);
MORTISE_STRUCT(integer_then_real, i, d);
MORTISE_STRUCT(real_then_integer, x, y, s);
MORTISE_STRUCT(three_bytes, red, green, blue);
MORTISE_STRUCT(three_floats, x, y, z);
MORTISE_STRUCT(x87, x);
MORTISE_STRUCT(lonely, d);
MORTISE_STRUCT(over_aligned, x);
MORTISE_STRUCT(large, words);
MORTISE_STRUCT(huge, bytes);
MORTISE_STRUCT(deceptive, d, f);
MORTISE_STRUCT(named, name, repeat);

inline const mortise::library& shapes() {
  static const mortise::library opened = mortise::library::open("test/call/libshapes.so").value();
  return opened;
}

inline constexpr mortise::backend backends[] = {mortise::backend::native,
#ifndef MORTISE_NO_LIBFFI
                                                mortise::backend::libffi
#endif
};

// The C library's. Windows' has none of this name, so there it is the one that MinGW links in.
inline mortise::function bind_snprintf(mortise::backend wanted = mortise::backend::automatic) {
  const mortise::ctype& type = mortise::type_of<decltype(snprintf)>();
  return (is_windows ? mortise::function::from_address(reinterpret_cast<void*>(&snprintf), type,
                                                       "snprintf", wanted)
                     : mortise::library::open("c").value().function("snprintf", type, wanted))
      .value();
}

#define TYPED(name) shapes().function<decltype(name)>(#name).value()
#define BOUND(name, ...) \
  shapes().function(#name, mortise::type_of<decltype(name)>() __VA_OPT__(, ) __VA_ARGS__).value()
