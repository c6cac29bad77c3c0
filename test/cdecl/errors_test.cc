// Text that is wrong, unsupported or too large.
#include <mortise/cdecl.h>
#include <mortise/types.h>

#include "test/support/check.h"
#include "test/support/memory.h"
#include "test/support/process.h"

using mortise::declarations;

namespace {

std::string repeated(std::string_view text, std::size_t count) {
  std::string all;
  while (count-- != 0) all += text;
  return all;
}

std::string message_for(std::string_view text) {
  const auto read = declarations::parse(text);
  REQUIRE_FALSE(read.has_value());
  return read.error().message();
}

}  // namespace

TEST_CASE("an error has its file, line and column, and a caret") {
  CHECK(message_for("int a;\r\n\tint b c;\r\n") ==
        "<text>:2:8: expected ';' before 'c'\n  \tint b c;\n  \t      ^");
  CHECK(message_for("\xef\xbb\xbf/* \xc3\xa9 */ foo x;") ==
        "<text>:1:9: 'foo' is not the name of a type\n  /* \xc3\xa9 */ foo x;\n          ^");
  CHECK(message_for("# 40 \"dir/real.h\" 1\n\nint 5;")
            .starts_with("dir/real.h:41:5: expected a name"));
  CHECK(message_for(repeated("int a; ", 10'000) + "@" + repeated(" int a;", 10'000)).size() < 500);
  declarations named;
  CHECK_FAILS(named.add("int (", "api.h"), syntax_error,
              "api.h:1:6: expected a name, but the text ends");
}

TEST_CASE("what the compiler rejects is rejected, with the cause") {
  const std::pair<const char*, const char*> wrong[] = {
      {"f(int);", "needs its result type"},
      {"struct s { int x; }; s y;", "write 'struct s'"},
      {"unsigned float x;", "do not make a type"},
      {"long long long x;", "do not make a type"},
      {"int char x;", "do not make a type"},
      {"struct s { int x; } int y;", "do not make a type"},
      {"int f(int, );", "expected a type"},
      {"int f(void, int);", "cannot be void"},
      {"int f(..., int);", "expected ')'"},
      {"int f(void)[2];", "cannot return"},
      {"int a[2](void);", "incomplete"},
      {"int a[-1];", "is negative"},
      {"int a[1.5];", "must be an integer"},
      {"int n; int a[n];", "it uses a variable"},
      {"int f(int a[oops]);", "'oops' is not declared"},
      {"int a[1 / 0];", "divides by zero"},
      {"int a[1 << 40];", "shifts"},
      {"int a[2147483647 + 2147483647 + 4];", "overflows"},
      {"int a[08];", "not a valid number"},
      {"int a[2][];", "incomplete"},
      {"int a[99999999999999999999];", "more than 64 bits"},
      {"enum { A = '' };", "not one character"},
      {"enum { A = '\\x100' };", "out of range"},
      {"struct s { struct s inner; };", "incomplete type struct s"},
      {"struct s { struct s { int x; } inner; };", "inside itself"},
      {"struct s { int x; char x; };", "the same name"},
      {"struct s { int x : 33; };", "wider"},
      {"struct s { float x : 3; };", "must be an integer"},
      {"struct s { static int x; };", "cannot be used here"},
      {"struct s { int a[]; int b; };", "last member"},
      {"struct s { int x;", "expected '}'"},
      {"struct s { _Alignas(3) int x; };", "power of two"},
      {"int v __attribute__((vector_size(12)));", "power of two"},
      {"struct s { _Alignas(1) int x; };", "cannot lower"},
      {"typedef _Alignas(8) int t;", "a typedef"},
      {"struct __attribute__((scalar_storage_order(\"big\"))) s { int x; };", "the order is"},
      {"enum e {};", "expected an enumerator"},
      {"enum e { A B };", "',' or '}'"},
      {"int a[sizeof(struct never)];", "is not known"},
      {"_Static_assert(sizeof(int) == 3, \"no\");", "assertion fails: no"},
      {"typedef int t = 1;", "initializer"},
      {"int f(void) { return 0;", "never closed"},
      {"int x; /* open", "never ends"},
      {"int x asm(\"open);", "never closed"},
      {"#pragma pack(3)\n", "#pragma pack takes"},
      {"int x; @", "no meaning"},
      {"int\xc2\xa0x;", "typographic"},
      {"int x; long x;",
       "conflicts with its declaration at <text>:1: int in the first, long in the second"},
      {"int f(int); int f(long);", "parameter 1"},
      {"int f(); int f(char);", "conflicts"},
      {"typedef int t; int t;", "another kind of name"},
      {"typedef int t; typedef char t;", "conflicts"},
      {"struct s; union s *p;", "another kind of tag"},
      {"struct s { int x; }; struct s { int y; };", "'x' is only in the first"},
      {"enum { A }; enum { A = 1 };", "the values differ"},
      {"struct s { int : 4; float f; }; struct s { int : 5; float f; };", "the members differ"},
      {"int f(void) asm(\"a\"); int f(void) asm(\"b\");", "labels differ"}};
  for (const auto& [text, words] : wrong) {
    INFO(std::string{text});  // NOLINT(modernize-type-traits): in doctest's macro
    const std::string message = message_for(text);
    CHECK_MESSAGE(contains(message, words), message);
    CHECK(run({"gcc", "-fsyntax-only", "-Werror", write_file("wrong.c", text)}).status != 0);
  }
}

