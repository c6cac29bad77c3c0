// What users' compilers make of our headers: one error for a mistake, and nothing to link.
#include <sstream>
#include <string>

#include "test/support/check.h"
#include "test/support/process.h"

namespace {

// One compiler run takes most of a second without this.
const std::string& precompiled(const char* header) {
  static std::string built_for;
  static std::string wrapper;
  if (built_for != header) {
    built_for = header;
    wrapper = write_file("prelude.h", "#include <" + built_for +
                                          ">\n#include <sys/stat.h>\nusing namespace mortise;\n");
    must_run(
        {cxx_compiler, "-std=c++20", "-Iinclude", "-xc++-header", wrapper, "-o", wrapper + ".gch"});
  }
  return wrapper;
}

void check_one_error(const std::string& source, const char* words,
                     const char* header = "mortise/types.h") {
  const finished_process compiler =
      run({cxx_compiler, "-std=c++20", "-Iinclude", "-fsyntax-only", "-include",
           precompiled(header), write_file("wrong.cc", source)});
  INFO(source, "\n", compiler.errors.substr(0, 3000));
  std::istringstream lines{compiler.errors};
  int errors = 0;
  for (std::string line; std::getline(lines, line);) {
    if (!contains(line, " error: ")) continue;
    ++errors;
    CHECK(contains(line, words));
  }
  CHECK(errors == 1);
}

}  // namespace

TEST_CASE("a MORTISE_STRUCT of 513 members does not compile") {
  std::string names = "m0";
  for (int index = 1; index < 513; ++index) names += ", m" + std::to_string(index);
  check_one_error("struct wide { int " + names + "; }; MORTISE_STRUCT(wide, " + names + ");",
                  "512");
}

TEST_CASE("a wrong MORTISE_STRUCT gives one error, used or not") {
  const std::string point =
      "struct point { int x, y; int point::* member; private: int hidden; };\n";
  for (const char* use : {"", "auto size = type_of<point>().size();"}) {
    check_one_error(point + "MORTISE_STRUCT(point, x, z);" + use, "no public data member named z");
    check_one_error(point + "MORTISE_STRUCT(point, hidden);" + use,
                    "no public data member named hidden");
    check_one_error(point + "MORTISE_STRUCT(point, x, y, x);" + use, "lists a member twice");
    check_one_error(point + "MORTISE_STRUCT(point, member);" + use, "a type that C lacks");
    check_one_error(
        std::string{"struct point { std::string name; }; MORTISE_STRUCT(point, name);"} + use,
        "C cannot copy");
  }
  check_one_error("struct later; MORTISE_STRUCT(later, x);", "incomplete type");
  check_one_error("MORTISE_STRUCT(stat, st_size);", "write `struct name`");
  check_one_error("MORTISE_ENUM(int, 1);", "takes an enum");
  check_one_error("MORTISE_STRUCT(int, x);", "takes a struct or union");
}

TEST_CASE("a description inside a namespace gives one error that says what to do") {
  check_one_error("namespace app { struct point { int x; }; MORTISE_STRUCT(point, x); }",
                  "outside any namespace");
  check_one_error("namespace { MORTISE_STRUCT(struct stat, st_size); }", "outside any namespace");
  check_one_error("namespace app { enum side { left }; MORTISE_ENUM(side, left); }",
                  "outside any namespace");
}

TEST_CASE("a wrong get<> or set<> gives one error") {
  const std::string point =
      "struct point { int x; const int y; } p{}; MORTISE_STRUCT(point, x, y);";
  check_one_error(point + R"(int n = get<"z">(p);)", "no field of that name");
  check_one_error(point + R"(void f() { set<"y">(p, 1); })", "this field is const");
  check_one_error(point + R"(void f() { set<"x">(p, 1.5); })", "cannot hold a value of that type");
  check_one_error(R"(struct point { int x; } p; int n = get<"x">(p);)", "add MORTISE_STRUCT");
  check_one_error("enum side { left }; auto name = enum_name(left);", "add MORTISE_ENUM");
  check_one_error("auto& type = type_of<void(std::array<int, 2>)>();", "add MORTISE_STRUCT");
}

TEST_CASE("a type with no description gives one error that names the fix") {
  check_one_error("struct point { int x; }; auto& type = type_of<point>();", "add MORTISE_STRUCT");
  check_one_error("struct point { int x; }; auto& type = type_of<int(point)>();",
                  "add MORTISE_STRUCT");
  check_one_error("auto& type = type_of<int&>();", "no C layout");
  check_one_error("auto& type = type_of<big_endian<int*>>();", "big_endian<> takes");
}

TEST_CASE("a wrong record gives one error") {
  check_one_error(R"(record<field<"a", int>, field<"a", char>> r;)", "the same name");
  check_one_error(R"(record<bits<"a", char, 9>> r;)", "wider than its type");
  check_one_error(R"(record<bits<"a", float, 3>> r;)", "must be an integer");
  check_one_error(R"(record<field<"a", int[]>, field<"b", int>> r;)", "must be the last");
  check_one_error(R"(record<pack<3>, field<"a", int>> r;)", "packing must be");
  check_one_error(R"(record<field<"a", int>, extends<record<field<"b", int>>>> r;)",
                  "must come first");
  const std::string made =
      R"(record<packed, field<"c", char>, field<"a", int>, field<"k", const int>> r; )";
  check_one_error(made + R"(auto x = r.get<"b">();)", "no field of that name");
  check_one_error(made + R"(void f() { r.set<"b">(1); })", "no field of that name");
  check_one_error(made + R"(void f() { r.set<"a">(1.5); })", "cannot hold a value of that type");
  check_one_error(made + R"(void f() { r.set<"k">(1); })", "is const");
  check_one_error(made + R"(auto& x = r.at<"a">();)",
                  "no reference to a bit-field or a packed field");
}

TEST_CASE("a typed function refuses a record by value") {
  check_one_error(R"(auto f = library::open()->function<int(record<field<"x", double>>)>("f");)",
                  "wrong registers", "mortise/mortise.h");
}

TEST_CASE("describing structs needs nothing linked and no static initialiser") {
  const std::string source = write_file("alone.cc", R"(
    #include <mortise/types.h>
    #include <netinet/ip.h>
    #include <cstdio>
    MORTISE_STRUCT(iphdr, ihl, version, tos, saddr);
    using header = mortise::record<mortise::bits<"version", unsigned, 4>, mortise::field<"ip", iphdr*>>;
    int main() {
      header h;
      const mortise::ctype& ip = mortise::type_of<header>().field("ip")->type->element();
      std::printf("%s %zu %s %d", ip.name().c_str(), ip.field("version")->bit_offset,
                  ip.format().c_str(), h.set<"version">(16).has_value());
    })");
  // The sanitizer's null checks change what GCC accepts as a constant.
  for (const char* option : {"-O0", "-fno-delete-null-pointer-checks"}) {
    const std::string object = scratch_path("alone.o");
    must_run({cxx_compiler, "-std=c++20", "-Iinclude", option, "-fno-exceptions", "-fno-rtti",
              "-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Werror", "-c", source, "-o",
              object});
    CHECK_FALSE(contains(must_run({"readelf", "--sections", "--wide", object}), ".init_array"));
    must_run({cxx_compiler, object, "-o", scratch_path("alone")});
    CHECK(must_run({scratch_path("alone")}) == "iphdr 4 T{x<B:tos:10x<I:saddr:4x} 0");
  }
}
