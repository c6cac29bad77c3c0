#include <mortise/types.h>

#include <cstddef>
#include <string>
#include <thread>
#include <vector>

#include "test/support/check.h"

using mortise::array_of;
using mortise::pointer_to;
using mortise::struct_builder;
using mortise::type_of;
using mortise::type_ref;

TEST_CASE("a built struct outlives its builder, its names and its members' handles") {
  struct native {
    char tag;
    double weights[3];
  };
  type_ref built;
  {
    struct_builder builder{std::string{"sample"}};
    builder.add(std::string{"tag"}, type_of<char>());
    builder.add(std::string{"weights"}, array_of(type_of<double>(), 3).value());
    built = builder.finish().value();
  }
  CHECK(built->name() == "struct sample");
  CHECK(built->size() == sizeof(native));
  CHECK(built->field("weights")->offset() == offsetof(native, weights));
  CHECK(built->field("weights")->type->name() == "double[3]");
}

// LeakSanitizer sees that the cycles are freed.
TEST_CASE("structs that point to each other live while any part is held") {
  type_ref held;
  {
    struct_builder tree{"tree"};
    struct_builder forest{"forest"};
    const type_ref to_const_tree = pointer_to(mortise::const_of(tree.type())).value();
    CHECK_FALSE(to_const_tree->element().is_complete());
    forest.add("first", to_const_tree).add("rest", pointer_to(forest.type()).value());
    tree.add("height", type_of<int>()).add("children", forest.finish().value());
    tree.add("visit",
             pointer_to(mortise::function_type(type_of<void>(), {to_const_tree}).value()).value());
    tree.finish().value();
    held = to_const_tree;
  }
  const mortise::ctype& tree = held->element();
  CHECK(tree.is_complete());
  CHECK(tree.size() == 32);
  CHECK(tree.field("children")->type->field("rest")->type->name() == "struct forest *");
  CHECK(tree.field("visit")->type->name() == "void (*)(const struct tree *)");
}

TEST_CASE("a long chain of structs is compared and freed without recursion") {
  const auto chain = [] {
    type_ref last = type_of<int>();
    for (int link = 0; link < 50'000; ++link) {
      last = struct_builder{"link"}.add("previous", pointer_to(last).value()).finish().value();
    }
    return last;
  };
  CHECK(mortise::compatible(chain(), chain()));
}

TEST_CASE("handles are counted from many threads") {
  const type_ref shared = array_of(type_of<int>(), 4).value();
  {
    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (int thread = 0; thread < 4; ++thread) {
      threads.emplace_back([shared] {
        for (int round = 0; round < 2000; ++round) pointer_to(shared).value();
      });
    }
  }
  CHECK(shared->name() == "int[4]");
}

TEST_CASE("a clone has a new name, and is the same type") {
  const type_ref handle = mortise::clone(type_of<unsigned long>(), "handle_t");
  CHECK(handle->name() == "handle_t");
  CHECK(pointer_to(mortise::const_of(handle)).value()->name() == "const handle_t *");
  CHECK(handle->size() == sizeof(unsigned long));
  CHECK(mortise::compatible(handle, type_of<unsigned long>()));
}

TEST_CASE("a struct's fields follow the whole of its base") {
  struct base {
    double weight;
    char tag;
  };
  struct derived {
    base first;
    char extra;
  };
  const type_ref parent = struct_builder{"base"}
                              .add("weight", type_of<double>())
                              .add("tag", type_of<char>())
                              .finish()
                              .value();
  const type_ref built =
      struct_builder{"derived"}.extend(parent).add("extra", type_of<char>()).finish().value();
  CHECK(built->base() == &*parent);
  CHECK(built->size() == sizeof(derived));
  CHECK(built->field("tag")->offset() == offsetof(base, tag));
  CHECK(built->field("extra")->offset() == offsetof(derived, extra));

  CHECK_FAILS(struct_builder{"late"}.add("x", type_of<int>()).extend(parent).finish(), invalid_type,
              "before it has any member");
  CHECK_FAILS(struct_builder{"shadow"}.extend(parent).add("tag", type_of<int>()).finish(),
              invalid_type, "'tag': two members");
}

TEST_CASE("function parameters decay as in C") {
  const type_ref made =
      mortise::function_type(type_of<int>(), {type_of<const char[4]>(), type_of<int(int)>()}, true)
          .value();
  CHECK(mortise::compatible(made, type_of<int(const char[4], int(int), ...)>()));
}

TEST_CASE("an enum keeps its constants") {
  const mortise::enumerator constants[] = {{"low", -1}, {"high", 200}};
  const type_ref level = mortise::enum_type("level", type_of<int>(), constants).value();
  CHECK(level->name() == "enum level");
  CHECK(level->enumerators()[1].name == "high");
  CHECK_FAILS(mortise::enum_type("level", type_of<unsigned char>(), constants), out_of_range,
              "'low'");
  CHECK_FAILS(mortise::enum_type("level", type_of<float>(), constants), invalid_type, "float");
}

