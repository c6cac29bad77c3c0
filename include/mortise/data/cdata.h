// A cdata is a handle to C data of a known type. It either owns its storage, or is a view of part
// of another cdata's storage, which it keeps alive. Copies of a handle share the data.
//
// Storing a pointer through a cdata *pins* the pointer's target: the target stays alive until the
// pointer is overwritten or the storage is freed. Pointers that C writes pin nothing.
//
// Handles may be copied and destroyed on any thread. A store must not race with any other access to
// the same storage, even to another field, since all fields share one table of pins.
#pragma once

#include <cstddef>
#include <cstring>
#include <span>
#include <string>
#include <type_traits>
#include <utility>

#include <mortise/data/access.h>
#include <mortise/data/host_objects.h>
#include <mortise/data/pointer_target.h>
#include <mortise/value/builtin_host.h>

namespace MORTISE_NAMESPACE {

template <host Host>
class basic_cdata {
 public:
  using context = typename Host::context;
  using value_type = typename Host::value;

  // New data, zeroed and aligned as the type requires.
  static result<basic_cdata> make(const ctype& type);
  // The same, then initialised as by assign(). Const members are initialised too.
  static result<basic_cdata> make(const ctype& type, const value_type& initial,
                                  context in = detail::no_context<Host>());
  // A copy of a C++ object. Its pointers pin nothing.
  template <class T>
  static result<basic_cdata> copy_of(const T& original) {
    result<basic_cdata> made = make(type_of<T>());
    if (made) std::memcpy(made->address(), &original, type_of<T>().size());
    return made;
  }

  // A struct that ends in a flexible array, or `T[]` itself, with room for `count` elements.
  static result<basic_cdata> make_flexible(const ctype& type, std::size_t count) {
    return wrap(detail::make_flexible(type, count));
  }
  // A writable C string, in an array of `capacity` elements. With 0, the array just fits the text.
  static result<basic_cdata> make_string(std::string_view text, std::size_t capacity = 0) {
    return wrap(detail::make_string(type_of<char>(), text, capacity));
  }
  static result<basic_cdata> make_wide_string(std::string_view text, std::size_t capacity = 0) {
    return wrap(detail::make_string(type_of<wchar_t>(), text, capacity));
  }

  // Views a cdata, bytes or text as `type`, and keeps the buffer alive. The memory must be large
  // enough, aligned, and writable unless the type is const. A flexible type takes the rest of the
  // buffer.
  static result<basic_cdata> from_buffer(const ctype& type, const value_type& buffer,
                                         std::size_t offset = 0,
                                         context in = detail::no_context<Host>()) {
    return wrap(
        detail::from_buffer(type, detail::host_adapter<Host>::erase(in, &buffer), offset, false));
  }
  // The same for the program's own memory. Only `keeper`, if given, keeps the memory alive.
  static result<basic_cdata> from_buffer(const ctype& type, std::span<std::byte> memory,
                                         ref<object> keeper = {}) {
    return wrap(detail::from_memory(type, memory, true, std::move(keeper)));
  }
  // A read-only view of const bytes. A template, so that writable bytes choose the overload above.
  template <class = void>
  static result<basic_cdata> from_buffer(const ctype& type, std::span<const std::byte> memory,
                                         ref<object> keeper = {}) {
    return wrap(detail::from_memory(type, memory, false, std::move(keeper)));
  }
  // A copy of the buffer's bytes, along with the pins of any pointers among them.
  static result<basic_cdata> from_buffer_copy(const ctype& type, const value_type& buffer,
                                              std::size_t offset = 0,
                                              context in = detail::no_context<Host>()) {
    return wrap(
        detail::from_buffer(type, detail::host_adapter<Host>::erase(in, &buffer), offset, true));
  }
  static result<basic_cdata> from_buffer_copy(const ctype& type,
                                              std::span<const std::byte> memory) {
    return wrap(detail::copy_memory(type, memory));
  }
  // Data in the host's memory, which unlike from_buffer()'s can hold pins; see Host::share.
  static result<basic_cdata> from_host_memory(const ctype& type, std::span<std::byte> memory,
                                              ref<object> keeper) {
    return wrap(detail::from_host_memory(type, memory, std::move(keeper)));
  }
  // Trusts the caller that `address` holds a `type`. Only null is refused.
  static result<basic_cdata> from_address(const ctype& type, void* address) {
    return wrap(detail::make_foreign_data(type, address, false, {}));
  }

