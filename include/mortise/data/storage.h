// The part of a cdata that is the same for every host: its memory, its pins, and the compiled
// routines that find, load and store its parts.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include <mortise/base/result.h>
#include <mortise/data/field_handle.h>
#include <mortise/value/host.h>
#include <mortise/value/value.h>

namespace MORTISE_NAMESPACE {

// Names one part of a cdata: a field by its path or handle, or an element by its index.
// It borrows what it is made from, and is meant only as a parameter.
class selector {
 public:
  selector(const char* path) noexcept : path_{path} {}
  selector(std::string_view path) noexcept : path_{path} {}
  selector(const std::string& path) noexcept : path_{path} {}
  selector(const field_handle& handle) noexcept : path_{handle.path()}, handle_{&handle} {}
  template <std::integral Index>
  selector(Index index) noexcept : index_{index}, is_index_{true} {}
  selector(int128 index) noexcept : index_{index}, is_index_{true} {}

  bool is_index() const noexcept { return is_index_; }
  int128 index() const noexcept { return index_; }
  std::string_view path() const noexcept { return path_; }
  const field_handle* handle() const noexcept { return handle_; }

 private:
  int128 index_ = 0;
  std::string_view path_;
  const field_handle* handle_ = nullptr;
  bool is_index_ = false;
};

namespace detail {

class pin_table;

struct data_object : typed_region {
  data_object(const operations_table& table, const ctype& held) noexcept
      : typed_region{table, held} {
    is_read_only = held.is_const();
    is_cdata = true;
  }

  // These are set only in a root; the last two also in the view behind a guarded pointer.
  pin_table* pins = nullptr;   // owned; made by the first store that needs it
  void* allocation = nullptr;  // owned; null if the storage follows this object or is foreign
  ref<object> keeper;          // of storage that it does not own
  bool is_adopted = false;     // `keeper` is a deleter
  bool is_block = false;       // it lies in one of a thread's spare blocks
};

// One place in a root's storage. It borrows the root and the type.
struct slot {
  data_object* root;
  const ctype* type;
  unsigned char* address;
  std::size_t size;  // for a flexible array, all that is left of its struct's storage
  bool is_read_only;
  std::uint8_t bit_shift = 0;
  std::uint8_t bit_width = 0;  // 0 unless it is a bit-field
  region* guard = nullptr;
  bool is_open_ended = false;  // an array that may run on past its own length
};

inline slot whole(data_object& data) noexcept {
  return {static_cast<data_object*>(data.root),
          &*data.type,
          data.address,
          data.size,
          data.is_read_only,
          0,
          0,
          data.guard.get()};
}

// Zeroed and aligned. A flexible type may have more than its own size.
result<ref<data_object>> make_data(const ctype& type, std::size_t size);
result<ref<data_object>> make_data(const ctype& type);
// Memory that C owns. `keeper`, which may be null, keeps its library open.
result<ref<data_object>> make_foreign_data(const ctype& type, void* address, bool is_read_only,
                                           ref<object> keeper);
result<ref<data_object>> make_view(const slot& of);
result<ref<data_object>> convert_data(data_object& from, const ctype& wanted);

// Says in `failure` which part it concerns.
error located(error failure, const selector& part);

struct loaded {
  datum inspected;
  ref<object> kept{};             // what `inspected` borrows, if it had to be made
  region* host_object = nullptr;  // the pin to restore instead of making `inspected`
};
result<loaded> load(const slot& from);

// All or nothing. With `initialises`, const is no obstacle and the slot must be zero.
result<void> store(const slot& to, const host_value& from, bool initialises = false);

// For a store that went round store(): releases the pins that it covered.
void release_pins(const slot& overwritten) noexcept;
// The same for a store of one word, in a root that has pins.
void release_pin(data_object& root, const unsigned char* overwritten) noexcept;

// Writes `address`, and makes `target`, which may be null, the slot's pin.
result<void> write_pinned(const slot& to, const void* address, ref<region> target);

// Copies `to.size` bytes with their pins. The two may overlap.
result<void> copy_pinned(const slot& to, const slot& from);

template <host Host>
result<typename Host::value> to_host(typename Host::context context, const loaded& read) {
  if (read.host_object != nullptr)
    return host_adapter<Host>::pinned_value(context, *read.host_object);
  return Host::make(context, read.inspected);
}

}  // namespace detail
}  // namespace MORTISE_NAMESPACE
