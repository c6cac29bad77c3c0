// The module `sys`.
#pragma once

#include "src/script/builtins/builtin.h"
#include "src/script/session_state.h"

namespace MORTISE_NAMESPACE::script {

// module.cc
result<value> make_sys_module(runtime& in, const session_state& state);

// frames.cc
extern const builtin_table frame_functions;
// None if the exception has not been raised.
value make_traceback(runtime& in, const value& raised);

// module_table.cc
extern type_object module_table_type;
value make_module_table(runtime& in);
// sys.modules as a dict; anything else as it is.
result<value> copy_if_module_table(runtime& in, const value& given);

}  // namespace MORTISE_NAMESPACE::script
