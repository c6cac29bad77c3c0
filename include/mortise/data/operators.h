// What C's operators and string functions do to a pointer or a cdata, whichever a host's value
// holds. A scripting language's `p.x`, `p[i]` and `copy` are these. Bounds are checked where they
// are known.
#pragma once

#include <cstddef>
#include <span>

#include <mortise/data/cpointer.h>

namespace MORTISE_NAMESPACE {
namespace detail {

// It borrows from the datum that it was found in.
struct located_slot : slot {
  ref<data_object> made_root{};
};

// `of.part` or `of->part`, or `of[part]`.
result<located_slot> locate(const datum& of, const selector& part);
// As load(), but an array whose end nobody knows comes as a pointer.
result<loaded> load_part(const slot& from);
result<pointer_target> decayed(const datum& inspected);

}  // namespace detail

template <host Host = builtin_host>
result<typename Host::value> get_part(const datum& of, const selector& part,
                                      typename Host::context in = detail::no_context<Host>()) {
  if (detail::slot found{}; detail::find_part(detail::datum_view<>{of}, part, found) &&
                            detail::format_in(found).is_scalar()) [[likely]]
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

// A pointer as it is, and an array as a pointer to its first element.
template <host Host = builtin_host>
result<basic_cpointer<Host>> as_pointer(const datum& inspected) {
  return basic_cpointer<Host>::wrap(detail::decayed(inspected));
}

// The bytes of a cdata, text or bytes, or those that a pointer points to. Good while the datum is.
result<std::span<const std::byte>> bytes_at(const datum& start, std::size_t size);
// Those before the first zero among units of `unit_size` bytes, but at most `most` units. An array
// may also end without one.
result<std::span<const std::byte>> string_at(const datum& start, std::size_t unit_size = 1,
                                             std::size_t most = SIZE_MAX);

// memmove() and memset(), which also copy and release pins.
result<void> copy_bytes(const datum& to, const datum& from, std::size_t size);
result<void> fill_bytes(const datum& to, std::size_t size, unsigned char byte);

}  // namespace MORTISE_NAMESPACE
