// Counted heap objects, and the handle that owns one.
//
// Counts are atomic, so handles may be copied and dropped on any thread. Destruction is
// iterative: dropping a long chain uses no more stack than dropping one link.
#pragma once

#include <atomic>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include <mortise/base/counts.h>
#include <mortise/types/type_ref.h>
#include <mortise/value/loan_list.h>

namespace MORTISE_NAMESPACE {

struct object;

using object_visitor = void (*)(object& held, void* state);

struct object_operations {
  const char* name;
  void (*destroy)(object& dead) noexcept;
  // Calls `each` once for every count that `holder` has on an object. May be null.
  void (*visit)(const object& holder, object_visitor each, void* state);
  // May be null.
  void (*print)(const object& printed, std::string& out);
  // For a collector: drops what it holds, so that a cycle through it ends. May be null.
  void (*clear)(object& garbage) noexcept = nullptr;
  // For a collector, before it clears anything: runs any code of the user's that its destruction
  // would, and says whether there was some. May be null.
  bool (*finalise)(object& garbage) noexcept = nullptr;
  // The loan lists of the shared object that made it, if calls may borrow it. See loans.h.
  detail::loan_list* loan_lists = nullptr;
};

struct object {
  constexpr explicit object(const object_operations& table) noexcept : operations{&table} {}

  const object_operations* operations;
  std::atomic<std::uintptr_t> count{1};
  // Null until a call borrows it; then that thread's list, or the head of all if there were
  // several.
  std::atomic<detail::loan_list*> lent_to{nullptr};
  object* collector_links[2]{};  // for the collector that made the object
};

// An object that keeps a range of memory alive. Pins are counts on these.
struct region : object {
  using object::object;

  // One past the end counts, as it does in C.
  bool holds(const void* pointer) const noexcept {
    return reinterpret_cast<std::uintptr_t>(pointer) - reinterpret_cast<std::uintptr_t>(address) <=
           size;
  }

  unsigned char* address = nullptr;
  std::size_t size = 0;
  bool is_read_only = false;
  bool has_bounds = true;   // If not, `size` is only as much as is known.
  bool is_foreign = false;  // The memory can outlive this object, so it cannot hold pins.
  bool is_lasting = false;  // The memory does not depend on this object, so it needs no pin.
  bool is_cdata = false;    // Its table cannot tell, since each shared object may have its own.
  bool has_address = true;  // False for the result of a cast, which is a number and no place.
  // Of a cdata: how many views, pointers and pins refer to it. Each forbids the memory to move.
  std::atomic<std::uint32_t> referrers{0};
};

namespace detail {

void destroy(object& dead) noexcept;
// Whether a call has borrowed an object whose count has reached 0. The call then releases it.
bool is_spared_by_loan(object& dying) noexcept;

// Objects that died while this thread was destroying another. Their counts link them.
struct destruction_queue {
  bool is_draining;
  object* first;
};
extern constinit thread_local destruction_queue pending_destructions;

// While it lives, objects are destroyed at once, even if this thread is in the middle of another's
// destructor. For whoever holds a lock that their destructors need.
class fresh_destruction {
 public:
  fresh_destruction() noexcept = default;
  fresh_destruction(const fresh_destruction&) = delete;
  ~fresh_destruction() { pending_destructions = earlier_; }

 private:
  destruction_queue earlier_ = std::exchange(pending_destructions, {});
};

template <class Derived>
void delete_object(object& dead) noexcept {
  delete static_cast<Derived*>(&dead);
}

inline void retain(object& held) noexcept { count_up(held.count); }

// Gives up a count, and says whether the caller must now destroy the object.
MORTISE_ALWAYS_INLINE inline bool drop_count(object& held) noexcept {
  // Nobody can copy the only handle while it is being dropped, which saves a locked instruction.
  const auto was_lent = [&held] { return held.lent_to.load(std::memory_order_relaxed) != nullptr; };
  if (held.count.load(std::memory_order_acquire) == 1 && !was_lent()) return true;
  return count_down(held.count) && !(was_lent() && is_spared_by_loan(held));
}

inline void release(object& held) noexcept {
  if (drop_count(held)) destroy(held);
}

}  // namespace detail

// One count on an object, or nothing.
template <class Object>
class ref {
 public:
  ref() noexcept = default;
  // Takes over a count that the caller had, such as a new object's.
  static ref adopt(Object* held) noexcept { return ref{held}; }
  // Adds a count. `held` may be null.
  static ref share(Object* held) noexcept {
    if (held != nullptr) detail::retain(*held);
    return ref{held};
  }

  ref(const ref& other) noexcept : ref{share(other.held_)} {}
  ref(ref&& other) noexcept : held_{std::exchange(other.held_, nullptr)} {}
  template <std::derived_from<Object> Derived>
  ref(ref<Derived> other) noexcept : ref{other.leak()} {}
  ref& operator=(ref other) noexcept {
    std::swap(held_, other.held_);
    return *this;
  }
  ~ref() {
    if (held_ != nullptr) detail::release(*leak());
  }

  Object* get() const noexcept { return held_; }
  Object& operator*() const noexcept { return *held_; }
  Object* operator->() const noexcept { return held_; }
  explicit operator bool() const noexcept { return held_ != nullptr; }
  // Hands the count to the caller.
  Object* leak() noexcept {
    if constexpr (std::same_as<Object, region>) {
      if (held_ != nullptr && held_->is_cdata) detail::count_down(held_->referrers);
    }
    return std::exchange(held_, nullptr);
  }

 private:
  explicit ref(Object* held) noexcept : held_{held} {
    if constexpr (std::same_as<Object, region>) {
      if (held_ != nullptr && held_->is_cdata) detail::count_up(held_->referrers);
    }
  }

  Object* held_ = nullptr;
};

}  // namespace MORTISE_NAMESPACE
