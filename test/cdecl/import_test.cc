// Real headers, and made-up ones with the troubles that real ones have.
#include <fcntl.h>
#include <mortise/cdecl.h>
#include <mortise/types.h>
#include <sqlite3.h>
#include <sys/ioctl.h>
#include <zlib.h>

#include <cstdlib>
#include <sstream>

#include "test/cdecl/oracle.h"
#include "test/support/check.h"
#include "test/support/process.h"

using mortise::declarations;

MORTISE_STRUCT(z_stream, next_in, avail_in, msg, state, zalloc, adler);

namespace {

// GCC lists each function that a source declares. All must be found, unless they are static.
void check_functions(const declarations& read, const std::string& source) {
  const std::string list = scratch_path("functions.txt");
  must_run({"gcc", "-w", "-fsyntax-only", "-aux-info", list, write_file("functions.c", source)});
  std::istringstream lines{read_file(list)};
  for (std::string line; std::getline(lines, line);) {
    const std::size_t start = line.find("*/ extern ");
    std::size_t end = line.find(" (", start);
    if (start == std::string::npos || end == std::string::npos || line[end + 2] == '*' ||
        contains(line, ":I"))
      continue;
    const std::size_t name = line.find_last_of(" *", end - 1) + 1;
    const auto found = read.find(line.substr(name, end - name));
    CHECK_MESSAGE(found.has_value(), found.error().message());
  }
}

checked_counts check_header(const std::string& header, const std::string& compiler,
                            const std::string& definition) {
  INFO(header, " with ", compiler);
  const std::string source = "#define " + definition + " 1\n#include <" + header + ">\n";
  const auto read = declarations::import(
      header, {.definitions = {definition}, .compiler = {compiler, "-std=gnu2x"}});
  CHECK_MESSAGE(read.has_value(), read.error().message());
  if (!read) return {};
  if (compiler == "gcc") check_functions(*read, source);
  return check_with_compiler(*read, source, compiler);
}

declarations import_text(std::string_view text) {
  return declarations::import(write_file("made_up.h", text)).value();
}

}  // namespace

TEST_CASE("real headers import whole, as the compiler reads them") {
  for (const char* header :
       {"stdio.h", "stdlib.h", "math.h", "signal.h", "pthread.h", "sys/stat.h", "sys/epoll.h",
        "netinet/ip.h", "netdb.h", "linux/videodev2.h", "zlib.h", "sqlite3.h", "png.h", "complex.h",
        "stdatomic.h", "sys/mman.h"}) {
    for (const auto& [compiler, definition] :
         {std::pair{"gcc", "NOTHING"}, {"gcc", "_GNU_SOURCE"}, {"clang-19", "_GNU_SOURCE"}}) {
      const checked_counts counts = check_header(header, compiler, definition);
      CHECK(counts.set_aside == 0);
      CHECK(counts.constants > 5);
      CHECK(counts.types + counts.functions > 10);
    }
  }
}

// MORTISE_HEADERS names a file that lists them, one a line.
TEST_CASE("a sweep of any headers" * doctest::skip()) {
  std::istringstream headers{read_file(std::getenv("MORTISE_HEADERS"))};
  for (std::string header; std::getline(headers, header);) {
    if (run({"gcc", "-w", "-std=gnu2x", "-D_GNU_SOURCE", "-fsyntax-only",
             write_file("alone.c", "#include <" + header + ">\n")})
            .status != 0)
      continue;
    const checked_counts counts = check_header(header, "gcc", "_GNU_SOURCE");
    std::printf("swept %s: %d types, %d constants, %d functions, %d set aside\n", header.c_str(),
                counts.types, counts.constants, counts.functions, counts.set_aside);
  }
}

TEST_CASE("the preprocessor's output parses as plain text") {
  for (const char* header : {"sys/stat.h", "math.h"}) {
    const std::string text =
        must_run({"gcc", "-E", write_file("plain.c", std::string{"#include <"} + header + ">\n")});
    const auto read = declarations::parse(text);
    CHECK_MESSAGE(read.has_value(), read.error().message());
  }
}

TEST_CASE("macros have their values, through other macros and casts") {
  declarations read;
  read.add_headers({"fcntl.h", "sys/ioctl.h", "zlib.h"}).value();
  read.add_headers({"sqlite3.h", "stdio.h", "fcntl.h"}).value();
  CHECK((read.evaluate("O_RDONLY").value().integer == O_RDONLY));
  CHECK((read.evaluate("O_RDWR | O_CREAT").value().integer == (O_RDWR | O_CREAT)));
  CHECK((read.evaluate("TCGETS").value().integer == TCGETS));
  CHECK(read.evaluate("ZLIB_VERSION").value().string == ZLIB_VERSION);
  const mortise::constant& transient = read.evaluate("SQLITE_TRANSIENT").value();
  CHECK(transient.kind == mortise::constant_kind::pointer);
  CHECK(static_cast<std::uintptr_t>(transient.integer) ==
        reinterpret_cast<std::uintptr_t>(SQLITE_TRANSIENT));
  CHECK(mortise::compatible(*transient.type, mortise::type_of<sqlite3_destructor_type>()));

  CHECK(read.find("stdout").value().kind == mortise::declaration_kind::variable);
  CHECK(read.find("sscanf").value().symbol.starts_with("__isoc"));
  CHECK(read.find("deflate").value().file.ends_with("/zlib.h"));
  CHECK(read.find("deflateInit").value().kind == mortise::declaration_kind::macro);
  CHECK(mortise::diff(read.type("z_stream").value(), mortise::type_of<z_stream>()) == "");
}

