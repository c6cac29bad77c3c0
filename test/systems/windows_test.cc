// What only Windows has. Each expected value comes from a direct call, or from the compiler.
// <windows.h> comes first, as in users' programs, so that its macros meet Mortise's headers.
#include <windows.h>

#include <mortise/mortise.h>

#include <filesystem>
#include <thread>

#include "test/cdecl/oracle.h"
#include "test/support/check.h"
#include "test/support/process.h"

using mortise::cdata;
using mortise::library;
using mortise::type_of;
using mortise::value;

namespace {

std::string build_dll(const std::string& name, const std::string& source,
                      const std::vector<std::string>& needed = {}) {
  const std::string path = scratch_path(name);
  std::vector<std::string> command{c_compiler, "-shared", write_file("library.c", source), "-o",
                                   path};
  command.insert(command.end(), needed.begin(), needed.end());
  must_run(command);
  return path;
}

// A call by its declaration, as a script would make it.
mortise::function declared(const char* dll, const std::string& prototype) {
  mortise::declarations known;
  const mortise::declaration& function = known.add_prototype(prototype).value();
  return library::open(dll).value().function(function.name, *function.type).value();
}

std::string printed_by(const std::vector<std::string>& arguments) {
  std::vector<std::string> command{"./mortise_cli.exe"};
  command.insert(command.end(), arguments.begin(), arguments.end());
  std::string output = must_run(emulated(command));
  std::erase(output, '\r');
  return output;
}

}  // namespace

TEST_CASE("a DLL opens by its name, and 'c' and 'm' are the program's own C runtime") {
  for (const char* name : {"kernel32", "KERNEL32.DLL", "kernel32.dll"}) {
    CHECK(library::open(name).value().symbol("GetCurrentProcessId").value() ==
          reinterpret_cast<void*>(
              GetProcAddress(GetModuleHandleA("kernel32"), "GetCurrentProcessId")));
  }
  CHECK(library::open("m").value().path() == library::open("c").value().path());
  CHECK(declared("c", "long strtol(const char *, char **, int)")("99999999999", nullptr, 10));
  CHECK(mortise::saved_errno() == ERANGE);
  CHECK(library::open().value().symbol("qsort").value() ==
        library::open("c")->symbol("qsort").value());
  CHECK_FAILS(library::open("m")->function("fabs", type_of<long double(long double)>()),
              unsupported, "is a double");
  CHECK(library::open().value().symbol("GetTickCount").has_value());
  CHECK(library::adopt(GetModuleHandleA("kernel32")).value().symbol("Sleep").has_value());

  const library zlib = library::open("/usr/x86_64-w64-mingw32/lib/zlib1.dll").value();
  const auto crc32 = zlib.function("crc32", type_of<ULONG(ULONG, const char*, UINT)>()).value();
  CHECK(read_as<ULONG>(crc32(0, "123456789", 9)) == 0xcbf43926);  // CRC-32's published check value
  CHECK_FAILS(crc32(1LL << 32, "", 0), out_of_range, "unsigned long");
}

TEST_CASE("the current folder and PATH are never searched, and a path may be any UTF-8") {
  const std::string inner = build_dll("plugins/inner.dll", "int inner(void) { return 4; }");
  const std::string outer = build_dll(
      "plugins/outer.dll", "int inner(void); int outer(void) { return inner() + 1; }", {inner});
  const std::string alone = write_file("日本語 é/outer.dll", read_file(outer));
  CHECK_FAILS(library::open(alone), load_failed, "a DLL that it needs was not found");

  const std::filesystem::path before = std::filesystem::current_path();
  const std::string path = setting("PATH", "");
  std::filesystem::current_path(scratch_path("plugins"));
  SetEnvironmentVariableA("PATH", std::filesystem::current_path().string().c_str());
  CHECK_FAILS(library::open("inner"), load_failed, "the current folder and PATH are not searched");
  CHECK(library::open("./inner.dll", {.can_unload = true}).has_value());
  SetEnvironmentVariableA("PATH", path.c_str());
  std::filesystem::current_path(before);
  CHECK(GetModuleHandleA("inner.dll") == nullptr);

  write_file("日本語 é/inner.dll", read_file(inner));
  const library opened = library::open(alone).value();
  CHECK(opened.function<int()>("outer").value()() == 5);
  CHECK(contains(opened.path(), "日本語 é"));
  CHECK_FAILS(library::open(write_file("text.dll", "no DLL at all")), load_failed, "text.dll");
  CHECK_FAILS(library::open("\xff.dll"), load_failed, "not valid UTF-8");
}

