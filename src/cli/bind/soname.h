// Which library the bindings are for.
#pragma once

#include <string>

#include "src/cdecl/c_compiler.h"

namespace MORTISE_NAMESPACE::cli {

// What the linker would record for a program that links to `library`: a short name ("z"), a file
// name or a path. A name with a version ("libz.so.1") is a soname already, so that library need not
// be on this machine. Throws mortise::exception.
std::string soname_for(const std::string& library, const detail::c_compiler& compiler,
                       target machine);

}  // namespace MORTISE_NAMESPACE::cli
