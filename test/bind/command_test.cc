// `mortise bind`, on headers that each test writes.
#include <filesystem>
#include <string>
#include <vector>

#include "test/support/check.h"
#include "test/support/process.h"

namespace {

namespace fs = std::filesystem;

finished_process bind(std::vector<std::string> words) {
  words.insert(words.begin(), {fs::absolute("mortise_cli"), "bind", "--compiler", c_compiler});
  return run(words);
}

std::string bound(const std::vector<std::string>& words) {
  const finished_process done = bind(words);
  REQUIRE_MESSAGE(done.status == 0, done.errors);
  return done.output;
}

void check_refused(const std::vector<std::string>& words, int status, const char* cause) {
  const finished_process done = bind(words);
  INFO(done.errors);
  CHECK(done.status == status);
  CHECK(contains(done.errors, cause));
  CHECK(done.output.empty());
}

finished_process compile(const std::string& source, std::vector<std::string> words = {}) {
  words.insert(words.begin(), {cxx_compiler, "-std=c++20", "-Iinclude", "-Wall", "-Wextra",
                               "-Wpedantic", "-Wconversion", "-Werror", "-fsyntax-only"});
  words.push_back(write_file("user.cc", source));
  return run(words);
}

void check_compiles(const std::string& source, const std::vector<std::string>& flags = {}) {
  const finished_process done = compile(source, flags);
  CHECK_MESSAGE(done.status == 0, done.errors.substr(0, 3000));
}

class working_folder {
 public:
  explicit working_folder(const fs::path& folder) { fs::current_path(folder); }
  ~working_folder() { fs::current_path(before_); }

 private:
  fs::path before_ = fs::current_path();
};

constexpr const char* shapes = R"(#pragma once
  struct point { int x, y; };
  struct line { struct point ends[2]; };
  struct circle { struct point centre; double radius; };
  double line_length(const struct line*);
  double circle_area(struct circle);
  #define SHAPES_VERSION 3
)";

}  // namespace

TEST_CASE("the output depends on the header's text alone") {
  const std::string first =
      bound({"shapes.h", "-I", fs::path{write_file("a/shapes.h", shapes)}.parent_path()});
  std::string as_windows_saves = "\xef\xbb\xbf";
  for (const char letter : std::string{shapes})
    as_windows_saves += letter == '\n' ? std::string{"\r\n"} : std::string(1, letter);
  write_file("b c/shapes.h", as_windows_saves);
  CHECK(bound({"shapes.h", "-I", scratch_path("b c")}) == first);
  CHECK(contains(first, "MORTISE_STRUCT(struct circle, centre, radius);"));
  CHECK(contains(first, "struct shapes_bindings {"));
}

TEST_CASE("filters keep what the chosen names need") {
  const std::string header = write_file("shapes.h", shapes);
  const std::string lines = bound({header, "--only", "line_*"});
  CHECK(contains(lines, "line_length"));
  CHECK(contains(lines, "MORTISE_STRUCT(struct point"));
  CHECK_FALSE(contains(lines, "circle"));
  CHECK_FALSE(contains(lines, "SHAPES_VERSION"));

  const std::string rest = bound({header, "--skip", "point", "--skip", "line*", "--name", "rest"});
  CHECK(contains(rest, "circle_area"));
  CHECK_FALSE(contains(rest, "point"));
  CHECK_FALSE(contains(rest, "line"));
  check_compiles(
      "#include \"" + write_file("rest.h", rest) + "\"\n#include \"" +
      write_file("lines.h", lines) +
      "\"\n"
      "static_assert(mortise::type_of<line>().field(\"ends\")->type->item().field(\"y\"));\n");
  check_refused({header, "--only", "square*"}, 1, "--only 'square*' matches nothing");
}

TEST_CASE("the output finds its header, and notices when the layout has changed") {
  write_file("project/c/sized.h",
             "#pragma once\nstruct sized { char bytes[LENGTH]; int last; };\n");
  const std::string output = scratch_path("project/generated/sized_bindings.h");
  const std::string command = fs::absolute("mortise_cli");
  {
    const working_folder inside{scratch_path("project")};
    must_run({command, "bind", "c/sized.h", "-D", "LENGTH=8", "-o", "generated/sized_bindings.h",
              "--depfile", "sized.d"});
  }
  CHECK(contains(read_file(output), "#include \"../c/sized.h\""));
  CHECK(contains(read_file(scratch_path("project/sized.d")), scratch_path("project/c/sized.h")));
  const std::string user = "#include \"" + output + "\"\n";
  check_compiles(user + "static_assert(mortise::type_of<sized>().size() == sizeof(sized));\n");
  CHECK(contains(compile(user, {"-DLENGTH=4"}).errors, "static assertion failed"));
}

