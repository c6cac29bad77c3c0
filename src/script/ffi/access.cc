// Fields, elements, slices and buffers of C data, and arithmetic on pointers.
#include "src/script/ffi/ffi.h"

namespace MORTISE_NAMESPACE::script {
namespace {

result<value> view_of(const value& whole, const value& key) {
  const slice* const part = as<slice>(key);
  if (part == nullptr)
    return fail(TypeError, "cdata indices must be integers or slices, not ", type_name(key));
  const auto& [first, last, step] = part->parts;
  if (!is_none(step)) return fail(IndexError, "a slice of C data has no step");
  if (!is_none(first)) MORTISE_TRY(to_integer(first));
  if (!is_none(last)) MORTISE_TRY(to_integer(last));
  return c_operations::slice(whole, integer_of(first), integer_of(last), nullptr);
}

MORTISE_NOINLINE result<void> store_all(runtime& in, const result<value>& view, const value& item) {
  MORTISE_TRY(view);
  const value& memory = memory_of(item);
  MORTISE_TRY_LET(items, is_bytes(memory) ? memory : in(list_type.as_value(), memory));
  if (const auto wanted = static_cast<std::size_t>(*length(*view)); *length(items) != wanted)
    return fail(ValueError, "the slice needs ", counted(wanted, "value"));
  return c_operations::assign(*view, items, &in);
}

// It holds an array of `char`, which it indexes as Python does.
struct buffer : holder<1> {
  static result<value> part_of(runtime& in, const value& self, const value& key) {
    MORTISE_TRY_LET(all, range::make(in, 0, *length(self)));
    MORTISE_TRY_LET(chosen, get_item(in, all, key));
    const range* const several = as<range>(chosen);
    if (several != nullptr && several->step != 1)
      return fail(TypeError, "a buffer's slice has no step");
    const int128 first = several != nullptr ? several->start : *integer_of(chosen);
    return c_operations::slice(memory_of(self), first,
                               first + (several != nullptr ? several->length() : 1), &in);
  }
  static result<value> on_get_item(runtime& in, const value& self, const value& key) {
    MORTISE_TRY_LET(part, part_of(in, self, key));
    return c_operations::bytes(part, array_length(part.inspect()), &in);
  }
  static result<void> on_set_item(runtime& in, const value& self, const value& key,
                                  const value* item) {
    if (item == nullptr) return fail(TypeError, "a buffer's bytes cannot be deleted");
    return store_all(in, part_of(in, self, key), *item);
  }
  static std::size_t on_length(const container& self) {
    return static_cast<std::size_t>(length(static_cast<const buffer&>(self).held[0]).value_or(0));
  }
  static result<value> on_iterate(runtime& in, const value& self) {
    return index_iterator(in, self, false);
  }
  static result<bool> on_equals(const container& self, const value& other) {
    const auto own = bytes_at(static_cast<const buffer&>(self).held[0].inspect(), on_length(self));
    const auto others = bytes_at(memory_of(other).inspect(), on_length(self));
    return own && others && !is_text(other) && length(other).value_or(-1) == own->size() &&
           std::ranges::equal(*own, *others);
  }

  static constexpr const char* name = "buffer";
  static const object_type type;
};
constexpr object_type buffer::type = type_for<buffer>();

MORTISE_NOINLINE result<value> missing_field(const value& of, std::string_view name) {
  if (value part = complex_attribute(of.inspect(), name); !is_none(part)) return part;
  result<value> found = c_operations::get(of, name, nullptr);
  return found || !is_raised(found.error(), TypeError)
             ? found
             : fail(AttributeError, found.error().message());
}

}  // namespace

value make_buffer(const invocation& call, const value& characters) {
  return make_holder<buffer>(call.in, {characters});
}

const value& memory_of(const value& given) {
  return as<buffer>(given) != nullptr ? as<buffer>(given)->held[0] : given;
}

result<value> get_field(const value& of, std::string_view name, field_cache& cache) {
  return c_operations::get_or(of, {name, cache}, [&] { return missing_field(of, name); }, nullptr);
}

result<void> set_field(runtime& in, const value& of, std::string_view name, field_cache& cache,
                       const value& item) {
  return c_operations::set(of, {name, cache}, item, &in);
}

result<value> get_element(const value& from, const value& key) {
  const std::optional<int128> index = integer_of(key);
  return index ? c_operations::get(from, *index, nullptr) : view_of(from, key);
}

result<void> set_element(runtime& in, const value& into, const value& key, const value& item) {
  const std::optional<int128> index = integer_of(key);
  return index ? c_operations::set(into, *index, item, &in)
               : store_all(in, view_of(into, key), item);
}

std::optional<result<value>> pointer_arithmetic(binary_operator op, const value& a,
                                                const value& b) {
  const bool adds = op == binary_operator::add;
  if (adds && integer_of(a) && !integer_of(b)) return pointer_arithmetic(op, b, a);
  if (!is_pointer_or_array(a.inspect()) || (!adds && op != binary_operator::subtract)) return {};
  if (const std::optional<int128> count = integer_of(b))
    return c_operations::add(a, adds ? *count : -*count, nullptr);
  if (adds || !is_pointer_or_array(b.inspect())) return {};
  MORTISE_TRY_LET(count, c_operations::distance(a, b, nullptr));
  return count;
}

}  // namespace MORTISE_NAMESPACE::script
