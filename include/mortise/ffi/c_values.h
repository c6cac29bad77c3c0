// What a language does with the C values that it holds: pointers, cdata and its own buffers. These
// operations need no declarations, so they are static. basic_ffi inherits them.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <utility>

#include <mortise/call/function.h>
#include <mortise/ffi/operations.h>
#include <mortise/ffi/type_registry.h>
#include <mortise/value/cycle_collector.h>
#include <mortise/value/jumps.h>
#include <mortise/value/order.h>
#include <mortise/value/presentation.h>

namespace MORTISE_NAMESPACE {
namespace detail {

// These are optional parts of a host; see docs/hosts.md.
template <class Host>
concept may_longjmp = Host::may_longjmp;
template <class Host>
concept has_character_strings = Host::has_character_strings;
template <class Host>
concept makes_views = requires(typename Host::context in, const typename Host::value& of,
                               const datum::buffer_data& part) { Host::make_view(in, of, part); };

// Converts a built-in value. If the host may longjmp, the caller must own nothing else.
template <host Host>
result<typename Host::value> host_value_of(result<value> made,
                                           [[maybe_unused]] typename Host::context in) {
  if constexpr (has_builtin_values<Host>) {
    return made;
  } else {
    if (!made) return std::move(made).error();
    if constexpr (requires { Host::adopt(in, *std::move(made)); }) {
      if (const value_kind kind = made->kind();
          kind == value_kind::pointer || kind == value_kind::data)
        return Host::adopt(in, *std::move(made));
    }
    const std::conditional_t<may_longjmp<Host>, jump_safe<value>, std::optional<value>> kept{
        *std::move(made)};
    return Host::make(in, kept->inspect());
  }
}

}  // namespace detail

// The type of a pointer, a cdata or a buffer. Null for any other datum.
inline const ctype* c_type_of(const datum& given) noexcept {
  return given.kind == value_kind::pointer  ? given.pointer.type
         : given.kind == value_kind::data   ? &*given.data->type
         : given.kind == value_kind::buffer ? given.buffer.type
                                            : nullptr;
}

// Whether the datum is a pointer or an array, which add() and distance() accept.
inline bool is_pointer_or_array(const datum& given) noexcept {
  const ctype* const type = c_type_of(given);
  return type != nullptr &&
         (type->kind() == type_kind::pointer || type->kind() == type_kind::array);
}

// The part "re" or "im" of a complex number. Null for any other name or datum.
value complex_part(const datum& of, std::string_view name);

// Put the place that an error concerns before its message: "argument 1, field 'x': ...".
error error_in_part(error failure, const selector& part);
error error_in_argument(error failure, std::size_t index);

template <host Host>
class c_values {
 public:
  using context = typename Host::context;
  using value_type = typename Host::value;

  // A string names a field, and a number selects an element. The selector borrows from `key`.
  static result<selector> part_for(const value_type& key, context in = none()) {
    return detail::selector_for(Host::inspect(in, key));
  }

  // `of.part`, `of->part` or `of[part]`. A struct or an array comes as a view.
  MORTISE_ALWAYS_INLINE static result<value_type> get(const value_type& of, const selector& part,
                                                      context in = none()) {
    return get_or(of, part, nullptr, in);
  }
  // The same, but returns `missing()` if there is no such field, or there are no elements. That
  // costs no error, so use it to look for methods.
  template <class Missing>
  MORTISE_ALWAYS_INLINE static result<value_type> get_or(const value_type& of, const selector& part,
                                                         [[maybe_unused]] Missing missing,
                                                         context in = none()) {
    // Nothing here takes the address of the slot or the selector, so both stay in registers.
    if (detail::slot found{}; detail::find_part(detail::view_of<Host>(in, of, value_kind::data),
                                                part, found)) [[likely]] {
      const detail::word_format& format = detail::format_of_slot(found);
      if (detail::usually(format.is_number()) && !is_string_to_host(*found.type))
        return detail::from_number(format, found.address, detail::value_maker<Host>{in});
      return with_copy(part, [&](const selector& copy) { return get_object(of, copy, in); });
    }
    if constexpr (!std::is_null_pointer_v<Missing>) {
      if (!with_copy(part, [&](const selector& copy) { return has_part(of, copy, in); }))
        return missing();
    }
    return with_copy(part, [&](const selector& copy) { return get_slowly(of, copy, in); });
  }
  static bool has_part(const value_type& of, const selector& part, context in = none()) {
    return detail::has_part(Host::inspect(in, of), part);
  }

