// The methods of cffi's FFI object that work on C data, ready-made for a Python-like VM. They have
// cffi's names, parameters and rules; functions.h has LuaJIT's.
//
// `Adapter` joins them to the VM, as src/script/ffi/ffi.h does:
//
//   host                        the VM's host
//   invocation                  the arguments of one call, bound to the listed parameters. It has
//                               call[i], which is the null value if left out; call.has(i);
//                               call.count(i, otherwise), a signed size; and call.rest
//   ffi(call), context(call)    the basic_ffi, and the host's context
//   lasting_context(call)       a context that stays valid after the call
//   declaring_ffi(call)         the basic_ffi that has the declarations, which may be another
//   type(call, or_value)        the type that the first argument names or, with `or_value`, has
//   library_in(call)            the library that the first argument stands for, or null
//   as_buffer(call, array)      the VM's buffer object for an array of `char`
//   as_list(call, array)        the VM's list of an array's elements
//   no_such_field(call, cause)  the error that offsetof() raises for an unknown name
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include <mortise/base/messages.h>
#include <mortise/ffi/basic_ffi.h>
#include <mortise/ffi/python_parameters.h>

namespace MORTISE_NAMESPACE {

// The constants that cffi's dlopen() takes, such as RTLD_GLOBAL.
struct dlopen_flag {
  const char* name;
  int bits;
};
std::span<const dlopen_flag> dlopen_flags() noexcept;
// cffi's dlopen(). `name` is a string, a handle from C, or null for the running program. The
// library can unload, unless the caller keeps it open.
result<library> open_for_dlopen(const datum& name, std::int64_t flags);

// For Host::convert. cffi has no `const`, so its programs pass a `char **` for a `const char **`,
// and callbacks that differ likewise. They also mix `char *` with pointers to other bytes. Returns
// such a pointer or array as the wanted type, and any other datum unchanged. Const memory stays
// const.
datum as_cffi_allows(const datum& given, const ctype& wanted);

template <class Adapter>
class cffi_functions {
  using host_type = typename Adapter::host;
  using invocation = typename Adapter::invocation;
  using value_type = typename host_type::value;
  using values = c_values<host_type>;
  using outcome = result<value_type>;

  static datum inspect(const invocation& call, const value_type& given) {
    return host_type::inspect(Adapter::context(call), given);
  }
  static bool is_none(const invocation& call, std::size_t index) {
    return !call.has(index) || inspect(call, call[index]).kind == value_kind::null;
  }
  static outcome make(const invocation& call, const datum& given = {}) {
    return host_type::make(Adapter::context(call), given);
  }
  static result<std::size_t> size_argument(const invocation& call, std::size_t index) {
    MORTISE_TRY_LET(size, call.count(index, 0));
    if (size < 0) return error{errc::invalid_argument, "a size cannot be negative"};
    return static_cast<std::size_t>(size);
  }
  // A negative size means none.
  static result<std::optional<std::size_t>> optional_size(const invocation& call) {
    MORTISE_TRY_LET(size, call.count(1, -1));
    return size < 0 ? std::nullopt : std::optional{static_cast<std::size_t>(size)};
  }

  static outcome make_new(const invocation& call) {
    MORTISE_TRY_LET(type, Adapter::type(call, false));
    return Adapter::ffi(call).make_pointee(type, is_none(call, 1) ? nullptr : &call[1],
                                           Adapter::context(call));
  }
  static outcome cast(const invocation& call) {
    MORTISE_TRY_LET(type, Adapter::type(call, false));
    const std::optional<char32_t> letter =
        type.is_arithmetic() ? detail::only_character(inspect(call, call[1])) : std::nullopt;
    if (!letter) return values::typed_cast(type, call[1], Adapter::context(call));
    MORTISE_TRY_LET(number, make(call, datum::of(std::uint32_t{*letter})));
    return values::typed_cast(type, number, Adapter::context(call));
  }
  static outcome string(const invocation& call) {
    MORTISE_TRY_LET(most, optional_size(call));
    return values::string(call[0], most.value_or(SIZE_MAX), Adapter::context(call));
  }
  static outcome unpack(const invocation& call) {
    MORTISE_TRY_LET(count, size_argument(call, 1));
    const ctype* const type = c_type_of(inspect(call, call[0]));
    if (type != nullptr && is_character(type->element()))
      return values::characters(call[0], count, Adapter::context(call));
    MORTISE_TRY_LET(elements, values::slice(call[0], 0, count, Adapter::context(call)));
    return Adapter::as_list(call, elements);
  }
  static outcome move_memory(const invocation& call) {
    MORTISE_TRY_LET(size, size_argument(call, 2));
    MORTISE_TRY(Adapter::ffi(call).copy(call[0], call[1], size, Adapter::context(call)));
    return make(call);
  }

