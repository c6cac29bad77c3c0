// The members of a table that `mortise bind` writes: one function or variable of a library each.
//
// Each keeps its library open, and looks its symbol up when it is first used, so a symbol that an
// older library lacks is an error only there. Any number of threads may use one.
#pragma once

#include <atomic>
#include <cerrno>
#include <cstddef>
#include <type_traits>
#include <utility>

#include <mortise/call/library.h>
#include <mortise/types/describe.h>

// The special members of a generated table. Each symbol is in an anonymous union, so that the
// compiler leaves it to them.
// clang-format off
#define MORTISE_DETAIL_TABLE(Table, count, names)                                                \
  Table(const mortise_detail::mortise_source& mortise_from,                                      \
        const mortise_detail::mortise_check& mortise_each = {}) noexcept                         \
      : mortise_library{mortise_from} {                                                          \
    static_assert(sizeof(Table) == mortise_detail::size_of_table(count));                        \
    mortise_detail::make_symbols(this, mortise_each, names);                                     \
  }                                                                                              \
  Table(const Table& mortise_other) noexcept : mortise_library{mortise_other.mortise_library} {  \
    mortise_detail::copy_symbols(this, &mortise_other, count);                                   \
  }                                                                                              \
  Table& operator=(const Table& mortise_other) noexcept {                                        \
    if (this == &mortise_other) return *this;                                                    \
    mortise_detail::destroy_symbols(this, count);                                                \
    mortise_library = mortise_other.mortise_library;                                             \
    mortise_detail::copy_symbols(this, &mortise_other, count);                                   \
    return *this;                                                                                \
  }                                                                                              \
  ~Table() { mortise_detail::destroy_symbols(this, count); }                                     \
  mortise_detail::mortise_source mortise_library
// clang-format on

namespace MORTISE_NAMESPACE {
namespace detail {

// Compiled once, since a table makes, copies and destroys hundreds of these.
class library_symbol {
 public:
  // `name` is a literal.
  library_symbol(const library& from, const char* name, const table_check& check = {}) noexcept;
  library_symbol(const library_symbol& other) noexcept;
  library_symbol& operator=(const library_symbol& other) noexcept;
  ~library_symbol();

 protected:
  void* known_address() const noexcept { return address_.load(std::memory_order_relaxed); }
  // These leave errno as it was.
  result<void*> find_code() const;
  result<void*> find_data(const ctype& type) const;
  // It keeps the library open, and has the symbol's name for messages.
  ref<object> keeper() const;
  const table_check& check() const noexcept { return check_; }
  // The table's check of what a plain call has just returned. It leaves errno as it was.
  result<void> judge(const ctype& type, const datum& returned) const;

 private:
  library from_;
  table_check check_;
  const char* name_;
  mutable std::atomic<void*> address_{nullptr};
};

// A table is its library, followed by one library_symbol for each name. These make, copy and
// destroy all of those symbols in a loop. A compiler would write a call for each, in every file
// that uses the table, and take a second over that. `names` has a NUL after each name.
void make_symbols(void* table, const table_check& check, const char* names) noexcept;
void copy_symbols(void* table, const void* original, std::size_t count) noexcept;
void destroy_symbols(void* table, std::size_t count) noexcept;
constexpr std::size_t size_of_table(std::size_t count) noexcept {
  return sizeof(library) + count * sizeof(library_symbol);
}
// For the macro, which expands where a C header may have defined `library`.
using mortise_source = library;
using mortise_check = table_check;

template <class Parts>
class library_call;

template <bool IsVariadic, class Result, class... Parameters>
class library_call<signature_parts<IsVariadic, Result, Parameters...>> : public library_symbol {
  using pointer =
      std::conditional_t<IsVariadic, Result (*)(Parameters..., ...), Result (*)(Parameters...)>;
  using typed = typed_function<std::remove_pointer_t<pointer>>;

 public:
  using library_symbol::library_symbol;

  // Whether the library has it.
  explicit operator bool() const { return find_code().has_value(); }
  // The typed function, for its own checked() and with<>(), or to have a missing symbol as an error
  // value. It does not have the table's check.
  result<typed> get() const {
    result<void*> code = find_code();
    if (!code) return std::move(code).error();
    return typed{*code, keeper()};
  }

  // A plain call. A missing symbol, or a result that the table's check refuses, fails as
  // result::value() does. C's `f()` is called as `f(...)`.
  MORTISE_DETAIL_MAY_THROW Result operator()(Parameters... arguments) const {
    return call(arguments...);
  }
  template <class... Extra>
    requires(IsVariadic && sizeof...(Extra) != 0)
  MORTISE_DETAIL_MAY_THROW Result operator()(Parameters... arguments, Extra... extra) const {
    require_c_types<Extra...>();
    return call(arguments..., extra...);
  }

  // A checked call with the table's check. Each of those failures is an error value here.
  template <class... Extra>
  result<Result> checked(Parameters... arguments, Extra... extra) const {
    const result<void*> code = find_code();
    if (!code) return code.error();
    result<Result> returned = typed{*code, {}}.checked(check())(arguments..., extra...);
    return returned ? std::move(returned)
                    : with_name_of(keeper().get(), std::move(returned).error());
  }

 private:
  template <class... Arguments>
  MORTISE_DETAIL_ANY_PROTOTYPE MORTISE_DETAIL_MAY_THROW Result call(Arguments... arguments) const {
    void* address = known_address();
    if (address == nullptr) [[unlikely]]
      address = find_code().value();
    const auto code = reinterpret_cast<pointer>(address);
    if constexpr (std::is_scalar_v<Result>) {
      if (check()) [[unlikely]] {
        errno = 0;  // A stale errno would name a false cause.
        const Result returned = code(arguments...);
        judge(number_type_of<Result>(), datum_of_result(returned)).value();
        return returned;
      }
    }
    return code(arguments...);
  }
};

}  // namespace detail

template <class Signature>
using library_function = detail::library_call<detail::signature<Signature>>;

template <class T>
class library_variable : public detail::library_symbol {
 public:
  using library_symbol::library_symbol;

  // Whether the library has it.
  explicit operator bool() const { return get().has_value(); }
  // Good as long as the library stays open.
  result<T*> get() const {
    result<void*> found = find_data(detail::lenient_type_of<T>());
    if (!found) return std::move(found).error();
    return static_cast<T*>(*found);
  }
  // A missing symbol fails as result::value() does.
  MORTISE_DETAIL_MAY_THROW T& operator*() const { return *get().value(); }
  MORTISE_DETAIL_MAY_THROW T* operator->() const { return get().value(); }
};

}  // namespace MORTISE_NAMESPACE
