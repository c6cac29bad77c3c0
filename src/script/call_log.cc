#include "src/script/call_log.h"

#include <mortise/base/impl/utf8.h>

#include "src/script/builtins/streams.h"
#include "src/script/session_state.h"

namespace MORTISE_NAMESPACE::script {
namespace {

constexpr std::size_t longest_logged_value = 200;

std::string logged(const value& inspected) {
  std::string text = repr(inspected).value_or("...");
  if (text.size() <= longest_logged_value) return text;
  return concat(mortise::detail::start_of(text, longest_logged_value), "...");
}

// Another call's line must not run on from one that is open.
void write_log(const void* open_after, std::string_view rest_of_own, std::string_view whole,
               const void* own) {
  const void* const open = std::exchange(session_state::current()->call_being_logged, open_after);
  write_diagnostic(open == own ? std::string{rest_of_own}
                               : concat(open != nullptr ? " ...\n" : "", whole));
}

}  // namespace

call_log::call_log(std::string_view name, const call_arguments& arguments)
    : start_{concat(name, '(')} {
  const std::size_t positional = arguments.positional().size();
  for (std::size_t index = 0; index < arguments.all.size(); ++index) {
    start_ +=
        concat(index != 0 ? ", " : "",
               index < positional ? "" : concat(bytes_of(arguments.names[index - positional]), '='),
               logged(arguments.all[index]));
  }
  start_ += ')';
  write_log(this, {}, start_, this);
}

void call_log::finish(const result<value>& outcome) const {
  const std::string end =
      outcome ? concat(" = ", logged(*outcome), '\n')
              : concat(" failed: ", mortise::detail::first_line(outcome.error().message()), '\n');
  write_log(nullptr, end, start_ + end, this);
}

}  // namespace MORTISE_NAMESPACE::script
