#include "src/cli/bind/command.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <optional>

#include <mortise/base/impl/failure.h>
#include <mortise/base/impl/paths.h>

#include "src/cdecl/import.h"
#include "src/cli/bind/soname.h"
#include "src/cli/bind/table.h"
#include "src/cli/program.h"

namespace MORTISE_NAMESPACE::cli {
namespace {

namespace fs = std::filesystem;
using detail::concat;
using detail::fail;

constexpr const char* help =
    R"(Usage: mortise bind HEADER... [-I DIR] [-D NAME[=VALUE]] [-o FILE] [OPTION...]

Writes a C++ header with descriptions of a C header's structs and enums, and a table of its
functions that opens the library at run time. A HEADER is a path, or a name such as sys/stat.h.

  -I DIR            where to look for headers
  -D NAME[=VALUE]   a macro to define before them, here and in the output
  -o FILE           where to write, in place of standard output
  --library NAME    the library that the header goes with; the table refuses any other soname
  --stubs FILE.cc   also write a source file that defines each function, and forwards to the library
  --name NAME       the table's name; for zlib.h, the default is zlib_bindings
  --only PATTERN    bind just the names that match, and the types that they need
  --skip PATTERN    do not bind the names that match
  --compiler WORD   the next word of the compiler's command; the default is $CC, or cc
  --depfile FILE    write a rule for make that lists the headers that were read

Examples:
  mortise bind sqlite3.h -o sqlite3_bindings.h
  mortise bind zlib.h --only 'inflate*' --only 'Z_*' -o inflate_bindings.h
  mortise bind zlib.h --library z --stubs zlib_stubs.cc -o zlib_bindings.h
)";

bool is_same_file(const fs::path& a, const fs::path& b) {
  std::error_code missing;
  return equivalent(a, b, missing);
}

// So that the output finds the header wherever the command did.
std::string include_line(const std::string& header, const bind_request& asked) {
  std::error_code unreadable;
  const bool is_path = fs::exists(header, unreadable);
  const bool is_in_given_folder =
      std::ranges::any_of(asked.importing.include_directories, [&](const fs::path& folder) {
        return is_path ? is_same_file(folder / header, header)
                       : exists(folder / header, unreadable);
      });
  if (!is_path && !is_in_given_folder && header.find('>') == std::string::npos)
    return concat("#include <", header, ">\n");
  const bool stays = is_in_given_folder || !is_path || fs::path{header}.is_absolute();
  const fs::path from = fs::absolute(asked.output.empty() ? "output" : asked.output).parent_path();
  const fs::path path{header};
  return detail::include_lines(
             {stays ? header
                    : (fs::relative(fs::absolute(path).parent_path(), from) / path.filename())
                          .lexically_normal()
                          .generic_string()})
      .value();
}

std::string definition_lines(const bind_request& asked) {
  std::string lines;
  for (const std::string& definition : asked.importing.definitions) {
    const std::size_t equals = definition.find('=');
    lines +=
        concat("#ifndef ", definition.substr(0, definition.find_first_of("(=")), "\n#define ",
               definition.substr(0, equals), ' ',
               equals == std::string::npos ? "1" : definition.substr(equals + 1), "\n#endif\n");
  }
  return lines.empty() ? "" : lines + '\n';
}

// GCC warns of what a macro spells, even where a system header expands it.
std::string ignored_warnings() {
  std::string lines;
  for (const char* warning :
       {"conversion", "deprecated-declarations", "deprecated-enum-enum-conversion", "overflow",
        "parentheses", "pedantic", "sign-compare", "sign-conversion"}) {
    lines += concat("#pragma GCC diagnostic ignored \"-W", warning, "\"\n");
  }
  return lines;
}

struct generated_files {
  std::string header;
  std::string stubs;
};

generated_files generate(const bind_request& asked, const detail::c_compiler& compiler,
                         const header_survey& survey) {
  const std::string soname =
      asked.library.empty() ? "" : soname_for(asked.library, compiler, survey.machine());
  detail::scope names{survey.machine()};
  names.begin_change();
  detail::import_headers(names, asked.headers, compiler, detail::macro_use::constants_and_aliases)
      .value();

  const selection chosen{names, survey, asked};
  cxx_probe probe{compiler, survey};
  const descriptions types{chosen, probe};
  std::optional<stub_file> stubs;
  if (!asked.stubs_file.empty()) stubs.emplace(names, survey, chosen);
  binding_table table{chosen, survey, probe, stubs ? &*stubs : nullptr};
  const std::string source = detail::include_lines(asked.headers).value();
  const cxx_probe::claim is_good_name = probe.add(cxx_probe::is_identifier(asked.table_name), {});
  probe.run(source);
  const detail::symbol& rival = names.intern(asked.table_name);
  if (!probe.holds(is_good_name) || rival.ordinary != nullptr || rival.tag != nullptr ||
      rival.macro != nullptr)
    throw usage_error{"C++ or the header already has the name '" + asked.table_name +
                      "'; give the table another with --name"};
  if (table.claim_c_forms()) probe.run(source);

  omissions left_out;
  const std::string described = types.write(survey, left_out);
  table.settle(types, std::move(left_out));
  std::string includes;
  for (const std::string& header : asked.headers) includes += include_line(header, asked);
  // A C program that links the stubs can include the header too, for their two functions.
  std::string header = concat(
      "// Written by `mortise bind`; do not edit. If an assertion fails, the C header or the\n"
      "// compiler's flags have changed, and this file must be written again.\n"
      "#pragma once\n\n",
      stubs ? stub_file::declarations_for(asked.table_name) + "\n#ifdef __cplusplus\n" : "",
      definition_lines(asked),
      table.has_symbols() || !soname.empty() ? "#include <mortise/call.h>\n" : "",
      "#include <mortise/types.h>\n\n",
      probe.takes_extern_c() ? concat("extern \"C\" {\n", includes, "}\n") : includes,
      "\n// Warnings from here on would be about the C header's deprecations, attributes and "
      "macros.\n"
      "#pragma GCC system_header\n#pragma GCC diagnostic push\n",
      ignored_warnings(), '\n', described, table.write(asked.table_name, soname),
      "\n#pragma GCC diagnostic pop\n", stubs ? "#endif\n" : "");
  return {std::move(header), stubs ? stubs->write(asked.table_name, soname) : ""};
}

std::string escaped_for_make(std::string_view path) {
  std::string word;
  for (const char letter : path) {
    if (letter == ' ' || letter == '#') word += '\\';
    word.append(letter == '$' ? 2 : 1, letter);
  }
  return word;
}

std::string make_rule(const std::string& output, const header_survey& survey) {
  std::string rule = escaped_for_make(output) + ':';
  for (const std::string& file : survey.all_files())
    rule += concat(" \\\n  ", escaped_for_make(fs::absolute(file).string()));
  return rule + '\n';
}

void write_file(const std::string& path, const std::string& text, const header_survey& survey) {
  for (const std::string& file : survey.all_files()) {
    if (is_same_file(path, file))
      throw exception{
          fail(errc::invalid_argument, "'", path, "' is one of the headers being read")};
  }
  std::ofstream file{detail::to_path(path), std::ios::binary};
  file << text;
  file.close();
  if (!file)
    throw exception{fail(errc::load_failed, "cannot write '", path, "': ", std::strerror(errno))};
}

}  // namespace

std::string run_bind(std::span<char*> words) {
  const bind_request asked = read_bind_request(words);
  if (asked.wants_help) return help;
  // C++ compilers define it, and it changes the names of members and the symbols of functions.
  import_options importing = asked.importing;
  importing.definitions.insert(importing.definitions.begin(), "_GNU_SOURCE");
  const auto compiler = detail::c_compiler::configure(importing, target::native).value();
  const header_survey survey{compiler, asked.headers};
  const generated_files made = generate(asked, compiler, survey);
  if (!asked.stubs_file.empty()) write_file(asked.stubs_file, made.stubs, survey);
  if (asked.output.empty()) return made.header;
  write_file(asked.output, made.header, survey);
  if (!asked.dependency_file.empty())
    write_file(asked.dependency_file, make_rule(asked.output, survey), survey);
  return {};
}

}  // namespace MORTISE_NAMESPACE::cli
