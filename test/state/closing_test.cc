#include <optional>
#include <string>
#include <vector>

#include "test/state/support.h"

using namespace mortise;

namespace {

constinit module_definition<value> first_module{"first"};
constinit module_definition<value> second_module{"second"};

}  // namespace

TEST_CASE("closing runs pending calls and handlers, then frees every value, all under the lock") {
  const interpreter interp = interpreter::create().value();
  std::vector<std::string> order;
  const auto note = [&](const char* step) {
    return [&order, step] { order.emplace_back(thread_state::current() ? step : "outside"); };
  };
  {
    const attached scope = interp.attach().value();
    interp.builtins()->set("b", watched(note("builtins"))).value();
    interp.dictionary()->set("d", watched(note("dictionary"))).value();
    interp.add_module(second_module, 0, watched(note("older state"))).value();
    interp.add_module(first_module, 0, watched(note("newer state"))).value();
    interp.modules()->set("m", watched(note("module"))).value();
    scope.thread().dictionary()->set("t", watched(note("thread"))).value();
    interp.add_exit_handler(note("older handler")).value();
    interp
        .add_exit_handler([&]() -> result<void> {
          CHECK(interp.modules()->contains("m").value());
          CHECK(thread_state::current()->checkpoint());
          CHECK_FAILS(interp.attach(), closed, "is closed");
          CHECK(interp.close());
          interp.add_exit_handler(note("late handler")).value();
          return error{errc::out_of_range, "a handler failed"};
        })
        .value();
  }
  interp.add_pending_call(note("pending call")).value();
  CHECK_FAILS(interp.close(), out_of_range, "a handler failed");
  CHECK(order == std::vector<std::string>{"pending call", "older handler", "late handler", "thread",
                                          "module", "newer state", "older state", "dictionary",
                                          "builtins"});
  CHECK(interp.is_closed());
  CHECK(interp.close());
  CHECK(interp.thread_ids().empty());
  CHECK_FAILS(interp.attach(), closed, "is closed");
  CHECK_FAILS(interp.add_pending_call([] {}), closed, "is closed");
  CHECK_FAILS(interp.set_async_exception(1, 1), closed, "is closed");
}

