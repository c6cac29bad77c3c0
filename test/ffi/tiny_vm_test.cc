// The example VM, whose collector moves every object.
#include <algorithm>

#include "examples/tiny_vm/vm.h"
#include "test/abi/corpus.h"
#include "test/support/check.h"
#include "test/support/process.h"

using mortise::value;
using tiny::handle;

namespace {

struct with_vm {
  with_vm() { tiny::define_ffi(vm); }

  handle push(tiny::stack& on, const value& given) {
    if (given.kind() != mortise::value_kind::list) {
      const mortise::datum plain = given.inspect();
      if (plain.kind == mortise::value_kind::integer && !plain.is_wide)
        return on.push(plain.integer);
      return plain.kind == mortise::value_kind::real ? on.push(plain.real) : on.push_new(given);
    }
    handle made = on.push_new(tiny::list{});
    for (const value& item : given.items()) {
      const tiny::cell next = *push(on, item);
      tiny::as<tiny::list>(made)->items.push_back(next);
    }
    return made;
  }
  static value pop(handle given) {
    if (const value* const foreign = tiny::as<value>(given)) return *foreign;
    if (const std::string* const text = tiny::as<std::string>(given)) return *text;
    return std::visit(
        [](auto held) {
          if constexpr (std::is_arithmetic_v<decltype(held)>) return value{held};
          return value{};
        },
        *given);
  }
  mortise::result<value> run(const std::string& source) {
    tiny::stack own{vm};
    MORTISE_TRY_LET(last, own.run(source));
    return pop(last);
  }

  tiny::machine vm;
};

}  // namespace

TEST_CASE("its FFI has at most 300 lines") {
  CHECK(std::ranges::count(read_file("examples/tiny_vm/ffi.cc"), '\n') <= 300);
}

TEST_CASE("the tour prints the same when every allocation moves every object") {
  const std::string printed = must_run({"examples/tiny_vm/tiny", "examples/tiny_vm/tour.lisp"});
  CHECK(printed.starts_with(
      "=value (record quot 3 rem 2)\ntrue\n(list 1 2 3)\nfrom another thread\n"));
  CHECK(contains(printed, "abs(int): argument 1: 4294967296 does not fit"));
  CHECK(printed.ends_with("freed\nend\n"));
  CHECK(must_run({"examples/tiny_vm/tiny", "--stress", "examples/tiny_vm/tour.lisp"}) == printed);
}

TEST_CASE_FIXTURE(with_vm, "a string argument stays put while another thread's collector runs") {
  const std::string library = scratch_path("libslow.so");
  must_run({c_compiler, "-shared", "-fPIC", "-o", library, write_file("slow.c", R"(
    #include <pthread.h>
    #include <string.h>
    int same_afterwards(const char *text, void *(*meanwhile)(void *)) {
      pthread_t thread;
      pthread_create(&thread, 0, meanwhile, 0);
      pthread_join(thread, 0);
      return strcmp(text, "a string that is too long to be stored inline") == 0;
    })")});
  CHECK(read_as<int>(run(R"lisp(
    (cdef "int same_afterwards(const char *, void *(*)(void *));")
    ((symbol (load ")lisp" +
                         library + R"lisp(") "same_afterwards")
     "a string that is too long to be stored inline"
     (fn (none) (collect) (list "-------------------------------------------------") (collect))))lisp")) ==
        1);
}

TEST_CASE_FIXTURE(with_vm, "idle fibers use up no depth, and one that recurses gets an error") {
  run("(def idle (fn () (yield 1) 2))").value();
  for (int made = 0; made < 1001; ++made)
    REQUIRE(read_as<int>(run("(def last (fiber idle)) (last)")) == 1);
  CHECK(read_as<int>(run("(collect) (last)")) == 2);
  CHECK_FAILS(run("(def down (fn () (+ 1 (down)))) ((fiber down))"), recursion, "");
  CHECK(mortise::basic_thread_state<tiny::machine::state_host>::current()->recursion_depth() == 0);
}

TEST_CASE_FIXTURE(with_vm, "it passes the corpus") {
  const std::string folder = scratch_path("corpus");
  must_run({"python3", "-B", "test/abi/corpus.py", "--seed", "9", "--types", "150", "--functions",
            "250", "--out", folder, "--cc", "gcc -O0"});
  run("(header \"" + folder + "/corpus.h\") (def lib (load \"" + folder + "/libcorpus.so\"))")
      .value();
  const tally done = corpus{folder}.check_vm(
      [&](const std::string& name, corpus::values arguments, const corpus::handler& called_back) {
        tiny::stack own{vm};
        std::string names;
        for (std::size_t index = 0; index < arguments.size(); ++index) {
          vm.define("a" + std::to_string(index), *push(own, arguments[index]));
          names += " a" + std::to_string(index);
        }
        vm.define("handler",
                  [&](tiny::stack& on, std::span<const handle> given) -> tiny::result<handle> {
                    vm.collect();
                    std::vector<value> got;
                    std::ranges::transform(given, std::back_inserter(got), &pop);
                    return push(on, called_back(got));
                  });
        vm.collect();
        return run("((symbol lib \"" + name + "\")" +
                   (called_back ? " (fn (" + names + ") (handler" + names + "))" : names) + ')');
      });
  MESSAGE(done.right, " calls and callbacks right, ", done.refused, " refused");
  CHECK(done.right > 280);
}
