// Data that another machine wrote. The compiler's own output for that machine is the oracle.
#include <mortise/cdecl.h>
#include <mortise/data.h>
#include <mortise/types.h>

#include <cstring>
#include <regex>

#include "test/support/check.h"
#include "test/support/process.h"

struct nested {
  struct inner {
    int depth;
  } in;
};
struct by_path {
  struct {
    long depth;
  } in;
};
MORTISE_STRUCT(nested::inner, depth);
MORTISE_STRUCT(nested, in);
MORTISE_STRUCT(by_path, in.depth);

using namespace mortise;

namespace {

constexpr char sample_type[] = R"(
  struct inner { short pair[2]; float ratio; };
  struct sample { char text[4]; long count; struct inner in; unsigned low : 3; int wide : 11;
                  double real; POINTER where; __WCHAR_TYPE__ letter; };)";
constexpr char sample_value[] =
    R"(struct sample it = {"a\xe9", -70000, {{1, -2}, 0.5f}, 5, -300, 2.25, (POINTER)0x1234, 0x20ac};)";

std::string with(std::string text, const std::string& pointer, const std::string& character) {
  text = std::regex_replace(text, std::regex{"POINTER"}, pointer);
  return std::regex_replace(text, std::regex{"__WCHAR_TYPE__"}, character);
}

std::string compile_for(const std::string& triple, const std::string& source) {
  const std::string object = scratch_path(triple + ".o");
  must_run({"clang-19", "--target=" + triple, "-c", write_file("data.c", source), "-o", object});
  return object;
}

// The bytes that Clang gives the sample on that machine.
std::string sample_bytes(const std::string& triple, const std::string& pointer) {
  const std::string source =
      with(std::string{sample_type} + "__attribute__((section(\".mine\"))) " + sample_value,
           pointer, "__WCHAR_TYPE__");
  std::string bytes;
  const std::string dump = must_run({"objdump", "-s", "-j", ".mine", compile_for(triple, source)});
  const std::regex line{"\n [0-9a-f]{4} ([0-9a-f ]{35})"};
  for (std::sregex_iterator next{dump.begin(), dump.end(), line}; next != decltype(next){};
       ++next) {
    std::string digits = (*next)[1];
    std::erase(digits, ' ');
    for (std::size_t at = 0; at < digits.size(); at += 2)
      bytes += static_cast<char>(std::stoi(digits.substr(at, 2), nullptr, 16));
  }
  return bytes;
}

void check_sample(const cdata& data) {
  CHECK(read_as<std::string>(data.get("text")) == "a\xe9");
  CHECK(data.get<long>("count").value() == -70000);
  CHECK(data.get<int>("in.pair[1]").value() == -2);
  CHECK(data.get<double>("in.ratio").value() == 0.5);
  CHECK(data.get<int>("low").value() == 5);
  CHECK(data.get<int>("wide").value() == -300);
  CHECK(data.get<double>("real").value() == 2.25);
  CHECK(data.get<long>("where").value() == 0x1234);
  CHECK(data.get<int>("letter").value() == 0x20ac);
}

// Reads the bytes, converts them to this machine's layout, and converts those back.
void check_round_trip(const ctype& theirs, const std::string& bytes) {
  const cdata read = cdata::from_buffer_copy(theirs, std::as_bytes(std::span{bytes})).value();
  check_sample(read);
  const declarations native =
      declarations::parse(with(sample_type, "unsigned long", "int")).value();
  const cdata converted = read.convert_to(native.type("struct sample").value()).value();
  check_sample(converted);
  CHECK(std::memcmp(converted.convert_to(theirs).value().address(), bytes.data(), theirs.size()) ==
        0);
}

cdata make(const declarations& known, const char* type, const value& initial) {
  return cdata::make(known.type(type).value(), initial).value();
}

}  // namespace

TEST_CASE("a cdata of another target's type reads that target's bytes") {
  for (const target machine :
       {target::i686_linux_gnu, target::x86_64_windows_msvc, target::aarch64_linux_gnu}) {
    const std::string triple{facts_of(machine).triple};
    INFO(triple);
    const declarations known =
        declarations::parse(with(sample_type, "char *", "wchar_t"), machine).value();
    check_round_trip(known.type("struct sample").value(), sample_bytes(triple, "char *"));
  }
}

