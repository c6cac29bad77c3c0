// Reduces the result of a call to one word, for comparison with the result of a direct call.
#pragma once

#include <mortise/value.h>

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "benchmarks/callees.h"

// Any result as one word, so that checking it costs every path one comparison.
template <class T>
std::uint64_t digest(const T& result) {
  if constexpr (std::is_same_v<T, pair>) {
    return digest(result.x) - 2 * digest(result.y);
  } else if constexpr (std::is_floating_point_v<T>) {
    return __builtin_bit_cast(std::uint64_t, static_cast<double>(result));
  } else if constexpr (std::is_pointer_v<T>) {
    // Each setting has its own copy of the target, so the digest is the id that starts the target.
    return result != nullptr ? digest(*reinterpret_cast<const int*>(result)) : 0;
  } else {
    return static_cast<std::uint64_t>(result);
  }
}

template <class Result, class Call>
[[gnu::always_inline]] inline std::uint64_t digest_of_call(Call call) {
  if constexpr (std::is_void_v<Result>) {
    call();
    return 0;
  } else {
    return digest(call());
  }
}

// `call` is given room for the result, as much as libffi asks for.
template <class Result, class Call>
[[gnu::always_inline]] inline std::uint64_t digest_of_stored(Call call) {
  alignas(16) unsigned char room[16];
  call(room);
  return digest_of_call<Result>([&] {
    if constexpr (!std::is_void_v<Result>) {
      Result result;
      std::memcpy(&result, room, sizeof result);
      return result;
    }
  });
}

// No callee's result has this digest.
inline constexpr std::uint64_t failed_digest = 0xBAD0'BAD0'BAD0'BAD0;

// `Result` is int, float, double, const void* or pair.
template <class Result, class Host>
[[gnu::always_inline]] inline std::uint64_t digest_of_value(
    const mortise::result<typename Host::value>& outcome, typename Host::context in) {
  using mortise::value_kind;
  if (!outcome) return failed_digest;
  if constexpr (std::is_same_v<Host, mortise::builtin_host> && std::is_arithmetic_v<Result>) {
    using number = std::conditional_t<std::is_integral_v<Result>, int, double>;
    const mortise::result<number> read = outcome->template as<number>();
    return read ? digest(*read) : failed_digest;
  } else {
    // as<T>() would compare a parsed type with T, which is no part of the call.
    const mortise::datum shown = Host::inspect(in, *outcome);
    if constexpr (std::is_integral_v<Result>) {
      return shown.kind == value_kind::integer ? digest(shown.integer) : failed_digest;
    } else if constexpr (std::is_floating_point_v<Result>) {
      return shown.kind == value_kind::real ? digest(shown.real) : failed_digest;
    } else if constexpr (std::is_pointer_v<Result>) {
      return shown.kind == value_kind::pointer ? digest(shown.pointer.address) : failed_digest;
    } else {
      if (shown.kind != value_kind::data) return failed_digest;
      return digest(*reinterpret_cast<const Result*>(shown.data->address));
    }
  }
}