  // Changes nothing if it fails. If the store may have closed a cycle of pins, the changed data
  // goes to Host::watch or, without that, to `cycles`.
  MORTISE_ALWAYS_INLINE static result<void> set(const value_type& of, const selector& part,
                                                const value_type& item, context in = none(),
                                                cycle_collector* cycles = nullptr) {
    return set_or(of, part, item, nullptr, in, cycles);
  }
  template <class Missing>
  MORTISE_ALWAYS_INLINE static result<void> set_or(const value_type& of, const selector& part,
                                                   const value_type& item,
                                                   [[maybe_unused]] Missing missing,
                                                   context in = none(),
                                                   cycle_collector* cycles = nullptr) {
    if (detail::slot found{};
        detail::find_part(detail::view_of<Host>(in, of, value_kind::data), part, found) &&
        detail::store_inline(
            found, detail::view_of<Host>(
                       in, item, detail::likely_kind(detail::format_of_slot(found))))) [[likely]]
      return {};
    if constexpr (!std::is_null_pointer_v<Missing>) {
      if (!with_copy(part, [&](const selector& copy) { return has_part(of, copy, in); }))
        return missing();
    }
    return with_copy(part,
                     [&](const selector& copy) { return set_slowly(of, copy, item, in, cycles); });
  }
  // Stores into all of a cdata, such as a slice.
  static result<void> assign(const value_type& data, const value_type& item, context in = none(),
                             cycle_collector* cycles = nullptr) {
    const result<detail::converted> given = detail::examine(erase(in, data));
    if (!given) return given.error();
    const result<basic_cdata<Host>> target = basic_cdata<Host>::from(given->inspected);
    result<void> done = target ? target->assign(item, in) : target.error();
    if (done) watch(given->inspected, in, cycles);
    return done;
  }

  // Calls `each(index, value)` for every element of an array, as get() would give them.
  template <class Each>
  static result<void> for_each_element(const value_type& array, Each each, context in = none()) {
    const datum all = Host::inspect(in, array);
    const std::size_t count = array_length(all).value_or(0);
    if (count == 0) return {};
    const ctype& element = all.data->type->element();
    const detail::word_format& format = detail::number_format(element);
    const bool are_numbers = format.is_number() && !is_string_to_host(element);
    for (std::size_t index = 0; index < count; ++index) {
      result<value_type> item =
          are_numbers ? detail::from_number(format, all.data->address + index * format.size,
                                            detail::value_maker<Host>{in})
                      : get(array, index, in);
      if (!item) return std::move(item).error();
      each(index, *std::move(item));
    }
    return {};
  }

  // A view of the elements from `first` up to, but not including, `last`.
  static result<value_type> slice(const value_type& of, std::optional<int128> first,
                                  std::optional<int128> last, context in = none()) {
    return part_or_error(detail::slice_of(erase(in, of), first, last), in);
  }
  // `pointer + count`. An array stands for a pointer to its first element.
  static result<value_type> add(const value_type& pointer, int128 count, context in = none()) {
    return part_or_error(detail::moved_pointer(erase(in, pointer), count), in);
  }
  static result<std::ptrdiff_t> distance(const value_type& to, const value_type& from,
                                         context in = none()) {
    return detail::pointer_distance(erase(in, to), erase(in, from));
  }
  static std::partial_ordering compare(const value_type& a, const value_type& b,
                                       context in = none()) {
    return order_of(Host::inspect(in, a), Host::inspect(in, b));
  }
  // A pointer to `of`, or to the part that the names and indexes in `steps` lead to.
  static result<value_type> address_of(const value_type& of, std::span<const value_type> steps,
                                       context in = none()) {
    return part_or_error(detail::address_of_part(erase(in, of), erase(in, steps), steps.size()),
                         in);
  }
  static result<int128> offset_of(const ctype& type, std::span<const value_type> steps,
                                  context in = none()) {
    return detail::offset_of_part(type, erase(in, steps), steps.size());
  }
  // The bare address, which keeps nothing alive and so can be stored in C's own memory.
  static result<value_type> unpinned(const value_type& of, context in = none()) {
    return detail::host_value_of<Host>(detail::unpinned_pointer(erase(in, of)), in);
  }

