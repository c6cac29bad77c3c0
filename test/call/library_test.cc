#include <dlfcn.h>
#include <mortise/mortise.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <optional>
#include <thread>

#include "test/support/check.h"
#include "test/support/process.h"

extern "C" int never_named;

using mortise::cdata;
using mortise::library;
using mortise::type_of;

namespace {

std::string build_library(const std::string& name, const std::string& source,
                          std::vector<std::string> options = {}) {
  std::string path = scratch_path(name);
  options.insert(options.begin(),
                 {c_compiler, "-shared", "-fPIC", write_file("library.c", source), "-o", path});
  must_run(options);
  return path;
}

std::string answering(const std::string& name, int answer) {
  return build_library(name, "int answer(void) { return " + std::to_string(answer) + "; }");
}

int answer_of(const std::string& name) {
  return library::open(name).value().function<int()>("answer").value()();
}

// The loader reads LD_LIBRARY_PATH once, at start-up, so this asks a new copy of this program.
std::string answer_with_path(const std::string& folder, const std::string& name) {
  return run({"env", "LD_LIBRARY_PATH=" + scratch_path(folder), "ASK=" + name,
              std::filesystem::read_symlink("/proc/self/exe"), "--test-case=child", "--no-skip",
              "--minimal"})
      .output;
}

bool is_loaded(const std::string& path) {
  void* const handle = dlopen(path.c_str(), RTLD_NOW | RTLD_NOLOAD);
  return handle != nullptr && dlclose(handle) == 0;
}

}  // namespace

TEST_CASE("child" * doctest::skip()) {
  const auto opened = library::open(std::getenv("ASK"));
  CHECK(std::printf("%s", (opened ? std::to_string(answer_of(std::getenv("ASK")))
                                  : opened.error().message())
                              .c_str()) > 0);
}

TEST_CASE("a library opens by any of its names, linker script or not") {
  for (const char* name : {"m", "libm", "libm.so", "libm.so.6"}) {
    const library opened = library::open(name).value();
    CHECK(opened.function<double(double)>("cos").value()(0) == 1);
    CHECK(opened.path().ends_with("/libm.so.6"));
  }
  CHECK(library::open("c").value().symbol("getpid").has_value());
  CHECK(library::open("pthread").has_value());  // Since glibc 2.34 there is no libpthread.so.
  CHECK(library::open().value().function<pid_t()>("getpid").value()() == getpid());
  CHECK(answer_of(answering("a folder/answer.plugin", 1)) == 1);
}

TEST_CASE("a short name finds a versioned file, unless there are several major versions") {
  answering("versioned/libonly.so.10", 10);
  answering("versioned/libonly.so.10-gdb.py", 0);
  answering("versioned/libonly-more.so.99", 99);
  CHECK(answer_with_path("versioned", "only") == "10");
  CHECK(answer_with_path("versioned", "libonly.so") == "10");
  CHECK(answer_with_path("versioned", "only-more") == "99");
  answering("versioned/libonly.so.10.5", 105);  // Programs would not use it.
  CHECK(answer_with_path("versioned", "only") == "10");
  answering("versioned/libonly.so.2", 2);
  CHECK(contains(answer_with_path("versioned", "only"), "libonly.so.10, libonly.so.2"));
  CHECK(answer_with_path("versioned", "libonly.so.2") == "2");
  answering("versioned/libonly.so", 7);
  CHECK(answer_with_path("versioned", "only") == "7");
}

TEST_CASE("a broken library is reported, not passed over for another version") {
  answering("broken/libtwo.so.1", 1);
  build_library("broken/libtwo.so", "int absent(void); int answer(void) { return absent(); }");
  CHECK(contains(answer_with_path("broken", "two"), "undefined symbol: absent"));

  const std::string needed = answering("broken/libneeded.so", 1);
  build_library("broken/libtwo.so", "int answer(void); int ask(void) { return answer(); }",
                {"-L" + scratch_path("broken"), "-lneeded"});
  std::filesystem::remove(needed);
  CHECK(contains(answer_with_path("broken", "two"), "libtwo.so: libneeded.so: cannot open"));

  const std::string first = scratch_path("broken/libtwo.so");
  std::filesystem::remove(first);
  std::filesystem::create_symlink("libtwo.so.2", first);
  CHECK(contains(answer_with_path("broken", "two"), "a broken link"));
  CHECK_FAILS(library::open(first), load_failed, "a broken link");
  const std::string whole = read_file(scratch_path("broken/libtwo.so.1"));
  CHECK_FAILS(library::open(write_file("broken/half.so", whole.substr(0, 1024))), load_failed,
              "cut short");
}

