// basic_ffi's operations as ready-made functions of a VM. Each takes the VM's own values, and
// checks them. An adapter registers ffi_functions<Host>::all in a loop, and may rename or wrap
// them.
//
// docs/your-vm.md lists the functions. Their names and rules follow LuaJIT's where it has them. A
// type is given by its name, by a type object, or by a C value that has the type.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <mortise/base/messages.h>
#include <mortise/ffi/basic_ffi.h>
#include <mortise/ffi/named_objects.h>

namespace MORTISE_NAMESPACE {

template <host Host>
class ffi_functions {
  using context = typename Host::context;
  using value_type = typename Host::value;
  using values = c_values<Host>;
  using outcome = result<value_type>;

 public:
  // One call of one of the functions.
  struct invocation {
    datum operator[](std::size_t index) const {
      const datum given = index < all.size() ? Host::inspect(in, all[index]) : datum{};
      if constexpr (detail::converts_strings<Host>) {
        if (given.kind == value_kind::other) return detail::as_string(from(index), given, strings);
      }
      return given;
    }
    bool has(std::size_t index) const { return (*this)[index].kind != value_kind::null; }
    detail::host_value from(std::size_t index) const noexcept {
      return detail::host_adapter<Host>::erase(in, all.data() + index);
    }
    result<std::string_view> text(std::size_t index) const {
      const datum given = (*this)[index];
      if (given.is_string()) return given.string.view();
      return detail::wrong_argument(index, "a string", given);
    }
    template <class Integer>
    result<Integer> integer(std::size_t index) const {
      using limits = std::numeric_limits<Integer>;
      MORTISE_TRY_LET(
          number, detail::integer_argument(index, (*this)[index], limits::min(), limits::max()));
      return static_cast<Integer>(number);
    }
    result<const ctype&> type(std::size_t index) const {
      const datum given = (*this)[index];
      if (given.is_string()) return ffi.type(given.string.view());
      if (const ctype* const own = detail::own_type_of(given)) return *own;
      return detail::wrong_argument(index, "a type or a C value", given);
    }
    result<const library&> opened(std::size_t index) const {
      if (const library* const found = library_in((*this)[index])) return *found;
      return detail::wrong_argument(index, "a library", (*this)[index]);
    }
    outcome gives(result<value> made) const {
      return detail::host_value_of<Host>(std::move(made), in);
    }
    outcome nothing_after(const result<void>& done) const {
      return done ? Host::make(in, datum{}) : done.error();
    }

    basic_ffi<Host>& ffi;
    std::span<const value_type> all;
    context in;
    // Owns the strings that Host::convert has made.
    mutable std::conditional_t<detail::converts_strings<Host>, std::vector<ref<object>>, bool>
        strings{};
  };

  struct entry {
    outcome operator()(basic_ffi<Host>& ffi, std::span<const value_type> arguments,
                       context in = detail::no_context<Host>()) const {
      if (arguments.size() >= required) return run({ffi, arguments, in});
      return detail::fail(errc::argument_count, name, " needs argument ", arguments.size() + 1);
    }

    const char* name;
    std::size_t required;
    outcome (*run)(const invocation& call);
  };

  // Calls `each(listed)` for the entries of `all` and of `with_parser`.
  template <class Each>
  static void for_each(Each each) {
    for (const entry& listed : all) each(listed);
    for (const entry& listed : with_parser) each(listed);
  }

  // For a VM's indexing operator: get_or() and set_or(), with a key that is the VM's own value. A
  // key that is neither a name nor an index is missing.
  template <class Missing>
  MORTISE_ALWAYS_INLINE static outcome get_by_key(const value_type& of, const value_type& key,
                                                  Missing missing, context in) {
    return with_part(key, in, missing, [&](const selector& part) MORTISE_ALWAYS_INLINE {
      return values::get_or(of, part, missing, in);
    });
  }
  template <class Missing>
  MORTISE_ALWAYS_INLINE static result<void> set_by_key(basic_ffi<Host>& ffi, const value_type& of,
                                                       const value_type& key,
                                                       const value_type& item, Missing missing,
                                                       context in) {
    return with_part(key, in, missing, [&](const selector& part) MORTISE_ALWAYS_INLINE {
      return ffi.set_or(of, part, item, missing, in);
    });
  }

