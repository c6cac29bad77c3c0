// Valid text. Wherever a compiler can judge the result, it does.
#include <mortise/cdecl.h>
#include <mortise/types.h>

#include <cstdarg>
#include <thread>

#include "test/cdecl/oracle.h"
#include "test/support/check.h"
#include "test/support/process.h"

using mortise::declarations;
using mortise::target;
using mortise::type_of;

namespace {

checked_counts check_text(const std::string& text, const std::string& compiler = "gcc") {
  const checked_counts counts =
      check_with_compiler(declarations::parse(text).value(), text, compiler);
  CHECK(counts.set_aside == 0);
  return counts;
}

std::string declared(const std::string& text, const std::string& name) {
  const declarations read = declarations::parse(text).value();
  return read.type(name).value().declaration(name);
}

template <class Declarations>
concept gives_types =
    requires(Declarations&& from) { std::forward<Declarations>(from).type("int"); };

}  // namespace

// Each name is declared here and in the text alike, so that C++ gives the expected type.
#define CHECK_DECLARATION(name, ...)                                                \
  do {                                                                              \
    using expected = decltype([] {                                                  \
      typedef __VA_ARGS__;                                                          \
      return std::type_identity<name>{};                                            \
    }())::type;                                                                     \
    const declarations read = declarations::parse("typedef " #__VA_ARGS__).value(); \
    CHECK(mortise::diff(read.type(#name).value(), type_of<expected>()) == "");      \
  } while (false)

// NOLINTBEGIN(modernize-use-using, modernize-redundant-void-arg): this is C.
TEST_CASE("declarators nest as in C") {
  CHECK_DECLARATION(a, int* a[3]);
  CHECK_DECLARATION(a, int(*a)[3][4]);
  CHECK_DECLARATION(a, const char* const* volatile a);
  CHECK_DECLARATION(a, char const* const* a[2]);
  CHECK_DECLARATION(a, void (*a(int, void (*)(int)))(int));
  CHECK_DECLARATION(a, int(*(*a[2])(void))[5]);
  CHECK_DECLARATION(a, int(((a)))(int(int), int(*)[2], const int[4], int(x), ...));
  CHECK_DECLARATION(a, long unsigned long int a);
  CHECK_DECLARATION(a, double long _Complex a);
  CHECK_DECLARATION(a, char signed a(short unsigned, size_t, uint8_t, wchar_t, char16_t, bool));
}
// NOLINTEND(modernize-use-using, modernize-redundant-void-arg)

TEST_CASE("parameters may have variable lengths, and shadow typedefs") {
  CHECK(declared("int f(int n, char a[static n + 1], double m[n][n], int s[*], int r[restrict 2]);",
                 "f") == "int f(int, char *, double (*)[], int *, int *)");
  CHECK(declared("typedef char t; int f(long t, char a[sizeof(t)][sizeof(t)]);", "f") ==
        "int f(long, char (*)[8])");
  CHECK(declared("typedef char t; int f(int(t));", "f") == "int f(int (*)(t))");
  CHECK(declared("int f();", "f") == "int f()");
  CHECK(declared("int f(...);", "f") == "int f(...)");
}

TEST_CASE("attributes and pragmas lay out as the compiler does") {
  const checked_counts counts = check_text(R"(
    struct __attribute__((packed)) before { char c; long l; };
    struct after { char c; long l; } __attribute__((__packed__, aligned(4)));
    struct member { char c; int i __attribute__((packed)); short s __attribute__((aligned)); __attribute__((aligned(32))) char p, q; };
    struct [[gnu::packed]] standard { char c; [[gnu::aligned(2), deprecated("x")]] int i; int j [[gnu::aligned(8)]]; };
    struct specified { char c; _Alignas(16) char a; _Alignas(double) char b; _Alignas(0) int z; };
    struct after_star { char c; int * __attribute__((aligned(16))) p; char d; char * __attribute__((unused)) q; };
    typedef int raised __attribute__((aligned(16)));
    typedef long __attribute__((aligned(2))) lowered;
    typedef struct { char c; } tagless __attribute__((aligned(8)));
    typedef struct { char c; int i; } not_packed __attribute__((packed));
    struct typedefs { char c; raised r; char d; lowered l[2]; tagless t; lowered bits : 60; };
    struct __attribute__((packed)) packs_typedefs { char c; raised r; };
    typedef int quarter __attribute__((mode(QI)));
    typedef unsigned __attribute__((__mode__(__word__))) word;
    typedef int huge __attribute__((mode(TI)));
    typedef float wider __attribute__((mode(DF)));
    typedef _Complex float widest __attribute__((mode(DC)));
    typedef float four __attribute__((vector_size(16)));
    typedef short __attribute__((vector_size(4 * sizeof(short)))) shorts;
    typedef double eight __attribute__((vector_size(64)));
    struct vectors { char c; shorts s; four f[2]; eight e; };
    struct atomics { char c; _Atomic(struct { char b[8]; }) e; _Atomic float _Complex z; int * _Atomic p; _Atomic struct { char b[3]; } t; };
    struct wide { char c; __int128 i; unsigned __int128 bits : 100; _Float128 q; _Float64x x; _Float32 f; _Complex _Float64 z; };
    struct lists { __builtin_va_list a; __typeof__(int[3]) b; typeof(1.0f + 1) c; __typeof__(((struct member *)0)->s) d; };
    struct odd { ; int : 0; struct inner_tag { int lost; }; struct { int a; }; union { char b; struct { short c, d; }; }; int none[0]; char rest[] };
    struct empty {};
    struct ignored { char c; __attribute__((packed)) struct { int a; }; _Alignas(16) struct { int b; }; char d; int e __attribute__((align(16))), f [[clang::packed]]; char g; __typeof__((raised)1) h; };
    static const char padded[16] = "ab"; struct sized { char n[sizeof padded]; };
    extern int first, __attribute__((unused)) second;
    struct __attribute__((ms_struct)) microsoft { char a : 3; int b : 5; short c : 9; };
    struct __attribute__((scalar_storage_order("big-endian"))) network { short a; int b[2]; };
    #pragma pack(push, outer, 2)
    struct two { char c; long l; };
    # pragma pack ( push ) // keeps 2
    #pragma pack(1)
    struct one { char c; long l; };
    #pragma pack(pop, outer)
    struct natural { char c; long l; };
    #pragma pack(4)
    struct changes_inside { char c; long l;
    #pragma pack(2)
    };
    #pragma GCC diagnostic ignored "-Wall"
  )");
  CHECK(counts.types == 37);
}

TEST_CASE("enums take the width that their values need") {
  const checked_counts counts = check_text(R"(
    enum plain { A, B, C = B + 10, D, };
    enum negative { E = -1 };
    enum high { F = 0x80000000, G };
    enum wide { H = -1, I = 0x80000000, J = 1L << 40 };
    enum widest { K = 0xffffffffffffffff };
    enum __attribute__((packed)) small { L __attribute__((deprecated)) = 255 };
    enum tiny { M = -129 } __attribute__((packed));
    enum __attribute__((mode(HI))) by_mode { N };
    enum { O = sizeof(F), P = F > 0, Q = (enum negative)-1 < 0, R = (enum plain)-1 < 0 };
    struct holder { enum plain bits : 4; enum small s; enum plain : 0; };
  )");
  CHECK(counts.constants == 18);
  check_text(
      "enum fixed : unsigned char { A = 200, B }; enum later : short; struct s { enum later l; }; "
      "enum later : short { C = -1 };",
      "clang-19");
}

TEST_CASE("constant expressions have C's values and types") {
  const char* const expressions[] = {"1 + 2 * 3 - 8 / 3 % 2",
                                     "-7 / 2",
                                     "-7 % 2",
                                     "1 << 31",
                                     "-8 >> 1",
                                     "~0u >> 1",
                                     "1 - 2u",
                                     "-1 < 1u",
                                     "-1L < 1u",
                                     "1LL - 2UL",
                                     "6 & 3 ^ 8 | 1",
                                     "1 < 2 == 3 > 2",
                                     "!5",
                                     "0 && 1 / 0",
                                     "1 || 1 / 0",
                                     "0 ? 1 / 0 : 2L",
                                     "3 ?: 4",
                                     "1 ? -1 : 1u",
                                     "+(char)300",
                                     "2147483648",
                                     "0x80000000",
                                     "-2147483648",
                                     "9223372036854775807",
                                     "0xffffffffffffffffULL",
                                     "017",
                                     "0b101",
                                     "1'000",
                                     "10lu",
                                     "(unsigned char)-1",
                                     "(short)65535",
                                     "(_Bool)0.5",
                                     "(int)-2.9",
                                     "(unsigned long)1e19",
                                     "(long)((unsigned __int128)-1 >> 100)",
                                     "'a'",
                                     "'\\xff'",
                                     "'\\0'",
                                     "'\\''",
                                     "'ab'",
                                     "L'\\u20ac'",
                                     "u'\xe2\x82\xac'",
                                     "U'\\U0001F600'",
                                     "'\\e'",
                                     "1.5",
                                     "0.1f",
                                     "0.1L",
                                     "1e-320",
                                     "0x1.8p3",
                                     ".5e1f * 3",
                                     "1 / 3.0f",
                                     "1.0 / 3",
                                     "0.1f + 0.2",
                                     "16777217 + 0.0f",
                                     "1.0 / 0",
                                     "-0.0 == 0",
                                     "__builtin_huge_valf()",
                                     "__builtin_nan(\"\")",
                                     "__builtin_bswap16(0x1234)",
                                     "__builtin_bswap64(1)",
                                     "\"a\" \"b\\n\\101\\x41\"",
                                     "\"\\u00e9\"",
                                     "u8\"x\"",
                                     "sizeof \"abc\"",
                                     "sizeof L\"a\xc3\xa9\"",
                                     "sizeof u\"\\U0001F600\"",
                                     "(const char *)\"x\"",
                                     "sizeof(struct s)",
                                     "sizeof v",
                                     "sizeof v.b[0] * 2",
                                     "sizeof *v.next",
                                     "sizeof(int (*)[4])",
                                     "sizeof f(1, 2)",
                                     "sizeof((char)1 + (char)1)",
                                     "sizeof(v.b + 1)",
                                     "sizeof (1 ? v.a : 2.0)",
                                     "_Alignof(struct s)",
                                     "__alignof__(long double)",
                                     "__extension__ 5",
                                     "__builtin_offsetof(struct s, b[2])",
                                     "(unsigned long)&((struct s *)0)->next",
                                     "(char *)&((struct s *)8)->b[1] - (char *)0",
                                     "(void *)-1",
                                     "(int *)8 + 2",
                                     "(void (*)(void *))0",
                                     "(char *)0 == (char *)1",
                                     "__builtin_types_compatible_p(long, long long)",
                                     "__builtin_choose_expr(1, 'x', 2.0)",
                                     "__builtin_constant_p(v.a)",
                                     "sizeof(v.bits + 0)",
                                     "(__typeof__(v.bits + 0))-1 < 0",
                                     "sizeof *(1 ? (void *)0 : (long *)0)",
                                     "_Generic(1.0f, default: 1, float: 2, int: 3)"};
  std::string header =
      "struct s { char a; short b[3]; struct s *next; unsigned long bits : 3; }; extern struct s "
      "v; long f(int, int);\n";
  for (const char* const& expression : expressions)
    header += "#define X" + std::to_string(&expression - expressions) + " (" + expression + ")\n";
  const declarations read = declarations::import(write_file("expressions.h", header),
                                                 {.compiler = {"gcc", "-std=gnu2x", "-nostdinc"}})
                                .value();
  for (const char* const& expression : expressions) {
    const auto value = read.evaluate("X" + std::to_string(&expression - expressions));
    CHECK_MESSAGE(value.has_value(), value.error().message());
  }
  CHECK(check_with_compiler(read, header).constants == std::size(expressions));
}

TEST_CASE("bodies, initializers and assertions are passed over") {
  const declarations read = declarations::parse(R"(
    static inline int helper(int x) { if (x) { return '}' + sizeof "{"; } __asm__ volatile("nop" ::: "memory"); return 0; }
    extern inline __attribute__((gnu_inline)) int exported(void) { return 1; }
    int table[] = {1, (2, 3), [4] = 5}, after = 6;
    _Static_assert(sizeof(int) == 4, "a" "b"); static_assert(1);
    __asm__(".text");
    [[nodiscard]] _Noreturn void stop(void) __attribute__((cold, format(printf, 1, 2), ));
    static const int limit = 3 * 4; constexpr double half = 1 / 2.0; static const char name[] = "n";
    extern _Thread_local int own;
  )")
                                .value();
  CHECK(read.type("exported").has_value());
  CHECK(read.type("stop").has_value());
  CHECK(read.find("after").value().kind == mortise::declaration_kind::variable);
  CHECK((read.evaluate("limit + 1").value().integer == 13));
  CHECK(read.evaluate("half").value().real == 0.5);
  CHECK(read.evaluate("name").value().string == "n");
  CHECK_FAILS(read.type("helper"), unsupported, "'helper' is static");
}

TEST_CASE("names that C23 took for keywords still work as names") {
  CHECK(check_text("struct s { int alignas, constexpr, thread_local, static_assert; }; typedef int "
                   "bool; enum { false, true }; struct t { bool b; };")
            .types == 3);
}

TEST_CASE("an asm label renames the symbol, also for later declarations") {
  const declarations read =
      declarations::parse(
          R"(int f(void); int f(void) __asm__("" "g") __attribute__((pure)); int f(void); int v asm("w");)")
          .value();
  CHECK(read.find("f").value().symbol == "g");
  CHECK(read.find("v").value().symbol == "w");
}

TEST_CASE("a transparent union is passed as its first member") {
  CHECK(
      declared(
          "typedef union { int *i; long *l; } any __attribute__((transparent_union)); void f(any);",
          "f") == "void f(void *)");
  CHECK(declared(
            "union __attribute__((transparent_union)) u { int i; unsigned u; }; void f(union u);",
            "f") == "void f(int)");
}

TEST_CASE("common types need no header") {
  const declarations none;
  CHECK(mortise::compatible(none.type("size_t").value(), type_of<std::size_t>()));
  CHECK(mortise::compatible(none.type("uint_fast16_t").value(), type_of<std::uint_fast16_t>()));
  CHECK(mortise::compatible(none.type("const int64_t *").value(), type_of<const std::int64_t*>()));
  CHECK(none.type("va_list").value().size() == sizeof(std::va_list));
  CHECK(none.type("int[4]").value().size() == sizeof(int[4]));
  CHECK(&none.type("int[4]").value() == &none.type("int[4]").value());
  CHECK(none.all().empty());
  CHECK_FAILS(none.type("struct tm"), not_found, "'struct tm' is not declared");
  CHECK_FAILS(none.type("struct tm { int x; }"), invalid_argument, "cannot be defined here");
  static_assert(gives_types<const declarations&> && !gives_types<declarations>);
}

TEST_CASE("text for another target has that target's types") {
  const std::string text = R"(
    struct s { char c; long l; double d; long double x; void *p; __WCHAR_TYPE__ w; long long b : 40; int : 3; enum { A = 1 } e; __builtin_va_list v; };
    enum { preferred = __alignof__(double), required = _Alignof(double), big = sizeof(4000000000), letter = '\xff', size = sizeof(sizeof 1) };
  )";
  for (const target machine :
       {target::aarch64_linux_gnu, target::i686_linux_gnu, target::x86_64_windows_msvc}) {
    const declarations read =
        declarations::parse("typedef wchar_t __WCHAR_TYPE__;" + text, machine).value();
    std::string assertions;
    for (const char* const asked :
         {"sizeof(struct s)", "_Alignof(struct s)", "__builtin_offsetof(struct s, w)",
          "__builtin_offsetof(struct s, e)", "preferred", "required", "big", "letter", "size"}) {
      assertions += "_Static_assert(" + std::string{asked} + " == " +
                    std::to_string(static_cast<long>(read.evaluate(asked).value().integer)) +
                    ", \"\");\n";
    }
    must_run({"clang-19", "--target=" + std::string{mortise::facts_of(machine).triple},
              "-fsyntax-only", write_file("target.c", text + assertions)});
  }
}

TEST_CASE("more text can be added, and may repeat what is known") {
  const std::string text = R"(
    struct node; typedef struct { int x; struct { int y; }; } point; enum colour { red }; enum { lone = 4 };
    struct list { struct list *next; point at; }; typedef int (*compare)(const void *); extern int table[]; int f(point, struct node *);
  )";
  declarations read = declarations::parse(text).value();
  const mortise::ctype& pointer = *read.type("f").value().parameters()[1];
  const std::size_t count = read.all().size();
  read.add(text).value();
  CHECK(read.all().size() == count);
  read.add(
          "struct node { long id; }; extern int table[3]; extern int table[]; int g(); int g(int); "
          "int g();")
      .value();
  CHECK(pointer.element().size() == sizeof(long));
  CHECK(read.type("table").value().length() == 3);
  CHECK(read.type("g").value().parameters().size() == 1);
  CHECK(read.add_prototype("int f(point p, struct node *n)").value().name == "f");
}

TEST_CASE("parsed types outlive their declarations, and match C++'s") {
  struct link : mortise::record<mortise::field<"next", link*>> {};
  mortise::type_ref kept;
  {
    const declarations read = declarations::parse("struct link { struct link *next; };").value();
    kept = read.type("struct link *").value();
  }
  CHECK(mortise::compatible(kept, type_of<link*>()));
}

TEST_CASE("many threads may ask at once") {
  const declarations read = declarations::parse("struct s { int x; };").value();
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int thread = 0; thread < 4; ++thread) {
    threads.emplace_back([&read] {
      for (std::size_t length = 1; length < 300; ++length) {
        CHECK(read.type("struct s[" + std::to_string(length) + "]").value().size() ==
              length * sizeof(int));
      }
    });
  }
}

TEST_CASE("text reads the same however it was saved") {
  const std::string clean =
      "#pragma pack(2)\nstruct s {\n  char c; // note\n  long l;\n};\nint f(struct s *);\n";
  const auto replaced = [&clean](std::string_view from, std::string_view to) {
    std::string text = clean;
    for (std::size_t at = text.find(from); at != std::string::npos;
         at = text.find(from, at + to.size()))
      text.replace(at, from.size(), to);
    return text;
  };
  const declarations expected = declarations::parse(clean).value();
  for (const std::string& text :
       {replaced("\n", "\r\n"), replaced("\n", "\r"), "\xef\xbb\xbf" + clean, replaced(" ", "\t"),
        replaced("note", "caf\xe9 \x95\x5c x"), replaced("// note", "/* \xff\xfe ' \" \n # */"),
        replaced("*);\n", "*);"), replaced("*);\n", "*)"), replaced("*);\n", "*) // end"),
        replaced("pack(2)", "pack \\\r\n (2) /* two\nlines */"),
        replaced("note", "note \\\n int swallowed;")}) {
    INFO(text);
    const declarations read = declarations::parse(text).value();
    CHECK(mortise::diff(read.type("f").value(), expected.type("f").value()) == "");
    CHECK(read.type("struct s").value().size() == 10);
  }
}

TEST_CASE("text can define constants, in any order and over several lines") {
  mortise::declarations known;
  known
      .add(
          "enum { FOUR = 4 }; int early[LATE];\n#define LATE (N * \\\r\n 2) /* two\nlines */\n"
          "#define N FOUR\n#define NAME \"text\" // why\n#define HALF 0.5\n#define N 4\n")
      .value();
  CHECK(known.type("early").value().length() == 8);
  CHECK(known.evaluate("NAME").value().string == "text");
  CHECK(known.evaluate("HALF * N").value().real == 2);
  CHECK_FAILS(known.add("\n#define N 5"), conflict, "<text>:2");
  CHECK_FAILS(known.add("#define A B\n#define B A"), syntax_error, "only a constant");
  CHECK_FAILS(known.add("#define TWICE(x) (2 * (x))"), syntax_error, "needs the preprocessor");
  CHECK_FAILS(known.add("#define KEPT 1\n#undef KEPT"), syntax_error, "needs the preprocessor");
  CHECK_FAILS(known.find("KEPT"), not_found, "KEPT");

  std::string chain = "int last[M0];\n";
  for (int link = 0; link < 20'000; ++link)
    chain += "#define M" + std::to_string(link) + " (M" + std::to_string(link + 1) + " + 1)\n";
  known.add(chain + "#define M20000 0").value();
  CHECK(known.type("last").value().length() == 20'000);
}

TEST_CASE("FILE needs no header and can be declared anew, and a mode can name a vector") {
  using floats = float __attribute__((vector_size(16)));
  mortise::declarations known;
  known.add("int fileno(FILE *); typedef float v4 __attribute__((mode(V4SF)));").value();
  known.add_headers({"stdio.h"}).value();
  CHECK(known.type("v4").value().size() == sizeof(floats));
  CHECK(known.type("v4").value().length() == 4);
  CHECK(mortise::declarations::parse("typedef struct FILE FILE;").has_value());
  CHECK_FALSE(known.add("struct s { static const int N = 1; };").has_value());
}
