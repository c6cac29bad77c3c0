#include <mortise/base.h>

#include <memory>
#include <thread>
#include <type_traits>

#include "test/support/check.h"

using mortise::errc;
using mortise::error;
using mortise::result;

TEST_CASE("a result holds a value or an error") {
  const result<std::string> good = "text";
  const result<std::string> bad = error{errc::not_found, "no such thing"};

  CHECK(good.value() == "text");
  CHECK(good->size() == 4);
  CHECK(bad.value_or("other") == "other");
  CHECK_FAILS(bad, not_found, "no such thing");

  result<std::string> changing = good;
  changing = bad;
  CHECK_FAILS(changing, not_found, "no such thing");
  changing = good;
  CHECK(*changing == "text");
}

TEST_CASE("value() throws the error, with its code") {
  const error failure{errc::out_of_range, "too big"};
  CHECK_THROWS_WITH_AS((void)result<int>{failure}.value(), "too big", mortise::exception);
  CHECK_THROWS_AS(result<void>{failure}.value(), mortise::exception);
  try {
    (void)result<int&>{failure}.value();
    FAIL("nothing was thrown");
  } catch (const mortise::exception& thrown) {
    CHECK(thrown.code() == errc::out_of_range);
  }
}

TEST_CASE("a temporary result gives its value, not a reference into itself") {
  static_assert(std::is_same_v<decltype(result<std::string>{""}.value()), std::string>);
  const std::unique_ptr<int> moved = result<std::unique_ptr<int>>{std::make_unique<int>(7)}.value();
  CHECK(*moved == 7);
}

TEST_CASE("a result can refer to something") {
  int target = 1;
  result<int&>{target}.value() = 2;
  CHECK(target == 2);
  static_assert(!std::is_constructible_v<result<const int&>, int>);
}

TEST_CASE("copies of an error are independent") {
  const error original{errc::read_only, "why"};
  CHECK(error{original}.prefixed("where: ").message() == "where: why");
  CHECK(original.message() == "why");
}

TEST_CASE("each thread has its own saved errno and callback error") {
  mortise::set_saved_errno(5);
  mortise::set_callback_error(error{errc::not_found, "first"});
  mortise::set_callback_error(error{errc::not_found, "second"});
  std::thread{[] {
    CHECK(mortise::saved_errno() == 0);
    CHECK(mortise::take_callback_error().has_value());
    mortise::set_callback_error(error{errc::not_found, "freed when the thread exits"});
  }}.join();

  CHECK(mortise::saved_errno() == 5);
  CHECK_FAILS(mortise::take_callback_error(), not_found, "first");
  CHECK(mortise::take_callback_error().has_value());
}
