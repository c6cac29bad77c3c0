// Calls a struct's probe functions with a recognisable value, a *mark*, in each argument register.
// The marks that arrive show which registers the struct occupies.
#pragma once

#include <mortise/abi/impl/probe.h>

#include <array>
#include <atomic>
#include <bit>
#include <cstring>

#include <mortise/abi.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

constexpr std::size_t largest_probed_size = passing_probe::largest_in_registers;

// A sink may load its struct with aligned instructions. Passing this by value makes GCC note that
// its ABI changed in version 4.6, which only -Wno-psabi silences, and no pragma.
struct alignas(largest_probed_size) probe_buffer {
  unsigned char bytes[2 * largest_probed_size];
};

using vector_mark = double __attribute__((vector_size(16)));

template <class Result, class Code, class... Arguments>
MORTISE_DETAIL_ANY_PROTOTYPE MORTISE_ALWAYS_INLINE inline Result call_as(
    Code* code, const Arguments&... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(reinterpret_cast<void (*)()>(code))(
      arguments...);
}

#ifdef __x86_64__

constexpr unsigned char stack_byte = 0xee;
constexpr unsigned char upper_half_byte = 0xff;

// A register's mark repeats one byte: `base` plus the register's number, plus this offset for a
// vector register.
constexpr unsigned vector_mark_offset = 8;

// The sink's padding shows whatever the stack held, which must not be a mark that we have just
// made.
MORTISE_NOINLINE void wipe_stack() {
  unsigned char below[1024]{};
  asm volatile("" : : "r"(below) : "memory");
}

MORTISE_COLD passing_probe::report pass_marks(const passing_probe& probe, unsigned base) {
  const auto integer = [base](unsigned number) {
    return (base + number) * std::uint64_t{0x0101010101010101};
  };
  const auto vector = [&](unsigned number) {
    return vector_mark{std::bit_cast<double>(integer(vector_mark_offset + number)),
                       std::bit_cast<double>(~std::uint64_t{})};
  };
  probe_buffer stack{};
  std::memset(stack.bytes, stack_byte, sizeof stack.bytes);
  passing_probe::report seen{};
  const std::uint64_t integers[] = {integer(0), integer(1), integer(2)};
  const vector_mark vectors[] = {vector(0), vector(1), vector(2)};
  wipe_stack();
  call_as<void>(probe.sink, &seen, integers[0], integers[1], integers[2], vectors[0], vectors[1],
                vectors[2], stack);
  return seen;
}

MORTISE_COLD observed_passing observe(const passing_probe& probe, std::size_t size) {
  // A word that was not passed in a register holds whatever was on the stack, which could equal a
  // mark by chance. So probe twice, with different marks.
  constexpr unsigned base = 0xa0;
  constexpr unsigned other_base = 0x50;
  const passing_probe::report seen = pass_marks(probe, base);
  const passing_probe::report seen_again = pass_marks(probe, other_base);
  const auto word_has_mark = [&](std::size_t word, unsigned mark) {
    for (std::size_t at = 8 * word; at < 8 * word + 8; ++at) {
      if (seen.bytes[at] == base + mark && seen_again.bytes[at] == other_base + mark) return true;
    }
    return false;
  };

  observed_passing found{};
  found.integer_registers = static_cast<std::uint8_t>(seen.next_integer - base);
  found.vector_registers = static_cast<std::uint8_t>(std::bit_cast<std::uint64_t>(seen.next_real) -
                                                     base - vector_mark_offset);
  found.starts_in_vector =
      found.vector_registers != 0 && (found.integer_registers == 0 || !word_has_mark(0, 0));
  const unsigned first_mark = found.starts_in_vector ? vector_mark_offset : 0;
  found.skips_first_word = found.integer_registers + found.vector_registers == 1 &&
                           !word_has_mark(0, first_mark) && word_has_mark(1, first_mark);
  found.fills_wide_vector = found.vector_registers == 1 && found.integer_registers == 0 &&
                            (size > 16 || (size == 16 && seen.bytes[8] == upper_half_byte));
  if (found.integer_registers + found.vector_registers != 0) return found;

  // The address of a result in memory takes the first register, which shifts the arguments along. A
  // result on the x87 stack has to be popped.
  probe_buffer first{};
  probe_buffer second{};
  const void* third = nullptr;
  call_as<void>(probe.source, &first, &second, &third);
  found.returns_in_memory = third != nullptr;
  found.is_on_stack = size > 16 || seen.bytes[0] == stack_byte;
  if (found.is_on_stack && !found.returns_in_memory)
    asm volatile("fstp {%%st(0)|st(0)}" ::: "memory");
  return found;
}

#else

constexpr probe_buffer zeroes{};

// The mark in vector register n reads as the double n.
MORTISE_COLD vector_mark vector(double number) { return vector_mark{number, 0}; }

// A large struct is passed by address, so each integer mark must be readable: the mark in integer
// register n is an address inside `zeroes`.
MORTISE_COLD const unsigned char* integer(std::size_t number) { return zeroes.bytes + 16 * number; }

MORTISE_COLD observed_passing observe(const passing_probe& probe, std::size_t /*size*/) {
  passing_probe::report seen{};
  call_as<void>(probe.sink, &seen, integer(0), integer(1), integer(2), integer(3), vector(0),
                vector(1), vector(2), vector(3), vector(4));
  observed_passing found{};
  found.integer_registers = static_cast<std::uint8_t>(
      (seen.next_integer - reinterpret_cast<std::uintptr_t>(integer(0))) / 16);
  found.vector_registers = static_cast<std::uint8_t>(seen.next_real);
  return found;
}

#endif

}  // namespace

MORTISE_COLD observed_passing observe_passing(const ctype& type) {
  const passing_probe probe = data_of(type.canonical()).probe();
  const std::atomic_ref<std::uint64_t> answer{*probe.answer};
  auto found = std::bit_cast<observed_passing>(answer.load(std::memory_order_relaxed));
  if (!found.is_known) {
    found = observe(probe, type.size());
    found.is_known = true;
    answer.store(std::bit_cast<std::uint64_t>(found), std::memory_order_relaxed);
  }
  return found;
}

}  // namespace MORTISE_NAMESPACE::detail
