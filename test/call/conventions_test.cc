// Functions that are declared ms_abi, and callbacks beyond those that are assembled in the library.
#include <fstream>
#include <set>
#include <stdexcept>
#include <thread>

#include "test/call/fixture.h"

#ifdef _WIN32
#include <windows.h>
#endif

using mortise::declarations;
using mortise::type_of;

namespace {

// Whether any page of the process is both writable and executable.
bool has_writable_code() {
#ifdef _WIN32
  MEMORY_BASIC_INFORMATION pages{};
  for (const char* at = nullptr; VirtualQuery(at, &pages, sizeof pages) != 0;
       at += pages.RegionSize) {
    if (pages.Type == MEM_PRIVATE && pages.Protect == PAGE_EXECUTE_READWRITE) return true;
  }
#else
  std::ifstream maps{"/proc/self/maps"};
  for (std::string line; std::getline(maps, line);) {
    if (contains(line, " rwx") && !contains(line, "[stack]")) return true;
  }
#endif
  return false;
}

}  // namespace

TEST_CASE("there is no limit to callbacks, and none needs a page that is writable and executable") {
  using signature = long long(int, double, int, int, int, int, int, int, int);
  std::vector<mortise::callback<signature>> many;
  std::set<void*> addresses;
  for (int number = 0; number < 10000; ++number) {
    many.emplace_back([number](int a, double b, int c, int d, int e, int f, int g, int h, int i) {
      return 1000LL * number + a + static_cast<int>(b) + c + 2 * d + e + f + 3 * g + h + 5 * i;
    });
    addresses.insert(many.back().address());
  }
  CHECK(addresses.size() == many.size());
  CHECK_FALSE(has_writable_code());
#ifdef __linux__
  // Clang's UBSan reads what is before a function, so no callback may begin a mapping.
  std::ifstream maps{"/proc/self/maps"};
  for (std::string line; std::getline(maps, line);)
    CHECK_FALSE(addresses.contains(reinterpret_cast<void*>(std::stoull(line, nullptr, 16))));
#endif
  int right = 0;
  std::thread{[&] {
    for (std::size_t number = 0; number < many.size(); ++number)
      right +=
          many[number].get()(1, 2, 3, 4, 5, 6, 7, 8, 9) == 1000LL * static_cast<int>(number) + 99;
  }}.join();
  CHECK(right == std::ssize(many));
}

#if defined(__x86_64__) && !defined(_WIN32)
namespace {

[[gnu::ms_abi]] double weigh(int a, double b, const char* c, float d, short e) {
  if (a < 0) throw std::runtime_error{"negative"};
  return a + 10 * b + 100 * c[0] + 1000 * d + 10000 * e;
}

}  // namespace

TEST_CASE("ms_abi applies to a function or a pointer to one, wherever it is written") {
  const mortise::type_ref plain = type_of<double(int, double, const char*, float, short)>();
  const auto expected = with_convention(plain, mortise::calling_convention::microsoft).value();
  CHECK_FALSE(compatible(*expected, *plain));
  for (const std::string form :
       {"__attribute__((ms_abi)) double f PARAMETERS",
        "double __attribute__((__ms_abi__)) f PARAMETERS",
        "double f PARAMETERS __attribute__((ms_abi))", "[[gnu::ms_abi]] double f PARAMETERS",
        "typedef double (__attribute__((ms_abi)) *f) PARAMETERS",
        "typedef double t PARAMETERS; typedef t __attribute__((ms_abi)) *f"}) {
    std::string text = form + ';';
    text.replace(text.find("PARAMETERS"), 10, "(int, double, const char *, float, short)");
    INFO(text);
    const declarations read = declarations::parse(text).value();
    const mortise::ctype& type = mortise::detail::function_in(read.type("f").value());
    CHECK(compatible(type, *expected));
    const declarations spelled = declarations::parse(type.declaration("g") + ';').value();
    CHECK(compatible(spelled.type("g").value(), type));
    for (const mortise::backend wanted : backends) {
      const auto bound =
          mortise::function::from_address(reinterpret_cast<void*>(&weigh), type, "weigh", wanted)
              .value();
      CHECK(read_as<double>(bound(1, 2.5, "\3", 4.5, -5)) == weigh(1, 2.5, "\3", 4.5, -5));
      // With musl we use LLVM's unwinder, which cannot leave an ms_abi function at all.
      if (wanted == mortise::backend::native && !has_musl)
        CHECK_FAILS(bound(-1, 0, "", 0, 0), exception, "negative");
    }
  }
  for (const char* text :
       {"int (*__attribute__((ms_abi)) f(void))(int);", "__attribute__((ms_abi)) int (**f)(void);",
        "__attribute__((ms_abi)) int (*f[2])(void);"})
    CHECK_FAILS(declarations::parse(text), unsupported, "use a typedef");
  CHECK_FAILS(declarations::parse("int f(void); __attribute__((ms_abi)) int f(void);"), conflict,
              "ms_abi");
  const auto for_arm = declarations::parse("__attribute__((ms_abi)) int f(void);",
                                           mortise::target::aarch64_linux_gnu)
                           .value();
  CHECK_FAILS(for_arm.type("f"), unsupported, "ms_abi");
}

TEST_CASE("a callback of one convention is refused for a parameter of the other") {
  const auto read = declarations::parse("int f(int (__attribute__((ms_abi)) *)(int));").value();
  const auto takes = mortise::function::from_address(
                         reinterpret_cast<void*>(+[](void*) { return 0; }), read.type("f").value())
                         .value();
  CHECK_FAILS(takes(mortise::callback<int(int)>{[](int) { return 0; }}), type_mismatch, "ms_abi");
}
#endif
