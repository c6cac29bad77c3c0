#include "src/cli/bind/request.h"

#include <getopt.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "src/cli/program.h"

namespace MORTISE_NAMESPACE::cli {
namespace {

enum long_flag : int { only = 256, skip, table_name, compiler, dependency_file, library, stubs };

constexpr option flags[] = {{"help", no_argument, nullptr, 'h'},
                            {"only", required_argument, nullptr, only},
                            {"skip", required_argument, nullptr, skip},
                            {"name", required_argument, nullptr, table_name},
                            {"compiler", required_argument, nullptr, compiler},
                            {"depfile", required_argument, nullptr, dependency_file},
                            {"library", required_argument, nullptr, library},
                            {"stubs", required_argument, nullptr, stubs},
                            {}};

std::string as_identifier(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  const bool needs_start = text.empty() || std::isdigit(static_cast<unsigned char>(text[0])) != 0;
  return needs_start ? "c_" + text : text;
}

// The folder of a name is kept, to tell sys/time.h from time.h, but not that of a path.
std::string usual_table_name(std::filesystem::path header) {
  std::error_code unreadable;
  if (exists(header, unreadable)) header = header.filename();
  return as_identifier(header.replace_extension().string()) + "_bindings";
}

}  // namespace

bind_request read_bind_request(std::span<char*> words) {
  bind_request asked;
  const int count = static_cast<int>(words.size());
  opterr = 0;
  while (optind < count) {
    const std::string word = words[static_cast<std::size_t>(optind)];
    const int flag = getopt_long(count, words.data(), "-:I:D:o:h", flags, nullptr);
    if (flag == -1) break;
    switch (flag) {
      case 1: asked.headers.emplace_back(optarg); break;
      case 'I': asked.importing.include_directories.emplace_back(optarg); break;
      case 'D': asked.importing.definitions.emplace_back(optarg); break;
      case 'o': asked.output = optarg; break;
      case 'h': asked.wants_help = true; break;
      case only: asked.only.emplace_back(optarg); break;
      case skip: asked.skipped.emplace_back(optarg); break;
      case table_name: asked.table_name = optarg; break;
      case compiler: asked.importing.compiler.emplace_back(optarg); break;
      case dependency_file: asked.dependency_file = optarg; break;
      case library:
      case stubs:
        if (*optarg == '\0') throw bad_option(':', word);
        (flag == library ? asked.library : asked.stubs_file) = optarg;
        break;
      default: throw bad_option(flag, word);
    }
  }
  asked.headers.insert(asked.headers.end(), words.begin() + optind, words.end());
  if (asked.wants_help) return asked;

  if (asked.headers.empty()) throw usage_error{"bind needs a header"};
  if (asked.output.empty() && !asked.dependency_file.empty())
    throw usage_error{"--depfile needs -o"};
  if (asked.library.empty() && !asked.stubs_file.empty())
    throw usage_error{"--stubs needs --library"};
  if (!asked.stubs_file.empty() && std::filesystem::weakly_canonical(asked.stubs_file) ==
                                       std::filesystem::weakly_canonical(asked.output))
    throw usage_error{"--stubs and -o need different files"};
  if (asked.table_name.empty()) asked.table_name = usual_table_name(asked.headers.front());
  if (asked.table_name != as_identifier(asked.table_name))
    throw usage_error{"the name '" + asked.table_name + "' is not a C++ identifier"};
  if (std::ranges::count(asked.headers, std::filesystem::path{asked.output}.filename().string()) !=
      0)
    throw usage_error{"'" + asked.output + "' would hide the header of that name; give it another"};
  for (const std::string& definition : asked.importing.definitions) {
    if (definition.ends_with('\\'))
      throw usage_error{"the definition '" + definition + "' cannot end with a backslash"};
  }
  return asked;
}

}  // namespace MORTISE_NAMESPACE::cli