TEST_CASE("a macro with no one value is set aside, and spoils no other") {
  const declarations read = import_text(R"(
    int old(int); long renewed(long);
    #define old renewed
    #define CALL(x) x
    #define EARLY OPEN
    #define BACK 1
    #pragma push_macro("BACK")
    #undef BACK
    #pragma pop_macro("BACK")
    #define OPEN CALL(
    #define WRONG_COUNT CALL(1, 2)
    #define QUOTE don't
    #define FORBIDDEN _Pragma("GCC error \"no\"") 1
    #define HERE __LINE__
    #define EMPTY
    #define SUM 1 + 2
    #define LATER LAST
    #define GONE 1
    #undef GONE
    enum { SELF = 7 };
    #define SELF SELF
    #define LAST (SUM * 2)
  )");
  CHECK(read.find("old").value().symbol == "renewed");
  CHECK(read.type("old").value().name() == "long (long)");
  for (const char* name : {"OPEN", "QUOTE", "HERE", "EMPTY"})
    CHECK_FAILS(read.evaluate(name), unsupported, "has no value");
  for (const char* name : {"CALL", "WRONG_COUNT"})
    CHECK_FAILS(read.evaluate(name), unsupported, "");
  CHECK((read.evaluate("BACK").value().integer == 1));
  CHECK_FAILS(read.find("GONE"), not_found, "");
  CHECK((read.evaluate("SUM").value().integer == 3));
  CHECK((read.evaluate("LATER").value().integer == 1 + 2 * 2));
  CHECK((read.evaluate("SELF").value().integer == 7));
  CHECK_FAILS(read.evaluate("SUM * 2"), unsupported, "no parentheses");
}

TEST_CASE("a declaration that cannot be used is set aside, with all that needs it") {
  const declarations read = import_text(R"(
    typedef _Decimal64 money;
    struct account { int id; money balance; };
    typedef struct account account_t;
    typedef struct bank { struct account first; enum { OPEN, SHUT } state; } bank_t;
    struct ledger { struct account *accounts; money *total; };
    money deposit(int), (*hook)(void);
    void audit(account_t);
    void visit(struct account *, bank_t *);
    static inline money nothing(void) { return 0; }
    enum level { LOW = 1, HIGH = __builtin_popcount(3), HIGHER };
    int old_style(a) int a; { return a; }
    int last(void);
  )");
  for (const char* name : {"money", "struct account", "account_t", "struct bank", "bank_t", "SHUT",
                           "deposit", "hook", "audit", "nothing"}) {
    INFO(std::string{name});
    CHECK_FAILS(read.type(name), unsupported, "made_up.h:2:13: '_Decimal64' is not supported");
  }
  CHECK_FAILS(read.type("struct account[2]"), unsupported, "_Decimal64");
  CHECK_FAILS(read.evaluate("HIGHER"), unsupported, "__builtin_popcount");
  CHECK_FAILS(read.type("enum level"), unsupported, "__builtin_popcount");
  CHECK(read.type("struct ledger").value().size() == 2 * sizeof(void*));
  CHECK(read.type("visit").has_value());
  CHECK(read.type("last").has_value());
}

TEST_CASE("folders, definitions and odd names reach the preprocessor as they are") {
  write_file("a folder; $(x)/it's \"here\".h",
             "\xef\xbb\xbfstruct s { char a[SIZE]; };\r\n#define NAME TEXT");
  const declarations read =
      declarations::import("it's \"here\".h",
                           {.include_directories = {scratch_path("a folder; $(x)")},
                            .definitions = {"SIZE=1 + 2", "TEXT=\"`id`\""}})
          .value();
  CHECK(read.type("struct s").value().size() == 3);
  CHECK(read.evaluate("NAME").value().string == "`id`");
  CHECK_FAILS(declarations::import("stdio.h\"\n#include \"math.h"), invalid_argument,
              "cannot include");
  CHECK_FAILS(declarations::import("stdio.h", {.definitions = {"A\n#error"}}), invalid_argument,
              "not a definition");
}

