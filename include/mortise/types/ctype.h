// The descriptor of one C type: what CPython keeps in a StgDict.
//
// A compile-time ctype is constant static data. A run-time ctype lives in a reference-counted
// arena, which type_ref keeps alive. A ctype never moves, and any thread may read it.
//
// One type may have several descriptors, so compare with compatible(), not `&a == &b`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include <mortise/base/compiler.h>
#include <mortise/types/format.h>
#include <mortise/types/function_traits.h>
#include <mortise/types/kind.h>
#include <mortise/types/spelling.h>
#include <mortise/types/target.h>

namespace MORTISE_NAMESPACE {
namespace detail {

class arena;
struct header_item;

// Functions that the user's compiler generated for an existing struct. Calling them with a marker
// value in each register reveals how the struct is passed, even if its description omits members.
struct passing_probe {
  static constexpr std::size_t largest_in_registers = 64;  // on any ABI; larger ones have no probe

  struct report {
    std::uintptr_t next_integer;  // the markers in the first registers that the struct did not use
    double next_real;
    unsigned char bytes[16];  // the struct as `sink` received it, if the struct fits
  };
  void (*sink)();         // void (report*, T, uintptr_t, double)
  void (*source)();       // T (const T* zeroes, const void** seen)
  std::uint64_t* answer;  // caches the probe's result; written atomically
  bool is_disputed;       // see is_passed_differently in describe.h
};

// Where to find a function or variable, if that is not just the symbol of its name, as after an
// `asm` label. It is stored in the type, so that binding by name cannot reach the wrong symbol.
struct symbol_rename {
  std::string_view name;
  std::string_view symbol;
  const header_item* item = nullptr;  // if a header defines it; see header_item.h
  const char* soname = nullptr;       // if generated bindings are for that library alone
  void* address = nullptr;            // if generated bindings have compiled it into the program
};

struct type_data {
  type_kind kind = type_kind::void_type;
  mortise::scalar scalar = scalar::none;
  mortise::target target = target::native;
  bool is_complete = true;
  // A variant is `element` with another name, constness or alignment. Every other property is read
  // from `element`, so a variant of an incomplete struct is complete once the struct is.
  bool is_variant = false;
  bool is_const = false;
  bool is_signed = false;
  bool is_big_endian = false;
  bool is_partial = false;
  bool is_variadic = false;
  bool is_unprototyped = false;
  // The next three flags are set only in a variant. GCC and Clang treat each case differently.
  bool is_atomic = false;
  bool is_raised_by_atomic = false;  // `_Atomic` raised the alignment
  bool has_odd_promotion = false;    // `_Float32` or `__fp16`, when a variadic argument
  bool has_base = false;
  bool has_lazy_element = false;
  bool has_lazy_members = false;
  calling_convention convention = calling_convention::of_target;
  std::uint16_t depth = 0;               // of nested run-time types, to bound recursion
  std::uint32_t alignment = 0;           // in a variant, 0 keeps the element's
  std::uint32_t required_alignment = 0;  // asked for by an attribute; Microsoft's packing keeps it
  std::uint32_t member_alignment = 0;    // before any attribute on the struct itself
  std::uint32_t member_count = 0;        // or the number of parameters or enumerators
  std::uint32_t field_count = 0;
  std::size_t size = 0;
  std::size_t length = 0;
  std::string_view name{};
  std::string_view scoped_tag{};  // with its C++ namespaces, if it has any
  const ctype* element = nullptr;
  const ctype& (*lazy_element)() = nullptr;
  const field_info* members = nullptr;
  const field_info* fields = nullptr;
  const field_info* (*lazy_members)() = nullptr;
  // For a run-time struct with many fields: a hash table of the fields. Empty buckets are null.
  const field_info* const* field_table = nullptr;
  const std::span<const field_info>* macro_fields = nullptr;
  const ctype* const* parameters = nullptr;
  const enumerator* enumerators = nullptr;
  passing_probe (*probe)() = nullptr;
  const symbol_rename* rename = nullptr;
  const function_traits* traits = &no_traits;  // only a variant can have traits
  arena* owner = nullptr;                      // null for static data
};

struct type_access;

// The hash function for a field_table, which has field_table_size() buckets.
constexpr std::size_t hash_of_name(std::string_view name) noexcept {
  std::uint64_t hash = 0;
  for (const char letter : name)
    hash = (hash + static_cast<unsigned char>(letter)) * 0x9e3779b97f4a7c15;
  return hash >> 32;
}
constexpr std::size_t field_table_size(std::size_t field_count) noexcept { return 2 * field_count; }

// Has a different value each time a shared object is loaded, and is 0 until key_of() sets it. A
// plug-in may reuse an unloaded plug-in's addresses, so an address alone cannot identify a type.
MORTISE_HIDDEN inline constinit std::uint64_t load_stamp = 0;

}  // namespace detail

// The lengths of an array's dimensions, outermost first. Empty for any other type.
class array_shape {
 public:
  constexpr explicit array_shape(const ctype& type) noexcept : type_{&type} {}
  constexpr std::size_t size() const noexcept;
  constexpr bool empty() const noexcept { return size() == 0; }
  constexpr std::size_t operator[](std::size_t dimension) const noexcept;

