// Inline functions and macros, from C++. The wrappers are built by the compiler that built this.
#include <mortise/ffi.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <thread>

#include "test/headers/fixture.h"

using mortise::cdata;
using mortise::declarations;
using mortise::library;
using mortise::result;
using mortise::type_of;
using mortise::value;
namespace fs = std::filesystem;

namespace {

declarations imported(const std::vector<std::string>& headers,
                      std::vector<std::string> compiler = {c_compiler}) {
  declarations read;
  read.add_headers(headers, {.compiler = std::move(compiler)}).value();
  return read;
}

struct with_header {
  explicit with_header(const std::vector<std::string>& headers, const std::string& name)
      : ffi{imported(headers)}, opened{library::open(name).value()} {
    use_cache("cache");
  }

  template <class... Arguments>
  result<value> call(const char* name, Arguments&&... arguments) {
    const result<mortise::function> found = ffi.function(opened, name);
    return found ? (*found)(std::forward<Arguments>(arguments)...) : found.error();
  }
  value get(const char* name) { return ffi.symbol(opened, name).value(); }
  cdata make(const char* type) { return cdata::make(ffi.type(type).value()).value(); }
  result<cdata> make(const char* type, const value& initial) {
    return cdata::make(ffi.type(type).value(), initial);
  }

  mortise::basic_ffi<mortise::builtin_host> ffi;
  library opened;
};

struct with_whole : with_header {
  with_whole() : with_header{{whole_header}, whole_library()} {}

  cdata ring = make("struct ring", value::list({2, 9, 5, -3})).value();
};

cdata data_in(const result<value>& given) { return cdata::from(given.value().inspect()).value(); }

result<value> call_in(const declarations& read, const char* name) {
  const auto found = library::open().value().function(name, read.type(name).value());
  return found ? (*found)() : found.error();
}

}  // namespace

TEST_CASE_FIXTURE(with_whole, "inline functions are called by name, and checked as any others") {
  CHECK(read_as<int>(call("ring_used", ring)) == 7);
  CHECK(read_as<int>(call("ring_size", ring)) == 7);
  CHECK(read_as<int>(call("only_inline", 4)) == 5);
  CHECK(read_as<int>(call("count_extras", 10, 1, 2, 0)) == 12);
  CHECK_FAILS(call("ring_used", 2.5), type_mismatch, "ring_used(const struct ring *): argument 1");
  const value pointer = ffi.address_of_symbol(opened, "ring_used").value();
  CHECK(read_as<int>(ffi.call(pointer, std::array{value{ring}})) == 7);
}

TEST_CASE("a wrapper outlives its declarations") {
  use_cache("cache");
  const auto square = [] {
    const declarations read = imported({whole_header});
    return library::open().value().function("SQUARE", read.type("SQUARE").value()).value();
  }();
  CHECK(read_as<int>(square(-12)) == 144);
}

TEST_CASE_FIXTURE(with_whole, "a wrapper reaches the library that its name was taken from") {
  const library global = library::open(whole_library(2), {.is_global = true}).value();
  ffi.set_symbol(opened, "ring_total", 100).value();
  ffi.set_symbol(global, "ring_total", 200).value();
  for (const library& each : {opened, global}) {
    const int own = read_as<int>(ffi.function(each, "which_library").value()());
    CHECK(read_as<int>(ffi.function(each, "ASK_LIBRARY").value()()) == own);
    CHECK(read_as<int>(ffi.function(each, "ask_library").value()()) == 101 * own);
  }
  CHECK_FAILS(call("MISSING"), not_found, "has no symbol 'no_such_function'");
}

TEST_CASE_FIXTURE(with_whole, "the inline functions of a header share its static variables") {
  const int first = read_as<int>(call("next_ticket"));
  CHECK(read_as<int>(call("next_ticket")) == first + 1);
  CHECK(read_as<int>(call("last_ticket")) == first + 1);
  CHECK(get("issued").as<int>().value() == first + 1);
  CHECK(read_as<int>(call("TAKE_TICKETS", 10)) == first + 11);
  CHECK(read_as<int>(call("next_ticket")) == first + 12);
  CHECK_FAILS(call("needs_missing"), not_found, "no_such_function");
}

