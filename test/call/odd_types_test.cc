// Types that the random corpus does not make, and on which compilers or ABIs have their own ways.
#include <mortise/abi/impl/plan.h>
#include "test/call/fixture.h"
#include "test/support/process.h"

using namespace mortise;

struct nothing {};
template <class Number>
struct after_nothing {
  nothing tag;
  alignas(8) Number number;
};
MORTISE_STRUCT(after_nothing<long long>, number);
MORTISE_STRUCT(after_nothing<char>, number);
MORTISE_STRUCT(after_nothing<double>, number);

namespace {

// Of the function `f` in `text`.
result<void> plan(const std::string& text, target machine) {
  const declarations read = declarations::parse(text, machine).value();
  const result<const ctype&> type = read.type("f");
  if (!type) return type.error();
  const auto planned = detail::plan_for_any_target(*type, detail::arity_of(*type));
  return planned ? result<void>{} : planned.error();
}

int seven() { return 7; }

result<function> bind_to(const ctype& parameter, backend wanted = backend::automatic) {
  return function::from_address(reinterpret_cast<void*>(&seven),
                                function_type(type_of<int>(), {parameter}).value(), "seven",
                                wanted);
}

}  // namespace

TEST_CASE_TEMPLATE("a struct whose first word is empty keeps its second", T, long long, char,
                   double) {
  using odd = after_nothing<T>;
  odd (*const direct)(odd, T) = [](odd given, T more) {
    return odd{{}, static_cast<T>(given.number + more)};
  };
  for (const backend wanted : backends) {
    const function bound =
        function::from_address(reinterpret_cast<void*>(direct), type_of<odd(odd, T)>(), "f", wanted)
            .value();
    CHECK(read_as<odd>(bound(odd{{}, 40}, T{2})).number == direct({{}, 40}, 2).number);
  }
  const callback<odd(odd, T)> back{direct};
  CHECK(back.get()({{}, 40}, 2).number == direct({{}, 40}, 2).number);
}

// For each, the code of GCC 12 and of Clang 19 puts an argument or the result in different places.
TEST_CASE("what GCC and Clang pass differently is refused") {
  for (const char* text :
       {"struct s { _Atomic int a; }; struct s f(void);",
        "struct s { void *_Atomic p; long b; }; void f(struct s);",
        "typedef _Atomic int A; struct s { A a[2]; }; void f(struct s);",
        "struct s { int a, b; }; void f(_Atomic struct s);", "void f(_Atomic _Complex float);",
        "struct s { _Alignas(16) float a; _Float16 _Complex b; }; void f(struct s);"}) {
    INFO(std::string{text});
    CHECK_FAILS(plan(text, target::x86_64_linux_gnu), unsupported, "GCC and Clang");
  }
  for (const char* text :
       {"struct s { _Atomic float a; float b; }; void f(struct s);",
        "struct s { long a, b; }; void f(int, _Atomic struct s);",
        "struct s { _Complex float c; int z[0]; }; void f(struct s);",
        "struct __attribute__((packed)) s { __int128 a : 100; }; void f(int, struct s);"}) {
    INFO(std::string{text});
    CHECK_FAILS(plan(text, target::aarch64_linux_gnu), unsupported, "GCC and Clang");
  }
  for (const target machine : {target::x86_64_linux_gnu, target::aarch64_linux_gnu}) {
    CHECK(
        plan("struct s { _Atomic long a[3]; }; _Atomic double f(_Atomic int, struct s);", machine));
    CHECK(
        plan("struct s { _Complex float c; }; struct t { double d, z[0]; }; struct s f(struct t);",
             machine));
  }
  for (const char* text :
       {"struct s { int n, rest[]; }; void f(struct s);", "void f(_Float16);",
        "struct s { float __attribute__((vector_size(16))) v; }; struct s f(void);"}) {
    INFO(std::string{text});
    CHECK_FAILS(plan(text, target::x86_64_windows_gnu), unsupported, "GCC and Clang");
  }
  CHECK_FAILS(plan("typedef double V __attribute__((vector_size(128))); V f(void);",
                   target::x86_64_linux_gnu),
              unsupported, "vector register");
}

TEST_CASE("a calling convention that we do not follow is never ignored") {
  for (const char* text :
       {"[[clang::preserve_none]] long f(long);", "[[clang::swiftcall]] long f(long);",
        "long f(const void *const p __attribute__((pass_dynamic_object_size(0))));",
        "union __attribute__((transparent_union)) u { float s[2]; int l[2]; }; void f(union u);"}) {
    INFO(std::string{text});
    const result<declarations> read = declarations::parse(text);
    CHECK_FAILS(read ? read->type("f") : read.error(), unsupported, "is not supported");
  }
}

TEST_CASE("a number that compilers promote differently cannot be an extra argument") {
  const declarations read = declarations::parse("int abs(); typedef _Float32 own;").value();
  const function any = library::open("c").value().function("abs", read.type("abs").value()).value();
  for (const char* name : {"_Float32", "__fp16", "const own"}) {
    const ctype& type = read.type(name).value();
    CHECK_FAILS(any.with_extra({type}), unsupported, "promote");
    CHECK_FAILS(any(cdata::make(type).value()), unsupported, "promote");
  }
}

TEST_CASE("a large argument is refused where the stack has no room for it") {
  using big = record<field<"bytes", char[257 << 10]>>;
  const cdata argument = cdata::make(type_of<big>()).value();
  for (const backend wanted : backends) {
    const function bound = bind_to(type_of<big>(), wanted).value();
    on_stack_of(8 << 20, [&] { CHECK(read_as<int>(bound(argument)) == seven()); });
    on_stack_of(768 << 10, [&] {
      CHECK(read_as<int>(BOUND(add)(1, 2)) == 3);
      CHECK_FAILS(bound(argument), recursion, "stack has no room");
    });
  }
}

TEST_CASE("an argument may be aligned to 4,096 bytes" * doctest::skip(!is_system_v)) {
  CHECK(bind_to(type_of<record<aligned<4096>, field<"x", int>>>()).has_value());
  CHECK_FAILS(bind_to(type_of<record<aligned<8192>, field<"x", int>>>()), limit_exceeded, "4096");
}
