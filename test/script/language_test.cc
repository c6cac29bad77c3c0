// Where CPython cannot be the oracle: what is refused, the limits, and the deliberate differences.
#include <pthread.h>

#include "test/script/support.h"

using namespace mortise::script;

TEST_CASE_FIXTURE(with_session, "syntax outside the subset is named, and nothing runs") {
  const std::pair<const char*, const char*> cases[] = {
      {"class A: pass", "class"},
      {"with a as b: pass", "'with'"},
      {"def f(): yield 1", "generator"},
      {"def f(): x = yield", "generator"},
      {"sum(x for x in y)", "generator expression"},
      {"(x for x in y)", "generator expression"},
      {"async def f(): pass", "async"},
      {"def f(): await x", "await"},
      {"[x async for x in y]", "async"},
      {"{1, 2}", "set"},
      {"{x for x in y}", "set"},
      {"{**a}", "**"},
      {"f(**a)", "**keywords"},
      {"def f(**a): pass", "**keywords"},
      {"def f(a, /): pass", "positional-only"},
      {"def f[T](): pass", "type parameters"},
      {"@d\ndef f(): pass", "decorator"},
      {"a @ b", "'@'"},
      {"if (n := 1): pass", ":="},
      {"match x:\n  case 1: pass", "'match'"},
      {"type T = int", "'type'"},
      {"try: pass\nexcept* A: pass", "except*"},
      {"import a.b", "package"},
      {"from . import a", "relative"},
      {"from a import *", "import *"},
      {"x = 1j", "complex"},
      {"x = ...", "Ellipsis"},
      {"t'{x}'", "t-string"},
      {"'\\N{DASH}'", "\\N"},
      {"\u00b5 = 1", "U+00B5"},
      {"e\u0301 = 1", "U+0301"},
  };
  for (const auto& [source, construct] : cases) {
    const std::string outcome = run(std::string{"print('ran')\n"} + source);
    CHECK_HAS(outcome, construct);
    CHECK(outcome.starts_with("UnsupportedError"));
  }
  CHECK(run("match = type = 2; print(match * type)") == "4\n");
}

TEST_CASE_FIXTURE(with_session, "what CPython has and we lack cannot be caught, and is named") {
  const std::pair<const char*, const char*> cases[] = {
      {"set()", "'set'"},
      {"open('f')", "'open'"},
      {"import os", "'os'"},
      {"import sys; sys.path", "sys.path"},
      {"import sys; sys.stdout = 1", "sys.stdout"},
      {"hasattr('', 'translate')", "'translate'"},
      {"[].__len__", "'__len__'"},
      {"(lambda: 1).count = 0", "attribute of a function"},
      {"{}.keys() & {}.keys()", "set"},
      {"{}.keys() == {}.keys()", "set"},
      {"(-8) ** 0.5", "complex"},
      {"'a'.encode('utf-16')", "utf-16"},
      {"type('A', (), {})", "class"},
      {"int | None", "union"},
      {"list[int]", "subscript"},
      {"sorted([1.0, float('nan')])", "NaN"},
  };
  for (const auto& [source, construct] : cases) {
    const std::string outcome =
        run(std::string{"try: "} + source + "\nexcept BaseException: print('caught')");
    CHECK_HAS(outcome, construct);
    CHECK(outcome.starts_with("UnsupportedError"));
  }
}

