// Creates, resizes and destroys data_objects, both roots and views.
#pragma once

#include <mortise/data/storage.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <new>
#include <unordered_set>
#include <vector>

#include <mortise/base/impl/failure.h>
#include <mortise/base/impl/system.h>
#include <mortise/base/stack.h>
#include <mortise/data/impl/pins.h>
#include <mortise/data/impl/print.h>
#include <mortise/data/impl/roots.h>
#include <mortise/data/impl/small_data.h>
#include <mortise/data/impl/thread_storage.h>
#include <mortise/data/pointer_target.h>
#include <mortise/data/slot.h>
#include <mortise/types/layout.h>
#include <mortise/value/convert.h>
#include <mortise/value/impl/large_blocks.h>
#include <mortise/value/loans.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

// Must run before the pins are released, since the deleter may still follow the data's pointers.
bool run_deleter(object& dying) noexcept {
  auto& data = static_cast<data_object&>(dying);
  if (!std::exchange(data.is_adopted, false)) return false;
  static_cast<deleter&>(*data.keeper).run(static_cast<deleter&>(*data.keeper), data.address);
  return true;
}

void clear_data(object& garbage) noexcept {
  auto& data = static_cast<data_object&>(garbage);
  if (data.pins == nullptr) return;
  run_deleter(data);
  for (const pin_table::pin& each : data.pins->copy(0, data.size))
    std::memset(data.address + each.first, 0, sizeof(void*));
  delete std::exchange(data.pins, nullptr);
}

// Fast path: small data that owns nothing else only has to release its type and return its block.
MORTISE_ALWAYS_INLINE inline bool free_if_plain(data_object& data) noexcept {
  if (!data.is_block || data.pins != nullptr || data.allocation != nullptr || data.keeper ||
      data.root != &data) [[unlikely]]
    return false;
  data.type.~type_ref();
  recycle_block(&data);
  return true;
}

void destroy_data(object& dead) noexcept {
  auto& data = static_cast<data_object&>(dead);
  if (free_if_plain(data)) return;
  if (rarely(data.is_thread_storage)) forget_thread_storage(data);
  run_deleter(data);
  if (data.root != &data) {
    count_down(data.root->referrers);
    release(*data.root);
  }
  delete data.pins;
  if (data.allocation != nullptr) count_large_block(data.size, 0);
  std::free(data.allocation);
  const bool is_block = data.is_block;
  data.~data_object();
  if (is_block) return recycle_block(&data);
  ::operator delete(&data);
}

void discard_data(typed_region& dead) noexcept {
  if (!free_if_plain(static_cast<data_object&>(dead))) destroy(dead);
}

void visit_data(const object& holder, object_visitor each, void* state) {
  const auto& data = static_cast<const data_object&>(holder);
  if (data.root != &data) each(*data.root, state);
  if (data.guard) each(*data.guard, state);
  if (data.keeper) each(*data.keeper, state);
  if (data.pins != nullptr) data.pins->visit(each, state);
}

slot slot_of(const object& data) {
  return whole(static_cast<data_object&>(const_cast<object&>(data)));
}

void print_data(const object& printed, std::string& out) { print(slot_of(printed), out); }

datum load_scalar(const typed_region& data) {
  return is_stored_as_number(*data.type) ? load_number(*data.type, data.address)
                                         : load_pointer(slot_of(data));
}

ref<data_object> make_object(const ctype& type) {
  auto* const made = ::new (take_block()) data_object{data_operations, type};
  made->is_block = true;
  return ref<data_object>::adopt(made);
}

std::size_t alignment_padding_for(const ctype& type) {
  return larger(type.alignment(), heap_alignment) - heap_alignment;
}

unsigned char* aligned_for(const ctype& type, void* memory) {
  return static_cast<unsigned char*>(memory) +
         ((0 - reinterpret_cast<std::uintptr_t>(memory)) & (type.alignment() - 1));
}

// Unlike memset, calloc leaves fresh pages untouched.
result<void*> allocate(const ctype& type, std::size_t size) {
  const bool is_possible = size <= facts_of(target::native).max_object_size;
  void* const memory =
      is_possible ? std::calloc(1, larger(size + alignment_padding_for(type), 1)) : nullptr;
  if (memory == nullptr)
    return fail(errc::out_of_memory, "cannot allocate ", size, " bytes for ", type.name());
  count_large_block(0, size);
  return memory;
}

}  // namespace

constinit const typed_region::operations_table data_operations{
    {"cdata", &destroy_data, &visit_data, &print_data, &clear_data, &run_deleter, &all_loan_lists},
    &load_scalar,
    [](const typed_region& root) { return static_cast<const data_object&>(root).pins != nullptr; },
    &discard_data};

result<void> check_can_exist(const ctype& type) {
  if (!type.is_complete()) {
    return fail(errc::incomplete_type, "there can be no data of type ", type.name(),
                ", whose size is unknown");
  }
  return {};
}

data_object* as_data(region& candidate) noexcept {
  return candidate.is_cdata ? static_cast<data_object*>(&candidate) : nullptr;
}

ref<data_object> make_data_beyond_block(const ctype& type, std::size_t size) {
  data_object* const made = place_data(::operator new(inline_offset + size), type, size);
  std::memset(made->address, 0, size);
  return ref<data_object>::adopt(made);
}

MORTISE_NOINLINE result<ref<data_object>> make_data(const ctype& type) {
  if (type.is_complete() && is_small(type)) [[likely]]
    return make_small_data(type, type.size());
  MORTISE_TRY(check_can_exist(type));
  return make_data(type, type.size());
}

