// The names that need no header, with the types that each target's C library gives them.
#include <initializer_list>

#include <mortise/base/impl/failure.h>

#include "src/cdecl/scope.h"

namespace MORTISE_NAMESPACE::detail {
namespace {

// va_list is what the ABI says. These definitions are valid, so their results need no check.
const ctype& va_list_type(scope& names) {
  const ctype& pointer = *names.pointer_to(names.basic(scalar::none));
  const auto define = [&names](std::string_view tag,
                               std::initializer_list<member_spec> members) -> const ctype& {
    ctype& made = declare_tagged(*names.type_arena, type_kind::struct_type, tag, names.machine);
    (void)define_record(made, {.target = names.machine}, members, false);
    return made;
  };
  const target_facts facts = facts_of(names.machine);
  if (facts.processor == processor_kind::x86_64 && facts.system != system_kind::windows) {
    const ctype& offset = names.basic(scalar::unsigned_int);
    const ctype& tag = define("__va_list_tag", {{"gp_offset", &offset},
                                                {"fp_offset", &offset},
                                                {"overflow_arg_area", &pointer},
                                                {"reg_save_area", &pointer}});
    return *make_array(*names.type_arena, tag, 1, true);
  }
  if (facts.processor == processor_kind::aarch64 && facts.system != system_kind::macos) {
    const ctype& offset = names.basic(scalar::signed_int);
    return define("__va_list", {{"__stack", &pointer},
                                {"__gr_top", &pointer},
                                {"__vr_top", &pointer},
                                {"__gr_offs", &offset},
                                {"__vr_offs", &offset}});
  }
  return *names.pointer_to(names.basic(scalar::plain_char));
}

}  // namespace

void declare_builtins(scope& names) {
  const auto name_type = [&names](std::string_view name, const ctype& type) {
    symbol& named = names.intern(name);
    entry made;
    made.kind = declaration_kind::type_name;
    made.is_typedef = true;
    made.type = made.declared = &make_typedef(*names.type_arena, type, name);
    names.bind(named, named.ordinary, made);
  };
  const auto name_all = [&](scalar id, std::initializer_list<std::string_view> all) {
    for (const std::string_view name : all) name_type(name, names.basic(id));
  };
  const auto name_constant = [&names](std::string_view name, const constant& value) {
    symbol& named = names.intern(name);
    entry made;
    made.kind = declaration_kind::constant;
    made.type = made.declared = value.type;
    made.value = &names.keep(value);
    names.bind(named, named.ordinary, made);
  };

  using enum scalar;
  const target_facts facts = facts_of(names.machine);
  const bool is_lp64 = facts.long_size == 8;
  const bool is_64_bit = facts.pointer_size == 8;
  const bool is_windows = facts.system == system_kind::windows;
  const bool is_macos = facts.system == system_kind::macos;
  const scalar widest_integer = is_lp64 ? signed_long : signed_long_long;
  const scalar int64 = is_macos ? signed_long_long : widest_integer;
  const scalar word = is_64_bit ? widest_integer : signed_int;
  for (const auto& [bits, id] :
       {std::pair{8, signed_char}, {16, signed_short}, {32, signed_int}, {64, int64}}) {
    const scalar fast = bits == 8 || bits == 64 || is_macos || facts.rules == layout_rules::mingw
                            ? id
                        : facts.system == system_kind::linux_gnu ? word
                                                                 : signed_int;
    for (const auto& [form, chosen] :
         {std::pair{"int", id}, {"int_least", id}, {"int_fast", fast}}) {
      name_type(concat(form, bits, "_t"), names.basic(chosen));
      name_type(concat('u', form, bits, "_t"), names.basic(unsigned_form(chosen)));
    }
  }
  name_all(word, {"ssize_t", "ptrdiff_t", "intptr_t"});
  name_all(unsigned_form(word), {"size_t", "uintptr_t"});
  name_all(widest_integer, {"intmax_t"});
  name_all(unsigned_form(widest_integer), {"uintmax_t"});
  name_all(is_windows ? unsigned_short : is_macos ? signed_int : unsigned_int, {"wint_t"});
  name_all(boolean, {"bool"});
  name_all(wchar, {"wchar_t"});
  name_all(char8, {"char8_t"});
  name_all(char16, {"char16_t"});
  name_all(char32, {"char32_t"});
  name_all(float16, {"_Float16"});
  for (const auto& [name, id] : {std::pair{"__fp16", float16}, {"_Float32", float32}}) {
    type_data data = variant_data(names.basic(id));
    data.has_odd_promotion = true;
    name_type(name, names.type_arena->add(data));
  }
  name_all(float64, {"_Float64", "_Float32x"});
  name_all(long_double, {"_Float64x", "__float80"});
  name_all(facts.long_double_is_quad ? long_double : float128, {"_Float128", "__float128"});
  if (is_64_bit) {
    name_all(signed_int128, {"__int128_t"});
    name_all(unsigned_int128, {"__uint128_t"});
  }
  const ctype& variadic_list = va_list_type(names);
  name_type("va_list", variadic_list);
  name_type("__builtin_va_list", variadic_list);
  name_type("__builtin_sysv_va_list", variadic_list);
  name_type("__builtin_ms_va_list", *names.pointer_to(names.basic(plain_char)));

  const ctype& pointer = *names.pointer_to(names.basic(none));
  ctype& most_aligned =
      declare_tagged(*names.type_arena, type_kind::struct_type, {}, names.machine);
  const member_spec widest[] = {{"__max_align_ll", &names.basic(signed_long_long)},
                                {"__max_align_ld", &names.basic(long_double)}};
  name_untagged_type(most_aligned, "max_align_t");
  (void)define_record(most_aligned, {.target = names.machine}, widest, false);
  if (is_lp64 || facts.rules == layout_rules::mingw)
    name_type("max_align_t", is_macos ? names.basic(long_double) : most_aligned);
  const char* const file_tag = is_windows ? "_iobuf" : is_macos ? "__sFILE" : "_IO_FILE";
  name_type("FILE",
            declare_tagged(*names.type_arena, type_kind::struct_type, file_tag, names.machine));
  name_type("nullptr_t", pointer);
  name_constant("nullptr", {constant_kind::pointer, &pointer});
  name_constant("NULL", {constant_kind::pointer, &pointer});
  name_constant("false", {constant_kind::integer, &names.basic(boolean), 0});
  name_constant("true", {constant_kind::integer, &names.basic(boolean), 1});
}

}  // namespace MORTISE_NAMESPACE::detail
