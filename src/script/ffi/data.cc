// ffi's functions on C data.
#include "src/script/ffi/ffi.h"
#include "src/script/unicode.h"

namespace MORTISE_NAMESPACE::script {
namespace {

result<std::size_t> size_argument(const invocation& call, std::size_t index) {
  MORTISE_TRY_LET(size, call.count(index));
  if (size < 0) return fail(ValueError, call.name, "() cannot take a negative size");
  return static_cast<std::size_t>(size);
}

// The length that an initialiser gives an array that has none. One that is only a length is used
// up.
result<std::size_t> take_length(const ctype& array, value& initial) {
  if (const std::optional<int128> count = integer_of(initial)) {
    if (*count < 0) return fail(ValueError, "negative array length");
    initial = value::list({});
    return static_cast<std::size_t>(*count);
  }
  if (is_string(initial)) {
    const std::string_view text = bytes_of(initial);
    const auto needs_pair = [](unsigned char byte) { return byte >= 0xf0; };
    if (array.element().size() == 1) return 1 + text.size();
    return 1 + length_of_string(initial) +
           (array.element().size() == 2
                ? static_cast<std::size_t>(std::ranges::count_if(text, needs_pair))
                : 0);
  }
  if (initial.kind() == value_kind::list) return initial.items().size();
  return fail(TypeError, array.name(), " needs a length or its items, not ", type_name(initial));
}

// For a struct that ends in such an array, which its initialiser may leave out.
result<std::size_t> take_flexible_length(const ctype& type, value& initial) {
  if (type.kind() == type_kind::array) return take_length(type, initial);
  const field_info& last = type.members().back();
  std::vector<value> items{initial.items().begin(), initial.items().end()};
  if (initial.kind() == value_kind::list) {
    const auto places = std::ranges::count_if(type.members(), [](const field_info& each) {
      return !each.is_bit_field || !each.name.empty();
    });
    if (std::ssize(items) != places) return std::size_t{0};
    MORTISE_TRY_LET(count, take_flexible_length(*last.type, items.back()));
    initial = value::list(items);
    return count;
  }
  if (last.is_anonymous()) return take_flexible_length(*last.type, initial);
  std::size_t count = 0;
  std::vector<std::pair<std::string_view, value>> fields;
  for (std::size_t index = 0; index < items.size(); index += 2) {
    auto& [name, item] = fields.emplace_back(bytes_of(items[index]), items[index + 1]);
    MORTISE_TRY_LET(own, name == last.name ? take_flexible_length(*last.type, item) : count);
    count = own;
  }
  if (!fields.empty()) initial = value::named(fields);
  return count;
}

result<value> make_new(const invocation& call) {
  MORTISE_TRY_LET(named, ffi_state::of(call).type_named(call[0]));
  const bool is_pointer = named.kind() == type_kind::pointer;
  if (!is_pointer && named.kind() != type_kind::array)
    return fail(TypeError, "expected a pointer or array ctype, got '", named.name(), '\'');
  const ctype& type = is_pointer ? named.element() : named;
  MORTISE_TRY_LET(initial, to_c(call[1]));
  std::size_t offset = 0;
  const bool is_flexible = flexible_part(type, offset) != nullptr;
  MORTISE_TRY_LET(count, is_flexible ? take_flexible_length(type, initial) : std::size_t{0});
  MORTISE_TRY_LET(sized,
                  is_flexible && !is_pointer ? array_of(type.element(), count) : type_ref{type});
  MORTISE_TRY_LET(made,
                  is_flexible && is_pointer ? c::make_flexible(type, count) : c::make_data(*sized));
  if (!is_none(initial))
    MORTISE_TRY(
        c::store(c::whole(*made), c::host_adapter<builtin_host>::erase({}, &initial), true));
  return value::of(is_pointer ? datum::of_pointer(named, made->address, made.get())
                              : datum::of_data(*made));
}

result<value> cast_function(const invocation& call) {
  MORTISE_TRY_LET(type, ffi_state::of(call).type_named(call[0]));
  if (type.kind() == type_kind::pointer && words_of(call[1]).tag >= tag::first_pointer)
    return value::pointer(type, words_of(call[1]).payload);
  MORTISE_TRY_LET(given, to_c(call[1]));
  if (type.is_arithmetic() && is_string(given) && length_of_string(given) == 1) {
    std::string_view letter = bytes_of(given);
    given = std::uint32_t{take_character(letter)};
  }
  MORTISE_TRY_LET(made, mortise::cast(type, given));
  if (type.kind() == type_kind::pointer) return std::move(made);
  // It keeps its type. It is a number, so C must not take it for a place.
  MORTISE_TRY_LET(number, cdata::make(type, made));
  number.inspect().data->is_read_only = true;
  number.inspect().data->has_address = false;
  return number;
}

result<const ctype&> element_type(const invocation& call) {
  const ctype* const type = c_type_of(call[0]);
  if (type != nullptr && (type->kind() == type_kind::pointer || type->has_elements()))
    return type->element();
  return fail(TypeError, call.name, "() needs a pointer or an array, not ",
              repr(call[0]).value_or({}));
}

result<value> text_of_units(std::span<const std::byte> bytes, std::size_t unit_size) {
  if (unit_size == 1)
    return make_bytes({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  const auto take = [&] {
    char32_t unit = 0;
    std::memcpy(&unit, std::exchange(bytes, bytes.subspan(unit_size)).data(), unit_size);
    return unit;
  };
  text_builder made;
  while (!bytes.empty()) {
    char32_t unit = take();
    const bool is_pair = unit_size == 2 && unit >> 10 == 0x36 && !bytes.empty() &&
                         std::to_integer<int>(bytes[1]) >> 2 == 0x37;
    if (is_pair) unit = 0x10000 + ((unit & 0x3ff) << 10 | (take() & 0x3ff));
    MORTISE_TRY_LET(character, character_for(unit));
    made.add(bytes_of(character));
  }
  return made.finish();
}

// An enum's name, or a character.
result<value> scalar_text(const ctype& type, const value& given) {
  const value number = value::of(c::unwrapped(given.inspect()));
  if (is_character(type)) return from_c(type, number);
  const auto found = std::ranges::find(type.enumerators(), integer_of(number), &enumerator::value);
  return make_text(found != type.enumerators().end() ? found->name : number.to_string());
}

result<value> string_function(const invocation& call) {
  if (const ctype* const type = c_type_of(call[0]);
      type != nullptr && (type->kind() == type_kind::enumeration || is_character(*type)))
    return scalar_text(*type, call[0]);
  MORTISE_TRY_LET(unit, element_type(call));
  if (!is_character(unit) && (unit.kind() != type_kind::integer || unit.size() != 1))
    return fail(TypeError, "string() needs characters, not ", unit.name());
  MORTISE_TRY_LET(most, call.count(1, -1));
  const auto found = string_at(call[0].inspect(), unit.size(),
                               most < 0 ? SIZE_MAX : static_cast<std::size_t>(most));
  return found ? text_of_units(*found, unit.size()) : about_part(found.error());
}

result<value> unpack(const invocation& call) {
  MORTISE_TRY_LET(unit, element_type(call));
  MORTISE_TRY_LET(count, size_argument(call, 1));
  if (is_character(unit)) {
    const auto found =
        bytes_at(call[0].inspect(), std::min(count, SIZE_MAX / unit.size()) * unit.size());
    return found ? text_of_units(*found, unit.size()) : about_part(found.error());
  }
  value_array items;
  if (count != 0) MORTISE_TRY(get_element(call[0], count - 1));
  MORTISE_TRY(items.reserve(count));
  while (items.size() < count) {
    MORTISE_TRY_LET(item, get_element(call[0], items.size()));
    MORTISE_TRY(items.push_back(std::move(item)));
  }
  return list::make(call.in, std::move(items));
}

result<value> move_memory(const invocation& call) {
  MORTISE_TRY_LET(size, size_argument(call, 2));
  const result<void> done = copy_bytes(call[0].inspect(), call[1].inspect(), size);
  call.in.watch(call[0].inspect());
  return done ? result<value>{nullptr} : about_part(done.error());
}

result<const ctype&> complete_type(const invocation& call) {
  const ctype* const own = c_type_of(call[0]);
  MORTISE_TRY_LET(
      type, own != nullptr ? result<const ctype&>{*own} : ffi_state::of(call).type_named(call[0]));
  if (type.is_complete()) return type;
  return fail(ValueError, "ctype '", type.name(), "' is of unknown size");
}

result<value> size_of(const invocation& call) {
  if (call[0].kind() == value_kind::data) return call[0].inspect().data->size;
  MORTISE_TRY_LET(type, complete_type(call));
  return type.size();
}

result<value> alignment_of(const invocation& call) {
  MORTISE_TRY_LET(type, complete_type(call));
  return type.alignment();
}

result<value> offset_of(const invocation& call) {
  MORTISE_TRY_LET(named, ffi_state::of(call).type_named(call[0]));
  const ctype* type = &named;
  int128 offset = 0;
  const std::span<const value> steps = call.arguments.all.subspan(1);
  for (const value& step : steps) {
    const bool is_through_pointer = &step == steps.data() && named.kind() == type_kind::pointer;
    if (!is_text(step)) {
      MORTISE_TRY_LET(index, to_integer(step));
      if (!type->has_elements() && !is_through_pointer)
        return fail(TypeError, type->name(), " has no elements");
      type = &type->element();
      MORTISE_TRY(make_integer(offset += index * type->size()));
      continue;
    }
    const result<field_handle> found =
        field_handle::resolve(is_through_pointer ? named.element() : *type, bytes_of(step));
    if (!found)
      return found.error().code() == errc::not_found ? fail(KeyError, found.error().message())
                                                     : found.error();
    if (found->field().is_bit_field) return fail(TypeError, "a bit-field has no offset in bytes");
    type = found->field().type;
    offset += found->field().offset();
  }
  return make_integer(offset);
}

result<value> address_of(const invocation& call) {
  if (call.rest.size() == 1 && is_text(call.rest[0])) {
    if (auto found = address_in_library(call[0], bytes_of(call.rest[0]))) return *std::move(found);
  }
  value place = call[0];
  for (const value& step : call.rest) {
    MORTISE_TRY_LET(index, is_text(step) ? int128{0} : to_integer(step));
    const auto found =
        c::locate(place.inspect(), is_text(step) ? selector{bytes_of(step)} : selector{index});
    if (!found) return about_part(found.error());
    MORTISE_TRY_LET(view, c::make_view(*found));
    if (view->type->kind() == type_kind::pointer && &step != &call.rest.back())
      return fail(TypeError, "addressof() does not follow pointers");
    place = value::of(datum::of_data(*view));
  }
  if (place.kind() != value_kind::data || (call.rest.empty() && c_type_of(place)->is_arithmetic()))
    return fail(TypeError, "expected a cdata struct/union/array object");
  const typed_region& data = *place.inspect().data;
  MORTISE_TRY_LET(type, pointer_to(data.is_read_only ? const_of(*data.type) : data.type));
  return value::of(datum::of_pointer(*type, data.address, data.owner()));
}

result<value> unpinned(const invocation& call) {
  MORTISE_TRY_LET(given, to_c(call[0]));
  return given.unpinned();
}

constexpr builtin functions[] = {
    {"addressof", "cdata / *fields", &address_of},
    {"alignof", "cdecl", &alignment_of},
    {"cast", "cdecl source", &cast_function},
    {"memmove", "dest src n", &move_memory},
    {"new", "cdecl init?", &make_new},
    {"offsetof", "cdecl field / *fields", &offset_of},
    {"sizeof", "cdecl", &size_of},
    {"string", "cdata maxlen?", &string_function},
    {"unpack", "cdata length", &unpack},
    {"unpinned", "cdata", &unpinned},
};

}  // namespace

constexpr builtin_table data_functions = functions;

}  // namespace MORTISE_NAMESPACE::script
