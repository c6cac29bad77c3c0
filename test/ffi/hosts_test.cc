// The optional parts of the host interface, through basic_ffi. The C library gives the answers.
#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <ctime>
#include <thread>

#include "test/ffi/object_host.h"
#include "test/support/check.h"

using mortise::value;

namespace {

struct with_ffi {
  with_ffi() {
    ffi->set_attachment(*loop, loop);
    ffi->declare(R"(
      struct tm { int sec, min, hour, mday, mon, year, wday, yday, isdst; long offset; const char *zone; };
      struct mixed { int tag; union { int whole; unsigned char bytes[4]; }; char name[4]; };
      struct holder { void *data; const char *text; };
      size_t strlen(const char *); char *strchr(const char *, int); long timegm(struct tm *);
      int memcmp(const uint16_t *, const void *, size_t); void *memset(void *, int, size_t);
      int pipe(int[2]); int close(int); int open(const char *, int, ...); double frexp(double, int *);
      long strtol(const char *, char **, int); long wcstol(const wchar_t *, wchar_t **, int);
      struct cell { int x, y; const char *name; };
      void swap_bytes(const void *, struct cell *, long) asm("swab");
      int snprintf(char *, size_t, const char *, ...);
      void qsort(int *, size_t, size_t, int (*)(const int *, const int *));)")
        .value();
  }
  with_ffi(const with_ffi&) = delete;
  ~with_ffi() {
    loop->close();
    ffi.reset();
    loop->release();
  }

  mortise::basic_function<object_host> bound(std::string_view name) {
    return ffi->function(libc, name).value();
  }
  mortise::result<js> call(std::string_view name, std::initializer_list<js> arguments) {
    return loop->call([&] { return bound(name).call(arguments, loop); });
  }
  js make(std::string_view type, const js& initial = {}) {
    return ffi->make(ffi->type(type).value(), initial ? &initial : nullptr, loop).value();
  }
  std::string string_at(const mortise::result<js>& pointer) {
    return c_value<std::string>(ffi->string(pointer.value(), SIZE_MAX, loop));
  }

  event_loop* loop = new event_loop;
  std::optional<mortise::basic_ffi<object_host>> ffi{std::in_place};
  const mortise::library libc = mortise::library::open("c").value();
};

js text(std::u16string letters) { return make_js(std::move(letters)); }
js& field(const js& object, const char* name) {
  return std::get<node::object>(object->held).at(name);
}
js& item(const js& array, std::size_t index) {
  return std::get<node::array>(array->held).at(index);
}
node::buffer& bytes_of(const js& buffer) { return std::get<node::buffer>(buffer->held); }

}  // namespace

