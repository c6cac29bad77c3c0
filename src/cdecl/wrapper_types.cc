#include "src/cdecl/wrapper_types.h"

#include <algorithm>

#include <mortise/base/impl/failure.h>
#include <mortise/types/compare.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

// How a macro's type is made from a spelled_type T. The probe has a byte for each T, in which bit
// N says that the Nth of these fits.
enum class derived : char {
  itself = '0',
  pointer,
  pointer_to_pointer,
  pointer_to_pointer_to_const
};

constexpr std::string_view probe_mark = "mortise's type probe";

// The probe's bytes after the mark. Those of the spelled types follow.
struct probe_facts {
  char is_guess;
  char is_pointer;
  char points_to_const;
  char is_integer;
  char size;
  char is_signed;
};

const spelled_type* spelling_of(const header_source& source, const ctype& type) {
  const auto is_same = [&](const spelled_type& each) {
    return &each.type->canonical() == &type.canonical();
  };
  // A struct that was described in C++, or by other declarations.
  const auto is_alike = [&](const spelled_type& each) {
    return type.is_record() && !type.tag().empty() && each.type->tag() == type.tag() &&
           compatible_unqualified(*each.type, type);
  };
  auto found = std::ranges::find_if(source.types, is_same);
  if (found == source.types.end()) found = std::ranges::find_if(source.types, is_alike);
  return found != source.types.end() ? &*found : nullptr;
}

std::string spell_function(const header_source& source, const ctype& type) {
  std::string parameters;
  for (const ctype* const each : type.parameters())
    parameters += concat(parameters.empty() ? "" : ", ", spell_in(source, *each));
  if (!type.is_unprototyped())
    parameters += type.is_variadic() ? ", ..." : parameters.empty() ? "void" : "";
  return concat("__typeof__(", convention_of(type), spell_in(source, type.element()), " (",
                parameters, "))");
}

std::string spell_unqualified(const header_source& source, const ctype& type) {
  // A typedef may know of a `volatile` that we have dropped, or point to a nameless struct.
  if (const spelled_type* const named = spelling_of(source, type))
    return std::string{named->spelling};
  switch (type.kind()) {
    case type_kind::void_type: return "void";
    case type_kind::pointer: return spell_in(source, type.element()) + " *";
    case type_kind::function: return spell_function(source, type);
    case type_kind::array:
      return concat("__typeof__(", spell_in(source, type.element()), " [",
                    type.is_complete() ? concat(type.length()) : "", "])");
    default: {
      const std::string number = spell_number(type);
      return number.empty() ? std::string{unknown_type} : number;
    }
  }
}

std::string describe_type(derived how, bool points_to_const, std::string_view spelling) {
  return concat(static_cast<char>(how), points_to_const ? 'c' : '-', spelling);
}

}  // namespace

std::string spell_number(const ctype& type) {
  if (type.kind() == type_kind::vector) {
    return concat("__typeof__(", spell_number(type.element()), " __attribute__((vector_size(",
                  type.size(), "))))");
  }
  if (!type.is_arithmetic() || !type.is_complete() || type.is_big_endian() || !type.is_native())
    return {};
  switch (type.scalar()) {
    case scalar::boolean: return "_Bool";
    case scalar::variant_bool: return "short";
    case scalar::wchar: return "__WCHAR_TYPE__";
    case scalar::char8: return "unsigned char";
    case scalar::char16: return "__CHAR16_TYPE__";
    case scalar::char32: return "__CHAR32_TYPE__";
    default: return scalar_type(type.scalar(), target::native).name();
  }
}

std::string spell_in(const header_source& source, const ctype& type) {
  const bool is_const = type.is_const() && type.kind() != type_kind::array;
  return spell_unqualified(source, type) + (is_const ? " const" : "");
}

