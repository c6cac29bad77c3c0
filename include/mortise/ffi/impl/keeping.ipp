// The tables of an FFI's kept callbacks, finalisers and handles.
#pragma once

#include <mortise/ffi/keeping.h>

#include <atomic>
#include <map>
#include <mutex>
#include <unordered_map>

#include <mortise/base/impl/failure.h>
#include <mortise/base/impl/system.h>

namespace MORTISE_NAMESPACE::detail {

struct kept_values : object {
  using callback_key = std::pair<const void*, const ctype*>;
  struct callback {
    value pointer;
    type_ref wanted;
    const void* identity;
    bool is_shared = false;
  };
  struct lock {
    explicit lock(kept_values& all) : held{all.mutex} {}
    os::fork_delay delay;
    std::scoped_lock<std::mutex> held;
  };

  kept_values() noexcept : object{table} {}
  static kept_values& of(object& kept) noexcept { return static_cast<kept_values&>(kept); }

  static constexpr object_operations table{"kept values", &delete_object<kept_values>, nullptr,
                                           nullptr};
  // Only the FFI's own thread uses these two.
  std::unordered_map<const void*, callback> callbacks;
  std::map<callback_key, void*> callbacks_by_identity;

  std::mutex mutex;  // guards the rest, and each finaliser's `pending` and links
  finaliser* newest_finaliser = nullptr;
  std::unordered_map<const void*, region*> handles;
};

namespace {

void visit_callback_target(const object& holder, object_visitor each, void* state) {
  each(*static_cast<const callback_target&>(holder).callee, state);
}
constexpr object_operations callback_target_operations{
    "callback's function", &delete_object<callback_target>, &visit_callback_target, nullptr};

// The caller holds the mutex.
finaliser_call unlink_finaliser(finaliser& self) noexcept {
  if (!self.pending.function) return {};
  (self.newer != nullptr ? self.newer->older : kept_values::of(*self.kept).newest_finaliser) =
      self.older;
  if (self.older != nullptr) self.older->newer = self.newer;
  return std::move(self.pending);
}

finaliser_call take_call(finaliser& self) noexcept {
  const kept_values::lock held{kept_values::of(*self.kept)};
  return unlink_finaliser(self);
}

void run_finaliser_now(void* retained) noexcept {
  const auto self = ref<finaliser>::adopt(static_cast<finaliser*>(retained));
  const finaliser_call due = take_call(*self);
  if (!due.function) return;
  if (self->vm == nullptr || self->vm == current_attachment()) return self->call(*self, due);
  attachment* const previous = exchange_attachment(nullptr);
  if (previous != nullptr) previous->leave();
  if (self->vm->enter()) {
    exchange_attachment(self->vm);
    self->call(*self, due);
    self->vm->exit();
  }
  exchange_attachment(previous);
  if (previous != nullptr) (void)previous->reenter();
}

void dispose_finaliser(deleter& due, void* /*address*/) {
  auto& self = static_cast<finaliser&>(due);
  retain(self);
  self.vm != nullptr ? self.vm->dispose(&run_finaliser_now, &self) : run_finaliser_now(&self);
}

// A handle's address is a serial number and not memory, so that no later handle can take its place.
// The numbers lie where Linux maps nothing by itself, yet fit wherever a real pointer does.
constinit std::atomic<std::uintptr_t> next_handle_address{std::uintptr_t{1} << 46};

struct value_handle : region {
  value_handle(object& all, ref<region> pinned)
      : region{table}, kept{ref<object>::share(&all)}, target{std::move(pinned)} {
    address = reinterpret_cast<unsigned char*>(next_handle_address += alignof(std::max_align_t));
    const kept_values::lock held{kept_values::of(all)};
    kept_values::of(all).handles.emplace(address, target.get());
  }
  ~value_handle() {
    const kept_values::lock held{kept_values::of(*kept)};
    kept_values::of(*kept).handles.erase(address);
  }
  static void visit(const object& holder, object_visitor each, void* state) {
    each(*static_cast<const value_handle&>(holder).target, state);
  }

