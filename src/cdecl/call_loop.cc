// The loop's source has no header and none of the user's names: each struct is written out from its
// layout, and every pointer is a `void *`.
#include <mortise/cdecl/call_loop.h>

#include <algorithm>
#include <map>

#include <mortise/base/impl/failure.h>
#include <mortise/types/layout.h>

#include "src/cdecl/wrapper_cache.h"
#include "src/cdecl/wrapper_types.h"

namespace MORTISE_NAMESPACE {
namespace detail {
namespace {

class typedef_writer {
 public:
  // Defines the type, and those that it needs, unless that has been done.
  std::string name_of(const ctype& given) {
    const ctype& type = given.canonical();
    if (type.kind() == type_kind::void_type) return "void";
    if (const auto known = names_.find(&type); known != names_.end()) return known->second;
    std::string name = concat("type_", names_.size());
    names_[&type] = name;
    std::string checks;
    const std::string start = type.is_record()                  ? record(type, name, checks)
                              : type.kind() == type_kind::array ? name_of(type.element())
                              : spell_number(type).empty()      ? "void *"
                                                                : spell_number(type);
    const std::string length = type.is_complete() ? concat(type.length()) : "";
    text += concat("typedef ", start, ' ', name,
                   type.kind() == type_kind::array ? concat('[', length, ']') : "", ";\n", checks);
    return name;
  }

  std::string text;

 private:
  // Padding is never a member, since a member could change the registers that the struct goes in.
  std::string record(const ctype& type, const std::string& name, std::string& checks) {
    const bool is_union = type.kind() == type_kind::union_type;
    std::string members;
    std::size_t end = 0;  // in bytes
    for (std::size_t index = 0; const field_info& member : type.members()) {
      const std::string label = concat("member_", index++);
      const std::size_t natural = member.type->canonical().alignment();
      members += concat("  ", name_of(*member.type), ' ');
      if (member.is_bit_field) {
        members += concat(
            member.name.empty() ? "" : label, " : ", member.bit_width,
            member.is_packed || natural > type.alignment() ? " __attribute__((packed))" : "");
      } else {
        std::size_t alignment = std::min(natural, type.alignment());
        while (alignment > 1 && round_up(end, alignment) > member.offset()) alignment /= 2;
        while (alignment < type.alignment() && round_up(end, alignment) < member.offset())
          alignment *= 2;
        members += alignment == natural
                       ? label
                       : concat(label, " __attribute__((packed, aligned(", alignment, ")))");
        checks += concat(" && __builtin_offsetof(", name, ", ", label, ") == ", member.offset());
      }
      members += ";\n";
      if (!is_union) end = (member.bit_end() + 7) / 8;
    }
    checks = concat("_Static_assert(sizeof(", name, ") == ", type.size(), checks,
                    ", \"a struct's layout cannot be written out\");\n");
    return concat(is_union ? "union" : "struct", " __attribute__((aligned(", type.alignment(),
                  "))) {\n", members, '}');
  }

  std::map<const ctype*, std::string> names_;
};

std::string loop_source(const ctype& signature, const ctype& declared) {
  typedef_writer types;
  // C needs a parameter before `...`.
  const std::size_t listed = declared.is_variadic() ? larger(declared.parameters().size(), 1)
                                                    : signature.parameters().size();
  std::string parameters;
  std::string loads;
  std::string arguments;
  for (std::size_t index = 0; const ctype* const type : signature.parameters()) {
    const std::string name = types.name_of(*type);
    const char* const comma = index == 0 ? "" : ", ";
    if (index < listed) parameters += concat(comma, name);
    loads += concat("  const ", name, " argument_", index, " = *(", name, " *)arguments[", index,
                    "];\n");
    arguments += concat(comma, "argument_", index++);
  }
  const std::string returns = types.name_of(signature.element());
  return concat(types.text, "__attribute__((visibility(\"default\"))) void ", call_loop_symbol,
                "(void *address, void *result, void *const *arguments, __SIZE_TYPE__ count) {\n",
                loads, "  while (count-- != 0) ",
                returns == "void" ? "" : concat("*(", returns, " *)result = "), "((", returns, " (",
                convention_of(signature), "*)(", parameters.empty() ? "void" : parameters,
                declared.is_variadic() && !parameters.empty() ? ", ..." : "", "))address)(",
                arguments, ");\n}\n");
}

}  // namespace
}  // namespace detail

result<std::string> build_call_loop(const ctype& signature, const ctype& declared,
                                    const import_options& options) {
  using namespace detail;
  MORTISE_TRY_LET(compiler, c_compiler::configure(options, target::native));
  const std::string source = loop_source(signature, declared);
  std::string key = source;
  for (const std::string& word : compiler.command()) key += concat('\0', word);
  MORTISE_TRY_LET(cached, cache_entry::locate(std::move(key)));
  if (!cached.find()) {
    MORTISE_TRY_LET(compiled,
                    cached.compile(c_compiler::for_wrappers(compiler.command(), {}), source, {}));
    if (compiled.bytes.empty())
      return fail(errc::unsupported, "the loop does not compile:", compiled.errors());
    MORTISE_TRY(cached.store(std::move(compiled.bytes), {}));
  }
  return cached.file();
}

}  // namespace MORTISE_NAMESPACE
