// is_fully_described<T>: whether a MORTISE_STRUCT lists every member, for use in a static_assert.
//
// With C++26 reflection the answer is exact. Without reflection, two tests approximate it: the
// struct must accept no more initialisers than it has listed members, and every gap between listed
// members must be small enough to be padding. The tests miss an unlisted member of an anonymous
// union, and mistake wide unnamed bit-fields for unlisted members.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <mortise/types/field_access.h>

namespace MORTISE_NAMESPACE {
namespace detail {

// `{any_scalar{}}` initialises any one member: a scalar, or an aggregate through its first scalar.
struct any_scalar {
  template <class Scalar>
    requires(!class_or_union<Scalar>)
  operator Scalar() const noexcept;
};

template <class T>
constexpr std::size_t count_elements() noexcept {
  if constexpr (std::is_array_v<T>)
    return std::extent_v<T> * count_elements<std::remove_extent_t<T>>();
  return 1;
}

// Without braces, this initialises one scalar, or one member that has a listed member's type.
// It therefore reaches into anonymous structs and bases, and into each element of an array.
template <class Fields, class Indexes = std::make_index_sequence<Fields::count>>
struct any_listed;
template <class Fields, std::size_t... Index>
struct any_listed<Fields, std::index_sequence<Index...>> {
  template <class Member>
  static constexpr bool is_listed[sizeof...(Index) + 1] = {
      false, std::is_same_v<Member, std::remove_cv_t<std::remove_all_extents_t<
                                        typename Fields::template facts<Index>::declared>>>...};
  template <class Member>
  static constexpr bool takes() noexcept {
    for (const bool each : is_listed<std::remove_cv_t<Member>>) {
      if (each) return true;
    }
    return !class_or_union<Member>;
  }
  static constexpr std::size_t elements[sizeof...(Index) + 1] = {
      count_elements<typename Fields::template facts<Index>::declared>()..., 0};

  template <class Member>
    requires(takes<Member>())
  operator Member() const noexcept;
};

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-braces"
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
template <class T, std::size_t... Index>
constexpr bool takes_initialisers(std::index_sequence<Index...> /*one for each*/) noexcept {
  return requires { T{{(void(Index), any_scalar{})}...}; };
}
template <class T, class Initialiser, std::size_t... Index>
constexpr bool takes_flat_initialisers(std::index_sequence<Index...> /*one for each*/) noexcept {
  return requires { T{(void(Index), Initialiser{})...}; };
}
#pragma GCC diagnostic pop

// Members that share storage count as a single initialiser.
template <class Fields>
constexpr std::size_t count_initialisers(bool is_flat) noexcept {
  std::size_t count = 0;
  for (std::size_t index = 0; index < Fields::count; ++index) {
    bool is_first = true;
    for (std::size_t earlier = 0; earlier < index; ++earlier)
      is_first &= !Fields::info(index).overlaps(Fields::info(earlier));
    if (is_first) count += is_flat ? any_listed<Fields>::elements[index] : 1;
  }
  return count;
}

template <class T, class Fields>
constexpr bool is_each_gap_padding() noexcept {
  std::size_t widest_alignment = 1;
  for (std::size_t index = 0; index < Fields::count; ++index) {
    // A bit-field's position is unknown at compile time.
    if (Fields::info(index).is_bit_field) return true;
    widest_alignment = larger(widest_alignment, Fields::info(index).type->alignment());
  }
  const auto gap_before = [](std::size_t offset) {
    std::size_t end = 0;
    for (std::size_t index = 0; index < Fields::count; ++index) {
      if (Fields::info(index).offset() < offset)
        end = larger(end, Fields::info(index).bit_end() / 8);
    }
    return offset - smaller(end, offset);
  };
  for (std::size_t index = 0; index < Fields::count; ++index) {
    // An `alignas`, or an enclosing anonymous union, may align a member more strictly than its type
    // does. Any member could have the `alignas`, so allow the struct's own alignment.
    const bool may_be_realigned = alignof(T) > widest_alignment || shares_storage<Fields>(index);
    const std::size_t alignment =
        may_be_realigned ? alignof(T) : Fields::info(index).type->alignment();
    if (gap_before(Fields::info(index).offset()) >= alignment) return false;
  }
  return gap_before(sizeof(T)) < alignof(T) || std::is_empty_v<T>;
}

template <class T>
constexpr bool lists_every_member() noexcept {
  if constexpr (!has_fields<T> || is_record<T>) {
    return is_record<T>;
  } else {
#ifdef MORTISE_DETAIL_HAS_REFLECTION
    return are_all_members_among<T>(description<T>::mortise_names);
#else
    static_assert(
        std::is_aggregate_v<T> && !std::is_union_v<T>,
        "mortise: without C++26 reflection, is_fully_described takes only a plain struct");
    using fields = fields_of<T>;
    constexpr std::size_t braced = count_initialisers<fields>(false) + 1;
    constexpr std::size_t flat = count_initialisers<fields>(true) + 1;
    constexpr std::size_t max_flat = 2048;  // Longer lists take too long to compile.
    return is_each_gap_padding<T, fields>() &&
           !takes_initialisers<T>(std::make_index_sequence<braced>{}) &&
           (flat > max_flat || !takes_flat_initialisers<T, any_listed<fields>>(
                                   std::make_index_sequence<smaller(flat, max_flat)>{}));
#endif
  }
}

}  // namespace detail

template <class T>
inline constexpr bool is_fully_described = detail::lists_every_member<std::remove_cv_t<T>>();

}  // namespace MORTISE_NAMESPACE
