#include "src/call/frame.h"

namespace mortise::detail {

void fill_frame(const call_plan& plan, void* const* arguments, void* result,
                register_image& registers, unsigned char* stack) noexcept {
  registers = {{reinterpret_cast<std::uintptr_t>(result)}, {}};
  for (const piece& part : plan.arguments) {
    const unsigned char* const from =
        static_cast<const unsigned char*>(arguments[part.argument]) + part.offset;
    void* const to = place_of(part, registers, stack);
    if (part.is_reference) {
      std::memcpy(to, static_cast<const void*>(&from), sizeof from);
    } else if (part.size <= 8) {
      const std::uint64_t word = load_word(from, part.size, part.is_signed);
      std::memcpy(to, &word, sizeof word);
    } else {
      std::memcpy(to, from, part.size);
    }
  }
}

}  // namespace mortise::detail