// Both results of __builtin_choose_expr must be valid, so each step first replaces a type that the
// next step could not take. The class of an integer is 1, and that of a pointer 5.
std::string type_probe(const header_source& source, std::string_view guess) {
  std::string text = R"(
  typedef __typeof__(*__builtin_choose_expr(MORTISE_SAME(mortise_type, void), (char *)0,
                                            (mortise_type *)0)) mortise_object;
  enum { mortise_class = __builtin_classify_type(*(mortise_object *)0) };
  typedef __typeof__(*__builtin_choose_expr(mortise_class == 5, *(mortise_object *)0,
                                            (char *)0)) mortise_pointee;
  typedef __typeof__(__builtin_choose_expr(mortise_class == 1, *(mortise_object *)0,
                                           0)) mortise_integer;
  typedef __typeof__(const mortise_pointee) mortise_const_pointee;
#define MORTISE_FITS(T) MORTISE_SAME(mortise_type, T) | (mortise_class == 5) * ( \
  2 * MORTISE_SAME(mortise_pointee, T) | 4 * MORTISE_SAME(mortise_pointee, T *) | \
  8 * MORTISE_SAME(mortise_pointee, T const *)),
  static const char mortise_facts[] = {)";
  for (const char letter : probe_mark) text += concat(int{letter}, ',');
  text += concat('\n', guess.empty() ? "0" : concat("MORTISE_SAME(mortise_type, ", guess, ')'), R"(,
    mortise_class == 5, MORTISE_SAME(mortise_pointee *, mortise_const_pointee *),
    mortise_class == 1, sizeof(mortise_integer), (mortise_integer)-1 < 0,
)");
  for (const spelled_type& each : source.types) {
    // A macro may have the name of a tag or a typedef.
    if (each.type->scalar() == scalar::none && each.type->kind() != type_kind::void_type)
      text += concat("#undef ", each.spelling.substr(each.spelling.find(' ') + 1), '\n');
    text += concat("MORTISE_FITS(", each.spelling, ")\n");
  }
  return text + "  };\n  return mortise_facts;\n";
}

result<probed_type> read_type_probe(const header_source& source, std::string_view wrapper_bytes) {
  std::string_view bytes =
      wrapper_bytes.substr(std::min(wrapper_bytes.find(probe_mark), wrapper_bytes.size()));
  probe_facts facts{};
  if (bytes.size() < probe_mark.size() + sizeof facts + source.types.size())
    return fail(errc::load_failed, "the compiler's output does not have the macro's type");
  bytes.remove_prefix(probe_mark.size());
  bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(&facts), sizeof facts));
  const auto found = [&](derived how, std::string_view spelling) {
    const bool is_const = how != derived::itself && facts.points_to_const != 0;
    return probed_type{describe_type(how, is_const, spelling), facts.is_guess != 0};
  };

  for (const derived how : {derived::itself, derived::pointer, derived::pointer_to_pointer,
                            derived::pointer_to_pointer_to_const}) {
    const int bit = 1 << (static_cast<char>(how) - static_cast<char>(derived::itself));
    for (std::size_t index = 0; index < source.types.size(); ++index) {
      if ((bytes[index] & bit) != 0) return found(how, source.types[index].spelling);
    }
  }
  if (facts.is_pointer != 0) return found(derived::pointer, "void");
  // GCC gives a bit-field a type of its own.
  for (const spelled_type& each : source.types) {
    if (facts.is_integer != 0 && each.type->kind() == type_kind::integer &&
        each.type->scalar() != scalar::plain_char &&
        each.type->size() == static_cast<std::size_t>(facts.size) &&
        each.type->is_signed() == (facts.is_signed != 0))
      return found(derived::itself, each.spelling);
  }
  return fail(errc::unsupported, "its result is not a number, a pointer, or a struct with a name");
}

result<type_ref> type_described(const header_source& source, std::string_view description) {
  const auto how = static_cast<derived>(description[0]);
  const auto named =
      std::ranges::find(source.types, description.substr(2), &spelled_type::spelling);
  if (named == source.types.end())
    return fail(errc::unsupported, "its result needs ", description.substr(2),
                ", which was set aside");
  type_ref made = *named->type;
  if (how == derived::itself) return made;
  if (how != derived::pointer) {
    MORTISE_TRY_LET(inner, pointer_to(how == derived::pointer_to_pointer ? made : const_of(made)));
    made = inner;
  }
  // To a compiler, `const` on a function type makes no difference.
  const bool is_const = description[1] == 'c' && made->kind() != type_kind::function;
  return pointer_to(is_const ? const_of(made) : made);
}

}  // namespace MORTISE_NAMESPACE::detail
