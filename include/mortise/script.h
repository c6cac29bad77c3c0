// Scripts in a subset of Python, which drive C libraries through `import ffi`.
#pragma once

#include <mortise/script/compile.h>
#include <mortise/script/session.h>
