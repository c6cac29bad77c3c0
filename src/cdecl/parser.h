// A recursive-descent parser for C declarations. Each function has its production above it, in the
// file that the headings below name.
//
// The first failure is kept, and from then on the current token is `end`, so every loop stops and
// no caller need check. Only what changes the scope asks has_failed() first.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <mortise/base/impl/failure.h>

#include "src/cdecl/arithmetic.h"
#include "src/cdecl/lexer.h"

namespace MORTISE_NAMESPACE::detail {

struct source_builder;

class parser {
 public:
  // With `macros` and `source` the text is an imported header: what fails in it is set aside.
  parser(scope& names, std::string_view text, std::string_view file,
         std::vector<macro_directive>* macros = nullptr, source_builder* source = nullptr);

  // Each of these reads the whole text.
  result<void> read_declarations();
  result<const ctype&> read_type_name();
  // `needs_parentheses` is set unless the text is one operand.
  result<constant> read_constant(bool* needs_parentheses = nullptr);
  // The same, for what a macro expanded to, in which no name is a macro any more.
  result<constant> read_expansion(bool& needs_parentheses);

  // Whether read_declarations() set aside something that may be no C at all.
  bool has_skipped_bad_syntax() const noexcept { return has_skipped_bad_syntax_; }
  // The last function that read_declarations() declared or set aside, or null.
  const entry* last_function() const noexcept { return last_function_; }

 private:
  // Positions count from 1, as they are written, so 0 is none.
  struct function_attributes {
    void add(const function_attributes& more);
    bool operator==(const function_attributes&) const = default;

    uint128 nonnull_positions = 0;  // A compiler need not take more than 127 parameters.
    // From `access`: for each of the first pointers, the position of its length, or 0.
    std::array<std::uint8_t, 16> length_positions{};
    std::uint16_t format_position = 0;
    std::uint16_t sentinel = 0;  // from the end
    format_style format = format_style::none;
    bool has_all_nonnull = false;
    bool is_noreturn = false;
    bool returns_twice = false;
    bool is_microsoft = false;  // from `ms_abi`
  };

  struct attributes {
    function_attributes of_function{};
    std::size_t alignment = 0;
    std::size_t specified_alignment = 0;  // the part of it that came from _Alignas
    std::size_t vector_size = 0;
    std::string_view mode{};
    std::string_view unsupported{};  // the name of one that we cannot honour
    layout_rules rules = layout_rules::of_target;
    bool packed = false;
    bool is_transparent = false;
    bool is_big_endian = false;
    bool is_alignment_replaced =
        false;  // by a later attribute, where GCC and Clang part ways on a type
    bool is_overload = false;
    bool is_weak = false;
    bool copies_another = false;  // which matters to a type, but not to a function
  };

  enum class context : std::uint8_t { file, member, parameter, type_name };

  struct specifiers {
    const ctype* type = nullptr;
    ctype* nameless = nullptr;  // the struct, union or enum with no tag that these define
    attributes extra{};
    bool has_body = false;  // These define a struct, union or enum.
    bool is_typedef = false;
    bool is_static = false;
    bool is_inline = false;
    bool is_thread_local = false;
    bool is_constexpr = false;
  };

  // One step from a type to the next: `*`, `[n]` or `(parameters)`.
  struct derivation {
    type_kind kind;
    bool is_const = false;
    bool is_atomic = false;
    bool has_length = false;
    bool is_nonnull = false;  // by `_Nonnull`, or by `static` in an array
    more_arguments more = more_arguments::none;
    std::size_t number = 0;  // a pointer's alignment, an array's length, a count of parameters
    std::size_t first_parameter = 0;
    std::size_t length_parameter = parameter_traits::no_parameter;  // of an array
  };

  // Its steps and their parameters lie on the stacks below, from these places up.
  struct declarator {
    token at;  // its name, or where it starts if it has none
    symbol* name = nullptr;
    std::size_t first_step = 0;
    std::size_t first_parameter = 0;
    attributes extra{};
  };

  struct named_parameter {
    const symbol* name;
    const ctype* type;
    std::size_t place;  // in `parameter_types_`
  };