TEST_CASE("a linker script is read as people write it") {
  const std::string real = answering("script/libreal.so.1", 5);
  const std::string spaced = answering("script/with space.so", 5);
  for (const std::string& script :
       {"INPUT(" + real + ")", std::string{"GROUP ( libreal.so.1 )\n"}, "GROUP(\"" + spaced + "\")",
        "\xef\xbb\xbfINPUT(" + real + ",-lm)\r\n",
        "/* GROUP ( libold.so ) \xe9 */\r\nOUTPUT_FORMAT(elf64-x86-64)\r\nGROUP\t(\r\n\tlibx.a "
        "AS_NEEDED ( libgone.so.1 ) " +
            real + "\r\n)"}) {
    INFO(script);
    CHECK(answer_of(write_file("script/libscript.so", script)) == 5);
  }
  const library both =
      library::open(write_file("script/libboth.so", "INPUT(libreal.so.1 -lm)")).value();
  CHECK(both.symbol("answer").has_value());
  CHECK(both.symbol("cos").has_value());

  build_library("script/libwith_libc.so",
                "int puts(const char*); int say(void) { return puts(0); }");
  build_library("script/librand.so", "int rand(void) { return -5; }");
  const library pair =
      library::open(write_file("script/libpair.so", "GROUP(libwith_libc.so -l:librand.so -lgcc)"))
          .value();
  CHECK(pair.function<int()>("rand").value()() == -5);

  std::string chain = real;
  for (int count = 1; count <= 17; ++count) {
    chain = write_file("script/chain" + std::to_string(count) + ".so",
                       chain.insert(0, "INPUT(").append(")"));
    CHECK(library::open(chain).has_value() == (count <= 16));
  }
  CHECK_FAILS(library::open(write_file("script/libloop.so", "INPUT(libloop.so)")), load_failed,
              "includes itself");
  CHECK_FAILS(library::open(write_file("script/libgone.so", "INPUT(libgone.so.1)")), load_failed,
              "libgone.so.1: cannot open");
  CHECK_FAILS(library::open(write_file("script/libtext.so", "/* never closed")), load_failed,
              "libtext.so: ");
}

TEST_CASE("a failure names what was tried") {
  const auto absent = library::open("no-such-library");
  CHECK_FAILS(absent, load_failed, "cannot open the library 'no-such-library'");
  CHECK_FAILS(absent, load_failed, "libno-such-library.so: cannot open");
  CHECK_FAILS(absent, load_failed, "libno-such-library.so.*: none");
  CHECK_FAILS(library::open(std::string(9'000'000, 'x')), load_failed, "9000000 bytes");
  CHECK_FAILS(library::open(""), invalid_argument, "empty");
  CHECK_FAILS(library::open(std::string_view{"m\0x", 3}), invalid_argument, "NUL");
  CHECK_FAILS(library::open("m").value().symbol("no_such_symbol"), not_found,
              "libm.so.6 has no symbol 'no_such_symbol'");
  CHECK_FAILS(library::open("m").value().symbol(std::string_view{"cos\0x", 5}), invalid_argument,
              "NUL");
}

TEST_CASE("a path means the file that is there now, whatever else is open") {
  const std::filesystem::path before = std::filesystem::current_path();
  std::vector<library> opened;
  for (const int number : {1, 2}) {
    const std::string digit = std::to_string(number);
    const std::filesystem::path built =
        build_library("folder$" + digit + "/same.so", "int which(void) { return " + digit + "; }");
    std::filesystem::current_path(built.parent_path());
    opened.push_back(library::open("./same.so").value());
    std::filesystem::current_path(before);
    CHECK(opened.back().function<int()>("which").value()() == number);
  }
  CHECK_FAILS(library::open("/usr/$LIB/libm.so.6"), load_failed, "would replace $LIB");
  CHECK_FAILS(library::open("${ORIGIN}/x.so"), load_failed, "would replace $ORIGIN");
  CHECK(answer_of(answering("$LIBs/${LIB/a.so", 4)) == 4);
}

