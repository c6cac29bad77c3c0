// MORTISE_STRUCT(Type, names...) describes an existing struct or union, at global scope.
// The compiler supplies each member's type and offset.
//
// A type with commas goes in parentheses: MORTISE_STRUCT((pair<int, long>), first, second).
//
// The macro only checks the names. The descriptor is built where the type is first used, so
// descriptions may come in any order, and unused ones cost little.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <type_traits>

#include <mortise/types/for_each.h>
#include <mortise/types/member_use.h>
#include <mortise/types/type_of.h>

// The names are stringified here, before a name that is a macro (`st_mtime`) is expanded.
// clang-format off
#define MORTISE_STRUCT(Type, ...)                                                                \
  MORTISE_DETAIL_STRUCT(MORTISE_DETAIL_TYPE(Type), #Type, "" #__VA_ARGS__, __VA_ARGS__)

// If this is used inside a namespace, its first line declares a new template instead of the global
// mortise_description. The final static_assert reports that mistake, and is the only error.
#define MORTISE_DETAIL_DESCRIBE(Type, ...)                                                       \
  template <class>                                                                               \
  struct mortise_description;                                                                    \
  _Pragma("GCC diagnostic push")                                                                 \
  _Pragma("GCC diagnostic ignored \"-Wconversion\"")                                             \
  _Pragma("GCC diagnostic ignored \"-Wignored-attributes\"")                                     \
  _Pragma("GCC diagnostic ignored \"-Winvalid-offsetof\"")                                       \
  _Pragma("GCC diagnostic ignored \"-Wdeprecated-declarations\"")                                \
  template <>                                                                                    \
  struct mortise_description<std::remove_cv_t<Type>> {                                           \
    __VA_ARGS__                                                                                  \
  };                                                                                             \
  _Pragma("GCC diagnostic pop")                                                                  \
  static_assert(mortise_detail::is_global_description<mortise_description<void>>,                \
                "mortise: write MORTISE_STRUCT and MORTISE_ENUM outside any namespace, and "     \
                "give the type its full name, such as app::point")

// Removes the parentheses around a type, if it has any. A type with commas needs them.
#define MORTISE_DETAIL_TYPE(Type) __typeof__(MORTISE_DETAIL_STRIP(MORTISE_DETAIL_INSIDE Type))
#define MORTISE_DETAIL_INSIDE(...) MORTISE_DETAIL_INSIDE __VA_ARGS__
#define MORTISE_DETAIL_STRIP(...) MORTISE_DETAIL_STRIP_2(__VA_ARGS__)
#define MORTISE_DETAIL_STRIP_2(...) MORTISE_DETAIL_NO_##__VA_ARGS__
#define MORTISE_DETAIL_NO_MORTISE_DETAIL_INSIDE

// The alignment is read here because a template argument loses the alignment of a typedef.
// mortise_alignment is a template so that a type with no alignment causes only our own error.
#define MORTISE_DETAIL_STRUCT(Type, spelling, names, ...)                                        \
  MORTISE_DETAIL_DESCRIBE(Type,                                                                  \
    static constexpr const char* mortise_spelling = spelling;                                    \
    static constexpr const char* mortise_names = names;                                          \
    template <class MortiseIndex>                                                                \
    static constexpr std::size_t mortise_alignment =                                             \
        __alignof__(static_cast<Type*>(nullptr)[MortiseIndex{}]);                                \
    template <class MortiseStruct, class MortiseVisitor>                                         \
    static constexpr void mortise_list([[maybe_unused]] const MortiseStruct* mortise_sample,     \
                                       [[maybe_unused]] MortiseVisitor& mortise_visitor) {       \
      MORTISE_DETAIL_EACH(MORTISE_DETAIL_MEMBER, __VA_ARGS__)                                    \
    }                                                                                            \
    template <class MortiseUse, class MortiseStruct, class... MortiseValue>                      \
    MORTISE_ALWAYS_INLINE static constexpr decltype(auto) mortise_use(                           \
        [[maybe_unused]] MortiseStruct& mortise_item,                                            \
        [[maybe_unused]] const MortiseValue&... mortise_value) {                                 \
      MORTISE_DETAIL_EACH(MORTISE_DETAIL_USE, __VA_ARGS__)                                       \
    });                                                                                          \
  static_assert(mortise_detail::check_description<Type, mortise_description>())

#define MORTISE_DETAIL_USE(m)                                                                    \
  if constexpr (MortiseUse::mortise_is_for(#m)) {                                                \
    MORTISE_DETAIL_USE_MEMBER(MortiseUse, mortise_item.m, mortise_value)                         \
  }

// `sizeof` rejects both bit-fields and flexible arrays. Only bit_finder has the sample read.
#define MORTISE_DETAIL_MEMBER(m)                                                                 \
  if constexpr (requires { sizeof(mortise_sample->m); }) {                                       \
    mortise_visitor.template take_member<decltype(mortise_sample->m)>(                           \
        __builtin_offsetof(MortiseStruct, m), #m);                                               \
  } else if constexpr (!requires { mortise_sample->m; }) {                                       \
    static_assert(!std::is_same_v<MortiseVisitor, mortise_detail::member_checker>,               \
                  "mortise: the struct has no public data member named " #m);                    \
  } else if constexpr (std::is_array_v<decltype(mortise_sample->m)>) {                           \
    mortise_visitor.template take_member<decltype(mortise_sample->m)>(                           \
        __builtin_offsetof(MortiseStruct, m), #m);                                               \
  } else {                                                                                       \
    mortise_visitor.template take_bit_field<decltype(mortise_sample->m)>(                        \
        MortiseVisitor::reads_sample && mortise_sample->m != decltype(mortise_sample->m){}, #m); \
  }
// clang-format on

// GCC warns wherever the struct behind va_list is a template argument.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wattributes"
#pragma GCC diagnostic ignored "-Wignored-attributes"

namespace MORTISE_NAMESPACE {
namespace detail {

template <class T>
struct innermost {
  using type = T;
};
template <class T>
  requires builtin_indexable<T>
struct innermost<T> : innermost<std::remove_cv_t<indexed_type<T>>> {};
template <class T>
struct innermost<T*> : innermost<std::remove_cv_t<T>> {};
template <class T>
struct innermost<T* __restrict__> : innermost<T*> {};

}  // namespace detail

// T without its arrays, pointers and const. With decltype, it names a struct that has no name.
template <class T>
using innermost_type = typename detail::innermost<std::remove_cv_t<T>>::type;

namespace detail {

inline constexpr std::size_t max_described_members = 512;

// Removes the first name from a stringified list, and returns that name.
constexpr std::string_view take_name(const char*& list) noexcept {
  while (*list == ' ') ++list;
  const char* const start = list;
  while (*list != ',' && *list != '\0') ++list;
  const char* end = list;
  while (end != start && end[-1] == ' ') --end;
  if (*list == ',') ++list;
  return {start, static_cast<std::size_t>(end - start)};
}

constexpr std::uint64_t hash_of(std::string_view text) noexcept {
  std::uint64_t hash = 0xcbf29ce484222325;  // FNV-1a
  const char* const end = text.data() + text.size();
  for (const char* at = text.data(); at != end; ++at) {
    hash = (hash ^ static_cast<unsigned char>(*at)) * 0x100000001b3;
  }
  return hash;
}

constexpr std::size_t count_names(const char* list) noexcept {
  std::size_t count = 0;
  while (!take_name(list).empty()) ++count;
  return count;
}

template <std::size_t Count>
constexpr bool has_repeated_name(const char* list) noexcept {
  constexpr std::size_t slots = 2 * Count + 1;
  std::string_view seen[slots]{};
  for (std::size_t index = 0; index < Count; ++index) {
    const std::string_view name = take_name(list);
    std::size_t slot = hash_of(name) % slots;
    for (; !seen[slot].empty(); slot = (slot + 1) % slots) {
      if (seen[slot] == name) return true;
    }
    seen[slot] = name;
  }
  return false;
}

struct member_checker {
  static constexpr bool reads_sample = false;

  template <class Member>
  constexpr void take_member(std::size_t /*offset*/, const char* /*expanded*/) noexcept {
    using item = std::remove_cv_t<std::remove_all_extents_t<Member>>;
    static_assert(!std::is_member_pointer_v<item> && !std::is_null_pointer_v<item> &&
                      !std::is_reference_v<item>,
                  "mortise: a listed member has a type that C lacks; leave it out");
  }
  template <class Member>
  constexpr void take_bit_field(bool /*is_set*/, const char* /*expanded*/) noexcept {}
};

template <class Description>
inline constexpr bool is_global_description =
    std::is_same_v<Description, ::mortise_description<void>>;

// The type's name as it was passed to the macro, without any parentheses around it.
constexpr std::string_view unwrapped_spelling(std::string_view written) noexcept {
  return written.starts_with('(') ? written.substr(1, written.size() - 2) : written;
}

// At most one assertion fails, so that a wrong description gives one error.
template <class Named, template <class> class Description>
constexpr bool check_description() noexcept {
  using T = std::remove_cv_t<Named>;
  using listed = Description<T>;
  if constexpr (!class_or_union<T>) {
    static_assert(never<T>,
                  "mortise: MORTISE_STRUCT takes a struct or union; where a function has the same "
                  "name, write `struct name`");
  } else if constexpr (!has_size<T>) {
    static_assert(never<T>, "mortise: MORTISE_STRUCT cannot describe an incomplete type");
  } else if constexpr (!copyable_in_c<T>) {
    static_assert(never<T>, "mortise: C cannot copy this struct, so it has no C layout");
  } else if constexpr (constexpr std::size_t count = count_names(listed::mortise_names);
                       count > max_described_members) {
    static_assert(never<T>, "mortise: MORTISE_STRUCT takes at most 512 members");
  } else if constexpr (has_repeated_name<count>(listed::mortise_names)) {
    static_assert(never<T>, "mortise: MORTISE_STRUCT lists a member twice");
  } else {
    member_checker checker;
    listed::mortise_list(static_cast<const T*>(nullptr), checker);
  }
  return true;
}

struct member_collector {
  static constexpr bool reads_sample = false;
  const char* names;
  field_info* next;

  constexpr void add(field_info field, std::string_view expanded) noexcept {
    field.name = take_name(names);
    field.is_alias = field.name != expanded;
    for (const char letter : expanded) field.is_alias |= letter == '.' || letter == '[';
    *next++ = field;
  }
  template <class Member>
  constexpr void take_member(std::size_t offset, const char* expanded) noexcept {
    const ctype& type = lenient_type_of<Member>();
    add({.name = {}, .type = &type, .bit_offset = 8 * offset, .bit_width = 8 * type.size()},
        expanded);
  }
  template <class Member>
  constexpr void take_bit_field(bool /*is_set*/, const char* expanded) noexcept {
    add({.name = {}, .type = &lenient_type_of<Member>(), .is_bit_field = true}, expanded);
  }
};

// Reads every bit-field of a sample object. If `records_bit` is set, adds `bit` to the position of
// each bit-field that is non-zero. Reading, unlike writing, also works for const members. `Key`
// keeps the code for different descriptions of one struct in separate symbols.
template <std::uint64_t Key>
struct bit_finder {
  static constexpr bool reads_sample = true;
  field_info* next;
  std::size_t bit;
  bool records_bit;
  bool found = false;

  template <class Member>
  constexpr void take_member(std::size_t /*offset*/, const char* /*expanded*/) noexcept {
    ++next;
  }
  template <class Member>
  constexpr void take_bit_field(bool is_set, const char* /*expanded*/) noexcept {
    found |= is_set;
    if (is_set && records_bit && next->bit_width++ == 0) next->bit_offset = bit;
    ++next;
  }
};

// `mortise bind` sets this for a C struct that GCC and Clang pass differently. The C library may
// have been built by either compiler, so passing the struct by value is refused.
template <class T>
inline constexpr bool is_passed_differently = false;

template <class T>
struct passing_probe_of {
  static void sink(passing_probe::report* seen, T arrived, std::uintptr_t integer, double real) {
    seen->next_integer = integer;
    seen->next_real = real;
    if constexpr (sizeof(T) <= sizeof seen->bytes) std::memcpy(seen->bytes, &arrived, sizeof(T));
  }
  static T source(const T* zeroes, const void** seen) {
    *seen = zeroes;
    if constexpr (std::is_trivially_copyable_v<T>) {
      return __builtin_bit_cast(T, *zeroes);
    } else {
      return *zeroes;
    }
  }
  static inline constinit std::uint64_t answer = 0;
  static passing_probe make() noexcept {
    return {reinterpret_cast<void (*)()>(&sink), reinterpret_cast<void (*)()>(&source), &answer,
            is_passed_differently<T>};
  }
};

// `Key` hashes the list of names, so that files that list different members get separate tables.
template <class T, std::uint64_t Key>
struct struct_descriptor {
  using listed = description<T>;
  static constexpr std::size_t count = count_names(listed::mortise_names);

  struct table {
    field_info members[count + 1];
  };

  static constexpr table collect() noexcept {
    table made{};
    member_collector collector{listed::mortise_names, made.members};
    listed::mortise_list(static_cast<const T*>(nullptr), collector);
    return made;
  }
  static constexpr table collected = collect();

  static constexpr bool has_bit_fields() noexcept {
    for (const field_info& member : collected.members) {
      if (member.is_bit_field) return true;
    }
    return false;
  }

  // C++20 has no offsetof for bit-fields, so set each bit in turn and see which field reads it.
  static table find_bit_fields() noexcept {
    alignas(T) static unsigned char sample[sizeof(T)];
    table found = collected;
    const auto probe_bits = [&found](std::size_t bit, unsigned pattern, bool records_bit) {
      bit_finder<Key> finder{found.members, bit, records_bit};
      sample[bit / 8] = static_cast<unsigned char>(pattern);
      listed::mortise_list(reinterpret_cast<const T*>(sample), finder);
      sample[bit / 8] = 0;
      return finder.found;
    };
    for (std::size_t bit = 0; bit < 8 * sizeof(T); bit += 8) {
      if (!probe_bits(bit, 0xff, false)) continue;
      for (unsigned shift = 0; shift < 8; ++shift) probe_bits(bit + shift, 1U << shift, true);
    }
    return found;
  }
  static const field_info* probed_members() noexcept {
    static const table probed = find_bit_fields();
    return probed.members;
  }

  static constexpr type_data data() noexcept {
    type_data made{.kind = std::is_union_v<T> ? type_kind::union_type : type_kind::struct_type,
                   .is_partial = true,
                   .alignment = alignof(T),
                   .member_count = count,
                   .field_count = count,
                   .size = sizeof(T),
                   .name = unwrapped_spelling(listed::mortise_spelling),
                   .scoped_tag = scoped_name_of<T>()};
    if constexpr (has_bit_fields()) {
      made.has_lazy_members = true;
      made.lazy_members = &probed_members;
    } else {
      made.members = made.fields = collected.members;
    }
    if constexpr (sizeof(T) <= passing_probe::largest_in_registers) {
      made.probe = &passing_probe_of<T>::make;
    }
    return made;
  }
  static constexpr ctype natural{data()};
};

template <const ctype& Of, std::size_t Alignment>
inline constexpr ctype realigned_descriptor{realigned_data(Of, Alignment)};

template <class T>
struct described_struct {
  using listed = description<T>;
  static constexpr const ctype& type() noexcept {
    using described = struct_descriptor<T, hash_of(listed::mortise_names)>;
    if constexpr (listed::template mortise_alignment<int> == described::natural.alignment()) {
      return described::natural;
    } else {
      return realigned_descriptor<described::natural, listed::template mortise_alignment<int>>;
    }
  }
};

}  // namespace detail
}  // namespace MORTISE_NAMESPACE

#pragma GCC diagnostic pop

// The macros use this alias, since they expand where a C header may have defined `detail`.
namespace mortise_detail = mortise::detail;  // NOLINT(misc-unused-alias-decls)
