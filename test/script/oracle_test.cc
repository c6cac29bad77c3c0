// Against CPython 3.14 and cffi, which tools/bazel installs and names.
#include <cstdlib>
#include <filesystem>

#include "test/support/check.h"
#include "test/support/process.h"

namespace {

std::string python_in(const char* variable) {
  const char* const prefix = std::getenv(variable);
  return prefix != nullptr ? prefix + std::string{"/bin/python3"} : "";
}

// Gives how many cases agreed.
long compare(const std::vector<std::string>& what) {
  std::vector<std::string> command{python_in("MORTISE_CPYTHON"), "-B", "test/script/compare.py",
                                   std::filesystem::absolute("mortise_cli")};
  command.insert(command.end(), what.begin(), what.end());
  const finished_process done = run(command);
  REQUIRE_MESSAGE(done.status == 0, done.output.substr(0, 20000), done.errors);
  return std::stol(done.output);
}

const long programs = setting("MORTISE_PROGRAMS", 120U);

}  // namespace

TEST_SUITE("CPython" * doctest::skip(python_in("MORTISE_CPYTHON").empty())) {
  TEST_CASE("the suite gives CPython's output and events, however it was saved") {
    CHECK(compare({"suite"}) >= 14);
  }

  TEST_CASE("so do random programs") {
    CHECK(compare({"programs", "1", std::to_string(programs)}) == programs);
  }

  TEST_CASE("random uses of the builtins agree, and few are refused") {
    CHECK(compare({"expressions", "1", std::to_string(160 * programs)}) > 152 * programs);
  }
}

TEST_CASE("ffi means what cffi means" * doctest::skip(python_in("MORTISE_CFFI").empty())) {
  const char* const with_cffi =
      "import cffi, runpy, sys; sys.modules['ffi'] = cffi.FFI(); runpy.run_path(sys.argv[1])";
  const std::string expected = must_run(
      {python_in("MORTISE_CFFI"), "-BX", "utf8", "-c", with_cffi, "test/script/as_cffi.py"});
  REQUIRE(expected.ends_with("end\n"));
  CHECK(must_run({"./mortise_cli", "run", "test/script/as_cffi.py"}) == expected);
}
