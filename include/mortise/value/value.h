// The built-in value: 16 bytes that hold anything that can be passed to C or returned from C.
//
// 64-bit integers, doubles and plain pointers are stored inline. Anything else is a
// reference-counted object, which copies of the value share. Everything but a cdata's contents is
// immutable, so threads may share values.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <new>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <mortise/base/result.h>
#include <mortise/types/constant.h>
#include <mortise/types/type_of.h>
#include <mortise/value/datum.h>
#include <mortise/value/value_words.h>
#include <mortise/value/words.h>

namespace MORTISE_NAMESPACE {

class value;

namespace detail {

void retain(value_words counted) noexcept;
void release(value_words counted) noexcept;

MORTISE_COLD value_words failure_words(error&& failure);
MORTISE_COLD const error& failure_in(value_words failed) noexcept;

// These take the words by value, without a reference, so the caller's value can stay in registers.
datum inspect(value_words words) noexcept;
result<void> read_as(value_words from, const ctype& type, void* to);

struct value_access;

template <class T>
MORTISE_ALWAYS_INLINE inline T load_struct(const unsigned char* from) noexcept {
  if constexpr (sizeof(T) == 16) {
    // A call has just stored the struct from two registers, so a single 16-byte load would stall.
    std::uint64_t words[2];
    std::memcpy(&words[0], from, 8);
    std::memcpy(&words[1], from + 8, 8);
    asm("" : "+r"(words[0]), "+r"(words[1]));
    return __builtin_bit_cast(T, words);
  } else {
    unsigned char bytes[sizeof(T)];
    std::memcpy(bytes, from, sizeof bytes);
    return __builtin_bit_cast(T, bytes);
  }
}

template <class T>
concept complex_class = requires(const T number) {
  requires std::is_floating_point_v<typename T::value_type>;
  number.imag();
};

}  // namespace detail

class value {
 public:
  value() noexcept = default;
  value(std::nullptr_t) noexcept {}

  template <class Number>
    requires(scalar_type<detail::scalar_of<Number>>().is_arithmetic())
  value(Number number) : value{words_of(number)} {}
  template <class Enum>
    requires(std::is_enum_v<Enum> && detail::scalar_of<Enum> == scalar::none)
  value(Enum number) : value{static_cast<std::underlying_type_t<Enum>>(number)} {}
  template <detail::complex_class Complex>
  value(const Complex& number) : value{of(datum::of_complex(number.real(), number.imag()))} {}

  // The value remembers the pointer's type, but does not keep the target alive.
  template <class T>
    requires(!std::is_same_v<T, const char>)
  value(T* pointer) noexcept
      : words_{reinterpret_cast<std::uintptr_t>(&type_of<T*>()),
               reinterpret_cast<std::uintptr_t>(pointer)} {}

  // These copy the text. A null `const char*` gives a null value.
  value(const char* text) : value{text != nullptr ? value{std::string_view{text}} : value{}} {}
  value(const std::string& text) : value{std::string_view{text}} {}
  value(std::string_view text);

  // A constant from a header. A pointer keeps its type.
  value(const constant& declared);

  static value bytes(std::span<const std::byte> contents);
  // The bytes of a string literal, including embedded NULs but not the terminating NUL.
  template <std::size_t Size>
  static value bytes(const char (&literal)[Size]) {
    return bytes(std::string_view{literal, Size - (literal[Size - 1] == '\0' ? 1 : 0)});
  }
  static value bytes(std::string_view contents) {
    return bytes(std::as_bytes(std::span{contents}));
  }

  // Initialisers for aggregates: in order, or by name.
  static value list(std::span<const value> items);
  static value list(std::initializer_list<value> items) {
    return list(std::span{items.begin(), items.size()});
  }
  static value named(std::span<const std::pair<std::string_view, value>> items);
  static value named(std::initializer_list<std::pair<std::string_view, value>> items) {
    return named(std::span{items.begin(), items.size()});
  }

  // Makes a pointer whose type is known at run time. This is the only way to turn an integer into a
  // pointer.
  static result<value> pointer(const ctype& pointer_type, std::uintptr_t address);

  // Wraps an object of a type that the program defines.
  explicit value(ref<object> held) noexcept
      : words_{held ? detail::tag::other : detail::tag::null,
               reinterpret_cast<std::uintptr_t>(held.leak())} {}

  // The value owns a reference to, or a copy of, whatever the datum borrows. A datum does not carry
  // the contents of a list or an `other`, so those kinds yield null.
  static value of(const datum& inspected);

  value(const value& other) noexcept : value{other.words_} {
    if (is_counted()) detail::retain(words_);
  }
  value(value&& other) noexcept : value{std::exchange(other.words_, {})} {}
  value& operator=(value other) noexcept {
    std::swap(words_, other.words_);
    return *this;
  }
  MORTISE_ALWAYS_INLINE ~value() {
    if (is_counted()) [[unlikely]]
      detail::release(words_);
  }

