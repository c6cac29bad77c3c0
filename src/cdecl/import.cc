// The preprocessor runs twice. The first run gives the declarations and the names of the macros;
// the second, in macros.cc, expands those.
#include "src/cdecl/import.h"

#include "src/cdecl/macros.h"
#include "src/cdecl/parser.h"

namespace MORTISE_NAMESPACE::detail {

result<std::string> include_lines(const std::vector<std::string>& headers) {
  std::string source;
  for (const std::string& header : headers) {
    const bool has_quote = header.find('"') != std::string::npos;
    if (header.empty() ||
        header.find_first_of(std::string_view{"\r\n\0", 3}) != std::string::npos ||
        header.ends_with('\\') || (has_quote && header.find('>') != std::string::npos)) {
      return fail(errc::invalid_argument, "C cannot include a header named '", header, "'");
    }
    source +=
        has_quote ? concat("#include <", header, ">\n") : concat("#include \"", header, "\"\n");
  }
  return source;
}

bool is_for_target(std::string_view preprocessed, target machine) {
  const auto defines = [preprocessed](std::string_view name) {
    return preprocessed.find(concat("\n#define ", name, ' ')) != std::string_view::npos;
  };
  const target_facts facts = facts_of(machine);
  const bool has_processor = facts.processor == processor_kind::x86_64
                                 ? defines("__x86_64__") || defines("_M_X64")
                             : facts.processor == processor_kind::aarch64 ? defines("__aarch64__")
                             : facts.processor == processor_kind::i686    ? defines("__i386__")
                                                                          : true;
  switch (facts.system) {
    case system_kind::windows:
      return has_processor &&
             defines(facts.rules == layout_rules::mingw ? "__MINGW64__" : "_WIN64");
    case system_kind::macos: return has_processor && defines("__APPLE__");
    default:
      return has_processor && defines("__LP64__") == (facts.long_size == 8) &&
             !defines("__APPLE__") &&
             (facts.system == system_kind::linux_gnu || !defines("__GLIBC__"));
  }
}

result<void> import_headers(scope& names, const std::vector<std::string>& headers,
                            const c_compiler& expander, macro_use macros) {
  MORTISE_TRY_LET(source, include_lines(headers));
  MORTISE_TRY_LET(first, expander.preprocess(source, {"-dD"}));
  // Headers that were preprocessed for one machine would give wrong layouts for another.
  if (!is_for_target(first, names.machine)) {
    return fail(errc::invalid_argument, "'", expander.name(), "' does not compile for ",
                facts_of(names.machine).triple, "; set CC to a compiler that does");
  }
  std::vector<macro_directive> directives;
  source_builder kept{names, expander, source, first};
  parser reader{names, first, "<headers>", &directives, &kept};
  MORTISE_TRY(reader.read_declarations());
  // Either our parser lacks something, and only those names are set aside, or the header is broken.
  if (reader.has_skipped_bad_syntax()) {
    MORTISE_TRY_LET(verdict, expander.run(source, {"-fsyntax-only", "-x", "c"}));
    if (!verdict.succeeded)
      return fail(errc::syntax_error, "'", expander.name(), "' rejects the header:\n",
                  verdict.excerpt());
  }
  kept.finish();
  import_macros(names, directives, expander, source,
                macros == macro_use::all ? &kept.source : nullptr);
  // The memory of an import that defines nothing new is freed, so the scope must not point into it.
  if (!kept.definitions.empty()) names.statics = kept.source.statics;
  return {};
}

}  // namespace MORTISE_NAMESPACE::detail
