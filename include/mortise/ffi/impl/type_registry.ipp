// Caches types by name, and interns them.
#pragma once

#include <mortise/ffi/type_registry.h>

#include <algorithm>
#include <unordered_map>

#include <mortise/base/impl/failure.h>
#include <mortise/ffi/impl/type_names.h>
#include <mortise/types/builder.h>
#include <mortise/types/compare.h>
#include <mortise/types/impl/arena.h>

namespace MORTISE_NAMESPACE {
namespace detail {
namespace {

bool is_derived_type(const ctype& type) {
  return type.kind() == type_kind::pointer || type.kind() == type_kind::function ||
         type.has_elements();
}

bool have_same_rules(const ctype& a, const ctype& b) {
  const function_traits& x = a.traits();
  const function_traits& y = b.traits();
  for (std::size_t index = 0; index < a.parameters().size(); ++index) {
    parameter_traits renamed = x.parameter(index);
    renamed.name = y.parameter(index).name;
    if (renamed != y.parameter(index)) return false;
  }
  return x.format == y.format && x.format_parameter == y.format_parameter &&
         x.has_sentinel == y.has_sentinel && x.sentinel_from_end == y.sentinel_from_end &&
         x.is_noreturn == y.is_noreturn && x.returns_twice == y.returns_twice;
}

// Stricter than compatible(): either type can stand for the other everywhere, in messages too.
bool are_interchangeable(const ctype& a, const ctype& b) {
  if (a.kind() != b.kind() || a.is_const() != b.is_const() || a.alignment() != b.alignment() ||
      a.is_complete() != b.is_complete() || !compatible(a, b))
    return false;
  if (a.is_record() || a.kind() == type_kind::enumeration) return &a.canonical() == &b.canonical();
  if (!is_derived_type(a))
    return a.scalar() == b.scalar() && a.declared_name() == b.declared_name();
  return are_interchangeable(a.element(), b.element()) &&
         a.is_unprototyped() == b.is_unprototyped() &&
         std::ranges::equal(
             a.parameters(), b.parameters(),
             [](const ctype* x, const ctype* y) { return are_interchangeable(*x, *y); }) &&
         (a.kind() != type_kind::function || have_same_rules(a, b));
}

// Unlike type_hash(), this tells apart structs that have no tag.
std::uint64_t identity_hash(const ctype& type) {
  const ctype* innermost = &type;
  while (is_derived_type(*innermost)) innermost = &innermost->element();
  return type_hash(type) +
         (innermost->is_record() ? reinterpret_cast<std::uintptr_t>(&innermost->canonical()) : 0);
}

}  // namespace
}  // namespace detail

struct type_registry::caches {
  struct name_hash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  std::unordered_map<std::string, const ctype*, name_hash, std::equal_to<>> by_name;
  const decltype(by_name)::value_type* last_found = nullptr;  // A loop often names one type.
  std::unordered_multimap<std::uint64_t, type_ref> interned;
};

type_registry::caches* type_registry::make_caches() { return new caches; }

type_registry::~type_registry() {
  delete caches_;
  if (parser_ != nullptr) parser_->destroy(parsed_);
}

error type_registry::has_no_parser() {
  return {errc::unsupported, "this FFI was made from a table, so it cannot read declarations"};
}

void type_registry::forget_names() noexcept {
  caches_->last_found = nullptr;
  if (!caches_->by_name.empty()) caches_->by_name.clear();
}

result<const declaration&> type_registry::find(std::string_view name) const {
  return table_ != nullptr ? table_->find(name) : parser_->find(*parsed_, name);
}

result<const ctype&> type_registry::type(std::string_view name) {
  caches& known = *caches_;
  if (known.last_found != nullptr && known.last_found->first == name)
    return *known.last_found->second;
  auto found = known.by_name.find(name);
  if (found == known.by_name.end() && table_ != nullptr) {
    MORTISE_TRY_LET(made, detail::read_type_name(*table_, name));
    found = known.by_name.emplace(name, &lasting(*made)).first;
  } else if (found == known.by_name.end()) {
    MORTISE_TRY_LET(made, parser_->type(*this, name));
    found = known.by_name.emplace(name, &made).first;
  }
  known.last_found = &*found;
  return *found->second;
}

const ctype& type_registry::intern(const ctype& type) {
  const std::uint64_t hash = detail::identity_hash(type);
  for (auto [next, end] = caches_->interned.equal_range(hash); next != end; ++next) {
    if (&*next->second == &type || detail::are_interchangeable(*next->second, type))
      return *next->second;
  }
  return *caches_->interned.emplace(hash, type)->second;
}

std::uint64_t type_hash(const ctype& type) noexcept {
  std::uint64_t hash =
      static_cast<std::uint64_t>(type.kind()) + std::hash<std::string_view>{}(type.tag());
  const auto add = [&hash](std::uint64_t part) { hash = detail::mix_bits(hash) + part; };
  add(type.has_elements()                          ? type.length()
      : type.is_arithmetic() && type.tag().empty() ? type.size()
                                                   : 0);
  if (detail::is_derived_type(type)) add(type_hash(type.element()));
  for (const ctype* parameter : type.parameters()) add(type_hash(*parameter));
  return hash;
}

bool compatible_but_for_const(const ctype& a, const ctype& b) {
  if (a.kind() != b.kind() || (a.kind() != type_kind::pointer && a.kind() != type_kind::function))
    return detail::compatible_unqualified(a, b);
  return a.is_variadic() == b.is_variadic() && compatible_but_for_const(a.element(), b.element()) &&
         std::ranges::equal(a.parameters(), b.parameters(), [](const ctype* x, const ctype* y) {
           return compatible_but_for_const(*x, *y);
         });
}

std::string_view kind_name(const ctype& type) noexcept {
  switch (type.kind()) {
    case type_kind::void_type: return "void";
    case type_kind::enumeration: return "enum";
    case type_kind::struct_type: return "struct";
    case type_kind::union_type: return "union";
    case type_kind::array:
    case type_kind::vector: return "array";
    case type_kind::function: return "function";
    case type_kind::pointer: return is_function_pointer(type) ? "function" : "pointer";
    default: return "primitive";
  }
}

result<std::size_t> size_with_length(const ctype& type, std::size_t length) {
  std::size_t offset = 0;
  const ctype* const flexible = flexible_part(type, offset);
  if (flexible == nullptr)
    return detail::fail(errc::type_mismatch, type.name(), " has no flexible array");
  MORTISE_TRY_LET(elements, array_of(flexible->element(), length));
  return std::max(type.size(), offset + elements->size());
}

}  // namespace MORTISE_NAMESPACE
