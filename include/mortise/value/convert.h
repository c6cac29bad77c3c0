// Converts between a datum and a C number or pointer, where the inline rule of words.h cannot: wide
// numbers, wide text, pairs of types that are new to it, and every refusal.
//
// A conversion that fails writes nothing. Memory need not be aligned.
#pragma once

#include <cstddef>
#include <string>

#include <mortise/base/result.h>
#include <mortise/value/datum.h>
#include <mortise/value/host.h>

namespace MORTISE_NAMESPACE::detail {

// `type` is arithmetic, in either byte order.
datum load_number(const ctype& type, const void* from) noexcept;
result<void> store_number(const ctype& type, const datum& from, void* to);

// For bit-fields: `width` bits of an integral `type`, in the low bits of the number.
datum from_bits(const ctype& type, std::size_t width, uint128 bits) noexcept;
result<uint128> to_bits(const ctype& type, std::size_t width, const datum& from);

// The number or pointer in a scalar cdata. Any other datum is itself.
datum unwrapped(const datum& from);

// Whether the datum is a cdata whose bytes are a whole value of this type.
bool holds_value_of(const ctype& type, const datum& from);
// Whether data of type `given` can be passed, by value or by address, as a `wanted`.
bool accepts_data(const ctype& wanted, const ctype& given, bool is_read_only);

// For a cdata whose `has_address` is false.
MORTISE_COLD error has_no_address(const datum& number);

struct converted_pointer {
  void* address = nullptr;
  region* owner = nullptr;      // borrowed from the datum or from `copy`
  ref<region> copy{};           // made by the conversion, as for wide text
  bool is_host_string = false;  // it points to characters that no region owns
};

// The address is good as long as `from` and the result both are.
result<converted_pointer> to_pointer(const ctype& type, const datum& from);

// Takes a count on what `pointer`, converted from `from`, points into. The result is null where
// that has no owner. Characters that cannot be pinned are copied, and the address follows them.
result<ref<region>> keep_target(converted_pointer& pointer, const datum& from,
                                const host_value& source);

// Immutable, and followed by a NUL that counts towards the region's size.
result<ref<region>> copy_string(std::string_view characters);

// The characters of text or bytes, or the C string that a pointer or array holds.
result<std::string> to_std_string(const datum& from);

// As a value is printed.
void print(const datum& inspected, std::string& out);
// In words, for messages: "the real number 2.5".
std::string describe(const datum& inspected);

// The type of a pointer to data of type `pointee`. It is `void *` for another machine's type.
result<type_ref> pointer_type_for(const ctype& pointee, bool is_read_only);

}  // namespace MORTISE_NAMESPACE::detail