  static outcome construct(const invocation& call) {
    MORTISE_TRY_LET(type, call.type(0));
    if (call.all.size() == 2 && is_function_pointer(type)) return cast(call);
    return call.ffi.construct(type, call.all.subspan(1), call.in);
  }

 private:
  template <class Missing, class Use>
  MORTISE_ALWAYS_INLINE static auto with_part(const value_type& key, context in, Missing missing,
                                              Use use) -> decltype(missing()) {
    const datum given = Host::inspect(in, key);
    if (given.is_string()) return use(selector{given.string.view()});
    const bool is_small = given.kind == value_kind::integer && !given.is_wide;
    const std::optional<int128> index = is_small ? given.integer : unusual_index(key, in);
    return index ? use(selector{*index}) : missing();
  }
  MORTISE_NOINLINE static std::optional<int128> unusual_index(const value_type& key, context in) {
    const result<selector> part = values::part_for(key, in);
    return part ? std::optional{part->index()} : std::nullopt;
  }

  static result<void> declare_text(const invocation& call) {
    MORTISE_TRY_LET(text, call.text(0));
    MORTISE_TRY_LET(parameters, detail::text_parameters(call.from(1), call.all.size() - 1));
    return call.ffi.declare(text, {.parameters = parameters});
  }
  static result<void> import_headers(const invocation& call) {
    std::vector<std::string> names;
    while (names.size() < call.all.size()) {
      MORTISE_TRY_LET(name, call.text(names.size()));
      names.emplace_back(name);
    }
    return call.ffi.import_headers(names);
  }
  static result<value> type_object_for(const invocation& call) {
    const datum first = call[0];
    MORTISE_TRY_LET(parameters, detail::text_parameters(call.from(1), call.all.size() - 1));
    if (!first.is_string()) return plain_type_object(call);
    MORTISE_TRY_LET(type, call.ffi.define_type(first.string.view(), parameters));
    return type_object(type);
  }
  static result<value> plain_type_object(const invocation& call) {
    MORTISE_TRY_LET(type, call.type(0));
    return type_object(type);
  }
  static result<value> open_library(const invocation& call) {
    MORTISE_TRY_LET(name, call.has(0) ? call.text(0) : std::string_view{});
    const bool is_global = call[1].kind == value_kind::boolean ? call[1].integer != 0 : call.has(1);
    MORTISE_TRY_LET(opened,
                    call.has(0) ? library::open(name, {.is_global = is_global}) : library::open());
    opened.keep_open();
    return library_object(opened);
  }

  // A function of the host's becomes a callback of its own, which lasts until it is freed.
  static outcome cast(const invocation& call) {
    MORTISE_TRY_LET(type, call.type(0));
    if (!is_function_pointer(type) || call[1].kind != value_kind::other)
      return values::cast(type, call.all[1], call.in);
    MORTISE_TRY_LET(made, call.ffi.keep_callback(type, call.all[1], nullptr, call.in));
    return Host::make(call.in, made);
  }

