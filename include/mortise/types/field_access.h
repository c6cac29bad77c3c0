// fields_of<T>: the fields of a described struct or a record<>, by index. Its members:
//
//   count                      the number of fields
//   info(index)                a field_info; for a struct's bit-field, without its offset and width
//   get<Index>(item)           a reference, or a copy where no reference can exist
//   set<Index>(item, value)    stores a value; see store_checked()
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <mortise/types/describe.h>
#include <mortise/types/field_rules.h>
#include <mortise/types/reflection.h>

namespace MORTISE_NAMESPACE::detail {

template <class Record>
struct record_fields;  // in record.h

// Collects each listed member's name after macro expansion.
struct expansion_collector {
  static constexpr bool reads_sample = false;
  const char** next;

  template <class Member>
  constexpr void take_member(std::size_t /*offset*/, const char* expanded) noexcept {
    *next++ = expanded;
  }
  template <class Member>
  constexpr void take_bit_field(bool /*is_set*/, const char* expanded) noexcept {
    *next++ = expanded;
  }
};

// `Key` is the hash of the list of names, as in struct_descriptor.
template <class T, std::uint64_t Key>
struct struct_fields {
  using listed = description<T>;
  using descriptor = struct_descriptor<T, Key>;
  static constexpr std::size_t count = descriptor::count;
  static constexpr const field_info& info(std::size_t index) noexcept {
    return descriptor::collected.members[index];
  }

  struct name_table {
    const char* expanded[count + 1];
  };
  static constexpr name_table all = [] {
    name_table made{};
    expansion_collector collector{made.expanded};
    listed::mortise_list(static_cast<const T*>(nullptr), collector);
    return made;
  }();

  template <use_kind Kind, std::size_t Index, class Item, class... Value>
  MORTISE_ALWAYS_INLINE static constexpr decltype(auto) use(Item& item, const Value&... value) {
    return listed::template mortise_use<member_use<Kind, struct_fields, Index>>(item, value...);
  }

  template <std::size_t Index>
  using facts = decltype(use<use_kind::inquire, Index>(std::declval<T&>()));
  template <std::size_t Index>
  using plain = typename field_value<std::remove_cv_t<typename facts<Index>::declared>>::type;
  template <std::size_t Index>
  static constexpr bool is_array = info(Index).type->kind() == type_kind::array &&
                                   !class_or_union<typename facts<Index>::declared>;

  // Clang would bind a reference to a misaligned member, so the offset is tested too.
  template <std::size_t Index>
  static constexpr bool has_address = facts<Index>::binds && !info(Index).is_bit_field &&
                                      alignof(T) >= info(Index).type->alignment() &&
                                      info(Index).offset() % info(Index).type->alignment() == 0;

  template <std::size_t Index, class Item>
  MORTISE_ALWAYS_INLINE static constexpr decltype(auto) get(Item& item) noexcept {
    if constexpr (has_address<Index>) {
      return use<use_kind::refer, Index>(item);
    } else {
      return copy<Index>(item);
    }
  }

  template <std::size_t Index>
  MORTISE_ALWAYS_INLINE static constexpr auto copy(const T& item) noexcept {
    if constexpr (!is_array<Index>) {
      return static_cast<plain<Index>>(use<use_kind::copy, Index>(item));
    } else if constexpr (info(Index).bit_width == 0) {
      // A packed flexible array can be neither referenced nor copied, so return a byte pointer.
      return reinterpret_cast<const unsigned char*>(&item) + info(Index).offset();
    } else if constexpr (has_address<Index>) {
      plain<Index> made{};
      copy_elements(made, use<use_kind::refer, Index>(item));
      return made;
    } else {
      return load_bytes<plain<Index>>(reinterpret_cast<const unsigned char*>(&item) +
                                      info(Index).offset());
    }
  }

  template <std::size_t Index, class From>
  MORTISE_ALWAYS_INLINE static constexpr auto set(T& item, const From& from) {
    return store_checked(writable_field<Index>{item}, from);
  }

 private:
  // Copies between a C array and a std::array, with any number of dimensions.
  template <class To, class From>
  static constexpr void copy_elements(To& to, const From& from) noexcept {
    if constexpr (std::is_array_v<To> || std::is_array_v<From>) {
      for (std::size_t index = 0; index < std::size(to); ++index)
        copy_elements(to[index], from[index]);
    } else {
      to = from;
    }
  }

  // The `Field` argument of store_checked().
  template <std::size_t Index>
  struct writable_field {
    using declared = typename facts<Index>::declared;
    static constexpr std::size_t width = struct_fields::info(Index).bit_width;
    static const field_info& info() noexcept { return descriptor::natural.fields()[Index]; }

    MORTISE_ALWAYS_INLINE constexpr bool store(const plain<Index>& value) const noexcept {
      if constexpr (struct_fields::info(Index).is_bit_field) {
        // The width is unknown at compile time, so test the range by reading the value back.
        const plain<Index> before = use<use_kind::copy, Index>(item);
        use<use_kind::assign, Index>(item, value);
        if (use<use_kind::copy, Index>(item) == value) [[likely]]
          return true;
        use<use_kind::assign, Index>(item, before);
        return false;
      } else if constexpr (!is_array<Index>) {
        use<use_kind::assign, Index>(item, value);
      } else if constexpr (has_address<Index>) {
        copy_elements(use<use_kind::refer, Index>(item), value);
      } else {
        store_bytes<width / 8>(
            reinterpret_cast<unsigned char*>(&item) + struct_fields::info(Index).offset(), value);
      }
      return true;
    }

    T& item;
  };
};

template <class T>
concept has_fields = class_or_union<T> && (is_record<T> || has_size<description<T>>);

template <class T>
constexpr auto choose_fields() noexcept {
  if constexpr (is_record<T>) {
    return record_fields<typename T::mortise_record>{};
  } else {
    return struct_fields<T, hash_of(description<T>::mortise_names)>{};
  }
}

template <class T>
using fields_of = decltype(choose_fields<std::remove_cvref_t<T>>());

// Whether any other field overlaps the field at `index`, as in a union.
template <class Fields>
constexpr bool shares_storage(std::size_t index) noexcept {
  for (std::size_t other = 0; other < Fields::count; ++other) {
    if (other != index && Fields::info(index).overlaps(Fields::info(other))) return true;
  }
  return false;
}

// Calls `visit(std::integral_constant<std::size_t, Index>{})` for each field's index, in order.
template <class Fields, class Visit>
MORTISE_ALWAYS_INLINE constexpr void for_each_index(Visit visit) {
  [&]<std::size_t... Index>(std::index_sequence<Index...>) MORTISE_ALWAYS_INLINE {
    // Expands into an array, since Clang limits a fold expression to 256 terms.
    [[maybe_unused]] const bool done[] = {
        true, (visit(std::integral_constant<std::size_t, Index>{}), true)...};
  }(std::make_index_sequence<Fields::count>{});
}

}  // namespace MORTISE_NAMESPACE::detail
