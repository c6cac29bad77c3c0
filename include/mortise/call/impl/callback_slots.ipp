// Allocates callbacks' addresses, and keeps released addresses in quarantine.
//
// An address is only ever used for one signature, so even a very late call reaches a handler that
// takes the arguments that C passes.
#pragma once

#include <algorithm>
#include <deque>
#include <mutex>
#include <unordered_map>

#include <mortise/base/impl/failure.h>
#include <mortise/base/impl/lazy.h>
#include <mortise/base/impl/system.h>
#include <mortise/call/impl/callback_shape.h>
#include <mortise/call/impl/trampoline_pool.h>
#include <mortise/types/builder.h>
#include <mortise/types/impl/arena.h>

namespace MORTISE_NAMESPACE::detail {

namespace {

void* general_entry([[maybe_unused]] const call_layout& layout) noexcept {
  if constexpr (is_x86_64) {
    if (layout.is_microsoft) return microsoft_entry();
  }
  if constexpr (has_classifier && !is_positional)
    return reinterpret_cast<void*>(&mortise_general_entry);
  return nullptr;
}

// A hash that is the same for a type and for a later declaration of that type. A struct behind a
// pointer is hashed by its tag alone, since it may be incomplete.
std::uint64_t fingerprint_of(const ctype& type, bool is_pointee) {
  std::uint64_t hash = static_cast<std::uint64_t>(type.kind());
  const auto add = [&hash](std::uint64_t part) { hash = mix_bits(hash + 1) + part; };
  if (type.is_record()) {
    add(std::hash<std::string_view>{}(type.tag()));
    if (is_pointee) return hash;
    for (const field_info& member : type.members()) {
      add(member.bit_offset);
      add(fingerprint_of(*member.type, false));
    }
  } else if (type.kind() == type_kind::pointer || type.has_elements()) {
    add(fingerprint_of(type.element(), is_pointee || !type.has_elements()));
  } else if (type.kind() == type_kind::function) {
    add(static_cast<std::uint64_t>(type.convention()));
    add(fingerprint_of(type.element(), is_pointee));
    for (const ctype* parameter : type.parameters()) add(fingerprint_of(*parameter, is_pointee));
  }
  add(static_cast<std::uint64_t>(type.scalar()));
  add(type.size());
  add(type.canonical().alignment());
  return hash;
}

constinit os::static_mutex pool_lock;

// Every member is guarded by `pool_lock`.
struct slot_pool {
  struct known_type {
    std::uint64_t key = 0;
    const ctype* function = nullptr;
    type_ref pointer;
    signature_slots* slots = nullptr;
  };

  // Looking up a signature takes longer than all the rest of making a callback, so recent lookups
  // are cached. Each cache entry keeps its function type alive.
  result<const known_type&> look_up(const ctype& function) {
    const std::uint64_t key = key_of(function);
    known_type& known = recent[wanted_key(key) >> 58];
    if (known.function == &function && known.key == key) return known;
    MORTISE_TRY_LET(pointer, pointer_to(function));
    signature_slots& slots = signatures[fingerprint_of(function, false)];
    if (slots.name.empty()) slots.name = function.name();
    known = {key, &function, pointer, &slots};
    return known;
  }

  // Returns the signature's oldest released slot if its quarantine is over, otherwise a new one.
  result<callback_slot&> take(signature_slots& slots) {
    if (callback_slot* const oldest = slots.oldest;
        oldest != nullptr && releases - oldest->shape->released_at > callback_quarantine &&
        !is_running_anywhere(*oldest)) {
      slots.oldest = oldest->shape->next_released;
      return *oldest;
    }
    MORTISE_TRY_LET(slot, unused.take());
    slot.shape = &shapes.emplace_back();
    slot.shape->slots = &slots;
    return slot;
  }

  void quarantine_slot(callback_slot& slot) {
    signature_slots& slots = *slot.shape->slots;
    slot.shape->released_at = releases++;
    slot.shape->next_released = nullptr;
    (slots.oldest == nullptr ? slots.oldest : slots.newest->shape->next_released) = &slot;
    slots.newest = &slot;
  }