  // C's cast; see mortise::cast().
  static result<value_type> cast(const ctype& type, const value_type& from, context in = none()) {
    if (datum::pointer_data pointer{};
        detail::is_native_pointer(type) &&
        detail::view_of<Host>(in, from, value_kind::pointer).is_pointer(pointer) &&
        pointer.owner == nullptr)
      return detail::value_maker<Host>{in}(datum::pointer_data{&type, pointer.address, nullptr});
    return detail::host_value_of<Host>(owned(detail::cast(type, erase(in, from))), in);
  }
  // The number in a cdata, as one of the host's own integers or reals.
  static result<value_type> number(const value_type& of, bool as_integer, context in = none()) {
    const std::optional<exact_number> held = number_in(Host::inspect(in, of));
    if (!held) return error{errc::type_mismatch, "this cdata is not a number; cast it to one"};
    const ctype& integer = held->rounded < 0 ? type_of<int128>() : type_of<uint128>();
    return cast(as_integer ? integer : type_of<double>(), of, in);
  }
  // Like cast(), but a number keeps its C type, as in cffi. It is a cdata that has no address.
  static result<value_type> typed_cast(const ctype& type, const value_type& from,
                                       context in = none()) {
    if (!type.is_arithmetic()) return cast(type, from, in);
    return detail::host_value_of<Host>(detail::typed_number(type, erase(in, from)), in);
  }

  // The first `size` bytes at a pointer or in a cdata; with no size, those before the first NUL.
  static result<value_type> bytes(const value_type& of, std::optional<std::size_t> size,
                                  context in = none()) {
    const datum start = Host::inspect(in, of);
    return string_of(size ? bytes_at(start, *size) : string_at(start), 1, in);
  }
  // A C string of at most `most` units: bytes, or text if the characters are wide. For a cdata of a
  // character or an enum, that character or the enumerator's name.
  static result<value_type> string(const value_type& of, std::size_t most = SIZE_MAX,
                                   context in = none()) {
    const datum start = Host::inspect(in, of);
    const ctype* const unit = is_pointer_or_array(start) ? &c_type_of(start)->element() : nullptr;
    if (unit != nullptr &&
        (is_character(*unit) || (unit->kind() == type_kind::integer && unit->size() == 1)))
      return string_of(string_at(start, unit->size(), most), unit->size(), in);
    return detail::host_value_of<Host>(detail::scalar_string(start), in);
  }
  // Exactly `count` characters, NULs included. `of` must be a pointer to, or array of, characters.
  static result<value_type> characters(const value_type& of, std::size_t count,
                                       context in = none()) {
    const datum start = Host::inspect(in, of);
    if (!is_pointer_or_array(start) || !is_character(c_type_of(start)->element()))
      return error{errc::type_mismatch, "expected characters, not " + detail::describe(start)};
    const std::size_t unit = c_type_of(start)->element().size();
    return string_of(bytes_at(start, detail::smaller(count, SIZE_MAX / unit) * unit), unit, in);
  }
  // For a host that has `has_character_strings`: what C's result or output of `type` stands for.
  static result<value_type> from_c(const ctype& type, value_type given, context in = none()) {
    if (!is_string_to_host(type)) return given;
    const datum number = Host::inspect(in, given);
    if (number.kind != value_kind::integer) return given;
    return detail::host_value_of<Host>(detail::character_string(type, number.integer), in);
  }

  // memmove() and memset(), within known bounds. Pins move with their pointers.
  static result<void> copy(const value_type& to, const value_type& from, std::size_t size,
                           context in = none(), cycle_collector* cycles = nullptr) {
    const result<value> changed = detail::copy_between(erase(in, to), erase(in, from), size);
    if (!changed) return about_part(changed.error(), in);
    watch(changed->inspect(), in, cycles);
    return {};
  }
  static result<void> fill(const value_type& to, std::size_t size, unsigned char byte,
                           context in = none()) {
    result<void> done = fill_bytes(Host::inspect(in, to), size, byte);
    return done ? std::move(done) : about_part(std::move(done).error(), in);
  }

