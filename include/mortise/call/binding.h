// The part of a run-time function that is the same for every host: an address, a type, and that
// type's call_layout. impl/bind.ipp makes bindings.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include <mortise/call/call_layout.h>
#include <mortise/data/storage.h>

namespace MORTISE_NAMESPACE {

// Which code makes the machine-level call. Both back ends produce the same results.
enum class backend : std::uint8_t {
  automatic,  // native if this machine has a native back end, otherwise libffi
  native,     // thunks compiled from C++; on x86-64 and AArch64
  libffi,
};

namespace detail {

struct variations;

// The region's address is the function's address, so a pointer to the function can pin the binding.
struct binding : region {
  using region::region;

  ref<call_layout> layout;
  const ctype* returns = nullptr;
  bool keeps_lock = false;  // calls do not leave the thread's attachment
  // The declaration constrains the arguments, as a format string does (impl/declared_rules.h), so
  // each call must go through bind_for_count().
  bool has_declared_rules = false;
  backend used = backend::automatic;
  declared_arity arity;
  variations* extras = nullptr;  // owned; null unless the function takes extra arguments
  // Null unless this is a macro, which has no address; see macro_call.h. `signature` owns it.
  const header_item* macro = nullptr;
  type_ref signature;
  ref<object> keeper;  // keeps the code loaded; unrelated to the keepers of value/words.h
  std::string name;
};

// A cache of the bindings that calls of one variadic function have needed. Each binding acts as if
// the function had been declared with one list of extra arguments. Any thread may search the lists
// or add to them.
struct variations {
  struct variation {
    std::uint64_t key;  // a hash of the extra arguments' types
    ref<binding> bound;
    variation* next;
  };

  static constexpr std::uint64_t with_type(std::uint64_t key, std::uint64_t type_key) noexcept {
    return (key + type_key) * 0x9e3779b97f4a7c15;
  }
  std::atomic<variation*>& list_for(std::uint64_t key) noexcept { return lists[key >> 60]; }
  const binding* find(std::uint64_t key) noexcept {
    const variation* next = list_for(key).load(std::memory_order_acquire);
    while (next != nullptr && next->key != key) next = next->next;
    return next != nullptr ? next->bound.get() : nullptr;
  }

  std::atomic<variation*> lists[16]{};
  std::atomic<std::size_t> count{0};
};

// Returns the function type. Wherever a signature is required, a function pointer type is accepted.
constexpr const ctype& function_in(const ctype& signature) noexcept {
  return signature.kind() == type_kind::pointer ? signature.element() : signature;
}

// `keeper`, which may be null, keeps the function's code loaded.
result<ref<binding>> bind(std::string_view name, void* address, const ctype& signature,
                          backend wanted, ref<object> keeper);
// Makes a binding with no address; each call supplies the address.
result<ref<binding>> bind_signature(const ctype& signature, backend wanted);

// Null unless the object, which may be null, is a binding.
const binding* as_binding(const object* candidate) noexcept;

ref<binding> keeping_lock(const binding& function);

result<ref<binding>> bind_extra(const binding& function, std::span<const type_ref> extra);

// Returns the binding for one call. Checks the number of arguments and the declared rules, and
// takes the extra arguments' types from the format string or from their values. `arguments` is the
// first element of an array.
result<ref<binding>> bind_for_count(const binding& function, const host_value& arguments,
                                    std::size_t count);

result<std::string> explain(const binding& function);

// Prefixes the message with the function's name and parameters, as in "add(int, int): ".
MORTISE_COLD error in_call_to(const binding& function, error failure);
// As in_call_to(), for a failure that concerns the function's result.
MORTISE_COLD error in_result_of(const binding& function, error failure);

}  // namespace detail
}  // namespace MORTISE_NAMESPACE
