// The part of a cdata that is the same for every host: its memory, its pins, and the compiled
// routines that find, load and store its parts.
//
// A *root* is the data_object that stands for a whole block of storage and holds its pins. A *view*
// is a data_object for part of a root's storage, and keeps the root alive.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include <mortise/base/result.h>
#include <mortise/data/field_handle.h>
#include <mortise/types/field_cache.h>
#include <mortise/value/host.h>
#include <mortise/value/value.h>

namespace MORTISE_NAMESPACE {

// Names one part of a cdata: a field by its path or handle, or an element by its index. A selector
// borrows the string or handle that it is made from, so use it only as a parameter.
class selector {
 public:
  selector(const char* path) noexcept : path_{path} {}
  selector(std::string_view path) noexcept : path_{path} {}
  selector(const std::string& path) noexcept : path_{path} {}
  selector(std::string_view name, field_cache& cache) noexcept : path_{name}, cache_{&cache} {}
  selector(const field_handle& handle) noexcept : path_{handle.path()}, handle_{&handle} {}
  template <std::integral Index>
  selector(Index index) noexcept : index_{index}, is_index_{true} {}
  selector(int128 index) noexcept : index_{index}, is_index_{true} {}

  bool is_index() const noexcept { return is_index_; }
  int128 index() const noexcept { return index_; }
  std::string_view path() const noexcept { return path_; }
  const field_handle* handle() const noexcept { return handle_; }
  field_cache* cache() const noexcept { return cache_; }

 private:
  int128 index_ = 0;
  std::string_view path_;
  const field_handle* handle_ = nullptr;
  field_cache* cache_ = nullptr;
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

  // These are set only in a root, except that the view that owns a guarded pointer's deleter also
  // sets `keeper` and `is_adopted`.
  pin_table* pins = nullptr;       // owned; made by the first store that needs it
  void* allocation = nullptr;      // owned; null if the storage follows this object or is foreign
  ref<object> keeper;              // keeps alive storage that this object does not own
  bool is_adopted = false;         // `keeper` is a deleter
  bool is_block = false;           // this object is in a reusable block; see spare_blocks.h
  bool is_thread_storage = false;  // also in a view; see thread_storage.h
};

// One place in a root's storage. It borrows the root and the type.
struct slot {
  data_object* root;
  const ctype* type;
  unsigned char* address;
  std::size_t size;  // for a flexible array, the rest of its struct's storage
  bool is_read_only;
  std::uint8_t bit_shift = 0;
  std::uint8_t bit_width = 0;  // 0 unless it is a bit-field
  region* guard = nullptr;
  bool is_open_ended = false;  // an array that may extend past its declared length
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

// New data, zeroed and aligned. For a flexible type, `size` may exceed the type's size.
result<ref<data_object>> make_data(const ctype& type, std::size_t size);
result<ref<data_object>> make_data(const ctype& type);
// Data in memory that C owns. `keeper`, which may be null, keeps the memory's library open.
result<ref<data_object>> make_foreign_data(const ctype& type, void* address, bool is_read_only,
                                           ref<object> keeper);
result<ref<data_object>> make_view(const slot& of);
result<ref<data_object>> convert_data(data_object& from, const ctype& wanted);

// Prefixes the error's message with the field or element that it concerns.
error located(error failure, const selector& part);

struct loaded {
  datum inspected;
  ref<object> kept{};             // owns what `inspected` borrows, if load() had to create it
  region* host_object = nullptr;  // if set, the result is this pin's value, not `inspected`
};
result<loaded> load(const slot& from);

// Changes nothing if it fails. With `initialises`, const is ignored, the slot must be zero
// beforehand, and a failure may leave it partly written.
result<void> store(const slot& to, const host_value& from, bool initialises = false);
// The same for a slot that is known to be writable, and a value that convert() has already seen.
result<void> store(const slot& to, const host_value& from, const datum& inspected,
                   bool initialises);

// For a store that bypassed store(): releases the pins of the pointers that it overwrote.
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