  static result<value> size_of(const invocation& call) {
    if (const auto own = call.ffi.size_of(call.all[0], call.in); own && !type_in(call[0]))
      return *own;
    MORTISE_TRY_LET(type, call.type(0));
    std::size_t offset = 0;
    if (!call.has(1) || flexible_part(type, offset) == nullptr)
      return type.is_complete() ? value{type.size()} : value{};
    MORTISE_TRY_LET(length, call.template integer<std::size_t>(1));
    MORTISE_TRY_LET(size, size_with_length(type, length));
    return size;
  }
  static result<value> alignment_of(const invocation& call) {
    MORTISE_TRY_LET(type, call.type(0));
    return type.alignment();
  }
  enum class measure : std::uint8_t { offset, first_bit, width };
  template <measure Wanted>
  static result<value> measure_field(const invocation& call) {
    MORTISE_TRY_LET(type, call.type(0));
    MORTISE_TRY_LET(name, call.text(1));
    const field_info* const field = detail::search_field(type, name);
    if (field == nullptr || (Wanted != measure::offset && !field->is_bit_field)) return nullptr;
    const bit_place place = place_of(*field);
    return Wanted == measure::offset      ? place.offset
           : Wanted == measure::first_bit ? place.first_bit
                                          : field->bit_width;
  }
  static result<value> has_type(const invocation& call) {
    MORTISE_TRY_LET(wanted, call.type(0));
    const ctype* const own = detail::own_type_of(call[1]);
    return own != nullptr &&
           compatible_but_for_const(wanted, wanted.is_record() ? detail::record_in(*own) : *own);
  }
  static result<value> record_id(const invocation& call) {
    const ctype* const own = detail::own_type_of(call[0]);
    if (own == nullptr || !detail::record_in(*own).is_record()) return nullptr;
    return reinterpret_cast<std::intptr_t>(&call.ffi.lasting(detail::record_in(*own)));
  }
  static result<value> member(const invocation& call) {
    const ctype* const own = detail::own_type_of(call[0]);
    const std::string_view name = call.text(1).value_or({});
    const constant* const found =
        own != nullptr ? call.ffi.member_constant(detail::record_in(*own), name) : nullptr;
    return found != nullptr ? value{*found} : complex_part(call[0], name);
  }
  static result<value> is_pointer(const invocation& call) { return is_pointer_or_array(call[0]); }
  static result<value> is_type_object(const invocation& call) {
    return type_in(call[0]) != nullptr;
  }
  static result<value> compare(const invocation& call) {
    return detail::comparison_of(call[0], call[1]);
  }
  static result<value> unsigned_arithmetic(const invocation& call) {
    MORTISE_TRY_LET(operation, call.text(0));
    return detail::unsigned_arithmetic(operation, call[1], call[2]);
  }
  static result<value> has_abi(const invocation& call) {
    MORTISE_TRY_LET(name, call.text(0));
    return detail::has_abi(name);
  }
  static result<value> processor(const invocation& /*call*/) { return detail::processor_name(); }
  static result<value> system(const invocation& /*call*/) { return detail::system_name(); }
  static result<value> describe(const invocation& call) {
    return detail::description_of(call.from(0));
  }
  static result<value> error_number(const invocation& call) {
    MORTISE_TRY_LET(number, call.has(0) ? call.template integer<int>(0) : saved_errno());
    return call.ffi.exchange_errno(number);
  }

  static outcome get(const invocation& call) {
    MORTISE_TRY_LET(part, detail::selector_for(call[1]));
    return values::get(call.all[0], part, call.in);
  }
  static result<void> set(const invocation& call) {
    MORTISE_TRY_LET(part, detail::selector_for(call[1]));
    return call.ffi.set(call.all[0], part, call.all[2], call.in);
  }
  static outcome add(const invocation& call) {
    MORTISE_TRY_LET(count, call.template integer<std::ptrdiff_t>(1));
    return values::add(call.all[0], count, call.in);
  }
  static outcome subtract(const invocation& call) {
    if (!is_pointer_or_array(call[1])) {
      MORTISE_TRY_LET(count, call.template integer<std::ptrdiff_t>(1));
      return values::add(call.all[0], -int128{count}, call.in);
    }
    MORTISE_TRY_LET(count, values::distance(call.all[0], call.all[1], call.in));
    return Host::make(call.in, datum::of(count));
  }
  static outcome address_of(const invocation& call) {
    return values::address_of(call.all[0], call.all.subspan(1), call.in);
  }
  static outcome string(const invocation& call) {
    if (call.all.size() == 1 || !call.has(1)) return values::bytes(call.all[0], {}, call.in);
    MORTISE_TRY_LET(size, call.template integer<std::size_t>(1));
    return values::bytes(call.all[0], size, call.in);
  }
  // With no size, a string is copied with its NUL.
  static result<void> copy(const invocation& call) {
    MORTISE_TRY_LET(size, call[1].is_string() && !call.has(2)
                              ? call[1].string.size + 1
                              : call.template integer<std::size_t>(2));
    return call.ffi.copy(call.all[0], call.all[1], size, call.in);
  }
  static result<void> fill(const invocation& call) {
    MORTISE_TRY_LET(size, call.template integer<std::size_t>(1));
    MORTISE_TRY_LET(byte, call.has(2) ? call.template integer<std::uint8_t>(2) : std::uint8_t{0});
    return values::fill(call.all[0], size, byte, call.in);
  }
  static outcome unpinned(const invocation& call) { return values::unpinned(call.all[0], call.in); }

