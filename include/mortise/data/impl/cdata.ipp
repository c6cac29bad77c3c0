// Compiles basic_cdata for the built-in host once, for all users of the library.
#pragma once

#include <mortise/data/cdata.h>

template class mortise::basic_cdata<mortise::builtin_host>;
