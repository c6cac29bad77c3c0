#include <sys/epoll.h>

#include <cerrno>
#include <cmath>
#include <cstddef>
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "test/support/check.h"
#include "test/support/process.h"

using nlohmann::json;
using words = std::vector<std::string>;

namespace {

finished_process run_mortise(words command) {
  command.insert(command.begin(), "./mortise_cli");
  return run(command);
}

std::string output_of(const words& command) {
  const finished_process done = run_mortise(command);
  CHECK_MESSAGE(done.status == 0, done.errors);
  return done.output;
}

// The text of "result", from each back end.
std::string result_of(const words& name_and_arguments) {
  std::string results[2];
  for (const int choice : {0, 1}) {
    words command{"call", "test/call/libshapes.so", "-i", "test/call/shapes.h", "--json"};
    if (choice == 1) command.insert(command.end(), {"--backend", "libffi"});
    command.insert(command.end(), name_and_arguments.begin(), name_and_arguments.end());
    const std::string output = output_of(command);
    REQUIRE(json::accept(output));
    results[choice] = output.substr(11, output.rfind(R"(, "errno")") - 11);
  }
  CHECK(results[0] == results[1]);
  return results[0];
}

void check_fails(const words& command, int status, const char* reason) {
  const finished_process done = run_mortise(command);
  INFO(done.errors);
  CHECK(done.status == status);
  CHECK(done.output.empty());
  CHECK(contains(done.errors, reason));
}

}  // namespace

TEST_CASE("call takes a prototype, or a name from a header") {
  CHECK(output_of({"call", "m", "double pow(double, double)", "2", "10"}) == "1024.0\n");
  CHECK(output_of({"call", "c", "-i", "stdlib.h", "ldiv", "17", "5"}) ==
        "ldiv_t {quot = 3, rem = 2}\n");
  CHECK(output_of({"call", "c", "-d", "typedef long n;", "-d", "n labs(n);", "labs", "-0x10"}) ==
        "16\n");
  CHECK(output_of({"call", "m", "float fabsf(float)", "-.1"}) == "0.1\n");
  CHECK(output_of({"call", "c", "void srand(unsigned)", "1"}).empty());
}

TEST_CASE("call --json gives the result and errno") {
  CHECK(json::parse(output_of({"call", "c", "-i", "stdlib.h", "--json", "ldiv", "--", "-17",
                               "5"})) == json{{"result", {-3, -2}}, {"errno", 0}});
  CHECK(json::parse(output_of({"call", "c", "-i", "fcntl.h", "--json", "open",
                               scratch_path("absent"), "O_RDONLY|O_CLOEXEC"})) ==
        json{{"result", -1}, {"errno", ENOENT}});
  CHECK(json::parse(output_of({"call", "m", "--json", "double log(double)", "0"})) ==
        json{{"result", "-inf"}, {"errno", ERANGE}});
  CHECK(json::parse(output_of({"call", "m", "--json", "float sqrtf(float)", "2"}))["result"] ==
        double{std::sqrt(2.0F)});
  CHECK(json::parse(output_of(
      {"call", "c", "--json", "char *getenv(const char *)", "NO_SUCH_VARIABLE"}))["result"]
            .is_null());
}

TEST_CASE("text stays text") {
  for (const std::string text :
       {"[1,2]", "{}", "++", "layout", "", "$(id) \"q\" \\ \n \xc3\xa9", "-x", "--json", "12"}) {
    CHECK(json::parse(output_of({"call", "c", "--json", "char *strstr(const char *, const char *)",
                                 "--", text, ""}))["result"] == text);
  }
  CHECK(output_of({"call", "c", "char *strtok(char *, const char *)", "a b", " "}) == "\"a\"\n");
  CHECK(output_of({"call", "z", "-i", "zlib.h", "crc32", "0", "123456789x", "9"}) ==
        "3421780262\n");  // CRC-32's check value
  CHECK(output_of({"call", "c", "-i", "wchar.h", "wcslen", "\xc3\xa9t\xc3\xa9"}) == "3\n");
}

TEST_CASE("a header's asm label picks the symbol") {
  // The symbol `strerror_r` is GNU's, which would return a pointer.
  CHECK(output_of({"call", "c", "-i", "string.h", "strerror_r", "2", std::string(64, '.'), "64"}) ==
        "0\n");
}

