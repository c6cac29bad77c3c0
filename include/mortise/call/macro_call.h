// Calls of a header's macros. A macro has no signature: each list of argument types gets a wrapper
// (types/header_item.h) and a binding of its own, which the macro's `variations` keep.
//
// call_macro() in checked_call.h finds that binding, and impl/macros.ipp makes it.
#pragma once

#include <cstddef>
#include <cstdint>

#include <string>
#include <vector>

#include <mortise/call/binding.h>

namespace MORTISE_NAMESPACE::detail {

inline constexpr std::uint64_t string_macro_key = 4;

// Equal only for arguments that a macro gets in the same way, and 0 for one that the view alone
// does not settle. `View` is a view of the value; see value/words.h.
template <class View>
MORTISE_ALWAYS_INLINE inline std::uint64_t macro_key(const View& given) noexcept {
  if (std::int64_t number = 0; given.is_integer(number))
    return number == static_cast<int>(number) ? 1 : 2;
  if (datum::pointer_data pointer{}; given.is_pointer(pointer)) {
    const bool is_read_only = pointer.owner != nullptr && pointer.owner->is_read_only;
    return variations::with_type(lookup_key(*pointer.type), is_read_only ? 1 : 0);
  }
  if (double number = 0; given.is_real(number)) return 3;
  if (typed_region* data = nullptr; given.is_data(data)) {
    return variations::with_type(lookup_key(*data->type),
                                 (data->has_address ? 2U : 4U) + data->is_read_only);
  }
  if (datum::buffer_data buffer{}; given.is_buffer(buffer))
    return variations::with_type(lookup_key(*buffer.type), buffer.type->is_const() ? 3 : 2);
  const char* characters = nullptr;
  if (region* owner = nullptr; given.is_text() || given.is_string(characters, owner))
    return string_macro_key;
  if (std::int64_t truth = 0; given.is_boolean(truth)) return 5;
  return given.is_null() ? 6 : 0;
}

// `library` is the object behind a mortise::library.
result<ref<binding>> bind_macro(std::string_view name, const ctype& type, backend wanted,
                                ref<object> library);
// The binding for these arguments, which are the first of an array.
result<ref<binding>> bind_macro_for(const binding& macro, const host_value& arguments,
                                    std::size_t count);
// The binding for arguments of these types.
result<ref<binding>> bind_macro_for(const binding& macro, std::span<const type_ref> types);

// A macro's cast may drop `const`, and the host's strings must not change. This copies those among
// the arguments, to compare after the call.
class string_arguments {
 public:
  string_arguments(const host_value& arguments, std::size_t count);
  // Fails if the macro changed any of them.
  result<void> restore(const binding& macro) const;

 private:
  struct saved {
    std::size_t index;
    char* characters;
    std::string before;
    ref<region> owner;
  };
  std::vector<saved> strings_;
};

bool is_initialiser_macro(const binding& macro) noexcept;
// What a call of such a macro returns; see data/initialiser.h.
result<value> defer_initialiser(const binding& macro, const host_value& arguments,
                                std::size_t count);

}  // namespace MORTISE_NAMESPACE::detail