  // A host uses these to store a cdata in its own values, and to get the cdata back.
  datum inspect() const noexcept { return datum::of_data(*data_); }
  static result<basic_cdata> from(const datum& inspected);
  operator value() const
    requires std::is_same_v<value_type, value>
  {
    return value::of(inspect());
  }

  explicit basic_cdata(ref<detail::data_object> data) noexcept : data_{std::move(data)} {}

  const ctype& type() const noexcept { return *data_->type; }
  void* address() const noexcept { return data_->address; }
  std::size_t size() const noexcept { return data_->size; }
  std::span<std::byte> bytes() const noexcept {
    return {static_cast<std::byte*>(address()), size()};
  }
  // The number of elements, or 0 if this is not an array.
  std::size_t length() const noexcept { return detail::element_count(detail::whole(*data_)); }
  bool is_view() const noexcept { return data_->root != data_.get(); }
  bool is_read_only() const noexcept { return data_->is_read_only; }

  // Returns a number or pointer as a value, and an aggregate as a view.
  MORTISE_ALWAYS_INLINE result<value_type> get(const selector& part,
                                               context in = detail::no_context<Host>()) const {
    return detail::unpack<Host>(detail::with_narrowest(
        part, [&](auto narrowest) { return detail::load_part_of<Host>(*data_, narrowest, in); }));
  }
  MORTISE_ALWAYS_INLINE result<value_type> get(const field_handle& field,
                                               context in = detail::no_context<Host>()) const {
    const detail::word_format& format = field.step().format;
    if (detail::rarely(&type() != &field.record()) || detail::rarely(!format.is_number()))
      return detail::unpack<Host>(
          detail::load_any_part<Host, const field_handle&>(*data_, field, in));
    return detail::from_number(format, data_->address + field.field().offset(),
                               detail::value_maker<Host>{in});
  }
  // get(), then value::as<T>().
  template <class T>
    requires std::is_same_v<value_type, value>
  MORTISE_ALWAYS_INLINE result<T> get(const selector& part) const {
    return converted<T>(get(part), part);
  }
  template <class T>
    requires std::is_same_v<value_type, value>
  MORTISE_ALWAYS_INLINE result<T> get(const field_handle& field) const {
    return converted<T>(get(field), field);
  }
  // Changes nothing if it fails. An aggregate accepts a cdata of its type, a list or a named list;
  // members that a list omits become zero. An array of characters also accepts text or bytes.
  MORTISE_ALWAYS_INLINE result<void> set(const selector& part, const value_type& from,
                                         context in = detail::no_context<Host>()) const {
    return detail::with_narrowest(part, [&](auto narrowest) {
      return detail::store_part_of<Host>(*data_, narrowest, from, in);
    });
  }
  MORTISE_ALWAYS_INLINE result<void> set(const field_handle& field, const value_type& from,
                                         context in = detail::no_context<Host>()) const {
    const detail::slot all = detail::whole(*data_);
    if (detail::usually(all.type == &field.record() && !all.is_read_only && !field.is_const()) &&
        detail::usually(detail::store_word_at(*all.root, all.address + field.field().offset(),
                                              field.step().format, field.step().key,
                                              detail::view_of<Host>(in, from))))
      return {};
    return detail::store_any_part<Host, const field_handle&>(*data_, field, from, in);
  }
  // Any part but a bit-field, as a cdata that shares this storage.
  result<basic_cdata> view(const selector& part) const;

  // Like get() and set(), but for the whole of the data.
  result<value_type> load(context in = detail::no_context<Host>()) const;
  result<void> assign(const value_type& from, context in = detail::no_context<Host>()) const;

  // A copy converted to another type, such as the same struct laid out for another machine. Members
  // are matched by name, and each number must fit. Members that `wanted` lacks are dropped. A
  // member of `wanted` that this data lacks is an error, unless its name starts with an underscore,
  // as names of padding do; such a member is set to zero.
  result<basic_cdata> convert_to(const ctype& wanted) const {
    return wrap(detail::convert_data(*data_, wanted));
  }

