// C's operators and string functions, for a host's value that holds either a pointer or a cdata. A
// scripting language implements `p.x`, `p[i]` and `copy` with these functions. Bounds are checked
// where they are known.
#pragma once

#include <cstddef>
#include <span>

#include <mortise/data/cpointer.h>

namespace MORTISE_NAMESPACE {
namespace detail {

// A slot that borrows from the datum that it was found in. `made_root` keeps the slot's root alive
// if the root had to be created.
struct located_slot : slot {
  ref<data_object> made_root{};
};

// Finds `of.part`, `of->part` or `of[part]`.
result<located_slot> locate(const datum& of, const selector& part);
// Like load(), but returns an array of unknown extent as a pointer to its first element.
result<loaded> load_part(const slot& from);
result<pointer_target> decayed(const datum& inspected);

}  // namespace detail

template <host Host = builtin_host>
result<typename Host::value> get_part(const datum& of, const selector& part,
                                      typename Host::context in = detail::no_context<Host>()) {
  if (detail::slot found{}; detail::find_part(detail::datum_view<>{of}, part, found) &&
                            detail::format_of_slot(found).is_scalar()) [[likely]]
    return detail::load_slot<Host>(found, in);
  const result<detail::located_slot> found = detail::locate(of, part);
  if (!found) return found.error();
  const result<detail::loaded> read = detail::load_part(*found);
  if (!read) return detail::located(read.error(), part);
  return detail::to_host<Host>(in, *read);
}

template <host Host = builtin_host>
result<void> set_part(const datum& of, const selector& part, const typename Host::value& from,
                      typename Host::context in = detail::no_context<Host>()) {
  if (detail::slot found{}; detail::find_part(detail::datum_view<>{of}, part, found) &&
                            detail::store_inline(found, detail::view_of<Host>(in, from))) [[likely]]
    return {};
  const result<detail::located_slot> found = detail::locate(of, part);
  if (!found) return found.error();
  result<void> done = detail::store_any_slot<Host>(*found, from, in);
  return done ? std::move(done) : detail::located(std::move(done).error(), part);
}

// Returns a pointer unchanged, and an array as a pointer to its first element.
template <host Host = builtin_host>
result<basic_cpointer<Host>> as_pointer(const datum& inspected) {
  return basic_cpointer<Host>::wrap(detail::decayed(inspected));
}

// The first `size` bytes of a cdata, text or bytes, or of the memory that a pointer points to. The
// span is valid as long as the datum is.
result<std::span<const std::byte>> bytes_at(const datum& start, std::size_t size);
// The bytes before the first zero unit, where a unit has `unit_size` bytes. Reads at most `most`
// units. An array need not contain a zero unit: the string then ends with the array.
result<std::span<const std::byte>> string_at(const datum& start, std::size_t unit_size = 1,
                                             std::size_t most = SIZE_MAX);

// memmove() and memset(), which also copy and release pins.
result<void> copy_bytes(const datum& to, const datum& from, std::size_t size);
result<void> fill_bytes(const datum& to, std::size_t size, unsigned char byte);

}  // namespace MORTISE_NAMESPACE
