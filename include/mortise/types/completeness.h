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

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-braces"
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
template <class T, std::size_t... Index>
constexpr bool takes_initialisers(std::index_sequence<Index...> /*one for each*/) noexcept {
  return requires { T{{(void(Index), any_scalar{})}...}; };
}
#pragma GCC diagnostic pop

// Members that share storage count as a single initialiser.
template <class Fields>
constexpr std::size_t count_initialisers() noexcept {
  std::size_t count = 0;
  for (std::size_t index = 0; index < Fields::count; ++index) {
    bool is_first = true;
    for (std::size_t earlier = 0; earlier < index; ++earlier)
      is_first &= !Fields::info(index).overlaps(Fields::info(earlier));
    count += is_first ? 1 : 0;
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
    return is_each_gap_padding<T, fields>() &&
           !takes_initialisers<T>(std::make_index_sequence<count_initialisers<fields>() + 1>{});
#endif
  }
}

}  // namespace detail

template <class T>
inline constexpr bool is_fully_described = detail::lists_every_member<std::remove_cv_t<T>>();

}  // namespace MORTISE_NAMESPACE
