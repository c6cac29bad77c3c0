// Constructing a generated table's symbols, and looking each one up at first use.
#pragma once

#include <mortise/call/library_symbol.h>

#include <cstring>
#include <memory>

#include <mortise/base/impl/errno_guard.h>
#include <mortise/base/impl/failure.h>
#include <mortise/base/impl/system.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

library_symbol* symbols_in(const void* table) {
  return reinterpret_cast<library_symbol*>(static_cast<char*>(const_cast<void*>(table)) +
                                           size_of_table(0));
}

}  // namespace

void make_symbols(void* table, const table_check& check, const char* names,
                  const char* soname) noexcept {
  const library& from = *static_cast<const library*>(table);
  for (library_symbol* next = symbols_in(table); *names != '\0'; names += std::strlen(names) + 1)
    std::construct_at(next++, from, names, check, soname);
}

void copy_symbols(void* table, const void* original, std::size_t count) noexcept {
  std::uninitialized_copy_n(symbols_in(original), count, symbols_in(table));
}

void destroy_symbols(void* table, std::size_t count) noexcept {
  std::destroy_n(symbols_in(table), count);
}

// NOLINTNEXTLINE(modernize-pass-by-value): a table passes the same objects for each member.
library_symbol::library_symbol(library from, const char* name, table_check check,
                               const char* soname) noexcept
    : from_{std::move(from)}, check_{std::move(check)}, name_{name}, soname_{soname} {}

library_symbol::library_symbol(const library_symbol& other) noexcept
    : from_{other.from_},
      check_{other.check_},
      name_{other.name_},
      soname_{other.soname_},
      address_{other.known_address()} {}

library_symbol& library_symbol::operator=(const library_symbol& other) noexcept {
  if (this == &other) return *this;
  from_ = other.from_;
  check_ = other.check_;
  name_ = other.name_;
  soname_ = other.soname_;
  address_.store(other.known_address(), std::memory_order_relaxed);
  return *this;
}

library_symbol::~library_symbol() = default;

ref<object> library_symbol::keeper() const { return named_code(name_, from_.opened_); }

result<void> library_symbol::check_result(const ctype& type, const datum& returned) const {
  const int errno_after = errno;
  const errno_guard guard;
  const last_error_code of_checked_call =
      std::exchange(this_thread().saved.last_error, last_error_code::current());
  result<void> verdict = check_(type, returned, errno_after);
  this_thread().saved.last_error = of_checked_call;
  return verdict ? verdict : with_name_of(keeper().get(), std::move(verdict).error());
}

result<void*> library_symbol::find_code() const {
  if (void* const address = known_address()) return address;
  const errno_guard guard;
  MORTISE_TRY(from_.check_soname(soname_));
  MORTISE_TRY_LET(address, from_.find_code(name_));
  address_.store(address, std::memory_order_relaxed);
  return address;
}

result<void*> library_symbol::find_data(const ctype& type) const {
  if (void* const address = known_address()) return address;
  const errno_guard guard;
  MORTISE_TRY(from_.check_soname(soname_));
  MORTISE_TRY_LET(variable, from_.find_variable(name_, type));
  // Each thread has its own address for a thread-local variable.
  if (os::segment_at(variable->address).is_mapped)
    address_.store(variable->address, std::memory_order_relaxed);
  return variable->address;
}

}  // namespace MORTISE_NAMESPACE::detail