TEST_CASE("text that needs more than we do says what to do") {
  CHECK_FAILS(declarations::parse("#include <stdio.h>\n"), syntax_error, "needs the preprocessor");
  CHECK_FAILS(declarations::parse("struct s {\n#ifdef X\nint x;\n#endif\n};"), syntax_error,
              "<text>:2:1: this directive");
  CHECK_FAILS(declarations::parse("#pragma scalar_storage_order big-endian\n"), syntax_error,
              "not supported");
  CHECK_FAILS(declarations::parse(std::string_view{"\xff\xfei\0n\0t\0", 8}), syntax_error,
              "UTF-16");
  CHECK_FAILS(declarations::parse(std::string_view{"int x;\0", 7}), syntax_error, "NUL");
  CHECK_FAILS(declarations::parse("_BitInt(7) x;"), unsupported, "'_BitInt' is not supported");

  const declarations read =
      declarations::parse("int f(int) __attribute__((vectorcall)); int f(int);").value();
  CHECK_FAILS(read.type("f"), unsupported,
              "'f' was set aside: <text>:1:5: the attribute 'vectorcall' is not supported");
}

TEST_CASE("where GCC and Clang differ, or our types forget the answer, there is no guess") {
  for (const char* text :
       {"struct t { char a[8]; }; typedef _Atomic struct t T[2];",
        "typedef struct __attribute__((aligned(16))) { char c; } __attribute__((aligned(4))) T;",
        "typedef int T __attribute__((aligned(16), aligned(4)));",
        "typedef float T __attribute__((aligned(4), vector_size(16)));",
        "struct t; typedef struct t T __attribute__((aligned(2)));",
        "typedef struct { long [[gnu::aligned(2)]] a; } T;",
        "typedef struct { int a[2] [[gnu::aligned(2)]]; } T;",
        "typedef float V __attribute__((vector_size(32))); typedef char T[_Alignof(V)];",
        "typedef char T[__builtin_types_compatible_p(volatile int *, int *)];",
        "typedef char T[_Generic((_Float32)1, float: 1, default: 2)];"}) {
    INFO(std::string{text});  // NOLINT(modernize-type-traits): in doctest's macro
    declarations read;
    const mortise::result<void> added = read.add(text);
    CHECK((added ? read.type("T").error() : added.error()).code() == mortise::errc::unsupported);
  }
}

TEST_CASE("text with an error adds nothing") {
  declarations read = declarations::parse("struct later; enum soon; int kept;").value();
  const mortise::ctype& later = read.type("struct later").value();
  CHECK_FAILS(
      read.add(
          "int fresh; struct later { int x; }; enum soon { A }; typedef char size_t; long kept;"),
      conflict, "'kept'");
  CHECK_FAILS(read.find("fresh"), not_found, "'fresh' is not declared");
  CHECK_FAILS(read.find("A"), not_found, "");
  CHECK_FALSE(later.is_complete());
  CHECK(read.type("size_t").value().size() == sizeof(std::size_t));
  CHECK(read.all().size() == 3);
  read.add("struct later { double y; }; char fresh;").value();
  CHECK(later.size() == sizeof(double));
}

