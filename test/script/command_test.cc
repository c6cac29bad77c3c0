// `mortise run`, the prompt, and the example scripts.
#include <poll.h>
#include <pty.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "test/support/check.h"
#include "test/support/process.h"

namespace {

std::string example(const char* name) {
  return must_run({"./mortise_cli", "run", std::string{"examples/scripts/"} + name});
}

finished_process run_shell(const char* command, const std::string& source) {
  return run({"sh", "-c", command, "sh", write_file("script.py", source)});
}

// `mortise` on a terminal of its own.
class terminal {
 public:
  explicit terminal(const char* script = nullptr) {
    const std::string home = "HOME=" + scratch_path(".");
    winsize size{.ws_row = 24, .ws_col = 200, .ws_xpixel = 0, .ws_ypixel = 0};
    child_ = forkpty(&screen_, nullptr, nullptr, &size);
    if (child_ != 0) return;
    std::signal(SIGINT, SIG_DFL);
    execlp("env", "env", home.c_str(), "TERM=dumb", "./mortise_cli",
           script != nullptr ? "run" : nullptr, script, nullptr);
    _exit(127);
  }
  terminal(const terminal&) = delete;
  ~terminal() { close(screen_); }

  void wait_for(std::string_view text) {
    while (!contains(shown_, text)) REQUIRE_MESSAGE(read_more(), "no '", text, "' in: ", shown_);
    shown_.erase(0, shown_.find(text) + text.size());
  }
  // The editor shows its prompt before it has taken the terminal over.
  void wait_for_prompt(std::string_view prompt = ">>> ") {
    wait_for(prompt);
    for (termios modes{}; tcgetattr(screen_, &modes) == 0 && (modes.c_lflag & ICANON) != 0;)
      usleep(1000);
  }
  void type(std::string_view keys) const {
    REQUIRE(write(screen_, keys.data(), keys.size()) == std::ssize(keys));
  }
  // A signal that comes just before a wait does not end it, so this presses again until it shows.
  void interrupt() {
    for (pollfd output{screen_, POLLIN, 0}; !contains(shown_, "KeyboardInterrupt");) {
      type("\x03");
      while (poll(&output, 1, 1000) == 1 && !contains(shown_, "KeyboardInterrupt"))
        REQUIRE(read_more());
    }
    wait_for("KeyboardInterrupt");
  }
  int status() {
    while (read_more()) {
    }
    int found = 0;
    waitpid(child_, &found, 0);
    return WIFEXITED(found) ? WEXITSTATUS(found) : -WTERMSIG(found);
  }