TEST_CASE("extra arguments take their types from the format") {
  CHECK(output_of({"call", "c", "-i", "stdio.h", "printf", "%s %s %.1f %d %c%c|", "2027", "null",
                   "3", "EOF", "x", "65"}) == "2027 null 3.0 -1 xA|20\n");
  check_fails({"call", "c", "-i", "stdio.h", "printf", "%d", "4294967296"}, 1, "does not fit");
  check_fails({"call", "c", "-i", "stdio.h", "printf", "%d %d", "1"}, 1, "needs 2 arguments");
  CHECK(output_of({"call", "c", "-i", "stdio.h", "printf", "%s %d %ld %.1f %p|", "nan", "-8",
                   "-5000000000", "2.5", "null"}) == "nan -8 -5000000000 2.5 (nil)|29\n");
}

TEST_CASE("execl's extra arguments are text") {
  CHECK(output_of({"call", "c", "-i", "unistd.h", "execl", "/bin/echo", "echo", "1.5", "2027",
                   "null"}) == "1.5 2027\n");
}

TEST_CASE("a constant among extra arguments is not taken for text") {
  check_fails({"call", "c", "-i", "fcntl.h", "-i", "stdio.h", "fcntl", "0", "0", "EOF"}, 1,
              R"(write -1 or '"EOF"')");
  CHECK(output_of({"call", "c", "-i", "stdio.h", "printf", "%s %s|", "\"EOF\"", "\"Other\""}) ==
        "EOF \"Other\"|12\n");
}

TEST_CASE("a header with a syntax error is an error") {
  for (const char* text : {"struct a { int x; }\nstruct b { int y; };",
                           "struct a { int x };\nint f(void)\nint g(void);"})
    check_fails({"layout", "-i", write_file("broken.h", text)}, 1, "broken.h:");
}

TEST_CASE("aggregates go in and come out as JSON") {
  CHECK(result_of({"read_union", R"({"l": 77})"}) == "77");
  CHECK(result_of({"read_bit_fields", "[1, 2, 3, 0.5]"}) == "3.5");
  CHECK(result_of({"read_nested_array", "[[[1, 2]]]"}) == "2.0");
  CHECK(result_of({"invert", R"({"green": 5})"}) == "[255, 250, 255]");
  CHECK(result_of({"reverse", "1", "[[1, 2, 3, 4, 9223372036854775806]]"}) ==
        "[[9223372036854775807, 5, 4, 3, 2]]");
  CHECK(result_of({"conjugate", "[1.5, 2]"}) == "[1.5, -2.0]");
  CHECK(result_of({"conjugate", "[-0, -0]"}) == "[-0.0, 0.0]");
  CHECK(result_of({"total_length", R"(["four", 2])"}) == "8");
  CHECK(result_of({"multiply_wide", "-2", "0", "1267650600228229401496703205376", "1", "0"}) ==
        "-2535301200456458802993406410751");
  CHECK(result_of({"identity", "18446744073709551615"}) == "18446744073709551615");
  CHECK(result_of({"negate", "false"}) == "1");
  CHECK(result_of({"widen", "'a'", "0", "0", "0", "0"}) == "97");
  CHECK(output_of({"call", "test/call/libshapes.so", "--json", "-d",
                   "union u { char *p; int i; }; struct s { int : 0; union { char *q; }; };",
                   "union u identity(struct s)", "[[4096]]"}) ==
        "{\"result\": [4096], \"errno\": 0}\n");
}

