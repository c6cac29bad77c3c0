// The objects of ffi.buffer().
#pragma once

#include "src/script/common.h"

namespace MORTISE_NAMESPACE::script {

// The array of `char` behind a buffer. Any other value stands for itself.
const value& memory_of(const value& given);

}  // namespace MORTISE_NAMESPACE::script
