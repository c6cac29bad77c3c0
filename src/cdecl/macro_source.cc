#include "src/cdecl/macro_source.h"

#include <algorithm>

#include <mortise/base/impl/failure.h>

#include "src/cdecl/expansion_rules.h"
#include "src/cdecl/wrapper_build.h"
#include "src/cdecl/wrapper_types.h"

namespace MORTISE_NAMESPACE::detail {
namespace {

using argument_form = macro_argument::form;

constexpr std::string_view expansion_start = "mortise's expansion:";

// C only warns of these, and each would pass a wrong argument.
constexpr std::string_view macro_prelude = R"(
#pragma GCC diagnostic error "-Wimplicit-function-declaration"
#pragma GCC diagnostic error "-Wincompatible-pointer-types"
#pragma GCC diagnostic error "-Wint-conversion"
#ifndef __clang__
#pragma GCC diagnostic error "-Wdiscarded-qualifiers"
#endif
#define MORTISE_SAME __builtin_types_compatible_p
#define MORTISE_QUOTE(...) #__VA_ARGS__
#define MORTISE_EXPANSION_OF(...) MORTISE_QUOTE(__VA_ARGS__)
)";
// Refuses a macro that casts text to a character: C would give the address's low byte.
constexpr std::string_view prelude_for_arrays =
    "#pragma GCC diagnostic error \"-Wpointer-to-int-cast\"\n";

// The pieces of C that stand for one use of a macro.
struct macro_text {
  macro_text(const definition& macro, std::span<const macro_argument> all,
             std::uint64_t as_pointers) {
    // Wherever C defines the result for an int, 64 bits give the same, and overflow later.
    const bool widens =
        macro.is_plain_arithmetic && std::ranges::all_of(all, [](const macro_argument& each) {
          return each.parameter->is_arithmetic() && each.parameter->is_signed();
        });
    std::string given;
    for (std::size_t index = 0; index < all.size(); ++index) {
      const auto& [type, form] = all[index];
      const std::string name = concat(argument_prefix, index + 1);
      // So it is an error for the macro to change the argument, or to take its address.
      parameters +=
          concat(", register ", spell_in(*macro.source, type->canonical()), " const ", name);
      names += concat(", ", name);
      given += index == 0 ? "" : ", ";
      if (form == argument_form::elements) {
        given += concat("(*(", spell_in(*macro.source, type->element()), " (*)[])", name, ')');
      } else if (form == argument_form::object &&
                 (std::exchange(as_pointers, as_pointers >> 1) & 1) == 0) {
        given += concat("(*", name, ')');
      } else {
        given += widens && type->scalar() == scalar::signed_int ? concat("(__INT64_TYPE__)", name)
                                                                : name;
      }
    }
    use = macro.has_parameters ? concat(macro.name, '(', given, ')') : std::string{macro.name};
  }

  std::string only_parameters() const { return parameters.empty() ? "void" : parameters.substr(2); }
  // No pragma has any effect after this.
  std::string quoted_expansion() const {
    return concat(
        "#undef _Pragma\n#define _Pragma(text)\nMORTISE_EXPORT const char mortise_expansion[] = \"",
        expansion_start, "\" MORTISE_EXPANSION_OF(", use, ");\n");
  }

