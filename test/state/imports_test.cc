#include <stdexcept>
#include <string>
#include <vector>

#include "test/state/support.h"

using namespace mortise;

namespace {

struct importing {
  const interpreter interp = interpreter::create().value();
  const attached scope = interp.attach().value();
  std::vector<std::string> asked;

  std::string import(std::string_view name) const {
    return read_as<std::string>(interp.import_module(name));
  }
  void enter(std::string_view name, const std::string& module) const {
    interp.modules()->set(name, module).value();
  }
};

}  // namespace

TEST_CASE_FIXTURE(importing,
                  "the importer is asked only on a miss, and its failures are not kept") {
  CHECK_FAILS(interp.import_module("a"), not_found, "no importer");
  interp
      .set_importer([&](std::string_view name) -> result<value> {
        asked.emplace_back(name);
        if (name == "throws") throw std::runtime_error{"thrown"};
        if (name == "a") return "module a";
        enter(name, name == "swaps" ? "its stand-in" : "half made");
        if (name == "swaps") return "the original";
        return error{errc::syntax_error, "broken"};
      })
      .value();
  enter("ready", "from the table");
  interp.modules()->set("blocked", nullptr).value();

  CHECK(import("ready") == "from the table");
  CHECK_FAILS(interp.import_module("blocked"), not_found, "forbids");
  CHECK(import("a") == "module a");
  CHECK(import("a") == "module a");
  CHECK(import("swaps") == "its stand-in");
  CHECK_FAILS(interp.import_module("bad"), syntax_error, "broken");
  CHECK_FAILS(interp.import_module("bad"), syntax_error, "broken");
  CHECK_FAILS(interp.import_module("throws"), callback_failed, "thrown");
  CHECK(asked == std::vector<std::string>{"a", "swaps", "bad", "bad", "throws"});
}

TEST_CASE_FIXTURE(importing, "a new module table takes effect on every later import") {
  interp.set_importer([](std::string_view) { return "loaded again"; }).value();
  enter("a", "first");
  const name_table old = interp.modules().value();
  const name_table fresh = interp.make_table().value();
  fresh.set("b", "preset").value();
  interp.set_modules(fresh).value();
  CHECK(import("a") == "loaded again");
  CHECK(import("b") == "preset");
  CHECK(fresh.contains("a").value());
  CHECK(read_as<std::string>(old.get("a")) == "first");
}

TEST_CASE_FIXTURE(importing,
                  "a circular import sees the half-made module, and an endless one stops") {
  interp
      .set_importer([&](std::string_view name) -> result<value> {
        if (name == "unentered") return interp.import_module(name);
        if (name.starts_with("deeper")) return interp.import_module(std::string{name} + '.');
        enter(name, "half of " + std::string{name});
        enter(name, std::string{name} + " with " + import(name == "a" ? "b" : "a"));
        return nullptr;
      })
      .value();
  CHECK(import("a") == "a with b with half of a");
  CHECK_FAILS(interp.import_module("unentered"), conflict, "circular");
  interp.set_recursion_limit(50).value();
  CHECK_FAILS(interp.import_module("deeper"), recursion, "the limit is 50");
}

TEST_CASE_FIXTURE(importing, "threads that import one module wait for the one that loads it") {
  constexpr int count = 4;
  std::atomic<int> started{0};
  interp
      .set_importer([&](std::string_view name) {
        asked.emplace_back(name);
        enter(name, "half made");
        {
          const detached away;
          wait_until([&] { return started == count; });
        }
        enter(name, "whole");
        return nullptr;
      })
      .value();
  std::vector<std::jthread> threads;
  threads.reserve(count);
  const detached away;
  for (int index = 0; index < count; ++index) {
    threads.emplace_back([&] {
      const attached own = interp.attach().value();
      ++started;
      CHECK(import("shared") == "whole");
    });
  }
  threads.clear();
  CHECK(asked.size() == 1);
}

TEST_CASE_FIXTURE(importing, "two threads that import each other's module do not deadlock") {
  std::atomic<int> begun{0};
  interp
      .set_importer([&](std::string_view name) {
        enter(name, "half");
        ++begun;
        {
          const detached away;
          wait_until([&] { return begun == 2; });
        }
        asked.push_back(import(name == "a" ? "b" : "a"));
        enter(name, "whole");
        return nullptr;
      })
      .value();
  std::thread other{[&] {
    const attached own = interp.attach().value();
    CHECK(import("b") == "whole");
  }};
  CHECK(import("a") == "whole");
  const detached away;
  other.join();
  CHECK(asked == std::vector<std::string>{"half", "whole"});
}

TEST_CASE_FIXTURE(importing,
                  "a thread that waits for an import can be interrupted, or closed out") {
  std::atomic<std::uint64_t> waiter{0};
  std::atomic<int> failures{0};
  std::thread other;
  const auto await = [](auto condition) {
    const detached away;
    wait_until(condition);
  };
  interp
      .set_importer([&](std::string_view name) {
        other = std::thread{[&] {
          const attached own = interp.attach().value();
          waiter = own.thread().id();
          CHECK_FAILS(interp.import_module(name), interrupted, "asynchronous");
          ++failures;
          CHECK_FAILS(interp.import_module(name), closed, "closed");
          ++failures;
        }};
        await([&] { return waiter != 0; });
        interp.set_async_exception(waiter, "stop").value();
        await([&] { return failures == 1; });
        interp.close().value();
        await([&] { return failures == 2; });
        return "slow";
      })
      .value();
  CHECK(import("slow") == "slow");
  const detached away;
  other.join();
}

TEST_CASE("importers that wait for each other across two interpreters do not deadlock") {
  const interpreter pair[] = {own_lock_interpreter(), own_lock_interpreter()};
  std::atomic<int> begun{0};
  const auto run = [&](int own) {
    const attached scope = pair[own].attach().value();
    pair[own]
        .set_importer([&, own](std::string_view name) {
          pair[own].modules()->set(name, "half").value();
          ++begun;
          const detached away;
          wait_until([&] { return begun == 2; });
          const attached inner = pair[1 - own].attach().value();
          return pair[1 - own].import_module(name);
        })
        .value();
    CHECK(pair[own].import_module("m"));
  };
  const std::jthread other{run, 0};
  run(1);
}
