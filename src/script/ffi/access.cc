// Fields, elements and slices of C data, and arithmetic on pointers.
#include <mortise/value/impl/garbage.h>

#include "src/script/ffi/ffi.h"

namespace MORTISE_NAMESPACE::script {
namespace {

result<value> get(const value& of, const selector& part) {
  const result<c::located_slot> found = c::locate(of.inspect(), part);
  if (!found) return about_part(found.error());
  const result<c::loaded> read = c::load_part(*found);
  if (!read) return c::located(read.error(), part);
  // A bit-field is a number, whatever its type.
  return found->bit_width != 0 ? value::of(read->inspected)
                               : from_c(*found->type, value::of(read->inspected));
}

// A cycle of cdata alone is closed by a store of something that has pins of its own.
bool may_close_cycle(const value& stored) {
  const datum inspected = stored.inspect();
  return inspected.kind == value_kind::list || inspected.kind == value_kind::named ||
         c::root_with_pins(inspected) != nullptr;
}

result<void> store(runtime& in, const c::slot& to, const value& item) {
  MORTISE_TRY_LET(given, to_c(item, *to.type));
  MORTISE_TRY(c::store(to, c::host_adapter<builtin_host>::erase({}, &given)));
  if (to.root->pins != nullptr && may_close_cycle(given)) in.watch(datum::of_data(*to.root));
  return {};
}

result<void> set(runtime& in, const value& of, const selector& part, const value& item) {
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization)
  const value kept = of;  // A destructor that the store sets off may drop any other count.
  const result<c::located_slot> found = c::locate(kept.inspect(), part);
  if (!found) return about_part(found.error());
  result<void> done = store(in, *found, item);
  return done || done.error().code() == errc::raised ? std::move(done)
                                                     : c::located(std::move(done).error(), part);
}

result<int128> index_in(const value& key) {
  if (const std::optional<int128> index = integer_of(key)) return *index;
  return fail(TypeError, "cdata indices must be integers or slices, not ", type_name(key));
}

result<ref<c::data_object>> view_of(const value& whole, const slice& key) {
  const result<int128> known = length(whole);
  const auto& [first, last, step] = key.parts;
  if (!is_none(step) || (is_none(last) && !known))
    return fail(IndexError, "a slice of C data has no step, and one of a pointer needs its end");
  MORTISE_TRY_LET(start, is_none(first) ? int128{0} : index_in(first));
  MORTISE_TRY_LET(stop, is_none(last) ? known : index_in(last));
  if (start > stop || stop > known.value_or(PTRDIFF_MAX) || (known && start < 0))
    return fail(IndexError, "the slice is backwards, or outside the array");
  const auto count = static_cast<std::size_t>(stop - start);
  MORTISE_TRY_LET(pointer, c::decayed(whole.inspect()));
  const result<c::pointer_target> moved = c::advanced(pointer, static_cast<std::ptrdiff_t>(start));
  result<ref<c::data_object>> view = moved ? c::dereference(*moved, &count) : moved.error();
  return view ? std::move(view) : about_part(std::move(view).error());
}

// Finds a number that scripts see as one: a character is bytes or a str to them.
MORTISE_ALWAYS_INLINE inline bool find_number(const value& of, const selector& part,
                                              c::slot& found) {
  return c::find_part(c::value_view{words_of(of)}, part, found) &&
         c::format_of_slot(found).is_scalar() && !is_character(*found.type);
}

MORTISE_ALWAYS_INLINE inline bool find_number_at(const value& of, const value& key,
                                                 c::slot& found) {
  std::int64_t index = 0;
  return c::value_view{words_of(key)}.is_integer(index) && find_number(of, index, found);
}

MORTISE_NOINLINE result<value> get_any_field(const value& of, std::string_view name) {
  if (const datum number = c::unwrapped(of.inspect());
      number.kind == value_kind::complex && (name == "real" || name == "imag"))
    return static_cast<double>(name == "real" ? number.complex.real : number.complex.imaginary);
  result<value> found = get(of, name);
  return !found && is_raised(found.error(), TypeError)
             ? fail(AttributeError, found.error().message())
             : std::move(found);
}

MORTISE_NOINLINE result<value> get_any_element(const value& from, const value& key) {
  if (const slice* const part = as<slice>(key)) {
    MORTISE_TRY_LET(view, view_of(from, *part));
    return value::of(datum::of_data(*view));
  }
  MORTISE_TRY_LET(index, index_in(key));
  return get(from, index);
}

}  // namespace

error about_part(error failure) {
  switch (failure.code()) {
    case errc::out_of_range: return fail(IndexError, failure.message());
    case errc::not_found: return fail(AttributeError, failure.message());
    case errc::invalid_argument: return fail(RuntimeError, failure.message());  // null, as in cffi
    default: return failure;
  }
}

result<value> get_field(const value& of, std::string_view name) {
  if (c::slot found{}; find_number(of, name, found)) return c::load_slot<builtin_host>(found, {});
  return get_any_field(of, name);
}

result<void> set_field(runtime& in, const value& of, std::string_view name, const value& item) {
  if (c::slot found{};
      find_number(of, name, found) && c::store_inline(found, c::value_view{words_of(item)}))
    return {};
  return set(in, of, name, item);
}

result<value> get_element(const value& from, const value& key) {
  if (c::slot found{}; find_number_at(from, key, found))
    return c::load_slot<builtin_host>(found, {});
  return get_any_element(from, key);
}

result<void> set_element(runtime& in, const value& into, const value& key, const value& item) {
  if (c::slot found{};
      find_number_at(into, key, found) && c::store_inline(found, c::value_view{words_of(item)}))
    return {};
  const slice* const part = as<slice>(key);
  if (part == nullptr) {
    MORTISE_TRY_LET(index, index_in(key));
    return set(in, into, index, item);
  }
  MORTISE_TRY_LET(view, view_of(into, *part));
  MORTISE_TRY_LET(items, is_bytes(item) ? item : in(list_type.as_value(), item));
  if (*length(items) != view->type->length())
    return fail(ValueError, "the slice needs ", counted(view->type->length(), "value"), ", not ",
                static_cast<std::size_t>(*length(items)));
  return store(in, c::whole(*view), items);
}

std::optional<result<value>> pointer_arithmetic(binary_operator op, const value& a,
                                                const value& b) {
  const bool adds = op == binary_operator::add;
  if (adds && integer_of(a) && !integer_of(b)) return pointer_arithmetic(op, b, a);
  if (!is_c_value(a) || (!adds && op != binary_operator::subtract)) return std::nullopt;
  result<c::pointer_target> from = c::decayed(a.inspect());
  if (!from) return std::nullopt;
  if (const std::optional<int128> count = integer_of(b)) {
    if (*count > PTRDIFF_MAX || *count < -PTRDIFF_MAX)
      return fail(OverflowError, "the address overflows");
    const type_ref own = from->type;
    if (own->element().kind() == type_kind::void_type) from->type = mortise::type_of<char*>();
    result<c::pointer_target> moved =
        c::advanced(*from, static_cast<std::ptrdiff_t>(adds ? *count : -*count));
    if (moved) moved->type = own;
    return pointer_value(std::move(moved));
  }
  const result<c::pointer_target> other = c::decayed(b.inspect());
  if (adds || !other) return std::nullopt;
  MORTISE_TRY_LET(count, c::distance(*from, *other));
  return count;
}

}  // namespace MORTISE_NAMESPACE::script
