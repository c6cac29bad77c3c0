// C declarations, read from text or from real headers.
#pragma once

#include <mortise/cdecl/declarations.h>