TEST_CASE("big_endian_of a struct reads a big-endian machine's bytes") {
  const declarations known = declarations::parse(with(sample_type, "unsigned long", "int")).value();
  const ctype& native = known.type("struct sample").value();
  const type_ref swapped = big_endian_of(native).value();
  check_round_trip(swapped, sample_bytes("s390x-linux-gnu", "unsigned long"));
  CHECK_FALSE(compatible(swapped, native));
  CHECK(compatible(swapped, big_endian_of(clone(native, "sample_t")).value()));
  CHECK_FAILS(big_endian_of(type_of<record<field<"next", void*>>>()), invalid_type,
              "member 'next'");
}

TEST_CASE("another target's numbers and pointers keep that target's sizes") {
  const declarations known =
      declarations::parse("struct s { long count; char *where; int after; long double real; };",
                          target::i686_linux_gnu)
          .value();
  const cdata data = make(known, "struct s", value::list({-1, 0xffffffffU, 7}));
  const field_handle where = field_handle::resolve(data.type(), "where").value();
  CHECK_FAILS(data.set("count", 1L << 31), out_of_range, "does not fit");
  CHECK_FAILS(data.set(where, 1L << 32), out_of_range, "does not fit");
  CHECK_FAILS(data.set("where", data), type_mismatch, "takes an integer");
  CHECK_FAILS(data.get("real"), unsupported, "format");
  data.set(where, 0).value();
  data.set("count", 5).value();
  CHECK(data.to_string().starts_with("struct s {count = 5, where = 0, after = 7"));
  CHECK(value{byref(data).value()}.as<void*>().value() == data.address());
  CHECK_FALSE(value{data.view("count").value()}.as<long*>().has_value());
  CHECK_FALSE(value{data.view("where").value()}.as<char*>().has_value());
}

