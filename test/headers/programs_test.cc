// Whole headers through the command, scripts and stubs.
#include <iterator>
#include <sstream>

#include "test/headers/fixture.h"

namespace fs = std::filesystem;
using words = std::vector<std::string>;

namespace {

std::string mortise_output(words command) {
  command.insert(command.begin(), "./mortise_cli");
  return must_run(command);
}

std::string call_whole(const words& call) {
  words command{"call", whole_library(), "-i", whole_header};
  command.insert(command.end(), call.begin(), call.end());
  return mortise_output(command);
}

words pkg_config_flags(const char* package) {
  std::istringstream flags{must_run({"pkg-config", "--cflags", package})};
  return {std::istream_iterator<std::string>{flags}, {}};
}

words operator+(words first, const words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace

TEST_CASE("scripts use real libraries with no retyped definition") {
  use_cache("cache");
  const std::string ring = mortise_output({"run", "examples/scripts/io_uring.py"});
  CHECK((ring == "no-op 42 gave 0\n" || ring.starts_with("this kernel does not allow io_uring")));
  CHECK(mortise_output({"run", "examples/scripts/deflate.py"}) == "True True\n");
  CHECK(mortise_output({"run", "examples/scripts/select_pipe.py"}) == "False\nTrue\n");
  CHECK(mortise_output({"run", "examples/scripts/git_init.py", scratch_path("repository")}) ==
        "bare: 1\n");
  CHECK(read_file(scratch_path("repository/HEAD")) == "ref: refs/heads/trunk\n");
  CHECK(mortise_output({"run", "test/headers/whole.py", whole_library()}) == "end\n");
}

TEST_CASE("the command calls macros and inline functions") {
  use_cache("cache");
  CHECK(mortise_output({"call", "c", "-i", "sys/stat.h", "S_ISDIR", "S_IFDIR"}) == "1\n");
  CHECK(call_whole({"ring_used", R"({"head": 2, "tail": 9})"}) == "7\n");
  CHECK(mortise_output({"call", "c", "-i", "sys/stat.h", "S_ISDIR", "040755"}) == "1\n");
  CHECK(call_whole({"KIND_OF", "1L"}) == "2\n");
  CHECK(call_whole({"IS_A", "'a'"}) == "1\n");
  CHECK(call_whole({"is_patient", "PATIENT"}) == "1\n");
  CHECK(call_whole({"is_patient", "OPTIONS_INIT"}) == "0\n");
  CHECK(
      mortise_output({"call", "c", "-i", "stdio.h", "fputs", "hi ", "stdout"}).starts_with("hi "));
  CHECK(run({"./mortise_cli", "call", "c", "-i", "sys/param.h", "MAX", "1", "NO_SUCH"}).status ==
        1);
  CHECK(call_whole({"SKIP", "xtext"}) == "\"text\"\n");
  CHECK(call_whole({"RING_PUSH", "--new", "struct ring", "--then", "ring_used", "--from", "1.1"})
            .ends_with("\n1\n"));
}

TEST_CASE("processes share the cache at once, and a damaged file is built again") {
  use_cache("shared");
  const std::string library = whole_library();
  const std::string all_at_once =
      must_run({"sh", "-c", R"(for i in 1 2 3 4; do "$0" call "$1" -i "$2" SQUARE 9 & done; wait)",
                "./mortise_cli", library, whole_header});
  CHECK(all_at_once == "81\n81\n81\n81\n");
  const std::vector<fs::path> files{fs::directory_iterator{scratch_path("shared/mortise/wrappers")},
                                    {}};
  REQUIRE(files.size() == 1);
  fs::resize_file(files[0], 5000);
  CHECK(call_whole({"SQUARE", "9"}) == "81\n");
}

TEST_CASE("a C program that uses GLib's macros builds against stubs alone") {
  const words flags = pkg_config_flags("glib-2.0");
  const std::string stubs = scratch_path("glib_stubs.cc");
  mortise_output(words{"bind", "glib.h", "--only", "g_free", "--library", "glib-2.0", "--stubs",
                       stubs, "-o", scratch_path("glib_bindings.h")} +
                 flags);
  const std::string source = write_file("user.c", R"(
    #include <glib.h>
    #include <stdio.h>
    #include "glib_bindings.h"
    int main(void) {
      if (glib_bindings_error() != NULL) return 1;
      g_autofree int *numbers = g_new0(int, 4);
      g_autofree char *text = g_strdup_printf("%d %.1f %s", numbers[3], 2.5, "x");
      g_autoptr(GPtrArray) list = g_ptr_array_new();
      g_ptr_array_add(list, text);
      printf("%s %d %d\n", (char *)g_ptr_array_index(list, 0), glib_bindings_has("g_free"),
             glib_bindings_has("g_no_such"));
    })");
  const std::string program = scratch_path("glib_user");
  must_run(words{c_compiler, "-Wall", "-Wextra", "-Werror", source, stubs, "-o", program} + flags);
  CHECK(must_run({program}) == "0 2.5 x 1 0\n");
  CHECK_FALSE(contains(must_run({"readelf", "--dynamic", program}), "glib"));
}

TEST_CASE("stubs keep every argument, with any compiler and flags, and say what is missing") {
  const std::string source = write_file("whole_user.c", R"(
    #include "whole.h"
    const char *whole_bindings_error(void);
    int main(int count, char **words) {
      if (count > 1) no_such_function();
      if (whole_bindings_error() != NULL) return puts(whole_bindings_error()), 0;
      struct ring whole = {1, 40};
      printf("%g %d %d\n", weigh(1, 0.5, whole, 0.25f), SUM(7, 1, 2, 3, 4, 5, 6, 7), ASK_LIBRARY());
    })");
  const std::string stubs = scratch_path("whole_stubs.cc");
  const std::string program = scratch_path("whole_user");
  const std::string found = "LD_LIBRARY_PATH=" + fs::path{whole_library(2)}.parent_path().string();
  const auto check_build = [&](const words& compiler, const words& runner) {
    INFO(compiler[0]);
    mortise_output({"bind", whole_header, "--compiler", compiler[0], "--library", "libwhole.so.1",
                    "--stubs", stubs});
    must_run(compiler + words{"-Itest/headers", source, stubs, "-o", program});
    CHECK(must_run(runner + words{program}) == "41.75 28 1\n");
  };
  whole_library(1);
#ifdef __x86_64__
  check_build({"gcc", "-O2", "-flto", "-masm=intel"}, {"env", found});
  check_build({"clang-19", "-O2", "-masm=intel"}, {"env", found});
#endif
  check_build({c_compiler}, {"env", found});
  CHECK(contains(must_run({program}), "libwhole.so.1: cannot open shared object file"));
  const finished_process missing = run({"env", found, program, "call what is missing"});
  CHECK(missing.status != 0);
  CHECK(contains(missing.errors, "cannot call no_such_function"));

  if (run({"sh", "-c", "command -v aarch64-linux-gnu-g++ && command -v qemu-aarch64"}).status != 0)
    return;
  const std::string foreign = write_file("aarch64/libwhole.so.1", "");
  must_run({"aarch64-linux-gnu-gcc", "-shared", "-fPIC", "-DWHICH=1", "test/headers/whole.c", "-o",
            foreign});
  check_build({"aarch64-linux-gnu-gcc"},
              {"qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-E",
               "LD_LIBRARY_PATH=" + fs::path{foreign}.parent_path().string()});
}

TEST_CASE("a weak function gets no stub, which would always look present") {
  for (const char* const declared :
       {"__attribute__((weak)) int maybe(void);", "int maybe(void) __attribute__((__weak__));",
        "int maybe(void);\n[[gnu::weak]] int maybe(void);", "#pragma weak maybe\nint maybe(void);",
        "int maybe(void) __attribute__((weak));\n#define perhaps maybe"}) {
    INFO(declared);
    const std::string stubs = scratch_path("weak_stubs.cc");
    const std::string header = write_file("weak.h", std::string{declared} + "\n");
    const words bind{"bind", header, "--library", "libz.so.1", "--stubs", stubs};
    const finished_process refused = run(words{"./mortise_cli"} + bind);
    CHECK(refused.status == 1);
    CHECK(contains(refused.errors, "'maybe' is declared weak"));

    mortise_output(bind + words{"--skip", "maybe"});
    const std::string source =
        write_file("weak.c", "#include \"weak.h\"\nint main(void) { return maybe ? 1 : 0; }");
    must_run({c_compiler, "-std=gnu2x", "-c", source, "-o", scratch_path("weak.o")});
    must_run({c_compiler, scratch_path("weak.o"), stubs, "-o", scratch_path("weak")});
    CHECK(run({scratch_path("weak")}).status == 0);
  }
}

TEST_CASE("--library records the soname that the linker would") {
  const auto soname_for = [](const std::string& library) {
    const std::string text =
        mortise_output({"bind", write_file("empty.h", ""), "--library", library});
    const std::size_t start = text.find('"', text.find("mortise_soname = ")) + 1;
    return text.substr(start, text.find('"', start) - start);
  };
  CHECK(soname_for("z") == "libz.so.1");
  CHECK(soname_for("m") == "libm.so.6");  // through a linker script
  CHECK(soname_for(whole_library(2)) == "libwhole.so.2");
  const finished_process unknown =
      run({"./mortise_cli", "bind", scratch_path("empty.h"), "--library", "no_such"});
  CHECK(unknown.status == 1);
  CHECK(contains(unknown.errors, "finds no shared library 'no_such'"));
  CHECK(run({"./mortise_cli", "bind", "zlib.h", "--stubs", scratch_path("s.cc")}).status == 2);
}
