// C function pointers that call back into the program: typed ones, and run-time ones.
#pragma once

#include <mortise/call/runtime_callback.h>
#include <mortise/call/typed_callback.h>
