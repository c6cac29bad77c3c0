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

result<value> make_new(const invocation& call) {
  MORTISE_TRY_LET(type, type_argument(call));
  return ffi_state::of(call).make_pointee(type, is_none(call[1]) ? nullptr : &call[1], &call.in);
}

result<value> cast_function(const invocation& call) {
  MORTISE_TRY_LET(type, type_argument(call));
  if (!type.is_arithmetic() || !is_string(call[1]) || length_of_string(call[1]) != 1)
    return c_operations::typed_cast(type, call[1], &call.in);
  std::string_view letter = bytes_of(call[1]);
  return c_operations::typed_cast(type, std::uint32_t{take_character(letter)}, &call.in);
}

result<value> string_function(const invocation& call) {
  MORTISE_TRY_LET(most, call.count(1, -1));
  return c_operations::string(call[0], most < 0 ? SIZE_MAX : static_cast<std::size_t>(most),
                              &call.in);
}

result<value> unpack(const invocation& call) {
  MORTISE_TRY_LET(count, size_argument(call, 1));
  const ctype* const type = c_type_of(call[0].inspect());
  if (type != nullptr && is_character(type->element()))
    return c_operations::characters(call[0], count, &call.in);
  MORTISE_TRY_LET(elements, c_operations::slice(call[0], 0, count, &call.in));
  return call.in(list_type.as_value(), elements);
}

result<value> move_memory(const invocation& call) {
  MORTISE_TRY_LET(size, size_argument(call, 2));
  MORTISE_TRY(c_operations::copy(call[0], call[1], size, &call.in));
  return nullptr;
}

result<value> measure(const invocation& call) {
  const bool wants_size = call.name == "sizeof";
  if (wants_size && call[0].kind() == value_kind::data) return call[0].inspect().data->size;
  MORTISE_TRY_LET(type, type_argument(call, true));
  if (!type.is_complete()) return fail(ValueError, "ctype '", type.name(), "' is of unknown size");
  return wants_size ? type.size() : type.alignment();
}

result<value> offset_of(const invocation& call) {
  MORTISE_TRY_LET(type, type_argument(call));
  const result<int128> offset =
      c_operations::offset_of(type, call.arguments.all.subspan(1), &call.in);
  if (offset) return make_integer(*offset);
  return offset.error().code() == errc::not_found ? fail(KeyError, offset.error().message())
                                                  : offset.error();
}

result<value> address_of(const invocation& call) {
  const library* const opened = library_of(call[0]);
  if (opened == nullptr || call.rest.size() != 1 || !is_text(call.rest[0]))
    return c_operations::address_of(call[0], call.rest, &call.in);
  result<value> found =
      ffi_state::of(call).address_of_symbol(*opened, bytes_of(call.rest[0]), &call.in);
  return found ? found : script_host::about_part(&call.in, found.error());
}

result<value> buffer_function(const invocation& call) {
  MORTISE_TRY_LET(size, call.count(1, -1));
  MORTISE_TRY_LET(
      view, c_operations::buffer(
                call[0], size < 0 ? std::nullopt : std::optional<std::size_t>{size}, &call.in));
  return make_buffer(call.in, view);
}

// As in cffi, a single argument is the memory, and the type is then `char[]`.
result<value> from_buffer(const invocation& call) {
  MORTISE_TRY_LET(type, call.has(1) ? type_argument(call) : mortise::type_of<char[]>());
  const value& memory = call[call.has(1) ? 1 : 0];
  if (is_text(memory)) return fail(TypeError, "from_buffer() cannot take a str; encode it");
  return c_operations::from_buffer(type, memory, is_true(call[2]), &call.in);
}

result<value> with_destructor(const invocation& call) {
  if (call[0].kind() != value_kind::pointer)
    return fail(TypeError, "gc() needs a pointer, not ", repr(call[0]).value_or({}));
  if (!is_none(call[1])) return ffi_state::of(call).with_finaliser(call[0], call[1], nullptr);
  if (!call[0].is_null()) MORTISE_TRY(ffi_state::of(call).cancel_finaliser(call[0], &call.in));
  return nullptr;
}

constexpr builtin data_builtins[] = {
    {"addressof", "cdata / *fields", &address_of},
    {"alignof", "cdecl", &measure},
    {"buffer", "cdata size?", &buffer_function},
    {"cast", "cdecl source", &cast_function},
    {"from_buffer", "cdecl python_buffer? require_writable?", &from_buffer},
    {"from_handle", "x",
     [](const invocation& call) { return ffi_state::of(call).from_handle(call[0], &call.in); }},
    {"gc", "cdata destructor size?", &with_destructor},
    {"memmove", "dest src n", &move_memory},
    {"new", "cdecl init?", &make_new},
    {"new_handle", "x",
     [](const invocation& call) { return ffi_state::of(call).new_handle(call[0], &call.in); }},
    {"offsetof", "cdecl field / *fields", &offset_of},
    {"sizeof", "cdecl", &measure},
    {"string", "cdata maxlen?", &string_function},
    {"unpack", "cdata length", &unpack},
    {"unpinned", "cdata",
     [](const invocation& call) { return c_operations::unpinned(call[0], &call.in); }},
};

}  // namespace

constexpr builtin_table data_functions = data_builtins;

}  // namespace MORTISE_NAMESPACE::script
