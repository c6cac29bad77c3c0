// What all wrappers share, and the wrappers of functions and variables.
#include "src/cdecl/wrapper_build.h"

#include <algorithm>

#include <mortise/base/impl/failure.h>

#include "src/cdecl/wrapper_types.h"

namespace MORTISE_NAMESPACE::detail {
namespace {

result<void> check_unchanged(const header_source& source, const c_compiler& compiler) {
  const auto touched = std::ranges::find_if(source.files, [](const stamped_file& file) {
    return stamp_of(std::string{file.path}) != file.stamp;
  });
  if (touched == source.files.end()) return {};
  const result<std::string> now = compiler.preprocess(source.include_lines, {"-dD"});
  if (now && std::hash<std::string_view>{}(*now) == source.digest) return {};
  return fail(errc::conflict, touched->path, " has changed since it was imported");
}

// A static definition is exported under another name. One that is only `inline` has no code of its
// own, so a function calls it.
result<std::string> exporting_code(const definition& defined) {
  const std::string start = concat("#undef ", defined.name, '\n');
  if (defined.kind == header_item::form::static_object) {
    return concat(start, exported_declaration(defined), " __attribute__((alias(\"", defined.name,
                  "\"), visibility(\"default\")));\n");
  }
  if (defined.type->is_variadic())
    return fail(errc::unsupported,
                "it is variadic and inline, and the library has no symbol for it");
  std::string parameters;
  std::string arguments;
  for (std::size_t index = 0; const ctype* const type : defined.type->parameters()) {
    const char* const comma = index == 0 ? "" : ", ";
    parameters += concat(comma, spell_in(*defined.source, *type), " mortise_", index);
    arguments += concat(comma, "mortise_", index++);
  }
  const ctype& returns = defined.type->element();
  return concat(start, "MORTISE_EXPORT __attribute__((flatten)) ", convention_of(*defined.type),
                spell_in(*defined.source, returns), ' ', exported_name(defined), '(',
                parameters.empty() ? "void" : parameters, ") { ",
                returns.kind() == type_kind::void_type ? "" : "return ", defined.name, '(',
                arguments, "); }\n");
}

result<wrapper> build_definition(const definition& defined, const wrapper_request& request) {
  if (!defined.is_defined)
    return fail(errc::not_found, "the header declares it, but does not define it");
  if (defined.has_state_of_other_import) {
    return fail(errc::unsupported,
                "it shares a static variable with headers that were imported earlier; import "
                "them all at once");
  }
  const bool is_alone = !defined.is_shared || defined.kind != header_item::form::static_object;
  if (is_alone && defined.has_state)
    return fail(errc::unsupported,
                "it has a static variable, and the library has no symbol for it");
  MORTISE_TRY_LET(code, is_alone ? exporting_code(defined) : std::string{});
  for (const definition* const each : defined.source->statics) {
    if (!is_alone && each->is_shared && each->source == defined.source && each->is_defined)
      code += *exporting_code(*each);
  }
  MORTISE_TRY_LET(build, wrapper_build::begin(*defined.source, request, code));
  if (!build.cached().find()) {
    MORTISE_TRY_LET(compiled, build.compile(code));
    if (compiled.bytes.empty())
      return fail(errc::syntax_error, "it does not compile:", compiled.errors());
    MORTISE_TRY(build.cached().store(std::move(compiled.bytes), {}));
  }
  wrapper built{build.cached().file(), exported_name(defined)};
  if (is_alone) return built;
  built.required.emplace();
  for (const entry* const used : all_used_by(defined)) built.required->push_back(used->symbol);
  return built;
}

}  // namespace

std::string exported_name(const definition& defined) {
  return concat(wrapper_prefix, "of_", defined.name);
}

std::string exported_declaration(const definition& defined) {
  return concat("extern ", defined.is_thread_local ? "__thread " : "", "__typeof__(", defined.name,
                ") ", exported_name(defined));
}

result<wrapper_build> wrapper_build::begin(const header_source& source,
                                           const wrapper_request& request, std::string_view what) {
  std::string key = concat(source.digest, '\0', what, '\0');
  for (const std::string_view word : source.command) key += concat(word, '\0');
  for (const std::string& file : request.libraries) key += concat(file, '\0', stamp_of(file), '\0');
  MORTISE_TRY_LET(cached, cache_entry::locate(std::move(key)));
  return wrapper_build{source, request, std::move(cached)};
}

result<compiled_wrapper> wrapper_build::compile(std::string_view code,
                                                std::span<const wrapper> linked) const {
  const c_compiler compiler = c_compiler::for_wrappers(
      {source_->command.begin(), source_->command.end()}, std::string{source_->directory});
  std::vector<std::string> libraries{libraries_.begin(), libraries_.end()};
  for (const wrapper& each : linked) libraries.push_back(each.file);
  std::vector<std::string> flags{"-Wsystem-headers"};
  // The headers must see what they saw at the import, though the wrapper is optimised.
  if (!source_->is_optimised) flags.insert(flags.end(), {"-U__OPTIMIZE__", "-D__NO_INLINE__"});
  const std::string text =
      concat(source_->include_lines, unknown_type,
             ";\n#define MORTISE_EXPORT __attribute__((visibility(\"default\")))\n", code);
  MORTISE_TRY_LET(compiled, cached_.compile(compiler, text, std::move(flags), libraries));
  MORTISE_TRY(check_unchanged(*source_, compiler));
  return std::move(compiled);
}

result<wrapper> build_wrapper(const header_item& item, const wrapper_request& request) {
  const auto& defined = static_cast<const definition&>(item);
  return item.is_macro() ? build_macro(defined, request) : build_definition(defined, request);
}

}  // namespace MORTISE_NAMESPACE::detail
