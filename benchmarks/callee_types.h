// Describes the callees' structs to Mortise.
#pragma once

#include <mortise/data.h>
#include <mortise/types.h>

#include <type_traits>

#include "benchmarks/callees.h"

MORTISE_STRUCT(pair, x, y);
MORTISE_STRUCT(quad, a, b, c, d);
MORTISE_STRUCT(point, x, y);
MORTISE_STRUCT(widget, id, flags, weight, label, width, layer, serial, count);

// An argument as a value. A struct is copied into a cdata.
template <class T>
mortise::value value_of(const T& argument) {
  if constexpr (!std::is_convertible_v<T, mortise::value>) {
    return mortise::cdata::copy_of(argument).value();
  } else {
    return argument;
  }
}
