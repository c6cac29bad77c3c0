// Outputs, names, defaults, converters and checks, on run-time and typed functions.
#include <unistd.h>
#ifndef _WIN32
#include <netdb.h>
#include <netinet/in.h>
#endif

#include <cerrno>
#include <climits>
#include <cmath>
#include <cstdlib>

#include "test/call/fixture.h"
#include "test/support/stack_host.h"

using mortise::cdata;
using mortise::cpointer;
using mortise::direction;
using mortise::library;
using mortise::type_of;
using mortise::value;
using mortise::wrapped_function;
namespace checks = mortise::checks;

#define WRAP(name) wrap(#name, type_of<decltype(::name)>())

namespace {

// Windows' C runtime puts an underscore before the names that are not C's own.
wrapped_function wrap(const std::string& name, const mortise::ctype& type) {
  const library libm = library::open("m").value();
  return wrapped_function{libm.function(libm.symbol(name) ? name : '_' + name, type).value()};
}

wrapped_function wrap_frexp() {
  const auto plain =
      library::open("m").value().function("frexp", type_of<double(double, int*)>()).value();
  return wrapped_function{plain}.with_parameters({{"x"}, {"exponent", direction::out}}).value();
}

}  // namespace

TEST_CASE("outputs come in order, beside the C result") {
  int exponent = 0;
  const auto split = wrap_frexp()(48.0).value();
  CHECK(split.returned.as<double>().value() == std::frexp(48.0, &exponent));
  CHECK(split.outputs.at(0).as<int>().value() == exponent);

  const auto both =
      wrapped_function{mortise::function::from_address(reinterpret_cast<void*>(&sincos),
                                                       type_of<decltype(sincos)>())
                           .value()}
          .with_parameters({{}, {"sin", direction::out}, {"cos", direction::out}})
          .value()(0.0)
          .value();
  CHECK(value::list(both.outputs).to_string() == "[0.0, 1.0]");

  const auto folder =
      WRAP(getcwd)
          .with_parameters({{"buffer", direction::out, {}, 4096}, {"size", direction::fixed, 4096}})
          .value()()
          .value();
  CHECK(folder.returned.as<std::string>().value() == folder.outputs[0].as<std::string>().value());
}

TEST_CASE("outputs past the 32nd are the right ones") {
  std::vector<wrapped_function::parameter> parameters(40, {{}, direction::out});
  const auto type =
      mortise::function_type(type_of<void>(), std::vector<mortise::type_ref>(40, type_of<int*>()))
          .value();
  const auto number_them =
      mortise::runtime_callback::make_raw(type, [](void*, void* const* arguments) {
        for (int index = 0; index < 40; ++index) **static_cast<int**>(arguments[index]) = index;
      }).value();
  const auto function =
      mortise::function::from_pointer(value{number_them}.as<cpointer>().value()).value();
  CHECK(wrapped_function{function}
            .with_parameters(parameters)
            .value()()
            .value()
            .outputs.at(39)
            .as<int>()
            .value() == 39);
}

#ifndef _WIN32
TEST_CASE("an inout starts as its argument, and a default is never shared") {
  const value seed = cdata::make(type_of<unsigned>(), 1).value();
  const auto next = WRAP(rand_r).with_parameters({{"seed", direction::inout, seed}}).value();
  unsigned state = 1;
  const int expected = rand_r(&state);
  for (int round = 0; round < 2; ++round)
    CHECK(next().value().returned.as<int>().value() == expected);
  CHECK(next(1).value().outputs[0].as<unsigned>().value() == state);
  next(seed).value();
  CHECK(seed.as<unsigned>().value() == state);
}
#endif

