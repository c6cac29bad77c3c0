// The names that one FFI knows, and its types by name. This is the part of basic_ffi that is the
// same for every host. One thread at a time may use it.
//
// Only the inline functions here refer to the parser. So a program links the parser only if it
// makes a registry from `declarations`, or declares something.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <mortise/cdecl/declarations.h>
#include <mortise/types/declaration_table.h>
#include <mortise/types/type_ref.h>

namespace MORTISE_NAMESPACE {

enum class c_syntax : std::uint8_t {
  standard,
  luajit,  // adds `[?]`, `complex`, `$` parameters, and constants inside structs
};

struct declare_options {
  std::size_t pack = 0;  // as `#pragma pack`; 1 packs every struct tightly
  std::span<const text_parameter> parameters{};
  bool overrides = false;  // see declarations::add()
};

class type_registry {
 public:
  type_registry() : type_registry{declarations{}} {}
  explicit type_registry(declarations parsed, c_syntax syntax = c_syntax::standard)
      : parsed_{new declarations{std::move(parsed)}},
        parser_{&parser_operations::get()},
        syntax_{syntax},
        own_arena_{detail::data_of(*parsed_->type("__builtin_va_list")).owner} {}
  // Type names are then limited to the table's own and C's basic ones, with `const`, `*`, `[n]` and
  // parameter lists.
  explicit type_registry(const declaration_table& table) : table_{&table} {}
  type_registry(const type_registry&) = delete;
  ~type_registry();

  // Reads C declarations. A failure adds nothing.
  result<void> declare(std::string_view text, const declare_options& options = {}) {
    if (parsed_ == nullptr) return has_no_parser();
    forget_names();
    const result<std::string> plain = as_standard_c(text, options);
    if (!plain) return plain.error();
    return parsed_->add(plain->empty() ? text : *plain, "<cdef>", options.overrides);
  }
  result<void> import_headers(const std::vector<std::string>& headers,
                              const import_options& options = {}) {
    if (parsed_ == nullptr) return has_no_parser();
    forget_names();
    return parsed_->add_headers(headers, options);
  }
  // Null for a registry that was made from a table.
  const declarations* parsed() const noexcept { return parsed_; }

  result<const declaration&> find(std::string_view name) const;
  // The type with this C spelling, such as "struct tm *". Asking again costs one hash lookup.
  result<const ctype&> type(std::string_view name);
  // The same, with parameters for `$`. Each time, a struct that the text defines is a new type.
  result<const ctype&> define_type(std::string_view name,
                                   std::span<const text_parameter> parameters = {}) {
    if (parameters.empty() && name.find('{') == std::string_view::npos) return type(name);
    return parsed_ != nullptr ? parse_type(name, parameters) : has_no_parser();
  }
  // A constant that was declared inside the struct, or null.
  const constant* member_constant(const ctype& record, std::string_view name) const {
    return parsed_ != nullptr ? parsed_->member_constant(record, name) : nullptr;
  }

  // Whether the type lives as long as this registry, so that a host needs no reference to it.
  bool is_lasting(const ctype& type) const noexcept {
    const detail::arena* const owner = detail::data_of(type).owner;
    return owner == nullptr || owner == own_arena_;
  }
  // The one representative of all spellings of this type. It lives as long as this registry.
  const ctype& intern(const ctype& type);
  const ctype& lasting(const ctype& type) { return is_lasting(type) ? type : intern(type); }

 private:
  struct parser_operations {
    static const parser_operations& get() noexcept {
      static constexpr parser_operations only{
          [](const declarations* dead) noexcept { delete dead; },
          [](const declarations& from, std::string_view name) { return from.find(name); },
          [](type_registry& self, std::string_view name) { return self.parse_type(name, {}); }};
      return only;
    }

    void (*destroy)(const declarations* dead) noexcept;
    result<const declaration&> (*find)(const declarations& from, std::string_view name);
    result<const ctype&> (*type)(type_registry& self, std::string_view name);
  };
  struct caches;

  static caches* make_caches();
  static error has_no_parser();
  void forget_names() noexcept;

  // Returns an empty string if the text needs no change.
  result<std::string> as_standard_c(std::string_view text, const declare_options& options) {
    result<std::string> plain = std::string{};
    if (syntax_ == c_syntax::luajit) plain = parsed_->from_luajit(text, options.parameters);
    if (!plain || options.pack == 0) return plain;
    return "#pragma pack(" + std::to_string(options.pack) + ")\n#line 1\n" +
           (plain->empty() ? std::string{text} : *plain);
  }
  result<const ctype&> parse_type(std::string_view name,
                                  std::span<const text_parameter> parameters) {
    const result<std::string> plain = as_standard_c(name, {0, parameters});
    if (!plain) return plain.error();
    return parsed_->type(plain->empty() ? name : *plain);
  }

  declarations* parsed_ = nullptr;  // owned
  const parser_operations* parser_ = nullptr;
  const declaration_table* table_ = nullptr;
  c_syntax syntax_ = c_syntax::standard;
  const detail::arena* own_arena_ = nullptr;
  caches* caches_ = make_caches();  // owned
};

// Equal for compatible types, unless they differ in an array's length or a tag.
std::uint64_t type_hash(const ctype& type) noexcept;

// Whether the types would be compatible if no `const` were in them.
bool compatible_but_for_const(const ctype& a, const ctype& b);

// `char`, or a wide character. `signed char` and `unsigned char` are numbers.
inline bool is_character(const ctype& type) noexcept {
  const scalar id = type.scalar();
  return type.kind() == type_kind::integer && (id == scalar::plain_char || id == scalar::wchar ||
                                               id == scalar::char16 || id == scalar::char32);
}

inline bool is_function_pointer(const ctype& type) noexcept {
  return type.kind() == type_kind::pointer && type.element().kind() == type_kind::function;
}

// cffi's word for the kind of a type, such as "primitive" or "struct". A function pointer is a
// "function".
std::string_view kind_name(const ctype& type) noexcept;

// Where a field is, as ctypes and LuaJIT report it. A bit-field's offset is that of the unit of its
// type that holds its first bit.
struct bit_place {
  std::size_t offset;
  std::size_t first_bit;
};
inline bit_place place_of(const field_info& field) noexcept {
  const std::size_t unit = field.is_bit_field ? 8 * field.type->size() : 8;
  return {field.bit_offset / unit * unit / 8, field.bit_offset % unit};
}

// The size of a type that is, or ends in, a flexible array with `length` elements.
result<std::size_t> size_with_length(const ctype& type, std::size_t length);

}  // namespace MORTISE_NAMESPACE
