// C declarations, read from text or from real headers.
#pragma once

#include <mortise/cdecl/call_loop.h>
#include <mortise/cdecl/declarations.h>
