// The optional facts about symbols, on the systems whose tables do not have them. There each
// reference names its library, and a program never gets a copy of a library's variable.
#pragma once

#include <mortise/base/impl/system.h>

#ifndef MORTISE_DETAIL_LINUX

namespace MORTISE_NAMESPACE::detail::os {

symbol_facts symbol_at(const void* /*address*/, const symbol_name& /*name*/) { return {}; }

symbol_facts thread_local_symbol(const segment_facts& /*segment*/, const symbol_name& /*name*/) {
  return {};
}

void* variable_in_use(void* definition, const symbol_name& /*name*/) { return definition; }

std::vector<symbol_reference> references_in(void* /*module*/) { return {}; }

}  // namespace MORTISE_NAMESPACE::detail::os

#endif
