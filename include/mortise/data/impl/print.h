// Prints C data as readable text: `struct point {x = 1, y = 2}`.
#pragma once

#include <string>

#include <mortise/data/storage.h>

namespace MORTISE_NAMESPACE::detail {

// Follows no pointer, except into memory that the data itself keeps alive.
void print(const slot& printed, std::string& out);

}  // namespace MORTISE_NAMESPACE::detail