TEST_CASE("exit handlers that add more come to an end") {
  for (const int each : {1, 2}) {
    const interpreter interp = interpreter::create().value();
    int runs = 0;
    const std::function<void()> again = [&] {
      ++runs;
      for (int count = 0; count < each; ++count) interp.add_exit_handler(again).value();
    };
    {
      const attached scope = interp.attach().value();
      interp.add_exit_handler(again).value();
    }
    interp.close().value();
    CHECK(runs == (each == 1 ? 100 : 2 * 65'536 - 1));
  }
}

TEST_CASE("an interpreter closes when its last handle and scope have gone") {
  int closings = 0;
  {
    const attached scope = interpreter::create().value().attach().value();
    interpreter::current()->add_exit_handler([&] { ++closings; }).value();
    CHECK(closings == 0);
  }
  CHECK(closings == 1);
  CHECK(interpreter::all().empty());
}

TEST_CASE(
    "one that goes inside another object's destructor still frees its values under its lock") {
  bool was_inside = false;
  std::optional<interpreter> interp = own_lock_interpreter();
  {
    const attached scope = interp->attach().value();
    interp->dictionary()
        ->set("d", watched([&] { was_inside = thread_state::current().has_value(); }))
        .value();
  }
  watched([&] { interp.reset(); });
  CHECK(was_inside);
}

TEST_CASE("closing from inside fails later checkpoints, and frees values as the last scope ends") {
  const interpreter interp = interpreter::create().value();
  bool is_freed = false;
  {
    const attached scope = interp.attach().value();
    interp.dictionary()->set("d", watched([&] { is_freed = true; })).value();
    interp.close().value();
    CHECK_FAILS(scope.thread().checkpoint(), closed, "is closed");
    CHECK_FAILS(scope.thread().checkpoint(), closed, "is closed");
    CHECK_FAILS(interp.add_exit_handler([] {}), closed, "is closed");
    CHECK(interpreter::create().value().attach().value().thread().checkpoint());
    CHECK_FALSE(is_freed);
  }
  CHECK(is_freed);
}

TEST_CASE("waiters give up at once, without the lock") {
  const interpreter interp = own_lock_interpreter();
  const attached scope = interp.attach().value();
  std::vector<std::jthread> waiters;
  waiters.reserve(3);
  for (int count = 0; count < 3; ++count)
    waiters.emplace_back([&] { CHECK_FAILS(interp.attach(), closed, "is closed"); });
  std::this_thread::sleep_for(20ms);
  interp.close().value();
}

TEST_CASE(
    "a running thread hears of the close, and one that is away keeps the values until it leaves") {
  const interpreter interp = own_lock_interpreter();
  std::atomic<bool> is_away{false};
  std::atomic<bool> has_closed{false};
  std::atomic<bool> is_freed{false};
  std::thread slow{[&] {
    const attached scope = interp.attach().value();
    const value& state =
        interp.add_module(first_module, 0, watched([&] { is_freed = true; })).value();
    {
      const detached away;
      is_away = true;
      wait_for(has_closed);
    }
    CHECK(scope.thread().is_current());
    CHECK(state.heap_object() != nullptr);
    CHECK_FAILS(scope.thread().checkpoint(), closed, "is closed");
  }};
  wait_for(is_away);
  busy_thread busy{interp};
  interp.close().value();
  busy.join();
  CHECK_FAILS(busy.outcome, closed, "is closed");
  CHECK_FALSE(is_freed);
  has_closed = true;
  slow.join();
  CHECK(is_freed);
}

TEST_CASE("a thread that exits while attached gives the lock up, with its frames and imports") {
  const interpreter interp = own_lock_interpreter();
  frame_ref kept;
  bool is_freed = false;
  on_other_thread([&] {
    alignas(attached) unsigned char never_destroyed[sizeof(attached)];
    thread_state& thread = (::new (never_destroyed) attached{interp.attach().value()})->thread();
    const code_info code{"lost"};
    frame lost{code, 5};
    thread.push_frame(lost).value();
    kept = thread.top_frame();
    interp.dictionary()->set("d", watched([&] { is_freed = true; })).value();
  });
  {
    const attached scope = interp.attach().value();
    CHECK(kept.has_returned());
    CHECK(kept.line() == 5);
  }
  interp.close().value();
  CHECK(is_freed);
}

TEST_CASE("a thread can attach after its own thread-local objects have gone") {
  const interpreter interp = own_lock_interpreter();
  pthread_key_t key;
  pthread_key_create(&key, [](void* in) {
    const interpreter& late = *static_cast<const interpreter*>(in);
    const attached scope = late.attach().value();
    late.dictionary()->set("late", 1).value();
  });
  on_other_thread([&] {
    interp.attach().value();
    pthread_setspecific(key, &interp);
  });
#ifndef __clang__  // There the leak checker runs, and glibc leaks its note of so late a
                   // thread_local.
  on_other_thread([&] { pthread_setspecific(key, &interp); });
#endif
  pthread_key_delete(key);
  CHECK(interp.thread_ids().empty());
  const attached scope = interp.attach().value();
  CHECK(interp.dictionary()->contains("late").value());
}

#ifndef _WIN32
TEST_CASE("the child of a fork goes on with the calling thread alone") {
  const interpreter main = interpreter::create().value();
  const interpreter other = own_lock_interpreter();
  const busy_thread rival{main};
  const busy_thread elsewhere{other};
  const attached scope = main.attach().value();
  const std::uint64_t id = scope.thread().id();
  const auto goes_on = [&] {
    const auto again = main.attach();
    const bool is_alone =
        again && again->thread().id() == id && main.thread_ids() == std::vector{id};
    return is_alone && again->thread().checkpoint() && other.attach() && other.close() &&
           main.close();
  };
  CHECK(holds_in_child(goes_on));
  {
    const detached away;
    CHECK(holds_in_child(goes_on));
    wait_until([&, before = rival.turns.load()] { return rival.turns != before; });
  }
  wait_until([&, before = elsewhere.turns.load()] { return elsewhere.turns != before; });
}

TEST_CASE("an interpreter that another thread is changing at a fork is closed in the child") {
  const interpreter interp = own_lock_interpreter();
  std::atomic<bool> is_inside{false};
  std::atomic<bool> has_forked{false};
  std::thread stuck{[&] {
    const attached scope = interp.attach().value();
    is_inside = true;
    wait_for(has_forked);
  }};
  wait_for(is_inside);
  CHECK(holds_in_child([&] {
    const auto scope = interp.attach();
    return !scope && contains(scope.error().message(), "forked") && interpreter::create()->attach();
  }));
  has_forked = true;
  stuck.join();
  CHECK(interp.attach());
}

TEST_CASE("an import that another thread had begun at a fork starts again in the child") {
  const interpreter interp = own_lock_interpreter();
  std::atomic<bool> has_begun{false};
  std::atomic<bool> has_forked{false};
  std::thread importing{[&] {
    const attached scope = interp.attach().value();
    interp
        .set_importer([&](std::string_view name) {
          if (has_begun) return "whole";
          interp.modules()->set(name, "half").value();
          const detached away;
          has_begun = true;
          wait_for(has_forked);
          return "";
        })
        .value();
    interp.import_module("m").value();
  }};
  wait_for(has_begun);
  CHECK(holds_in_child([&] {
    const attached scope = interp.attach().value();
    return read_as<std::string>(interp.import_module("m")) == "whole";
  }));
  has_forked = true;
  importing.join();
}
#endif

TEST_CASE("a destructor at the close may detach, or close another interpreter") {
  const interpreter interp = interpreter::create().value();
  int freed_inside = 0;
  {
    const attached scope = interp.attach().value();
    const name_table table = interp.dictionary().value();
    table.set("last", watched([&] { freed_inside += interpreter::current().value() == interp; }))
        .value();
    table.set("sub", watched([sub = own_lock_interpreter()] {})).value();
    table.set("detaches", watched([] { const detached away; })).value();
  }
  interp.close().value();
  CHECK(freed_inside == 1);
}

TEST_CASE("what a destructor frees in another interpreter goes under that one's lock") {
  const interpreter other = own_lock_interpreter();
  bool was_inside = false;
  watched([&] {
    const attached scope = other.attach().value();
    watched([&] { was_inside = interpreter::current().has_value(); });
  });
  CHECK(was_inside);
}

TEST_CASE("a pending call that closes the interpreter loses none of the others") {
  const interpreter interp = own_lock_interpreter();
  std::string order;
  const attached scope = interp.attach().value();
  interp
      .add_pending_call([&] {
        interp.add_pending_call([&] { order += 'b'; }).value();
        interp.close().value();
      })
      .value();
  interp.add_pending_call([&] { order += 'a'; }).value();
  CHECK_FAILS(scope.thread().checkpoint(), closed, "is closed");
  CHECK(order == "ab");
}

TEST_CASE("a thread that exits as the last inside a closed interpreter frees its values") {
  const interpreter interp = own_lock_interpreter();
  bool is_freed = false;
  on_other_thread([&] {
    alignas(attached) unsigned char never_destroyed[sizeof(attached)];
    ::new (never_destroyed) attached{interp.attach().value()};
    interp.dictionary()->set("d", watched([&] { is_freed = true; })).value();
    interp.close().value();
  });
  CHECK(is_freed);
}

#ifndef _WIN32
TEST_CASE("a fork goes ahead of threads that are queueing for the lock") {
  const interpreter interp = own_lock_interpreter();
  const busy_thread busy[] = {busy_thread{interp}, busy_thread{interp}};
  interp.set_switch_interval(1h).value();
  CHECK(holds_in_child([&] { return interp.attach().has_value(); }));
  interp.set_switch_interval(1ms).value();
}
#endif
