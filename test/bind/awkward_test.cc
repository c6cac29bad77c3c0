#include <dlfcn.h>
#include <mortise/cdecl.h>

#include <cerrno>
#include <optional>

#include "awkward_bindings.h"
#include "test/support/check.h"

using namespace mortise;

namespace {

constexpr const char* path = "test/bind/libawkward.so";

const declaration_table& declared() { return declarations_of<awkward_bindings>(); }

}  // namespace

TEST_CASE("a table's members are typed calls into a library that is not linked") {
  CHECK(dlsym(RTLD_DEFAULT, "renamed_v2") == nullptr);
  const awkward_bindings table{library::open(path).value()};
  const auto measured = table.measure({"abc"});
  CHECK(measured.count == 3);
  CHECK(measured.weight == 1.5);
  CHECK(table.sum(3, 1, 20, 300) == 321);
  CHECK(table.sum(0) == 0);
  CHECK(table.old_sum(1, 5) == 5);
  CHECK(table.renamed() == 2);
  CHECK(table.old_style(4) == 5);
  CHECK(*table.first_letter("  x") == 'x');
  CHECK(table.sum.get().value().checked()(1, 4).value() == 4);
}

TEST_CASE("a table that is folded for a host binds functions by name") {
  const auto& folded = declarations_of<awkward_bindings, builtin_host>();
  const library opened = library::open(path).value();
  const awkward_bindings table{opened};
  const auto bound = [&](const char* name) { return folded.function(opened, name).value(); };
  for (int round = 0; round < 2; ++round) {
    CHECK(read_as<int>(bound("renamed")()) == table.renamed());
    CHECK(bound("first_letter")("  x").value().as<std::string>().value() == "x");
    CHECK_FAILS(bound("first_letter")(1.5), type_mismatch, "argument 1");
    CHECK(read_as<int>(bound("sum")(2, 20, 300)) == table.sum(2, 20, 300));
  }
  CHECK(&folded.type("sum").value() == &declared().type("sum").value());
  CHECK_FAILS(folded.function(opened, "counter"), type_mismatch, "variable");
  CHECK_FAILS(folded.function(opened, "no_such_name"), not_found, "no_such_name");
}

TEST_CASE("a table's variables are the library's own") {
  const awkward_bindings table{library::open(path).value()};
  *table.counter = 9;
  CHECK(table.measure({}).weight == 4.5);
  *table.counter = 3;
  CHECK(std::string{*table.greeting} == "hello");
}

TEST_CASE("a symbol that the library lacks is an error only where it is used") {
  const awkward_bindings table{library::open(path).value()};
  errno = EDOM;
  CHECK_FALSE(table.added_later);
  CHECK(errno == EDOM);
  CHECK(table.sum);
  CHECK_FAILS(table.added_later.get(), not_found, "libawkward.so has no symbol 'added_later'");
  CHECK_THROWS_AS(table.added_later(1), mortise::exception);
  CHECK_FAILS(table.absent_counter.get(), not_found, "absent_counter");
  CHECK_THROWS_AS(*table.absent_counter, mortise::exception);
}

TEST_CASE("a copy of one member keeps the library open") {
  std::optional<awkward_bindings> table{{library::open(path).value()}};
  auto kept = table->renamed;
  auto assigned = awkward_bindings{library::open("m").value()}.renamed;
  CHECK_FALSE(assigned);
  assigned = table->renamed;
  table.reset();
  CHECK(kept() == 2);
  CHECK(assigned() == 2);
}

TEST_CASE("nested and nameless types are described") {
  struct outer::inner inside{4, outer::inner::dark};
  outer whole{};
  whole.inner = &inside;
  whole.choice.halves[1].high = 12;
  whole.level = 21;
  const cdata view = cdata::from_address(type_of<outer>(), &whole).value();
  const cdata halves = read_as<cdata>(view.get("choice.halves"));
  CHECK(read_as<int>(read_as<cdata>(halves.get(1)).get("high")) == 12);
  CHECK(read_as<int>(view.get("level")) == 21);
  view.set("choice.handler", 77).value();
  CHECK(whole.handler == 77);

  const ctype& inner = type_of<outer>().field("inner")->type->element();
  CHECK(&inner == &declared().type("struct inner").value());
  CHECK(inner.field("shade")->offset() == offsetof(decltype(inside), shade));
  CHECK(declared().type("point_handle").value().element().field("y")->offset() == 8);
  CHECK(declared().type("device").value().field("word") != nullptr);
  CHECK(declared().type("struct part").value().size() == AWKWARD_LENGTH);
  CHECK(declared().type("wide_int").value().alignment() == alignof(wide_int));
}