TEST_CASE_FIXTURE(with_session, "a mistake in the source has its class, cause and line") {
  const std::pair<std::string_view, const char*> cases[] = {
      {"x = (1,\n2", "SyntaxError: '(' was never closed (<string>, line 1)"},
      {"\nx = 'a", "unterminated string literal (<string>, line 2)"},
      {"if x:\npass", "IndentationError: expected an indented block"},
      {" x", "IndentationError: unexpected indent"},
      {"if x:\n    a\n  b", "IndentationError: unindent does not match"},
      {"if x:\n\ta\n        b", "TabError"},
      {"x = \u201ca\u201d", "invalid character '\u201c' (U+201C)"},
      {"x =\u00a01", "invalid non-printable character U+00A0"},
      {"x = 1\ny = '\xe9'", "not UTF-8, and declares no other encoding (<string>, line 2)"},
      {{"x\0", 2}, "null bytes"},
      {"\xff\xfex", "UTF-16"},
      {"017", "leading zeros"},
      {"1 = x", "cannot assign to a literal"},
      {"f(a=1, a=2)", "repeated"},
      {"return", "outside function"},
      {"while x:\n def f(): break", "outside loop"},
      {"def f():\n x = 1\n global x", "before its global"},
      {"def f(): nonlocal x", "no binding"},
      {"def f():\n global x\n x: int = 1", "annotated"},
      {"f'{x'", "SyntaxError"},
      {"f'{}'", "SyntaxError"},
      {"print 'x'", "invalid syntax"},
  };
  for (const auto& [source, words] : cases) CHECK_HAS(run(source), words);
}

TEST_CASE_FIXTURE(with_session, "integers span -2^63 to 2^64 - 1") {
  CHECK(run("print(0xffffffffffffffff, -2**63, 2**63 + (2**63 - 1))") ==
        "18446744073709551615 -9223372036854775808 18446744073709551615\n");
  for (const char* beyond :
       {"2**64", "18446744073709551616", "-9223372036854775809", "int('9' * 20)", "int(1e30)",
        "abs(-2**63) * 2", "int.from_bytes(b'1' * 9)"})
    CHECK(run(std::string{"try: "} + beyond + "\nexcept OverflowError: print('beyond')") ==
          "beyond\n");
}