TEST_CASE("arguments go by position, name or default, and a wrong name is never ignored") {
  const auto sum =
      wrapped_function{BOUND(add)}.with_parameters({{"a"}, {"b", direction::in, 10}}).value();
  using named = std::vector<wrapped_function::named_argument>;
  const std::vector<value> one{1};
  CHECK(sum(1).value().returned.as<int>().value() == 11);
  CHECK(sum.call({}, named{{"b", 2}, {"a", 3}}).value().returned.as<int>().value() == 5);
  CHECK_FAILS(sum(), argument_count, "argument 1 ('a') is missing");
  CHECK_FAILS(sum(1, 2, 3), argument_count, "at most 2");
  CHECK_FAILS(sum.call(one, named{{"a", 2}}), argument_count, "'a' is given twice");
  CHECK_FAILS(wrapped_function{BOUND(add)}.call(one, named{{"b", 2}}), not_found,
              "no argument named 'b'");
  CHECK_FAILS(wrap_frexp().call(one, named{{"exponent", 2}}), not_found, "");
  CHECK_FAILS(sum.with_parameters({{}}), argument_count, "has 2 parameters");
  CHECK_FAILS(sum.with_parameters({{}, {"b", direction::out}}), type_mismatch, "must be a pointer");
  CHECK_FAILS(WRAP(getcwd).with_parameters({{{}, direction::out}, {}}), incomplete_type,
              "needs a length");
}

TEST_CASE("an output or a struct result that points into an argument keeps it alive") {
  const auto parse =
      WRAP(strtol)
          .with_parameters({{}, {"end", direction::out}, {"base", direction::in, 10}})
          .value();
  const auto parsed = parse("42" + std::string(40, '!')).value();
  CHECK(parsed.outputs[0].as<std::string>().value() == std::string(40, '!'));
  CHECK_FAILS(parsed.outputs[0].as<char*>(), type_mismatch, "read-only");
  const auto wide = WRAP(wcstol)
                        .with_parameters({{}, {"end", direction::out}, {}})
                        .value()("7 \u20ac", 10)
                        .value();
  CHECK(wide.outputs[0].as<std::string>().value() == " \u20ac");

  const cdata result = read_as<cdata>(BOUND(name_twice)(std::string(40, 'n')));
  CHECK(read_as<std::string>(result.get("name")).size() == 39);
}

TEST_CASE("converters run on arguments and results, and configure only the new function") {
  const wrapped_function plain{BOUND(add)};
  const auto length = [](const value& text, auto) -> mortise::result<value> {
    const auto letters = text.as<std::string>();
    return letters ? mortise::result<value>{letters->size()} : letters.error();
  };
  const auto converting = plain.with_converter(0, length).value().with_result_converter(
      [](const value& sum, auto) { return sum.to_string(); });
  CHECK(converting("four", 1).value().returned.as<std::string>().value() == "5");
  CHECK_FAILS(converting(4, 1), type_mismatch, "argument 1: expected text");
  CHECK(plain(4, 1).value().returned.as<int>().value() == 5);

  struct descriptor {
    int as_parameter() const { return 4; }
  };
  struct file {
    descriptor as_parameter() const { return {}; }
  };
  CHECK(read_as<int>(BOUND(add)(file{}, 1)) == 5);
}

TEST_CASE("ready-made checks turn a failure into an error with its number") {
  const auto closed = WRAP(close).with_errcheck(checks::negative)(-1);
  CHECK_FAILS(closed, call_failed, "close: returned -1: Bad file desc");
  CHECK(closed.error().number() == EBADF);
  CHECK_FAILS(WRAP(getenv).with_errcheck(checks::null)("NO_SUCH_VARIABLE"), call_failed,
              "returned null");
  const library libc = library::open(is_windows ? "ws2_32" : "c").value();
  using parser = unsigned(const char*);
  const auto parse = libc.function<parser>("inet_addr").value().checked(checks::negative);
  CHECK_FAILS(parse("bad"), call_failed, "returned -1");
  CHECK(parse("254.255.255.255").value() == UINT_MAX - 1);
  const wrapped_function narrow{libc.function("inet_addr", type_of<parser>()).value()};
  CHECK_FAILS(narrow.with_errcheck(checks::negative)("bad"), call_failed, "returned -1");
  const wrapped_function sum{BOUND(add)};
  CHECK(sum.with_errcheck(checks::nonzero)(1, -1).has_value());
  CHECK(sum.with_errcheck(checks::nonzero)(1, 4).error().number() == 5);
  CHECK(sum.with_errcheck(checks::hresult)(1, 0).has_value());
  CHECK_FAILS(sum.with_errcheck(checks::hresult)(static_cast<int>(0x80004005), 0), call_failed,
              "0x80004005");
  CHECK(sum.with_errcheck(checks::last_error)(1, -2).has_value());
  CHECK_FAILS(sum.with_errcheck(checks::last_error)(1, -1), call_failed, "returned 0");
  CHECK_FAILS(sum.with_errcheck(checks::null)(1, 1), type_mismatch, "needs a pointer");
}