  std::string parameters;  // each after a comma
  std::string names;       // likewise
  std::string use;
};

// Makes each name stand for what its own wrapper exports.
std::string sharing_code(std::span<const definition* const> shared) {
  std::string code;
  for (const definition* const each : shared) {
    code +=
        concat("#ifdef ", each->name, "\n#error the static ", each->name,
               " is also a macro, so it cannot be shared\n#endif\n", exported_declaration(*each),
               ";\n#define ", each->name, ' ', exported_name(*each), '\n');
  }
  return code;
}

std::string calling_code(const definition& macro, const macro_text& text,
                         const macro_attempt& attempt) {
  std::string code =
      attempt.is_at_file_scope
          ? concat("static __typeof__((void)0, ", text.use, ") const mortise_constant = ", text.use,
                   ";\n#define MORTISE_USE ({ mortise_constant; })\n")
          : concat("#define MORTISE_USE ({ ", text.use, "; })\n");
  code += concat("static __inline__ void mortise_run(void *mortise_out, __SIZE_TYPE__ mortise_room",
                 text.parameters, R"() {
  __auto_type mortise_value = __builtin_choose_expr(MORTISE_SAME(__typeof__(MORTISE_USE), void),
                                                    (MORTISE_USE, 0), MORTISE_USE);
  if (sizeof mortise_value <= mortise_room)
    __builtin_memcpy(mortise_out, &mortise_value, sizeof mortise_value);
}
)");
  const std::pair<std::string_view, std::string_view> entries[] = {
      {entry_for(scalar_type<scalar::signed_long>()), "__UINT64_TYPE__"},
      {entry_for(scalar_type<scalar::float64>()), "double"},
      {entry_for(scalar_type<scalar::float32>()), "float"},
      {exact_entry, attempt.exact}};
  for (const auto& [entry, type] : entries) {
    if (type.empty()) continue;
    code += concat("MORTISE_EXPORT __attribute__((flatten)) ", type, ' ', entry, '(',
                   text.only_parameters(), ") {\n  ", type, R"( mortise_out;
  __builtin_memset((void *)&mortise_out, 0, sizeof mortise_out);
  mortise_run((void *)&mortise_out, sizeof mortise_out)",
                   text.names, ");\n  return mortise_out;\n}\n");
  }
  return concat(code, text.quoted_expansion(), "MORTISE_EXPORT const void *mortise_probe(",
                text.only_parameters(), ") {\n  typedef __typeof__(MORTISE_USE) mortise_type;",
                type_probe(*macro.source, attempt.exact), "}\n");
}

std::string initialising_code(const macro_text& text, std::string_view type, bool at_file_scope) {
  const std::string data = concat(type, " mortise_value = ", text.use, ";\n");
  return concat(at_file_scope ? "static " + data : "", "MORTISE_EXPORT void ", initialiser_entry,
                "(void *mortise_out", text.parameters, ") {\n", at_file_scope ? "" : data,
                "  __builtin_memcpy(mortise_out, &mortise_value, sizeof mortise_value);\n}\n",
                text.quoted_expansion());
}

}  // namespace

std::string macro_cache_key(const definition& macro, const wrapper_request& request) {
  const macro_text text{macro, request.arguments, 0};
  return concat(request.initialised != nullptr ? spell_in(*macro.source, *request.initialised) : "",
                '=', text.use, text.parameters);
}

std::string macro_source(const definition& macro, const wrapper_request& request,
                         const macro_attempt& attempt) {
  const macro_text text{macro, request.arguments, attempt.as_pointers};
  const bool has_array = std::ranges::count(request.arguments, argument_form::elements,
                                            &macro_argument::given_as) != 0;
  return concat(macro_prelude, has_array ? prelude_for_arrays : "", sharing_code(attempt.shared),
                request.initialised != nullptr
                    ? initialising_code(text, spell_in(*macro.source, *request.initialised),
                                        attempt.is_at_file_scope)
                    : calling_code(macro, text, attempt));
}

std::string_view entry_for(const ctype& returns) {
  if (returns.scalar() == scalar::float64) return "mortise_double";
  if (returns.scalar() == scalar::float32) return "mortise_float";
  const bool is_word = returns.is_integral() || returns.kind() == type_kind::pointer ||
                       returns.kind() == type_kind::void_type;
  return is_word && returns.size() <= 8 ? "mortise_word" : exact_entry;
}

std::string_view expansion_in(std::string_view wrapper_bytes) {
  const std::size_t mark = wrapper_bytes.find(expansion_start);
  if (mark == std::string_view::npos) return {};
  wrapper_bytes.remove_prefix(mark + expansion_start.size());
  return wrapper_bytes.substr(0, wrapper_bytes.find('\0'));
}

}  // namespace MORTISE_NAMESPACE::detail
