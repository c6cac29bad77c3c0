// Hands out callbacks' addresses, and keeps released ones in quarantine.
#include <algorithm>
#include <deque>
#include <mutex>

#include <mortise/types/builder.h>

#include "src/base/failure.h"
#include "src/base/process.h"
#include "src/base/room.h"
#include "src/call/callback_shape.h"

namespace mortise::detail {

// `used`, because link-time optimisation does not see the references in the trampolines' assembly.
[[gnu::used]] callback_slot mortise_callback_slots[static_callback_count];

namespace {

void* general_entry() noexcept {
  if constexpr (has_classifier) return mortise_general_entry;
  return nullptr;
}

class slot_pool {
 public:
  // Never destroyed: C may call back while the process exits.
  static slot_pool& instance() {
    static slot_pool& only = *new slot_pool;
    return only;
  }

  // A fresh static slot if there is one, then the oldest that has served its time, then a new one.
  callback_slot& take() {
    const std::scoped_lock held{lock_};
    if constexpr (has_classifier) {
      if (static_used_ < static_callback_count) {
        callback_slot& slot = mortise_callback_slots[static_used_];
        slot.code = first_trampoline() + trampoline_size * static_used_++;
        return slot;
      }
    }
    if (quarantine_.size() <= callback_quarantine || is_running_anywhere(*quarantine_.front()))
      return overflow_.emplace_back();
    callback_slot& slot = *quarantine_.front();
    quarantine_.pop_front();
    return slot;
  }

  // Making a pointer type takes longer than all the rest of making a callback, so recent ones are
  // kept. Each keeps its function type alive, as a slot in quarantine does.
  result<type_ref> pointer_type_for(const ctype& function) {
    const std::scoped_lock held{lock_};
    type_ref& known = pointer_types_[wanted_key(function) >> 58];
    if (&known->element() == &function) return known;
    MORTISE_TRY_LET(made, pointer_to(function));
    return known = made;
  }

  void give_back(callback_slot& slot) {
    const std::scoped_lock held{lock_};
    quarantine_.push_back(&slot);
  }

 private:
  slot_pool() {
    static constexpr auto unlock = [] { instance().lock_.unlock(); };
    static constexpr fork_handlers handlers{[] { instance().lock_.lock(); }, unlock, unlock};
    handle_forks(fork_stage::callback_slots, handlers);
  }

  std::mutex lock_;
  type_ref pointer_types_[64];
  std::size_t static_used_ = 0;
  std::deque<callback_slot> overflow_;
  std::deque<callback_slot*> quarantine_;
};

void destroy_callback(object& dead) noexcept {
  auto& body = static_cast<callback_body&>(dead);
  if (body.slot == nullptr) return body.free(body);
  retire(body);
}

void visit_callback(const object& holder, object_visitor each, void* state) {
  if (const ref<region>& pinned = static_cast<const callback_body&>(holder).pinned)
    each(*pinned, state);
}

constexpr object_operations callback_operations{
    "callback", &destroy_callback, &visit_callback, nullptr, nullptr, nullptr, &all_loan_lists};

result<ref<call_layout>> layout_of_callback(const ctype& function) {
  if (function.kind() != type_kind::function)
    return fail(errc::type_mismatch, function.name(), " is not a function type");
  if (function.is_variadic())
    return fail(errc::unsupported, "nothing says what arguments ", function.name(), " would get");
  if (!has_room(function.element().size()))
    return fail(errc::out_of_memory, "there is no memory for its fallback result");
  return layout_for(function, has_classifier ? passing::native : passing::closure);
}

void* choose_entry(const call_layout& layout, const inline_entry& entry) {
  if (entry.typed != nullptr) return entry.typed;
  const auto has_one_register = [](const step& next) {
    return next.is_whole && !next.is_block() && next.place != 8 * entry_integers &&
           next.place < sizeof(register_image);
  };
  const bool suits = entry.for_registers != nullptr && layout.can_jump &&
                     !layout.returns_in_memory &&
                     std::ranges::all_of(layout.steps, has_one_register);
  void* const chosen = suits ? entry.for_registers(layout) : nullptr;
  return chosen != nullptr ? chosen : general_entry();
}

}  // namespace

callback_body::callback_body() noexcept : region{callback_operations} {}

result<void> install(callback_body& body, const ctype& signature, const void* fallback,
                     const inline_entry& entry) {
  const ctype& function = function_in(signature);
  result<ref<call_layout>> layout = layout_of_callback(function);
  if (!layout) return std::move(layout).error().prefixed("cannot make a callback: ");
  MORTISE_TRY_LET(pointer_type, slot_pool::instance().pointer_type_for(function));

  callback_slot& slot = slot_pool::instance().take();
  if (slot.shape == nullptr) slot.shape = new callback_shape;
  callback_shape& shape = *slot.shape;
  shape.layout = *std::move(layout);
  shape.signature = function;
  shape.fallback.assign(function.element().size(), 0);
  if (fallback != nullptr)
    std::copy_n(static_cast<const unsigned char*>(fallback), shape.fallback.size(),
                shape.fallback.begin());
  if (slot.code != nullptr && slot.closure == nullptr) {
    slot.entry = choose_entry(*shape.layout, entry);
  } else if (auto done = prepare_closure(slot); !done) {
    slot_pool::instance().give_back(slot);
    return std::move(done).error().prefixed("cannot make a callback: ");
  }
  body.slot = &slot;
  body.address = static_cast<unsigned char*>(slot.code);
  body.layout = shape.layout.get();
  body.pointer_type = std::move(pointer_type);
  body.home = current_attachment();
  if (body.home != nullptr) body.home->retain();
  slot.body.store(&body, std::memory_order_release);
  return {};
}

void free_body(callback_body& body) noexcept {
  callback_slot& slot = *body.slot;
  attachment* const home = body.home;
  // A typed entry belongs to the program, which may be a plug-in that is unloaded next.
  std::atomic_ref{slot.entry}.store(general_entry(), std::memory_order_relaxed);
  if (home == nullptr) {
    body.free(body);
  } else {
    home->dispose(
        [](void* dead) noexcept {
          static_cast<callback_body*>(dead)->free(*static_cast<callback_body*>(dead));
        },
        &body);
    home->release();
  }
  slot_pool::instance().give_back(slot);
}

}  // namespace mortise::detail
