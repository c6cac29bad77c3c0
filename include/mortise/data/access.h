// Loading and storing one slot with a host's values, through that host's fielddesc entries.
#pragma once

#include <mortise/data/fielddesc.h>
#include <mortise/data/slot.h>

namespace MORTISE_NAMESPACE::detail {

template <host Host>
MORTISE_ALWAYS_INLINE inline const fielddesc<Host>* number_entry(const slot& place) noexcept {
  return place.bit_width == 0 ? fielddesc_table<Host>::find_number(*place.type) : nullptr;
}

template <host Host>
MORTISE_NOINLINE MORTISE_DETAIL_ANY_TARGET packed_result<Host> load_any_slot(
    const slot& from, typename Host::context in) {
  if (const fielddesc<Host>* const entry = number_entry<Host>(from))
    return pack<Host>(
        (from.type->is_big_endian() ? entry->get_swapped : entry->get)(in, from.address));
  result<loaded> read = load(from);
  return pack<Host>(read ? to_host<Host>(in, *read) : std::move(read).error());
}

template <host Host>
MORTISE_NOINLINE MORTISE_FLATTEN MORTISE_DETAIL_ANY_TARGET result<void> store_any_slot(
    const slot& to, const typename Host::value& from, typename Host::context in) {
  if (is_native_pointer(*to.type) && !to.is_read_only) {
    void* address = nullptr;
    result<ref<region>> pin = set_pointer<Host>(*to.type, in, static_cast<void*>(&address), from);
    return pin ? write_pinned(to, address, *std::move(pin)) : std::move(pin).error();
  }
  const fielddesc<Host>* const entry = number_entry<Host>(to);
  // An entry knows only its own type, and so not an enum's names.
  const bool needs_type =
      to.type->kind() == type_kind::complex || to.type->kind() == type_kind::enumeration;
  if (entry == nullptr || to.is_read_only || needs_type)
    return store(to, host_adapter<Host>::erase(in, &from));
  auto done = (to.type->is_big_endian() ? entry->set_swapped : entry->set)(in, to.address, from);
  if (!done) return std::move(done).error();
  release_pins(to);
  return {};
}

// The word_format of the slot's fielddesc entry, so that the entry's conversion can be inlined.
MORTISE_ALWAYS_INLINE inline const word_format& format_of_slot(const slot& place) noexcept {
  return place.bit_width == 0 ? number_format(*place.type) : other_format;
}

// load_slot() and store_slot() pass a copy of the slot to their slow paths, so that the fast path
// can keep the original in registers.

template <host Host>
MORTISE_ALWAYS_INLINE inline result<typename Host::value> load_slot(const slot& from,
                                                                    typename Host::context in) {
  if (const word_format& format = format_of_slot(from); usually(format.is_number()))
    return from_number(format, from.address, value_maker<Host>{in});
  return unpack<Host>(load_any_slot<Host>(slot{from}, in));
}

// Stores a number, or a pointer that needs no pin. Returns false if the store needs the slow path.
template <class View>
MORTISE_ALWAYS_INLINE inline bool store_word_at(data_object& root, unsigned char* address,
                                                const word_format& format, std::uint64_t key,
                                                const View& from) {
  if (usually(format.is_number())) {
    if (!to_number(format, from, address)) return false;
    if (format.size < sizeof(void*)) return true;  // Too small to overwrite a whole pointer.
  } else {
    refuses_owners keeper;
    std::uint64_t word = 0;
    if (format.kind != word_kind::pointer ||
        !to_integer_word({plain_pointer_format, key}, from, keeper, word))
      return false;
    write_word(address, sizeof(void*), word);
  }
  if (rarely(root.pins != nullptr)) release_pin(root, address);
  return true;
}

template <class View>
MORTISE_ALWAYS_INLINE inline bool store_inline(const slot& to, const View& from) {
  if (rarely(to.is_read_only)) return false;
  if (const word_format& format = format_of_slot(to); usually(format.is_number()))
    return store_word_at(*to.root, to.address, format, 0, from);
  return is_native_pointer(*to.type) &&
         store_word_at(*to.root, to.address, plain_pointer_format, wanted_key(*to.type), from);
}

template <host Host>
MORTISE_ALWAYS_INLINE inline result<void> store_slot(const slot& to,
                                                     const typename Host::value& from,
                                                     typename Host::context in) {
  if (usually(store_inline(to, view_of<Host>(in, from)))) return {};
  return store_any_slot<Host>(slot{to}, from, in);
}

template <host Host, class Part>
MORTISE_NOINLINE packed_result<Host> load_any_part(data_object& data, Part part,
                                                   typename Host::context in) {
  result<slot> found = whole(data);
  if (!move_to_part(*found, part)) found = select(whole(data), part);
  if (!found) return pack<Host>(std::move(found).error());
  result<typename Host::value> read = unpack<Host>(load_any_slot<Host>(*found, in));
  return pack<Host>(read ? std::move(read) : located(std::move(read).error(), part));
}

template <host Host, class Part>
MORTISE_NOINLINE result<void> store_any_part(data_object& data, Part part,
                                             const typename Host::value& from,
                                             typename Host::context in) {
  result<slot> found = whole(data);
  if (!move_to_part(*found, part)) found = select(whole(data), part);
  if (!found) return std::move(found).error();
  result<void> done = store_any_slot<Host>(*found, from, in);
  return done ? std::move(done) : located(std::move(done).error(), part);
}

// `Part` is a type that a selector can be made from. Names and indexes get separate instantiations,
// so that each takes its argument in registers, and computes only the parts of the slot that a
// number needs.

template <host Host, class Part>
MORTISE_NOINLINE MORTISE_FLATTEN packed_result<Host> load_part_of(data_object& data, Part part,
                                                                  typename Host::context in) {
  slot found = whole(data);
  const word_format& format = move_to_part(found, part) ? format_of_slot(found) : other_format;
  if (rarely(!format.is_number())) return load_any_part<Host>(data, part, in);
  result<typename Host::value> read = from_number(format, found.address, value_maker<Host>{in});
  if (rarely(!read)) return pack<Host>(located(std::move(read).error(), part));
  return pack<Host>(std::move(read));
}

template <host Host, class Part>
MORTISE_NOINLINE MORTISE_FLATTEN result<void> store_part_of(data_object& data, Part part,
                                                            const typename Host::value& from,
                                                            typename Host::context in) {
  if (slot found = whole(data);
      usually(move_to_part(found, part)) && usually(store_inline(found, view_of<Host>(in, from))))
    return {};
  return store_any_part<Host>(data, part, from, in);
}

// Calls `use` with the simplest form of the selector: an index, a path, or the selector itself.
template <class Use>
MORTISE_ALWAYS_INLINE inline auto with_narrowest(const selector& part, Use use) {
  if (part.is_index() && part.index() == static_cast<std::ptrdiff_t>(part.index()))
    return use(static_cast<std::ptrdiff_t>(part.index()));
  if (!part.is_index() && part.handle() == nullptr) return use(part.path());
  return use(part);
}

}  // namespace MORTISE_NAMESPACE::detail