  // A `char` array over the memory of a cdata, or of what a pointer points to.
  static result<value_type> buffer(const value_type& of, std::optional<std::size_t> size = {},
                                   context in = none()) {
    return part_or_error(detail::bytes_view(erase(in, of), size), in);
  }
  // An array of, or a pointer to, `type`'s elements in the memory of a string, buffer or cdata,
  // which the result keeps alive. Read-only memory gives a read-only result.
  static result<value_type> from_buffer(const ctype& type, const value_type& memory,
                                        bool must_be_writable = false, context in = none()) {
    return detail::host_value_of<Host>(
        detail::view_of_memory(type, erase(in, memory), must_be_writable), in);
  }
  // A deep copy of a struct or an array, or of what a pointer points to, as the host's own objects.
  // It needs Host::make_items and Host::set_item.
  static result<value_type> to_object(const value_type& of, context in = none()) {
    const result<detail::converted> given = detail::examine(erase(in, of));
    if (!given) return given.error();
    const datum& inspected = given->inspected;
    if (inspected.kind == value_kind::data)
      return detail::to_host_object<Host>(
          detail::whole(static_cast<detail::data_object&>(*inspected.data)), in);
    const result<detail::located_slot> found = detail::locate(inspected, 0);
    return found ? detail::to_host_object<Host>(*found, in) : about_part(found.error(), in);
  }

  // The function that a pointer points to. It keeps the pointer's owner alive.
  static result<basic_function<Host>> function_at(const value_type& pointer, context in = none(),
                                                  std::string_view name = "function") {
    const result<detail::pointer_target> target = detail::pointer_in(Host::inspect(in, pointer));
    if (!target) return target.error();
    if (target->address == nullptr)
      return about_part({errc::invalid_argument, "cannot call a null pointer"}, in);
    result<ref<detail::binding>> bound =
        detail::bind(name, target->address, *target->type, backend::automatic, target->owner);
    if (!bound) return std::move(bound).error();
    return basic_function<Host>{*std::move(bound)};
  }

  // A pin on one of the host's values, as an object that C data can keep; and the reverse, which is
  // null for any other object.
  static result<ref<region>> pin(const value_type& kept, context in = none()) {
    return erase(in, kept).pin();
  }
  static typename Host::pin* pin_in(object& candidate) noexcept {
    return const_cast<typename Host::pin*>(detail::host_adapter<Host>::pin_in(candidate));
  }

 protected:
  static constexpr context none() noexcept { return detail::no_context<Host>(); }
  static detail::host_value erase(const context& in, const value_type& given) noexcept {
    return detail::host_adapter<Host>::erase(in, &given);
  }
  static detail::host_value erase(const context& in, std::span<const value_type> given) noexcept {
    return detail::host_adapter<Host>::erase(in, given.data());
  }
  static bool is_string_to_host(const ctype& type) noexcept {
    return detail::has_character_strings<Host> && is_character(type);
  }

 private:
  static result<value> owned(const result<detail::loaded>& read) {
    return read ? result<value>{value::of(read->inspected)} : read.error();
  }
  static error about_part(error failure, [[maybe_unused]] context in) {
    if constexpr (requires { Host::about_part(in, failure); }) {
      return Host::about_part(in, std::move(failure));
    } else {
      return failure;
    }
  }
  static result<value_type> part_or_error(result<value> made, context in) {
    if (!made) return about_part(std::move(made).error(), in);
    return detail::host_value_of<Host>(std::move(made), in);
  }
  static void watch(const datum& changed, [[maybe_unused]] context in,
                    [[maybe_unused]] cycle_collector* cycles) {
    if constexpr (requires { Host::watch(in, changed); }) {
      Host::watch(in, changed);
    } else if (cycles != nullptr) {
      cycles->watch(changed);
    }
  }

  static result<value_type> string_of(const result<std::span<const std::byte>>& units,
                                      std::size_t unit_size, context in) {
    if (!units) return about_part(units.error(), in);
    if (unit_size != 1)
      return detail::host_value_of<Host>(detail::text_of_units(*units, unit_size), in);
    const auto* const first = reinterpret_cast<const char*>(units->data());
    return Host::make(in,
                      datum::of_string(value_kind::bytes, {first, units->size(), nullptr, true}));
  }

