#include <mortise/state.h>

#include <algorithm>
#include <sstream>
#include <string>

#include "test/support/check.h"
#include "test/support/process.h"

using namespace mortise;

namespace {

struct with_codecs {
  const interpreter interp = interpreter::create().value();
  const attached scope = interp.attach().value();
  const codec_registry codecs = interp.codecs().value();
};

std::string from_hex(const std::string& digits) {
  std::string bytes;
  for (std::size_t at = 1; at < digits.size(); at += 2)
    bytes += static_cast<char>(std::stoi(digits.substr(at, 2), nullptr, 16));
  return bytes;
}

// Prints: direction, encoding, handler, input, and the output or the position of the fault.
constexpr const char* oracle = R"(
import random
random.seed(1)
units = [0, 0x41, 0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc1, 0xc2, 0xdf, 0xe0, 0xe1, 0xed, 0xf0, 0xf4, 0xf5, 0xff]
letters = units + [0x100, 0x7ff, 0x800, 0xd7ff, 0xd800, 0xdc7f, 0xdc80, 0xdcff, 0xdfff, 0xffff, 0x10000, 0x10ffff]
def utf8(text): return text.encode("utf-8", "surrogatepass")
for _ in range(20000):
    encoding = random.choice(["utf-8", "ascii", "latin-1", "UTF8", "ISO 8859-1", "US-ASCII"])
    handler = random.choice(["strict", "ignore", "replace", "backslashreplace", "surrogateescape"])
    size = random.randrange(7)
    data = bytes(random.choices(units, k=size))
    try: out = "x" + utf8(data.decode(encoding, handler)).hex()
    except UnicodeError as fault: out = fault.start
    print("decode", encoding.replace(" ", "~"), handler, "x" + data.hex(), out)
    handler = random.choice([handler, "xmlcharrefreplace"])
    text = "".join(map(chr, random.choices(letters, k=size)))
    try: out = "x" + text.encode(encoding, handler).hex()
    except UnicodeError as fault: out = len(utf8(text[:fault.start]))
    print("encode", encoding.replace(" ", "~"), handler, "x" + utf8(text).hex(), out)
)";

codec reversing() {
  const auto reverse = [](std::string_view input, codec_error_handler&) {
    return std::string{input.rbegin(), input.rend()};
  };
  return {"reverse", reverse, reverse};
}

}  // namespace

TEST_CASE_FIXTURE(with_codecs, "the built-in codecs and handlers agree with CPython") {
  std::istringstream lines{must_run({"python3", "-c", oracle})};
  int count = 0;
  for (std::string way, encoding, handler, input, expected;
       lines >> way >> encoding >> handler >> input >> expected; ++count) {
    const result<std::string> got = way == "encode"
                                        ? codecs.encode(from_hex(input), encoding, handler)
                                        : codecs.decode(from_hex(input), encoding, handler);
    const bool agrees = expected[0] == 'x' ? got && *got == from_hex(expected)
                                           : !got && got.error().code() == errc::invalid_text &&
                                                 got.error().number() == std::stoi(expected);
    REQUIRE_MESSAGE(agrees, way, ' ', encoding, ' ', handler, ' ', input, " should give ",
                    expected);
  }
  CHECK(count == 40000);
}

TEST_CASE_FIXTURE(with_codecs, "a failure says what and where") {
  CHECK_FAILS(codecs.encode("caf\xc3\xa9", "ascii"), invalid_text,
              "ascii cannot encode \\xe9 at byte 3");
  CHECK_FAILS(codecs.encode("a\xff", "utf-8", "ignore"), invalid_argument, "not UTF-8 at byte 1");
  CHECK_FAILS(codecs.decode("a", "klingon"), not_found, "'klingon'");
  CHECK_FAILS(codecs.decode("a", ""), not_found, "no encoding");
  CHECK_FAILS(codecs.decode("a", "ascii", "shrug"), not_found, "'shrug'");
  const detached away;
  CHECK_FAILS(codecs.decode("a", "ascii"), not_attached, "not attached");
}

TEST_CASE_FIXTURE(with_codecs, "search functions are asked in order, and only hits are cached") {
  std::string asked;
  const auto searcher = [&](char label, bool knows) {
    return codecs
        .add_search([&asked, label, knows](std::string_view name) -> std::optional<codec> {
          asked += label;
          if (knows && name == "my_enc_x") return reversing();
          return std::nullopt;
        })
        .value();
  };
  const auto first = searcher('a', false);
  searcher('b', true);
  searcher('c', true);
  CHECK(codecs.encode("abc", "My Enc-X").value() == "cba");
  CHECK(codecs.lookup(" my--enc_x ")->name() == "reverse");
  CHECK(asked == "ab");
  CHECK_FALSE(codecs.lookup("other"));
  CHECK_FALSE(codecs.lookup("other"));
  CHECK(asked == "ababcabc");

  asked.clear();
  codecs.remove_search(first).value();
  CHECK_FAILS(codecs.remove_search(first), not_found, "no search function");
  CHECK(codecs.lookup("my_enc_x"));
  CHECK(asked == "b");

  const interpreter other = interpreter::create().value();
  const attached inner = other.attach().value();
  CHECK_FALSE(other.codecs()->lookup("my_enc_x"));
}

TEST_CASE_FIXTURE(with_codecs,
                  "a handler of the host's own repairs, and cannot make a codec loop") {
  const auto set = [&](const char* replacement, std::ptrdiff_t shift) {
    codecs
        .set_error_handler("own",
                           [=](const codec_fault& fault) {
                             return codec_repair{replacement,
                                                 fault.end + static_cast<std::size_t>(shift)};
                           })
        .value();
  };
  set("<>", 1);
  CHECK(codecs.decode("a\x80zb", "ascii", "own").value() == "a<>b");
  CHECK_FAILS(codecs.decode("a\x80", "ascii", "own"), out_of_range, "must resume");
  set("", -1);
  CHECK_FAILS(codecs.decode("a\x80", "ascii", "own"), out_of_range, "must resume");
  set("\xc3\xa9", 0);
  CHECK(codecs.encode("\xe2\x82\xac", "latin-1", "own").value() == "\xe9");
  CHECK_FAILS(codecs.encode("\xe2\x82\xac", "ascii", "own"), invalid_text, "\\u20ac");
}
