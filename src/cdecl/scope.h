// The file scope behind a `declarations`: every name, what it is bound to, and the types' arena.
//
// Changes since begin_change() can be rolled back, memory and all, so that text with an error adds
// nothing.
// Callers hold `lock`.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include <mortise/cdecl/declarations.h>
#include <mortise/types/impl/factory.h>

#include "src/cdecl/keywords.h"

namespace MORTISE_NAMESPACE::detail {

struct definition;

// Immutable once bound: a redeclaration binds a new one.
struct entry : declaration {
  std::uint32_t change = 0;         // that made it; 0 for a built-in name, which any other replaces
  bool is_guess = false;            // set aside from text that did not parse, so it may be no name
  bool is_typedef = false;          // also if it was set aside
  bool needs_parentheses = false;   // a macro such as `1 + 2`, which C would splice in as text
  const entry* original = nullptr;  // what a macro renames
  const ctype* declared = nullptr;  // `type`, or a stand-in for a typedef or tag that was set aside

  bool is_compiled_macro() const noexcept {
    return kind == declaration_kind::macro || kind == declaration_kind::macro_value;
  }
};

bool have_same_value(const constant& a, const constant& b) noexcept;

// A reason's first line. Of a chain of things set aside for one another, only where it began.
std::string_view first_cause(std::string_view reason) noexcept;
inline constexpr std::string_view was_set_aside = " was set aside: ";

// An identifier, with its binding in each of C's name spaces.
struct symbol {
  std::string_view name;
  keyword word = keyword::none;
  bool is_recent_keyword = false;
  bool is_weak = false;  // by any declaration or #pragma, even in text that was then refused
  const entry* ordinary = nullptr;
  const entry* tag = nullptr;
  const entry* macro = nullptr;
};

class scope {
 public:
  explicit scope(target for_machine);

  static constexpr std::uint32_t hash_step(std::uint32_t hash, char letter) noexcept {
    return (hash ^ static_cast<unsigned char>(letter)) * 0x01000193;  // FNV-1a
  }
  static constexpr std::uint32_t first_hash = 0x811c9dc5;
  static std::uint32_t hash_of(std::string_view name) noexcept;

  symbol& intern(std::string_view name, std::uint32_t hash);
  symbol& intern(std::string_view name) { return intern(name, hash_of(name)); }

  // `binding` is one of `name`'s three.
  const entry& bind(const symbol& name, const entry*& binding, entry made);
  std::vector<const declaration*> all() const;
  // What a user means by the name: a macro first, as in C, unless it was set aside, or needs a
  // compiler where the other meaning does not. Null if the name is unbound.
  static const entry* meaning_of(const symbol& name) noexcept;

  // A question, such as type(), is no change, but it may allocate and so be rolled back too.
  void begin_question() noexcept;
  void begin_change() noexcept;
  // Keeps the change. One that bound and defined nothing gives its memory back.
  void end_change();
  std::uint32_t change() const noexcept { return change_; }
  // The current change may then replace what earlier ones bound.
  void allow_overriding() noexcept { first_firm_change_ = change_; }
  // Returns `earlier` if a new declaration must agree with it, and otherwise null.
  const entry* firm(const entry* earlier) const noexcept {
    return earlier != nullptr && earlier->change >= first_firm_change_ && !earlier->is_guess
               ? earlier
               : nullptr;
  }
  void note_definition(ctype& of_earlier_tag) { defined_.push_back(&of_earlier_tag); }
  // For a change that binds and defines nothing.
  void note_change() noexcept { has_other_change_ = true; }
  void roll_back();

  template <class T>
  T& keep(const T& item) {
    return type_arena->copy(std::span<const T>{&item, 1}).front();
  }
  const ctype& basic(scalar id) const noexcept { return *basics_[static_cast<std::size_t>(id)]; }
  // These share their results, as far as a small cache can.
  result<const ctype&> pointer_to(const ctype& pointee);
  const ctype& const_of(const ctype& type);
  result<const ctype&> array_of(const ctype& element, std::size_t length, bool has_length);
  result<const ctype&> function_of(const ctype& returns, std::span<const ctype* const> parameters,
                                   more_arguments more);

  // Why an incomplete type could not be defined. Else empty.
  std::string_view why_unusable(const ctype& type) const;

  const target machine;
  const arena::handle type_arena = arena::create();
  std::unordered_map<const ctype*, std::string_view> unusable_types;
  std::unordered_set<const ctype*> transparent_unions;
  // For each type that was defined inside a struct or union, that one. C++ scopes it there.
  std::unordered_map<const ctype*, const ctype*> enclosing_records;
  // By record and name.
  std::map<std::pair<const ctype*, std::string_view>, const constant*> member_constants;
  // The static functions and variables that the imports so far have defined.
  std::span<const definition* const> statics;
  // Earlier answers to type() and evaluate(), so that asking again takes no more memory.
  std::unordered_map<std::string, const ctype*> known_types;
  std::unordered_map<std::string, const constant*> known_values;
  std::mutex lock;

 private:
  struct slot {
    std::uint32_t hash;
    std::uint32_t number;  // in `symbols_`, from 1; 0 if the slot is free
  };
  struct binding_change {
    const symbol* name;
    const entry** slot;
    const entry* before;
  };
  struct derivation {
    const ctype* from;
    std::uintptr_t how;  // a length, or a hash of parameters
    const ctype* made;
  };

  // `fits` tells a type from others that are made of the same two things.
  template <class Fits, class Make>
  result<const ctype&> derive(const ctype& from, std::uintptr_t how, Fits fits, Make make);
  void grow_table();
  void forget_newest_symbol();

  std::pmr::vector<slot> table_{bulk_memory()};
  std::pmr::vector<symbol*> symbols_{bulk_memory()};
  std::pmr::vector<binding_change> history_{bulk_memory()};
  std::size_t builtin_history_ = 0;
  std::size_t history_before_change_ = 0;
  std::size_t symbols_before_change_ = 0;
  bump_memory::position memory_before_change_ = 0;
  std::vector<ctype*> defined_;
  bool has_other_change_ = false;
  std::uint32_t change_ = 0;
  std::uint32_t first_firm_change_ = 1;
  std::array<const ctype*, scalar_count> basics_{};
  std::array<derivation, 1024> derived_{};
};

// Declares size_t, va_list and the other names that need no header.
void declare_builtins(scope& names);

}  // namespace MORTISE_NAMESPACE::detail
