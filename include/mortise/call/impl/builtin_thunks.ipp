// The thunks of the built-in host, so that a program need not compile them itself.
#pragma once

#include <mortise/call/thunks.h>

namespace MORTISE_NAMESPACE::detail {

template checked_thunk<builtin_host> thunk_for<builtin_host>(const binding&) noexcept;
template result_registers fall_back_to_loop<builtin_host>(call_record&, const call_layout&,
                                                          const value*, std::size_t,
                                                          builtin_host::context);

}  // namespace MORTISE_NAMESPACE::detail