 private:
  const ctype* type_;
};

class ctype {
 public:
  constexpr explicit ctype(const detail::type_data& data) noexcept : data_{data} {}
  ctype(const ctype&) = delete;
  ctype& operator=(const ctype&) = delete;

  constexpr type_kind kind() const noexcept { return data_.kind; }
  constexpr mortise::scalar scalar() const noexcept { return shared().scalar; }
  constexpr mortise::target target() const noexcept { return data_.target; }
  constexpr bool is_native() const noexcept { return data_.target == target::native; }

  // 0 for void, functions and incomplete types.
  constexpr std::size_t size() const noexcept { return shared().size; }
  constexpr std::size_t alignment() const noexcept {
    return data_.alignment != 0 ? data_.alignment : shared().alignment;
  }

  // False for void, functions, arrays of unknown length and structs that are only declared.
  constexpr bool is_complete() const noexcept { return shared().is_complete; }
  // True for an existing C++ struct or enum: its size is exact, but some members may be unlisted.
  constexpr bool is_partial() const noexcept { return shared().is_partial; }
  constexpr bool is_const() const noexcept { return data_.is_const; }
  constexpr bool is_signed() const noexcept { return shared().is_signed; }
  constexpr bool is_big_endian() const noexcept { return shared().is_big_endian; }
  constexpr bool is_variadic() const noexcept { return shared().is_variadic; }
  // True for `int f()`, which declares no arguments. It counts as variadic, with no parameters.
  constexpr bool is_unprototyped() const noexcept { return shared().is_unprototyped; }
  constexpr calling_convention convention() const noexcept { return shared().convention; }
  constexpr bool is_integral() const noexcept {
    return kind() >= type_kind::boolean && kind() <= type_kind::enumeration;
  }
  constexpr bool is_arithmetic() const noexcept {
    return kind() >= type_kind::boolean && kind() <= type_kind::complex;
  }
  constexpr bool is_record() const noexcept {
    return kind() == type_kind::struct_type || kind() == type_kind::union_type;
  }
  constexpr bool has_elements() const noexcept {
    return kind() == type_kind::array || kind() == type_kind::vector;
  }

  // This type without its typedef names, its const and any alignment that a typedef gave it.
  constexpr const ctype& canonical() const noexcept {
    return data_.is_variant ? *data_.element : *this;
  }

  // What a pointer points to, an array holds, a function returns, an enum is stored as, or a
  // complex number is a pair of. For other kinds, the type itself.
  MORTISE_DETAIL_ANY_TARGET constexpr const ctype& element() const noexcept {
    if (shared().has_lazy_element) return shared().lazy_element();
    const bool has_element = has_elements() || kind() == type_kind::pointer ||
                             kind() == type_kind::function || kind() == type_kind::complex ||
                             (kind() == type_kind::enumeration && is_complete());
    return has_element ? *shared().element : *this;
  }
  constexpr std::size_t length() const noexcept { return shared().length; }
  constexpr array_shape shape() const noexcept { return array_shape{*this}; }
  // The element of an array's last dimension. For other kinds, the type itself.
  constexpr const ctype& item() const noexcept { return has_elements() ? element().item() : *this; }

