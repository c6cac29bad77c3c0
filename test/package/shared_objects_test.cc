#include <dlfcn.h>

#include <thread>

#include "test/package/plugin.h"
#include "test/support/check.h"
#include "test/support/memory.h"
#include "test/support/process.h"

using namespace mortise;

namespace {

struct two_plugins {
  static const plugin& offered_by(const library& opened) {
    return *static_cast<const plugin*>(opened.symbol("offered").value());
  }
  library first_library = library::open("test/package/libfirst.so").value();
  library second_library = library::open("test/package/libsecond.so").value();
  const plugin& first = offered_by(first_library);
  const plugin& second = offered_by(second_library);
};

constexpr const char* tree_in_c =
    "struct tree { struct tree* left; unsigned colour : 1, height : 7; double weight; };";

}  // namespace

TEST_CASE_FIXTURE(two_plugins, "each shared object has its own descriptor, and they are one type") {
  REQUIRE(&first.described() != &second.described());
  CHECK(first.compatible(first.described(), second.described()));
  CHECK(second.compatible(first.described(), type_of<tree>()));
  CHECK(second.described().field("height")->bit_offset == 8 * sizeof(tree*) + 1);
}

TEST_CASE_FIXTURE(two_plugins, "data from one shared object is used, and passed to C, by another") {
  const declarations parsed = first.parse(tree_in_c);
  for (const ctype* type : {&first.described(), &parsed.type("struct tree").value()}) {
    const cdata root = first.make_tree(*type);
    CHECK(read_as<int>(second.left_height(root)) == 41);
    second.raise_left(root).value();
    CHECK(read_as<int>(first.left_height(root)) == 42);
  }
  const declarations other = first.parse("struct tree { long left; };");
  CHECK_FAILS(second.left_height(cdata::make(other.type("struct tree").value()).value()),
              type_mismatch, "tree");
}

TEST_CASE_FIXTURE(two_plugins, "a function that one shared object bound is called by another") {
  const function bound = first.bind_left_height();
  for (const plugin* caller : {&second, &first, &second}) {
    CHECK_FAILS(caller->call(bound, 1.5), type_mismatch, "argument 1");
    CHECK(read_as<int>(caller->call(bound, first.make_tree(first.described()))) == 41);
    CHECK(read_as<int>(caller->call(bound, second.make_tree(second.described()))) == 41);
  }
}

TEST_CASE_FIXTURE(two_plugins, "an answer about another copy's type does not go stale") {
  declarations growing = declarations::parse("struct tree;").value();
  const ctype& opaque = growing.type("struct tree").value();
  CHECK(second.compatible(opaque, second.described()));
  growing.add("struct tree { char leaf; };").value();
  CHECK_FALSE(second.compatible(opaque, second.described()));
}

TEST_CASE("a plug-in can be loaded and unloaded more times than there are thread keys") {
  const std::string path = write_file("libcopy.so", read_file("test/package/libfirst.so"));
  const auto load_and_use = [&] {
    const library opened = library::open(path, {.can_unload = true}).value();
    std::thread{[&] { CHECK(two_plugins::offered_by(opened).use_everything()); }}.join();
  };
  // ASan keeps a 32-byte atexit entry of its own for each of a plug-in's dozen or so destructors.
  const std::ptrdiff_t of_sanitizer = MORTISE_DETAIL_HAS_ASAN ? 550 * 12 * 32 : 0;
  CHECK(growth_over(550, load_and_use) < 4096 + of_sanitizer);
  CHECK(dlopen(path.c_str(), RTLD_NOW | RTLD_NOLOAD) == nullptr);
  pthread_key_t key{};
  CHECK(pthread_key_create(&key, nullptr) == 0);
}

TEST_CASE("a type is not taken for that of a plug-in that was unloaded from the same address") {
  const std::string source = write_file("described.cc", R"(
    #include <mortise/types.h>
    struct tree { tree* left; unsigned colour : 1, height : 7; WEIGHT weight; };
    MORTISE_STRUCT(tree, left, weight);
    extern "C" [[gnu::visibility("default")]] const void* described() { return &mortise::type_of<tree*>(); })");
  const function takes_tree =
      function::from_address(reinterpret_cast<void*>(+[](tree*) {}), type_of<void(tree*)>())
          .value();
  const void* addresses[2]{};
  for (const int turn : {0, 1}) {
    const std::string path = scratch_path("libdescribed.so");
    must_run({cxx_compiler, "-std=c++20", "-Iinclude", "-shared", "-fPIC", "-fvisibility=hidden",
              turn == 0 ? "-DWEIGHT=double" : "-DWEIGHT=long", source, "-o", path});
    void* const handle = dlopen(path.c_str(), RTLD_NOW);
    addresses[turn] = reinterpret_cast<const void* (*)()>(dlsym(handle, "described"))();
    const value pointer = value::pointer(*static_cast<const ctype*>(addresses[turn]), 0).value();
    for (int round = 0; round < 2; ++round) CHECK(takes_tree(pointer).has_value() == (turn == 0));
    dlclose(handle);
  }
  WARN(addresses[0] == addresses[1]);
}
