// Finds garbage by trial deletion: a count that no object in the heap explains is a root.
//
// Containers have room for the sums. Other objects that they reach, such as a cdata, its pins and
// the callbacks in those, get an entry in a table.
#include "src/eval/heap.h"

namespace mortise::eval {
namespace {

constexpr std::uintptr_t reachable = UINTPTR_MAX;

class search {
 public:
  explicit search(const heap& of) : heap_{of} {}

  // Null for one that cannot be in a cycle of this heap's.
  std::uintptr_t* explained_counts(object& held) {
    if (held.operations->destroy == &destroy_container) {
      auto& own = static_cast<container&>(held);
      return own.home == &heap_ ? &own.explained_counts : nullptr;
    }
    if (held.operations->visit == nullptr && held.operations->clear == nullptr) return nullptr;
    const auto [entry, is_new] = foreign_.try_emplace(&held, 0);
    if (is_new) all.push_back(&held);
    return &entry->second;
  }

  template <class Each>
  static void visit(const object& holder, Each each) {
    if (holder.operations->visit == nullptr) return;
    holder.operations->visit(
        holder, [](object& held, void* state) { (*static_cast<Each*>(state))(held); }, &each);
  }

  void explain(object& held) {
    if (std::uintptr_t* const counts = explained_counts(held)) ++*counts;
  }

  void mark_from(object& root) {
    const auto mark = [this](object& held) {
      std::uintptr_t* const counts = explained_counts(held);
      if (counts != nullptr && std::exchange(*counts, reachable) != reachable)
        pending_.push_back(&held);
    };
    for (mark(root); !pending_.empty();) {
      const object* const next = pending_.back();
      pending_.pop_back();
      visit(*next, mark);
    }
  }

  std::vector<object*> all;

 private:
  const heap& heap_;
  std::unordered_map<const object*, std::uintptr_t> foreign_;
  std::vector<const object*> pending_;
};

}  // namespace

std::vector<ref<object>> heap::find_garbage() {
  search graph{*this};
  graph.all.reserve(size_);
  for (object* next = all_.collector_links[1]; next != &all_; next = next->collector_links[1]) {
    static_cast<container*>(next)->explained_counts = 0;
    graph.all.push_back(next);
  }
  for (const auto& [watched, count] : watched_) graph.explain(*watched);
  // NOLINTBEGIN(modernize-loop-convert): these add to what they walk.
  for (std::size_t index = 0; index < graph.all.size(); ++index)
    search::visit(*graph.all[index], [&graph](object& held) { graph.explain(held); });

  for (std::size_t index = 0; index < graph.all.size(); ++index) {
    object& each = *graph.all[index];
    // One that nothing here holds may be on its way out, on another thread.
    const std::uintptr_t explained = *graph.explained_counts(each);
    if (explained == 0 || explained != each.count.load(std::memory_order_acquire))
      graph.mark_from(each);
  }
  // NOLINTEND(modernize-loop-convert)
  std::vector<ref<object>> garbage;
  for (object* each : graph.all) {
    if (*graph.explained_counts(*each) != reachable) garbage.push_back(ref<object>::share(each));
  }
  return garbage;
}

}  // namespace mortise::eval