  // A #define in text that has not been through the preprocessor. As in cffi, it holds for all of
  // the text. It is read when it is first needed, since its value may use the text's declarations.
  struct text_macro : macro_directive {
    bool is_scanned = false;  // for the macros that it uses
    bool is_read = false;
  };
  struct text_macros {
    std::vector<text_macro> all;
    std::unordered_map<const symbol*, std::size_t> first_of;
  };

  // Counts one level of nesting while it lives.
  class nesting {
   public:
    explicit nesting(parser& owner);
    ~nesting() { --owner_.depth_; }

   private:
    parser& owner_;
  };

  // parser.cc: tokens, failures, and recovery.
  void advance() {
    if (!failure_) lexer_.next(current_);
  }
  bool is(token_kind kind) const noexcept { return current_.kind == kind; }
  bool is(char letter) const noexcept { return current_.kind == punctuator(letter); }
  template <class Kind>
  bool accept(Kind kind) {
    if (!is(kind)) return false;
    advance();
    return true;
  }
  void expect(char letter) {
    if (!accept(letter)) fail_expecting(concat('\'', letter, '\''));
  }
  token peek() const;
  // The keyword that the current token is, here.
  keyword word() const {
    if (!is(token_kind::identifier)) return keyword::none;
    return current_.name->is_recent_keyword ? recent_word() : current_.name->word;
  }
  keyword recent_word() const;
  bool is_name() const { return is(token_kind::identifier) && word() == keyword::none; }
  // Skips a bracket of any kind, with all that it holds.
  void skip_brackets();
  bool is_header() const noexcept { return source_ != nullptr; }
  bool has_failed() const noexcept { return failure_.has_value(); }
  template <class... Parts>
  void fail_at(const token& at, errc code, const Parts&... parts) {
    if (!failure_) stop(at, code, join_message({text_part{parts}...}));
  }
  void stop(const token& at, errc code, std::string_view message);
  void fail_expecting(std::string_view what);
  // The type; or, after failing with its error, `int`.
  const ctype& checked(const token& at, const result<const ctype&>& made);
  // Fails if the type was set aside, with that reason.
  void require_usable(const token& at, const ctype& type);
  result<void> finish();
  void set_aside_from(const token& start);
  void set_aside_tag(symbol& tag, std::string_view reason);
  void set_aside_unread_tag(keyword introducer, const token& name, std::string_view reason);
  static constexpr type_kind kind_introduced_by(keyword meaning) noexcept {
    return meaning == keyword::enum_word    ? type_kind::enumeration
           : meaning == keyword::union_word ? type_kind::union_type
                                            : type_kind::struct_type;
  }
  entry entry_at(const token& at, declaration_kind kind, const ctype* type) const;
  entry set_aside_entry(const token& at, std::string_view reason, bool is_typedef);

  // file_scope.cc
  void external_declaration();
  void static_assertion();
  std::string_view asm_label();
  bool initializer(const specifiers& given, const ctype& type, constant& value);
  void declare_typedef(const specifiers& given, const declarator& named, const ctype& type);
  void declare_object(const specifiers& given, const declarator& named, const ctype& type,
                      std::string_view label);
  // Empty if the function or variable can be used.
  std::string why_set_aside(const specifiers& given, const declarator& named) const;
  void declare_constant(const token& at, const constant& value, bool needs_parentheses = false);
  void fail_conflict(const token& at, const entry& earlier, std::string_view how);

  // definitions.cc
  const definition& begin_definition(const specifiers& given, const symbol& name,
                                     const ctype& type);
  // The body or the initialiser runs from `first` up to the current token.
  void end_definition(const declarator& named, const ctype& type, const token& first);

  // defines.cc
  void find_defines();
  // Declares the name as a constant, if the text has a #define of it that has not been read yet.
  void define_if_pending(const symbol& name);
  void define(text_macro& macro);

  // specifiers.cc
  bool starts_type(const token& first) const;
  specifiers declaration_specifiers(context where);
  const ctype* named_type(specifiers& found);
  const ctype& typeof_specifier();
  const ctype& atomic_of(const ctype& type);
  const ctype& type_name();

