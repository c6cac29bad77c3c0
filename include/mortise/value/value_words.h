// The two words of a built-in value, and how the rule in words.h reads them.
#pragma once

#include <cstdint>

#include <mortise/base/compiler.h>
#include <mortise/value/datum.h>
#include <mortise/value/string_object.h>

namespace MORTISE_NAMESPACE::detail {

// A value's first word. A tag of `first_pointer` or more is the address of a pointer's ctype. Bit 0
// is set if the value owns a reference: to its heap object, or to the arena of that ctype.
namespace tag {
enum : std::uintptr_t {
  null = 0,
  boolean = 2,
  integer = 4,
  large_integer = 6,  // from 2^63 up
  real = 8,
  borrowed_text = 10,   // a C string that outlives the call in progress
  checked_struct = 12,  // a borrowed C++ struct, already checked against its parameter
  counted = 1,
  boxed_number = 1,
  text = 3,
  bytes = 5,
  owned_pointer = 7,
  data = 9,
  list = 11,
  named = 13,
  other = 15,
  failure = 17,  // only inside a result<value>
  first_pointer = 32,
};
}  // namespace tag

// Trivial, so that it is passed and returned in two registers.
struct value_words {
  std::uintptr_t tag;
  std::uint64_t payload;

  template <class Object>
  Object& as_object() const noexcept {
    return static_cast<Object&>(*reinterpret_cast<object*>(payload));
  }
  const ctype& pointer_type() const noexcept {
    return *reinterpret_cast<const ctype*>(tag & ~std::uintptr_t{tag::counted});
  }
};

// The object behind a pointer that keeps its target alive. On the heap, a pointer_object owns
// references to the pointer's type and owner. A call `f(...)` creates one on the stack, which only
// borrows the type and owner.
struct pointer_object : object {
  static const object_operations table;

  explicit pointer_object(const datum::pointer_data& held) noexcept
      : object{table}, pointer{held} {}

  datum::pointer_data pointer;
};

// The words of a new pointer value, which takes over the reference in `owner`.
value_words owned_pointer_words(const ctype& type, void* address, ref<region> owner);

// The words of a pointer with no owner. If the tag is counted, the caller must retain the type's
// arena, as value_access::share() does.
inline value_words pointer_words(const ctype& type, const void* address) noexcept {
  const bool is_counted = data_of(type).owner != nullptr;
  return {reinterpret_cast<std::uintptr_t>(&type) | is_counted,
          reinterpret_cast<std::uintptr_t>(address)};
}

// The view of a built-in value. It has the same interface as datum_view in words.h.
struct value_view {
  bool is_null() const noexcept { return words.tag == tag::null; }
  bool is_integer(std::int64_t& number) const noexcept {
    number = static_cast<std::int64_t>(words.payload);
    return words.tag == tag::integer;
  }
  bool is_large_integer(std::uint64_t& number) const noexcept {
    return is(tag::large_integer, number);
  }
  bool is_boolean(std::int64_t& number) const noexcept { return is(tag::boolean, number); }
  bool is_real(double& number) const noexcept {
    number = __builtin_bit_cast(double, words.payload);
    return words.tag == tag::real;
  }
  bool is_pointer(datum::pointer_data& pointer) const noexcept {
    if (words.tag >= tag::first_pointer) {
      pointer = {&words.pointer_type(), reinterpret_cast<void*>(words.payload), nullptr};
      return true;
    }
    if (usually(words.tag != tag::owned_pointer)) return false;
    pointer = words.as_object<pointer_object>().pointer;
    if (pointer.owner == nullptr) __builtin_unreachable();
    return true;
  }
  bool is_data(typed_region*& data) const noexcept {
    if (words.tag != tag::data) return false;
    data = &words.as_object<typed_region>();
    return true;
  }
  static bool is_buffer(datum::buffer_data& /*buffer*/) noexcept { return false; }
  bool is_string(const char*& characters, region*& owner) const noexcept {
    if (words.tag != tag::text && words.tag != tag::bytes)
      return is(tag::borrowed_text, characters);
    owner = &words.as_object<region>();
    characters = reinterpret_cast<const char*>(owner->address);
    return true;
  }
  bool is_text() const noexcept { return words.tag == tag::text || is_unowned_string(); }
  bool is_text_with_nul() const noexcept {
    return words.tag == tag::text && !words.as_object<string_object>().has_no_nul;
  }
  static bool needs_copy() noexcept { return false; }
  bool is_unowned_string() const noexcept { return words.tag == tag::borrowed_text; }
  bool has_bytes() const noexcept {
    return usually(words.tag == tag::data) || rarely(words.tag == tag::checked_struct);
  }
  bool is_checked_struct(const unsigned char*& bytes) const noexcept {
    return is(tag::checked_struct, bytes);
  }

  template <class T>
  bool is(std::uintptr_t wanted, T& payload) const noexcept {
    if (words.tag != wanted) return false;
    payload = __builtin_bit_cast(T, words.payload);
    return true;
  }

  const value_words& words;
};

}  // namespace MORTISE_NAMESPACE::detail
