#include "src/cli/bind/table.h"

#include <mortise/base/impl/failure.h>
#include <mortise/types/impl/traits_text.h>

#include "src/cdecl/header_source.h"
#include "src/cli/bind/literals.h"

namespace MORTISE_NAMESPACE::cli {
namespace {

using detail::concat;
using detail::entry;

// The parser's reason, without the files that it names, which differ between machines.
std::string_view without_places(std::string_view reason) {
  reason = detail::first_cause(reason);
  std::size_t start = 0;
  for (std::size_t at = 1; (at = reason.find(": ", at)) != std::string_view::npos; ++at) {
    const std::size_t before_digits = reason.find_last_not_of("0123456789", at - 1);
    if (before_digits < at - 1 && reason[before_digits] == ':') start = at + 2;
  }
  return reason.substr(start);
}

bool is_gcc_only(const ctype& type) {
  if (type.kind() == type_kind::pointer) return is_gcc_only(type.element());
  return type.scalar() == scalar::float128 || type.scalar() == scalar::complex_float128;
}

bool uses_ms_abi(const ctype& type) {
  if (type.kind() == type_kind::pointer || type.has_elements()) return uses_ms_abi(type.element());
  return type.convention() == calling_convention::microsoft;
}

std::string same_size(std::string_view written, const ctype& type) {
  return type.size() == 0 ? "" : concat(" && sizeof(", written, ") == ", type.size());
}

}  // namespace

binding_table::binding_table(const selection& chosen, const header_survey& survey, cxx_probe& probe,
                             const stub_file* stubs)
    : chosen_{chosen}, survey_{survey}, probe_{probe}, stubs_{stubs} {
  for (const chosen_type& type : chosen.types()) {
    for (const enumerator& constant : type.type->enumerators())
      enumerators_[constant.name] = qualified_name(type, constant);
  }
  for (const entry* next : chosen.declarations()) {
    if (next->kind != declaration_kind::set_aside && next->original == nullptr) claim(*next);
  }
}

void binding_table::claim(const entry& next) {
  std::string text{next.name};
  std::string condition;
  bool means_macro = false;
  if (next.kind == declaration_kind::constant) {
    const macro_kind macro = survey_.macro(next.name);
    means_macro = macro == macro_kind::other;
    const auto qualified = enumerators_.find(next.name);
    if (!means_macro && qualified != enumerators_.end()) text = qualified->second;
    condition = cxx_probe::has_value(text, *next.value);
  } else if (next.kind == declaration_kind::function) {
    text = concat("decltype(::", text, ')');
    condition = concat("std::is_function_v<", text, '>');
  } else if (next.kind == declaration_kind::variable) {
    text = concat("decltype(::", text, ')');
    condition = concat("std::is_object_v<", text, '>', same_size(text, *next.type));
  } else {
    const chosen_type* const described = chosen_.find(*next.type);
    if (next.kind == declaration_kind::tag && described != nullptr) text = described->spelling;
    condition = concat("!std::is_reference_v<", text, '>', same_size(text, *next.type));
  }
  const std::string names = means_macro ? "" : text;
  expressions_[&next] = {text, names, probe_.add(condition, names)};
}

bool binding_table::claim_c_forms() {
  bool has_claimed = false;
  for (const entry* next : chosen_.declarations()) {
    const auto written = expressions_.find(next);
    if (written == expressions_.end() || detail::static_definition_in(*next) != nullptr) continue;
    if (probe_.holds(written->second.is_valid) && !is_best_in_c_form(*next)) continue;
    const std::string type = next->type->name();
    if (next->kind == declaration_kind::function) {
      const std::string signature =
          next->type->is_unprototyped() ? next->type->element().declaration("(...)") : type;
      written->second = {signature, signature,
                         probe_.add(concat("std::is_function_v<", signature, "> && ",
                                           cxx_probe::is_identifier(next->name)),
                                    concat(signature, ' ', next->name))};
    } else if (next->kind == declaration_kind::constant) {
      const bool has_name = next->value->kind == constant_kind::pointer;
      const std::string text =
          has_name ? concat("static_cast<", type, ">(nullptr)") : literal_of(*next->value);
      const std::string names = has_name ? type : "";
      written->second = {text, names, probe_.add(cxx_probe::has_value(text, *next->value), names)};
    } else {
      continue;
    }
    has_claimed = true;
  }
  return has_claimed;
}

// A deprecated macro warns wherever it is used, C++ takes `f()` for `f(void)`, and the C library
// declares its private names for symbols to some compilers only.
bool binding_table::is_best_in_c_form(const entry& next) const {
  return next.kind == declaration_kind::constant
             ? survey_.may_warn(next.name)
             : next.type->is_unprototyped() ||
                   (next.name.starts_with("__") && next.symbol != next.name);
}

// An inline function is compiled into the program, which does not link the library.
std::string binding_table::why_not_linkable(const detail::definition& inline_function) const {
  if (!inline_function.is_defined) return "the header does not define it";
  for (const entry* const used : detail::all_used_by(inline_function)) {
    if (const detail::definition* const defined = detail::static_definition_in(*used)) {
      if (!defined->is_defined) return concat("the header does not define ", used->name);
    } else if (survey_.is_own(used->file) &&
               (stubs_ == nullptr || !stubs_->defines(used->symbol))) {
      return concat("it is inline, and uses the library's ", used->name,
                    stubs_ == nullptr && used->kind == declaration_kind::function
                        ? ", so it needs --stubs"
                        : ", which has no stub");
    }
  }
  return {};
}

std::string binding_table::why_left_out(const entry& next, const descriptions& types) const {
  if (next.kind == declaration_kind::set_aside) {
    const macro_kind macro = survey_.macro(next.name);
    const bool is_macro =
        next.original == nullptr && next.reason.find("the macro '") != std::string::npos;
    if (!is_macro) return std::string{without_places(next.reason)};
    return macro == macro_kind::function_like ? "it is a function-like macro"
                                              : "it is a macro with no constant value";
  }
  if (next.value != nullptr && next.value->kind == constant_kind::string &&
      next.type->has_elements() && next.type->element().size() != 1)
    return "it is a wide string";
  if (const detail::definition* const defined = detail::static_definition_in(next)) {
    if (next.kind != declaration_kind::function) return "it is a static variable";
    if (std::string reason = why_not_linkable(*defined); !reason.empty()) return reason;
  }
  std::vector<const ctype*> by_value{next.type};
  if (next.kind == declaration_kind::function) {
    by_value.assign(next.type->parameters().begin(), next.type->parameters().end());
    by_value.push_back(&next.type->element());
  }
  for (const ctype* type : by_value) {
    if (uses_ms_abi(*type) || uses_ms_abi(*next.type))
      return "it uses ms_abi, which only run-time declarations can describe";
    if (is_gcc_only(*type)) return "Clang's C++ has no _Float128";
    const std::string_view reason = types.why_unusable(type->item());
    if (!reason.empty())
      return concat("it needs ", type->item().canonical().name(), ", and ", reason);
  }
  const auto written = expressions_.find(next.original != nullptr ? next.original : &next);
  if (written != expressions_.end() && probe_.holds(written->second.is_valid)) return {};
  return next.kind == declaration_kind::constant ? "C++ cannot write its value"
                                                 : "C++ does not see it as C does";
}

void binding_table::settle(const descriptions& types, omissions left_out) {
  for (const entry* next : chosen_.declarations()) {
    // Include guards and the like declare nothing.
    const bool is_flag = survey_.macro(next->name) == macro_kind::empty;
    if (left_out.contains(next->name) || (is_flag && next->type == nullptr)) continue;
    if (std::string reason = why_left_out(*next, types); !reason.empty()) {
      left_out[std::string{next->name}] = std::move(reason);
    } else {
      add_lines(*next, expressions_.at(next->original != nullptr ? next->original : next));
    }
  }
  if (!left_out.empty()) listed_ += "\n      // What was left out, and why.\n";
  for (const auto& [name, reason] : left_out)
    listed_ += concat("      mortise_entry::left_out(", string_literal(name), ", ",
                      string_literal(reason), "),\n");
}

void binding_table::add_lines(const entry& next, const expression& written) {
  const std::string name = string_literal(next.name);
  std::string call;
  if (next.kind == declaration_kind::constant && next.value->kind == constant_kind::pointer) {
    call = concat("template of_pointer<decltype(", written.text, ")>(", name, ", ",
                  static_cast<std::uint64_t>(next.value->integer), "U)");
  } else if (next.kind == declaration_kind::constant) {
    call = concat(next.value->kind == constant_kind::string ? "of_text(" : "of_number(", name, ", ",
                  written.text, ')');
  } else if (next.kind == declaration_kind::tag) {
    call = concat("template of_tag<", written.text, ">(", name, ')');
  } else if (next.kind == declaration_kind::type_name) {
    const bool is_realigned = next.type->alignment() != next.type->canonical().alignment();
    call = concat("template of_type<", written.text,
                  is_realigned ? concat(", alignof(", written.text, ')') : "", ">(", name, ')');
  } else if (const detail::definition* const defined = detail::static_definition_in(next)) {
    const std::string traits = detail::text_of(next.type->traits());
    call = concat("template of_inline<&::", defined->name, ">(", name,
                  traits.empty() ? "" : ", " + string_literal(traits), ')');
  } else {
    const std::string traits = detail::text_of(next.type->traits());
    const std::string symbol = next.symbol != next.name ? string_literal(next.symbol) : "nullptr";
    call = concat("template of_symbol<", written.text, ">(", name,
                  !traits.empty()            ? concat(", ", symbol, ", ", string_literal(traits))
                  : next.symbol != next.name ? ", " + symbol
                                             : "",
                  ')');
    // The compiler turns a macro's name into that of the member that it stands for.
    if (next.original == nullptr) {
      const char* const kind = next.kind == declaration_kind::function ? "function" : "variable";
      members_ += survey_.shielded(concat(written.names, ' ', next.name),
                                   concat("  union { mortise::library_", kind, '<', written.text,
                                          "> ", next.name, "; };\n"));
      symbol_names_ += concat("\n      ", string_literal(concat(next.symbol, '\0')));
      ++symbol_count_;
    }
  }
  listed_ += survey_.shielded(written.names, concat("      mortise_entry::", call, ",\n"));
}

// The list stands outside the table, whose members would hide the header's names from its macros.
std::string binding_table::write(std::string_view table_name, std::string_view soname) const {
  // C++ has no empty arrays.
  const std::string nothing =
      "      mortise_entry::left_out(\"\", \"the header declares nothing\"),\n";
  std::string text = concat("struct ", table_name, "_declarations;\n\n");
  if (has_symbols())
    text +=
        concat("// To open a library: ", table_name,
               soname.empty() ? " table{mortise::library::open(NAME).value()};\n" : " table;\n");
  text += concat("struct ", table_name, " {\n  using mortise_declarations = ", table_name,
                 "_declarations;\n  static constexpr const char* mortise_soname = ",
                 soname.empty() ? "nullptr" : string_literal(soname), ";\n");
  if (has_symbols() && !soname.empty())
    text += concat("  ", table_name, "() : ", table_name,
                   "{mortise_detail::mortise_open(mortise_soname)} {}\n");
  if (has_symbols())
    text += concat("  MORTISE_DETAIL_TABLE(", table_name, ", ", symbol_count_, ',', symbol_names_,
                   ");\n\n", members_);
  return concat(
      text, "};\n\n// For a virtual machine: mortise::declarations_of<", table_name, ">()\nstruct ",
      table_name, "_declarations {\n  template <class mortise_entry>\n",
      survey_.shielded("listed",
                       "  static constexpr typename mortise_entry::listed mortise_list[] = {\n"),
      listed_.empty() ? nothing : listed_, "  };\n};\n");
}

}  // namespace MORTISE_NAMESPACE::cli
