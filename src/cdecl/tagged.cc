// Structs, unions and enums. Every tag has file scope, also one first named in a prototype.
#include <algorithm>

#include <mortise/types/bits.h>
#include <mortise/types/compare.h>

#include "src/cdecl/luajit_syntax.h"
#include "src/cdecl/parser.h"

namespace MORTISE_NAMESPACE::detail {
namespace {

// GCC's ms_struct is Microsoft's layout only where no other attribute has a say.
bool is_plain_microsoft(const layout_options& options, std::span<const member_spec> members) {
  return facts_of(options.target).processor == processor_kind::x86_64 && !options.packed &&
         options.pack <= 8 && std::ranges::none_of(members, [&](const member_spec& member) {
           return member.options.packed || member.options.alignment != 0 ||
                  required_alignment(*member.type) != 0 ||
                  (options.is_union && member.is_bit_field);
         });
}

// What compatible() leaves out, but a second definition must also repeat.
bool has_same_padding(const ctype& a, const ctype& b) {
  return std::ranges::equal(a.members(), b.members(), [](const field_info& x, const field_info& y) {
    return x.name == y.name && x.bit_offset == y.bit_offset && x.bit_width == y.bit_width;
  });
}

}  // namespace

const entry& parser::tag_entry(const token& name, type_kind kind) {
  symbol& tag = *name.name;
  if (tag.tag != nullptr) {
    if (tag.tag->declared->kind() != kind)
      fail_conflict(name, *tag.tag, "that is another kind of tag");
    return *tag.tag;
  }
  entry made = entry_at(name, declaration_kind::tag,
                        &declare_tagged(*names_.type_arena, kind, tag.name, names_.machine));
  made.name = made.type->declared_name();
  if (is_query_) fail_at(name, errc::not_found, "'", made.name, "' is not declared");
  return has_failed() ? names_.keep(made) : names_.bind(tag, tag.tag, made);
}

// tagged-specifier: ("struct" | "union" | "enum") attributes? name? (":" type)? body? attributes?
const ctype& parser::tagged_specifier(specifiers& found) {
  const type_kind kind = kind_introduced_by(word());
  attributes own;
  advance();
  attribute_specifiers(own);
  const token name = current_;
  const bool has_tag = is_name();
  if (has_tag) advance();
  const ctype* fixed = nullptr;
  if (kind == type_kind::enumeration && is(':') && starts_type(peek())) {
    const nesting level{*this};
    advance();
    fixed = declaration_specifiers(context::type_name).type;
  }
  if (!has_tag && !is('{')) fail_expecting("a tag or '{'");
  if (has_tag && is('{') && is_query_)
    fail_at(name, errc::invalid_argument, "a tag cannot be defined here");
  const entry* const known = has_tag ? &tag_entry(name, kind) : nullptr;
  if (has_failed()) return names_.basic(scalar::signed_int);

  // The scope made every tag's type, so it may complete them.
  ctype* type = has_tag ? const_cast<ctype*>(known->declared) : nullptr;
  const bool is_earlier = has_tag && known->change != names_.change();
  if (!is('{')) {
    if (fixed != nullptr && !type->is_complete()) {
      if (is_earlier) names_.note_definition(*type);
      if (auto done = define_enum(*type, *fixed, {}); !done)
        fail_at(name, done.error().code(), done.error().message());
    }
    return *type;
  }
  if (has_tag && std::ranges::find(open_tags_, name.name) != open_tags_.end()) {
    fail_at(name, errc::invalid_type, known->name, " is defined inside itself");
    return *type;
  }

  // A second definition is built aside, and must match the first.
  const bool is_repeat = has_tag && type->is_complete() &&
                         (kind != type_kind::enumeration || !type->enumerators().empty());
  if (!has_tag || is_repeat)
    type = &declare_tagged(*names_.type_arena, kind, has_tag ? name.name->name : std::string_view{},
                           names_.machine);
  if (is_earlier && !type->is_complete() && !is_repeat) names_.note_definition(*type);
  if (has_tag) open_tags_.push_back(name.name);
  if (open_record_ != nullptr) names_.enclosing_records[type] = open_record_;
  kind == type_kind::enumeration ? enum_body(*type, fixed, own) : record_body(*type, own);
  if (has_failed()) return names_.basic(scalar::signed_int);
  found.has_body = true;
  if (!has_tag) return *(found.nameless = type);

  open_tags_.pop_back();
  if (is_repeat &&
      !(compatible(*known->declared, *type) && has_same_padding(*known->declared, *type))) {
    const std::string differences = diff(*known->declared, *type);
    fail_conflict(name, *known,
                  differences.empty() ? "the members differ" : first_line(differences));
  } else if (!is_repeat &&
             (known->line != name.line || known->kind == declaration_kind::set_aside)) {
    entry defined = entry_at(name, declaration_kind::tag, type);
    defined.name = known->name;
    names_.bind(*name.name, name.name->tag, defined);
  }
  return *known->declared;
}

// record-body: "{" member-declaration* "}"
void parser::record_body(ctype& record, attributes& own) {
  const token start = current_;
  const std::size_t first = members_.size();
  token last;
  {
    const nesting level{*this};
    const std::size_t outer_lists = std::exchange(parameter_lists_, 0);
    const ctype* const outer_record = std::exchange(open_record_, &record);
    advance();
    while (!is('}') && !is(token_kind::end)) member_declaration();
    open_record_ = outer_record;
    parameter_lists_ = outer_lists;
    last = current_;
    expect('}');
  }
  while (word() == keyword::attribute) read_attributes(own);
  if (own.is_alignment_replaced) own.unsupported = "aligned, given twice";
  require_supported(start, own);

  // GCC takes the packing in force at the closing brace, and Microsoft that at the opening one.
  const bool is_microsoft = facts_of(names_.machine).rules == layout_rules::microsoft;
  const layout_options options{record.kind() == type_kind::union_type,
                               own.packed,
                               is_microsoft ? start.pack : last.pack,
                               own.alignment,
                               own.rules,
                               names_.machine};
  const std::span members = std::span{members_}.subspan(first);
  if (own.rules == layout_rules::microsoft && !is_microsoft &&
      !is_plain_microsoft(options, members)) {
    fail_at(start, errc::unsupported,
            "ms_struct is supported only on x86-64, without other layout attributes");
  }
  for (member_spec& member : own.is_big_endian ? members : members.first(0)) {
    if (!member.type->item().is_arithmetic()) continue;  // Structs and pointers keep their order.
    result<const ctype&> swapped = make_big_endian(*names_.type_arena, *member.type);
    if (!swapped) fail_at(start, errc::unsupported, swapped.error().message());
    if (swapped) member.type = &*swapped;
  }
  if (has_failed()) return;
  if (auto done = define_record(record, options, members, false); !done)
    fail_at(start, done.error().code(), done.error().message());
  if (own.is_transparent) names_.transparent_unions.insert(&record);
  members_.resize(first);
}

// member-declaration: static-assertion | specifiers (declarator? (":" width)? attributes?),* ";"
void parser::member_declaration() {
  while (word() == keyword::extension) advance();
  if (accept(';')) return;
  if (word() == keyword::static_assert_word) return static_assertion();
  if (current_.text == member_constant_word) return member_constants();
  const specifiers given = declaration_specifiers(context::member);
  if (is(';') || is('}')) {
    for (const enumerator& each : given.type->enumerators())
      add_member_constant(each.name, {constant_kind::integer, given.type, each.value});
    // GCC ignores attributes that come before an anonymous member.
    const bool is_anonymous =
        given.nameless != nullptr || facts_of(names_.machine).system == system_kind::windows;
    if (is_anonymous && given.type->is_record())
      members_.push_back({{}, given.type, false, 0, {given.extra.specified_alignment}});
    if (!is_anonymous && !given.has_body && given.type->is_record() && given.type->is_complete()) {
      fail_at(
          current_, errc::unsupported, "compilers differ on whether ", given.type->name(),
          " with no name is a member, as -fms-extensions has it; name the member, or leave it out");
    }
    accept(';');
    return;
  }
  do {
    declarator named =
        is(':') ? declarator{current_, nullptr, steps_.size(), parameter_types_.size(), given.extra}
                : read_declarator(given, context::member);
    attribute_specifiers(named.extra);
    member_spec member;
    member.is_bit_field = accept(':');
    if (member.is_bit_field) {
      const token start = current_;
      member.bit_width = count_of(start, conditional_expression(), "a bit-field's width");
      attribute_specifiers(named.extra);
    }
    member.type = &apply(given, named, context::member);
    member.name = named.name != nullptr ? named.name->name : std::string_view{};
    member.options = {named.extra.alignment, named.extra.packed};
    if (!member.type->is_complete() && member.type->kind() != type_kind::array) {
      require_usable(named.at, *member.type);
      fail_at(named.at, errc::incomplete_type, "a member cannot have the incomplete type ",
              member.type->name());
    }
    const std::size_t specified = named.extra.specified_alignment;
    if (specified != 0 && (member.is_bit_field || specified < member.type->alignment())) {
      fail_at(named.at, errc::invalid_type,
              "_Alignas cannot lower an alignment, or apply to a bit-field");
    }
    members_.push_back(member);
  } while (accept(','));
  if (!is('}')) expect(';');
}

// member-constants: "static" specifiers (declarator "=" constant-expression),+ ";"
void parser::member_constants() {
  advance();
  specifiers given = declaration_specifiers(context::member);
  given.is_static = true;
  do {
    const declarator named = read_declarator(given, context::member);
    const ctype& type = apply(given, named, context::member);
    expect('=');
    constant value;
    if (!initializer(given, type, value))
      fail_at(named.at, errc::invalid_type, "a static member must be a const number");
    if (!has_failed()) add_member_constant(named.name->name, value);
  } while (accept(','));
  if (!is('}')) expect(';');
}

void parser::add_member_constant(std::string_view name, const constant& value) {
  if (!has_failed()) names_.member_constants[{open_record_, name}] = &names_.keep(value);
}

// enum-body: "{" (name attributes? ("=" constant-expression)?),+ ","? "}"
void parser::enum_body(ctype& enumeration, const ctype* fixed, attributes& own) {
  const token start = current_;
  if (fixed == nullptr && enumeration.is_complete()) fixed = &enumeration.element();
  const ctype& integer = names_.basic(scalar::signed_int);
  const bool is_always_int =
      fixed == nullptr && facts_of(names_.machine).rules == layout_rules::microsoft;
  std::vector<enumerator> all;
  std::vector<const symbol*> wide;  // those that `int` cannot hold, which take the enum's own type
  {
    const nesting level{*this};
    advance();
    operand next = arithmetic_.integer(scalar::signed_int, 0);
    do {
      if (is('}') && !all.empty()) break;
      const token name = current_;
      if (!is_name()) return fail_expecting("an enumerator");
      advance();
      attributes ignored;
      attribute_specifiers(ignored);
      if (accept('=')) next = integer_constant("an enumerator's value");
      if (is_always_int) next = arithmetic_.convert(next, integer);
      const wide_integer exact{next.bits, next.is_negative()};
      if (!exact.fits(65, true))
        fail_at(name, errc::out_of_range, "an enumerator cannot have more than 64 bits");
      const auto number = static_cast<int128>(next.bits);
      const bool fits_next = exact.fits(8 * next.type->size(), next.type->is_signed());
      const ctype& type = fixed != nullptr       ? *fixed
                          : exact.fits(32, true) ? integer
                          : fits_next && next.type->size() <= 8
                              ? *next.type
                              : names_.basic(exact.fits(64, true) ? scalar::signed_long_long
                                                                  : scalar::unsigned_long_long);
      declare_constant(name, {constant_kind::integer, &type, number});
      if (&type != &integer && fixed == nullptr) wide.push_back(name.name);
      all.push_back({name.name->name, number});
      next = {&names_.basic(scalar::signed_int128), nullptr, next.bits + 1};
    } while (accept(','));
    if (!accept('}')) fail_expecting("',' or '}'");
  }
  while (word() == keyword::attribute) read_attributes(own);
  if (own.alignment != 0) own.unsupported = "aligned";
  require_supported(start, own);
  const ctype& storage = fixed != nullptr ? *fixed
                         : is_always_int  ? integer
                                          : enum_storage(start, all, own);
  if (has_failed()) return;
  if (auto done = define_enum(enumeration, storage, all); !done)
    return fail_at(start, done.error().code(), done.error().message());
  for (const symbol* name : wide) {
    symbol& named = names_.intern(name->name);
    entry retyped = *named.ordinary;
    retyped.type = retyped.declared = &enumeration;
    retyped.value =
        &names_.keep(constant{constant_kind::integer, &enumeration, retyped.value->integer});
    names_.bind(named, named.ordinary, retyped);
  }
}

// As GCC chooses: unsigned unless a value is negative, and `int` unless it is too narrow or packed.
const ctype& parser::enum_storage(const token& at, std::span<const enumerator> all,
                                  const attributes& own) {
  using enum scalar;
  const bool is_signed =
      std::ranges::any_of(all, [](const enumerator& constant) { return constant.value < 0; });
  const auto of_sign = [&](scalar id) -> const ctype& {
    return names_.basic(is_signed ? id : unsigned_form(id));
  };
  if (!own.mode.empty()) return with_mode(at, of_sign(signed_int), own.mode);
  for (const scalar id : {signed_char, signed_short, signed_int, signed_long}) {
    const ctype& type = of_sign(id);
    const auto fits = [&](const enumerator& constant) {
      return wide_integer::of(constant.value).fits(8 * type.size(), is_signed);
    };
    if ((own.packed || id >= signed_int) && std::ranges::all_of(all, fits)) return type;
  }
  return of_sign(signed_long_long);
}

}  // namespace MORTISE_NAMESPACE::detail
