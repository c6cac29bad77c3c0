// record<parts...>: a C layout that needs no C struct definition, and an object with that layout.
//
//   using header = record<field<"tag", char>, bits<"version", unsigned, 4>>;
//   header h;                            // zeroed
//   h.set<"version">(4).value();
//
// Deriving a struct from a record gives the record a name, and lets it point to itself:
//
//   struct node : record<field<"value", int>, field<"next", node*>> {};
//
// To the C++ compiler a record is an array of bytes, so the compiler would pass it in the wrong
// registers. Pass a record to C by pointer, or by value through a run-time function.
#pragma once

#include <cstddef>
#include <string_view>
#include <type_traits>
#include <utility>

#include <mortise/types/equality.h>
#include <mortise/types/field_rules.h>
#include <mortise/types/record_parts.h>

namespace MORTISE_NAMESPACE {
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
        for_each_named_field(table.members[count++], [&](const field_info&) { ++field_count; });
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
      for_each_named_field(placed.members[index], [&](const field_info& next) {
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

  // Returns the number of fields if no field has this name.
  static constexpr std::size_t index_of(std::string_view name) noexcept {
    std::size_t index = 0;
    while (index < placed.data.field_count && flattened.fields[index].name != name) ++index;
    return index;
  }
};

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

  // A copy of the field, in the machine's byte order. An array is returned as a std::array.
  template <detail::fixed_string Name>
  MORTISE_ALWAYS_INLINE constexpr auto get() const noexcept {
    constexpr field_info where = field_of<Name>;
    using stored = stored_type<Name>;
    using plain = typename detail::field_value<stored>::type;
    if constexpr (std::is_void_v<stored>) {
      return 0;  // field_of<> has already reported the unknown name.
    } else if constexpr (where.is_bit_field) {
      using number = decltype(detail::as_integer(plain{}));
      return static_cast<plain>(
          bit_range<Name>::template load<number, where.type->is_signed()>(bytes_));
    } else {
      static_assert(!std::is_unbounded_array_v<stored>,
                    "mortise: reach a flexible array with at<>");
      using copy = std::conditional_t<detail::is_big_endian<stored>, stored, plain>;
      return static_cast<plain>(
          detail::load_bytes<copy, where.bit_width / 8>(bytes_ + where.offset()));
    }
  }

  // Returns void where every From fits the field. Otherwise it returns a result<void>, and a
  // value that does not fit leaves the field as it was.
  template <detail::fixed_string Name, class From>
  MORTISE_ALWAYS_INLINE constexpr auto set(const From& from) {
    [[maybe_unused]] constexpr field_info where = field_of<Name>;  // Rejects an unknown name.
    if constexpr (!std::is_void_v<stored_type<Name>>)
      return detail::store_checked(writable_field<Name>{bytes_}, from);
  }

  // A reference to the field, for changing part of an array or a nested record. Stores through the
  // reference follow C++'s conversion rules, without set()'s range checks.
  template <detail::fixed_string Name>
  auto& at() noexcept {
    return *reinterpret_cast<typename type_named<Name>::type*>(bytes_ + referable_offset<Name>());
  }
  template <detail::fixed_string Name>
  auto& at() const noexcept {
    return *reinterpret_cast<const typename type_named<Name>::type*>(bytes_ +
                                                                     referable_offset<Name>());
  }

  // Compares field by field, so padding is ignored.
  friend constexpr bool operator==(const basic_record& a, const basic_record& b) noexcept {
    return detail::are_fields_equal(a, b);
  }

  void* address() noexcept { return bytes_; }
  const void* address() const noexcept { return bytes_; }

 private:
  template <class Record>
  friend struct detail::record_fields;

  template <detail::fixed_string Name>
  using stored_type = std::remove_cv_t<typename type_named<Name>::type>;

  template <detail::fixed_string Name>
  using bit_range = detail::fixed_bit_range<field_of<Name>.bit_offset, field_of<Name>.bit_width,
                                            detail::is_big_endian<stored_type<Name>>, size>;

  template <detail::fixed_string Name>
  static constexpr bool has_address =
      !field_of<Name>.is_bit_field && alignment >= field_of<Name>.type->alignment() &&
      field_of<Name>.offset() % field_of<Name>.type->alignment() == 0;

  template <detail::fixed_string Name>
  static constexpr std::size_t referable_offset() noexcept {
    static_assert(
        has_address<Name>,
        "mortise: there is no reference to a bit-field or a packed field; use get<> and set<>");
    return field_of<Name>.offset();
  }

  // The `Field` argument of store_checked().
  template <detail::fixed_string Name>
  struct writable_field {
    using declared = typename type_named<Name>::type;
    static constexpr std::size_t width = field_of<Name>.bit_width;
    static const field_info& info() noexcept { return field_of<Name>; }

    template <class Plain>
    MORTISE_ALWAYS_INLINE constexpr bool store(const Plain& plain) const noexcept {
      if constexpr (field_of<Name>.is_bit_field) {
        bit_range<Name>::store(bytes, detail::as_integer(plain));
      } else {
        using stored = stored_type<Name>;
        const std::conditional_t<detail::is_big_endian<stored>, stored, Plain> copy = plain;
        detail::store_bytes<width / 8>(bytes + field_of<Name>.offset(), copy);
      }
      return true;
    }

    unsigned char* bytes;
  };

  alignas(alignment) unsigned char bytes_[detail::larger(size, 1)]{};
};

namespace detail {

// The implementation of fields_of<> for a record; see field_access.h.
template <class Record>
struct record_fields {
  static constexpr std::size_t count = Record::descriptor().fields().size();
  static constexpr const field_info& info(std::size_t index) noexcept {
    return Record::descriptor().fields()[index];
  }

  template <std::size_t Index>
  static constexpr fixed_string<info(Index).name.size() + 1> name{info(Index).name};

  // A reference into the bytes is not a constant expression, so a const record returns a copy.
  template <std::size_t Index, class Item>
  MORTISE_ALWAYS_INLINE static constexpr decltype(auto) get(Item& item) noexcept {
    if constexpr (Record::template has_address<name<Index>> &&
                  (!std::is_const_v<Item> || !info(Index).type->is_complete())) {
      return item.template at<name<Index>>();
    } else {
      return item.template get<name<Index>>();
    }
  }
  template <std::size_t Index, class From>
  MORTISE_ALWAYS_INLINE static constexpr auto set(Record& item, const From& from) {
    return item.template set<name<Index>>(from);
  }
};

}  // namespace detail

template <class... Parts>
using record = basic_record<false, Parts...>;

template <class... Parts>
using union_record = basic_record<true, Parts...>;

}  // namespace MORTISE_NAMESPACE
