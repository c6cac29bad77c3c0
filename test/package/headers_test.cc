#include <filesystem>
#include <regex>
#include <string>

#include "test/support/check.h"
#include "test/support/process.h"

TEST_CASE("each public header compiles alone, with no warning, exceptions or RTTI") {
  int count = 0;
  for (const auto& file : std::filesystem::recursive_directory_iterator{"include"}) {
    if (file.path().extension() != ".h" || file.path().parent_path().filename() == "impl") continue;
    const std::string source = write_file(
        "alone.cc", "#include <" + file.path().lexically_relative("include").string() + ">\n");
    const finished_process compiler = run(
        {cxx_compiler, "-std=c++20", "-Iinclude", "-Wall", "-Wextra", "-Wpedantic", "-Wconversion",
         "-Wshadow", "-Werror", "-fno-exceptions", "-fno-rtti", "-fsyntax-only", source});
    CHECK_MESSAGE(compiler.status == 0, compiler.errors.substr(0, 2000));
    ++count;
  }
  CHECK(count > 40);
}

TEST_CASE("symbols carry the version that MODULE.bazel has") {
  const std::string source =
      write_file("named.cc", "#include <mortise/base.h>\nvoid f(mortise::error*) {}");
  const std::string module = read_file("MODULE.bazel");
  std::smatch version;
  REQUIRE(std::regex_search(module, version, std::regex{R"(version = "(\d+)\.(\d+))"}));
  CHECK(contains(must_run({cxx_compiler, "-std=c++20", "-Iinclude", "-S", "-o-", source}),
                 version.format("7mortise4v$1_$2")));
}

TEST_CASE("the implementation lists every file, and takes none of a program's names") {
  std::string lists;
  std::vector<std::string> parts;
  for (const auto& file : std::filesystem::recursive_directory_iterator{"include"}) {
    const std::filesystem::path& path = file.path();
    if (path.filename() == "all.ipp") {
      lists += read_file(path);
    } else if (path.extension() == ".ipp") {
      parts.push_back(path.lexically_relative("include"));
    }
  }
  for (const std::string& part : parts) CHECK_MESSAGE(contains(lists, '<' + part + '>'), part);
  const std::string source = write_file("names.cc", R"(
    #include <mortise/call.h>
    #include <mortise/implementation.h>
    #include <mortise/implementation.h>
    using namespace std;
    using namespace mortise;
    struct arena {};
    void fail(string, arena, const char* concat);
    int main() { fail({}, arena{}, ""); })");
  must_run({cxx_compiler, "-std=c++20", "-Iinclude", "-DMORTISE_NO_LIBFFI", "-Wall", "-Wextra",
            "-Werror", "-fsyntax-only", source});
}
