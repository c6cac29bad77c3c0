#include "src/cdecl/c_compiler.h"

#include <algorithm>

#include <mortise/base/impl/failure.h>
#include <mortise/base/impl/paths.h>
#include <mortise/base/impl/system.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

constexpr std::size_t longest_excerpt = 4096;

// A compiler's flag that chooses a layout rule. Of the flags for one rule, the last wins.
struct layout_flag {
  std::string_view rule;
  std::string_view spelling;  // A final '=' or '-' matches any value.
  bool is_default;            // for the target

  bool matches(std::string_view word) const {
    const bool takes_value = spelling.ends_with('=') || spelling.ends_with('-');
    return takes_value ? word.starts_with(spelling) : word == spelling;
  }
};

// Fails if the command leaves any layout rule other than the target's default.
result<void> check_layout_flags(const std::vector<std::string>& command, target machine) {
  const target_facts facts = facts_of(machine);
  const bool is_microsoft = facts.system == system_kind::windows;
  const bool has_x87 = facts.long_double_size > 8 && !facts.long_double_is_quad;
  const layout_flag flags[] = {
      {"char", "-fsigned-char", facts.char_is_signed},
      {"char", "-fno-unsigned-char", facts.char_is_signed},
      {"char", "-funsigned-char", !facts.char_is_signed},
      {"char", "-fno-signed-char", !facts.char_is_signed},
      {"bit-field sign", "-fsigned-bitfields", true},
      {"bit-field sign", "-fno-unsigned-bitfields", true},
      {"bit-field sign", "-funsigned-bitfields", false},
      {"bit-field sign", "-fno-signed-bitfields", false},
      {"bit-field layout", "-mms-bitfields", is_microsoft},
      {"bit-field layout", "-mno-ms-bitfields", !is_microsoft},
      {"enum", "-fshort-enums", false},
      {"enum", "-fno-short-enums", true},
      {"wchar_t", "-fshort-wchar", facts.wchar_size == 2},
      {"wchar_t", "-fno-short-wchar", facts.wchar_size != 2},
      {"packing", "-fpack-struct", false},
      {"packing", "-fno-pack-struct", true},
      {"packing limit", "-fpack-struct=", false},  // -fno-pack-struct does not undo this flag.
      {"byte order", "-fsso-struct=native", true},
      {"byte order", "-fsso-struct=little-endian", true},
      {"byte order", "-fsso-struct=", false},
      {"Microsoft C", "-fms-extensions", is_microsoft},
      {"Microsoft C", "-fno-ms-extensions", facts.rules != layout_rules::mingw},
      {"Plan 9 C", "-fplan9-extensions", false},
      {"Plan 9 C", "-fno-plan9-extensions", true},
      {"convention", "-mabi=ms", is_microsoft},
      {"convention", "-mabi=sysv", !is_microsoft},
      {"double", "-malign-double", facts.eight_byte_alignment == 8},
      {"double", "-mno-align-double", facts.eight_byte_alignment == 4},
      {"long double format", "-mlong-double-64", facts.long_double_size == 8},
      {"long double format", "-mlong-double-80", has_x87},
      {"long double format", "-mlong-double-", false},
      {"long double size", "-m96bit-long-double", facts.long_double_size == 12},
      {"long double size", "-m128bit-long-double", facts.long_double_size == 16}};

  std::vector<std::string_view> settled;
  for (std::size_t left = command.size(); left != 0; --left) {
    const std::string& word = command[left - 1];
    const layout_flag* const flag =
        std::ranges::find_if(flags, [&](const layout_flag& each) { return each.matches(word); });
    if (flag == std::end(flags) || std::ranges::count(settled, flag->rule) != 0) continue;
    if (!flag->is_default) {
      return fail(errc::unsupported, "the compiler's flag ", word,
                  " changes layouts in a way that is not followed");
    }
    settled.push_back(flag->rule);
  }
  return {};
}

