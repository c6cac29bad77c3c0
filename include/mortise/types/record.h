// record<parts...>: a C layout with no C struct behind it, and an object that holds one.
//
//   using header = record<field<"tag", char>, bits<"version", unsigned, 4>>;
//   header h;                            // zeroed
//   h.set<"version">(4).value();
//
// Deriving from one names it, and lets it point to itself:
//
//   struct node : record<field<"value", int>, field<"next", node*>> {};
//
// To the C++ compiler a record is an array of bytes, which it would pass in the wrong registers.
// Pass one to C by pointer, or by value through a run-time function.
#pragma once

#include <array>
#include <cstddef>
#include <cstring>
#include <limits>
#include <string>
#include <type_traits>

#include <mortise/base/result.h>
#include <mortise/types/bits.h>
#include <mortise/types/record_parts.h>

namespace mortise {
namespace detail {

template <bool IsUnion, class... Parts>
struct record_layout {
  static constexpr std::size_t member_count = (std::size_t{0} + ... + Parts::is_member);
  static constexpr bool has_base = (Parts::is_base || ...);

  struct member_table {
    field_info members[member_count + 1];
    type_data data;
    layout_fault fault = layout_fault::none;
    bool base_is_first = true;
  };
  static constexpr member_table place_members() noexcept {
    layout_options options{.is_union = IsUnion};
    (Parts::apply(options), ...);
    layout_engine engine{options};
    member_table table{};
    std::size_t count = 0;
    std::uint32_t field_count = 0;
    [[maybe_unused]] const auto place = [&]<class Part>(std::type_identity<Part>) {
      if constexpr (Part::is_member) {
        table.base_is_first &= !Part::is_base || (count == 0 && !IsUnion);
        table.members[count] = engine.add(Part::spec());
        for_each_field(table.members[count++], [&](const field_info&) { ++field_count; });
      }
    };
    (place(std::type_identity<Parts>{}), ...);
    table.fault = engine.fault();
    if (table.fault == layout_fault::none) table.data = record_data(options, engine);
    table.data.field_count = field_count;
    return table;
  }
  static constexpr member_table placed = place_members();

  struct field_table {
    field_info fields[placed.data.field_count + 1];
    layout_fault fault = placed.fault;
  };
  static constexpr field_table flatten() noexcept {
    field_table table{};
    std::size_t count = 0;
    for (std::size_t index = 0; index < member_count; ++index) {
      for_each_field(placed.members[index], [&](const field_info& next) {
        for (std::size_t earlier = 0; earlier < count; ++earlier) {
          if (table.fields[earlier].name == next.name) table.fault = layout_fault::duplicate_name;
        }
        table.fields[count++] = next;
      });
    }
    return table;
  }
  static constexpr field_table flattened = flatten();

  static_assert(placed.base_is_first, "mortise: record<>: extends<> must come first, in a struct");
#define MORTISE_DETAIL_ASSERT_NO(name, message) \
  static_assert(flattened.fault != layout_fault::name, "mortise: record<>: " message);
  MORTISE_DETAIL_LAYOUT_FAULTS(MORTISE_DETAIL_ASSERT_NO)
#undef MORTISE_DETAIL_ASSERT_NO

  static constexpr ctype type{[] {
    type_data data = placed.data;
    data.has_base = has_base;
    data.member_count = member_count;
    data.members = placed.members;
    data.fields = flattened.fields;
    return data;
  }()};