TEST_CASE_FIXTURE(with_session, "nesting is accepted up to 200, and refused beyond") {
  const std::pair<const char*, const char*> forms[] = {
      {"(", ")"},       {"[", "]"},           {"abs(", ")"}, {"-", ""},     {"not ", ""},
      {"lambda: ", ""}, {"1 if 1 else ", ""}, {"1**", ""},   {"{1: ", "}"}, {"f'{", "}'"}};
  for (const auto& form : forms) {
    INFO(std::string{form.first});
    const auto nested = [&](std::size_t depth) {
      return repeated(form.first, depth) + "1" + repeated(form.second, depth);
    };
    CHECK(run(nested(max_source_nesting)).empty());
    CHECK_HAS(run(nested(max_source_nesting + 1)), "200");
    CHECK_HAS(run(nested(100'000)), "200");
  }
  CHECK_HAS(run("x" + repeated(".a", 100'000)), "200");
}

TEST_CASE_FIXTURE(with_session, "what is long but flat has no such limit") {
  CHECK(run("print(0" + repeated(" + 1", 70'000) + ")") == "70000\n");
  CHECK(run("x = 1\nprint(len([" + repeated("x,", 70'000) + "]), len(f'" + repeated("{x}", 70'000) +
            "'))") == "70000 70000\n");
  CHECK(run("if 0: pass\n" + repeated("elif not x: pass\n", 5000) + "else: print('last')") ==
        "last\n");
  CHECK_HAS(run("print(" + repeated("x,", 70'000) + ")"), "at most 65536");
  CHECK_HAS(run(std::string(max_source_size + 1, ' ')), "longer than 16 MiB");
}

TEST_CASE_FIXTURE(with_session, "finally blocks cannot multiply the code without end") {
  std::string source = "def f(x):\n";
  for (std::size_t depth = 1; depth < 20; ++depth) {
    const std::string indent(depth, ' ');
    source.append(indent + "try:\n").append(repeated(indent + " if x: return\n", 9));
    source.append(indent + "finally:\n");
  }
  CHECK_HAS(run(source + std::string(20, ' ') + "pass"), "too much code");
}

TEST_CASE_FIXTURE(with_session, "each limit on source is where the manual puts it") {
  const auto nested = [](const std::string& head, std::size_t depth) {
    std::string source;
    for (std::size_t level = 0; level < depth; ++level) source += std::string(level, ' ') + head;
    return source + std::string(depth, ' ') + "pass\n";
  };
  CHECK(run(nested("if 1:\n", 99)).empty());
  CHECK_HAS(run(nested("if 1:\n", 100)), "IndentationError");
  CHECK(run(nested("for x in [1]:\n", 21)).empty());
  CHECK_HAS(run(nested("for x in [1]:\n", 22)), "SyntaxError");
  CHECK(run("f'{1:{1:{1}}}'").empty());
  CHECK_HAS(run("f'{1:{1:{1:{1}}}}'"), "SyntaxError");
  CHECK(run("print(len(format(1.0, '.1048576f')), len(format(1, '01048576,')))") ==
        "1048578 1048577\n");
  CHECK_HAS(run("format(1.0, '.1048577f')"), "UnsupportedError");
  CHECK_HAS(run("format(1, '01048577,')"), "UnsupportedError");
  CHECK_HAS(run(repeated("x\n", max_source_tokens / 2 + 1)), "more than 4194304 tokens");
}

TEST_CASE_FIXTURE(with_session, "shared parts print alike, unless a cycle goes through them") {
  CHECK(run(R"py(
part = ["x" * 5000]
text = "['" + "x" * 5000 + "']"
print(repr([part, (part,)]) == "[" + text + ", (" + text + ",)]")
a, b = [part], [part]
a.append(b); b.append(a)
print(repr([a, b]).replace(text, "p"))
)py") == "True\n[[p, [p, [...]]], [p, [p, [...]]]]\n");
}

TEST_CASE("a thread with a small stack refuses source that it cannot hold") {
  std::string message;
  on_stack_of(96 << 10, [&] {
    const auto made = compile(repeated("(", 200) + "1" + repeated(")", 200), "deep.py");
    message = made ? "compiled" : made.error().message();
  });
  CHECK((message == "compiled" || message.starts_with("RecursionError")));
}

TEST_CASE_FIXTURE(with_session,
                  "deep data is printed, compared and freed without overflowing the stack") {
  CHECK(run(R"py(
def deep(wrap):
    made = ()
    for _ in range(300000): made = wrap(made)
    return made
a, b = deep(lambda x: [x]), deep(lambda x: [x])
for use in [lambda: repr(a), lambda: a == b, lambda: sorted([a, b]),
            lambda: {deep(lambda x: (x,)): 1}, lambda: str(deep(lambda x: {1: x}.values())),
            lambda: list(deep(lambda x: map(abs, x))), lambda: str(deep(KeyError)),
            lambda: isinstance(1, deep(lambda x: (x,)))]:
    try: use()
    except RecursionError: print(end="!")
del a, b
deep(lambda x: lambda: x)
)py") == "!!!!!!!!");
}

TEST_CASE_FIXTURE(with_session, "a size that cannot be had is a MemoryError") {
  for (const char* huge :
       {"'a' * 2**60", "[0] * 2**58", "bytes(2**60)", "'a'.center(2**60)", "f'{1:{2**59}}'",
        "list(range(2**58))", "(1).to_bytes(2**60)", "import ffi; ffi.new('char[]', 2**60)"})
    CHECK_HAS(run(huge), "MemoryError");
}

TEST_CASE("a prompt reads on until a statement is whole") {
  for (const char* open : {"if x:\n", "def f():\n  pass\n", "x = (1,\n", "'''a\n", "x = \\\n",
                           "while x: y\n", "f'{\n"})
    CHECK_MESSAGE(is_unfinished(open), open);
  for (const char* whole :
       {"\n", "x\n", "if x:\n  y\n\n", "x = (1,\n2)\n", "'a\n", "1 +\n", "for x in y:\n  z\n  \n"})
    CHECK_MESSAGE(!is_unfinished(whole), whole);
}