  // attributes.cc
  bool starts_attribute() const;
  void attribute_specifiers(attributes& found) {
    if (is(token_kind::identifier) || is('[')) read_attributes(found);
  }
  void read_attributes(attributes& found);
  void attribute(attributes& found, bool is_known_vendor, bool is_declspec);
  // For `[[...]]` where it is about a type, not the declaration.
  void type_attributes(attributes& found);
  void alignment_specifier(attributes& found);
  void require_one_alignment(const token& at, const ctype& type);
  std::size_t alignment_expression();
  const ctype& with_mode(const token& at, const ctype& type, std::string_view mode);
  void require_supported(const token& at, const attributes& found);

  static std::string_view without_underscores(std::string_view name);

  // function_traits.cc
  void function_attribute(function_attributes& found, std::string_view name);
  // Each of these gives the type itself if it adds nothing.
  const ctype& with_traits(const ctype& function, std::span<const parameter_traits> declared,
                           const function_attributes& given);
  const ctype& with_traits_of(const ctype& function, const ctype& other);
  const ctype& with_attributes(const token& at, const ctype& type,
                               const function_attributes& given);

  // declarators.cc
  declarator read_declarator(const specifiers& given, context where);
  void declarator_steps(declarator& found, context where);
  void pointer_step(declarator& found);
  void array_step();
  void parameter_list();
  void push_step(const derivation& step);
  // Builds the type, and pops the declarator's steps.
  void require_one_function(const ctype& base, const declarator& found);
  const ctype& apply(const specifiers& given, const declarator& found, context where);
  const ctype& as_parameter(const token& at, const ctype& type);

  // tagged.cc
  const ctype& tagged_specifier(specifiers& found);
  const entry& tag_entry(const token& name, type_kind kind);
  void record_body(ctype& record, attributes& own);
  void member_declaration();
  void member_constants();
  void add_member_constant(std::string_view name, const constant& value);
  void enum_body(ctype& enumeration, const ctype* fixed, attributes& own);
  const ctype& enum_storage(const token& at, std::span<const enumerator> all,
                            const attributes& own);

  // expressions.cc
  operand expression();
  operand conditional_expression(operand first);
  operand conditional_expression() { return conditional_expression(cast_expression()); }
  operand binary_expression(operand left, int weakest);
  operand cast_expression();
  operand size_expression();
  operand postfix_expression(operand base);
  operand member_of(const operand& record);
  operand element_of(const operand& array);
  operand primary_expression();
  operand named_operand();
  bool are_same_type(const token& at, const ctype& a, const ctype& b);
  operand builtin_call(const token& at);
  operand offsetof_expression();
  operand generic_selection();
  operand quoted_literal();
  operand as_integer(const token& at, operand given, std::string_view what);
  operand integer_constant(std::string_view what);
  // A count that cannot be negative.
  std::size_t count_of(const token& at, const operand& number, std::string_view what);
  constant to_constant(const token& at, operand given);

  scope& names_;
  lexer lexer_;
  arithmetic arithmetic_;
  token current_;
  token failed_at_;  // what was current then
  std::optional<error> failure_;
  source_builder* source_;  // null unless the text is an imported header
  bool is_query_ = false;   // for type() or evaluate(), which declare nothing
  bool is_expansion_ = false;
  bool has_skipped_bad_syntax_ = false;
  bool is_fatal_ = false;              // the failure ends even a header
  const char* conflict_at_ = nullptr;  // the name that a failure with errc::conflict is about
  std::size_t depth_ = 0;
  std::size_t parameter_lists_ = 0;  // that are open
  const entry* last_function_ = nullptr;
  const ctype* open_record_ = nullptr;  // whose members are being read

  std::string_view text_;
  std::string_view first_file_;
  text_macros defines_;

  // Stacks, shared by all levels so that a declaration allocates nothing of its own.
  std::vector<derivation> steps_;
  std::vector<const ctype*> parameter_types_;
  std::vector<parameter_traits> parameter_traits_;  // one for each of those
  std::vector<parameter_traits> merged_parameters_;
  std::vector<named_parameter> parameters_;
  std::vector<member_spec> members_;
  std::vector<symbol*> open_tags_;
};

}  // namespace MORTISE_NAMESPACE::detail