  datum inspect() const noexcept {
    // Pointers and cdata are handled inline, because other hosts wrap them in their own values and
    // inspect them on every call.
    if (words_.tag >= detail::tag::first_pointer)
      return datum::of_pointer(words_.pointer_type(), reinterpret_cast<void*>(words_.payload));
    if (words_.tag == detail::tag::data) return datum::of_data(words_.as_object<typed_region>());
    if (words_.tag == detail::tag::owned_pointer)
      return detail::datum_of(words_.as_object<detail::pointer_object>().pointer);
    return detail::inspect(words_);
  }
  value_kind kind() const noexcept { return inspect().kind; }
  // Also true for a null pointer.
  bool is_null() const noexcept;
  // The object on the heap, if there is one.
  object* heap_object() const noexcept {
    const bool has_object = is_counted() && words_.tag < detail::tag::first_pointer;
    return has_object ? reinterpret_cast<object*>(words_.payload) : nullptr;
  }
  // The items of a list. For a named list, names and items alternate. Empty for other kinds.
  std::span<const value> items() const noexcept;

  // A pointer to the same address that holds no reference to its target, for storing in memory that
  // has no owner. The caller must then keep the target alive.
  result<value> unpinned() const;

  // Converts by the same rules as a call's argument. T is a C type, std::string, std::complex or
  // cdata. A returned pointer is valid as long as this value is alive.
  template <class T>
  MORTISE_ALWAYS_INLINE inline result<T> as() const;

  std::string to_string() const;

 private:
  friend struct detail::value_access;

  explicit value(detail::value_words words) noexcept : words_{words} {}
  bool is_counted() const noexcept { return (words_.tag & detail::tag::counted) != 0; }
  result<std::string> as_string() const;

  template <class Number>
  static detail::value_words words_of(Number number) {
    if constexpr (std::is_same_v<Number, bool>) {
      return {detail::tag::boolean, number};
    } else if constexpr (std::is_integral_v<Number> && sizeof(Number) <= 8) {
      const auto bits = static_cast<std::uint64_t>(number);
      const bool is_large = std::is_unsigned_v<Number> && bits >> 63 != 0;
      return {is_large ? detail::tag::large_integer : detail::tag::integer, bits};
    } else if constexpr (std::is_same_v<Number, float> || std::is_same_v<Number, double>) {
      return {detail::tag::real, __builtin_bit_cast(std::uint64_t, static_cast<double>(number))};
    } else {
      value boxed = of(datum::of(number));
      return std::exchange(boxed.words_, {});
    }
  }

  detail::value_words words_{};
};

namespace detail {

struct value_access {
  static const value_words& words(const value& of) noexcept { return of.words_; }
  static value_words& words_to_change(value& of) noexcept { return of.words_; }
  // adopt() and leak() transfer the reference, if the words hold one.
  static value adopt(value_words words) noexcept { return value{words}; }
  static value_words leak(value from) noexcept { return std::exchange(from.words_, {}); }
  // Takes the result of pointer_words(), and retains the type's arena if the tag is counted.
  static value share(value_words words) noexcept {
    if ((words.tag & tag::counted) != 0) retain(*data_of(words.pointer_type()).owner);
    return value{words};
  }
};

// A failure is stored as an object with a tag of its own. So a result<value> is as small as a
// value, and can likewise stay in registers.
template <>
class result_storage<value> {
 public:
  template <class From>
  result_storage(std::in_place_t, From&& from) : held_(std::forward<From>(from)) {}
  explicit result_storage(error&& failure)
      : held_{value_access::adopt(failure_words(std::move(failure)))} {}

  bool succeeded() const noexcept { return value_access::words(held_).tag != tag::failure; }
  value& held() noexcept { return held_; }
  const value& held() const noexcept { return held_; }
  const error& failure() const noexcept { return failure_in(value_access::words(held_)); }

 private:
  value held_;
};

}  // namespace detail

static_assert(sizeof(value) == 16 && sizeof(result<value>) == 16);

template <class T>
inline result<T> value::as() const {
  if constexpr (std::is_same_v<T, std::string>) {
    return as_string();
  } else if constexpr (requires { T::from(inspect()); }) {
    return T::from(inspect());
  } else if constexpr (detail::complex_class<T>) {
    using part = typename T::value_type;
    constexpr scalar id = sizeof(part) == 4   ? scalar::complex_float32
                          : sizeof(part) == 8 ? scalar::complex_float64
                                              : scalar::complex_long_double;
    part parts[2];
    if (auto done = detail::read_as(words_, scalar_type<id>(), parts); !done) {
      return std::move(done).error();
    }
    return T{parts[0], parts[1]};
  } else {
    [[maybe_unused]] const detail::value_view given{words_};
    [[maybe_unused]] detail::keeper_for<T, detail::accepts_any_owner> keeper;
    [[maybe_unused]] const detail::word_step step = detail::step_for<T>();
    if constexpr (std::is_scalar_v<T> && detail::format_for<T>.is_scalar()) {
      if (std::uint64_t word = 0; detail::to_word(step, given, keeper, word)) [[likely]]
        return __builtin_bit_cast(T, static_cast<detail::unsigned_of<sizeof(T)>>(word));
    } else if constexpr (std::is_class_v<T> && std::is_trivially_copyable_v<T>) {
      if (const unsigned char* bytes = nullptr; detail::to_bytes(step, given, keeper, bytes))
          [[likely]]
        return detail::load_struct<T>(bytes);
    }
    alignas(T) unsigned char read[sizeof(T)]{};
    if (auto done = detail::read_as(words_, type_of<T>(), read); !done) {
      return std::move(done).error();
    }
    if constexpr (std::is_trivially_copyable_v<T>) {
      return __builtin_bit_cast(T, read);
    } else {
      return *std::launder(reinterpret_cast<const T*>(read));
    }
  }
}

}  // namespace MORTISE_NAMESPACE
