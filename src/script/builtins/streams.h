// The session's three streams. They are C's, so what C prints stays in order with what scripts do.
#pragma once

#include <string_view>

#include "src/script/builtins/builtin.h"

namespace MORTISE_NAMESPACE::script {

extern type_object stream_type;
extern const builtin_table stream_functions;

// sys.stdout, or sys.stderr.
value make_stream(runtime& in, bool is_for_errors);

result<void> write_output(runtime& in, std::string_view text);
// To the stream for errors, after any output. It cannot fail.
void write_diagnostic(std::string_view text);

}  // namespace MORTISE_NAMESPACE::script
