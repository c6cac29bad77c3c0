// The life of a data_object: roots, views, and what they free.
#include <mortise/data/storage.h>

#include <cstdlib>
#include <cstring>
#include <new>

#include <mortise/types/layout.h>
#include <mortise/value/convert.h>

#include "src/base/failure.h"
#include "src/data/pins.h"
#include "src/data/print.h"

namespace mortise::detail {
namespace {

// Storage up to this size shares one allocation with its object.
constexpr std::size_t largest_inline = 256;
constexpr std::size_t heap_alignment = alignof(std::max_align_t);
constexpr std::size_t inline_offset = round_up(sizeof(data_object), heap_alignment);

void destroy_data(object& dead) noexcept {
  auto& data = static_cast<data_object&>(dead);
  if (data.root != &data) release(*data.root);
  delete data.pins;
  std::free(data.allocation);
  data.~data_object();
  ::operator delete(&data);
}

void visit_data(const object& holder, object_visitor each, void* state) {
  const auto& data = static_cast<const data_object&>(holder);
  if (data.root != &data) each(*data.root, state);
  if (data.keeper) each(*data.keeper, state);
  if (data.pins != nullptr) data.pins->visit(each, state);
}

slot slot_of(const object& data) {
  return whole(static_cast<data_object&>(const_cast<object&>(data)));
}

void print_data(const object& printed, std::string& out) { print(slot_of(printed), out); }

datum load_scalar(const typed_region& data) {
  return data.type->is_arithmetic() ? load_number(*data.type, data.address)
                                    : load_pointer(slot_of(data));
}

constexpr typed_region::operations_table data_operations{
    {"cdata", &destroy_data, &visit_data, &print_data}, &load_scalar};

ref<data_object> make_object(const ctype& type, std::size_t inline_size) {
  auto* const made =
      ::new (::operator new(inline_offset + inline_size)) data_object{data_operations};
  made->type = type;
  made->size = type.size();
  made->is_read_only = type.is_const();
  return ref<data_object>::adopt(made);
}

result<void> check_can_exist(const ctype& type) {
  if (!type.is_complete()) {
    return fail(errc::incomplete_type, "there can be no data of type ", type.name(),
                ", whose size is unknown");
  }
  if (!type.is_native()) {
    return fail(errc::unsupported, type.name(), " is laid out for ", facts_of(type.target()).triple,
                ", not for this machine");
  }
  return {};
}

}  // namespace

result<ref<data_object>> make_data(const ctype& type) {
  MORTISE_TRY(check_can_exist(type));
  const std::size_t alignment = type.alignment();
  const std::size_t slack = alignment > heap_alignment ? alignment - heap_alignment : 0;
  const std::size_t needed = type.size() + slack;
  const bool is_inline = needed <= largest_inline;
  ref<data_object> made = make_object(type, is_inline ? needed : 0);
  if (is_inline) {
    made->address = reinterpret_cast<unsigned char*>(made.get()) + inline_offset;
    std::memset(made->address, 0, needed);
  } else {
    made->allocation = std::calloc(1, needed);  // Unlike memset, it leaves fresh pages untouched.
    if (made->allocation == nullptr) {
      return fail(errc::out_of_memory, "cannot allocate ", needed, " bytes for ", type.name());
    }
    made->address = static_cast<unsigned char*>(made->allocation);
  }
  made->address += (0 - reinterpret_cast<std::uintptr_t>(made->address)) & (alignment - 1);
  return made;
}

result<ref<data_object>> make_foreign_data(const ctype& type, void* address, bool is_read_only,
                                           ref<object> keeper) {
  MORTISE_TRY(check_can_exist(type));
  ref<data_object> made = make_object(type, 0);
  made->address = static_cast<unsigned char*>(address);
  made->is_read_only |= is_read_only;
  made->is_foreign = true;
  made->keeper = std::move(keeper);
  return made;
}

result<ref<data_object>> make_view(const slot& of) {
  if (of.bit_width != 0) {
    return fail(errc::type_mismatch,
                "a bit-field has no address, so it has no view; use get and set");
  }
  ref<data_object> made = make_object(*of.type, 0);
  made->address = of.address;
  made->size = of.size;
  made->is_read_only = of.is_read_only;
  made->root = ref<data_object>::share(of.root).leak();
  return made;
}

}  // namespace mortise::detail