  template <bool WantsSize>
  static outcome measure(const invocation& call) {
    const auto own = basic_ffi<host_type>::size_of(call[0], Adapter::context(call));
    if (WantsSize && own) return make(call, datum::of(*own));
    MORTISE_TRY_LET(type, Adapter::type(call, true));
    if (!type.is_complete())
      return detail::fail(errc::invalid_argument, "ctype '", type.name(), "' is of unknown size");
    return make(call, datum::of(WantsSize ? type.size() : type.alignment()));
  }
  static outcome offset_of(const invocation& call) {
    MORTISE_TRY_LET(type, Adapter::type(call, false));
    if (call.rest.empty()) return error{errc::argument_count, "offsetof() needs a field"};
    const result<int128> offset = values::offset_of(type, call.rest, Adapter::context(call));
    if (!offset) {
      return offset.error().code() == errc::not_found ? Adapter::no_such_field(call, offset.error())
                                                      : offset.error();
    }
    if (*offset < INT64_MIN || *offset > INT64_MAX)
      return error{errc::out_of_range, "the offset does not fit in 64 bits"};
    return make(call, datum::of(static_cast<std::int64_t>(*offset)));
  }
  static outcome address_of(const invocation& call) {
    const auto in = Adapter::context(call);
    const library* const opened = Adapter::library_in(call);
    const datum name = call.rest.size() == 1 ? inspect(call, call.rest[0]) : datum{};
    if (opened == nullptr || name.kind != value_kind::text)
      return values::address_of(call[0], call.rest, in);
    outcome found = Adapter::declaring_ffi(call).address_of_symbol(*opened, name.string.view(), in);
    return found ? std::move(found) : host_type::about_part(in, std::move(found).error());
  }

  static outcome buffer(const invocation& call) {
    MORTISE_TRY_LET(size, optional_size(call));
    MORTISE_TRY_LET(view, values::buffer(call[0], size, Adapter::context(call)));
    return Adapter::as_buffer(call, view);
  }
  // A single argument is the memory, and the type is then `char[]`.
  static outcome from_buffer(const invocation& call) {
    MORTISE_TRY_LET(type, call.has(1) ? Adapter::type(call, false) : type_of<char[]>());
    const value_type& memory = call[call.has(1) ? 1 : 0];
    if (inspect(call, memory).kind == value_kind::text)
      return error{errc::type_mismatch, "from_buffer() cannot take a str; encode it"};
    MORTISE_TRY_LET(must_be_writable, call.count(2, 0));
    return values::from_buffer(type, memory, must_be_writable != 0, Adapter::context(call));
  }

  static outcome with_destructor(const invocation& call) {
    const datum given = inspect(call, call[0]);
    if (given.kind != value_kind::pointer && given.kind != value_kind::data)
      return error{errc::type_mismatch, "gc() needs a cdata, not " + detail::describe(given)};
    if (!is_none(call, 1)) {
      MORTISE_TRY_LET(guarded, Adapter::ffi(call).with_finaliser(call[0], call[1],
                                                                 Adapter::lasting_context(call)));
      return make(call, guarded.inspect());
    }
    if (given.kind == value_kind::data || given.pointer.address != nullptr)
      MORTISE_TRY(Adapter::ffi(call).cancel_finaliser(call[0], Adapter::context(call)));
    return make(call);
  }
  static outcome new_handle(const invocation& call) {
    return Adapter::ffi(call).new_handle(call[0], Adapter::context(call));
  }
  static outcome from_handle(const invocation& call) {
    return Adapter::ffi(call).from_handle(call[0], Adapter::context(call));
  }
  static outcome unpinned(const invocation& call) {
    return values::unpinned(call[0], Adapter::context(call));
  }

 public:
  // An Entry is made from a name, a python_parameters and a function.
  template <class Entry>
  static constexpr Entry all[] = {
      {"addressof", "cdata / *fields", &address_of},
      {"alignof", "cdecl", &measure<false>},
      {"buffer", "cdata size?", &buffer},
      {"cast", "cdecl source", &cast},
      {"from_buffer", "cdecl python_buffer? require_writable?", &from_buffer},
      {"from_handle", "x", &from_handle},
      {"gc", "cdata destructor size?", &with_destructor},
      {"memmove", "dest src n", &move_memory},
      {"new", "cdecl init?", &make_new},
      {"new_handle", "x", &new_handle},
      {"offsetof", "cdecl / *fields", &offset_of},
      {"sizeof", "cdecl", &measure<true>},
      {"string", "cdata maxlen?", &string},
      {"unpack", "cdata length", &unpack},
      {"unpinned", "cdata", &unpinned},
  };
};

}  // namespace MORTISE_NAMESPACE