  known_type recent[64];
  std::unordered_map<std::uint64_t, signature_slots> signatures;
  std::uint64_t releases = 0;
  trampoline_pool unused;
  std::deque<callback_shape> shapes;
};

constinit lazy<slot_pool> pool;

void quarantine_slot(callback_slot& slot) {
  const std::scoped_lock held{pool_lock};
  pool.get().quarantine_slot(slot);
}

constexpr os::fork_handlers pool_fork_handlers{[] { pool_lock.lock(); }, [] { pool_lock.unlock(); },
                                               [] { pool_lock.unlock(); }};
const os::fork_watcher pool_fork_watcher{os::fork_stage::callback_slots, pool_fork_handlers};

// Frees the pool only when a plug-in is unloaded. At process exit C may still call back.
MORTISE_AT_UNLOAD(101) void free_pool_of_plugin() {
  if (pool.peek() != nullptr && os::is_unloading()) pool.destroy();
}

void destroy_callback(object& dead) noexcept {
  auto& body = static_cast<callback_body&>(dead);
  if (body.slot == nullptr) return body.free(body);
  body.slot->shape->was_released_by_closing = body.vm != nullptr && body.vm->is_closing();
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
  if (function.element().size() > max_bytes_by_value)
    return fail(errc::limit_exceeded, "its result takes more than 1 MiB; return a pointer");
  return layout_for(function.canonical(), has_classifier ? passing::native : passing::portable);
}

void* choose_entry(const call_layout& layout, const inline_entry& entry) {
  if (entry.typed != nullptr) return entry.typed;
  const auto has_one_register = [](const step& next) {
    return next.is_whole && !next.is_block() && next.place != 8 * entry_integers &&
           next.place < sizeof(register_image);
  };
  const bool suits = entry.for_registers != nullptr && layout.can_jump &&
                     layout.is_microsoft == is_positional && !layout.returns_in_memory &&
                     std::ranges::all_of(layout.steps, has_one_register);
  void* const chosen = suits ? entry.for_registers(layout) : nullptr;
  return chosen != nullptr ? chosen : general_entry(layout);
}

result<callback_slot&> take_slot(const ctype& function, type_ref& pointer_type) {
  const std::scoped_lock held{pool_lock};
  MORTISE_TRY_LET(known, pool.get().look_up(function));
  pointer_type = known.pointer;
  return pool.get().take(*known.slots);
}

}  // namespace

callback_body::callback_body() noexcept : region{callback_operations} {}

result<void> install(callback_body& body, const ctype& signature, const void* fallback,
                     const inline_entry& entry) {
  const ctype& function = function_in(signature);
  result<ref<call_layout>> layout = layout_of_callback(function);
  if (!layout) return std::move(layout).error().prefixed("cannot make a callback: ");
  // Done now because neither is async-signal-safe, and the callback may be used as a signal
  // handler.
  measure_stack();
  os::can_fence_all_threads();

  MORTISE_TRY_LET(slot, take_slot(function, body.pointer_type));
  callback_shape& shape = *slot.shape;
  if (!shape.layout) shape.layout = *layout;
  if constexpr (!has_classifier) {
    if (auto done = slot.code == nullptr ? prepare_closure(slot) : result<void>{}; !done) {
      quarantine_slot(slot);
      return std::move(done).error().prefixed("cannot make a callback: ");
    }
  }
  shape.fallback.assign(function.element().size(), 0);
  if (fallback != nullptr)
    std::copy_n(static_cast<const unsigned char*>(fallback), shape.fallback.size(),
                shape.fallback.begin());
  const bool must_not_return = function.traits().is_noreturn;
  shape.leaves_c = must_not_return ? unwind_policy::always : unwind_policy::never;
  std::atomic_ref{slot.entry}.store(
      must_not_return ? general_entry(**layout) : choose_entry(**layout, entry),
      std::memory_order_relaxed);

  body.slot = &slot;
  body.address = static_cast<unsigned char*>(slot.code);
  body.layout = *std::move(layout);
  body.vm = current_attachment();
  if (body.vm != nullptr) body.vm->retain();
  slot.body.store(&body, std::memory_order_release);
  return {};
}

void leave_c_on_failure(callback_body& body) noexcept {
  unwind_policy never = unwind_policy::never;
  body.slot->shape->leaves_c.compare_exchange_strong(never, unwind_policy::on_failure);
  std::atomic_ref{body.slot->entry}.store(general_entry(*body.layout), std::memory_order_relaxed);
}

void free_body(callback_body& body) noexcept {
  callback_slot& slot = *body.slot;
  attachment* const vm = body.vm;
  // An inline entry is code in the user's program, which may be a plug-in about to be unloaded.
  std::atomic_ref{slot.entry}.store(general_entry(*body.layout), std::memory_order_relaxed);
  if (vm == nullptr) {
    body.free(body);
  } else {
    vm->dispose(
        [](void* dead) noexcept {
          static_cast<callback_body*>(dead)->free(*static_cast<callback_body*>(dead));
        },
        &body);
    vm->release();
  }
  quarantine_slot(slot);
}

}  // namespace MORTISE_NAMESPACE::detail