TEST_CASE("nesting stops at 256, whatever nests") {
  const auto forms = [](std::size_t depth) {
    return std::vector<std::string>{
        "int " + repeated("(", depth) + "x" + repeated(")", depth) + ";",
        "int " + repeated("*", depth) + "x;",
        "int x" + repeated("[1]", depth) + ";",
        repeated("struct { ", depth) + "int x;" + repeated(" } x;", depth),
        "enum { A = " + repeated("(", depth - 1) + "1" + repeated(")", depth - 1) + " };",
        "enum { A = " + repeated("~", depth - 1) + "1 };",
        "enum { A = " + repeated("(int)", depth - 1) + "1 };",
        "enum { A = " + repeated("0 ? 1 : ", depth - 1) + "1 };",
        "enum { A = " + repeated("sizeof ", depth - 1) + "1 };",
        repeated("typeof(", depth) + "int" + repeated(")", depth) + " x;"};
  };
  for (const std::string& text : forms(256))
    CHECK_MESSAGE(declarations::parse(text).has_value(), text.substr(0, 40));
  for (const std::size_t depth : {257, 1'000'000}) {
    for (const std::string& text : forms(depth))
      CHECK_FAILS(declarations::parse(text), limit_exceeded, "256");
  }
  for (const char* opening :
       {"void f(", "_Alignas(", "_Atomic(", "enum e : ", "int __attribute__((aligned(sizeof(",
        "int __attribute__((vector_size(sizeof("}) {
    const std::string message = message_for("struct s { " + repeated(opening, 100'000));
    CHECK_MESSAGE(contains(message, "256"), message);
  }
}

TEST_CASE("other limits are refused just past their edge") {
  CHECK(declarations::parse("int f(int" + repeated(", int", 1023) + ");").has_value());
  CHECK_FAILS(declarations::parse("int f(int" + repeated(", int", 1024) + ");"), limit_exceeded,
              "1024");
  CHECK(declarations::parse(std::string(mortise::max_declaration_text, ' ')).has_value());
  CHECK_FAILS(declarations::parse(std::string(mortise::max_declaration_text + 1, ' ')),
              limit_exceeded, "64 MiB");
  CHECK_FAILS(declarations::parse("char a[1ULL << 40][1ULL << 40];"), limit_exceeded, "overflows");
  CHECK_FAILS(declarations::parse("char a[(__int128)1 << 64];"), limit_exceeded, "overflows");
  CHECK_FAILS(declarations::parse("struct s { char a[1ULL << 60], b[1ULL << 60]; };"),
              limit_exceeded, "overflows");
  CHECK_FAILS(declarations::parse("char a[1ULL << 31];", mortise::target::i686_linux_gnu),
              limit_exceeded, "overflows");
}

TEST_CASE("huge arrays and deeply shared types cost only their text") {
  std::string text = "struct s0 { char a[1000]; }; typedef int f0(void);";
  for (int level = 1; level <= 48; ++level) {
    const std::string here = std::to_string(level);
    const std::string below = std::to_string(level - 1);
    text.append("struct s").append(here).append(" { struct s").append(below).append(" a, b; };");
    text.append("typedef int f")
        .append(here)
        .append("(f")
        .append(below)
        .append(", f")
        .append(below)
        .append(");");
  }
  const declarations read = declarations::parse(text + text).value();
  const declarations again = declarations::parse(text).value();
  CHECK(read.type("struct s48").value().size() == 1000ULL << 48);
  CHECK(mortise::compatible(read.type("struct s48").value(), again.type("struct s48").value()));
  CHECK(mortise::compatible(read.type("f48").value(), again.type("f48").value()));
}

TEST_CASE("a struct's type alone is no member, unless compilers agree that it is") {
  for (const char* member : {"pair", "struct two"}) {
    CHECK_FAILS(
        declarations::parse(std::string{"typedef struct two { int a, b; } pair; struct box { "} +
                            member + "; int tag; };"),
        unsupported, "compilers differ");
  }
}

TEST_CASE("text that adds nothing, or fails, takes no memory") {
  declarations known;
  int number = 0;
  CHECK(growth_over(500, [&] {
          const std::string name = "name" + std::to_string(++number);
          known
              .add(
                  "struct point { int x, y; }; typedef struct { char *text[2]; } label;"
                  "enum { red, green }; int draw(struct point *at, label with); // " +
                  name)
              .value();
          CHECK(known.type("struct point *[3]").value().length() == 3);
          CHECK_FALSE(
              known.add("struct " + name + " { int *a[7]; }; int f(" + name + ");").has_value());
          CHECK_FALSE(known.type(name + " *").has_value());
          CHECK_FALSE(known.find(name).has_value());
        }) < 1024);
  CHECK(known.type("draw").value().traits().parameter(1).name == "with");
  CHECK_FALSE(known.find("struct name7").has_value());
}
