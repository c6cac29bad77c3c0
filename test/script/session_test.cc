// Embedding: sessions, their threads, and what they free.
#include <thread>

#include "test/script/support.h"

using namespace mortise;

TEST_CASE_FIXTURE(with_session, "a host gives a script values and functions, and gets its own") {
  in.set("twice", eval::native("twice", [](int x) { return 2 * x; })).value();
  in.set("sizes", value::list({1, 2})).value();
  CHECK(run("def area(extra): return twice(sum(sizes)) + extra").empty());
  CHECK(read_as<int>(in.evaluate("area(1)")) == 7);
  CHECK(read_as<int>((*eval::runtime::current())(in.get("area").value(), 4)) == 10);
  CHECK_FAILS(in.get("missing"), raised, "AttributeError");
  CHECK_FAILS(in.evaluate("x = 1"), raised, "one expression");
  CHECK_FAILS(script::session::start(), conflict, "mortise.script");
  std::thread{[&] { CHECK_FAILS(in.run("1"), not_attached, "not attached"); }}.join();
}

TEST_CASE_FIXTURE(with_session,
                  "a failure is reported with source lines, and has Python's status") {
  const std::string path = write_file("failing.py", "def f():\r\n\tint('x')\r\nf()\r\n");
  CHECK(in.report(in.run_file(path).error()) == 1);
  CHECK(printed() == "Traceback (most recent call last):\n  File \"" + path +
                         "\", line 3, in <module>\n    f()\n  File \"" + path +
                         "\", line 2, in f\n    int('x')\nValueError: invalid literal for int() "
                         "with base 10: 'x'\n");
  CHECK(in.report(in.run("if é = 1: pass", "typo.py").error()) == 1);
  CHECK(printed() ==
        "  File \"typo.py\", line 1\n    if é = 1: pass\n         ^\nSyntaxError: invalid syntax; "
        "expected ':'\n");
  CHECK_FAILS(in.run_file(scratch_path("absent.py")), raised, "FileNotFoundError");
  CHECK_FAILS(in.run_file(scratch_path(".")), raised,
              is_windows ? "PermissionError" : "IsADirectoryError");
  for (const auto& [given, status] :
       {std::pair{"", 0}, {"None", 0}, {"7", 7}, {"-1", 255}, {"'why'", 1}})
    CHECK(in.report(in.run(std::string{"import sys; sys.exit("} + given + ")").error()) == status);
  CHECK(printed() == "why\n");
}

TEST_CASE_FIXTURE(with_session, "an asynchronous exception ends any endless script") {
  for (const char* endless :
       {"while True: pass", "sum(iter(int, 1))", "1 in iter(int, 1)", "max(range(2**62))"}) {
    std::thread other{[&, id = scope->thread().id()] {
      const attached visit = interp.attach().value();  // This waits for the script to hand over.
      interp.set_async_exception(id, class_value(eval::exception_class::KeyboardInterrupt));
    }};
    CHECK(run(endless) == "KeyboardInterrupt");
    const detached waiting;
    other.join();
  }
}

TEST_CASE_FIXTURE(with_session, "cycles do not pile up") {
  eval::runtime& vm = *eval::runtime::current();
  std::size_t most = 0;
  in.set("note", eval::native("note", [&] { most = std::max(most, vm.container_count()); }))
      .value();
  CHECK(run(R"py(
import ffi
ffi.cdef("struct node { struct node *next; int (*act)(void); };")
freed = [0]
def count(pointer): freed[0] += 1
def tangle(i):
    items = [{}]
    items[0][0] = items.append
    def inner(): return inner
    try: raise KeyError(items)
    except KeyError as e: items.append(e)
    if i % 100 == 0:
        a, b = ffi.new("struct node *"), ffi.new("struct node *")
        a.next, b.next = b, ffi.gc(a, count)
        c = ffi.gc(ffi.new("struct node *"), count)
        c.act = ffi.callback("int(void)", lambda: c.next)
for i in range(50000):
    tangle(i)
    note()
)py")
            .empty());
  CHECK(most < 5000);
  vm.collect();
  CHECK(read_as<int>(in.evaluate("freed[0]")) == 1000);
}

TEST_CASE_FIXTURE(with_session,
                  "closing runs what ffi.gc() still owes, with the builtins in place") {
  CHECK(run(R"py(
import ffi
def last(pointer): print("last", ffi.string(pointer[0]))
holder = ffi.new("const char **", "words")
kept = ffi.gc(holder, last)
)py")
            .empty());
  close();
  CHECK(printed() == "last b'words'\n");
}

TEST_CASE("interpreters with their own locks run scripts side by side") {
  const eval::code shared = script::compile("sum([len(f'{n:x}'.upper()) for n in range(20000)])",
                                            "sum.py", script::source_kind::expression)
                                .value();
  const auto work = [&](int& total) {
    const attached scope = interpreter::create({.has_own_lock = true}).value().attach().value();
    script::session::start().value();
    eval::runtime& vm = *eval::runtime::current();
    total = read_as<int>(vm.run(shared, vm.make_module("sum").value()));
  };
  int totals[2]{};
  std::thread other{work, std::ref(totals[0])};
  work(totals[1]);
  other.join();
  constexpr int expected = 16 + 2 * 240 + 3 * 3840 + 4 * (20000 - 4096);
  CHECK(totals[0] == expected);
  CHECK(totals[1] == expected);
}
