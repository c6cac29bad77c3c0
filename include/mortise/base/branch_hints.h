// Branch hints for conditions that are returned or combined, where [[likely]] cannot reach.
#pragma once

namespace mortise::detail {

[[gnu::always_inline]] constexpr bool usually(bool condition) noexcept {
  return __builtin_expect(condition, true) != 0;
}
[[gnu::always_inline]] constexpr bool rarely(bool condition) noexcept {
  return __builtin_expect(condition, false) != 0;
}

}  // namespace mortise::detail
