// Makes a function type's layout, and shares it among all users of that type.
#pragma once

#include <cstddef>
#include <cstdint>

#include <mortise/abi/impl/plan.h>
#include <mortise/call/binding.h>
#include <mortise/call/impl/assembly.h>

namespace MORTISE_NAMESPACE::detail {

// Which code moves the frame into registers, or registers into the frame.
enum class passing : std::uint8_t {
  native,
  libffi,    // like `portable` where that is safe, and otherwise with stand-ins
  portable,  // libffi gets the real C types, and types that it cannot describe are refused
};

// An error names the argument or the result, but not the function.
result<ref<call_layout>> make_layout(const ctype& signature, const declared_arity& arity,
                                     passing how);

// layout_cache.ipp. As make_layout(), but a recently requested type is not classified again.
result<ref<call_layout>> layout_for(const ctype& signature, passing how);

// raw_calls.ipp
void prepare_raw_calls(call_layout& layout, const call_plan& plan);

// The invokers' assembly hard-codes these numbers.
static_assert(sizeof(register_image) == 208 && offsetof(register_image, vectors) == 80 &&
              offsetof(invocation, stack_alignment) == 8 &&
              offsetof(invocation, x87_results) == 16);
extern "C" MORTISE_HIDDEN result_registers mortise_invoke(const invocation& how, void* address,
                                                          const register_image* frame,
                                                          register_image* results)
    MORTISE_DETAIL_SYMBOL(mortise_invoke);
// x86_64_invoker.ipp and aarch64_invoker.ipp. Returns mortise_invoke, which Windows does not have.
call_layout::invoker native_invoker() noexcept;
// microsoft_x64.ipp
call_layout::invoker microsoft_invoker() noexcept;

// The offset of a piece in a frame.
inline std::uint32_t place_of(const piece& part) noexcept {
  constexpr std::uint32_t vectors = offsetof(register_image, vectors);
  if (part.where == place::stack) return std::uint32_t{sizeof(register_image)} + part.index;
  return part.where == place::integer_register ? 8 * part.index : vectors + 16 * part.index;
}

// In Microsoft's convention, the position of the word at this offset in a frame.
inline std::size_t position_at(std::size_t offset) noexcept {
  constexpr std::size_t vectors = offsetof(register_image, vectors);
  if (offset >= sizeof(register_image))
    return positional_registers + (offset - sizeof(register_image)) / 8;
  return offset < vectors ? offset / 8 : (offset - vectors) / 16;
}

}  // namespace MORTISE_NAMESPACE::detail