MORTISE_NOINLINE result<ref<data_object>> make_data(const ctype& type, std::size_t size) {
  MORTISE_TRY(check_can_exist(type.kind() == type_kind::array ? type.element() : type));
  if (size <= largest_inline && type.alignment() <= heap_alignment)
    return make_small_data(type, size);
  ref<data_object> made = make_object(type);
  made->size = size;
  MORTISE_TRY_LET(allocation, allocate(type, size));
  made->address = aligned_for(type, made->allocation = allocation);
  return made;
}

result<void> resize(data_object& data, std::size_t size) {
  if (data.root != &data || data.is_foreign || data.keeper)
    return fail(errc::no_owner, "only data that owns its storage can be resized");
  if (size < data.type->size())
    return fail(errc::out_of_range, data.type->name(), " needs at least ",
                counted(data.type->size(), "byte"));
  if (is_borrowed(data) || data.referrers.load(std::memory_order_acquire) != 0 ||
      (data.pins != nullptr && data.pins->points_into_root())) {
    return fail(errc::in_use,
                "views or pointers refer to this storage, and resizing would strand them");
  }
  MORTISE_TRY_LET(allocation, allocate(*data.type, size));
  unsigned char* const moved = aligned_for(*data.type, allocation);
  std::memcpy(moved, data.address, smaller(size, data.size));
  if (data.allocation != nullptr) count_large_block(data.size, 0);
  std::free(std::exchange(data.allocation, allocation));
  data.address = moved;
  // A pointer that straddles the new end loses its pin too.
  const std::size_t kept = size - smaller(size, sizeof(void*) - 1);
  const std::size_t before = std::exchange(data.size, size);
  if (data.pins == nullptr) return {};
  data.pins->note_resize();
  if (before > size) data.pins->displace(kept, before - kept);
  data.pins->settle();
  return {};
}

ref<data_object> make_bare_root(void* address, std::size_t size) {
  ref<data_object> made = make_object(type_of<void>());
  made->address = static_cast<unsigned char*>(address);
  made->size = size;
  return made;
}

ref<data_object> make_placeless_data(ref<object> keeper) {
  ref<data_object> made = make_bare_root(nullptr, 0);
  made->has_address = false;
  made->is_read_only = true;
  made->keeper = std::move(keeper);
  return made;
}

constinit std::atomic<data_object*> only_unknown_root{nullptr};

MORTISE_NOINLINE data_object& make_unknown_root() {
  ref<data_object> made = make_bare_root(nullptr, 0);
  made->is_foreign = made->needs_no_pin = true;
  made->has_bounds = false;
  data_object* earlier = nullptr;
  return only_unknown_root.compare_exchange_strong(earlier, made.get()) ? *made.leak() : *earlier;
}

MORTISE_AT_UNLOAD(101) static void free_unknown_root_of_plugin() {
  if (only_unknown_root != nullptr && os::is_unloading())
    release(*only_unknown_root.exchange(nullptr));
}

ref<data_object> root_for_owner(region& owner) {
  if (data_object* const data = as_data(owner)) return ref<data_object>::share(whole(*data).root);
  ref<data_object> root = make_bare_root(owner.address, owner.size);  // the owner is text
  root->is_read_only = true;
  root->keeper = ref<region>::share(&owner);
  return root;
}

result<ref<data_object>> make_foreign_data(const ctype& type, void* address, bool is_read_only,
                                           ref<object> keeper) {
  MORTISE_TRY(check_can_exist(type));
  if (address == nullptr) return fail(errc::invalid_argument, "there is no data at a null address");
  ref<data_object> made = make_bare_root(address, type.size());
  made->type = type;
  made->is_read_only = is_read_only || type.is_const();
  made->is_foreign = made->needs_no_pin = true;
  made->has_bounds = static_cast<bool>(keeper);
  made->keeper = std::move(keeper);
  return made;
}

void visit_reachable(data_object& data, object_visitor each, void* state) {
  struct search {
    std::unordered_set<object*> seen;
    std::vector<object*> waiting;
  } found{{&data}, {&data}};
  const object_visitor note = [](object& held, void* progress) {
    auto& [seen, waiting] = *static_cast<search*>(progress);
    if (seen.insert(&held).second) waiting.push_back(&held);
  };
  while (!found.waiting.empty()) {
    object& next = *found.waiting.back();
    found.waiting.pop_back();
    each(next, state);
    if (next.operations->visit != nullptr) next.operations->visit(next, note, &found);
  }
}

MORTISE_NOINLINE result<ref<data_object>> make_view(const slot& of) {
  if (of.bit_width != 0) {
    return fail(errc::type_mismatch,
                "a bit-field has no address, so it has no view; use get and set");
  }
  ref<data_object> made = make_object(*of.type);
  made->address = of.address;
  made->size = of.size;
  made->is_read_only = of.is_read_only;
  if (of.is_open_ended && of.root->has_bounds)
    made->size = static_cast<std::size_t>(of.root->address + of.root->size - of.address);
  made->has_bounds = !of.is_open_ended || of.root->has_bounds;
  made->guard = ref<region>::share(of.guard);
  made->root = ref<data_object>::share(of.root).leak();
  count_up(of.root->referrers);
  if (rarely(of.root->is_thread_storage)) add_thread_storage_view(*made);
  return made;
}

}  // namespace MORTISE_NAMESPACE::detail
