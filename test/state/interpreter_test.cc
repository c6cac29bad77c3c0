#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "test/state/support.h"

using namespace mortise;

namespace {

struct text_host {
  using value = std::string;
};

struct tally {
  explicit tally(int first) : count{first} {}
  int count;
};
constinit module_definition<tally> tally_module{"tally"};
constinit module_definition<std::string> text_module{"text"};

}  // namespace

TEST_CASE("the first interpreter is the main one, and ids are never used again") {
  CHECK_FAILS(interpreter::main(), not_found, "no main interpreter");
  const interpreter alone = own_lock_interpreter();
  const interpreter first = interpreter::create().value();
  const interpreter second = interpreter::create().value();
  CHECK(first.is_main());
  CHECK_FALSE(second.is_main());
  CHECK(interpreter::main().value() == first);
  CHECK(alone.has_own_lock());
  CHECK_FALSE(second.has_own_lock());
  CHECK(interpreter::all() == std::vector{second, first, alone});
  CHECK(interpreter::find(second.id()).value() == second);

  second.close();
  CHECK_FAILS(interpreter::find(second.id()), not_found, "is open");
  CHECK(interpreter::all().size() == 2);
  CHECK(interpreter::create().value().id() == second.id() + 1);
  CHECK(interpreter::create().value().id() == second.id() + 2);
}

TEST_CASE("the registry can be walked while interpreters come and go") {
  const interpreter lasting = interpreter::create().value();
  std::atomic<int> made{0};
  std::thread churn{[&] {
    for (; made < 2000; ++made) {
      const interpreter brief = own_lock_interpreter();
      if (made % 2 == 0) brief.close();
    }
  }};
  do {
    const std::vector<interpreter> seen = interpreter::all();
    REQUIRE(seen.back() == lasting);
    for (const interpreter& each : seen) {
      const auto scope = each.attach();
      REQUIRE((scope || scope.error().code() == errc::closed));
    }
  } while (made < 2000);
  churn.join();
}

TEST_CASE("thread states are kept between visits, and their ids rise over the whole process") {
  const interpreter first = interpreter::create().value();
  const interpreter second = own_lock_interpreter();
  const auto id_in = [](const interpreter& in) { return in.attach().value().thread().id(); };
  const std::uint64_t own = id_in(first);
  CHECK(id_in(second) == own + 1);
  CHECK(id_in(first) == own);
  on_other_thread([&] {
    CHECK(id_in(first) == own + 2);
    CHECK(first.thread_ids() == std::vector{own + 2, own});
  });
  CHECK(first.thread_ids() == std::vector{own});
}

TEST_CASE("scopes nest, and each says what is current") {
  const interpreter outer = interpreter::create().value();
  CHECK_FAILS(thread_state::current(), not_attached, "not attached");
  CHECK_FAILS(interpreter::current(), not_attached, "not attached");
  for (const interpreter& inner : {outer, interpreter::create().value(), own_lock_interpreter()}) {
    const attached first = outer.attach().value();
    {
      const attached second = inner.attach().value();
      CHECK(interpreter::current().value() == inner);
      CHECK(&thread_state::current().value() == &second.thread());
      CHECK(second.thread().attach_depth() == (inner == outer ? 2 : 1));
      CHECK(first.thread().is_current() == (inner == outer));
      const detached away;
      const detached again;
      CHECK_FALSE(thread_state::current());
      CHECK(outer.attach().value().thread().is_current());
      CHECK_FALSE(thread_state::current());
    }
    CHECK(first.thread().interpreter().value() == outer);
    CHECK(first.thread().interpreter_id() == outer.id());
  }
  CHECK(current_attachment() == nullptr);
}

TEST_CASE("a scope that ends too early lasts until those inside it have ended") {
  const interpreter outer = own_lock_interpreter();
  const interpreter inner = own_lock_interpreter();
  std::optional<attached> first{outer.attach().value()};
  std::optional<attached> second{inner.attach().value()};
  first.reset();
  CHECK(interpreter::current().value() == inner);
  second.reset();
  CHECK_FALSE(interpreter::current());
  {
    first.emplace(outer.attach().value());
    const detached away;
    first.reset();
  }
  CHECK_FALSE(interpreter::current());
}

