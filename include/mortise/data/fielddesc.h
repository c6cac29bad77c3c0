// fielddesc_table<Host>: for each of ctypes' format characters, how a host's value is read from and
// written to memory. The table is constant data, generated from the list of types below. Each entry
// converts with value/words.h and its type's word_format. Calls and callbacks convert their
// arguments with the same formats.
//
// Memory need not be aligned. A setter that fails writes nothing.
#pragma once

#include <array>
#include <cstddef>
#include <cstring>
#include <span>
#include <type_traits>

#include <mortise/data/host_conversion.h>
#include <mortise/types/type_of.h>
#include <mortise/value/builtin_host.h>
#include <mortise/value/convert.h>

namespace MORTISE_NAMESPACE {

template <host Host>
struct fielddesc {
  using getter = result<typename Host::value> (*)(typename Host::context, const void* address);
  // Returns the pin that must be kept as long as the memory holds the value; null for a number.
  using setter = result<ref<region>> (*)(typename Host::context, void* address,
                                         const typename Host::value&);
  char code;
  const ctype* type;
  std::size_t size;
  std::size_t alignment;
  getter get;
  setter set;
  getter get_swapped;  // null, like set_swapped, if the type has no big-endian form
  setter set_swapped;
};

namespace detail {

template <char Code, class T>
struct format_entry {};

template <class... Entries>
struct format_list {};

using formats = format_list<
    format_entry<'b', signed char>, format_entry<'B', unsigned char>, format_entry<'h', short>,
    format_entry<'H', unsigned short>, format_entry<'i', int>, format_entry<'I', unsigned>,
    format_entry<'l', long>, format_entry<'L', unsigned long>, format_entry<'q', long long>,
    format_entry<'Q', unsigned long long>, format_entry<'?', bool>, format_entry<'v', variant_bool>,
    format_entry<'c', char>, format_entry<'u', wchar_t>, format_entry<'f', float>,
    format_entry<'d', double>, format_entry<'g', long double>, format_entry<'F', complex_float>,
    format_entry<'D', complex_double>, format_entry<'G', complex_long_double>,
    format_entry<'z', const char*>, format_entry<'Z', const wchar_t*>, format_entry<'P', void*>,
    format_entry<'O', host_object>>;

// Each writes a pointer to `to`, and returns the pin that keeps its target alive.
result<ref<region>> store_pointer(const ctype& type, const host_value& from, void* to);
result<ref<region>> store_host_object(const host_value& from, void* to);

// Records the region that a stored pointer must pin.
struct pin_finder {
  bool keep(region& owner) noexcept { return (target = &owner) != nullptr; }
  bool keep(typed_region& data) noexcept {
    target = data.owner();
    return true;
  }

  region* target = nullptr;
};

template <host Host>
MORTISE_ALWAYS_INLINE inline result<ref<region>> set_pointer(const ctype& type,
                                                             typename Host::context in, void* to,
                                                             const typename Host::value& from) {
  word_step step = step_for(type);
  step.format.needs_string_owner = true;
  pin_finder pin;
  std::uint64_t word = 0;
  if (!to_integer_word(step, view_of<Host>(in, from), pin, word)) [[unlikely]]
    return store_pointer(type, host_adapter<Host>::erase(in, &from), to);
  write_word(to, sizeof(void*), word);
  return ref<region>::share(pin.target);
}

template <host Host, class T, class Stored = T>
struct format_access {
  using context = typename Host::context;
  using value = typename Host::value;

  static result<value> get(context in, const void* address) {
    if constexpr (format_for<Stored>.kind < word_kind::pointer) {
      return from_number(format_for<T>, address, value_maker<Host>{in});
    } else if constexpr (type_of<T>().kind() == type_kind::boolean) {
      return Host::make(in, load_number(type_of<T>(), address));  // C may store any bit pattern.
    } else {
      Stored stored;
      std::memcpy(static_cast<void*>(&stored), address, sizeof stored);
      if constexpr (std::is_pointer_v<T>) {
        return Host::make(
            in,
            datum::of_pointer(type_of<T>(), const_cast<void*>(static_cast<const void*>(stored))));
      } else if constexpr (std::is_same_v<T, host_object>) {
        if (stored.handle == nullptr) return error{errc::not_found, "this host_object is empty"};
        return host_adapter<Host>::pinned_value(in, *static_cast<const region*>(stored.handle));
      } else {
        return Host::make(in, datum::of(static_cast<T>(stored)));
      }
    }
  }

  static result<ref<region>> set(context in, void* address, const value& from) {
    if constexpr (std::is_pointer_v<T>) {
      return set_pointer<Host>(type_of<T>(), in, address, from);
    } else if constexpr (std::is_same_v<T, host_object>) {
      return store_host_object(host_adapter<Host>::erase(in, &from), address);
    } else {
      if constexpr (format_for<Stored>.is_scalar()) {
        if (to_number(format_for<T>, view_of<Host>(in, from), address)) [[likely]]
          return ref<region>{};
      }
      if (auto done =
              store_number(type_of<Stored>(), host_adapter<Host>::erase(in, &from), address);
          !done)
        return std::move(done).error();
      return ref<region>{};
    }
  }
};

template <host Host, char Code, class T>
constexpr fielddesc<Host> make_fielddesc(format_entry<Code, T> /*entry*/) noexcept {
  using native = format_access<Host, T>;
  fielddesc<Host> made{Code,         &type_of<T>(), sizeof(T), alignof(T),
                       &native::get, &native::set,  nullptr,   nullptr};
  if constexpr (has_byte_order(type_of<T>())) {
    using swapped =
        std::conditional_t<sizeof(T) == 1, native, format_access<Host, T, big_endian<T>>>;
    made.get_swapped = &swapped::get;
    made.set_swapped = &swapped::set;
  }
  return made;
}

}  // namespace detail

template <host Host>
class fielddesc_table {
 public:
  static constexpr std::span<const fielddesc<Host>> entries() noexcept { return table; }

  // Null if `code` is not a format character.
  static constexpr const fielddesc<Host>* find(char code) noexcept {
    for (const fielddesc<Host>& entry : table) {
      if (entry.code == code) return &entry;
    }
    return nullptr;
  }

  // The entry for a number type of the native target, in either byte order. Null if there is none.
  static constexpr const fielddesc<Host>* find_number(const ctype& type) noexcept {
    const std::size_t index = index_of_scalar[static_cast<std::size_t>(type.scalar())];
    return index < table.size() && type.is_native() ? &table[index] : nullptr;
  }

 private:
  static constexpr auto table = []<class... Entries>(detail::format_list<Entries...>) {
    return std::array{detail::make_fielddesc<Host>(Entries{})...};
  }(detail::formats{});

  static constexpr auto index_of_scalar = [] {
    std::array<std::uint8_t, detail::scalar_count> indexes{};
    indexes.fill(table.size());
    for (std::size_t index = 0; index < table.size(); ++index) {
      const ctype& type = *table[index].type;
      if (type.is_arithmetic())
        indexes[static_cast<std::size_t>(type.scalar())] = static_cast<std::uint8_t>(index);
    }
    return indexes;
  }();
};

}  // namespace MORTISE_NAMESPACE
