// What Mortise adds to a user's build: the compiler's time, and the program's size.
//
// Usage: build_cost [ROUNDS [COMPILER]]. Each time is the least processor time of the rounds.
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

namespace fs = std::filesystem;

double seconds_to_run(std::vector<std::string> command) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  pid_t child = 0;
  int status = 1;
  rusage used{};
  if (posix_spawnp(&child, words[0], nullptr, nullptr, words.data(), environ) == 0)
    wait4(child, &status, 0, &used);
  if (status != 0) throw std::runtime_error{command[0] + " failed"};
  return static_cast<double>(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
         static_cast<double>(used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1e6;
}

// No two have the same members, so that the compiler shares no work between them.
std::string described_structs(int count, bool are_used) {
  const char* const types[] = {"int",  "double", "char",  "long",  "const char*",
                               "bool", "float",  "short", "void*", "unsigned"};
  std::string source = "#include <mortise/types.h>\n";
  std::string uses;
  for (int number = 0; number < count; ++number) {
    const std::string name = "s" + std::to_string(number);
    std::string members;
    std::string names;
    for (int index = 0; index < 10; ++index) {
      const std::string member = name + "_m" + std::to_string(index);
      members.append(types[(number + index) % 10]).append(" ").append(member).append("; ");
      names.append(", ").append(member);
    }
    source.append("struct ").append(name).append(" { ").append(members).append("};\n");
    source.append("MORTISE_STRUCT(").append(name).append(names).append(");\n");
    uses.append("&mortise::type_of<").append(name).append(">(), ");
  }
  return are_used ? source + "const mortise::ctype* used[] = {" + uses + "};\n" : source;
}

}  // namespace

int main(int argc, char** argv) try {
  const int rounds = argc > 1 ? std::stoi(argv[1]) : 5;
  const std::string compiler = argc > 2 ? argv[2] : "g++";
  std::string folder = fs::temp_directory_path() / "mortise-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) throw std::runtime_error{"cannot make " + folder};

  const std::map<std::string, std::string> sources{
      {"plain", "#include <memory>\n#include <string>\n#include <vector>\n"},
      {"types", "#include <mortise/types.h>\n"},
      {"mortise", "#include <mortise/mortise.h>\n"},
      {"implementation", "#include <mortise/implementation.h>\n"},
      {"binding", "#include \"sqlite3_bindings.h\"\n"},
      {"table",
       "#include \"sqlite3_bindings.h\"\nint main() { return "
       "sqlite3_bindings{mortise::library::open(\"sqlite3\").value()}.sqlite3_threadsafe(); }"},
      {"described 100", described_structs(100, false)},
      {"described 1000", described_structs(1000, false)},
      {"used 100", described_structs(100, true)},
      {"used 1000", described_structs(1000, true)}};
  seconds_to_run({"./mortise_bind", "sqlite3.h", "-o", folder + "/sqlite3_bindings.h"});
  std::map<std::string, double> least;
  for (int round = 0; round < rounds; ++round) {
    for (const auto& [name, source] : sources) {
      std::ofstream{folder + "/source.cc"} << source;
      const double taken = seconds_to_run({compiler, "-std=c++20", "-O2", "-Iinclude", "-c",
                                           folder + "/source.cc", "-o", folder + "/source.o"});
      least[name] = round == 0 ? taken : std::min(least[name], taken);
    }
  }

  const double plain = least["plain"];
  std::puts("| Compiling | Seconds | Ratio |\n|---|--:|---|");
  std::printf("| `<string>`, `<vector>` and `<memory>` | %.2f | 1 |\n", plain);
  for (const char* header : {"types", "mortise", "implementation"})
    std::printf("| `<mortise/%s.h>` | %.2f | %.2f |\n", header, least[header],
                least[header] / plain);
  std::printf("| the binding of `sqlite3.h` | %.2f | %.2f |\n", least["binding"],
              least["binding"] / plain);
  std::printf("| the same, with its table made | %.2f | %.2f |\n", least["table"],
              least["table"] / plain);
  for (const std::string form : {"described", "used"}) {
    const double few = least[form + " 100"] - least["types"];
    const double many = least[form + " 1000"] - least["types"];
    std::printf("| 100 structs %s add | %.2f | %.2f |\n", form.c_str(), few, few / plain);
    std::printf("| 1,000 structs %s add | %.2f | %.1f times what 100 add |\n", form.c_str(), many,
                many / few);
  }
  seconds_to_run({"benchmarks/small_program"});
  seconds_to_run({"strip", "benchmarks/small_program", "-o", folder + "/stripped"});
  std::printf("\nA stripped program that makes run-time calls: %ju KB\n",
              fs::file_size(folder + "/stripped") / 1000);
  fs::remove_all(folder);
} catch (const std::exception& failure) {
  std::fprintf(stderr, "build_cost: %s\n", failure.what());
  return 1;
}