TEST_CASE("a wrong argument is an error, and nothing is called") {
  const std::string exit = "void exit(int)";
  check_fails({"call", "c", exit, "4294967296"}, 1, "argument 1: 4294967296 does not fit in int");
  check_fails({"call", "c", exit, "1.5"}, 1, "takes an integer");
  check_fails({"call", "c", exit, "1,000"}, 1, "takes a number or a constant, not '1,000'");
  check_fails({"call", "c", exit, "0644"}, 1, "could be octal or decimal; write 0o644 or 644");
  check_fails({"call", "c", exit}, 1, "takes 1 argument, not 0");
  check_fails({"call", "m", "float fabsf(float)", "1e39"}, 1, "overflows");
  check_fails({"call", "c", "void free(int *)", "text"}, 1, "takes null, an address, JSON");
  check_fails({"call", "c", "-i", "arpa/inet.h", "inet_ntoa", "{s_addr: 1}"}, 1,
              "argument 1: this is not JSON");
  check_fails({"call", "c", "-i", "arpa/inet.h", "inet_ntoa", R"({"addr": 1})"}, 1,
              "no field 'addr'; it has s_addr");
  check_fails({"call", "c", "-i", "arpa/inet.h", "inet_ntoa", std::string(100'000, '[')}, 1,
              "nested more than 256");
  check_fails({"call", "c", "abs", "1"}, 1, "give its whole prototype");
  check_fails({"call", "c", "int abs(int", "1"}, 1, "prototype:1:12: expected");
  check_fails({"call", "c", "int no_such_function(void)"}, 1, "has no symbol");
  check_fails({"call", "no-such-library", "int f(void)"}, 1, "cannot open");
}

#ifdef __x86_64__
// The registers are those of the System V ABI's own rules.
TEST_CASE("--explain shows the registers, and calls nothing") {
  CHECK(output_of({"call", "c", "--explain", "-d",
                   "struct m { long i; double d; }; struct big { long w[3]; };",
                   "struct big abort(float, struct m, struct big, long double)"}) ==
        "argument 1 (float): xmm0\n"
        "argument 2 (struct m): rsi (bytes 0-7), xmm1 (bytes 8-15)\n"
        "argument 3 (struct big): stack+0 (24 bytes)\n"
        "argument 4 (long double): stack+32 (16 bytes)\n"
        "result (struct big): memory, at the address in rdi\n");
  CHECK(output_of({"call", "c", "--explain", "int printf(const char *, ...)", "%f", "1.5"}) ==
        "argument 1 (const char *): rdi\nargument 2 (double): xmm0\nresult (int): rax\n");
}
#endif

TEST_CASE("a const struct is drawn as a struct") {
  CHECK(output_of({"layout", "-d", "struct s { int a; };", "const struct s"})
            .starts_with("const struct s {"));
}

TEST_CASE("layout --json has the compiler's figures") {
  const json event =
      json::parse(output_of({"layout", "-i", "sys/epoll.h", "--json", "struct epoll_event"}))[0];
  CHECK(event["name"] == "struct epoll_event");
  CHECK(event["size"] == sizeof(epoll_event));
  CHECK(event["align"] == alignof(epoll_event));
  CHECK(event["fields"][1] == json{{"name", "data"},
                                   {"type", "epoll_data_t"},
                                   {"bit_offset", 8 * offsetof(epoll_event, data)},
                                   {"bit_width", 64}});
  CHECK(json::parse(output_of(
            {"layout", "--json", "--target", "x86_64-pc-windows-msvc", "long"}))[0]["size"] == 4);
}

TEST_CASE("with no type, layout lists each named struct and union once") {
  const json all = json::parse(
      output_of({"layout", "--json", "-d",
                 "struct a { int : 3; union { int x; char y; }; }; typedef struct a alias; typedef "
                 "union { int i; } b, also_b; struct open; enum e { E }; struct { int i; } v;"}));
  REQUIRE(all.size() == 2);
  CHECK(all[0]["name"] == "struct a");
  CHECK(all[0]["fields"].size() == 2);
  CHECK(all[1]["name"] == "b");
  CHECK(output_of({"layout", "--json", "-d", ""}) == "[]\n");
}

TEST_CASE("with no type, layout says which types it had to leave out") {
  write_file("inc/flawed.h",
             "stray words\nstruct swallowed { int a; };\ntypedef struct { oops b; } nameless;\n"
             "more junk union __attribute__((packed)) hidden { int a; };\n"
             "static int helper(void) { return 0; }\nstruct good { struct swallowed* p; };\n");
  const std::string header = scratch_path("inc/flawed.h");
  const finished_process done = run_mortise({"layout", "--json", "-i", header});
  INFO(done.errors);
  CHECK(json::parse(done.output).size() == 1);
  CHECK(contains(done.errors, "left out 'struct swallowed'"));
  CHECK(contains(done.errors, "left out 'nameless'"));
  CHECK(contains(done.errors, "left out 'union hidden'"));
  CHECK_FALSE(contains(done.errors, "helper"));
  check_fails({"layout", "-i", header, "struct swallowed"}, 1, "stray");
}

TEST_CASE("layout draws holes and padding") {
  CHECK(output_of({"layout", "-d",
                   "struct s { char c; int a : 3; union { long l; char x; }; short t; };"}) ==
        R"(struct s {                                  /* offset:bit    size */
    char c;                                 /*      0           1 */
    int a : 3;                              /*      1:0    3 bits */
    /* 6 bytes 5 bits hole */
    union {                                 /*      8           8 */
        long l;                             /*      8           8 */
        char x;                             /*      8           1 */
    };
    short t;                                /*     16           2 */
    /* 6 bytes of padding */
};
/* size 24, alignment 8, 1 hole, 12 bytes 5 bits of padding in all */
)");
}

TEST_CASE("-I and -D reach the headers, which are read as one file") {
  write_file("inc/first.h", "typedef char item[SIZE];");
  write_file("inc/second.h", "struct s { item a[2]; };");
  CHECK(contains(output_of({"layout", "-i", "first.h", "-i", "second.h", "-I", scratch_path("inc"),
                            "-DSIZE=3"}),
                 "size 6,"));
}

TEST_CASE("errors exit with 1, and mistakes of usage with 2") {
  check_fails({"layout", "-d", "struct s { int x }; oops y;"}, 1,
              "-d:1:21: 'oops' is not the name of a type");
  check_fails({"layout", "-i", "sys/stat.h", "stat"}, 1, "write 'struct stat'");
  check_fails({"layout", "-d", "struct s;", "struct s"}, 1, "incomplete");
  check_fails({"layout", "-i", "absent.h"}, 1, "absent.h");
  check_fails({"draw"}, 2, "no command 'draw'");
  check_fails({"layout"}, 2, "needs a type");
  check_fails({"layout", "--target", "vax", "int"}, 2, "there are x86_64-linux-gnu");
  check_fails({"layout", "int", "-d"}, 2, "needs a value");
  check_fails({"call", "c"}, 2, "needs a library");
  check_fails({"call", "c", "--backend", "fast", "int f(void)"}, 2, "native and libffi");
  check_fails({"call", "c", "int puts(const char *)", "-x"}, 2, "put -- before");
}

TEST_CASE("help has examples, and there is a version") {
  for (const words& command : {words{"--help"}, {"layout", "--help"}, {"call", "-h"}})
    CHECK(contains(output_of(command), "Examples:\n  mortise "));
  CHECK(output_of({"--version"}).starts_with("mortise 0."));
}

TEST_CASE("bench times each path on each back end, with the arguments that it was given") {
  setenv("XDG_CACHE_HOME", scratch_path("cache").c_str(), 1);
  const json timed =
      json::parse(output_of({"bench", "c", "-i", "stdlib.h", "--json", "ldiv", "17", "5"}));
  std::string ways;
  for (const json& each : timed) {
    ways += each["path"].get<std::string>() + '/' + each["backend"].get<std::string>() + ' ';
    CHECK(each["nanoseconds"] > 0);
    CHECK(each["spread"] >= 0);
    CHECK(std::abs(each["nanoseconds"].get<double>() - timed[0]["nanoseconds"].get<double>() -
                   each["overhead"].get<double>()) < 0.2);
  }
  CHECK(ways ==
        "direct/c call_raw/native call/native call_raw/libffi call/libffi ffi_call/libffi ");

  // Raw calls too must get the right arguments, also after `...`, so every line is the same.
  const std::string printed =
      output_of({"bench", "c", "--backend", "libffi", "int dprintf(int, const char *, ...)", "1",
                 "%s %.1f\n", "x", "2.5"});
  std::string_view rest = printed;
  while (rest.starts_with("x 2.5\n")) rest.remove_prefix(6);
  CHECK(rest.size() < printed.size());
  CHECK(rest.starts_with("path"));
  CHECK(contains(rest, "\ndirect    c"));
  CHECK(contains(rest, "\nffi_call  libffi"));
  CHECK(contains(rest, "\ncall      libffi"));

  check_fails({"bench", "c", "int putchar(int)", "65", "66"}, 1, "takes 1 argument, not 2");
  check_fails({"bench", "c", "int putchar(int)"}, 1, "takes 1 argument, not 0");
  check_fails({"bench", "c"}, 2, "needs a library");
}

TEST_CASE("every path of bench gets the same structs, however they are laid out") {
  setenv("XDG_CACHE_HOME", scratch_path("cache").c_str(), 1);
  const std::string header = write_file("odd.h", R"(
      struct large { long first; double rest[3]; };
      struct __attribute__((packed)) tight { char tag; int number; };
      struct spaced { float low; _Alignas(8) float high; };
      struct bits { unsigned low : 3; int : 0; union { int whole; float real; }; };
      void plain(struct large, struct large *);
      void odd(struct tight, struct spaced, struct bits);)");
  const std::string library = scratch_path("libodd.so");
  must_run({c_compiler, "-shared", "-fPIC", "-o", library, write_file("odd.c", R"(
      #include "odd.h"
      void plain(struct large a, struct large *b) { if (a.rest[2] != 4 || b->first != 5) __builtin_trap(); }
      void odd(struct tight a, struct spaced b, struct bits c) {
        if (a.number != 2 || b.high != 4 || c.low != 5 || c.whole != 6) __builtin_trap();
      })")});
  CHECK(json::parse(output_of({"bench", library, "-i", header, "--json", "plain", "[1, [2, 3, 4]]",
                               R"({"first": 5})"}))
            .size() == 6);
  const finished_process odd = run_mortise(
      {"bench", library, "-i", header, "--json", "odd", "[1, 2]", "[3, 4]", "[5, [6]]"});
  CHECK(json::parse(odd.output)[0]["path"] == "direct");
  CHECK(contains(odd.errors, "no row for ffi_call: libffi cannot describe struct tight"));
}

TEST_CASE("call builds what a pointer points to, and prints what C wrote there") {
  CHECK(output_of({"call", "m", "double frexp(double, int *exponent)", "48", "[0]"}) ==
        "0.75\nargument 2 (exponent): int[1] {6}\n");
  const json time = json::parse(
      output_of({"call", "c", "-i", "time.h", "--json", "gmtime_r", "[86400]", "--buffer", "1"}));
  CHECK(time["outputs"].size() == 1);
  CHECK(time["outputs"]["2"][0][3] == 2);  // tm_mday
  const json polled = json::parse(output_of(
      {"call", "c", "-i", "poll.h", "--json", "poll", R"([{"fd": -1}, [1, 4]])", "2", "0"}));
  CHECK(polled["outputs"]["1"] == json::parse("[[-1, 0, 0], [1, 4, 4]]"));
  CHECK(output_of({"call", "c", "-i", "stdio.h", "--json", "snprintf", "--buffer", "9", "9", "%d",
                   "12"}) == R"({"result": 2, "errno": 0, "outputs": {"1": "12"}})"
                             "\n");
  const words crc{"call", "z", "-i", "zlib.h", "crc32", "0"};
  const auto crc_of = [&](const words& rest) {
    words command = crc;
    command.insert(command.end(), rest.begin(), rest.end());
    return output_of(command);
  };
  CHECK(crc_of({"[91, 49, 93]", "3"}) == crc_of({"--text", "[1]", "3"}));
  check_fails({"call", "m", "double frexp(double, int *)", "1", "[]"}, 1, "leaves C no room");
  check_fails({"call", "m", "double frexp(double, int *)", "1", "[0.5]"}, 1, "argument 2");
  check_fails({"call", "c", "int abs(int)", "--buffer", "1"}, 1, "takes no buffer");
}

TEST_CASE("a call takes handles from the calls before it") {
  const std::string printed =
      output_of({"call",          "sqlite3",        "-i",     "sqlite3.h",    "sqlite3_open",
                 ":memory:",      "[null]",         "--then", "sqlite3_exec", "--from",
                 "1.2",           "nonsense",       "null",   "null",         "null",
                 "--then",        "sqlite3_errmsg", "--from", "1.2",          "--then",
                 "sqlite3_close", "--from",         "1.2"});
  CHECK(contains(printed, "syntax error"));
  CHECK(output_of({"call", "c", "-i", "stdio.h", "fopen", write_file("line", "first\n"), "r",
                   "--then", "fgetc", "--from", "1"})
            .ends_with("\n102\n"));
  check_fails({"call", "c", "int abs(int)", "--from", "1"}, 2, "an earlier call");
  check_fails({"call", "c", "int putchar(int)", "65", "--then", "nothing"}, 1, "not declared");
  check_fails({"call", "c", "int abs(int)", "1", "--then"}, 2, "a function's name");
}

TEST_CASE("layout lists a type once, though Mortise knows it without the header") {
  CHECK(json::parse(output_of({"layout", "-i", "stddef.h", "--json"})).size() == 1);
}
