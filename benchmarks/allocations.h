// Counts the program's calls of malloc and calloc, on which operator new rests.
#pragma once

#include <cstddef>

std::size_t allocations_so_far();
