// Hands out callbacks' addresses, and keeps released ones in quarantine.
#include <algorithm>
#include <deque>
#include <mutex>

#include <mortise/types/builder.h>

#include "src/base/failure.h"
#include "src/base/process.h"
#include "src/base/room.h"
#include "src/call/callback_shape.h"
#include "src/call/quick.h"

namespace mortise::detail {
namespace {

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
    if (target::native == target::x86_64_linux_gnu && static_used_ < static_callback_count) {
      callback_slot& slot = mortise_callback_slots[static_used_];
      slot.code = trampoline_at(static_used_++);
      return slot;
    }
    if (quarantine_.size() <= callback_quarantine || is_running_anywhere(*quarantine_.front()))
      return overflow_.emplace_back();
    callback_slot& slot = *quarantine_.front();
    quarantine_.pop_front();
    return slot;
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

constexpr object_operations callback_operations{"callback", &destroy_callback, &visit_callback,
                                                nullptr};
constexpr object_operations shape_operations{"callback shape", nullptr, nullptr, nullptr};

result<std::unique_ptr<callback_shape>> make_shape(const ctype& function, const void* fallback) {
  if (function.kind() != type_kind::function)
    return fail(errc::type_mismatch, function.name(), " is not a function type");
  if (function.is_variadic())
    return fail(errc::unsupported, "nothing says what arguments ", function.name(), " would get");
  MORTISE_TRY(check_signature(function));
  auto shape = std::make_unique<callback_shape>(shape_operations);
  shape->signature = function;
  shape->fixed_count = shape->parameter_count = function.parameters().size();
  if (!has_room(function.element().size()))
    return fail(errc::out_of_memory, "there is no memory for its fallback result");
  shape->fallback.resize(function.element().size());
  if (fallback != nullptr)
    std::copy_n(static_cast<const unsigned char*>(fallback), shape->fallback.size(),
                shape->fallback.begin());
  if (has_classifier) {
    MORTISE_TRY(keep_plan(*shape));
    find_sources(*shape);
  }
  return shape;
}

void* choose_entry(const callback_shape& shape, const quick_entries& entries,
                   register_signature& registers) {
  if (entries.typed != nullptr) return entries.typed;
  const call_plan& plan = *shape.plan;
  // A narrow signed result would have to be extended.
  const bool has_plain_result =
      plan.result.empty() || plan.result[0].size >= 4 || !plan.result[0].is_signed;
  if (!shape.is_direct || !has_plain_result || plan.stack_size != 0 ||
      plan.integer_registers > register_signature::integers) {
    return general_callback_entry();
  }
  bool has_rules = true;
  for (const piece& part : plan.arguments) {
    const ctype& type = *shape.signature->parameters()[part.argument];
    has_rules &= travels_as_integer(type) || type.scalar() == scalar::float64;
    const quick_result rule = has_rules ? result_rule(type) : quick_result{};
    const bool is_counted = type.kind() == type_kind::pointer && data_of(type).owner != nullptr;
    registers.arguments[registers.count++] = {
        part.where == place::integer_register ? part.index
                                              : register_signature::integers + part.index,
        rule.tag | (is_counted ? std::uintptr_t{tag::counted} : 0),
        rule.integer_mask | rule.real_mask, rule.sign_bit,
        rule.tag == tag::integer ? rule.attention : 0};
  }
  if (has_rules && entries.for_values != nullptr) return entries.for_values;
  return entries.for_addresses != nullptr ? entries.for_addresses : general_callback_entry();
}

}  // namespace

callback_body::callback_body() noexcept : region{callback_operations} {}

result<void> install(callback_body& body, const ctype& signature, const void* fallback,
                     const quick_entries& entries) {
  const ctype& function = function_in(signature);
  result<std::unique_ptr<callback_shape>> shape = make_shape(function, fallback);
  if (!shape) return std::move(shape).error().prefixed("cannot make a callback: ");
  MORTISE_TRY_LET(pointer_type, pointer_to(function));

  callback_slot& slot = slot_pool::instance().take();
  const std::unique_ptr<callback_shape> earlier{std::exchange(slot.shape, shape->release())};
  if (slot.code != nullptr && slot.closure == nullptr) {
    slot.entry = choose_entry(*slot.shape, entries, body.registers);
  } else if (auto done = prepare_closure(slot); !done) {
    slot_pool::instance().give_back(slot);
    return std::move(done).error().prefixed("cannot make a callback: ");
  }
  body.slot = &slot;
  body.address = static_cast<unsigned char*>(slot.code);
  body.pointer_type = pointer_type;
  body.home = current_attachment();
  if (body.home != nullptr) body.home->retain();
  slot.body.store(&body, std::memory_order_release);
  return {};
}

void free_body(callback_body& body) noexcept {
  callback_slot& slot = *body.slot;
  attachment* const home = body.home;
  // A typed entry belongs to the program, which may be a plug-in that is unloaded next.
  std::atomic_ref{slot.entry}.store(general_callback_entry(), std::memory_order_relaxed);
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
