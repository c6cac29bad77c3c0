// The members of a table that `mortise bind` generates. Each member is one function or variable of
// a library.
//
// A member keeps its library open, and looks up its symbol at first use. So a symbol that an older
// library lacks is an error only where it is used. Any number of threads may use a member.
#pragma once

#include <atomic>
#include <cerrno>
#include <cstddef>
#include <type_traits>
#include <utility>

#include <mortise/call/library.h>
#include <mortise/types/describe.h>

// The constructors, assignment and destructor of a generated table. Each symbol is in an anonymous
// union, so the compiler does not construct, copy or destroy it, and these functions do.
// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses): `Table` is a type
#define MORTISE_DETAIL_TABLE(Table, count, names)                                                \
  Table(const mortise_detail::mortise_source& mortise_from,                                      \
        const mortise_detail::mortise_check& mortise_each = {}) noexcept                         \
      : mortise_library{mortise_from} {                                                          \
    static_assert(sizeof(Table) == mortise_detail::size_of_table(count));                        \
    mortise_detail::make_symbols(this, mortise_each, names, mortise_soname);                     \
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
// NOLINTEND(bugprone-macro-parentheses)
// clang-format on

namespace MORTISE_NAMESPACE {
namespace detail {

// Not a template, and compiled once, since a table constructs, copies and destroys hundreds of
// symbols.
class library_symbol {
 public:
  // The names are not copied, so they must be string literals. With a `soname`, any other library
  // is refused.
  library_symbol(library from, const char* name, table_check check = {},
                 const char* soname = nullptr) noexcept;
  library_symbol(const library_symbol& other) noexcept;
  library_symbol& operator=(const library_symbol& other) noexcept;
  ~library_symbol();

 protected:
  void* known_address() const noexcept { return address_.load(std::memory_order_relaxed); }
  // find_code() and find_data() preserve errno.
  result<void*> find_code() const;
  result<void*> find_data(const ctype& type) const;
  // An object that keeps the library open, and holds the symbol's name for messages.
  ref<object> keeper() const;
  const table_check& check() const noexcept { return check_; }
  // Applies the table's check to what a plain call has just returned. Preserves errno.
  result<void> check_result(const ctype& type, const datum& returned) const;

 private:
  library from_;
  table_check check_;
  const char* name_;
  const char* soname_;
  mutable std::atomic<void*> address_{nullptr};
};

// In memory, a table is its library followed by one library_symbol for each name. These functions
// construct, copy and destroy all the symbols in a loop. Otherwise the compiler would emit a call
// for each symbol in every file that uses the table, which takes about a second. `names` has a NUL
// after each name.
void make_symbols(void* table, const table_check& check, const char* names,
                  const char* soname) noexcept;
void copy_symbols(void* table, const void* original, std::size_t count) noexcept;
void destroy_symbols(void* table, std::size_t count) noexcept;
constexpr std::size_t size_of_table(std::size_t count) noexcept {
  return sizeof(library) + count * sizeof(library_symbol);
}
// Aliases for MORTISE_DETAIL_TABLE, which expands where a C header may have defined `library`.
using mortise_source = library;
using mortise_check = table_check;
MORTISE_DETAIL_MAY_THROW inline library mortise_open(const char* soname) {
  return library::open(soname).value();
}

template <class Parts>
class library_call;

template <bool IsVariadic, class Result, class... Parameters>
class library_call<signature_parts<IsVariadic, Result, Parameters...>> : public library_symbol {
  using pointer =
      std::conditional_t<IsVariadic, Result (*)(Parameters..., ...), Result (*)(Parameters...)>;
  using typed = typed_function<std::remove_pointer_t<pointer>>;

 public:
  using library_symbol::library_symbol;

  // Whether the library has this function.
  explicit operator bool() const { return find_code().has_value(); }
  // Returns the typed function, which does not have the table's check. Use it to call checked()
  // with another check, to call with<>(), or to get a missing symbol as an error value.
  result<typed> get() const {
    result<void*> code = find_code();
    if (!code) return std::move(code).error();
    return typed{*code, keeper()};
  }

  // A plain call. If the symbol is missing, or the table's check rejects the result, it fails as
  // result::value() does. A function that C declares as `f()` is called as `f(...)`.
  MORTISE_DETAIL_MAY_THROW Result operator()(Parameters... arguments) const {
    return call(arguments...);
  }
  template <class... Extra>
    requires(IsVariadic && sizeof...(Extra) != 0)
  MORTISE_DETAIL_MAY_THROW Result operator()(Parameters... arguments, Extra... extra) const {
    require_c_types<Extra...>();
    return call(arguments..., extra...);
  }

  // A checked call with the table's check. A missing symbol or a rejected result is returned as an
  // error value.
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
        errno = 0;  // A stale errno would be reported as the cause of a failure.
        last_error_code{}.make_current();
        const Result returned = code(arguments...);
        check_result(number_type_of<Result>(), datum_of_result(returned)).value();
        return returned;
      }
    }
    return code(arguments...);
  }
};

}  // namespace detail

// Opens the library that `mortise bind --library` recorded for a table.
template <class Table>
result<library> library_of() {
  static_assert(Table::mortise_soname != nullptr,
                "mortise: give `mortise bind` the option --library, or its rule `library`");
  return library::open(Table::mortise_soname);
}

template <class Signature>
using library_function = detail::library_call<detail::signature<Signature>>;

template <class T>
class library_variable : public detail::library_symbol {
 public:
  using library_symbol::library_symbol;

  // Whether the library has this variable.
  explicit operator bool() const { return get().has_value(); }
  // The pointer is valid as long as the library stays open.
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
