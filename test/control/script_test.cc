// The same from scripts.
#include <csignal>

#include "test/control/fixture.h"
#include "test/script/support.h"

namespace {

struct with_unruly : with_session {
  with_unruly() {
    REQUIRE(run("import ffi, sys\n"
                "ffi.header('test/control/unruly.h', 'signal.h', 'setjmp.h', 'unistd.h')\n"
                "c = ffi.dlopen(None)\n") == "");
  }
  bool is_as_before() const {
    const mortise::thread_state& thread = scope->thread();
    return thread.is_current() && thread.attach_depth() == 1 && thread.recursion_depth() == 0;
  }
};

}  // namespace

TEST_CASE_FIXTURE(with_unruly, "a script catches a callee's exception") {
  CHECK(run(R"py(
try:
    c.halve(3)
except RuntimeError as failure:
    print(failure, c.halve(8))
)py") == "halve(int): threw an exception: the number is odd 4\n");
}

TEST_CASE_FIXTURE(with_unruly, "C may jump over a script's frames any number of times") {
  REQUIRE(run(R"py(
wrapped = ffi.wrap(c.jump_out)
pointer = ffi.addressof(c, "jump_out")
def descend(way, depth):
    held = [ffi.new("char[100]"), "text" * depth]
    if depth:
        return descend(way, depth - 1)
    if way == 0:
        c.jump_out(held[0], 0)
    if way == 1:
        wrapped(held[0], skipped=0)
    if way == 2:
        pointer(*[held[0], 0])
    if way == 3:
        c.guarded(jumps_two, 0, 0)
    sorted([3, 1, 2], key=lambda item: c.jump_out(None, 0))
jumps_two = ffi.callback("int(int)", lambda way: c.jump_out(None, 1))
handler = ffi.callback("int(int)", lambda way: descend(way, 5))
def jump(way):
    for round in range(600):
        assert c.guarded(handler, way, round % 2 * 20000) == -1
)py") == "");
  for (const char* source : {"jump(0)", "jump(1)", "jump(2)", "jump(3)", "jump(4)"}) {
    INFO(std::string{source});
    CHECK(growth_over(1, [&] { REQUIRE(in.run(source).has_value()); }) < 4096);
    CHECK(is_as_before());
  }
}

TEST_CASE_FIXTURE(with_unruly, "a jump out of a builtin loses and leaks nothing") {
  REQUIRE(run(R"py(
def step(item):
    return c.jump_out(None, 0) if item == "2" else item * 100
kept = ["3", "1", "2"]
def items():
    return map(step, [str(number) for number in range(4)])
handler = ffi.callback("int(int)", lambda unused: action())
def jump():
    for round in range(300):
        assert c.guarded(handler, 0, 0) == -1
)py") == "");
  for (const std::string action :
       {"kept.sort(key=step)", "sorted(map(str, range(4)), key=step)", "list(items())",
        "max(map(str, range(4)), key=step)", "list(filter(step, map(str, range(4))))",
        "list(zip(map(str, range(4)), items()))", "'-'.join(items())", "all(items())",
        "dict.fromkeys(items())", "dict(enumerate(items()))", "0 in items()",
        "bytes(map(len, items()))", "[].extend(items())", "[*items()]"}) {
    INFO(action);
    REQUIRE(run("action = lambda: " + action) == "");
    CHECK(growth_over(1, [&] { REQUIRE(in.run("jump()").has_value()); }) < 4096);
    CHECK(is_as_before());
  }
  CHECK(run("print(kept)") == "['3', '1', '2']\n");
}

TEST_CASE_FIXTURE(with_unruly,
                  "signal handlers still run after one has jumped" * doctest::skip(!has_fibers)) {
  CHECK(run(R"py(
on_alarm = ffi.callback("void(int)", lambda number: c.jump_out(None, 0))
c.signal(c.SIGALRM, on_alarm)
def wait(unused):
    c.kill(c.getpid(), c.SIGALRM)
    for round in range(10000000): pass
    return 0
print([c.guarded(ffi.callback("int(int)", wait), 0, 0) for round in range(3)])
)py") == "[-1, -1, -1]\n");
  std::signal(SIGALRM, SIG_DFL);
  CHECK(is_as_before());
}

TEST_CASE_FIXTURE(with_unruly, "an import that a jump ends leaves no module behind") {
  int attempts = 0;
  const mortise::interpreter owner = scope->thread().interpreter().value();
  const mortise::function jump = bound(jump_out);
  owner
      .set_importer([&](std::string_view name) -> mortise::result<mortise::value> {
        ++attempts;
        owner.modules()->set(name, 1).value();
        return jump(nullptr, 0);
      })
      .value();
  CHECK(run("def load(unused):\n  import half\n"
            "print([c.guarded(ffi.callback('int(int)', load), 0, 0) for _ in 'ab'])") ==
        "[-1, -1]\n");
  CHECK(attempts == 2);
  CHECK(is_as_before());
}

TEST_CASE_FIXTURE(with_unruly, "a function that returns twice is refused") {
  for (const char* name : {"c._setjmp", "c.vfork", "c.__sigsetjmp"})
    CHECK_HAS(run(name), "returns twice");
  CHECK_HAS(run("ffi.cdef('int getpgrp(void) __attribute__((returns_twice));'); c.getpgrp"),
            "returns twice");
  CHECK_FAILS(
      // NOLINTNEXTLINE(bugprone-unsafe-functions): it is never called
      mortise::function::from_address(reinterpret_cast<void*>(&vfork), mortise::type_of<int()>()),
      unsupported, "returns twice");
  CHECK_FAILS(mortise::library::open("c")->function<int()>("vfork"), unsupported, "returns twice");
}

TEST_CASE_FIXTURE(with_unruly,
                  "a script's callbacks may wait on fibers" * doctest::skip(!has_fibers)) {
  CHECK(run(R"py(
def wait(number):
    c.yield_fiber()
    print("fiber", number)
    c.yield_fiber()
    if number == 0:
        raise KeyError(number)
body = ffi.callback("void(int)", lambda number: wait(number))
for round in range(2):
    c.start_fiber(0, body), c.start_fiber(1, body)
    c.resume_fiber(0), c.resume_fiber(1)
    try:
        c.resume_fiber(0)
    except KeyError:
        print("caught", c.resume_fiber(1), sys._getframe().f_back is None)
)py") == repeated("fiber 0\nfiber 1\ncaught 1 True\n", 2));
  CHECK(is_as_before());
}

TEST_CASE_FIXTURE(with_unruly, "each fiber of a script has its own frames, depth and exception" *
                                   doctest::skip(!has_fibers)) {
  CHECK(run(R"py(
def wait(number, depth):
    if depth:
        return wait(number, depth - 1)
    try:
        raise KeyError(number)
    except KeyError:
        sorted([0], key=lambda item: c.yield_fiber())
        raise
def caller(depth):
    return caller(depth - 1) if depth else sys._getframe().f_back.f_code.co_name
body = ffi.callback("void(int)", lambda number: wait(number, 600))
c.start_fiber(0, body), c.start_fiber(1, body)
try:
    1 / 0
except ZeroDivisionError as failure:
    print(failure.__context__, caller(0), caller(600))
for number in 0, 1:
    try:
        c.resume_fiber(number)
    except KeyError as failure:
        print(failure)
)py") == "None <module> caller\n0\n1\n");
  CHECK(is_as_before());
}

TEST_CASE_FIXTURE(with_unruly, "a script's signal handler runs at the next checkpoint" *
                                   doctest::skip(!has_fibers)) {
  CHECK(run(R"py(
seen = []
handler = ffi.callback("void(int)", lambda number: seen.append([number] * 100))
c.signal(c.SIGALRM, handler)
c.ualarm(100, 100)
while len(seen) < 200:
    garbage = [str(index) for index in range(20)]
c.ualarm(0, 0)
print(seen[-1][0])
)py") == std::to_string(SIGALRM) + "\n");
  CHECK_HAS(run("failing = ffi.callback('void(int)', lambda number: 1 / 0)\n"
                "c.signal(c.SIGALRM, failing); c.kill(c.getpid(), c.SIGALRM)\n"
                "while True: pass"),
            "ZeroDivisionError");
  CHECK_HAS(
      run("odd = ffi.callback('int(int)', lambda number: 0)\n"
          "c.signal(c.SIGALRM, ffi.cast('void (*)(int)', odd)); c.kill(c.getpid(), c.SIGALRM)\n"
          "while True: pass"),
      "called as a signal handler");
  std::signal(SIGALRM, SIG_DFL);
}

TEST_CASE_FIXTURE(with_session, "a script decodes a broken PNG and a broken JPEG, and goes on") {
  CHECK(run(read_file("examples/scripts/broken_images.py")) ==
        repeated("PNG: Not a PNG file\nJPEG: Not a JPEG file: starts with 0x6e 0x6f\n", 2));
}
