// Threads do random things to a few shared interpreters. MORTISE_SEED picks them, and
// MORTISE_STRESS_ROUNDS how many. The sanitizers are most of the check.
#include <mortise/call.h>

#include <array>
#include <mutex>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "test/state/support.h"
#include "test/support/process.h"

using namespace mortise;

namespace {

struct totals {
  std::atomic<long> made{0};
  std::atomic<long> handlers_run{0};
  std::atomic<long> values_alive{0};
  std::atomic<long> steps_taken{0};
  std::atomic<long> steps_counted{0};
  std::atomic<long> faults{0};
};

// Changed without atomics, so a second thread inside loses a step, and TSan sees it.
struct step_count {
  explicit step_count(totals& of) : all{of} {}
  ~step_count() { all.steps_counted += steps; }
  totals& all;
  long steps = 0;
};
constinit module_definition<step_count> counting{"counting"};

int apply_to(int (*given)(int), int number) { return given(number); }

class stress {
 public:
  void work(unsigned seed, int actions) {
    std::minstd_rand random{seed};
    for (int left = actions; left != 0; --left) act(random, 0);
  }
  void close_all() {
    for (std::optional<place>& each : places_) {
      if (each) each->interp.close();
      each.reset();
    }
  }

  totals all;

 private:
  struct place {
    interpreter interp;
    callback<int(int)> reenter;
  };

  void expect(const error& failure) {
    const errc code = failure.code();
    all.faults += code != errc::closed && code != errc::interrupted && code != errc::not_found;
  }
  template <class T>
  void expect(const result<T>& outcome) {
    if (!outcome) expect(outcome.error());
  }

  value counted_value() {
    ++all.values_alive;
    return watched([this] { --all.values_alive; });
  }
  void step() {
    ++interpreter::current()->module_state(counting).value()->steps;
    ++all.steps_taken;
  }

  std::optional<place> make(bool has_own_lock) {
    const interpreter made = interpreter::create({has_own_lock}).value();
    made.set_switch_interval(has_own_lock ? 50us : 5ms).value();
    const attached scope = made.attach().value();
    made.add_module(counting, 0, all).value();
    made.add_exit_handler([this] { ++all.handlers_run; }).value();
    made.set_importer([this](std::string_view) {
          const detached away;
          std::this_thread::yield();
          return counted_value();
        })
        .value();
    ++all.made;
    return place{made, callback<int(int)>{[this](int seed) {
                   step();
                   std::minstd_rand random{static_cast<unsigned>(seed)};
                   if (random() % 4 == 0) act(random, 1);
                   return 1;
                 }}};
  }

  void act(std::minstd_rand& random, int depth) {
    const std::size_t index = random() % places_.size();
    std::optional<place> chosen;
    {
      const std::scoped_lock held{mutex_};
      chosen = places_[index];
    }
    if (!chosen || chosen->interp.is_closed() || random() % 200 == 0) {
      chosen = make(random() % 2 == 0);
      const std::scoped_lock held{mutex_};
      std::swap(chosen, places_[index]);
      return;  // The old one may go here, without a close().
    }
    const interpreter& interp = chosen->interp;
    const int seed = static_cast<int>(random() >> 1);
    switch (random() % 12) {
      case 0:
        if (random() % 10 == 0) interp.close().value();
        break;
      case 1:
        for (const std::uint64_t id : interp.thread_ids())
          expect<void>(interp.set_async_exception(id, counted_value()));
        break;
      case 2: expect(interp.add_pending_call([this] { step(); })); break;
      case 3: on_other_thread([&] { chosen->reenter.get()(seed); }); break;
      case 4: chosen->reenter.get()(seed); break;
      default: visit(*chosen, random, depth);
    }
  }

  void visit(const place& chosen, std::minstd_rand& random, int depth) {
    const result<attached> scope = chosen.interp.attach();
    if (!scope) return expect(scope);
    thread_state& thread = scope->thread();
    const code_info code{"visit"};
    frame running{code};
    thread.push_frame(running).value();
    switch (random() % 6) {
      case 0: expect(apply_(chosen.reenter, static_cast<int>(random() >> 1))); break;
      case 1: thread.dictionary()->set("kept", counted_value()).value(); break;
      case 2: expect(chosen.interp.import_module(std::to_string(random() % 50))); break;
      case 3:
        for (const std::uint64_t id : chosen.interp.thread_ids())
          expect(chosen.interp.top_frame(id));
        break;
      case 4:
        if (depth < 3) act(random, depth + 1);
        break;
      default:
        for (auto turns = random() % 300; turns != 0; --turns) {
          step();
          const detached away;
        }
    }
    step();
    expect(thread.checkpoint());
    thread.pop_frame();
  }

  const function apply_ =
      function::from_address(reinterpret_cast<void*>(&apply_to), type_of<decltype(apply_to)>())
          .value();
  std::mutex mutex_;
  std::array<std::optional<place>, 4> places_;
};

}  // namespace

TEST_CASE("creating, attaching, interrupting, calling back, exiting and closing, all at once") {
  const unsigned first_seed = setting("MORTISE_SEED", 1);
  for (unsigned seed = first_seed; seed < first_seed + setting("MORTISE_STRESS_ROUNDS", 10);
       ++seed) {
    INFO("seed ", seed);
    stress test;
    {
      std::vector<std::jthread> threads;
      for (unsigned index = 1; index <= 4; ++index)
        threads.emplace_back([&, index] { test.work(seed * 7919 + index, 1500); });
    }
    test.close_all();
    REQUIRE(test.all.faults == 0);
    REQUIRE(test.all.made > 4);
    REQUIRE(test.all.handlers_run == test.all.made);
    REQUIRE(test.all.steps_counted == test.all.steps_taken);
    REQUIRE(test.all.values_alive == 0);
    REQUIRE(interpreter::all().empty());
  }
}
