// Opening shared libraries, calling their functions, and creating callbacks that C can call.
#pragma once

#include <mortise/call/call_status.h>
#include <mortise/call/callback.h>
#include <mortise/call/checks.h>
#include <mortise/call/folded_function.h>
#include <mortise/call/folded_table.h>
#include <mortise/call/formats.h>
#include <mortise/call/function.h>
#include <mortise/call/library.h>
#include <mortise/call/library_symbol.h>
#include <mortise/call/owned.h>
#include <mortise/call/prepared_signature.h>
#include <mortise/call/typed_function.h>
#include <mortise/call/wrapped_function.h>
