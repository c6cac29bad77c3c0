// See presentation.h.
#pragma once

#include <mortise/value/presentation.h>

#include <mortise/base/impl/failure.h>

namespace MORTISE_NAMESPACE {

value released_cdata() noexcept {
  static constexpr object_operations table{"released cdata", nullptr, nullptr, nullptr};
  static constinit object released{table};
  return value{ref<object>::share(&released)};
}

std::string cdata_repr(const value& given) {
  const datum inspected = given.inspect();
  if (inspected.kind == value_kind::other) return "<cdata, released>";
  std::string contents = given.to_string();
  std::string type = inspected.kind == value_kind::integer ? "__int128"
                     : inspected.kind == value_kind::real  ? "long double"
                                                           : "_Complex";
  if (inspected.kind == value_kind::pointer) {
    type = inspected.pointer.type->name();
    contents = given.is_null() ? "NULL" : contents.substr(contents.rfind(')') + 1);
  } else if (inspected.kind == value_kind::data) {
    type = inspected.data->type->name();
    if (contents.starts_with(type + ' ')) contents.erase(0, type.size() + 1);
  }
  return detail::concat("<cdata '", type, "' ", contents, '>');
}

const char* python_class_for(errc code, bool is_about_part) noexcept {
  switch (code) {
    case errc::type_mismatch:
    case errc::argument_count:
    case errc::incomplete_type:
    case errc::invalid_type:
    case errc::read_only: return "TypeError";
    case errc::out_of_range: return is_about_part ? "IndexError" : "OverflowError";
    case errc::invalid_argument: return is_about_part ? "RuntimeError" : "ValueError";
    case errc::no_owner: return "ValueError";
    case errc::not_found: return is_about_part ? "AttributeError" : "LookupError";
    case errc::syntax_error: return "SyntaxError";
    case errc::load_failed:
    case errc::call_failed: return "OSError";
    case errc::unsupported: return "NotImplementedError";
    case errc::out_of_memory: return "MemoryError";
    case errc::recursion: return "RecursionError";
    case errc::invalid_text: return "UnicodeError";
    default: return "RuntimeError";
  }
}

}  // namespace MORTISE_NAMESPACE