TEST_CASE("a symbol can be asked for by version") {
  const library opened =
      library::open(
          build_library("libversions.so", R"(
      int old(void) { return 1; }  __asm__(".symver old, answer@V1");
      int new(void) { return 2; }  __asm__(".symver new, answer@@V2");)",
                        {"-Wl,--version-script=" + write_file("versions.map", "V1 {}; V2 {} V1;")}))
          .value();
  CHECK(opened.function<int()>("answer").value()() == 2);
  CHECK(opened.function<int()>("answer@@V2").value()() == 2);
  CHECK(read_as<int>(opened.function("answer@V1", type_of<int()>()).value()()) == 1);
  CHECK_FAILS(opened.symbol("answer@V3"), not_found, "no version 'V3' of the symbol 'answer'");
  CHECK_FAILS(opened.symbol("answer@junk@V1"), not_found, "no version");
  const library plain =
      library::open(build_library("libplain.so", "int answer;", {"-nostdlib"})).value();
  CHECK_FAILS(plain.symbol("answer@V1"), not_found, "no version 'V1'");
}

TEST_CASE("a library is found wherever the loader finds it") {
  answering("found/libletter.so.0d", 13);
  CHECK(answer_with_path("found", "letter") == "13");
#ifdef __x86_64__
  answering("found/glibc-hwcaps/x86-64-v2/libtuned.so.1", 14);
  CHECK(answer_with_path("found", "tuned") == "14");
#endif
  std::string narrow = read_file(answering("found/libwide.so.1", 15));
  narrow[4] = 1;  // ELFCLASS32
  for (const char* name : {"narrow/libwide.so", "narrow/libwide.so.1", "narrow/libwide.so.2"})
    write_file(name, narrow);
  CHECK(answer_with_path("narrow:" + scratch_path("found"), "wide") == "15");
}

TEST_CASE("a truncated library is an error, by its short name or as another's dependency") {
  const std::string path = answering("cut/libcut.so", 1);
  build_library("cut/libuser.so", "int answer(void); int use(void) { return answer(); }",
                {"-L" + scratch_path("cut"), "-lcut", "-Wl,-rpath,$ORIGIN"});
  // DT_RPATH, unlike DT_RUNPATH, also finds the dependencies of dependencies.
  build_library("cut/libmiddle.so", "int answer(void); int use(void) { return answer(); }",
                {"-L" + scratch_path("cut"), "-lcut"});
  const std::string outer = build_library(
      "cut/libouter.so", "int use(void); int outer(void) { return use(); }",
      {"-L" + scratch_path("cut"), "-lmiddle", "-Wl,--disable-new-dtags,-rpath,$ORIGIN"});
  std::filesystem::resize_file(path, 5000);
  CHECK_FAILS(library::open(outer), load_failed, "libcut.so: the file is cut short");
  CHECK(contains(answer_with_path("cut", "cut"), "libcut.so: the file is cut short"));
  CHECK_FAILS(library::open(scratch_path("cut/libuser.so")), load_failed,
              "libcut.so: the file is cut short");
}

TEST_CASE("a library stays loaded after its last handle") {
  const std::string path =
      build_library("libtext.so", R"(const char *text(void) { return "kept"; })");
  const mortise::value text =
      library::open(path).value().function("text", type_of<const char*()>()).value()().value();
  CHECK(text.as<std::string>().value() == "kept");
}

TEST_CASE("functions and variables keep a library that can unload open, and no longer") {
  const std::string path =
      build_library("libkept.so", "int number = 3; int answer(void) { return number; }");
  std::optional typed =
      library::open(path, {.can_unload = true}).value().function<int()>("answer").value();
  CHECK((*typed)() == 3);
  std::optional bound = library::open(path, {.can_unload = true})
                            .value()
                            .function("answer", type_of<int()>())
                            .value();
  typed.reset();
  CHECK(read_as<int>((*bound)()) == 3);
  std::optional variable =
      library::open(path, {.can_unload = true}).value().variable("number", type_of<int>()).value();
  bound.reset();
  CHECK(read_as<int>(variable->load()) == 3);
  CHECK(is_loaded(path));
  variable.reset();
  CHECK_FALSE(is_loaded(path));
}