  // C may have pointed a field of data inside a host's object at that same data. Such a pointer
  // needs the data as its owner.
  template <class View>
  static bool is_plain_pointer(const detail::slot& found, const View& whole) noexcept {
    if (!detail::is_native_pointer(*found.type)) return false;
    datum::buffer_data buffer{};
    if (!whole.is_buffer(buffer) || buffer.root != nullptr) return true;
    std::size_t reach = buffer.size;
    if constexpr (detail::embeds_data<Host>) reach += Host::largest_embedded;
    const std::uintptr_t start = reinterpret_cast<std::uintptr_t>(buffer.address) - reach;
    return detail::read_word(found.address, sizeof(void*)) - start > 2 * reach;
  }
  // Whether the type alone describes the part, as it must for a buffer.
  static bool is_plain_aggregate(const detail::slot& found) noexcept {
    const ctype& type = *found.type;
    return (type.is_record() || type.kind() == type_kind::array) && !found.is_open_ended &&
           found.size == type.size() && found.size != 0 && found.is_read_only == type.is_const();
  }

  // Rebuilds the selector from its parts, so that the original need not be in memory.
  template <class Use>
  MORTISE_ALWAYS_INLINE static auto with_copy(const selector& part, Use use) {
    return use(part.is_index()            ? selector{part.index()}
               : part.handle() != nullptr ? selector{*part.handle()}
               : part.cache() != nullptr  ? selector{part.path(), *part.cache()}
                                          : selector{part.path()});
  }

  // For a part that is not a number.
  MORTISE_NOINLINE MORTISE_FLATTEN static result<value_type> get_object(const value_type& of,
                                                                        const selector& part,
                                                                        context in) {
    const auto whole = detail::view_of<Host>(in, of, value_kind::data);
    if (detail::slot found{}; detail::find_part(whole, part, found)) {
      if (found.bit_width != 0 || is_plain_pointer(found, whole))
        return detail::unpack<Host>(detail::load_any_slot<Host>(found, in));
      if constexpr (detail::makes_views<Host>) {
        if (is_plain_aggregate(found))
          return Host::make_view(in, of, {found.type, found.address, found.size, nullptr});
      } else if (datum::buffer_data buffer{};
                 is_plain_aggregate(found) && !whole.is_buffer(buffer)) {
        return get_view(found, in);
      }
      if (is_string_to_host(*found.type) && found.type->size() == 1)
        return string_of(std::as_bytes(std::span{found.address, 1}), 1, in);
    }
    return get_slowly(of, part, in);
  }

  MORTISE_NOINLINE static result<value_type> get_view(const detail::slot& found, context in) {
    return detail::host_value_of<Host>(detail::data_as_value(detail::make_view(found)), in);
  }

  MORTISE_NOINLINE static result<value_type> get_slowly(const value_type& of, const selector& part,
                                                        context in) {
    result<value> made = nullptr;
    {
      const result<detail::found_part> found = detail::find_any_part(erase(in, of), part, false);
      if (!found) return about_part(found.error(), in);
      const result<detail::loaded> read = detail::load_part(*found);
      if (!read) return detail::located(read.error(), part);
      if (read->host_object != nullptr) return detail::to_host<Host>(in, *read);
      // A bit-field is a number, whatever its type.
      made = is_string_to_host(*found->type) && found->bit_width == 0
                 ? detail::character_string(*found->type, read->inspected.integer)
                 : owned(read);
    }
    return detail::host_value_of<Host>(std::move(made), in);
  }

  MORTISE_NOINLINE static result<void> set_slowly(const value_type& of, const selector& part,
                                                  const value_type& item, context in,
                                                  cycle_collector* cycles) {
    const result<detail::found_part> found = detail::find_any_part(erase(in, of), part, true);
    if (!found) return about_part(found.error(), in);
    if (result<void> done = detail::store_any_slot<Host>(*found, item, in); !done) {
      return done.error().code() == errc::raised ? std::move(done)
                                                 : detail::located(std::move(done).error(), part);
    }
    if (found->root->pins != nullptr && detail::may_close_cycle(Host::inspect(in, item)))
      watch(datum::of_data(*found->root), in, cycles);
    return {};
  }
};

}  // namespace MORTISE_NAMESPACE
