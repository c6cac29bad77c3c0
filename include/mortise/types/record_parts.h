// The template arguments of a record<>: its members, and options for its layout.
#pragma once

#include <cstddef>
#include <string_view>
#include <type_traits>

#include <mortise/types/fixed_string.h>
#include <mortise/types/layout.h>
#include <mortise/types/type_of.h>

namespace MORTISE_NAMESPACE {
namespace detail {

// The C++ type of a field, or void if it was not found. `|` keeps the first type that is not void.
template <class T>
struct found_type {
  using type = T;
  template <class Other>
  constexpr auto operator|(found_type<Other> /*next*/) const noexcept {
    return found_type<std::conditional_t<std::is_void_v<T>, Other, T>>{};
  }
};

// The defaults for a part of a record: it changes no option, and is not a member.
struct record_part {
  static constexpr bool is_member = false;
  static constexpr bool is_base = false;
  static constexpr void apply(layout_options& /*options*/) noexcept {}
  template <fixed_string Name>
  using type_named = found_type<void>;
};

template <fixed_string Name, class T, bool IsBitField, std::size_t Width, class... Options>
struct member_part : record_part {
  static constexpr bool is_member = true;
  static constexpr member_spec spec() noexcept {
    member_spec member{Name.view(), &type_of<T>(), IsBitField, Width};
    (Options::apply_to_member(member.options), ...);
    return member;
  }
  template <fixed_string Wanted>
  using type_named = found_type<std::conditional_t<Wanted.view() == Name.view(), T, void>>;
};

}  // namespace detail

// A member. T may be an array, and in the last member it may be `T[]`. Options: aligned<>, packed.
template <detail::fixed_string Name, class T, class... Options>
struct field : detail::member_part<Name, T, false, 0, Options...> {};

// A bit-field. With the name "" it is padding, and may be 0 bits wide.
template <detail::fixed_string Name, class T, std::size_t Width, class... Options>
struct bits : detail::member_part<Name, T, true, Width, Options...> {};

// A nested record or union_record whose fields become fields of the enclosing record.
template <class Record, class... Options>
struct anonymous : detail::member_part<"", Record, false, 0, Options...> {
  static_assert(detail::is_record<Record>, "mortise: anonymous<> and extends<> take a record<>");
  template <detail::fixed_string Wanted>
  using type_named = typename Record::template type_named<Wanted>;
};

// A base record, which comes first in the layout. New fields start after the base's full size.
template <class Base>
struct extends : anonymous<Base> {
  static constexpr bool is_base = true;
};

// __attribute__((packed)), on a record or on one member.
struct packed : detail::record_part {
  static constexpr void apply(layout_options& options) noexcept { options.packed = true; }
  static constexpr void apply_to_member(member_options& options) noexcept { options.packed = true; }
};

// __attribute__((aligned(Bytes))), on a record or on one member.
template <std::size_t Bytes>
struct aligned : detail::record_part {
  static constexpr void apply(layout_options& options) noexcept { options.alignment = Bytes; }
  static constexpr void apply_to_member(member_options& options) noexcept {
    options.alignment = Bytes;
  }
};

// #pragma pack(Bytes).
template <std::size_t Bytes>
struct pack : detail::record_part {
  static constexpr void apply(layout_options& options) noexcept { options.pack = Bytes; }
};

// Microsoft's rules for bit-fields and packing, with this machine's types.
struct ms_layout : detail::record_part {
  static constexpr void apply(layout_options& options) noexcept {
    options.rules = layout_rules::microsoft;
  }
};

}  // namespace MORTISE_NAMESPACE