TEST_CASE("convert_to refuses whatever would change a value") {
  const declarations known = declarations::parse(R"(
    struct wide { long n; char name[8]; int extra; }; struct narrow { char name[3]; short n; int _pad; };
    struct more { long n; int other; };
    union word32 { unsigned value, address; }; union word64 { unsigned long value, address; };
    union mixed { int whole; char bytes[4]; };
    struct list { int count; short items[]; }; struct long_list { long count; long items[]; };
    struct text { const char *s; int a; }; struct same_text { long a; const char *s; }; struct number { long s; };)")
                                 .value();
  const auto converted = [&](const cdata& from, const char* to) {
    return from.convert_to(known.type(to).value());
  };
  CHECK(converted(make(known, "struct wide", value::list({-5, "ab", 1})), "struct narrow")
            ->to_string() == R"(struct narrow {name = "ab", n = -5, _pad = 0})");
  CHECK_FAILS(converted(make(known, "struct wide", value::list({40'000})), "struct narrow"),
              out_of_range, "field 'n': 40000 does not fit");
  CHECK_FAILS(converted(make(known, "struct wide", value::list({1, "abcd"})), "struct narrow"),
              out_of_range, "element 3 does not fit");
  CHECK_FAILS(converted(make(known, "struct wide", value::list({1})), "struct more"), not_found,
              "no field 'other'");
  CHECK_FAILS(converted(make(known, "int", 1), "struct more"), type_mismatch,
              "cannot be converted");

  CHECK(converted(make(known, "union word32", value::list({9})), "union word64")
            ->get<int>("address")
            .value() == 9);
  const cdata mixed = make(known, "union mixed", value::list({1}));
  CHECK_FAILS(mixed.convert_to(big_endian_of(mixed.type()).value()), invalid_argument,
              "shares storage");

  CHECK(cdata::copy_of(nested{{6}})->convert_to(type_of<by_path>())->get<int>("in.depth").value() ==
        6);
  const cdata narrow_bits =
      cdata::make(type_of<record<bits<"s", unsigned, 3>>>(), value::list({5})).value();
  CHECK_FAILS(narrow_bits.convert_to(type_of<record<field<"s", void*>>>()), type_mismatch,
              "field 's'");

  const cdata list = cdata::make_flexible(known.type("struct list").value(), 3).value();
  list.set("items[2]", -4).value();
  CHECK(converted(list, "struct long_list")->get<int>("items[2]").value() == -4);

  const cdata kept =
      converted(make(known, "struct text", value::list({std::string(40, 'k')})), "struct same_text")
          .value();
  CHECK(read_as<std::string>(kept.get("s")) == std::string(40, 'k'));
  CHECK_FAILS(converted(kept, "struct number"), type_mismatch, "field 's'");
}

TEST_CASE("a path can have indexes") {
  const declarations known = declarations::parse(
                                 "struct row { int cells[2][3]; const char tag[2]; }; struct grid "
                                 "{ struct row rows[2]; short rest[]; };")
                                 .value();
  const cdata grid = cdata::make_flexible(known.type("struct grid").value(), 4).value();
  struct row {
    int cells[2][3];
    char tag[2];
  };
  grid.set("rows[1].cells[1][2]", 7).value();
  CHECK(static_cast<row*>(grid.address())[1].cells[1][2] == 7);
  CHECK(grid.view("rows")->get<int>("[1].cells[1][2]").value() == 7);
  CHECK(grid.get<int>(field_handle::resolve(grid.type(), "rows[1].cells[1][2]").value()).value() ==
        7);
  CHECK(read_as<int>(get_part<builtin_host>(byref(grid)->inspect(), "rest[3]", {})) == 0);
  CHECK_FAILS(grid.get("rows[2]"), out_of_range, "index 2 is outside");
  CHECK_FAILS(grid.get("rest[4]"), out_of_range, "past the end");
  CHECK_FAILS(grid.get("rest[9223372036854775807]"), out_of_range, "outside");
  CHECK_FAILS(grid.set("rows[0].tag[0]", 1), read_only, "read-only");
  CHECK_FAILS(grid.get("rows[0][0]"), type_mismatch, "not an array");
  CHECK_FAILS(field_handle::resolve(grid.type(), "rest[0]"), incomplete_type, "flexible");
  for (const char* path : {"rows[", "rows[]", "rows[-1]", "rows[01]", "rows[0", "rows[0]cells"})
    CHECK_FAILS(grid.get(path), invalid_argument, "path");
}

TEST_CASE("const bytes give a read-only view") {
  static constexpr int numbers[] = {1, 2, 3};
  const cdata view =
      cdata::from_buffer(type_of<int[]>(), std::as_bytes(std::span{numbers})).value();
  CHECK(view.address() == numbers);
  CHECK(view.get<int>(2).value() == 3);
  CHECK_FAILS(view.set(0, 5), read_only, "read-only");
  CHECK_FALSE(value{view}.as<int*>().has_value());
  std::vector<std::byte> writable(4);
  CHECK_FALSE(cdata::from_buffer(type_of<int>(), writable)->is_read_only());
}

TEST_CASE("the ELF example lists what readelf does, for each class and byte order") {
  const std::regex line{R"(\] (\S+) +\S+ +[0-9a-f]+ ([0-9a-f]{6}) ([0-9a-f]{6}))"};
  for (const char* triple :
       {"i686-linux-gnu", "x86_64-linux-gnu", "powerpc-linux-gnu", "s390x-linux-gnu"}) {
    const std::string object =
        compile_for(triple, "int data[300] = {1}; int code(void) { return data[1]; }");
    const std::string listing = must_run({"readelf", "--wide", "--sections", object});
    std::string expected;
    for (std::sregex_iterator next{listing.begin(), listing.end(), line}; next != decltype(next){};
         ++next)
      expected += next->format("$1 $2 $3\n");
    CHECK(contains(expected, ".data"));
    CHECK(must_run({"examples/elf_sections", object}) == expected);
    const finished_process cut =
        run({"examples/elf_sections", write_file("cut.o", read_file(object).substr(0, 200))});
    CHECK(cut.status == 1);
  }
}
