// A set of C declarations: types, functions, variables and constants, by name.
//
// What it gives out by reference lives as long as it does, also after more is added. A type_ref,
// cdata or function keeps its types alive beyond that.
//
// Any number of threads may call the const members at once. Adding can complete a struct that was
// only declared, so it must not race with any use of these declarations or their types.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <mortise/base/result.h>
#include <mortise/types/ctype.h>
#include <mortise/types/declaration.h>

namespace MORTISE_NAMESPACE {
namespace detail {
class scope;
}  // namespace detail

inline constexpr std::size_t max_declaration_text = std::size_t{64} << 20;

struct import_options {
  std::vector<std::string> include_directories{};
  std::vector<std::string> definitions{};  // "NAME" or "NAME=VALUE"
  // The compiler and its flags. If empty: the words of $CC, or else the target's usual compiler.
  std::vector<std::string> compiler{};
};

// What one `$` stands for in LuaJIT's syntax: a type if there is one, else a name, else a number.
struct text_parameter {
  const ctype* type = nullptr;
  std::string_view name{};
  std::int64_t number = 0;
};

class declarations {
 public:
  // Empty, but for size_t, uint32_t, va_list and their kin.
  explicit declarations(target machine = target::native);
  declarations(declarations&& other) noexcept : scope_{std::exchange(other.scope_, nullptr)} {}
  declarations& operator=(declarations other) noexcept {
    std::swap(scope_, other.scope_);
    return *this;
  }
  ~declarations();

  // These two are add() and add_headers() on a new set.
  static result<declarations> parse(std::string_view text, target machine = target::native);
  static result<declarations> import(std::string_view header, const import_options& options = {});

  // Reads C text, with no preprocessor but for `#define NAME CONSTANT`. `file` is its name in
  // messages. A failure adds nothing. With `overrides`, the text may give an earlier function,
  // variable, typedef or constant another meaning.
  result<void> add(std::string_view text, std::string_view file = "<text>", bool overrides = false);
  // The same, for text that ends by declaring a function. Gives that function.
  result<const declaration&> add_prototype(std::string_view text,
                                           std::string_view file = "<text>") &;
  // Reads headers, as one source file that includes each in turn, through the C preprocessor.
  // Each is a path, or a name such as "sys/stat.h". What cannot be used in them is set aside.
  result<void> add_headers(const std::vector<std::string>& headers,
                           const import_options& options = {});

  // Translates LuaJIT's additions to C into text for add() or type(): `[?]`, `complex`, `$`, and
  // `static const` inside a struct. A type among the parameters must come from this set, or be
  // derived from one that does.
  result<std::string> from_luajit(std::string_view text,
                                  std::span<const text_parameter> parameters = {});

  // The type of a function, variable or constant, or any type name: "struct tm", "int[4]".
  result<const ctype&> type(std::string_view name) const&;
  // A name that was set aside gives its reason, here and in the others.
  result<const declaration&> find(std::string_view name) const&;
  // A constant's name, or any constant expression: "O_RDWR | O_CREAT".
  result<const constant&> evaluate(std::string_view expression) const&;
  // An enumerator or a static constant that was declared inside the struct, or null.
  const constant* member_constant(const ctype& record, std::string_view name) const&;
  // In the order in which they were first named, with those that were set aside.
  std::vector<const declaration*> all() const&;

  void type(std::string_view) const&& = delete;
  void find(std::string_view) const&& = delete;
  void evaluate(std::string_view) const&& = delete;
  void all() const&& = delete;

 private:
  detail::scope* scope_;  // owned
};

}  // namespace MORTISE_NAMESPACE