TEST_CASE("a DLL's exports are told apart, and may go by ordinal or have an @ in their names") {
  const std::string exports =
      write_file("kinds.def", "EXPORTS\ncode @7\nchanging DATA\nfixed DATA\n\"odd@8\"=code\n");
  const library opened =
      library::open(build_dll("kinds.dll",
                              "int code(void) { return 1; } int changing = 2; const int fixed = 3;",
                              {exports}))
          .value();
  CHECK(opened.symbol("#7").value() == opened.symbol("code").value());
  CHECK(opened.symbol("odd@8").value() == opened.symbol("code").value());
  CHECK(opened.variable("changing", type_of<int>()).value().assign(5).has_value());
  CHECK_FAILS(opened.variable("fixed", type_of<int>()).value().assign(5), read_only, "");
  CHECK_FAILS(opened.variable("code", type_of<int>()), type_mismatch, "is a function");
  CHECK_FAILS(opened.function<int()>("changing"), type_mismatch, "is a variable");
}

TEST_CASE("the last error is saved beside errno, and a ready-made check reports it") {
  const mortise::function remove =
      declared("kernel32", "__declspec(dllimport) int __stdcall DeleteFileW(const wchar_t *)");
  CHECK_FALSE(DeleteFileW(L"no such folder/file"));
  const DWORD expected = GetLastError();
  for (int round = 0; round < 2; ++round) {
    CHECK(read_as<int>(remove("no such folder/file")) == 0);
    SetLastError(1);
    CHECK(mortise::saved_last_error() == expected);
    std::thread{[] { CHECK(mortise::saved_last_error() == 0); }}.join();
    mortise::set_saved_last_error(1234);
    CHECK(read_as<int>(declared("kernel32", "unsigned long GetLastError(void)")()) == 1234);
  }
  const auto failed = mortise::wrapped_function{remove}.with_errcheck(mortise::checks::last_error)(
      "no such folder/file");
  CHECK_FAILS(failed, call_failed, "DeleteFileW: returned 0: Path not found");
  CHECK(failed.error().number() == expected);

  const auto find = library::open("kernel32")
                        .value()
                        .function<decltype(FindFirstFileA)>("FindFirstFileA")
                        .value()
                        .checked(mortise::checks::last_error);
  WIN32_FIND_DATAA found;
  CHECK_FAILS(find("no such file", &found), call_failed, "INVALID_HANDLE_VALUE: File not found");
  CHECK(FindClose(find("*", &found).value()));
}

TEST_CASE("a callback leaves the last error as its handler set it") {
  const mortise::interpreter interp = mortise::interpreter::create().value();
  const mortise::attached scope = interp.attach().value();
  const mortise::callback<DWORD()> swap{[] {
    const DWORD seen = GetLastError();
    SetLastError(seen + 1);
    return seen;
  }};
  std::thread caller{[&] {
    SetLastError(40);
    const DWORD seen = swap.get()();
    CHECK(GetLastError() == 41);
    CHECK(seen == 40);
  }};
  const mortise::detached away;
  caller.join();
}