TEST_CASE("what C forbids is refused with the reason") {
  const mortise::ctype& integer = type_of<int>();
  const type_ref flexible = mortise::flexible_array_of(integer).value();
  CHECK_FAILS(struct_builder{"s"}.add_bits("b", integer, 33).finish(), invalid_type,
              "struct s, member 'b': a bit-field cannot be wider");
  CHECK_FAILS(struct_builder{"s"}.add_bits("b", type_of<bool>(), 2).finish(), invalid_type,
              "wider");
  CHECK_FAILS(struct_builder{"s"}.add_bits("b", integer, 0).finish(), invalid_type, "width 0");
  CHECK_FAILS(struct_builder{"s"}.add_bits("b", type_of<float>(), 3).finish(), invalid_type,
              "must be an integer");
  CHECK_FAILS(struct_builder{"s"}.add("", integer).finish(), invalid_type, "no name");
  CHECK_FAILS(struct_builder{"s"}.add("v", type_of<void>()).finish(), incomplete_type, "complete");
  CHECK_FAILS(struct_builder{"s"}.add("a", flexible).add("b", integer).finish(), invalid_type,
              "last");
  CHECK_FAILS(struct_builder("s", {.is_union = true}).add("a", flexible).finish(), invalid_type,
              "union");
  CHECK_FAILS(struct_builder("s", {.pack = 3}).finish(), invalid_type, "packing");
  CHECK_FAILS(struct_builder("s", {.alignment = 3}).finish(), invalid_type, "power of two");
  CHECK_FAILS(struct_builder("s", {.target = mortise::target::i686_linux_gnu})
                  .add("l", type_of<long>())
                  .finish(),
              invalid_type, "same target");
  CHECK_FAILS(struct_builder{"s"}
                  .add_bits("a", integer, 3)
                  .add_bits("b", type_of<mortise::big_endian<int>>(), 3)
                  .finish(),
              invalid_type, "share a byte");

  struct_builder itself{"itself"};
  CHECK_FAILS(array_of(itself.type(), 2), incomplete_type, "struct itself");
  CHECK_FAILS(itself.add("inner", itself.type()).finish(), incomplete_type, "'inner'");
  struct_builder twice{"twice"};
  twice.finish().value();
  CHECK_FAILS(twice.add("late", integer).finish(), invalid_type, "already finished");

  CHECK_FAILS(mortise::big_endian_of(type_of<void*>()), invalid_type, "no big-endian form");
  CHECK_FAILS(mortise::big_endian_of(type_of<long double>()), invalid_type, "no big-endian form");
  CHECK_FAILS(mortise::function_type(type_of<int[2]>(), {}), invalid_type, "cannot return");
  CHECK_FAILS(mortise::function_type(integer, {type_of<void>()}), invalid_type, "void");
}

TEST_CASE("limits are refused just past their edge") {
  type_ref nested = type_of<char>();
  for (std::size_t depth = 0; depth < mortise::max_nesting; ++depth)
    nested = pointer_to(nested).value();
  CHECK_FAILS(pointer_to(nested), limit_exceeded, "256");

  std::vector<type_ref> parameters(mortise::max_parameters, type_of<int>());
  CHECK(mortise::function_type(type_of<int>(), parameters).has_value());
  parameters.emplace_back(type_of<int>());
  CHECK_FAILS(mortise::function_type(type_of<int>(), parameters), limit_exceeded, "1024");

  const type_ref huge = array_of(type_of<char>(), std::size_t{1} << 60).value();
  CHECK_FAILS(array_of(huge, 16), limit_exceeded, "overflows");
  CHECK_FAILS(array_of(type_of<int>(), SIZE_MAX), limit_exceeded, "overflows");
  CHECK_FAILS(struct_builder{"s"}.add("a", huge).add("b", huge).finish(), limit_exceeded,
              "overflows");
}

TEST_CASE("sizes, alignments and names stop at their limits") {
  constexpr std::size_t largest = std::size_t{1} << 60;
  CHECK(array_of(type_of<char>(), largest).has_value());
  CHECK_FAILS(array_of(type_of<char>(), largest + 1), limit_exceeded, "overflows");
  const auto aligned = [](std::size_t alignment) {
    return struct_builder{"s", {.alignment = alignment}}.add("x", type_of<int>()).finish();
  };
  CHECK(aligned(1 << 28).has_value());
  CHECK_FAILS(aligned(1 << 29), invalid_type, "align");

  const type_ref wide =
      pointer_to(mortise::function_type(type_of<int>(), std::vector<type_ref>(800, type_of<int>()))
                     .value())
          .value();
  CHECK_FALSE(contains(wide->name(), "etc."));
  type_ref nested = wide;
  for (int level = 0; level < 100; ++level)
    nested = pointer_to(mortise::function_type(type_of<int>(), {wide, nested}).value()).value();
  CHECK(contains(nested->name(), "etc."));
  CHECK(nested->name().size() < 4200);
}

TEST_CASE("each of many fields is found by its name") {
  mortise::struct_builder builder{"wide"};
  for (int index = 0; index < 1000; ++index)
    builder.add("f" + std::to_string(index), mortise::type_of<int>());
  const mortise::type_ref wide = builder.finish().value();
  for (std::size_t index = 0; index < 1000; ++index)
    REQUIRE(wide->field("f" + std::to_string(index))->offset() == index * sizeof(int));
  CHECK(wide->field("f1000") == nullptr);
}