TEST_CASE_FIXTURE(with_whole, "a static constant or function has one address") {
  const value patient = call("patient").value();
  CHECK(read_as<int>(call("is_patient", patient)) == 1);
  CHECK(read_as<int>(call("is_patient", get("PATIENT"))) == 1);
  CHECK(read_as<int>(call("IS_PATIENT", patient)) == 1);
  CHECK(read_as<int>(call("is_no_label", call("no_label").value())) == 1);
  CHECK(read_as<int>(call("is_own_hook", get("ask_which"))) == 1);
  CHECK(make("options", get("PATIENT_RETRIES")).value().get<int>("retries").value() == 99);
}

TEST_CASE_FIXTURE(with_whole, "a macro's argument has the type that the value would have in C") {
  const mortise::function kind_of = ffi.function(opened, "KIND_OF").value();
  for (int round = 0; round < 2; ++round) {
    CHECK(read_as<int>(kind_of(-5)) == 1);
    CHECK(read_as<int>(kind_of(1L << 31)) == 2);
    CHECK(read_as<int>(kind_of(0.5)) == 3);
    CHECK(read_as<int>(kind_of(true)) == 4);
    CHECK(read_as<int>(kind_of(nullptr)) == 5);
  }
  CHECK(read_as<int>(kind_of.with_extra({type_of<long>()}).value()(1)) == 2);
  CHECK(read_as<long>(call("SQUARED", 3'000'000'000)) == 9'000'000'000'000'000'000);
  CHECK(read_as<long>(call("SQUARE", 100'000)) == 10'000'000'000);
  CHECK(read_as<int>(call("ENDS_OF", 1, 20, 300)) == 301);
  CHECK(read_as<int>(call("SUM", 3, 10, 20, 30)) == 60);
  CHECK(read_as<int>(call("SECOND", make("short[3]", value::list({7, 8, 9})).value())) == 8);
  CHECK_FAILS(kind_of(value::list({1})), type_mismatch, "argument 1: a macro has no parameter");
  CHECK_FAILS(kind_of(1, 2), type_mismatch, "KIND_OF: the macro does not compile for (int, int)");
  CHECK_FAILS(call("RING_PUSH", make("options")), type_mismatch, "error: ");
  CHECK_FAILS(kind_of.pointer(), type_mismatch, "has no address");
}

TEST_CASE_FIXTURE(with_whole, "a macro's result has the type that the compiler gives it") {
  CHECK(read_as<double>(call("SQUARE", 1.5)) == 2.25);
  CHECK(read_as<double>(call("HALF", 3)) == 1.5);
  CHECK(read_as<double>(call("LARGER", 2, 2.5)) == 2.5);
  CHECK(read_as<long double>(call("SQUARE", 1.5L)) == 2.25L);
  CHECK(read_as<int>(call("RING_STATE", ring)) == 5);
  CHECK(read_as<int>(call("RING_WIDE", ring)) == -3);
  CHECK(call("RING_SELF", ring.view("marks").value().view(0).value().address())
            .value()
            .inspect()
            .pointer.type->name() == "const struct ring *");
  CHECK(call("RING_LABEL", ring).value().inspect().pointer.type->name() == "const char **");
  CHECK(data_in(call("WITH_RETRIES", 4)).get<int>("retries").value() == 4);
  CHECK(data_in(call("COPY_OF", ring)).get<int>("tail").value() == 9);
  const value rest = call("SKIP", std::string(100, 'x')).value();
  CHECK(rest.as<std::string>().value() == std::string(99, 'x'));
}

TEST_CASE_FIXTURE(with_whole, "a macro gets data itself, or else the data's address") {
  CHECK(call("RING_PUSH", ring).value().is_null());
  CHECK(ring.get<int>("tail").value() == 10);
  const cdata other = make("struct ring");
  call("RING_COPY", other, ring).value();
  CHECK(other.get<int>("tail").value() == 10);
  call("RING_CLEAR", ring).value();
  CHECK(ring.get<int>("wide").value() == 0);
  CHECK(read_as<int>(call("INCREMENT", make("int", 4).value())) == 5);
  CHECK_FAILS(call("RING_PUSH", make("const struct ring")), type_mismatch, "does not compile");
}

TEST_CASE_FIXTURE(with_whole, "a macro that would mean something else in a wrapper is refused") {
  CHECK_FAILS(call("INCREMENT", 1), type_mismatch, "does not compile for (int)");
  CHECK_FAILS(call("ADDRESS_OF", 1.5), type_mismatch, "register");
  CHECK_FAILS(call("LENGTH_OF", "text"), type_mismatch, "incomplete type");
  CHECK_FAILS(call("NAME_OF", 1), unsupported, "how its argument is spelled");
  CHECK_FALSE(call("GIVE_UP", 1).has_value());
  CHECK_FAILS(call("SCRATCH", 8), unsupported, "on the stack");
  CHECK_FAILS(call("TRY", make("jmp_buf")), unsupported, "returns twice");
  CHECK_FAILS(call("PAIR", 1, 2), unsupported, "compound literal");
  CHECK_FAILS(call("KEEP_TRIPLE", make("int *[1]"), 1), unsupported, "compound literal");
  CHECK_FAILS(call("MARKS_OF", 1), unsupported, "temporary");
  CHECK_FAILS(call("IS_DIGIT", "1"), type_mismatch, "does not compile");
  CHECK_FAILS(call("IS_A", "a"), type_mismatch, "between pointer and integer");
  CHECK_FAILS(call("WHILE_BELOW", 1), unsupported, "head of a statement");
}

TEST_CASE_FIXTURE(with_whole, "a macro that casts const away cannot change a string") {
  for (const value& string : {value{"text"}, value::bytes("text")}) {
    CHECK_FAILS(call("SET_FIRST", string, int{'n'}), read_only,
                "argument 1: the macro wrote to this string");
    CHECK(string.as<std::string>().value() == "text");
  }
}

TEST_CASE_FIXTURE(with_whole, "a user's text, and a type's name, never become code") {
  const char* const text = "\"); exit(3); (\"";
  CHECK(call("SKIP", text).value().as<std::string>().value() == text + 1);
  const auto odd = mortise::struct_builder{"x; exit(3);"}.add("a", type_of<int>()).finish().value();
  const mortise::type_ref pointer = mortise::pointer_to(odd).value();
  CHECK(read_as<int>(call("KIND_OF", value::pointer(pointer, 8).value())) == 0);
  ffi.declare("static inline int typed_in(void) { return 1; }").value();
  CHECK_FAILS(call("typed_in"), unsupported, "put it in a header");
}

TEST_CASE_FIXTURE(with_whole, "a macro that is not constant has its value now") {
  for (const int total : {3, 4}) {
    ffi.set_symbol(opened, "ring_total", total).value();
    CHECK(get("TOTAL_NOW").as<int>().value() == total);
  }
  CHECK(get("TOTAL_ADDRESS").inspect().pointer.address == opened.symbol("ring_total").value());
  const value reset = get("RESET_TOTAL");
  CHECK(get("TOTAL_NOW").as<int>().value() == 4);
  ffi.call(reset, {}).value();
  CHECK(get("TOTAL_NOW").as<int>().value() == 0);
  CHECK(ffi.is_variable("TOTAL_NOW"));
  CHECK_FAILS(ffi.parsed()->evaluate("TOTAL_NOW"), unsupported, "take it from a library");
}

TEST_CASE_FIXTURE(with_whole, "initialisers, compound literals and static constants fill data") {
  CHECK(make("options", get("OPTIONS_INIT")).value().get<int>("retries").value() == 7);
  CHECK(make("struct ring", get("OPTIONS_INIT")).value().get<int>("tail").value() == 7);
  CHECK(make("options", get("DEFAULT_OPTIONS")).value().get<int>("retries").value() == 5);
  CHECK(make("options", get("PATIENT")).value().get<std::string>("name").value() == "patient");
  CHECK(make("double[4]", get("THREE_NUMBERS")).value().get<double>(2).value() == 6);
  CHECK(ffi.parsed()->find("PRIMES").has_value());
  CHECK(opened.variable("PRIMES", ffi.type("PRIMES").value()).value().length() == 3);
  CHECK_FAILS(data_in(get("PATIENT")).set("retries", 1), read_only, "read-only");

  const cdata named = make("options", get("NAMED_INIT")).value();
  CHECK(named.get("hook").value().inspect().pointer.address == opened.symbol("doubled").value());
  named.assign(call("POSITIONAL_INIT", 6, std::string(50, 'n')).value()).value();
  CHECK(named.get<int>("retries").value() == 6);
  CHECK(named.get<std::string>("name").value() == std::string(50, 'n'));

  CHECK_FAILS(make("int[2]", get("THREE_NUMBERS")), type_mismatch, "excess elements");
  CHECK(ffi.get(get("FIRST_PAIR"), 1).value().as<int>().value() == 2);
  CHECK(get("TAGGED").inspect().pointer.type->name() == "const struct ring *");
  CHECK(contains(get("OPTIONS_INIT").to_string(), "a macro"));
  CHECK_FALSE(ffi.cast(type_of<long>(), get("OPTIONS_INIT")).has_value());
  CHECK_FAILS(make("struct ring", get("NAMED_INIT")), type_mismatch, "does not compile");
  CHECK_FAILS(make("struct { int a, b; }", get("OPTIONS_INIT")), type_mismatch, "does not declare");
}

TEST_CASE_FIXTURE(with_whole, "a thread-local variable is the calling thread's") {
  call("set_fault", 1).value();
  std::thread{[&] {
    CHECK(get("last_fault").as<int>().value() == 0);
    ffi.set_symbol(opened, "last_fault", 2).value();
    CHECK(get("last_fault").as<int>().value() == 2);
  }}.join();
  CHECK(get("last_fault").as<int>().value() == 1);
}

TEST_CASE("the C library's macros agree with the compiler") {
  with_header libc{{"sys/ioctl.h", "sys/wait.h", "sys/stat.h", "signal.h", "errno.h"}, "c"};
  CHECK(read_as<unsigned>(libc.call("_IO", 107, 3)) == _IO(107, 3));
  CHECK(read_as<int>(libc.call("WEXITSTATUS", 0x2a00)) == WEXITSTATUS(0x2a00));
  CHECK(read_as<int>(libc.call("S_ISDIR", 040755)) == int{S_ISDIR(040755)});
  CHECK(libc.get("SIGRTMIN").as<int>().value() == SIGRTMIN);

  struct stat expected{};
  REQUIRE(stat(whole_header.c_str(), &expected) == 0);
  const cdata status = libc.make("struct stat");
  libc.call("stat", whole_header, status).value();
  CHECK(status.get<long>("st_mtime").value() == expected.st_mtime);
  libc.call("stat", "/no/such/file", status).value();
  CHECK(libc.get("errno").as<int>().value() == ENOENT);
  CHECK((libc.ffi.parsed()->evaluate("offsetof(struct sigaction, sa_handler)").value().integer ==
         offsetof(struct sigaction, sa_handler)));
}

TEST_CASE_FIXTURE(with_whole, "a macro names a member, which is not listed as a field") {
  ring.set("last_mark", 12).value();
  CHECK(ring.get<int>("marks[1].high").value() == 12);
  CHECK(ring.type().fields().size() == 6);
}

TEST_CASE("intrinsics are set aside, and a fortified function is the library's own") {
#ifdef __x86_64__
  const declarations intrinsics = imported({"xmmintrin.h"});
  CHECK_FAILS(intrinsics.find("_mm_add_ps"), unsupported, "intrinsic");
#endif
  const declarations read = imported({write_file("fortified.h", R"(
      extern int openat(int, const char *, int, ...);
      static __inline __attribute__((overloadable, always_inline)) int
      openat(int folder, const char *const __attribute__((pass_object_size(1))) path, int flags) {
        return 0;
      })")},
                                     {"clang-19", "-O2", "-D_FORTIFY_SOURCE=2"});
  CHECK(library::open("c").value().function("openat", read.type("openat").value()).has_value());
}

TEST_CASE("a cached wrapper needs no compiler, and follows the header's text and the flags") {
  use_cache("own cache");
  const std::string header = write_file("changing.h", "#define ANSWER() (1 + EXTRA)\n");
  const std::string compiler = write_file("cc", "#!/bin/sh\nexec " + c_compiler + " \"$@\"\n");
  fs::permissions(compiler, fs::perms::owner_all);
  const declarations first = imported({header}, {compiler, "-DEXTRA=0"});
  const declarations again = imported({header}, {compiler, "-DEXTRA=0"});
  const declarations other_flags = imported({header}, {compiler, "-DEXTRA=10"});
  const declarations stale = imported({header}, {compiler, "-DEXTRA=20"});
  CHECK(read_as<int>(call_in(first, "ANSWER")) == 1);

  fs::rename(compiler, compiler + ".away");
  CHECK(read_as<int>(call_in(again, "ANSWER")) == 1);
  CHECK_FAILS(call_in(other_flags, "ANSWER"), load_failed, "cannot run the C compiler");
  fs::rename(compiler + ".away", compiler);
  CHECK(read_as<int>(call_in(other_flags, "ANSWER")) == 11);

  write_file("changing.h", "#define ANSWER() (500 + EXTRA)\n");
  CHECK_FAILS(call_in(stale, "ANSWER"), conflict, "changing.h has changed since it was imported");
  CHECK(read_as<int>(call_in(imported({header}, {compiler, "-DEXTRA=0"}), "ANSWER")) == 500);
}

TEST_CASE("the cache is in a folder that only the user can write") {
  const declarations read = imported({write_file("one.h", "#define ONE() 1\n")});
  use_cache("private");
  CHECK(read_as<int>(call_in(read, "ONE")) == 1);
  const fs::path folder = scratch_path("private/mortise/wrappers");
  CHECK(fs::status(folder).permissions() == fs::perms::owner_all);
  fs::permissions(folder, fs::perms::all);
  CHECK_FAILS(call_in(read, "ONE"), load_failed, "another user can write to it");
  write_file("a file", "");
  use_cache("a file");
  CHECK_FAILS(call_in(read, "ONE"), load_failed, "set XDG_CACHE_HOME");
}

TEST_CASE("a wrapper is built from the folder of its import") {
  use_cache("cache");
  const fs::path before = fs::current_path();
  fs::current_path(fs::path{write_file("first/own.h", "#define WHERE() 1\n")}.parent_path());
  const declarations read = imported({"own.h"});
  fs::current_path(fs::path{write_file("second/own.h", "#define WHERE() 2\n")}.parent_path());
  const result<value> where = call_in(read, "WHERE");
  fs::current_path(before);
  CHECK(read_as<int>(where) == 1);
}

TEST_CASE("a name that two imports define differently is set aside") {
  declarations read;
  const std::string same = "static inline int same(void) { return 1; }\n#define SAME() 1\n";
  for (const char* const number : {"1", "2"}) {
    read.add_headers({write_file(std::string{"twice"} + number + ".h",
                                 same + "static inline int other(void) { return " + number +
                                     "; }\n#define OTHER() " + number + '\n')})
        .value();
  }
  CHECK(read.find("same").has_value());
  CHECK(read.find("SAME").has_value());
  CHECK_FAILS(read.find("other"), unsupported, "another definition");
  CHECK_FAILS(read.find("OTHER"), unsupported, "has another");
}

TEST_CASE("threads may make the first call of a macro at once") {
  use_cache("threads");
  const declarations read = imported({whole_header});
  const auto square = library::open(whole_library())
                          .value()
                          .function("SQUARE", read.type("SQUARE").value())
                          .value();
  int results[4] = {};
  std::vector<std::jthread> threads;
  for (int& each : results) threads.emplace_back([&] { each = read_as<int>(square(9)); });
  threads.clear();
  CHECK(std::ranges::count(results, 81) == 4);
}
