// Throws, jumps, fiber switches, releases and forks, in a random order and nested in one another.
#include <sys/wait.h>
#include <unistd.h>

#include <memory>
#include <optional>
#include <random>

#include "test/control/fixture.h"
#include "test/support/process.h"

using mortise::callback;
using mortise::cdata;
using mortise::value;

namespace {

int call_back(int (*each)(int), int argument, const void* /*lent*/) { return each(argument); }

// A handler gives `answer` unless something that it set off ends its call another way. No frame
// that a jump can skip has a local with a destructor.
class stress : public with_interpreter {
 public:
  explicit stress(unsigned seed) : random_{seed} { current = this; }

  void round() {
    nest(0, 0, false);
    for (int fiber = 0; fiber < 2; ++fiber) {
      while (is_waiting_[fiber]) resume(fiber);
    }
    REQUIRE(is_as_before());
    REQUIRE(lent_.resize(16).has_value());
    REQUIRE(alive_.use_count() <= 1 + static_cast<long>(std::size(handlers_)));
  }

 private:
  static constexpr int answer = 42;
  static constexpr int deepest = 12;
  static inline stress* current;

  int pick(int count) { return static_cast<int>(random_() % static_cast<unsigned>(count)); }

  // The argument has the depth, the count of guards that a jump may go to, and the kind of stack.
  void nest(int depth, int guards, bool is_on_fiber) {
    std::optional<callback<int(int)>>& chosen = handlers_[pick(4)];
    if (!chosen) {
      chosen.emplace([this, kept = alive_](int packed) {
        return act(packed >> 8, packed >> 1 & 127, (packed & 1) != 0) + *kept;
      });
    }
    const bool is_guarded = pick(2) == 0;
    const int packed =
        (depth + 1) << 8 | (guards + (is_guarded ? 1 : 0)) << 1 | (is_on_fiber ? 1 : 0);
    const int padding = is_on_fiber ? 0 : pick(2) * 10'000;
    const mortise::result<value> outcome =
        is_guarded ? guard_(chosen->get(), packed, padding) : plain_(chosen->get(), packed, lent_);
    const bool is_right =
        outcome ? read_as<int>(outcome) == answer || (is_guarded && read_as<int>(outcome) == -1)
                : contains(outcome.error().message(), "the number is odd");
    REQUIRE(is_right);
    REQUIRE(thread.is_current());
  }

  int act(int depth, int guards, bool is_on_fiber) {
    for (int steps = pick(4); steps != 0; --steps) {
      switch (pick(9)) {
        case 0: REQUIRE_FALSE(halve_(1).has_value()); break;
        case 1: return halve(1);
        case 2:
          if (guards != 0) (void)jump_(lent_, pick(guards));
          break;
        case 3: handlers_[pick(4)].reset(); break;
        case 4:
          if (has_fibers) is_on_fiber ? yield_fiber() : resume(pick(2));
          break;
        case 5:
          if (pick(200) == 0) call_in_child();
          break;
        default:
          if (depth < deepest) nest(depth, guards, is_on_fiber);
      }
    }
    return answer;
  }

  void resume(int fiber) {
    const auto body = [](int) { current->nest(0, 0, true); };
    is_waiting_[fiber] = (is_waiting_[fiber] ? resume_fiber(fiber) : start_fiber(fiber, body)) == 0;
  }

  void call_in_child() {
    const pid_t child = fork();
    if (child == 0) _exit(read_as<int>(guard_(callback<int(int)>{halve}, 0, 0)));
    int status = 1;
    waitpid(child, &status, 0);
    REQUIRE(status == 0);
  }

  std::mt19937 random_;
  const mortise::function guard_ = bound(guarded);
  const mortise::function plain_ = bound(call_back);
  const mortise::function jump_ = bound(jump_out);
  const mortise::function halve_ = bound(halve);
  const cdata lent_ = cdata::make(mortise::type_of<int[2]>()).value();
  const std::shared_ptr<int> alive_ = std::make_shared<int>(0);
  std::optional<callback<int(int)>> handlers_[4];
  bool is_waiting_[2]{};
};

}  // namespace

TEST_CASE("any mix of throws, jumps, fibers, releases and forks leaves memory flat") {
  const unsigned seed = setting("MORTISE_SEED", 1U);
  INFO("seed ", seed);
  // The addresses in quarantine are the one thing that would grow for a while.
  for (std::size_t made = 0; made < 2 * mortise::callback_quarantine; ++made)
    callback<int(int)>{halve};
  stress mixed{seed};
  const auto rounds = static_cast<int>(setting("MORTISE_STRESS_ROUNDS", 3000U));
  CHECK(growth_over(rounds, [&] { mixed.round(); }) < 16 << 10);
}
