// All of Mortise.
#pragma once

#include <mortise/base.h>
#include <mortise/call.h>
#include <mortise/cdecl.h>
#include <mortise/data.h>
#include <mortise/eval.h>
#include <mortise/ffi.h>
#include <mortise/script.h>
#include <mortise/state.h>
#include <mortise/types.h>
#include <mortise/value.h>
