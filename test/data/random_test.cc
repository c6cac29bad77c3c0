// Random stores, copies, casts and drops, beside a model that knows what should be alive.
// Each block is adopted memory, so its deleter tells us exactly when it is freed.
#include <mortise/data.h>
#include <mortise/types.h>

#include <algorithm>
#include <array>
#include <deque>
#include <random>
#include <vector>

#include "test/support/check.h"

using mortise::cdata;
using mortise::cpointer;
using mortise::type_of;
using mortise::value;

namespace {

constexpr int slots = 4;
constexpr int nothing = -1;

struct block {
  std::array<void*, slots> memory{};
  std::array<int, slots> targets{nothing, nothing, nothing, nothing};
  int times_freed = 0;
};

struct handle {
  int id;
  cdata pointers;  // void *[4]
};

class model {
 public:
  explicit model(unsigned seed) : random_{seed} {}

  void step() {
    if (handles_.size() < 3 || pick(8) == 0) return create();
    const handle to = handles_[pick(handles_.size())];
    const handle from = handles_[pick(handles_.size())];
    std::array<int, slots>& targets = blocks_[to.id].targets;
    const int slot = pick(slots);
    const int source = pick(slots);
    switch (pick(9)) {
      case 0:
        to.pointers.set(slot, from.pointers).value();
        targets[slot] = from.id;
        break;
      case 1:  // through a pointer, of a pointer into the middle
        byref(to.pointers).value().set(slot, byref(from.pointers, 8L * source).value()).value();
        targets[slot] = from.id;
        break;
      case 2:
        to.pointers.set(slot, from.pointers.get(source).value()).value();
        targets[slot] = blocks_[from.id].targets[source];
        break;
      case 3:
        to.pointers.assign(from.pointers).value();
        targets = blocks_[from.id].targets;
        break;
      case 4: {  // The halves may overlap.
        const std::array<int, slots> before = blocks_[from.id].targets;
        to.pointers.slice(slot % 3, 2)
            .value()
            .assign(from.pointers.slice(source % 3, 2).value())
            .value();
        std::copy_n(before.begin() + source % 3, 2, targets.begin() + slot % 3);
        break;
      }
      case 5:
        read_as<cpointer>(mortise::cast(type_of<long*>(), to.pointers)).set(slot, 0).value();
        targets[slot] = nothing;
        break;
      case 6: return follow(to, slot);
      default: handles_.erase(handles_.begin() + pick(handles_.size()));
    }
  }

  // A block is alive exactly while a handle, or a cycle of other blocks, leads to it.
  void check() const {
    std::vector<bool> alive(blocks_.size(), true);
    for (bool changed = true; changed;) {
      std::vector<bool> held(blocks_.size(), false);
      for (const handle& each : handles_) held[each.id] = true;
      for (int id = 0; id < std::ssize(blocks_); ++id) {
        for (const int target : blocks_[id].targets) {
          if (alive[id] && target != nothing && target != id) held[target] = true;
        }
      }
      changed = held != alive;
      alive = held;
    }
    std::vector<int> expected(alive.size());
    std::vector<int> freed(alive.size());
    std::ranges::transform(alive, expected.begin(), [](bool is_alive) { return is_alive ? 0 : 1; });
    std::ranges::transform(blocks_, freed.begin(), &block::times_freed);
    REQUIRE(freed == expected);
  }

  // Cycles are broken through each block's root, as a collector would.
  void finish() {
    for (int id = 0; id < std::ssize(blocks_); ++id) {
      if (blocks_[id].times_freed != 0) continue;
      const auto pointer = cpointer::from(mortise::datum::of_pointer(
          type_of<void**>(), static_cast<void*>(blocks_[id].memory.data()), roots_[id]));
      pointer->array(slots).value().assign(value::list({})).value();
    }
    handles_.clear();
    CHECK(std::ranges::all_of(blocks_, [](const block& each) { return each.times_freed == 1; }));
  }

 private:
  int pick(std::size_t count) { return static_cast<int>(random_() % count); }

  void create() {
    block& made = blocks_.emplace_back();
    const cpointer owned = value{made.memory.data()}
                               .as<cpointer>()
                               .value()
                               .adopt([&made](void*) { ++made.times_freed; }, slots)
                               .value();
    roots_.push_back(owned.inspect().pointer.owner);
    handles_.push_back({static_cast<int>(blocks_.size()) - 1, owned.array(slots).value()});
  }

  void follow(const handle& from, int slot) {
    const int id = blocks_[from.id].targets[slot];
    const auto pointer =
        read_as<cpointer>(mortise::cast(type_of<void**>(), from.pointers.get(slot).value()));
    REQUIRE(pointer.is_null() == (id == nothing));
    if (id == nothing) return;
    const std::ptrdiff_t offset =
        static_cast<void**>(pointer.address()) - blocks_[id].memory.data();
    handles_.push_back({id, (pointer + -offset).value().array(slots).value()});
  }

  std::mt19937 random_;
  std::deque<block> blocks_;
  std::vector<mortise::region*> roots_;  // not counted
  std::vector<handle> handles_;
};

}  // namespace

TEST_CASE("no random sequence leaves a pointer dangling, or leaks outside a cycle") {
  for (unsigned seed = 1; seed <= 40; ++seed) {
    INFO("seed ", seed);
    model world{seed};
    for (int step = 0; step < 300; ++step) {
      world.step();
      world.check();
    }
    world.finish();
  }
}
