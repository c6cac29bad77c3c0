// getopt, not CLI11, because operands must stay as they were typed: CLI11 splits "[1,2]", and
// gives a meaning of its own to "++" and to the name of a subcommand.
#include "src/cli/options.h"

#include <getopt.h>

#include <algorithm>
#include <cctype>

namespace MORTISE_NAMESPACE::cli {
namespace {

enum long_flag : int { json = 256, explain, backend_choice, target_choice, first_operand };

constexpr option operand_flag(const char* name, operand::kind form) {
  return {name, form == operand::kind::then ? no_argument : required_argument, nullptr,
          first_operand + static_cast<int>(form)};
}

constexpr option layout_flags[] = {{"help", no_argument, nullptr, 'h'},
                                   {"json", no_argument, nullptr, json},
                                   {"target", required_argument, nullptr, target_choice},
                                   {}};
constexpr option call_flags[] = {{"help", no_argument, nullptr, 'h'},
                                 {"json", no_argument, nullptr, json},
                                 {"explain", no_argument, nullptr, explain},
                                 {"backend", required_argument, nullptr, backend_choice},
                                 operand_flag("text", operand::kind::text),
                                 operand_flag("buffer", operand::kind::buffer),
                                 operand_flag("new", operand::kind::new_data),
                                 operand_flag("from", operand::kind::from),
                                 operand_flag("then", operand::kind::then),
                                 {}};
constexpr option bench_flags[] = {{"help", no_argument, nullptr, 'h'},
                                  {"json", no_argument, nullptr, json},
                                  {"backend", required_argument, nullptr, backend_choice},
                                  operand_flag("text", operand::kind::text),
                                  operand_flag("buffer", operand::kind::buffer),
                                  operand_flag("new", operand::kind::new_data),
                                  operand_flag("from", operand::kind::from),
                                  operand_flag("then", operand::kind::then),
                                  {}};
constexpr const option* flags_by_command[] = {layout_flags, call_flags, bench_flags};

target target_named(std::string triple) {
  // `cc -dumpmachine` may name a vendor too.
  for (const std::string_view vendor : {"-pc-", "-unknown-", "-alpine-"}) {
    if (const std::size_t at = triple.find(vendor); at != std::string::npos)
      triple.erase(at, vendor.size() - 1);
  }
  if (triple == "x86_64-w64-mingw32") return target::x86_64_windows_gnu;
  if (triple.starts_with("arm64-apple-darwin")) return target::aarch64_macos;
  if (triple.starts_with("x86_64-apple-darwin")) return target::x86_64_macos;
  std::string known;
  for (int index = 0; index != static_cast<int>(target::other); ++index) {
    const auto machine = static_cast<target>(index);
    if (facts_of(machine).triple == triple) return machine;
    known.append(known.empty() ? "" : ", ").append(facts_of(machine).triple);
  }
  throw usage_error{"there is no target '" + triple + "'; there are " + known};
}

backend backend_named(const std::string& name) {
  if (name == "native") return backend::native;
  if (name == "libffi") return backend::libffi;
  throw usage_error{"there is no back end '" + name + "'; there are native and libffi"};
}

bool is_negative_number(std::string_view word) {
  return word.size() > 1 && word[0] == '-' &&
         (std::isdigit(static_cast<unsigned char>(word[1])) != 0 || word[1] == '.' ||
          word == "-inf" || word == "-infinity" || word == "-nan");
}

}  // namespace

options read_options(command chosen, std::span<char*> words) {
  options given;
  const int count = static_cast<int>(words.size());
  opterr = 0;
  while (optind < count) {
    const std::string word = words[static_cast<std::size_t>(optind)];
    if (is_negative_number(word)) {
      given.operands.push_back({word});
      ++optind;
      continue;
    }
    const int flag = getopt_long(count, words.data(), "-:d:i:I:D:h",
                                 flags_by_command[static_cast<std::size_t>(chosen)], nullptr);
    if (flag == -1) break;
    switch (flag) {
      case 1: given.operands.push_back({optarg}); break;
      case 'd':
      case 'i': given.sources.push_back({flag == 'i', optarg}); break;
      case 'I': given.importing.include_directories.emplace_back(optarg); break;
      case 'D': given.importing.definitions.emplace_back(optarg); break;
      case 'h': given.wants_help = true; break;
      case json: given.as_json = true; break;
      case explain: given.explains = true; break;
      case backend_choice: given.backend = backend_named(optarg); break;
      case target_choice: given.machine = target_named(optarg); break;
      default:
        if (flag < first_operand) throw bad_option(flag, word);
        given.operands.push_back(
            {optarg != nullptr ? optarg : "", static_cast<operand::kind>(flag - first_operand)});
    }
  }
  for (const char* const word : words.subspan(static_cast<std::size_t>(optind)))
    given.operands.push_back({word});
  return given;
}

declarations read_declarations(const options& given) {
  declarations all{given.machine};
  // Headers in a row are one source file, since one may need another before it.
  std::vector<std::string> headers;
  const auto import_waiting = [&] {
    if (!headers.empty()) all.add_headers(std::exchange(headers, {}), given.importing).value();
  };
  for (const auto& [is_header, text] : given.sources) {
    if (is_header) {
      headers.push_back(text);
    } else {
      import_waiting();
      all.add(text, "-d").value();
    }
  }
  import_waiting();
  return all;
}

}  // namespace MORTISE_NAMESPACE::cli