TEST_CASE("global variables are read and written in place, within what the library says of them") {
  const library opened = library::open(build_library("libglobals.so", R"(
      int counter = 1;  const int limit = 9;  const char version[] = "1.2";  int *const fixed = &counter;
      int *slot;  __thread int own;
      int read_counter(void) { return counter; }  int read_slot(void) { return *slot; })"))
                             .value();
  opened.variable("counter", type_of<int>()).value().assign(5).value();
  CHECK(opened.function<int()>("read_counter").value()() == 5);
  CHECK(opened.variable("version", type_of<const char[]>()).value().to_string() ==
        "const char[4] \"1.2\"");
  CHECK_FAILS(opened.variable("limit", type_of<int>()).value().assign(1), read_only, "read-only");
  CHECK_FAILS(opened.variable("fixed", type_of<int*>()).value().assign(nullptr), read_only,
              "read-only");
  CHECK_FAILS(opened.variable("counter", type_of<long>()), type_mismatch,
              "has 4 bytes, and long has 8");
  CHECK_FAILS(opened.variable("counter", type_of<short>()), type_mismatch, "has 4 bytes");
  CHECK(opened.variable("own", type_of<int>()).value().address() == opened.symbol("own").value());
  CHECK_FAILS(opened.variable("own", type_of<long>()), type_mismatch, "has 4 bytes");
  CHECK_FAILS(opened.variable("read_counter", type_of<int>()), type_mismatch, "is a function");
  CHECK_FAILS(opened.function<int()>("counter"), type_mismatch, "is a variable");
  CHECK_FAILS(opened.function("limit", type_of<int()>()), type_mismatch, "is a variable");

  const cdata slot = opened.variable("slot", type_of<int*>()).value();
  const cdata owned = cdata::make(type_of<int>(), 8).value();
  CHECK_FAILS(slot.assign(owned), no_owner, "unpinned()");
  slot.assign(mortise::value{owned}.unpinned().value()).value();
  CHECK(opened.function<int()>("read_slot").value()() == 8);
  slot.assign(opened.variable("counter", type_of<int>()).value()).value();
  CHECK(opened.function<int()>("read_slot").value()() == 5);
}

TEST_CASE("a variable of an opaque struct has an address, and no view") {
  const library opened = library::open(build_library("libopaque.so", R"(
      struct world { int rank; } everyone = {7};
      int rank_in(struct world* in) { return in->rank; })"))
                             .value();
  const auto c = mortise::declarations::parse("struct world; int rank_in(struct world*);").value();
  const mortise::ctype& world = c.type("struct world").value();
  const auto rank_in = opened.function("rank_in", c.type("rank_in").value()).value();
  CHECK(read_as<int>(rank_in(opened.address_of("everyone", world).value())) == 7);
  CHECK_FAILS(opened.variable("everyone", world), incomplete_type, "struct world");
  CHECK_FAILS(opened.address_of("rank_in", world), type_mismatch, "is a function");
}

TEST_CASE("an array of unknown length is checked as any other variable") {
  const std::string path = build_library("libarrays.so", R"(
      const int fixed[2] = {1, 2};  int open_ended[2];  __thread int own[2];  void code(void) {}
      __asm__(".data; .globl unsized; unsized: .long 5, 6; .text");)");
  std::optional opened = library::open(path).value();
  const auto start_of = [&](const char* name) {
    return opened->address_of(name, type_of<int[]>());
  };
  CHECK_FAILS(start_of("own").value().get(2), out_of_range, "has 0 left");
  CHECK_FAILS(start_of("code"), type_mismatch, "is a function");
  CHECK_FAILS(start_of("fixed").value().contents().value().assign(0), read_only, "read-only");
  CHECK_FAILS(start_of("open_ended").value().array(3), out_of_range, "");
  CHECK_FAILS(opened->variable("unsized", type_of<int[]>()), incomplete_type, "how long");
  const mortise::cpointer unsized = start_of("unsized").value();
  opened.reset();
  CHECK(unsized.array(2).value().get<int>(1).value() == 6);
}

TEST_CASE("data in a thread's own storage outlives that thread") {
  const library opened = library::open(build_library("libown.so", R"(
      __thread char own[2][4] = {"one", "two"};  void spoil(void) { own[1][0] = '?'; })"))
                             .value();
  const auto length = library::open("c").value().function("strlen", type_of<size_t(const char*)>());
  std::optional<cdata> all;
  std::optional<cdata> second;
  std::optional<mortise::cpointer> letter;
  std::thread{[&] {
    all = opened.variable("own", type_of<char[2][4]>()).value();
    second = all->get(1).value().as<cdata>().value();
    letter = mortise::byref(*second, 1).value();
    second->set(2, 'x').value();
    std::thread{[&] { CHECK(read_as<size_t>(length.value()(*letter)) == 2); }}.join();
    CHECK(read_as<size_t>(length.value()(*letter)) == 2);
  }}.join();
  // The next thread gets the same memory.
  std::thread{[&] { opened.function<void()>("spoil").value()(); }}.join();

  CHECK(second->to_string() == "char[4] \"twx\"");
  second->set(0, 'T').value();
  CHECK(all->get<std::string>(1).value() == "Twx");
  CHECK(read_as<size_t>(length.value()(*second)) == 3);
  CHECK_FAILS(letter->get(0), no_owner, "whose thread has exited");
  CHECK_FAILS(letter->contents(), no_owner, "whose thread has exited");
  CHECK_FAILS(mortise::value{*letter}.as<std::string>(), no_owner, "whose thread has exited");
  CHECK_FAILS(length.value()(*letter), no_owner, "whose thread has exited");
}

TEST_CASE("a variable's size is that of the symbol which is named, and in use") {
  const library aliased = library::open(build_library("libaliased.so", R"(
      int big[8];
      __asm__(".globl head; .type head, @object; .set head, big; .size head, 4");)"))
                              .value();
  CHECK(aliased.variable("big", type_of<int[]>()).value().length() == 8);
  CHECK(aliased.variable("head", type_of<int[]>()).value().length() == 1);

  library::open(build_library("libsmall.so", "int interposed;")).value().keep_open();
  library::open(scratch_path("libsmall.so")).value().make_global();
  const library large =
      library::open(build_library("liblarge.so",
                                  "int interposed[100]; int *where(void) { return interposed; }"))
          .value();
  CHECK_FAILS(large.variable("interposed", type_of<int[100]>()), type_mismatch, "has 4 bytes");
}

TEST_CASE("the running program holds a global library whose symbol it gave") {
  const std::string path = build_library("libglobal.so", "int from_global = 3;");
  std::optional global = library::open(path).value();
  CHECK_FALSE(library::open().value().symbol("from_global").has_value());
  global->make_global();
  const cdata variable = library::open().value().variable("from_global", type_of<int>()).value();
  global.reset();
  CHECK(read_as<int>(variable.load()) == 3);
}

TEST_CASE("keep_open() keeps each member of a linker script") {
  library::open(answering("kept/libfirst.so", 1)).value().keep_open();
  const std::string second = answering("kept/libsecond.so", 2);
  library::open(write_file("kept/libboth.so", "INPUT(libfirst.so libsecond.so)"))
      .value()
      .keep_open();
  CHECK(is_loaded(second));
}

TEST_CASE("a variable that this program also names is the one that the library uses") {
  const library libc = library::open("c").value();
  CHECK(libc.variable("optind", type_of<int>()).value().address() == &optind);
  CHECK(libc.variable("environ", type_of<char**>()).value().address() ==
        static_cast<void*>(&environ));
  const library linked = library::open("test/call/libunused_variable.so").value();
  CHECK(linked.variable("never_named", type_of<int>()).value().address() == &never_named);
}

TEST_CASE("the SQLite example runs its queries") {
  CHECK(must_run({"examples/sqlite"}) ==
        "oak 300\nyew 2000\nYEW is the oldest\nsqlite3_exec: near \"SELEKT\": syntax error\n");
}

TEST_CASE("the tour compresses and restores a file") {
  const std::string output =
      must_run({"examples/tour", write_file("input.txt", std::string(10'000, 'z'))});
  CHECK(contains(output, "8\tunsigned int avail_in\n"));
  CHECK(contains(output, "10000 bytes, "));
  CHECK(contains(output, " 10000 restored by "));
  CHECK(contains(must_run({"examples/tour", write_file("empty.txt", "")}), "0 restored"));
  CHECK(run({"examples/tour", scratch_path("absent.txt")}).status == 1);
}

TEST_CASE(
    "options make a library global, or bind it to its own symbols, and a handle can be adopted") {
  const std::string exporter =
      build_library("libexporter.so", "int mortise_which(void) { return 1; }");
  const std::string source =
      "int mortise_which(void) { return 2; } int ask(void) { return mortise_which(); }";
  const auto asks = [](const library& opened) { return opened.function<int()>("ask").value()(); };
  library::open(exporter).value();
  CHECK_FALSE(library::open()->symbol("mortise_which").has_value());
  library::open(exporter, {.is_global = true}).value();
  const std::string shallow = build_library("libshallow.so", source);
  CHECK(asks(library::open(shallow).value()) == 1);
  CHECK_FALSE(library::open(shallow, {.binds_deeply = true}).has_value());
  if (!MORTISE_DETAIL_HAS_ASAN)  // ASan ends a program that asks for deep binding.
    CHECK(
        asks(library::open(build_library("libdeep.so", source), {.binds_deeply = true}).value()) ==
        2);

  void* const handle = dlopen(build_library("libadopted.so", source).c_str(), RTLD_NOW);
  const library adopted = library::adopt(handle).value();
  dlclose(handle);
  CHECK(asks(adopted) == 1);
  CHECK_FALSE(library::adopt(nullptr).has_value());
}
