// A field that has been looked up once, to be used on any cdata of its struct's type.
// It is immutable, and keeps that type alive.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include <mortise/base/result.h>
#include <mortise/types/type_ref.h>

namespace mortise {
namespace detail {

// The commonest numbers, which inline code reads without the general rules.
enum class quick_kind : std::uint8_t { none, int32, uint32, int64, uint64, float64 };

constexpr quick_kind quick_kind_of(const ctype& type) noexcept {
  if (type.is_big_endian()) return quick_kind::none;
  switch (type.scalar()) {
    case scalar::signed_int: return quick_kind::int32;
    case scalar::unsigned_int: return quick_kind::uint32;
    case scalar::signed_long:
    case scalar::signed_long_long: return quick_kind::int64;
    case scalar::unsigned_long:
    case scalar::unsigned_long_long: return quick_kind::uint64;
    case scalar::float64: return quick_kind::float64;
    default: return quick_kind::none;
  }
}

}  // namespace detail

class field_handle {
 public:
  // `path` is a field's name, or names joined by dots: "st_mtim.tv_sec".
  static result<field_handle> resolve(const ctype& record, std::string_view path);

  const ctype& record() const noexcept { return *record_; }
  const std::string& path() const noexcept { return path_; }
  // Its offset counts from the start of record().
  const field_info& field() const noexcept { return field_; }
  // Whether it, or a member that it lies in, is const.
  bool is_const() const noexcept { return is_const_; }
  detail::quick_kind quick_kind() const noexcept { return quick_kind_; }

 private:
  field_handle(const ctype& record, std::string_view path, const field_info& field, bool is_const)
      : record_{record},
        field_{field},
        is_const_{is_const},
        quick_kind_{field.is_bit_field ? detail::quick_kind::none
                                       : detail::quick_kind_of(*field.type)},
        path_{path} {}

  type_ref record_;
  field_info field_;
  bool is_const_;
  detail::quick_kind quick_kind_;
  std::string path_;
};

}  // namespace mortise