  // The count of fields if there is none of this name.
  static constexpr std::size_t index_of(std::string_view name) noexcept {
    std::size_t index = 0;
    while (index < placed.data.field_count && flattened.fields[index].name != name) ++index;
    return index;
  }
};

// What get() returns for a member of type T.
template <class T>
struct field_value {
  using type = T;
};
template <class T>
struct field_value<big_endian<T>> : field_value<T> {};
template <class T, std::size_t Length>
struct field_value<T[Length]> {
  using type =
      std::array<std::conditional_t<std::is_array_v<T>, typename field_value<T>::type, T>, Length>;
};

template <class T>
concept integer = lenient_type_of<T>().is_integral() && !std::is_enum_v<T> && !std::is_class_v<T>;

// An enum as the integer beneath it.
template <class T>
constexpr auto as_integer(T number) noexcept {
  if constexpr (std::is_enum_v<T>) {
    return static_cast<std::underlying_type_t<T>>(number);
  } else {
    return number;
  }
}

template <class Integer>
inline constexpr std::size_t value_bits =
    std::is_same_v<Integer, bool> ? 1
                                  : 8 * sizeof(Integer) - lenient_type_of<Integer>().is_signed();

// Whether a field of type To and `Width` bits holds a From: always, or else a given one.
template <class To, std::size_t Width, class From>
struct store_check {
  static constexpr bool always_fits = true;
};

template <class To, std::size_t Width, class From>
  requires(integer<To> && integer<From>) || (std::is_enum_v<To> && std::is_same_v<To, From>)
struct store_check<To, Width, From> {
  using source = decltype(as_integer(From{}));
  static constexpr bool is_signed = lenient_type_of<To>().is_signed();
  static constexpr std::size_t width = std::is_same_v<To, bool> ? 1 : Width;
  static constexpr bool always_fits =
      value_bits<source> + is_signed <= width && (is_signed || source(-1) > source(0));
  static constexpr bool fits(From from) noexcept {
    const source number = as_integer(from);
    constexpr auto highest =
        static_cast<source>(low_bits<uint128>(smaller(width - is_signed, value_bits<source>)));
    if constexpr (source(-1) > source(0)) {
      return number <= highest;
    } else {
      return number <= highest && number >= (is_signed ? -highest - 1 : 0);
    }
  }
};

template <class To, std::size_t Width, class From>
  requires std::is_floating_point_v<To> && (integer<From> || std::is_floating_point_v<From>)
struct store_check<To, Width, From> {
  static constexpr int digits = std::numeric_limits<To>::digits;
  static constexpr bool always_fits =
      integer<From> ? value_bits<From> <= digits : sizeof(From) <= sizeof(To);
  static bool fits(From from) noexcept {
    if constexpr (integer<From>) {
      return has_at_most_digits(wide_integer::of(from).magnitude(), digits);
    } else {
      return !__builtin_isinf(static_cast<To>(from)) || __builtin_isinf(from);
    }
  }
};

[[gnu::cold, gnu::noinline]] inline error does_not_fit(const field_info& field) {
  std::string message = "field '";
  message.append(field.name).append("': the value does not fit in ").append(field.type->name());
  if (field.is_bit_field) message.append(":").append(std::to_string(field.bit_width));
  return error{errc::out_of_range, std::move(message)};
}

}  // namespace detail

template <bool IsUnion, class... Parts>
class basic_record {
  using layout = detail::record_layout<IsUnion, Parts...>;

 public:
  using mortise_record = basic_record;
  static constexpr const ctype& descriptor() noexcept { return layout::type; }

  static constexpr std::size_t size = layout::type.size();
  static constexpr std::size_t alignment = detail::larger(layout::type.alignment(), 1);

  template <detail::fixed_string Name>
  using type_named =
      decltype((detail::found_type<void>{} | ... | typename Parts::template type_named<Name>{}));

  template <detail::fixed_string Name>
  static constexpr field_info field_of = [] {
    static_assert(layout::index_of(Name.view()) < layout::placed.data.field_count,
                  "mortise: this record has no field of that name");
    return layout::flattened.fields[layout::index_of(Name.view())];
  }();

  template <detail::fixed_string Name>
  static constexpr std::size_t offset_of = [] {
    static_assert(!field_of<Name>.is_bit_field,
                  "mortise: a bit-field has no offset in bytes; see field_of<>.bit_offset");
    return field_of<Name>.offset();
  }();

  // A copy of the field, in the machine's byte order. An array comes as a std::array.
  template <detail::fixed_string Name>
  [[gnu::always_inline]] auto get() const noexcept {
    constexpr field_info where = field_of<Name>;
    using stored = stored_type<Name>;
    using plain = typename detail::field_value<stored>::type;
    if constexpr (std::is_void_v<stored>) {
      return 0;  // There has been an error already.
    } else if constexpr (where.is_bit_field) {
      using number = decltype(detail::as_integer(plain{}));
      return static_cast<plain>(
          bit_range<Name>::template load<number, where.type->is_signed()>(bytes_));
    } else {
      static_assert(!std::is_unbounded_array_v<stored>,
                    "mortise: reach a flexible array with at<>");
      std::conditional_t<detail::is_big_endian<stored>, stored, plain> copy;
      std::memcpy(static_cast<void*>(&copy), bytes_ + where.offset(), where.bit_width / 8);
      return static_cast<plain>(copy);
    }
  }