TEST_CASE("each interpreter has its own builtins and dictionary, and each thread a dictionary") {
  const interpreter first = interpreter::create().value();
  const interpreter second = interpreter::create().value();
  const attached scope = first.attach().value();
  const name_table builtins = first.builtins().value();
  builtins.set("len", 1).value();
  builtins.set("abs", 2).value();
  const std::uint64_t changes = first.table_changes().value();
  builtins.set("len", 3).value();
  CHECK(first.table_changes().value() != changes);
  CHECK(read_as<int>(first.builtins()->get("len")) == 3);
  CHECK(builtins.names().value() == std::vector<std::string>{"len", "abs"});
  CHECK_FAILS(first.dictionary()->get("len"), not_found, "'len'");
  CHECK(builtins.erase("abs").value());
  CHECK_FALSE(builtins.erase("abs").value());

  scope.thread().dictionary()->set("mine", 1).value();
  on_other_thread([&] {
    const attached other = first.attach().value();
    CHECK_FALSE(other.thread().dictionary()->contains("mine").value());
    CHECK(builtins.contains("len").value());
  });

  const attached inner = second.attach().value();
  CHECK_FALSE(second.builtins()->contains("len").value());
  CHECK_FAILS(builtins.get("len"), not_attached, "not attached to interpreter");
  CHECK_FAILS(second.set_builtins(builtins), invalid_argument, "belongs to interpreter");
}

TEST_CASE("a module has typed state in each interpreter") {
  const interpreter first = interpreter::create().value();
  const interpreter second = interpreter::create().value();
  const attached scope = first.attach().value();
  CHECK(first.module_state(tally_module).value() == nullptr);
  CHECK_FAILS(first.find_module(tally_module), not_found, "'tally'");
  CHECK_FALSE(first.remove_module(tally_module).value());

  tally& state = first.add_module(tally_module, "tally module", 5).value();
  first.add_module(text_module, 1, "words").value();
  CHECK_FAILS(first.add_module(tally_module, "again", 6), conflict, "already");
  CHECK(first.module_state(tally_module).value() == &state);
  CHECK(read_as<std::string>(first.find_module(tally_module)) == "tally module");
  {
    const attached inner = second.attach().value();
    CHECK(second.add_module(tally_module, 0, 7).value().count == 7);
  }
  CHECK(state.count == 5);
  CHECK(first.remove_module(tally_module).value());
  CHECK(first.module_state(tally_module).value() == nullptr);
  CHECK(*first.module_state(text_module).value() == "words");
}

TEST_CASE("whatever needs an attached thread is an error without one") {
  const interpreter interp = interpreter::create().value();
  thread_state& thread = interp.attach().value().thread();
  CHECK_FAILS(interp.modules(), not_attached, "not attached");
  CHECK_FAILS(interp.import_module("m"), not_attached, "not attached");
  CHECK_FAILS(interp.add_module(tally_module, 0, 1), not_attached, "not attached");
  CHECK_FAILS(interp.codecs(), not_attached, "not attached");
  CHECK_FAILS(interp.add_exit_handler([] {}), not_attached, "not attached");
  CHECK_FAILS(interp.set_trace(nullptr, {}), not_attached, "not attached");
  CHECK_FAILS(thread.dictionary(), not_attached, "current");
  CHECK_FAILS(thread.set_error(1), not_attached, "current");
  CHECK_FALSE(thread.top_frame());
  interp.close();
  CHECK_FAILS(thread.checkpoint(), not_attached, "current");
  CHECK_FAILS(thread.interpreter(), not_attached, "current");
}

TEST_CASE("a host needs only a value type, and never sees another's interpreters") {
  using text_interpreter = basic_interpreter<text_host>;
  const interpreter builtin = interpreter::create().value();
  const text_interpreter own = text_interpreter::create().value();
  const auto scope = own.attach().value();
  own.dictionary()->set("key", "text").value();
  CHECK(own.dictionary()->get("key").value() == "text");
  CHECK(text_interpreter::all().size() == 1);
  CHECK_FAILS(text_interpreter::find(builtin.id()), type_mismatch, "another host");
  CHECK_FAILS(thread_state::current(), type_mismatch, "another host");
}