  static outcome symbol(const invocation& call) {
    MORTISE_TRY_LET(from, call.opened(0));
    MORTISE_TRY_LET(name, call.text(1));
    return call.ffi.symbol(from, name, call.in);
  }
  static result<void> set_symbol(const invocation& call) {
    MORTISE_TRY_LET(from, call.opened(0));
    MORTISE_TRY_LET(name, call.text(1));
    return call.ffi.set_symbol(from, name, call.all[2], call.in);
  }
  static result<value> is_variable(const invocation& call) {
    MORTISE_TRY_LET(name, call.text(0));
    return call.ffi.is_variable(name);
  }
  static outcome call_pointer(const invocation& call) {
    return call.ffi.call(call.all[0], call.all.subspan(1), call.in);
  }

  static result<void> free_callback(const invocation& call) {
    return call.ffi.free_callback(call.all[0], call.in);
  }
  static result<void> set_callback(const invocation& call) {
    return call.ffi.set_callback(call.all[0], call.all[1], call.in);
  }
  static result<void> leave_c_on_failure(const invocation& call) {
    return call.ffi.leave_c_on_failure(call.all[0], call.in);
  }
  static result<value> with_finaliser(const invocation& call) {
    if (!call.has(1)) return call.ffi.cancel_finaliser(call.all[0], call.in);
    return call.ffi.with_finaliser(call.all[0], call.all[1], call.in);
  }
  static outcome new_handle(const invocation& call) {
    return call.ffi.new_handle(call.all[0], call.in);
  }
  static outcome from_handle(const invocation& call) {
    return call.ffi.from_handle(call.all[0], call.in);
  }

  // These adapt a function that returns a built-in value, or nothing. The host's value is made only
  // after that function's objects have been destroyed, since the host may longjmp.
  template <result<value> (*Body)(const invocation& call)>
  static outcome giving(const invocation& call) {
    return call.gives(Body(call));
  }
  template <result<void> (*Body)(const invocation& call)>
  static outcome doing(const invocation& call) {
    return call.nothing_after(Body(call));
  }

 public:
  static constexpr entry all[] = {
      {"abi", 1, &giving<&has_abi>},
      {"add", 2, &add},
      {"addressof", 1, &address_of},
      {"alignof", 1, &giving<&alignment_of>},
      {"arch", 0, &giving<&processor>},
      {"bit_offset", 2, &giving<&measure_field<measure::first_bit>>},
      {"bit_width", 2, &giving<&measure_field<measure::width>>},
      {"call", 1, &call_pointer},
      {"cast", 2, &cast},
      {"compare", 2, &giving<&compare>},
      {"copy", 2, &doing<&copy>},
      {"errno", 0, &giving<&error_number>},
      {"fill", 2, &doing<&fill>},
      {"free_callback", 1, &doing<&free_callback>},
      {"from_handle", 1, &from_handle},
      {"gc", 2, &giving<&with_finaliser>},
      {"get", 2, &get},
      {"is_pointer", 1, &giving<&is_pointer>},
      {"is_type", 1, &giving<&is_type_object>},
      {"is_variable", 1, &giving<&is_variable>},
      {"istype", 2, &giving<&has_type>},
      {"leave_c_on_failure", 1, &doing<&leave_c_on_failure>},
      {"load", 0, &giving<&open_library>},
      {"new", 1, &construct},
      {"new_handle", 1, &new_handle},
      {"offsetof", 2, &giving<&measure_field<measure::offset>>},
      {"os", 0, &giving<&system>},
      {"record_id", 1, &giving<&record_id>},
      {"set", 3, &doing<&set>},
      {"set_callback", 2, &doing<&set_callback>},
      {"set_symbol", 3, &doing<&set_symbol>},
      {"sizeof", 1, &giving<&size_of>},
      {"string", 1, &string},
      {"subtract", 2, &subtract},
      {"symbol", 2, &symbol},
      {"tostring", 1, &giving<&describe>},
      {"typeof", 1, &giving<&plain_type_object>},
      {"unpinned", 1, &unpinned},
      {"unsigned", 3, &giving<&unsigned_arithmetic>},
  };
  // A program that registers these links the parser. This `typeof` also takes parameters for `$`.
  static constexpr entry with_parser[] = {
      {"cdef", 1, &doing<&declare_text>},
      {"header", 1, &doing<&import_headers>},
      {"member", 2, &giving<&member>},
      {"typeof", 1, &giving<&type_object_for>},
  };
};

}  // namespace MORTISE_NAMESPACE
