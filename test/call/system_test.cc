// Real libraries and their real structs, beside direct calls of the same functions.
#include <sys/epoll.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <ctime>

#include "test/call/fixture.h"
#include "test/support/process.h"

using mortise::backend;
using mortise::cdata;
using mortise::library;
using mortise::type_of;
using mortise::value;

MORTISE_STRUCT(struct stat, st_ino, st_mode, st_size, st_mtime);
MORTISE_STRUCT(tm, tm_sec, tm_min, tm_hour, tm_mday, tm_mon, tm_year, tm_wday, tm_yday, tm_isdst,
               tm_gmtoff, tm_zone);
MORTISE_STRUCT(div_t, quot, rem);
MORTISE_STRUCT(ldiv_t, quot, rem);
MORTISE_STRUCT(epoll_event, events, data);
MORTISE_STRUCT(epoll_data_t, ptr, fd, u32, u64);
MORTISE_STRUCT(z_stream, next_in, avail_in, next_out, avail_out, total_out, msg);

namespace {

template <class Signature>
mortise::function bind(const char* library_name, const char* name, backend wanted) {
  return library::open(library_name).value().function(name, type_of<Signature>(), wanted).value();
}

}  // namespace

TEST_CASE("pow") {
  CHECK(library::open("m").value().function<double(double, double)>("pow").value()(2, 0.5) ==
        std::pow(2, 0.5));
  for (const backend wanted : backends)
    CHECK(read_as<double>(bind<double(double, double)>("m", "pow", wanted)(2.0, 10)) == 1024);
}

TEST_CASE("snprintf, as a typed function") {
  char text[32];
  library::open("c")
      .value()
      .function<decltype(snprintf)>("snprintf")
      .value()(text, sizeof text, "%d %.2f", 7, 1.5F);
  CHECK(std::string{text} == "7 1.50");
}

TEST_CASE("stat") {
  const std::string path = write_file("stat.txt", "twelve bytes");
  struct stat expected{};
  REQUIRE(stat(path.c_str(), &expected) == 0);
  for (const backend wanted : backends) {
    const auto call = bind<int(const char*, struct stat*)>("c", "stat", wanted);
    const cdata status = cdata::make(type_of<struct stat>()).value();
    CHECK(read_as<int>(call(path, status)) == 0);
    CHECK(read_as<off_t>(status.get("st_size")) == 12);
    CHECK(read_as<ino_t>(status.get("st_ino")) == expected.st_ino);
    CHECK(read_as<mode_t>(status.get("st_mode")) == expected.st_mode);
    CHECK(read_as<time_t>(status.get("st_mtime")) == expected.st_mtime);
    struct stat forgotten_ampersand{};
    CHECK_FAILS(call(path, forgotten_ampersand), type_mismatch, "read-only");
    CHECK(read_as<int>(call(path + ".absent", status)) == -1);
    CHECK(mortise::saved_errno() == ENOENT);
  }
}

TEST_CASE("localtime_r") {
  setenv("TZ", "TEST-5:30", 1);
  tzset();
  const time_t moment = 1'800'000'000;
  tm expected{};
  localtime_r(&moment, &expected);
  for (const backend wanted : backends) {
    const cdata parts = cdata::make(type_of<tm>()).value();
    CHECK(read_as<tm*>(bind<decltype(localtime_r)>("c", "localtime_r", wanted)(&moment, parts)) ==
          parts.address());
    CHECK(parts.to_string() == cdata::copy_of(expected).value().to_string());
    CHECK(read_as<long>(parts.get("tm_gmtoff")) == 5 * 3600 + 1800);
    CHECK(read_as<std::string>(parts.get("tm_zone")) == "TEST");
  }
}

TEST_CASE("div and ldiv") {
  for (const backend wanted : backends) {
    const cdata narrow = read_as<cdata>(bind<div_t(int, int)>("c", "div", wanted)(-17, 5));
    CHECK(read_as<int>(narrow.get("quot")) == std::div(-17, 5).quot);
    CHECK(read_as<int>(narrow.get("rem")) == std::div(-17, 5).rem);
    const auto wide = read_as<ldiv_t>(bind<ldiv_t(long, long)>("c", "ldiv", wanted)(1L << 60, 7));
    CHECK(wide.quot == std::ldiv(1L << 60, 7).quot);
    CHECK(wide.rem == std::ldiv(1L << 60, 7).rem);
  }
}

TEST_CASE("epoll_wait") {
  for (const backend wanted : backends) {
    int ends[2];
    REQUIRE(pipe(ends) == 0);
    REQUIRE(write(ends[1], "x", 1) == 1);
    const int poller = epoll_create1(0);
    for (const int end : ends) {
      const value data = value::named({{"u64", ~0UL - end}});
      const cdata interest =
          cdata::make(type_of<epoll_event>(), value::list({EPOLLIN | EPOLLOUT, data})).value();
      CHECK(read_as<int>(bind<decltype(epoll_ctl)>("c", "epoll_ctl", wanted)(poller, EPOLL_CTL_ADD,
                                                                             end, interest)) == 0);
    }
    epoll_event expected[4];
    REQUIRE(epoll_wait(poller, expected, 4, 0) == 2);
    const cdata ready = cdata::make(type_of<epoll_event[4]>()).value();
    CHECK(read_as<int>(
              bind<decltype(epoll_wait)>("c", "epoll_wait", wanted)(poller, ready, 4, 0)) == 2);
    for (int index = 0; index < 2; ++index) {
      const cdata event = ready.view(index).value();
      CHECK(read_as<std::uint32_t>(event.get("events")) == std::uint32_t{expected[index].events});
      CHECK(read_as<std::uint64_t>(event.get("data.u64")) ==
            std::uint64_t{expected[index].data.u64});
      CHECK(read_as<std::uint64_t>(event.get("data.u64")) == ~0UL - ends[index]);
    }
    for (const int descriptor : {ends[0], ends[1], poller}) close(descriptor);
  }
}

TEST_CASE("deflate, with buffers that only the stream keeps alive") {
  std::string text;
  for (int line = 0; line < 500; ++line) text += "line " + std::to_string(line) + '\n';
  std::string expected(4096, '\0');
  uLongf expected_size = expected.size();
  REQUIRE(compress2(reinterpret_cast<Bytef*>(expected.data()), &expected_size,
                    reinterpret_cast<const Bytef*>(text.data()), text.size(), 9) == Z_OK);

  for (const backend wanted : backends) {
    const cdata stream = cdata::make(type_of<z_stream>()).value();
    CHECK(read_as<int>(bind<decltype(deflateInit_)>("z", "deflateInit_", wanted)(
              stream, 9, ZLIB_VERSION, sizeof(z_stream))) == Z_OK);
    stream.set("next_in", cdata::make(type_of<Bytef[8192]>(), value::bytes(text)).value()).value();
    stream.set("avail_in", text.size()).value();
    stream.set("next_out", cdata::make(type_of<Bytef[4096]>()).value()).value();
    stream.set("avail_out", 4096).value();
    CHECK(read_as<int>(bind<decltype(deflate)>("z", "deflate", wanted)(stream, Z_FINISH)) ==
          Z_STREAM_END);
    const auto size = read_as<std::size_t>(stream.get("total_out"));
    const Bytef* const end = read_as<Bytef*>(stream.get("next_out"));
    CHECK(std::string(end - size, end) == expected.substr(0, expected_size));
    bind<decltype(deflateEnd)>("z", "deflateEnd", wanted)(stream).value();
  }
}