TEST_CASE("enums have their names") {
  const auto shades = declared().type("enum shade").value().enumerators();
  REQUIRE(shades.size() == 2);
  CHECK(shades[1].name == "dark");
  CHECK((shades[1].value == outer::inner::dark));
  const auto kinds = type_of<outer>().field("kind")->type->enumerators();
  REQUIRE(kinds.size() == 2);
  CHECK(kinds[0].name == "first_kind");
  CHECK((kinds[0].value == outer::first_kind));
}

TEST_CASE("a VM binds functions, variables and constants by name") {
  const library opened = library::open(path).value();
  const auto bound = [&](const char* name) {
    return opened.function(name, declared().type(name).value()).value();
  };
  CHECK(read_as<int>(bound("renamed")()) == 2);
  CHECK(read_as<int>(bound("old_sum")(2, 3, 4)) == 7);
  const cdata measured = read_as<cdata>(bound("measure")(value::list({"ab"})));
  CHECK(read_as<int>(measured.get("count")) == 2);
  CHECK(read_as<int>(opened.variable("counter", declared().type("counter").value())->load()) == 3);

  const auto constant = [](const char* name) { return value{declared().evaluate(name).value()}; };
  CHECK(constant("LIMIT").as<unsigned long long>().value() == LIMIT);
  CHECK(constant("RATIO").as<double>().value() == RATIO);
  CHECK(constant("dark").as<int>().value() == outer::inner::dark);
  CHECK(constant("NO_POINT").as<point_handle>().value() == NO_POINT);
  CHECK(declared().evaluate("MOTTO")->string == std::string_view{MOTTO, sizeof MOTTO - 1});
  CHECK_FAILS(declared().evaluate("sum"), type_mismatch, "not a constant");
  CHECK_FAILS(declared().find("printf"), not_found, "printf");
}

TEST_CASE("a constant that C++ changes, or warns of, has the value that C gives it") {
  CHECK((declared().evaluate("SIZE_OF_LETTER")->integer == sizeof(int)));
  CHECK((declared().evaluate("OLD_LIMIT")->integer == -12));
  CHECK((declared().evaluate("TABLE_LENGTH")->integer == TABLE_LENGTH));
  CHECK((declared().evaluate("MIXED")->integer == 3));
  CHECK((declared().evaluate("TWO_LETTERS")->integer == ('a' << 8 | 'b')));
}

TEST_CASE("a struct with a const struct in it, or aligned by its typedef, is the one that C has") {
  const auto parsed = declarations::parse(R"(
    struct fixed_measure { const struct measure { long count; double weight; } measured; };
    typedef struct { long words[3]; } odd_size __attribute__((aligned(16)));)")
                          .value();
  CHECK(diff(type_of<fixed_measure>(), parsed.type("struct fixed_measure").value()) == "");
  CHECK(diff(declared().type("odd_size").value(), parsed.type("odd_size").value()) == "");
  const cdata data =
      cdata::make(type_of<fixed_measure>(), value::list({value::list({4, 0.5})})).value();
  CHECK(value{data}.as<fixed_measure>().value().measured.count == 4);
}

TEST_CASE("what was left out gives its reason") {
  CHECK_FAILS(declared().find("WIDE_TEXT"), unsupported, "wide string");
  CHECK_FAILS(declared().find("new"), unsupported, "does not see it");
  CHECK_FAILS(declared().find("twice"), unsupported, "function-like macro");
  CHECK_FAILS(declared().find("struct outer.class"), unsupported, "does not see this member");
  CHECK_FAILS(declared().find("either"), unsupported, "does not see it as a C type");
  CHECK_FAILS(declared().find("struct holds_nothing"), unsupported, "lays it out differently");
  CHECK_FAILS(declared().find("number_in"), unsupported, "needs struct holds_nothing");
  CHECK(declared().type("struct nothing").value().size() == sizeof(nothing));
}

TEST_CASE("a table keeps what the header says of a function") {
  const function_traits& traits = declared().type("needs_text").value().traits();
  CHECK(traits.parameter(0) == parameter_traits{"text", true});
  CHECK(traits.parameter(1) == parameter_traits{"ends", false, 2});
  CHECK(traits.has_sentinel);
  const auto& folded = declarations_of<awkward_bindings, builtin_host>();
  const function first = folded.function(library::open(path).value(), "first_letter").value();
  CHECK_FAILS(first(nullptr), invalid_argument, "nonnull");
}

TEST_CASE("a struct that compilers pass differently is refused by value, as when it is parsed") {
  CHECK_FAILS(prepared_signature::make(type_of<float(gap_among_reals)>()), unsupported,
              "GCC and Clang");
  CHECK(prepared_signature::make(type_of<float(gap_among_reals*)>()).has_value());
}