#ifndef _WIN32
MORTISE_STRUCT(addrinfo, ai_flags, ai_family, ai_socktype, ai_addr, ai_next);
MORTISE_STRUCT(sockaddr_in, sin_family, sin_port, sin_addr.s_addr);

TEST_CASE("getaddrinfo, with its result adopted") {
  const auto resolve = WRAP(getaddrinfo)
                           .with_parameters({{}, {}, {}, {"found", direction::out}})
                           .value()
                           .with_errcheck(checks::nonzero);
  const cdata hints =
      cdata::make(type_of<addrinfo>(),
                  value::list({AI_NUMERICHOST | AI_NUMERICSERV, AF_INET, SOCK_STREAM}))
          .value();
  const cpointer found = resolve("127.0.0.1", "80", hints)
                             .value()
                             .outputs[0]
                             .as<cpointer>()
                             .value()
                             .adopt(&freeaddrinfo)
                             .value();
  const cdata address =
      read_as<cpointer>(
          mortise::cast(type_of<sockaddr_in*>(), found.contents().value().get("ai_addr").value()))
          .contents()
          .value();
  CHECK(read_as<int>(address.get("sin_port")) == htons(80));
  CHECK(read_as<unsigned>(address.get("sin_addr.s_addr")) == htonl(INADDR_LOOPBACK));
  CHECK(resolve("not a number", "80", hints).error().number() == EAI_NONAME);
}
#endif

TEST_CASE("typed functions have outputs and a checked form") {
  const library libm = library::open("m").value();
  const auto [fraction, exponent] =
      libm.function<double(double, int*)>("frexp").value().with<mortise::out<1>>()(48);
  CHECK(std::ldexp(fraction, exponent) == 48);
  const auto [sine, cosine] =
      mortise::typed_function<decltype(sincos)>{reinterpret_cast<void*>(&sincos), {}}
          .checked()
          .with<mortise::out<1>, mortise::out<2>>()(0)
          .value();
  CHECK(cosine - sine == 1);
#ifndef _WIN32
  unsigned state = 1;
  const int expected = rand_r(&state);
  CHECK(libm.function<decltype(rand_r)>("rand_r").value().with<mortise::inout<0>>()(1U) ==
        std::tuple{expected, state});
#endif

  CHECK(TYPED(fail_with).checked()(EDOM).value() == -1);
  CHECK(mortise::saved_errno() == EDOM);
  CHECK(TYPED(fail_with).checked(checks::negative)(ERANGE).error().number() == ERANGE);
}

TEST_CASE("a second host has outputs and defaults too") {
  machine vm;
  const auto plain = library::open("c")
                         .value()
                         .function<stack_host>("strtol", type_of<decltype(strtol)>())
                         .value();
  const auto parse =
      mortise::basic_wrapped_function<stack_host>{plain}
          .with_parameters(
              {{}, {"end", direction::out}, {"base", direction::in, vm.push(std::int64_t{16})}},
              &vm)
          .value();
  vm.stack.clear();
  const stack_host::value text[] = {vm.push_string("ff" + std::string(30, '!'))};
  const auto parsed = parse.call(text, {}, &vm).value();
  CHECK(vm.at<std::int64_t>(parsed.returned) == 255);
  const machine::pointer end = vm.at<machine::pointer>(parsed.outputs[0]);
  vm.stack.clear();
  CHECK(static_cast<const char*>(end.address) == std::string(30, '!'));
}