  // The members as declared, with the base, anonymous members and unnamed bit-fields.
  MORTISE_DETAIL_ANY_TARGET constexpr std::span<const field_info> members() const noexcept {
    const detail::type_data& data = shared();
    if (!is_record()) return {};
    return {data.has_lazy_members ? data.lazy_members() : data.members, data.member_count};
  }
  // The named members, including those of the base and of anonymous members.
  MORTISE_DETAIL_ANY_TARGET constexpr std::span<const field_info> fields() const noexcept {
    const detail::type_data& data = shared();
    return {data.has_lazy_members ? data.lazy_members() : data.fields, data.field_count};
  }
  // Null if there is no such field.
  constexpr const field_info* field(std::string_view name) const noexcept {
    if (const field_info* const* const table = shared().field_table) {
      const std::size_t size = detail::field_table_size(shared().field_count);
      std::size_t at = detail::hash_of_name(name) % size;
      while (table[at] != nullptr && table[at]->name != name) at = (at + 1) % size;
      return table[at];
    }
    for (const field_info& candidate : fields()) {
      if (candidate.name == name) return &candidate;
    }
    return nullptr;
  }
  // The member that a macro of an imported header names, as `st_mtime` does, or null.
  constexpr const field_info* macro_field(std::string_view name) const noexcept {
    if (shared().macro_fields == nullptr) return nullptr;
    for (const field_info& candidate : *shared().macro_fields) {
      if (candidate.name == name) return &candidate;
    }
    return nullptr;
  }
  // The struct that this one extends, or null.
  constexpr const ctype* base() const noexcept {
    return shared().has_base ? members().front().type : nullptr;
  }

  constexpr std::span<const ctype* const> parameters() const noexcept {
    return {shared().parameters, kind() == type_kind::function ? shared().member_count : 0};
  }
  // For a function type: what its declaration says beyond the signature.
  constexpr const function_traits& traits() const noexcept { return *data_.traits; }
  constexpr std::span<const enumerator> enumerators() const noexcept {
    return {shared().enumerators, kind() == type_kind::enumeration ? shared().member_count : 0};
  }

  // The type as C spells it: "unsigned int", "struct tm", "const char *", "int (*)[3]".
  std::string name() const { return declaration({}); }
  // A declaration of `identifier` with this type: "int (*rows)[3]".
  std::string declaration(std::string_view identifier) const {
    std::string text;
    detail::spell(*this, std::string{identifier}, text);
    return text;
  }
  // The name that the type was declared with. Empty for a derived type, such as a plain pointer.
  constexpr std::string_view declared_name() const noexcept {
    return data_.name.empty() ? shared().name : data_.name;
  }
  // The tag of a struct, union or enum, or its first typedef name if it has no tag, or else empty.
  constexpr std::string_view tag() const noexcept {
    const std::string_view scoped = shared().scoped_tag;
    std::size_t start = 0;
    int brackets = 0;
    for (std::size_t at = 0; at < scoped.size(); ++at) {
      if (scoped[at] == '<' || scoped[at] == '(') ++brackets;
      if (scoped[at] == '>' || scoped[at] == ')') --brackets;
      if (scoped[at] == ':' && brackets == 0) start = at + 1;
    }
    // Compilers print a nameless type as "<unnamed struct>" or "(unnamed struct at ...)".
    const std::string_view last = scoped.substr(start);
    return last.starts_with('<') || last.starts_with('(') ? std::string_view{} : last;
  }

  // The PEP 3118 format of item(). With shape(), it describes a buffer of this type.
  std::string format() const {
    std::string text;
    detail::write_format(item(), {}, text);
    return text;
  }

 private:
  friend struct detail::type_access;

  constexpr const detail::type_data& shared() const noexcept { return canonical().data_; }

