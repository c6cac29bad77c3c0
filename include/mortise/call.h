// Opening shared libraries, and calling their functions.
#pragma once

#include <mortise/call/function.h>
#include <mortise/call/library.h>
#include <mortise/call/typed_function.h>
