// type_of<T>(): the descriptor of a C++ type, as constant data.
//
// A struct's description must be visible wherever its type is used. Where the description is not
// visible, a pointee or member of that type is opaque: it keeps its tag and size, and access to its
// fields is an error. The opaque and the described descriptor are separate symbols, so the linker
// can never mix their parts.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>
#include <type_traits>

#include <mortise/types/ctype.h>
#include <mortise/types/endian.h>
#include <mortise/types/scalars.h>

// GCC warns wherever the struct behind va_list is a template argument.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wattributes"
#pragma GCC diagnostic ignored "-Wignored-attributes"

// MORTISE_STRUCT and MORTISE_ENUM specialise this template. It is global so that name lookup inside
// those macros finds the user's names: `value` must not find mortise::value. The primary template
// stays undefined, so that testing for a description does not forbid a later specialisation.
template <class T>
struct mortise_description;

namespace MORTISE_NAMESPACE {
namespace detail {

template <class>
inline constexpr bool never = false;

template <class T>
struct described_struct;  // in describe.h
template <class Enum>
struct described_enum;  // in describe_enum.h

template <class T>
concept has_size = requires { sizeof(T); };

template <class T>
concept class_or_union = std::is_class_v<T> || std::is_union_v<T>;

// Clang says that a struct with a const struct member is not trivially copyable, so allow for that.
template <class T>
concept copyable_in_c =
    has_size<T> && (std::is_trivially_copyable_v<T> ||
                    (std::is_aggregate_v<T> && std::is_trivially_copy_constructible_v<T> &&
                     !std::is_copy_assignable_v<T>));

// A record<>, or a struct that derives from a record<> only to name it.
template <class T>
concept is_record = has_size<T> && requires { typename T::mortise_record; };

template <class T>
inline constexpr bool is_std_array = false;
template <class T, std::size_t Length>
inline constexpr bool is_std_array<std::array<T, Length>> = Length != 0;

#ifdef MORTISE_DETAIL_HAS_REFLECTION
template <class T>
struct reflected_description;  // in reflection.h; incomplete for a type that needs no description
template <class T>
using description = std::conditional_t<has_size<::mortise_description<T>>, ::mortise_description<T>,
                                       reflected_description<T>>;
#else
template <class T>
using description = ::mortise_description<T>;
#endif

template <class T>
concept described_as_enum = std::is_enum_v<T> && has_size<description<T>>;

// `T[0]` and GNU vectors match no partial specialisation, so they are detected by indexing.
template <class T>
concept builtin_indexable =
    std::is_object_v<T> && !class_or_union<T> && !std::is_pointer_v<T> && requires(T& t) { t[0]; };

template <class T>
using indexed_type = std::remove_reference_t<decltype(std::declval<T&>()[0])>;

// Detects `T* __restrict`, for which std::is_pointer is false.
template <class T>
struct restricted {};
template <class T>
struct restricted<T* __restrict__> {
  using pointee = T;
};

template <class T>
constexpr auto scoped_name_of() noexcept {
  constexpr std::string_view signature = __PRETTY_FUNCTION__;  // "... [with T = name]"
  constexpr std::size_t start = signature.find('=') + 2;
  return signature.substr(start, signature.size() - 1 - start);
}

template <class T>
constexpr const ctype& lenient_type_of() noexcept;

// Deliberately not constexpr, so that compilers instantiate it at the end of the file, after every
// description has been seen. That lets structs point to each other.
template <class T>
const ctype& pointee_type() noexcept {
  return lenient_type_of<T>();
}

template <class Pointee>
inline constexpr ctype pointer_descriptor{[] {
  type_data data = pointer_data(target::native);
  data.has_lazy_element = true;
  data.lazy_element = &pointee_type<Pointee>;
  return data;
}()};

template <const ctype& Of>
inline constexpr ctype const_descriptor{const_data(Of)};

template <const ctype& Of>
inline constexpr ctype big_endian_descriptor{big_endian_data(Of)};

template <const ctype& Element, std::size_t Length, bool IsComplete>
inline constexpr ctype array_descriptor{array_data(Element, Length, IsComplete)};

template <const ctype& Element, std::size_t Size, std::size_t Alignment>
inline constexpr ctype vector_descriptor{vector_data(Element, Size, Alignment)};

template <class Enum>
inline constexpr ctype enum_descriptor{[] {
  type_data data = enum_data(lenient_type_of<std::underlying_type_t<Enum>>());
  data.name = data.scoped_tag = scoped_name_of<Enum>();
  return data;
}()};

// A size of 0 stands for an incomplete type, or one that C could not copy.
template <class T, std::size_t Size, std::size_t Alignment>
inline constexpr ctype opaque_descriptor{
    {.kind = std::is_union_v<T> ? type_kind::union_type : type_kind::struct_type,
     .is_complete = Size != 0,
     .is_partial = true,
     .alignment = Alignment,
     .size = Size,
     .name = scoped_name_of<T>(),
     .scoped_tag = scoped_name_of<T>()}};

template <class T>
inline constexpr ctype named_record_descriptor{[] {
  type_data data = data_of(T::mortise_record::descriptor());
  data.name = data.scoped_tag = scoped_name_of<T>();
  return data;
}()};

template <bool IsVariadic, const ctype& Result, const ctype&... Parameters>
struct function_descriptor {
  static constexpr const ctype* parameters[] = {&Parameters..., nullptr};
  static constexpr ctype type{function_data(Result, parameters, sizeof...(Parameters), IsVariadic)};
};

template <class T>
constexpr bool is_described() noexcept;

// A std::array with no description. In memory it is a C array, but by value it is passed as a
// struct, which needs a description.
template <class T>
concept is_plain_std_array =
    is_std_array<std::remove_cv_t<T>> && !has_size<description<std::remove_cv_t<T>>>;

template <class T>
constexpr const ctype& passed_type_of() noexcept {
  if constexpr (is_plain_std_array<T>) {
    return opaque_descriptor<T, sizeof(T), alignof(T)>;
  } else {
    return lenient_type_of<T>();
  }
}

template <bool IsVariadic, class Result, class... Parameters>
struct signature_parts {
  static constexpr const ctype& type() noexcept {
    return function_descriptor<IsVariadic, passed_type_of<Result>(),
                               passed_type_of<Parameters>()...>::type;
  }
  static constexpr bool all_described() noexcept {
    return (is_described<Result>() && ... && is_described<Parameters>()) &&
           !(is_plain_std_array<Result> || ... || is_plain_std_array<Parameters>);
  }
};

// Converting the pointer drops `noexcept` and Clang's `noreturn`, but not a calling convention.
template <class Result, class... Parameters>
signature_parts<false, Result, Parameters...> parts_of(Result (*)(Parameters...));
template <class Result, class... Parameters>
signature_parts<true, Result, Parameters...> parts_of(Result (*)(Parameters..., ...));

template <class Function>
using signature = decltype(parts_of(static_cast<Function*>(nullptr)));

template <class T>
concept c_function = std::is_function_v<T> && requires { typename signature<T>; };

template <class T>
constexpr const ctype& class_type_of() noexcept {
  if constexpr (!copyable_in_c<T>) {
    return opaque_descriptor<T, 0, 1>;
  } else if constexpr (has_size<description<T>>) {
    return described_struct<T>::type();
  } else if constexpr (is_std_array<T>) {
    return lenient_type_of<typename T::value_type[std::tuple_size_v<T>]>();
  } else if constexpr (is_big_endian<T>) {
    static_assert(has_byte_order(lenient_type_of<typename T::value_type>()),
                  "mortise: big_endian<> takes an integer, enum, bool, float, double or complex");
    return big_endian_descriptor<lenient_type_of<typename T::value_type>()>;
  } else if constexpr (is_record<T>) {
    static_assert(sizeof(T) == sizeof(typename T::mortise_record),
                  "mortise: a struct that names a record<> cannot add members; use extends<>");
    if constexpr (std::is_same_v<T, typename T::mortise_record>) {
      return T::descriptor();
    } else {
      return named_record_descriptor<T>;
    }
  } else {
    return opaque_descriptor<T, sizeof(T), alignof(T)>;
  }
}

// Like type_of(), but a type with no description is opaque instead of a compile error.
template <class T>
constexpr const ctype& lenient_type_of() noexcept {
  if constexpr (std::is_array_v<T>) {
    return array_descriptor<lenient_type_of<std::remove_extent_t<T>>(), std::extent_v<T>,
                            has_size<T>>;
  } else if constexpr (std::is_volatile_v<T>) {
    return lenient_type_of<std::remove_volatile_t<T>>();
  } else if constexpr (std::is_const_v<T> && is_plain_std_array<T>) {
    return lenient_type_of<const typename T::value_type[std::tuple_size_v<T>]>();
  } else if constexpr (std::is_const_v<T>) {
    return const_descriptor<lenient_type_of<std::remove_const_t<T>>()>;
  } else if constexpr (scalar_of<T> != scalar::none || std::is_void_v<T>) {
    return scalar_type<scalar_of<T>>();
  } else if constexpr (std::is_pointer_v<T>) {
    return pointer_descriptor<std::remove_pointer_t<T>>;
  } else if constexpr (requires { typename restricted<T>::pointee; }) {
    return pointer_descriptor<typename restricted<T>::pointee>;
  } else if constexpr (described_as_enum<T>) {
    return described_enum<T>::type();
  } else if constexpr (std::is_enum_v<T>) {
    return enum_descriptor<T>;
  } else if constexpr (class_or_union<T>) {
    return class_type_of<T>();
  } else if constexpr (c_function<T>) {
    return signature<T>::type();
  } else if constexpr (!builtin_indexable<T>) {
    return opaque_descriptor<T, 0, 1>;
  } else if constexpr (sizeof(T) == 0) {
    return array_descriptor<lenient_type_of<indexed_type<T>>(), 0, true>;
  } else {
    return vector_descriptor<lenient_type_of<indexed_type<T>>(), sizeof(T), alignof(T)>;
  }
}

template <class T>
constexpr bool is_described() noexcept {
  using item = std::remove_cv_t<std::remove_all_extents_t<T>>;
  if constexpr (c_function<item>) {
    return signature<item>::all_described();
  } else if constexpr (is_plain_std_array<item>) {
    return is_described<typename item::value_type>();
  } else if constexpr (class_or_union<item>) {
    return !has_size<item> || has_size<description<item>> || is_record<item> ||
           is_big_endian<item> || scalar_of<item> != scalar::none;
  } else {
    return !lenient_type_of<item>().is_record();
  }
}

}  // namespace detail

template <class T>
constexpr const ctype& type_of() noexcept {
  static_assert(detail::is_described<T>(),
                "mortise: this type has no C layout; if it is a struct or takes one by value, add "
                "MORTISE_STRUCT(Type, fields...) after that struct's definition");
  return detail::lenient_type_of<T>();
}

}  // namespace MORTISE_NAMESPACE

#pragma GCC diagnostic pop
