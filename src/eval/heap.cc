// Tracking and freeing containers, and deciding when to collect their cycles.
#include "src/eval/heap.h"

#include <algorithm>

#include <mortise/base/impl/memory.h>
#include <mortise/value/impl/large_blocks.h>

#include "src/eval/machine.h"

namespace MORTISE_NAMESPACE::eval {
namespace {

constexpr object_operations head_operations{"containers", nullptr, nullptr, nullptr};

// Runs `task` at the interpreter's next checkpoint. No operation is half done there, so destructors
// can safely run any code. A closing interpreter refuses the task, but is about to free everything
// anyway.
void run_at_checkpoint(std::uint64_t interpreter_id, void (*task)()) {
  const result<interpreter> owner = interpreter::find(interpreter_id);
  if (owner) (void)owner->add_pending_call(task);
}

// Tells garbage_search that this heap's containers have a field for its count of references.
struct containers_of {
  static bool is_one(const object& held) { return held.operations->destroy == &destroy_container; }
  std::uintptr_t* sum_in(object& held) const {
    auto& own = static_cast<container&>(held);
    return own.owner_heap == owner_heap ? &own.explained_counts : nullptr;
  }

  const heap* owner_heap;
};

}  // namespace

container::container(const object_operations& type, runtime& in)
    : object{type}, owner_heap{in.parts().containers} {
  owner_heap->link(*this);
}

void destroy_container(object& dead) noexcept {
  auto& held = static_cast<container&>(dead);
  held.owner_heap->dispose(held);
}

heap::heap(std::uint64_t in_interpreter) noexcept
    : interpreter_id{in_interpreter}, all_{head_operations} {
  all_.collector_links[0] = all_.collector_links[1] = &all_;
}

void heap::link(container& made) {
  object* const last = std::exchange(all_.collector_links[0], &made);
  made.collector_links[0] = last;
  made.collector_links[1] = &all_;
  last->collector_links[1] = &made;
  ++size_;
  note_growth();
}

void heap::watch(object& foreign) {
  if (watched_.try_emplace(&foreign, ref<object>::share(&foreign)).second) note_growth();
}

inline void heap::note_growth() {
  const std::size_t bytes = mortise::detail::bytes_in_large_blocks.load(std::memory_order_relaxed);
  lowest_bytes_ = std::min(lowest_bytes_, bytes);
  if (size_ + watched_.size() < threshold_ &&
      bytes - lowest_bytes_ <= byte_allowance_ + lowest_bytes_) [[likely]]
    return;
  threshold_ = SIZE_MAX;
  byte_allowance_ = SIZE_MAX / 2;
  run_at_checkpoint(interpreter_id, [] { runtime::current()->collect(); });
}

void heap::free(container& dead) noexcept {
  const auto [before, after] = dead.collector_links;
  before->collector_links[1] = after;
  after->collector_links[0] = before;
  --size_;
  type_of(dead).free(dead);
}

void heap::dispose(container& dead) noexcept {
  if (current_interpreter_id() == interpreter_id && !is_closed_.load(std::memory_order_relaxed))
      [[likely]]
    return free(dead);
  const std::uint64_t owner = interpreter_id;
  std::unique_lock held{mutex_};
  if (!is_closed_) {
    deferred_.push_back(&dead);
    const bool is_first = deferred_.size() == 1;
    held.unlock();
    if (is_first)
      run_at_checkpoint(owner, [] { runtime::current()->parts().containers->free_deferred(); });
    return;
  }
  free(dead);  // The objects that `dead` holds are queued, and destroyed after this returns.
  const bool was_last = size_ == 0;
  held.unlock();
  if (was_last) delete this;
}

void heap::free_deferred() noexcept {
  std::unique_lock held{mutex_};
  const std::vector<container*> dead = std::exchange(deferred_, {});
  held.unlock();
  for (container* each : dead) free(*each);
}

std::vector<ref<object>> heap::find_garbage() {
  std::vector<object*> all;
  all.reserve(size_);
  for (object* next = all_.collector_links[1]; next != &all_; next = next->collector_links[1]) {
    static_cast<container*>(next)->explained_counts = 0;
    all.push_back(next);
  }
  return mortise::detail::garbage_search{containers_of{this}, std::move(all)}.run(watched_);
}

std::size_t heap::collect() {
  if (std::exchange(is_collecting_, true)) return 0;
  // A finaliser may call C that jumps out of the collection.
  const jump_guard guard{[](void* own) noexcept {
                           static_cast<heap*>(own)->is_collecting_ = false;
                           static_cast<heap*>(own)->threshold_ = min_threshold;
                         },
                         this};
  free_deferred();
  const std::size_t found = mortise::detail::unless_out_of_memory(
      [this] { return mortise::detail::free_garbage(watched_, [this] { return find_garbage(); }); },
      [] { return 0; });
  threshold_ = std::max(2 * (size_ + watched_.size()), min_threshold);
  // A collection's cost grows with the number of containers, so a larger heap allows more bytes
  // between collections.
  byte_allowance_ = min_byte_allowance + 160 * size_;
  lowest_bytes_ = SIZE_MAX;
  is_collecting_ = false;
  return found;
}

void heap::close() noexcept {
  // Collects repeatedly, because a freed C++ callable may have held the last reference to another
  // cycle.
  for (int round = 0; round < mortise::detail::max_collection_rounds && collect() != 0; ++round) {
  }
  std::exchange(watched_, {});
  std::unique_lock held{mutex_};
  while (!deferred_.empty()) {
    held.unlock();
    free_deferred();
    held.lock();
  }
  is_closed_ = true;
  const bool is_empty = size_ == 0;
  held.unlock();
  if (is_empty) delete this;
}

}  // namespace MORTISE_NAMESPACE::eval
