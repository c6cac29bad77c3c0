// Defines the library's ordinary functions: those of types, values, data, calls, callbacks and
// basic_ffi.
//
// Include this in exactly one source file of a program that does not link Mortise, before or after
// other Mortise headers, and link with -lffi. With -DMORTISE_NO_LIBFFI nothing needs to be linked.
//
// Interpreters, scripts and the parser of C declarations are not here; they need their link
// targets.
#pragma once

#include <mortise/base.h>
#include <mortise/call.h>
#include <mortise/data.h>
#include <mortise/ffi.h>
#include <mortise/types.h>
#include <mortise/value.h>
#include <mortise/abi/impl/all.ipp>
#include <mortise/base/impl/all.ipp>
#include <mortise/call/impl/all.ipp>
#include <mortise/data/impl/all.ipp>
#include <mortise/ffi/impl/all.ipp>
#include <mortise/types/impl/all.ipp>
#include <mortise/value/impl/all.ipp>