  // Returns void where every From fits the field. Otherwise it returns a result<void>, and a
  // value that does not fit leaves the field as it was.
  template <detail::fixed_string Name, class From>
  [[gnu::always_inline]] auto set(const From& from) {
    using plain = typename detail::field_value<stored_type<Name>>::type;
    using check = detail::store_check<plain, field_of<Name>.bit_width, From>;
    if constexpr (detail::is_big_endian<From>) {
      return set<Name>(static_cast<typename From::value_type>(from));
    } else if constexpr (std::is_enum_v<From> && std::is_convertible_v<From, int> &&
                         !std::is_enum_v<plain>) {
      return set<Name>(detail::as_integer(from));
    } else if constexpr (std::is_void_v<plain>) {
      return;  // There has been an error already.
    } else if constexpr (std::is_const_v<typename type_named<Name>::type>) {
      static_assert(detail::never<From>, "mortise: this field is const");
    } else if constexpr (!check::always_fits) {
      if (!check::fits(from)) [[unlikely]]
        return result<void>{detail::does_not_fit(field_of<Name>)};
      store<Name>(static_cast<plain>(from));
      return result<void>{};
    } else if constexpr (requires { check::fits(from); }) {
      store<Name>(static_cast<plain>(from));
    } else if constexpr (std::is_same_v<From, plain> ||
                         (!field_of<Name>.type->is_arithmetic() &&
                          std::is_convertible_v<const From&, plain>)) {
      store<Name>(plain{from});
    } else {
      static_assert(detail::never<From>, "mortise: this field cannot hold a value of that type");
    }
  }

  // The field itself, for changing part of an array or a nested record. Stores through the
  // reference follow C++'s rules, not set()'s.
  template <detail::fixed_string Name>
  auto& at() noexcept {
    return *reinterpret_cast<typename type_named<Name>::type*>(bytes_ + referable_offset<Name>());
  }
  template <detail::fixed_string Name>
  auto& at() const noexcept {
    return *reinterpret_cast<const typename type_named<Name>::type*>(bytes_ +
                                                                     referable_offset<Name>());
  }

  void* address() noexcept { return bytes_; }
  const void* address() const noexcept { return bytes_; }

 private:
  template <detail::fixed_string Name>
  using stored_type = std::remove_cv_t<typename type_named<Name>::type>;

  template <detail::fixed_string Name>
  using bit_range = detail::fixed_bit_range<field_of<Name>.bit_offset, field_of<Name>.bit_width,
                                            detail::is_big_endian<stored_type<Name>>, size>;

  template <detail::fixed_string Name>
  static constexpr std::size_t referable_offset() noexcept {
    constexpr std::size_t needed = field_of<Name>.type->alignment();
    static_assert(
        !field_of<Name>.is_bit_field && alignment >= needed &&
            field_of<Name>.offset() % needed == 0,
        "mortise: there is no reference to a bit-field or a packed field; use get<> and set<>");
    return field_of<Name>.offset();
  }

  template <detail::fixed_string Name, class Plain>
  [[gnu::always_inline]] void store(const Plain& plain) noexcept {
    constexpr field_info where = field_of<Name>;
    if constexpr (where.is_bit_field) {
      bit_range<Name>::store(bytes_, detail::as_integer(plain));
    } else {
      using stored = stored_type<Name>;
      const std::conditional_t<detail::is_big_endian<stored>, stored, Plain> copy = plain;
      std::memcpy(bytes_ + where.offset(), &copy, where.bit_width / 8);
    }
  }

  alignas(alignment) unsigned char bytes_[detail::larger(size, 1)]{};
};

template <class... Parts>
using record = basic_record<false, Parts...>;

template <class... Parts>
using union_record = basic_record<true, Parts...>;

}  // namespace mortise
