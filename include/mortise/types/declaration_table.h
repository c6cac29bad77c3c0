// Lets a virtual machine look up, by name, the declarations in a header that `mortise bind` wrote.
//
// Their types are constant data that the C++ compiler made, so no parser is linked or run.
// A table is immutable and lasts until the program ends. Any thread may use it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>

#include <mortise/base/result.h>
#include <mortise/types/declaration.h>
#include <mortise/types/describe.h>

namespace MORTISE_NAMESPACE {
namespace detail {

struct listed_declaration {
  declaration_kind kind;
  const char* name;
  const ctype* type = nullptr;
  const char* symbol_or_reason = nullptr;
  constant value{};
  const char* traits = nullptr;  // of a function; see include/mortise/types/impl/traits_text.h
  void* (*code)() = nullptr;     // gives the address of an inline function
};

// Makes the entries of a generated header's list. The header takes this class as a template
// argument, so that a program that never asks for a table does not pay to compile the types.
struct declaration_maker {
  using listed = listed_declaration;

  template <class T>
  static constexpr listed of_symbol(const char* name, const char* linked_as = nullptr,
                                    const char* traits = nullptr) noexcept {
    return {std::is_function_v<T> ? declaration_kind::function : declaration_kind::variable,
            name,
            &lenient_type_of<T>(),
            linked_as != nullptr ? linked_as : name,
            {},
            traits};
  }
  template <auto* Function>
  static constexpr listed of_inline(const char* name, const char* traits = nullptr) noexcept {
    listed made = of_symbol<std::remove_pointer_t<decltype(Function)>>(name, nullptr, traits);
    made.code = [] { return reinterpret_cast<void*>(Function); };
    return made;
  }
  template <class T>
  static constexpr listed of_tag(const char* name) noexcept {
    return {declaration_kind::tag, name, &lenient_type_of<T>()};
  }
  template <class T>
  static constexpr listed of_type(const char* name) noexcept {
    return {declaration_kind::type_name, name, &lenient_type_of<T>()};
  }
  // The alignment is passed separately, since a template argument loses a typedef's alignment.
  template <class T, std::size_t Alignment>
  static constexpr listed of_type(const char* name) noexcept {
    return {declaration_kind::type_name, name,
            &realigned_descriptor<lenient_type_of<T>(), Alignment>};
  }

  template <class Number>
  static constexpr listed of_number(const char* name, Number number) noexcept {
    const ctype* const of = &lenient_type_of<Number>();
    if constexpr (lenient_type_of<Number>().is_integral()) {
      return of_constant(name, {constant_kind::integer, of, static_cast<int128>(number)});
    } else {
      return of_constant(name, {constant_kind::real, of, 0, static_cast<long double>(number)});
    }
  }
  template <std::size_t Size>
  static constexpr listed of_text(const char* name, const char (&letters)[Size]) noexcept {
    return of_constant(
        name, {constant_kind::string, &lenient_type_of<char[Size]>(), 0, 0, {letters, Size - 1}});
  }
  // C++ has no constant expression for an address such as `(void*)-1`.
  template <class Pointer>
  static constexpr listed of_pointer(const char* name, std::uintptr_t address) noexcept {
    return of_constant(name, {constant_kind::pointer, &lenient_type_of<Pointer>(), address});
  }

  static constexpr listed left_out(const char* name, const char* reason) noexcept {
    return {declaration_kind::set_aside, name, nullptr, reason};
  }

 private:
  static constexpr listed of_constant(const char* name, const constant& value) noexcept {
    return {declaration_kind::constant, name, value.type, nullptr, value};
  }
};

}  // namespace detail

// Has the same lookups as `declarations`, but takes only names, not type expressions like "int[4]".
class declaration_table {
 public:
  // With a `soname`, the functions and variables can be bound only in that library.
  declaration_table(std::span<const detail::listed_declaration> listed, const char* soname);

  // For a name that was left out, find(), type() and evaluate() return an error with the reason.
  result<const declaration&> find(std::string_view name) const;
  // The type of a function, variable, constant, typedef or tag. A tag is written as "struct tm".
  result<const ctype&> type(std::string_view name) const;
  result<const constant&> evaluate(std::string_view name) const;
  // Sorted by name. Includes the declarations that were left out.
  std::span<const declaration* const> all() const noexcept { return sorted_; }

 private:
  std::span<const declaration* const> sorted_;
  detail::arena* type_arena_;  // never released, since threads may use the table during exit
};

template <class Bindings>
const declaration_table& declarations_of() {
  const auto& all =
      Bindings::mortise_declarations::template mortise_list<detail::declaration_maker>;
  static const declaration_table table{all, Bindings::mortise_soname};
  return table;
}

}  // namespace MORTISE_NAMESPACE