result<std::vector<std::string>> usual_compiler(target machine) {
  using command = std::vector<std::string>;
  if (const std::optional<std::string> given = os::environment_variable("CC")) {
    result<command> chosen = os::split_words(*given);
    if (!chosen)
      return std::move(chosen).error().prefixed(
          concat("cannot split CC=", *given, " into words: "));
    if (!chosen->empty()) return chosen;
  }
  const target_facts facts = facts_of(machine);
  if (machine == target::native) return command{this_system == system_kind::windows ? "gcc" : "cc"};
  if (machine == target::x86_64_windows_gnu) return command{"x86_64-w64-mingw32-gcc"};
  if (facts.system == system_kind::windows)
    return command{"clang", concat("--target=", facts.triple)};
  if (facts.system == system_kind::macos)
    return command{"clang", facts.processor == processor_kind::x86_64
                                ? "--target=x86_64-apple-macos"
                                : "--target=arm64-apple-macos"};
  return command{concat(facts.triple, "-gcc")};
}

}  // namespace

std::string_view compiler_output::excerpt() const noexcept {
  const std::string_view first = std::string_view{complaints}.substr(0, longest_excerpt);
  return first.substr(0, first.find_last_not_of('\n') + 1);
}

result<c_compiler> c_compiler::configure(const import_options& options, target machine) {
  c_compiler made;
  made.command_ = options.compiler;
  if (made.command_.empty()) {
    MORTISE_TRY_LET(usual, usual_compiler(machine));
    made.command_ = std::move(usual);
  }
  MORTISE_TRY(check_layout_flags(made.command_, machine));
  // Each is joined to its flag, and a relative folder starts with "./", so that none can be read
  // as another flag, a response file or the system root.
  for (const std::string& folder : options.include_directories) {
    made.command_.push_back(concat(to_path(folder).has_root_path() ? "-I" : "-I./", folder));
  }
  for (const std::string& definition : options.definitions) {
    if (definition.empty() || definition[0] == '@' || definition[0] == '-' ||
        definition.find_first_of("\r\n") != std::string::npos) {
      return fail(errc::invalid_argument, "'", definition,
                  "' is not a definition; write NAME or NAME=VALUE, on one line");
    }
    made.command_.push_back("-D" + definition);
  }
  for (const std::string& word : made.command_) {
    if (word.find('\0') != std::string::npos)
      return fail(errc::invalid_argument, "a compiler's argument cannot hold a NUL");
  }
  return made;
}

c_compiler c_compiler::for_wrappers(std::vector<std::string> command, std::string directory) {
  c_compiler made;
  made.command_ = std::move(command);
  std::erase(made.command_, "-w");
  if (std::error_code missing; exists(to_path(directory) / ".", missing))
    made.directory_ = std::move(directory);
  made.builds_wrappers_ = true;
  return made;
}

result<std::string> c_compiler::preprocess(std::string_view source,
                                           std::vector<std::string> flags) const {
  flags.insert(flags.end(), {"-E", "-x", "c"});
  MORTISE_TRY_LET(output, run(source, flags));
  if (output.succeeded) return std::move(output.text);
  return fail(errc::load_failed, "the preprocessor '", name(), "' failed:\n", output.excerpt());
}

result<compiler_output> c_compiler::run(std::string_view source,
                                        const std::vector<std::string>& flags,
                                        const std::vector<std::string>& libraries) const {
  os::program_request request{command_, source, directory_, builds_wrappers_, max_declaration_text};
  request.words.insert(request.words.end(), flags.begin(), flags.end());
  request.words.insert(request.words.end(), {builds_wrappers_ ? "-Wno-error" : "-w", "-"});
  if (!libraries.empty()) request.words.insert(request.words.end(), {"-x", "none"});
  request.words.insert(request.words.end(), libraries.begin(), libraries.end());
  result<os::program_output> ran = os::run_program(request);
  if (!ran && ran.error().code() == errc::limit_exceeded)
    return fail(errc::limit_exceeded, "the preprocessor wrote more than 64 MiB");
  if (!ran) {
    return fail(errc::load_failed, "cannot run the C ",
                builds_wrappers_ ? "compiler '" : "preprocessor '", name(),
                "': ", ran.error().message(), "; set CC to a C compiler");
  }
  // With -w, any complaint is an error.
  const bool succeeded = ran->succeeded.value_or(ran->complaints.empty());
  return compiler_output{std::move(ran->text), std::move(ran->complaints), succeeded};
}

}  // namespace MORTISE_NAMESPACE::detail