TEST_CASE("a flag that changes layouts is refused, unless a later flag restores the default") {
  using mortise::target;
  const std::string header = write_file("plain.h", "struct s { char c; };");
  const auto import_for = [&](target machine, std::vector<std::string> command) {
    const std::string triple{mortise::facts_of(machine).triple};
    command.insert(command.begin(), {"clang-19", "--target=" + triple});
    return declarations{machine}.add_headers({header}, {.compiler = command});
  };
  const target x86 = target::x86_64_linux_gnu;
  const target arm = target::aarch64_linux_gnu;

  CHECK(import_for(x86, {"-fsigned-char"}).has_value());
  CHECK(import_for(x86, {"-funsigned-char", "-fno-unsigned-char"}).has_value());
  CHECK(import_for(x86, {"-fshort-enums", "-fno-short-enums", "-mlong-double-80"}).has_value());
  CHECK(import_for(arm, {"-fsigned-char", "-funsigned-char"}).has_value());
  CHECK(import_for(target::x86_64_windows_msvc, {"-fshort-wchar", "-mms-bitfields"}).has_value());

  CHECK_FAILS(import_for(x86, {"-fsigned-char", "-funsigned-char"}), unsupported,
              "-funsigned-char");
  CHECK_FAILS(import_for(x86, {"-fno-signed-char"}), unsupported, "-fno-signed-char");
  CHECK_FAILS(import_for(x86, {"-fshort-enums", "-fsigned-char"}), unsupported, "-fshort-enums");
  CHECK_FAILS(import_for(x86, {"-fpack-struct=2", "-fno-pack-struct"}), unsupported, "struct=2");
  CHECK_FAILS(import_for(x86, {"-mlong-double-128"}), unsupported, "-mlong-double-128");
  CHECK_FAILS(import_for(arm, {"-fsigned-char"}), unsupported, "-fsigned-char");
}

TEST_CASE("CC is split as a shell splits it, and runs no other command") {
  const std::string header = write_file("sized.h", "struct s { char a[SIZE]; };");
  const std::string wrapper = write_file("a path/cc", "#!/bin/sh\nexec gcc \"$@\"\n");
  must_run({"chmod", "+x", wrapper});
  const auto import_with = [&](const std::string& command) {
    const std::string earlier = setting("CC", "");
    setenv("CC", command.c_str(), 1);
    auto read = declarations::import(header);
    setenv("CC", earlier.c_str(), 1);
    return read;
  };

  for (const std::string& command :
       {'"' + wrapper + "\" -O2 -DSIZE=3", '\'' + wrapper + "'\t'-DSIZE=(1 + 2)' ",
        std::string{R"( gcc -DSIZE=1\ +\ 2)"}}) {
    CAPTURE(command);
    const declarations read = import_with(command).value();
    CHECK(read.type("struct s").value().size() == 3);
  }
  CHECK_FAILS(import_with("$(echo gcc)"), invalid_argument, "command substitution");
  CHECK_FAILS(import_with("\"`echo gcc`\""), invalid_argument, "command substitution");
  CHECK_FAILS(import_with("gcc; true"), invalid_argument, "needs quotes");
  CHECK_FAILS(import_with("\"gcc"), invalid_argument, "incomplete");
}

TEST_CASE("a header that cannot be read fails, and adds nothing") {
  CHECK_FAILS(declarations::import("stdio.h", {.compiler = {"gcc", "-fpack-struct"}}), unsupported,
              "-fpack-struct");
  CHECK_FAILS(declarations::import("no/such/header.h"), load_failed, "no/such/header.h");
  CHECK_FAILS(declarations::import(write_file("stop.h", "#error not for you\n")), load_failed,
              "not for you");
  CHECK_FAILS(declarations::import("stdio.h", {.compiler = {"no-such-compiler"}}), load_failed,
              "set CC");
  CHECK_FAILS(declarations::import(
                  write_file("order.h", "int a;\n#pragma scalar_storage_order big-endian\nint b;")),
              syntax_error, "order.h:2");

  std::string doubling = "#define A0 \"" + std::string(4000, 'x') + "\",\n";
  for (int level = 1; level <= 15; ++level) {
    const std::string below = " A" + std::to_string(level - 1);
    doubling.append("#define A")
        .append(std::to_string(level))
        .append(below)
        .append(below)
        .append("\n");
  }
  CHECK_FAILS(declarations::import(write_file("huge.h", doubling + "A15")), limit_exceeded,
              "64 MiB");

  declarations read = declarations::parse("long puts(long);").value();
  CHECK_FAILS(read.add_headers({"stdio.h"}), conflict,
              "'puts' conflicts with its declaration at <text>:1");
  CHECK(read.all().size() == 1);

  declarations foreign{mortise::target::i686_linux_gnu};
  CHECK_FAILS(foreign.add_headers({"stdint.h"}, {.compiler = {"gcc"}}), invalid_argument,
              "does not compile for i686");
  foreign
      .add_headers({"stdint.h"},
                   {.compiler = {"clang-19", "--target=i686-linux-gnu", "-ffreestanding"}})
      .value();
  CHECK(foreign.type("int64_t").value().size() == 8);
}

TEST_CASE("names outside ASCII are imported") {
  const declarations read =
      declarations::import(
          write_file("names.h", "struct größe { int ä, 中; };\n#define MAß sizeof(struct größe)\n"))
          .value();
  CHECK(read.type("struct größe").value().field("中")->offset() == sizeof(int));
  CHECK(read.evaluate("MAß").value().integer == 2 * sizeof(int));
}
