// What an import keeps, so that wrappers can be built later; see <mortise/types/header_item.h>.
//
// All of it is in the arena of the types, so it outlives the `declarations`. It is immutable once
// the import has ended.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <mortise/types/header_item.h>

#include "src/cdecl/c_compiler.h"
#include "src/cdecl/scope.h"

namespace MORTISE_NAMESPACE::detail {

// A hash of a file's size and time of change, or 0 if there is no such file.
std::uint64_t stamp_of(const std::string& path);

struct stamped_file {
  std::string_view path;
  std::uint64_t stamp;
};

// A type that the headers can name.
struct spelled_type {
  std::string_view spelling;
  const ctype* type;
};

struct header_source {
  std::span<const std::string_view> command{};
  std::string_view directory{};  // in which the command ran
  std::string_view include_lines{};
  std::uint64_t digest = 0;  // of the preprocessor's output, which has the compiler's version too
  bool is_optimised = false;
  std::span<const stamped_file> files{};
  // C's basic types, every struct and union, and the typedefs of arrays and function types.
  std::span<const spelled_type> types{};
  // Every static definition, also those of earlier imports.
  std::span<const definition* const> statics{};

  // Null if there is none.
  const definition* static_named(std::string_view name) const noexcept;
};

result<wrapper> build_wrapper(const header_item& item, const wrapper_request& request);

struct definition : header_item {
  definition(form of_kind, std::string_view named, const header_source& from)
      : header_item{&build_wrapper, of_kind}, name{named}, source{&from} {}

  std::string_view name;
  const header_source* source;
  std::uint64_t text_hash = 0;  // to tell whether another import defines the name in the same way

  // These are for a function or a variable.
  const ctype* type = nullptr;
  std::span<const symbol* const> uses{};  // the functions and variables that its definition names
  bool is_defined = false;
  bool is_thread_local = false;
  // It is or uses something of which there must be only one: a static variable, or a function whose
  // address is taken. So all such definitions of one import are in one wrapper.
  bool is_shared = false;
  bool has_state = false;  // One of those variables may change.
  bool has_state_of_other_import = false;

  // These are for a macro.
  bool has_parameters = false;
  bool is_plain_arithmetic = false;  // on nothing but its parameters and signed numbers
  std::string_view literal_type{};   // of a compound literal, as the header writes it
};

// Null unless the name needs, or may need, a wrapper.
inline const definition* definition_in(const declaration& declared) noexcept {
  const symbol_rename* const rename =
      declared.type != nullptr ? data_of(*declared.type).rename : nullptr;
  return rename != nullptr ? static_cast<const definition*>(rename->item) : nullptr;
}

// Null unless the header defines the function or variable as `static`, so no library exports it.
inline const definition* static_definition_in(const declaration& declared) noexcept {
  const definition* const defined = definition_in(declared);
  const bool is_static = defined != nullptr && defined->kind == header_item::form::static_object;
  return is_static ? defined : nullptr;
}

// The functions and variables that a definition names, directly or through other definitions.
std::vector<const entry*> all_used_by(const definition& user);

// Collects a header_source while its headers are read.
struct source_builder {
  source_builder(scope& into, const c_compiler& compiler, std::string_view include_lines,
                 std::string_view preprocessed);
  // Call this after the declarations have been read.
  void finish();

  scope& names;
  header_source& source;
  std::vector<definition*> definitions;
  std::vector<const symbol*> typedefs;
};

// Whether the file is one of a compiler's own headers of intrinsics, such as immintrin.h.
bool declares_intrinsics(std::string_view file);
inline constexpr std::string_view intrinsic_reason =
    "it is an intrinsic of the compiler, which stands for an instruction and not for a function";

}  // namespace MORTISE_NAMESPACE::detail
