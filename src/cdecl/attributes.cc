// Attributes and alignment specifiers. Most say nothing of layout or calls, and are skipped.
#include <algorithm>
#include <charconv>

#include "src/cdecl/parser.h"

namespace MORTISE_NAMESPACE::detail {
namespace {

constexpr std::size_t biggest_alignment = 16;  // `aligned`, with no number, on every target

// These change a type or a calling convention in ways that we do not follow.
constexpr std::string_view unsupported_attributes[] = {"aarch64_sve_pcs",
                                                       "aarch64_vector_pcs",
                                                       "address_space",
                                                       "arm_sve_vector_bits",
                                                       "ext_vector_type",
                                                       "hardbool",
                                                       "intel_ocl_bicc",
                                                       "interrupt",
                                                       "matrix_type",
                                                       "neon_polyvector_type",
                                                       "neon_vector_type",
                                                       "no_callee_saved_registers",
                                                       "no_caller_saved_registers",
                                                       "overloadable",
                                                       "pass_dynamic_object_size",
                                                       "pass_object_size",
                                                       "preserve_all",
                                                       "preserve_most",
                                                       "preserve_none",
                                                       "randomize_layout",
                                                       "regcall",
                                                       "swiftasynccall",
                                                       "swiftcall",
                                                       "vectorcall"};

}  // namespace

std::string_view parser::without_underscores(std::string_view name) {
  const bool is_wrapped = name.size() > 4 && name.starts_with("__") && name.ends_with("__");
  return is_wrapped ? name.substr(2, name.size() - 4) : name;
}

bool parser::starts_attribute() const {
  return word() == keyword::attribute || word() == keyword::declspec ||
         (is('[') && peek().kind == punctuator('['));
}

// attributes: ("__attribute__" "((" list "))" | "[[" list "]]" | "__declspec" "(" attribute* ")")*
void parser::read_attributes(attributes& found) {
  while (starts_attribute()) {
    const bool is_standard = is('[');
    const bool is_declspec = word() == keyword::declspec;
    const char close = is_standard ? ']' : ')';
    if (!is_standard) advance();
    expect(is_standard ? '[' : '(');
    if (!is_declspec) expect(is_standard ? '[' : '(');
    while (accept(',') || is(token_kind::identifier)) {
      bool is_known_vendor = !is_standard;
      if (is_standard && is(token_kind::identifier) && peek().kind == token_kind::scope_operator) {
        const std::string_view vendor = without_underscores(current_.text);
        is_known_vendor = vendor == "gnu";
        advance();
        advance();
      }
      if (is(token_kind::identifier)) attribute(found, is_known_vendor, is_declspec);
    }
    expect(close);
    if (!is_declspec) expect(close);
  }
}

void parser::type_attributes(attributes& found) {
  const token start = current_;
  attributes own;
  read_attributes(own);
  if (own.alignment != 0 || own.packed || own.vector_size != 0 || !own.mode.empty() ||
      own.is_big_endian) {
    fail_at(start, errc::unsupported,
            "an attribute that changes a type is not supported here; put it after the name");
  }
  if (!own.unsupported.empty()) found.unsupported = own.unsupported;
  found.is_weak |= own.is_weak;
  found.of_function.add(own.of_function);
}

// attribute: name ("(" arguments ")")?
void parser::attribute(attributes& found, bool is_known_vendor, bool is_declspec) {
  const std::string_view spelled = without_underscores(current_.name->name);
  const std::string_view name = is_known_vendor ? spelled : std::string_view{};
  advance();
  if (name == (is_declspec ? "align" : "aligned")) {
    const bool has_number = accept('(') && !accept(')');
    const std::size_t asked = has_number ? alignment_expression() : biggest_alignment;
    found.is_alignment_replaced |= asked < found.alignment;
    found.alignment = larger(found.alignment, asked);
    if (has_number) expect(')');
    return;
  }
  if (name == "vector_size" || name == "mode" || name == "scalar_storage_order") {
    expect('(');
    const token start = current_;
    found.is_alignment_replaced |= found.alignment != 0 && name != "scalar_storage_order";
    if (name == "vector_size") {
      found.vector_size = count_of(start, conditional_expression(), "a vector's size");
      if (found.vector_size == 0) fail_at(start, errc::invalid_type, "a vector cannot be empty");
    } else if (name == "scalar_storage_order") {
      const std::string_view order = quoted_literal().string;
      found.is_big_endian = order == "big-endian";
      if (!found.is_big_endian && order != "little-endian")
        fail_at(start, errc::syntax_error, R"(the order is "big-endian" or "little-endian")");
    } else if (is(token_kind::identifier)) {
      found.mode = without_underscores(current_.name->name);
      advance();
    }
    return expect(')');
  }
  found.packed |= name == "packed";
  found.is_transparent |= name == "transparent_union";
  found.is_overload |= spelled == "overloadable";
  found.is_weak |= name == "weak" || name == "weak_import";
  found.copies_another |= name == "copy";
  const target_facts facts = facts_of(names_.machine);
  if (name == "ms_struct" && facts.rules != layout_rules::mingw)
    found.rules = layout_rules::microsoft;
  if (name == "gcc_struct") found.rules = layout_rules::gcc;
  if (name == "gcc_struct" && facts.rules == layout_rules::microsoft) found.unsupported = name;
  const bool is_windows = facts.system == system_kind::windows;
  if (spelled == "ms_abi" && !is_windows) found.of_function.is_microsoft = true;
  if (is_windows ? spelled == "sysv_abi"
                 : spelled == "ms_abi" && facts.processor != processor_kind::x86_64)
    found.unsupported = spelled;
  // Whoever's it is: Clang has these under its own name too.
  if (std::ranges::find(unsupported_attributes, spelled) != std::end(unsupported_attributes))
    found.unsupported = spelled;
  if (is_known_vendor || spelled == "noreturn" || spelled == "_Noreturn")
    function_attribute(found.of_function, spelled);
  if (is('(')) skip_brackets();
}

// alignas: "_Alignas" "(" (type-name | constant-expression) ")"
void parser::alignment_specifier(attributes& found) {
  const nesting level{*this};
  advance();
  expect('(');
  const token start = current_;
  if (starts_type(start)) {
    const ctype& type = type_name();
    if (!type.item().is_complete())
      fail_at(start, errc::incomplete_type, "the alignment of ", type.name(), " is not known");
    require_one_alignment(start, type);
    found.specified_alignment = larger(found.specified_alignment, type.alignment());
  } else {
    found.specified_alignment = larger(found.specified_alignment, alignment_expression());
  }
  found.alignment = larger(found.alignment, found.specified_alignment);
  expect(')');
}

void parser::require_one_alignment(const token& at, const ctype& type) {
  const bool is_wide_vector = type.has_elements() && type.alignment() > biggest_alignment &&
                              required_alignment(type) == 0 && type.item().is_arithmetic();
  if (is_wide_vector)
    fail_at(at, errc::unsupported,
            "the least alignment of a wide vector depends on the compiler's flags");
}

std::size_t parser::alignment_expression() {
  const nesting level{*this};
  const token start = current_;
  const std::size_t alignment = count_of(start, conditional_expression(), "an alignment");
  if (is_valid_alignment(alignment)) return alignment;
  fail_at(start, errc::invalid_type, "an alignment must be a power of two, at most 2^28");
  return 0;
}

// GCC's machine modes name a type by its kind and size.
const ctype& parser::with_mode(const token& at, const ctype& type, std::string_view mode) {
  using enum scalar;
  if (std::size_t count = 0; mode.starts_with('V')) {  // V4SF is a vector of four SF.
    const char* const rest = std::from_chars(mode.begin() + 1, mode.end(), count).ptr;
    if (count != 0 && count <= 1024 && rest != mode.end() && *rest != 'V') {
      const ctype& element = with_mode(at, type, {rest, mode.end()});
      return checked(at, make_vector(*names_.type_arena, element, count * element.size()));
    }
  }
  const target_facts facts = facts_of(names_.machine);
  const bool is_word = mode == "word" || mode == "pointer" || mode == "unwind_word";
  const std::size_t size = is_word                          ? facts.pointer_size
                           : mode == "QI" || mode == "byte" ? 1
                           : mode == "HI"                   ? 2
                           : mode == "SI"                   ? 4
                           : mode == "DI"                   ? 8
                           : mode == "TI"                   ? 16
                                                            : 0;
  if (type.kind() == type_kind::pointer && size == type.size()) return type;
  scalar id = none;
  if (type.is_integral() && size != 0) {
    id = size == 1              ? signed_char
         : size == 2            ? signed_short
         : size == 4            ? signed_int
         : size == 16           ? signed_int128
         : facts.long_size == 8 ? signed_long
                                : signed_long_long;
    if (!type.is_signed()) id = unsigned_form(id);
  } else if (mode.size() == 2 && mode[1] == (type.kind() == type_kind::complex ? 'C' : 'F') &&
             !type.is_integral() && type.is_arithmetic()) {
    const scalar quad = facts.long_double_is_quad ? long_double : float128;
    id = mode[0] == 'H'   ? float16
         : mode[0] == 'S' ? float32
         : mode[0] == 'D' ? float64
         : mode[0] == 'X' ? long_double
         : mode[0] == 'T' ? quad
                          : none;
    if (id != none && mode[1] == 'C') id = complex_of(id);
  }
  if (id == none) {
    fail_at(at, errc::unsupported, "the mode '", mode, "' is not supported on ", type.name());
    return type;
  }
  return type.is_const() ? names_.const_of(names_.basic(id)) : names_.basic(id);
}

void parser::require_supported(const token& at, const attributes& found) {
  const std::string_view name = found.copies_another ? "copy" : found.unsupported;
  if (!name.empty()) fail_at(at, errc::unsupported, "the attribute '", name, "' is not supported");
}

}  // namespace MORTISE_NAMESPACE::detail