 private:
  bool read_more() {
    char block[256];
    pollfd output{screen_, POLLIN, 0};
    const ssize_t size = poll(&output, 1, 120'000) == 1 ? read(screen_, block, sizeof block) : 0;
    if (size > 0) shown_.append(block, static_cast<std::size_t>(size));
    return size > 0;
  }

  int screen_ = -1;
  pid_t child_ = 0;
  std::string shown_;
};

}  // namespace

TEST_CASE("the examples do their jobs") {
  CHECK(example("query.py") == "TENON! 2\nDOWEL! 3\n");
  CHECK(example("compress.py") == "same: True\nsmaller: True\n");
  CHECK(example("sort.py") == "[-2, 1, 3, 5, 7, 9]\n");
  CHECK(example("poll.py") == "ready at first: 0\nread: b'knock' True\n");
  CHECK(example("threads.py") == "[(10, 45), (1000, 499500), (1000000, 499999500000)]\n");

  const std::string path = write_file("caf\xe9 \"1\"", "12345");
  struct stat facts{};
  REQUIRE(stat(path.c_str(), &facts) == 0);
  CHECK(must_run({"./mortise_cli", "run", "examples/scripts/file_status.py", path, "absent"}) ==
        path + ": file, 5 bytes, changed at " + std::to_string(facts.st_mtime) +
            "\nabsent: No such file or directory\n");
}

TEST_CASE("options end at the script, and --trace logs to standard error") {
  const finished_process done = run_shell(
      R"(./mortise_cli run --trace "$1" --trace -x)",
      "import ffi, sys\nffi.cdef('int abs(int);')\nprint(ffi.dlopen(None).abs(-2), sys.argv[1:])");
  CHECK(done.output == "2 ['--trace', '-x']\n");
  CHECK(done.errors == "abs(-2) = 2\n");
  CHECK(run({"./mortise_cli", "run"}).status == 2);
  CHECK(run({"./mortise_cli", "run", "--fast", "x.py"}).status == 2);
  CHECK(run({"./mortise_cli", "run", "absent.py"}).status == 2);
  CHECK(contains(must_run({"./mortise_cli", "run", "--help"}), "--trace"));
}

TEST_CASE("scripts and their input can come through pipes, and lost output is an error") {
  CHECK(run_shell(R"(cat "$1" | ./mortise_cli run -)", "print(6 * 7)").output == "42\n");
  const finished_process asked =
      run_shell(R"(echo é | ./mortise_cli run "$1")", "print(ascii(input('? ')))\ninput()");
  CHECK(asked.output == "? '\\xe9'\n");
  CHECK(contains(asked.errors, "EOFError"));
  CHECK(run_shell(R"(./mortise_cli run "$1" >/dev/full)", "print(1)").status == 120);
  CHECK(contains(run_shell(R"(./mortise_cli run "$1" | head -1)", "while True: print(1)").errors,
                 "BrokenPipeError"));
}

TEST_CASE(
    "a callback that fails on C's thread prints its traceback, and one that outlasts the script is "
    "refused") {
  const finished_process done = run_shell(R"(./mortise_cli run "$1")", R"py(
import ffi
ffi.header("pthread.h", "unistd.h")
c = ffi.dlopen("c")
start = ffi.wrap(c.pthread_create, out=[0])
def fails(argument):
    return {}["key"]
def spins(argument):
    while True: c.usleep(10)
failing, spinning = [ffi.callback("void *(void *)", each) for each in (fails, spins)]
start(None, spinning, None)
c.pthread_join(start(None, failing, None)[1], None)
)py");
  CHECK(done.status == 0);
  CHECK(contains(done.errors, "in fails\n    return {}[\"key\"]\nKeyError: 'key'\n"));
}

#ifndef __clang__  // Clang builds with sanitizers, which cannot run under a cap.
TEST_CASE("under a cap on memory, a huge value can be converted, or quoted in an error") {
  const finished_process done = run_shell(R"(ulimit -v 70000; ./mortise_cli run "$1")", R"py(
import ffi, sys
big = "\u00e9" * (16 << 20)
doubled = [1]
for _ in range(40): doubled = [doubled, doubled]
for action in [lambda: int(big), lambda: float(big), lambda: big.encode("ascii"), lambda: {}[big],
               lambda: big.encode("ascii", "backslashreplace"), lambda: [].index(big),
               lambda: big.encode("ascii", "xmlcharrefreplace"), lambda: getattr(sys, big),
               lambda: ffi.cdef(big), lambda: ffi.header(big), lambda: "a".encode(big),
               lambda: ffi.cdef("enum {" + ",".join(["a%d" % i for i in range(200000)]) + "};"),
               lambda: ffi.dlopen(big), lambda: ffi.new("wchar_t[]", big), lambda: repr(doubled),
               lambda: ffi.new("int[2]", doubled), lambda: ffi.new("char[]", [0] * (1 << 20) * 2)]:
    try: action()
    except Exception: print(end="!")
)py");
  CHECK_MESSAGE(done.output == std::string(17, '!'), done.errors.substr(0, 500));
}

TEST_CASE("under a cap on memory, whatever a script makes too large is a MemoryError") {
  const finished_process done = run_shell(R"(ulimit -v 50000; ./mortise_cli run "$1")", R"py(
import ffi
N = 1 << 33
sizes = [lambda: "a" * N, lambda: [0] * N, lambda: bytes(N), lambda: list(range(N)),
         lambda: "a".center(N), lambda: f"{1:2000000000}", lambda: ffi.new("char[]", N),
         lambda: dict(zip(range(N), range(N)))]
copies = [lambda: big + big, lambda: big[::-1], lambda: big.encode(), lambda: repr(big),
          lambda: f"{[big]}", lambda: ascii(big), lambda: str(OSError(1, big))]
def tried(action):
    try: action()
    except MemoryError: return "refused"
print([tried(each) for each in sizes].count("refused"))
big = "x" * (32 << 20)
print([tried(each) for each in copies].count("refused"))
)py");
  CHECK_MESSAGE(done.output == "8\n7\n", done.errors);
}
#endif

TEST_CASE("Ctrl-C raises KeyboardInterrupt, also in a call that waits") {
  for (const char* wait : {"while True: pass", "while True: c.pause()", "input()"}) {
    const std::string script = write_file(
        "waits.py",
        std::string{
            "import ffi\nffi.cdef('int pause(void);')\nc = ffi.dlopen(None)\nprint('ready')\n"} +
            wait);
    terminal waiting{script.c_str()};
    waiting.wait_for("ready");
    waiting.interrupt();
    CHECK(waiting.status() == -SIGINT);
  }
}

TEST_CASE("a fault ends the process, though a script's callback is its handler") {
  const finished_process done = run_shell(R"(exec ./mortise_cli run "$1")", R"py(
import ffi
ffi.header("signal.h", "string.h")
c = ffi.dlopen(None)
handler = ffi.callback("void(int)", print)
c.signal(c.SIGSEGV, handler)
ffi.cast("int *", 16)[0] = 1
)py");
  CHECK(done.status != 0);
  CHECK(contains(done.errors, "cannot handle a fault"));
}

TEST_CASE("a second Ctrl-C ends a script that C does not come back to") {
  // pthread_join() goes on waiting after a signal.
  const std::string script = write_file("stuck.py", R"py(
import ffi
ffi.header("pthread.h")
ffi.cdef("void *pause(void *);")
c = ffi.dlopen(None)
thread = ffi.new("pthread_t *")
c.pthread_create(thread, None, c.pause, None)
while True:
    try:
        print("ready")
        c.pthread_join(thread[0], None)
    except KeyboardInterrupt:
        print("again")
)py");
  terminal stuck{script.c_str()};
  stuck.wait_for("ready");
  stuck.interrupt();
  stuck.wait_for("ended in the middle of a call of C");
  CHECK(stuck.status() == -SIGINT);
}

TEST_CASE("the prompt shows values, reads blocks, survives errors and remembers lines") {
  terminal first;
  for (const auto& [keys, prompt] : {std::pair{"def double(x):\n", ">>> "},
                                     {"  return 2 * x\n", "... "},
                                     {"\n", "... "},
                                     {"double('é')\n", ">>> "}}) {
    first.wait_for_prompt(prompt);
    first.type(keys);
  }
  first.wait_for("'éé'");
  first.wait_for_prompt();
  first.type("_ + 1\n");
  first.wait_for("TypeError");
  first.wait_for_prompt();
  first.type("half typed");
  first.interrupt();
  first.wait_for_prompt();
  first.type("111 * 111\n");
  first.wait_for("12321");
  first.wait_for_prompt();
  first.type("\x04");
  CHECK(first.status() == 0);

  terminal second;
  second.wait_for_prompt();
  second.type("\x10\n");  // Ctrl-P
  second.wait_for("12321");
  second.wait_for_prompt();
  second.type("exit(4)\n");
  CHECK(second.status() == 4);
}

TEST_CASE("through a pipe it has no prompts, and its status tells of an error") {
  const finished_process done =
      run_shell(R"(./mortise_cli <"$1")", "1 + 1\nfor x in 'a':\n  x\n\nnothing\nNone\n(1,\n2)");
  CHECK(done.output == "2\n'a'\n(1, 2)\n");
  CHECK(contains(done.errors, "File \"<stdin-3>\", line 1, in <module>\n    nothing\nNameError"));
  CHECK(done.status == 1);
}
