// A field that is looked up once, and can then be used on any cdata of its struct's type. The
// handle is immutable, and keeps the struct's type alive.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include <mortise/base/result.h>
#include <mortise/types/type_ref.h>
#include <mortise/value/word_format.h>

namespace MORTISE_NAMESPACE {

class field_handle {
 public:
  // `path` is a field's name, or a path through members and elements, such as "st_mtim.tv_sec" or
  // "e_ident[4]".
  static result<field_handle> resolve(const ctype& record, std::string_view path);

  const ctype& record() const noexcept { return *record_; }
  const std::string& path() const noexcept { return path_; }
  // The field's offset is relative to the start of record().
  const field_info& field() const noexcept { return field_; }
  // Whether the field, or any member that contains it, is const.
  bool is_const() const noexcept { return is_const_; }
  const detail::word_step& step() const noexcept { return step_; }

 private:
  field_handle(const ctype& record, std::string_view path, const field_info& field, bool is_const)
      : record_{record},
        field_{field},
        is_const_{is_const},
        step_{field.is_bit_field ? detail::word_step{} : detail::stored_step(*field.type)},
        path_{path} {}

  type_ref record_;
  field_info field_;
  bool is_const_;
  detail::word_step step_;
  std::string path_;
};

}  // namespace MORTISE_NAMESPACE