TEST_CASE_FIXTURE(with_ffi,
                  "a conversion knows the wanted type, has scratch memory, and may fail") {
  for (const std::size_t length : {0, 5, 1023, 1024, 100'000})
    CHECK(c_value<std::size_t>(call("strlen", {text(std::u16string(length, u'x'))})) == length);
  const js units = make_js(node::buffer{0xac, 0x20, 0, 0});
  CHECK(c_value<int>(call("memcmp", {text(u"€"), units, number(4)})) == 0);
  CHECK_FAILS(call("strlen", {text(u"€")}), invalid_text, "argument 1: not ASCII");
  CHECK_FAILS(call("close", {number(0.5)}), type_mismatch, "argument 1");
}

TEST_CASE_FIXTURE(with_ffi,
                  "scratch memory lasts as long as a result or a store that points into it") {
  const js found = call("strchr", {text(u"key=value"), number('=')}).value();
  const js holder = make("struct holder", make_js(node::object{{"text", text(u"stored")}}));
  call("strlen", {text(u"something else altogether")}).value();
  CHECK(string_at(found) == "=value");
  CHECK(string_at(ffi->get(holder, "text", loop)) == "stored");
}

TEST_CASE_FIXTURE(with_ffi,
                  "a host's buffer passes for a pointer, with its bounds, and is kept by a pin") {
  js buffer = make_js(node::buffer(4));
  js start = call("memset", {buffer, number(7), number(3)}).value();
  CHECK(bytes_of(buffer) == node::buffer{7, 7, 7, 0});
  CHECK_FAILS(ffi->fill(buffer, 5, 0, loop), out_of_range, "does not reach");
  CHECK_FAILS(ffi->fill(start, 5, 0, loop), out_of_range, "does not reach");
  CHECK_FAILS(call("timegm", {buffer}), out_of_range, "argument 1");
  CHECK_FAILS(call("pipe", {buffer}), out_of_range, "argument 1");

  const js holder = make("struct holder");
  ffi->set(holder, "data", buffer, loop).value();
  const std::weak_ptr<node> watched = std::exchange(buffer, {});
  start = {};
  CHECK_FALSE(watched.expired());
  ffi->set(holder, "data", make_js(value{}), loop).value();
  CHECK(watched.expired());
}

TEST_CASE_FIXTURE(with_ffi, "an object or a list passes for a pointer, and gets C's writes") {
  std::tm expected{};
  expected.tm_mday = 32;
  expected.tm_year = 70;
  const std::time_t seconds = timegm(&expected);
  const js date =
      make_js(node::object{{"mday", number(32)}, {"year", number(70)}, {"other", text(u"")}});
  CHECK(c_value<long>(call("timegm", {date})) == seconds);
  CHECK(c_value<int>(field(date, "mon")) == expected.tm_mon);
  CHECK(c_value<int>(field(date, "wday")) == expected.tm_wday);

  const js exponent = make_js(node::array{number(0)});
  CHECK(c_value<double>(call("frexp", {number(48), exponent})) == 0.75);
  CHECK(c_value<int>(item(exponent, 0)) == 6);
  CHECK_FAILS(call("pipe", {exponent}), out_of_range, "argument 1");
  CHECK_FAILS(call("frexp", {number(48), make_js(node::array{})}), out_of_range, "argument 2");
}

TEST_CASE_FIXTURE(with_ffi, "an output that points into a copy of an argument keeps the copy") {
  for (const std::u16string& tail : {std::u16string{u"abc"}, std::u16string(5000, u'x')}) {
    const js list = make_js(node::array{make_js(value{})});
    const js array = make("char *[1]");
    CHECK(c_value<long>(call("strtol", {text(u"12" + tail), list, number(10)})) == 12);
    CHECK(c_value<long>(call("strtol", {text(u"34" + tail), array, number(10)})) == 34);
    call("strtol", {text(u"56" + std::u16string(tail.size(), u'?')), make_js(value{}), number(10)})
        .value();
    CHECK(string_at(item(list, 0)) == std::string(tail.begin(), tail.end()));
    CHECK(string_at(ffi->get(array, 0, loop)) == std::string(tail.begin(), tail.end()));
  }

  const js list = make_js(node::array{make_js(value{})});
  call("strtol", {make("char[8]", text(u"7 data")), list, number(10)}).value();
  CHECK(string_at(item(list, 0)) == " data");

  const js wide_end = make("wchar_t *[1]");
  call("wcstol", {make_js(value{"8 wide"}), wide_end, number(10)}).value();
  CHECK(string_at(ffi->get(wide_end, 0, loop)) == " wide");

  const js arguments[] = {text(u"9 later"), list, number(10)};
  auto pending =
      mortise::basic_pending_call<object_host>::convert(bound("strtol"), arguments, loop).value();
  pending.run();
  CHECK(c_value<long>(pending.finish(loop)) == 9);
  CHECK(string_at(item(list, 0)) == " later");
}

TEST_CASE_FIXTURE(with_ffi, "only what C has changed is copied back, and into the same objects") {
  const js name = text(u"kept");
  const js first = make_js(node::object{{"x", number(1)}, {"name", name}, {"extra", number(5)}});
  const js cells = make_js(node::array{first, make_js(node::object{{"y", number(2)}})});
  const js second = item(cells, 1);
  call("swap_bytes", {make_js(node::buffer{0, 9, 0, 0}), cells, number(4)}).value();
  CHECK(item(cells, 0) == first);
  CHECK(item(cells, 1) == second);
  CHECK(c_value<int>(field(first, "x")) == 9);
  CHECK(c_value<int>(field(first, "y")) == 0);
  CHECK(c_value<double>(field(first, "extra")) == 5);
  CHECK(field(first, "name") == name);
  CHECK_FAILS(ffi->make(ffi->type("int[2]").value(), &first, loop), type_mismatch, "a list");
}

TEST_CASE_FIXTURE(with_ffi, "a buffer of a number's type is an array of such numbers") {
  const js numbers = make_js(node::integers{5, 6});
  const js pointer = ffi->cast(ffi->type("int *").value(), numbers, loop).value();
  CHECK(c_value<int>(ffi->get(pointer, 1, loop)) == 6);
  CHECK(c_value<int>(ffi->get(numbers, 1, loop)) == 6);
  CHECK(c_value<int>(ffi->get(ffi->add(numbers, 1, loop).value(), 0, loop)) == 6);
  CHECK_FAILS(ffi->get(numbers, 2, loop), out_of_range, "index 2");
  call("frexp", {number(8), numbers}).value();
  CHECK(c_value<int>(ffi->get(numbers, 0, loop)) == 4);
}

TEST_CASE_FIXTURE(with_ffi, "the ready-made functions take strings that need converting") {
  const auto run = [&](std::string_view name, std::initializer_list<js> arguments) {
    using functions = mortise::ffi_functions<object_host>;
    const functions::entry* found = nullptr;
    functions::for_each([&](const functions::entry& each) {
      if (each.name == name) found = &each;
    });
    return (*found)(*ffi, arguments, loop);
  };
  run("cdef", {text(u"struct point { int x, y; };")}).value();
  const js point = run("new", {text(u"struct point"), number(3), number(4)}).value();
  CHECK(c_value<int>(run("get", {point, text(u"y")})) == 4);

  int runs = 0;
  const js count = make_js(node::function{[&](std::span<const js>) { return number(++runs); }});
  js guarded = run("gc", {point, count}).value();
  run("gc", {guarded, make_js(value{})}).value();
  guarded = {};
  loop->run_disposals();
  CHECK(runs == 0);
}

TEST_CASE_FIXTURE(with_ffi, "a struct with a union becomes an object, and the same struct again") {
  const js first = make(
      "struct mixed", make_js(node::object{{"whole", number(0x01020304)}, {"name", text(u"ab")}}));
  const js object = ffi->to_object(first, loop).value();
  CHECK(c_value<int>(item(field(object, "bytes"), 0)) == 4);
  CHECK(c_value<std::string>(ffi->bytes(make("struct mixed", object), 12, loop)) ==
        c_value<std::string>(ffi->bytes(first, 12, loop)));
  field(object, "whole") = number(5);
  CHECK_FAILS(ffi->assign(first, object, loop), invalid_argument, "disagree");
}

TEST_CASE_FIXTURE(with_ffi, "one cache serves a name in any type") {
  mortise::field_cache cache;
  const js a = make("struct { int x, y; }", make_js(node::array{number(1), number(2)}));
  const js b = make("struct { int y; }", make_js(node::array{number(3)}));
  for (int round = 0; round < 2; ++round) {
    CHECK(c_value<int>(ffi->get(a, {"y", cache}, loop)) == 2);
    CHECK(c_value<int>(ffi->get(b, {"y", cache}, loop)) == 3);
    CHECK_FAILS(ffi->get(make("struct tm"), {"y", cache}, loop), not_found, "'y'");
  }
}

TEST_CASE_FIXTURE(with_ffi,
                  "a call is converted here, runs on another thread, and is finished here") {
  using pending = mortise::basic_pending_call<object_host>;
  const auto off_thread = [&](std::string_view name,
                              std::vector<js> arguments) -> mortise::result<js> {
    MORTISE_TRY_LET(work, pending::convert(bound(name), arguments, loop));
    arguments.clear();
    std::thread{[&] { work.run(); }}.join();
    return work.finish(loop);
  };
  mortise::set_saved_errno(0);
  CHECK(c_value<int>(off_thread("open", {text(u"/no/such/file"), number(O_RDONLY)})) == -1);
  CHECK(mortise::saved_errno() == ENOENT);
  CHECK(string_at(off_thread("strchr", {text(u"a=b"), number('=')})) == "=b");

  const js exponent = make_js(node::array{number(0)});
  off_thread("frexp", {number(48), exponent}).value();
  CHECK(c_value<int>(item(exponent, 0)) == 6);
  const js line = make_js(node::buffer(8));
  off_thread("snprintf", {line, number(8), make_js(value{"%d%s"}), make_js(value{4}), text(u"x")})
      .value();
  CHECK(string_at(ffi->cast(mortise::type_of<char*>(), line, loop)) == "4x");

  CHECK_FAILS(pending::convert(bound("close"), std::vector{number(1e10)}, loop), out_of_range,
              "argument 1");
  CHECK_FAILS(pending::convert(bound("close"), {}, loop), argument_count, "takes 1");
  CHECK_FAILS(pending::convert(bound("close"), std::vector{number(-1)}, loop)->finish(loop),
              invalid_argument, "has not run");
}

TEST_CASE_FIXTURE(with_ffi,
                  "a callback from another thread is posted to the VM's, and waited for") {
  loop->accept_posts();
  const std::thread::id home = std::this_thread::get_id();
  bool fails = false;
  const js compare = make_js(node::function{[&](std::span<const js> given) -> mortise::result<js> {
    CHECK(std::this_thread::get_id() == home);
    if (fails) return mortise::error{mortise::errc::raised, "raised at home"};
    mortise::set_saved_errno(EDOM);
    return number(c_value<int>(ffi->get(given[0], 0, loop)) -
                  c_value<int>(ffi->get(given[1], 0, loop)));
  }});
  const js callback =
      ffi->callback(ffi->type("int(const int *, const int *)").value(), compare, {}, loop).value();
  const js numbers = make_js(node::array{number(3), number(1), number(2)});
  const auto sort = [&] {
    auto work = mortise::basic_pending_call<object_host>::convert(
                    bound("qsort"), std::vector{numbers, number(3), number(4), callback}, loop)
                    .value();
    std::atomic<bool> is_done = false;
    std::thread worker{[&] {
      work.run();
      is_done = true;
      loop->wakes.release();
    }};
    while (!is_done) {
      loop->wakes.acquire();
      loop->run_posted();
    }
    worker.join();
    return work.finish(loop);
  };
  sort().value();
  CHECK(c_value<int>(item(numbers, 0)) == 1);
  CHECK(c_value<int>(item(numbers, 2)) == 3);
  fails = true;
  CHECK_FAILS(sort(), raised, "raised at home");
}

TEST_CASE_FIXTURE(with_ffi,
                  "errno crosses with a posted callback, and closing lets a waiting thread go") {
  loop->accept_posts();
  const js echo = make_js(node::function{[](std::span<const js> /*none*/) -> mortise::result<js> {
    return number(mortise::basic_ffi<object_host>::exchange_errno(ERANGE));
  }});
  const js fallback = number(-1);
  const js callback = ffi->callback(mortise::type_of<int()>(), echo, {&fallback}, loop).value();
  int results[3]{};
  std::binary_semaphore may_go_on{0};
  std::thread worker{[&, code = c_value<int (*)()>(callback)] {
    errno = EDOM;
    results[0] = code();
    results[1] = errno;
    may_go_on.acquire();
    results[2] = code();
  }};
  loop->wakes.acquire();
  loop->run_posted();
  may_go_on.release();
  loop->wakes.acquire();
  loop->close();
  worker.join();
  CHECK(results[0] == EDOM);
  CHECK(results[1] == ERANGE);
  CHECK(results[2] == -1);
}

TEST_CASE_FIXTURE(
    with_ffi, "a finaliser waits for the VM's thread, and closing runs the rest from the newest") {
  std::vector<int> order;
  const js note = make_js(node::function{[&](std::span<const js> given) -> mortise::result<js> {
    order.push_back(c_value<int>(ffi->get(given[0], 0, loop)));
    return given[0];
  }});
  std::vector<value> guarded;
  for (const double id : {1, 2, 3, 4})
    guarded.push_back(
        ffi->with_finaliser(make("int[]", make_js(node::array{number(id)})), note, loop).value());
  ffi->cancel_finaliser(make_js(guarded[2]), loop).value();
  std::thread{[&] { guarded[0] = {}; }}.join();
  CHECK(order.empty());
  loop->run_disposals();
  ffi->run_finalisers(loop);
  guarded.clear();
  loop->run_disposals();
  CHECK(order == std::vector{1, 4, 2});
}

TEST_CASE_FIXTURE(with_ffi,
                  "spellings of one type share a representative, and different types do not") {
  const auto interned = [&](std::string_view name) {
    return &ffi->intern(ffi->type(name).value());
  };
  ffi->declare(
         "typedef struct tm tm_t; typedef struct { int a; } one; typedef struct { int a; } two;")
      .value();
  CHECK(interned("int *") == interned("signed int*"));
  CHECK(interned("int *") == &ffi->intern(mortise::type_of<int*>()));
  CHECK(interned("tm_t *[2]") == interned("struct tm *[1 + 1]"));
  CHECK(interned("one") != interned("two"));
  CHECK(interned("int *") != interned("const int *"));
  CHECK(interned("void (*)(int)") != interned("void (*)(int) __attribute__((noreturn))"));
  const std::size_t before = ffi->type("ssize_t").value().size();
  ffi->declare("typedef char ssize_t;").value();
  CHECK(ffi->type("ssize_t").value().size() != before);
}

namespace {

struct generic_callbacks : mortise::builtin_host {
  template <class Value>
  static mortise::result<mortise::datum> as_callback(context /*none*/, const Value& /*given*/,
                                                     const mortise::ctype& type) {
    return mortise::datum::of_pointer(type, reinterpret_cast<void*>(&close));
  }
  static mortise::datum inspect(context /*none*/, const value& /*given*/) {
    return mortise::datum::of_other("function");
  }
};

}  // namespace

TEST_CASE("an as_callback that is a template is used") {
  const auto made =
      mortise::basic_cdata<generic_callbacks>::make(mortise::type_of<int (*)(int)>(), {}).value();
  CHECK((*static_cast<int (**)(int)>(made.address()) == &close));
}
