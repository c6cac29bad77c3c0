#include <mortise/call/library_symbol.h>

#include "src/base/failure.h"
#include "src/base/kept_errno.h"

namespace mortise::detail {
namespace {

template <class Find>
result<void*> remembered(std::atomic<void*>& known, Find find) {
  if (void* const address = known.load(std::memory_order_relaxed)) return address;
  const kept_errno guard;
  result<void*> found = find();
  if (found) known.store(*found, std::memory_order_relaxed);
  return found;
}

}  // namespace

// NOLINTNEXTLINE(modernize-pass-by-value): then each of a table's members would copy it inline.
library_symbol::library_symbol(const library& from, const char* name) noexcept
    : from_{from}, name_{name} {}

library_symbol::library_symbol(const library_symbol& other) noexcept
    : from_{other.from_}, name_{other.name_}, address_{other.known_address()} {}

library_symbol& library_symbol::operator=(const library_symbol& other) noexcept {
  if (this == &other) return *this;
  from_ = other.from_;
  name_ = other.name_;
  address_.store(other.known_address(), std::memory_order_relaxed);
  return *this;
}

library_symbol::~library_symbol() = default;

result<void*> library_symbol::find_code() const {
  return remembered(address_, [this] { return from_.find_code(name_); });
}

result<void*> library_symbol::find_data(const ctype& type) const {
  return remembered(address_, [&]() -> result<void*> {
    MORTISE_TRY_LET(variable, from_.find_variable(name_, type));
    return variable->address;
  });
}

}  // namespace mortise::detail
