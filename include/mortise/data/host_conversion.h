// How the compiled conversions read a host's value: with the wanted type, and with scratch memory.
//
// The inline rule of value/words.h only inspects a value. Whatever the rule declines comes here.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include <mortise/data/storage.h>

namespace MORTISE_NAMESPACE {
namespace detail {

// Scratch memory on the stack of one call. Larger requests go to the heap.
struct scratch_room {
  std::size_t used = 0;
  alignas(16) char bytes[1024];
};

// A host's value, in a form that the compiled conversions understand. Its datum is never a
// buffer: a buffer becomes a cdata.
struct converted {
  datum inspected;
  ref<object> kept{};         // owns what `inspected` borrows, if convert() had to create it
  bool is_temporary = false;  // the datum points into scratch memory on the heap
};

// `room` may be null. If given, it must last as long as the converted value is in use.
result<converted> convert(const host_value& given, const ctype& wanted,
                          scratch_room* room = nullptr);
// Like convert(), for a value that is only looked at, or whose C type is not known.
result<converted> examine(const host_value& given);

result<void> store_number(const ctype& type, const host_value& from, void* to);

struct items_by_pointer {
  ref<data_object> data{};
  ref<call_finisher> copy_back{};  // null if C cannot write to `data`
};
// Copies a list or an object into new data, to pass for `pointer_type`. Returns no data for any
// other value, or if the host does not pass items by pointer.
result<items_by_pointer> pass_items(const ctype& pointer_type, const host_value& given,
                                    const datum& inspected);

// What a list or an object already has for one field or element of data that C may have changed.
struct given_part {
  bool is_current = false;  // It has an item, and C has not changed the part.
  ref<region> nested{};     // It has a list or an object to update, which this pins.
};
// `before` holds the bytes of `whole_part` from before the call.
result<std::vector<given_part>> given_parts(const slot& whole_part, const unsigned char* before,
                                            const host_value& items);

// The number of items in a list.
result<std::size_t> count_items(const host_value& list);

}  // namespace detail

// What Host::convert is told about the conversion in progress.
class conversion_request {
 public:
  // Void if nothing gives a type, as for an argument after `...`.
  const ctype& wanted() const noexcept { return wanted_; }

  // Memory for the converted value, aligned to 16 bytes. The datum that Host::convert returns may
  // point into it: as a string, a buffer or a pointer. The memory lasts until the call returns or,
  // if the pointer is stored or returned, as long as that pointer. Ask at most once.
  result<std::span<char>> scratch(std::size_t size);

  // Keeps a value that Host::convert has made, on the same terms, and returns its datum. Ask at
  // most once.
  datum hold(value made) noexcept { return (held_ = std::move(made)).inspect(); }

  // The value of the wanted enum's enumerator with this name.
  result<datum> enumerator(std::string_view name) const;
  // For a language with few types: takes a string as an enumerator's name, and a real that has an
  // integer value as that integer, where those are wanted. Returns any other datum unchanged.
  result<datum> loosely(const datum& given) const;

 private:
  friend result<detail::converted> detail::convert(const detail::host_value& given,
                                                   const ctype& wanted, detail::scratch_room* room);

  conversion_request(const ctype& wanted, detail::scratch_room* room) noexcept
      : wanted_{wanted}, room_{room} {}

  const ctype& wanted_;
  detail::scratch_room* room_;
  std::span<char> memory_;
  ref<detail::data_object> heap_memory_;
  value held_;
};

}  // namespace MORTISE_NAMESPACE