TEST_CASE("wide text is UTF-16, with surrogate pairs") {
  CHECK(read_as<int>(declared("c", "size_t wcslen(const wchar_t *)")("a😀é")) ==
        std::ssize(std::wstring_view{L"a😀é"}));
  const cdata buffer = cdata::make(type_of<wchar_t[8]>()).value();
  declared("kernel32", "wchar_t *lstrcpyW(wchar_t *, const wchar_t *)")(buffer, "a😀é").value();
  CHECK(std::wstring_view{static_cast<const wchar_t*>(buffer.address())} == L"a😀é");
  CHECK(value{buffer}.as<std::string>().value() == "a😀é");
  CHECK_FAILS(declared("c", "wchar_t towupper(wchar_t)")("😀"), out_of_range, "");
}

TEST_CASE("the C runtime's formats are checked in Microsoft's dialect") {
  const cdata text = cdata::make(type_of<char[100]>()).value();
  const mortise::function print = declared("c", "int _snprintf(char *, size_t, const char *, ...)");
  print(text, 100, "%.1f %I64d %ld %.1Lf %ws %hs", 0.5, -(1LL << 40), -2, 2.5, "wide", "narrow")
      .value();
  CHECK(value{text}.as<std::string>().value() == "0.5 -1099511627776 -2 2.5 wide narrow");
  CHECK_FAILS(print(text, 100, "%ld", 1LL << 40), out_of_range, "argument 4");
  CHECK_FAILS(print(text, 100, "%1$d", 1), invalid_argument, "no conversion");

  const cdata wide = cdata::make(type_of<wchar_t[100]>()).value();
  declared("c", "int _snwprintf(wchar_t *, size_t, const wchar_t *, ...)")(wide, 100, "%s %S %hs",
                                                                           "é😀", "one", "two")
      .value();
  CHECK(value{wide}.as<std::string>().value() == "é😀 one two");
}

TEST_CASE("windows.h imports, with the compiler's layouts and constants") {
  const auto read = mortise::declarations::import("windows.h").value();
  const checked_counts counts = check_with_compiler(read, "#include <windows.h>\n");
  MESSAGE(counts.types, " types, ", counts.constants, " constants, ", counts.functions,
          " functions");
  CHECK(counts.types > 9000);
  CHECK(counts.constants > 10000);
  CHECK(counts.functions > 5000);
  CHECK(counts.set_aside == 0);
}

TEST_CASE("a script calls Windows, and enumerates through a callback") {
  FILETIME before;
  GetSystemTimeAsFileTime(&before);
  const std::string script = write_file("скрипт.py", read_file("examples/scripts/windows.py"));
  std::istringstream output{printed_by({"run", script})};
  long long seconds = 0;
  std::size_t pages = 0;
  std::string word;
  output >> seconds >> word >> word >> word >> pages;
  const long long earlier =
      (static_cast<long long>(before.dwHighDateTime) << 32 | before.dwLowDateTime) / 10'000'000;
  CHECK(seconds - earlier >= 0);
  CHECK(seconds - earlier < 3600);
  static std::size_t direct = 0;
  EnumSystemCodePagesW([](wchar_t*) -> BOOL { return ++direct != 0; }, CP_INSTALLED);
  CHECK(pages == direct);
  CHECK(contains(output.str(), "DeleteFileW returned 0: File not found"));
  CHECK(contains(output.str(), "MAKEWORD(1, 2) is " + std::to_string(MAKEWORD(1, 2))));
}

TEST_CASE("the command calls, explains and times") {
  CHECK(printed_by({"call", "m", "double pow(double, double)", "2", "10"}) == "1024.0\n");
  CHECK(printed_by({"call", "c", "size_t wcslen(const wchar_t *)", "日本語"}) == "3\n");
  CHECK(printed_by({"call", "c", "--explain", "int printf(const char *, ...)", "%f %d %d %d", "1",
                    "2", "3", "4"}) ==
        "argument 1 (const char *): rcx\nargument 2 (double): rdx, xmm1\nargument 3 (int): r8\n"
        "argument 4 (int): r9\nargument 5 (int): stack+32 (4 bytes)\nresult (int): rax\n");
  CHECK(contains(printed_by({"bench", "c", "int abs(int)", "-3"}), "direct"));
}
