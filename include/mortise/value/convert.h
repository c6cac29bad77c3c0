// The compiled conversions between a datum and a C number or pointer. They handle what the inline
// rule of words.h cannot: wide numbers, wide text, pairs of types that have not been matched
// before, and every error. They are "compiled" once for all hosts, in impl/numbers.ipp and
// impl/pointers.ipp.
//
// A conversion that fails writes nothing. Memory need not be aligned.
#pragma once

#include <cstddef>
#include <string>

#include <mortise/base/result.h>
#include <mortise/value/datum.h>
#include <mortise/value/host.h>

namespace MORTISE_NAMESPACE::detail {

// `type` must be arithmetic, and may have either byte order.
datum load_number(const ctype& type, const void* from) noexcept;
result<void> store_number(const ctype& type, const datum& from, void* to);

// For bit-fields: converts `width` bits of an integral `type`, held in the low bits of a uint128.
datum from_bits(const ctype& type, std::size_t width, uint128 bits) noexcept;
result<uint128> to_bits(const ctype& type, std::size_t width, const datum& from);

// Loads the number or pointer that a scalar cdata holds. Returns any other datum unchanged.
datum unwrapped(const datum& from);

// Whether the datum is a cdata whose bytes are a whole value of this type.
bool holds_value_of(const ctype& type, const datum& from);
// Whether data of type `given` can be passed, by value or by address, as a `wanted`. Records an
// accepted pair in types/matches.h, where the rule will find the pair.
bool accepts_data(const ctype& wanted, const ctype& given, bool is_read_only);

// Whether the datum is a cdata that only stands for something else, such as a type or a macro.
inline bool is_placeless(const datum& given) noexcept {
  return given.kind == value_kind::data && !given.data->has_address &&
         given.data->type->kind() == type_kind::void_type;
}
// The error for using the address of a cdata whose `has_address` is false.
MORTISE_COLD error has_no_address(const datum& number);
// Fails if a pointer's owner, which may be null, `is_gone`.
result<void> check_not_gone(const region* owner);

struct converted_pointer {
  void* address = nullptr;
  region* owner = nullptr;      // borrowed from the datum or from `copy`
  ref<region> copy{};           // a copy that the conversion allocated, as for wide text
  bool is_host_string = false;  // `address` points to characters that no region owns
};

// The address is valid as long as both `from` and the returned converted_pointer are.
result<converted_pointer> to_pointer(const ctype& type, const datum& from);

// Returns a reference that keeps the target of `pointer` alive, or null if the target has no owner.
// `pointer` was converted from `from`, the datum of `source`. Characters that cannot be pinned are
// copied, and `pointer.address` is updated to point into the copy.
result<ref<region>> keep_target(converted_pointer& pointer, const datum& from,
                                const host_value& source);

// The copy is immutable, and ends with a NUL that counts towards the region's size.
result<ref<region>> copy_string(std::string_view characters);

// The characters of text or bytes, or the C string that a pointer or array holds.
result<std::string> to_std_string(const datum& from);

// Appends the printed form of a value to `out`.
void print(const datum& inspected, std::string& out);
// Describes a value for an error message: "the real number 2.5".
std::string describe(const datum& inspected);

// The type of a pointer to data of type `pointee`, or `void *` if `pointee` is another machine's
// type.
result<type_ref> pointer_type_for(const ctype& pointee, bool is_read_only);

}  // namespace MORTISE_NAMESPACE::detail