  static constexpr object_operations table{
      "handle", &delete_object<value_handle>, &visit, nullptr, nullptr, nullptr, &all_loan_lists};
  ref<object> kept;
  ref<region> target;
};

}  // namespace

ref<object> make_kept_values() { return ref<object>::adopt(new kept_values); }

callback_target::callback_target(ref<region> pinned) noexcept
    : region{callback_target_operations}, callee{std::move(pinned)} {}

result<type_ref> callback_signature(const ctype& type) {
  const ctype& signature = function_in(type);
  if (signature.kind() != type_kind::function)
    return fail(errc::type_mismatch, "a callback needs a function type, not ", type.name());
  if (!signature.is_unprototyped()) return type_ref{signature};
  return function_type(signature.element(), std::span<const type_ref>{});
}

void* share_kept_callback(object& kept, const void* identity, const ctype& pointer_type) {
  kept_values& all = kept_values::of(kept);
  const auto known = all.callbacks_by_identity.find({identity, &pointer_type.element()});
  if (known == all.callbacks_by_identity.end()) return nullptr;
  all.callbacks.at(known->second).is_shared = true;
  return known->second;
}

void keep_callback(object& kept, value pointer, const void* identity, const ctype& pointer_type) {
  kept_values& all = kept_values::of(kept);
  const datum inspected = pointer.inspect();
  const region& target = *static_cast<callback_body*>(inspected.pointer.owner)->pinned;
  const_cast<callback_target&>(static_cast<const callback_target&>(target)).is_replaceable = true;
  void* const address = inspected.pointer.address;
  all.callbacks.emplace(address, kept_values::callback{std::move(pointer), pointer_type, identity});
  if (identity != nullptr) all.callbacks_by_identity[{identity, &pointer_type.element()}] = address;
}

result<callback_body&> claim_kept_callback(object& kept, const datum& pointer) {
  kept_values& all = kept_values::of(kept);
  const auto found =
      all.callbacks.find(pointer.kind == value_kind::pointer ? pointer.pointer.address : nullptr);
  if (found == all.callbacks.end())
    return fail(errc::not_found, "this is no callback, or it has been freed");
  kept_values::callback& own = found->second;
  if (own.is_shared)
    return fail(errc::invalid_argument, "this callback is shared; make your own with a cast");
  all.callbacks_by_identity.erase({std::exchange(own.identity, nullptr), &own.wanted->element()});
  return static_cast<callback_body&>(*own.pointer.inspect().pointer.owner);
}

void free_kept_callback(object& kept, const void* address) {
  (void)kept_values::of(kept).callbacks.extract(address);
}

void free_kept_callbacks(object& kept) {
  kept_values::of(kept).callbacks_by_identity.clear();
  (void)std::exchange(kept_values::of(kept).callbacks, {});
}

finaliser::finaliser(const object_operations& table, object& all, finaliser_call due)
    : deleter{table},
      pending{std::move(due)},
      kept{ref<object>::share(&all)},
      vm{current_attachment()} {
  run = &dispose_finaliser;
  if (vm != nullptr) vm->retain();
  const kept_values::lock held{kept_values::of(all)};
  older = std::exchange(kept_values::of(all).newest_finaliser, this);
  if (older != nullptr) older->newer = this;
}

finaliser::~finaliser() {
  take_call(*this);
  if (vm != nullptr) vm->release();
}

void finaliser::visit(const object& holder, object_visitor each, void* state) {
  const finaliser_call& due = static_cast<const finaliser&>(holder).pending;
  if (due.function) each(*due.function, state);
  if (object* const argument = due.argument.heap_object()) each(*argument, state);
}

result<value> guard_with(ref<finaliser> guard) {
  const value original = guard->pending.argument;
  const datum inspected = original.inspect();
  auto* const data =
      inspected.kind == value_kind::data ? static_cast<data_object*>(inspected.data) : nullptr;
  MORTISE_TRY_LET(plain, data != nullptr ? address_of(*data, 0) : pointer_in(inspected));
  const bool is_array = data != nullptr && data->type->kind() == type_kind::array;
  const std::size_t length = is_array ? element_count(whole(*data)) : 0;
  MORTISE_TRY_LET(
      pointer, guarded(plain, std::move(guard), is_array && data->has_bounds ? &length : nullptr));
  if (data == nullptr)
    return value::of(datum::of_pointer(*pointer.type, pointer.address, pointer.owner.get()));
  MORTISE_TRY_LET(view, dereference(pointer, is_array ? &length : nullptr));
  view->has_address = data->has_address;
  return value::of(datum::of_data(*view));
}

result<value> cancel_finaliser(const datum& guarded) {
  deleter* const found = deleter_of(
      guarded.kind == value_kind::data
          ? datum::of_pointer(type_of<void*>(), guarded.data->address, guarded.data->owner())
          : guarded);
  if (found == nullptr || found->operations->visit != &finaliser::visit)
    return fail(errc::type_mismatch, describe(guarded), " has no finaliser");
  return take_call(static_cast<finaliser&>(*found)).argument;
}

finaliser_call take_newest_finaliser(object& kept) {
  kept_values& all = kept_values::of(kept);
  const kept_values::lock held{all};
  return all.newest_finaliser != nullptr ? unlink_finaliser(*all.newest_finaliser)
                                         : finaliser_call{};
}

value new_handle(object& kept, ref<region> pinned) {
  const auto made = ref<region>::adopt(new value_handle{kept, std::move(pinned)});
  return value::of(datum::of_pointer(type_of<void*>(), made->address, made.get()));
}

result<ref<region>> handle_target(object& kept, const datum& pointer) {
  MORTISE_TRY_LET(given, pointer_in(pointer));
  kept_values& all = kept_values::of(kept);
  const kept_values::lock held{all};
  const auto found = all.handles.find(given.address);
  if (found != all.handles.end()) return ref<region>::share(found->second);
  return fail(errc::invalid_argument, "this pointer is no handle, or the handle has been freed");
}

constinit const payload_operations pin_payload{
    [](void* pinned) noexcept { retain(*static_cast<region*>(pinned)); },
    [](void* pinned) noexcept { release(*static_cast<region*>(pinned)); }};

}  // namespace MORTISE_NAMESPACE::detail
