// The declarations of a generated header, with each function's steps folded for one host.
//
// A table is immutable and lasts until the program ends. Any thread may use it.
#pragma once

#include <span>
#include <string_view>

#include <mortise/call/folded_function.h>
#include <mortise/call/library.h>
#include <mortise/types/declaration_table.h>

namespace MORTISE_NAMESPACE {
namespace detail {

// Fills a generated list as declaration_maker does, and adds a thunk to each function.
template <host Host>
struct folding_maker : declaration_maker {
  struct listed {
    constexpr listed(const listed_declaration& plain, checked_thunk<Host> folded = nullptr) noexcept
        : name{plain.name}, thunk{folded} {}

    std::string_view name;
    checked_thunk<Host> thunk;
  };

  template <class T>
  static constexpr listed of_symbol(const char* name, const char* /*symbol*/ = nullptr,
                                    const char* /*traits*/ = nullptr) noexcept {
    if constexpr (c_function<T>) {
      return {{declaration_kind::function, name}, folded_thunk_for<Host, T>()};
    } else {
      return {{declaration_kind::variable, name}};
    }
  }
  template <auto* Function>
  static constexpr listed of_inline(const char* name, const char* /*traits*/ = nullptr) noexcept {
    return of_symbol<std::remove_pointer_t<decltype(Function)>>(name);
  }
};

}  // namespace detail

template <host Host>
class folded_table : public declaration_table {
  using listed = typename detail::folding_maker<Host>::listed;

 public:
  folded_table(const declaration_table& declared, std::span<const listed> thunks) noexcept
      : declaration_table{declared}, thunks_{thunks} {}

  // Binds the function of that name in `from`.
  result<basic_function<Host>> function(const library& from, std::string_view name) const {
    const result<const ctype&> signature = type(name);
    if (!signature) return signature.error();
    result<ref<detail::binding>> bound = from.bind(name, *signature, backend::automatic);
    if (!bound) return std::move(bound).error();
    for (const listed& entry : thunks_) {
      if (entry.name == name) return basic_function<Host>{*std::move(bound), entry.thunk};
    }
    return basic_function<Host>{*std::move(bound)};
  }

 private:
  std::span<const listed> thunks_;
};

template <class Bindings, host Host>
const folded_table<Host>& declarations_of() {
  const auto& all =
      Bindings::mortise_declarations::template mortise_list<detail::folding_maker<Host>>;
  static const folded_table<Host> table{declarations_of<Bindings>(), all};
  return table;
}

}  // namespace MORTISE_NAMESPACE
