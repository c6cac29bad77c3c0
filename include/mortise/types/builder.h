// Describing C types at run time. Each new type keeps alive the types that it is made of,
// and copies the names that it is given.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <span>
#include <string_view>

#include <mortise/base/result.h>
#include <mortise/types/layout.h>
#include <mortise/types/type_ref.h>

namespace MORTISE_NAMESPACE {

inline constexpr std::size_t max_nesting = 256;  // of pointers, arrays, functions and members
inline constexpr std::size_t max_parameters = 1024;

result<type_ref> pointer_to(const ctype& pointee);
result<type_ref> array_of(const ctype& element, std::size_t length);
// `element[]`, for the last member of a struct.
result<type_ref> flexible_array_of(const ctype& element);
// Returns the array of unknown length that `type` is or ends in, or null if there is none. Adds the
// array's offset to `offset`.
const ctype* flexible_part(const ctype& type, std::size_t& offset) noexcept;
type_ref const_of(const ctype& type);
// The big-endian form of a number, array, struct or union: each number is stored most significant
// byte first. A struct keeps its layout. Fails for a pointer, which has no big-endian form.
result<type_ref> big_endian_of(const ctype& type);
// The same type under another name, as a typedef makes it.
type_ref clone(const ctype& type, std::string_view name);

// Arrays and functions among the parameters become pointers, as in C.
result<type_ref> function_type(const ctype& returns, std::span<const type_ref> parameters,
                               bool is_variadic = false);
inline result<type_ref> function_type(const ctype& returns,
                                      std::initializer_list<type_ref> parameters,
                                      bool is_variadic = false) {
  return function_type(returns, std::span{parameters.begin(), parameters.size()}, is_variadic);
}

// The same function type with `traits` attached, as a declaration's attributes would attach them.
result<type_ref> with_traits(const ctype& signature, const function_traits& traits);
// The same function type with another calling convention, as the attribute ms_abi gives it.
result<type_ref> with_convention(const ctype& signature, calling_convention convention);

result<type_ref> enum_type(std::string_view tag, const ctype& underlying,
                           std::span<const enumerator> enumerators);

// Collects the members of a struct or union, and lays them out in finish().
//
// type() is incomplete until finish() succeeds. A struct refers to itself through a pointer to
// type(). finish() modifies type(), so while it runs no other thread may use type() or any type
// derived from type().
class struct_builder {
 public:
  // `tag` may be empty.
  explicit struct_builder(std::string_view tag, const layout_options& options = {});
  struct_builder(const struct_builder&) = delete;
  struct_builder& operator=(const struct_builder&) = delete;
  ~struct_builder();

  const ctype& type() const noexcept;

  // Must be called before any member is added. New members start after the base's full size.
  struct_builder& extend(const ctype& base);
  // An empty name makes a struct or union an anonymous member.
  struct_builder& add(std::string_view name, const ctype& type, member_options options = {});
  // An empty name makes padding, which may be 0 bits wide.
  struct_builder& add_bits(std::string_view name, const ctype& type, std::size_t width,
                           member_options options = {});

  // Returns the finished type, or the first error in the options or members.
  result<type_ref> finish();

 private:
  struct draft;
  draft* draft_;  // owned; not a unique_ptr, to keep <memory> out of every user's build
};

}  // namespace MORTISE_NAMESPACE