TEST_CASE("headers that C++ overloads, or that have C++ of their own, are bound") {
  const std::string mixed = write_file("mixed.h", R"(
    #include <string.h>
    #ifdef __cplusplus
    template <class T> T twice(T x) { return x + x; }
    extern "C"
    #endif
    int plain(int);
  )");
  check_compiles(
      "#include \"" + write_file("mixed_bindings.h", bound({mixed, "string.h", "signal.h"})) + R"("
    char* use(const mixed_bindings& c, const char* text) { return c.strchr(text, c.plain(1)); }
    const auto& all = mortise::declarations_of<mixed_bindings>();
  )",
      {"-O2"});
}

TEST_CASE("what GCC writes for the C library's headers, Clang compiles") {
  const std::string output = scratch_path("libc_bindings.h");
  must_run({fs::absolute("mortise_cli"), "bind", "--compiler=gcc", "stdlib.h", "math.h",
            "complex.h", "pthread.h", "sys/socket.h", "-o", output});
  must_run({"clang++-19", "-std=c++20", "-Iinclude", "-Wall", "-Werror", "-fsyntax-only",
            write_file("libc.cc", "#include \"libc_bindings.h\"\n")});
}

TEST_CASE("a header's names keep their meaning where Mortise has the same ones") {
  const std::string text = bound({write_file("same_names.h", R"(
    typedef struct { char c; } constant;
    struct value { char c; };
    typedef struct { int code; } result;
    enum type_kind { function, error, object };
    int f(void);
    #define type 3
    #define library 2
    #define detail 1
    #define member 4
  )")});
  check_compiles("#include \"" + write_file("same_names_bindings.h", text) + R"("
    static_assert(mortise::type_of<constant>().alignment() == 1);
    static_assert(mortise::type_of<value>().alignment() == 1);
    static_assert(mortise::type_of<type_kind>().enumerators()[2].name == "object");
    const auto& all = mortise::declarations_of<same_names_bindings>();
  )");
}

TEST_CASE("a header with nothing in it, or with very large types, is bound") {
  std::string large = "struct wide { int m0";
  std::string names = "enum many { e0";
  for (int index = 1; index < 600; ++index) {
    large += ", m" + std::to_string(index);
    names += ", e" + std::to_string(index);
  }
  const std::string wide = bound({write_file("wide.h", large + "; };\n" + names + " };\n")});
  CHECK(contains(wide, R"("struct wide.m512", "a description has at most 512 members")"));
  check_compiles("#include \"" + write_file("wide_bindings.h", wide) + "\"\n#include \"" +
                 write_file("void_bindings.h", bound({write_file("void.h", "")})) + R"("
    static_assert(mortise::type_of<many>().enumerators()[599].name == "e599");
    const auto& none = mortise::declarations_of<void_bindings>();
  )");
}

TEST_CASE("a struct whose byte order C++ would ignore is left out") {
  const std::string text = bound({write_file("order.h", R"(
    struct __attribute__((scalar_storage_order("big-endian"))) wire { int length; };)")});
  CHECK(contains(text, R"("struct wire", "C++ ignores its byte order")"));
  CHECK_FALSE(contains(text, "MORTISE_STRUCT"));
}

TEST_CASE("a failure names its cause, and overwrites nothing") {
  const std::string header = write_file("kept.h", shapes);
  const std::string output = write_file("kept_bindings.h", "earlier");
  check_refused({}, 2, "needs a header");
  check_refused({header, "--name", "a; b"}, 2, "not a C++ identifier");
  check_refused({header, "-D", "A=\\"}, 2, "backslash");
  check_refused({"zlib.h", "-o", scratch_path("zlib.h")}, 2, "would hide the header");
  check_refused({header, "--name", "class"}, 2, "already has the name");
  check_refused({header, "--name", "point"}, 2, "already has the name");
  check_refused({header, "--json"}, 2, "no option '--json'");
  check_refused({"no/such.h", "-o", output}, 1, "no/such.h");
  check_refused({write_file("c_only.h", "int f(int new, int class);\n"), "-o", output}, 1,
                "cannot compile the header as C++");
  check_refused({header, "-o", header}, 1, "is one of the headers being read");
  check_refused({header, "-o", header + "/below.h"}, 1, "cannot write");
  CHECK(read_file(header) == shapes);
  CHECK(read_file(output) == "earlier");
}
