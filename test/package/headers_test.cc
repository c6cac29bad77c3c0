#include <filesystem>
#include <string>

#include "test/support/check.h"
#include "test/support/process.h"

TEST_CASE("each public header compiles alone, with no warning, exceptions or RTTI") {
  int count = 0;
  for (const auto& file : std::filesystem::recursive_directory_iterator{"include"}) {
    if (file.path().extension() != ".h") continue;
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
