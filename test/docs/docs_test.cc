// Runs the programs, scripts and `mortise` commands of the README and the tutorial.
// A `text` block straight after one is exactly what it must print.
#include <cstdlib>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "test/support/check.h"
#include "test/support/process.h"

namespace {

struct block {
  int line;
  std::string language;
  std::string code{};
  std::optional<std::string> output{};
};

std::vector<block> blocks_of(const std::string& page) {
  std::vector<block> found;
  std::istringstream lines{read_file(page)};
  bool follows_block = false;
  int number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    if (!line.starts_with("```")) {
      follows_block = follows_block && line.empty();
      continue;
    }
    block next{number, line.substr(3)};
    for (++number; std::getline(lines, line) && line != "```"; ++number) next.code += line + '\n';
    if (next.language == "text" && follows_block) {
      found.back().output = next.code;
    } else {
      found.push_back(next);
    }
    follows_block = true;
  }
  return found;
}

std::string output_of(const std::vector<std::string>& command) {
  const finished_process done = run(command);
  CHECK(done.status == 0);
  CHECK_MESSAGE(done.errors.empty(), done.errors);
  CHECK_FALSE(done.output.empty());
  return done.output;
}

struct counts {
  int programs = 0;
  int scripts = 0;
  int commands = 0;
  int compared = 0;
};

// BUILD makes the page's programs as NAME_1, NAME_2 and so on.
counts run_page(const std::string& page, const std::string& name) {
  setenv("XDG_CACHE_HOME", scratch_path("cache").c_str(), 1);
  counts ran;
  for (const block& each : blocks_of(page)) {
    INFO(page, ":", each.line);
    std::string printed;
    if (each.language == "cpp" && contains('\n' + each.code, "\nint main(")) {
      printed = output_of({"test/docs/" + name + '_' + std::to_string(++ran.programs)});
    } else if (each.language == "python") {
      ++ran.scripts;
      printed = output_of({"./mortise_cli", "run", write_file("script.py", each.code)});
    } else if (each.language == "sh") {
      std::istringstream lines{each.code};
      for (std::string line; std::getline(lines, line);) {
        if (!line.starts_with("mortise ")) continue;
        INFO(line);
        ++ran.commands;
        printed += output_of({"sh", "-c", "./mortise_cli" + line.substr(line.find(' '))});
      }
    }
    if (!each.output) continue;
    ++ran.compared;
    CHECK(printed == *each.output);
  }
  return ran;
}

}  // namespace

TEST_CASE("the code in the README runs") {
  const counts ran = run_page("README.md", "readme");
  CHECK(ran.programs >= 1);
  CHECK(ran.scripts >= 1);
  CHECK(ran.commands >= 3);
}

TEST_CASE("the code in the tutorial prints what the page says") {
  const counts ran = run_page("docs/tutorial.md", "tutorial");
  CHECK(ran.programs >= 5);
  CHECK(ran.scripts >= 1);
  CHECK(ran.commands >= 1);
  CHECK(ran.compared == ran.programs + ran.scripts + ran.commands);
}