  // slice() views `count` elements of an array. slice_copy() copies `count` elements, `step` apart.
  result<basic_cdata> slice(std::size_t first, std::size_t count) const {
    return wrap(detail::slice(*data_, first, count));
  }
  result<basic_cdata> slice_copy(std::size_t first, std::size_t count,
                                 std::ptrdiff_t step = 1) const {
    return wrap(detail::slice_copy(*data_, first, count, step));
  }
  // The span is valid while a handle exists and the data is not resized. Stores through the span
  // pin nothing, like stores by C.
  template <class T>
  result<std::span<T>> span() const {
    if (auto valid = detail::check_span(*data_, type_of<T>()); !valid)
      return std::move(valid).error();
    return std::span{static_cast<T*>(address()), size() / sizeof(T)};
  }
  buffer_description buffer() const { return detail::describe_buffer(*data_); }

  // Resizes owned storage to `size` bytes, which must be at least the type's size. Every copy of
  // this handle sees the change. Fails while any view, pointer or pin refers to the storage, since
  // the storage may move.
  result<void> resize(std::size_t size) const { return detail::resize(*data_, size); }

  // For a garbage collector: calls `each` with every pin of this host that the data keeps alive,
  // directly or through other data and callbacks.
  template <class Each>
  void visit_pins(Each each) const {
    const object_visitor visit = [](object& held, void* state) {
      if (const auto* const pin = detail::host_adapter<Host>::pin_in(held))
        (*static_cast<Each*>(state))(*pin);
    };
    detail::visit_reachable(*data_, visit, &each);
  }

  std::string to_string() const;

  static result<basic_cdata> wrap(result<ref<detail::data_object>> made);

 private:
  template <class T>
  MORTISE_ALWAYS_INLINE static result<T> converted(const result<value>& read, const auto& part) {
    if (!read) return read.error();
    result<T> made = read->template as<T>();
    if (detail::usually(made.has_value())) return made;
    return detail::located(std::move(made).error(), selector{part});
  }

  ref<detail::data_object> data_;
};

using cdata = basic_cdata<builtin_host>;

// These are defined outside the class, so that the library compiles them once for the built-in
// host.

template <host Host>
auto basic_cdata<Host>::wrap(result<ref<detail::data_object>> made) -> result<basic_cdata> {
  if (!made) return std::move(made).error();
  return basic_cdata{*std::move(made)};
}

template <host Host>
auto basic_cdata<Host>::make(const ctype& type) -> result<basic_cdata> {
  return wrap(detail::make_data(type));
}

template <host Host>
auto basic_cdata<Host>::make(const ctype& type, const value_type& initial, context in)
    -> result<basic_cdata> {
  result<basic_cdata> made = make(type);
  if (!made) return made;
  const detail::host_value source = detail::host_adapter<Host>::erase(in, &initial);
  if (auto done = detail::store(detail::whole(*made->data_), source, true); !done) {
    return std::move(done).error();
  }
  return made;
}

template <host Host>
auto basic_cdata<Host>::from(const datum& inspected) -> result<basic_cdata> {
  if (inspected.kind != value_kind::data) {
    return error{errc::type_mismatch, "expected a cdata, got " + detail::describe(inspected)};
  }
  return basic_cdata{
      ref<detail::data_object>::share(static_cast<detail::data_object*>(inspected.data))};
}

template <host Host>
auto basic_cdata<Host>::view(const selector& part) const -> result<basic_cdata> {
  result<detail::slot> found = detail::select(detail::whole(*data_), part);
  if (!found) return std::move(found).error();
  return wrap(detail::make_view(*found));
}

template <host Host>
auto basic_cdata<Host>::load(context in) const -> result<value_type> {
  return detail::load_slot<Host>(detail::whole(*data_), in);
}

template <host Host>
result<void> basic_cdata<Host>::assign(const value_type& from, context in) const {
  return detail::store_slot<Host>(detail::whole(*data_), from, in);
}

template <host Host>
std::string basic_cdata<Host>::to_string() const {
  std::string text;
  detail::print(inspect(), text);
  return text;
}

extern template class basic_cdata<builtin_host>;

}  // namespace MORTISE_NAMESPACE