  // The type's key is its address plus this offset; see matches.h.
  std::uint64_t* key_offset_ = &detail::load_stamp;
  std::uint64_t own_key_offset_ = 0;  // where a run-time type's key_offset_ points
  detail::type_data data_;
};

constexpr std::size_t array_shape::size() const noexcept {
  return type_->has_elements() ? 1 + type_->element().shape().size() : 0;
}

constexpr std::size_t array_shape::operator[](std::size_t dimension) const noexcept {
  return dimension == 0 ? type_->length() : type_->element().shape()[dimension - 1];
}

namespace detail {

struct type_access {
  static constexpr const type_data& of(const ctype& type) noexcept { return type.data_; }
  static constexpr type_data& mutable_data(ctype& type) noexcept { return type.data_; }
  static std::uint64_t& key_offset(const ctype& type) noexcept { return *type.key_offset_; }
  static void set_key(ctype& type, std::uint64_t key) noexcept {
    type.own_key_offset_ = key - reinterpret_cast<std::uintptr_t>(&type);
    type.key_offset_ = &type.own_key_offset_;
  }
};

constexpr const type_data& data_of(const ctype& type) noexcept { return type_access::of(type); }

// These functions build each derived type's data from its parts, at compile time or at run time.

constexpr type_data variant_data(const ctype& of) noexcept {
  const type_data& from = data_of(of);
  return {.kind = from.kind,
          .target = from.target,
          .is_variant = true,
          .is_const = from.is_const,
          .is_atomic = from.is_atomic,
          .is_raised_by_atomic = from.is_raised_by_atomic,
          .has_odd_promotion = from.has_odd_promotion,
          .depth = from.depth,
          .alignment = from.is_variant ? from.alignment : 0,
          .name = from.is_variant ? from.name : std::string_view{},
          .element = &of.canonical(),
          .traits = from.traits};
}

constexpr type_data const_data(const ctype& of) noexcept {
  type_data data = variant_data(of);
  data.is_const = true;
  return data;
}

constexpr type_data realigned_data(const ctype& of, std::size_t alignment) noexcept {
  type_data data = variant_data(of);
  data.alignment = static_cast<std::uint32_t>(alignment);
  return data;
}

constexpr type_data pointer_data(target machine) noexcept {
  const std::uint8_t size = facts_of(machine).pointer_size;
  return {.kind = type_kind::pointer, .target = machine, .alignment = size, .size = size};
}

constexpr type_data array_data(const ctype& element, std::size_t length,
                               bool is_complete) noexcept {
  return {.kind = type_kind::array,
          .target = element.target(),
          .is_complete = is_complete,
          .is_const = element.is_const(),
          .alignment = static_cast<std::uint32_t>(element.alignment()),
          .size = element.size() * length,
          .length = length,
          .element = &element};
}

constexpr type_data vector_data(const ctype& element, std::size_t size,
                                std::size_t alignment) noexcept {
  return {.kind = type_kind::vector,
          .target = element.target(),
          .alignment = static_cast<std::uint32_t>(alignment),
          .size = size,
          .length = size / element.size(),
          .element = &element};
}

constexpr type_data enum_data(const ctype& underlying) noexcept {
  type_data data = data_of(underlying.canonical());
  data.kind = type_kind::enumeration;
  data.name = {};
  data.element = &underlying.canonical();
  return data;
}

constexpr type_data function_data(const ctype& result, const ctype* const* parameters,
                                  std::size_t count, bool is_variadic) noexcept {
  return {.kind = type_kind::function,
          .target = result.target(),
          .is_complete = false,
          .is_variadic = is_variadic,
          .alignment = 1,
          .member_count = static_cast<std::uint32_t>(count),
          .element = &result,
          .parameters = parameters};
}

constexpr bool has_byte_order(const ctype& type) noexcept {
  const std::size_t part = type.kind() == type_kind::complex ? type.size() / 2 : type.size();
  const scalar id = type.scalar();
  return type.is_arithmetic() && type.is_complete() && (part <= 8 || type.is_integral()) &&
         id != scalar::wchar && id != scalar::variant_bool;
}

constexpr type_data big_endian_data(const ctype& of) noexcept {
  type_data data = data_of(of.canonical());
  data.is_big_endian = true;
  return data;
}

}  // namespace detail
}  // namespace MORTISE_NAMESPACE
