// The System V x86-64 classifier (psABI 3.2.3).
#pragma once

#include <array>
#include <map>
#include <set>

#include <mortise/abi/impl/plan.h>
#include <mortise/abi/impl/probe.h>
#include <mortise/base/impl/failure.h>
#include <mortise/types/layout.h>

namespace MORTISE_NAMESPACE::detail {
namespace x86_64 {
namespace {

constexpr std::uint32_t integer_register_count = 6;
constexpr std::uint32_t vector_register_count = 8;

// merge() relies on this order: among `none`, `sse` and `integer`, the later class wins.
enum class word_class : std::uint8_t { none, sse, integer, x87, x87_upper, memory };
using classes = std::array<word_class, 2>;
constexpr classes in_memory{word_class::memory, word_class::memory};

MORTISE_COLD word_class merge(word_class a, word_class b) {
  if (a > b) std::swap(a, b);
  if (a == b || a == word_class::none || b == word_class::memory) return b;
  if (a == word_class::integer || b == word_class::integer) return word_class::integer;
  return word_class::memory;
}

classes merge(const classes& a, const classes& b) { return {merge(a[0], b[0]), merge(a[1], b[1])}; }

// The psABI's post-merger cleanup.
classes post_merge(const classes& merged) {
  const bool is_memory = merged[0] == word_class::memory || merged[1] == word_class::memory ||
                         (merged[1] == word_class::x87_upper && merged[0] != word_class::x87);
  return is_memory ? in_memory : merged;
}

classes covering(std::size_t first_bit, std::size_t bits, word_class kind) {
  classes covered{};
  for (std::size_t word = first_bit / 64; word < 2 && 64 * word < first_bit + bits; ++word)
    covered[word] = kind;
  return covered;
}

MORTISE_COLD error uses_wide_vector(const ctype& type) {
  return fail(errc::unsupported, type.name(),
              " travels in a whole vector register, which is not supported");
}

MORTISE_COLD result<classes> observed_classes(const ctype& type) {
  if (!has_probe(type)) return undescribed_by_value(type);
  const observed_passing seen = observe_passing(type);
  if (seen.fills_wide_vector) return uses_wide_vector(type);
  if (seen.returns_in_memory) return in_memory;
  if (seen.is_on_stack) return classes{word_class::x87, word_class::x87_upper};
  const int words = seen.integer_registers + seen.vector_registers;
  if (words == 0) return classes{};
  const word_class first = seen.starts_in_vector ? word_class::sse : word_class::integer;
  if (seen.skips_first_word) return classes{word_class::none, first};
  const bool second_is_sse = seen.vector_registers > (seen.starts_in_vector ? 1 : 0);
  return classes{first, words == 1      ? word_class::none
                        : second_is_sse ? word_class::sse
                                        : word_class::integer};
}

// Classifies the parts of a type of at most 16 bytes.
class classifier {
 public:
  explicit classifier(compiler dialect) : dialect_{dialect} {}

  result<classes> classify(const ctype& given, std::size_t offset) {
    const ctype& type = given.canonical();
    if (type.kind() == type_kind::vector || type.item().scalar() == scalar::float128)
      return uses_wide_vector(type);
    if (dialect_ == compiler::clang && data_of(given).is_atomic) return in_memory;
    if (type.kind() == type_kind::array) return classify_array(type, offset);
    if (!type.is_record()) return classify_scalar(type, offset);

    // Cached, because nested unions can reach one type by exponentially many paths.
    if (const auto cached = cache_.find({&type, offset}); cached != cache_.end())
      return cached->second;
    MORTISE_TRY_LET(
        found, type.is_partial() ? classify_partial(type, offset) : classify_record(type, offset));
    return cache_[{&type, offset}] = found;
  }

  result<classes> classify_outermost(const ctype& record) { return classify_record(record, 0); }

 private:
  static classes classify_scalar(const ctype& type, std::size_t offset) {
    if (offset % type.alignment() != 0) return in_memory;
    if (type.scalar() == scalar::long_double) return {word_class::x87, word_class::x87_upper};
    const bool is_sse = type.kind() == type_kind::real || type.kind() == type_kind::complex;
    return covering(8 * offset, 8 * type.size(), is_sse ? word_class::sse : word_class::integer);
  }

  result<classes> classify_array(const ctype& type, std::size_t offset) {
    const ctype& element = type.element();
    if (dialect_ == compiler::clang) {
      if (offset % element.alignment() != 0) return in_memory;
      classes all{};
      for (std::size_t at = 0; at < type.size(); at += element.size()) {
        MORTISE_TRY_LET(next, classify(element, offset + at));
        all = merge(all, next);
      }
      return post_merge(all);
    }
    // GCC classifies only the first element, even in an array of length 0, and repeats that
    // element's classes across the array's words.
    const std::size_t first = offset / 8;
    const std::size_t words = (offset % 8 + type.size() + 7) / 8;
    if (words == 0) return classes{};
    if (offset % 8 + element.size() > 16) return in_memory;
    MORTISE_TRY_LET(element_classes, classify(element, offset));
    if (element_classes == in_memory) return in_memory;
    const std::size_t period = larger((offset % 8 + element.size() + 7) / 8, 1);
    classes all{};
    for (std::size_t word = 0; word < words; ++word)
      all[first + word] = element_classes[first + word % period];
    return post_merge(all);
  }

  classes classify_bit_field(const ctype& record, const field_info& member,
                             std::size_t offset) const {
    const std::size_t first_bit = 8 * offset + member.bit_offset;
    if (dialect_ == compiler::clang) {
      return member.name.empty() ? classes{}
                                 : covering(first_bit, member.bit_width, word_class::integer);
    }
    // GCC treats a bit-field as a plain integer if the field is in a union, or has the size and
    // alignment of an integer. The field must then also be aligned within the outermost struct, or
    // that struct is passed in memory.
    std::size_t integer_bits = 8;
    while (integer_bits < member.bit_width) integer_bits *= 2;
    if (record.kind() == type_kind::union_type) {
      return first_bit % integer_bits != 0 ? in_memory
                                           : covering(first_bit, integer_bits, word_class::integer);
    }
    if (member.bit_width == 0) return {};
    const bool is_plain = integer_bits == member.bit_width &&
                          member.bit_offset % integer_bits == 0 && !member.is_packed;
    return is_plain && first_bit % integer_bits != 0
               ? in_memory
               : covering(first_bit, member.bit_width, word_class::integer);
  }

  result<classes> classify_record(const ctype& type, std::size_t offset) {
    if (dialect_ == compiler::gcc && type.size() == 0 && offset % 8 == 0) return classes{};
    classes all{};
    for (const field_info& member : type.members()) {
      const std::size_t at = offset + member.offset();
      if (member.is_bit_field) {
        all = merge(all, classify_bit_field(type, member, offset));
      } else if (dialect_ == compiler::clang &&
                 (!member.type->is_complete() || at % member.type->canonical().alignment() != 0)) {
        return in_memory;
      } else if (member.type->is_complete()) {
        MORTISE_TRY_LET(next, classify(*member.type, at));
        all = merge(all, next);
        // If a complex _Float16 does not start its word, GCC treats it as extending into the next.
        if (dialect_ == compiler::gcc && member.type->scalar() == scalar::complex_float16 &&
            at % 8 != 0 && offset + type.size() > 8)
          all[1] = merge(all[1], word_class::sse);
      }
    }
    return post_merge(all);
  }

  // The probe of an existing struct gives the classes of that struct's own words. If the struct is
  // a member whose words do not line up with the outer struct's, only its listed members can tell
  // us more.
  result<classes> classify_partial(const ctype& type, std::size_t offset) {
    MORTISE_TRY_LET(seen, observed_classes(type));
    if (offset == 0) return seen;
    const bool is_aligned = offset % type.alignment() == 0;
    if (offset == 8 && is_aligned)
      return seen == in_memory ? in_memory : classes{word_class::none, seen[0]};
    if (offset % 4 == 0 && type.alignment() <= 4 && seen != in_memory) {
      const classes all_sse = covering(8 * offset, 8 * type.size(), word_class::sse);
      if (seen[0] == word_class::sse && seen[1] != word_class::integer) return all_sse;
    }
    const classes all_integer = covering(8 * offset, 8 * type.size(), word_class::integer);
    if (is_aligned && seen != in_memory) {
      if (offset % 8 + type.size() <= 8 && type.alignment() > 1)
        return covering(8 * offset, 8, seen[0]);
      MORTISE_TRY_LET(listed, classify_record(type, offset));
      if (listed == all_integer) return listed;
    }
    return fail(errc::unsupported, "the members of ", type.name(), ", at offset ", offset,
                ", may not all be listed; describe it with record<> or the builder");
  }

  compiler dialect_;
  std::map<std::pair<const ctype*, std::size_t>, classes> cache_;
};

// A vector that fills a ymm or zmm register is passed either in that register or in memory,
// depending on the compiler's flags.
MORTISE_COLD bool may_be_one_wide_vector(const ctype& type, std::set<const ctype*>& seen) {
  if (type.kind() == type_kind::vector) return true;
  if (type.kind() == type_kind::array)
    return type.length() == 1 && may_be_one_wide_vector(type.element(), seen);
  if (type.is_partial() && has_probe(type) && observe_passing(type).fills_wide_vector) return true;
  for (const field_info& member : type.members()) {
    if (member.type->size() == type.size() && seen.insert(&member.type->canonical()).second &&
        may_be_one_wide_vector(*member.type, seen))
      return true;
  }
  return false;
}

MORTISE_COLD result<classes> classify(const ctype& type) {
  if (type.is_integral() && type.size() <= 8) return classes{word_class::integer};
  if (type.kind() == type_kind::complex && type.element().scalar() == scalar::float128)
    return in_memory;
  if (is_only_padding(type)) return disputed();
  if (type.size() > 16) {
    std::set<const ctype*> seen;
    const bool is_vector_sized = type.size() == 32 || type.size() == 64;
    if (type.kind() == type_kind::vector || (is_vector_sized && may_be_one_wide_vector(type, seen)))
      return uses_wide_vector(type);
    return in_memory;
  }
  if (data_of(type).is_atomic && (type.is_record() || type.kind() == type_kind::complex))
    return disputed();
  if (!type.is_record()) return classifier{compiler::gcc}.classify(type, 0);
  if (type.is_partial()) return observed_classes(type.canonical());
  MORTISE_TRY_LET(by_gcc, classifier{compiler::gcc}.classify_outermost(type.canonical()));
  MORTISE_TRY_LET(by_clang, classifier{compiler::clang}.classify_outermost(type.canonical()));
  if (by_gcc != by_clang) return disputed();
  return by_gcc;
}

// A fast path that speeds up binding: most types are one word in a register. Returns false if the
// type needs the full classification.
MORTISE_ALWAYS_INLINE inline bool add_whole_word(const ctype& type, std::uint32_t argument,
                                                 std::uint32_t& integers, std::uint32_t& vectors,
                                                 std::span<piece>& out) {
  const auto size = static_cast<std::uint32_t>(type.size());
  const bool is_integer = type.is_integral() || type.kind() == type_kind::pointer;
  if (size > 8 || (is_integer ? integers == integer_register_count
                              : type.kind() != type_kind::real || vectors == vector_register_count))
    return false;
  append(out, {.where = is_integer ? place::integer_register : place::vector_register,
               .is_signed = type.is_integral() && type.is_signed(),
               .index = is_integer ? integers++ : vectors++,
               .argument = argument,
               .size = size});
  return true;
}

MORTISE_COLD std::uint32_t count_of(const classes& words, word_class kind) {
  return (words[0] == kind ? 1U : 0U) + (words[1] == kind ? 1U : 0U);
}

MORTISE_COLD void add_register_pieces(const ctype& type, const classes& words,
                                      std::uint32_t argument, std::uint32_t& integers,
                                      std::uint32_t& vectors, std::span<piece>& out) {
  for (std::uint32_t word = 0; word < 2; ++word) {
    if (words[word] == word_class::none) continue;
    const bool is_integer = words[word] == word_class::integer;
    append(out,
           {.where = is_integer ? place::integer_register : place::vector_register,
            .is_signed = type.is_integral() && type.is_signed(),
            .index = is_integer ? integers++ : vectors++,
            .argument = argument,
            .offset = 8 * word,
            .size = static_cast<std::uint32_t>(smaller(8, type.size() - std::size_t{8} * word))});
  }
}

MORTISE_COLD result<void> plan_result(const ctype& type, call_plan& plan) {
  if (type.kind() == type_kind::void_type) return {};
  std::uint32_t integers = 0;
  std::uint32_t vectors = 0;
  if (add_whole_word(type, 0, integers, vectors, plan.result)) return {};
  if (type.scalar() == scalar::complex_long_double) {
    append(plan.result, {.where = place::x87_register, .index = 0, .offset = 0, .size = 16});
    append(plan.result, {.where = place::x87_register, .index = 1, .offset = 16, .size = 16});
    return {};
  }
  MORTISE_TRY_LET(words, classify(type));
  if (words == in_memory) {
    plan.result_in_memory = true;
    plan.integer_registers = 1;
  } else if (words[0] == word_class::x87) {
    append(plan.result, {.where = place::x87_register, .size = 16});
  } else {
    add_register_pieces(type, words, 0, integers, vectors, plan.result);
  }
  return {};
}

MORTISE_COLD result<void> plan_argument(const ctype& type, std::uint32_t argument,
                                        call_plan& plan) {
  if (add_whole_word(type, argument, plan.integer_registers, plan.vector_registers, plan.arguments))
    return {};
  MORTISE_TRY_LET(words, classify(type));
  if (words != in_memory && words[0] != word_class::x87 &&
      plan.integer_registers + count_of(words, word_class::integer) <= integer_register_count &&
      plan.vector_registers + count_of(words, word_class::sse) <= vector_register_count) {
    add_register_pieces(type, words, argument, plan.integer_registers, plan.vector_registers,
                        plan.arguments);
    return {};
  }
  if (type.is_integral() && plan.integer_registers + 1 == integer_register_count) {
    return fail(errc::unsupported,
                "GCC and Clang pass an __int128 differently when one register is left; move it "
                "to another place among the parameters, or pass a pointer");
  }
  // The alignment of a typedef is ignored.
  const std::size_t alignment = larger(8, type.canonical().alignment());
  const std::size_t offset = round_up(plan.stack_size, alignment);
  append(plan.arguments, {.where = place::stack,
                          .is_signed = type.is_integral() && type.is_signed(),
                          .index = static_cast<std::uint32_t>(offset),
                          .argument = argument,
                          .size = static_cast<std::uint32_t>(type.size())});
  plan.stack_size = offset + round_up(type.size(), 8);
  plan.stack_alignment = larger(plan.stack_alignment, alignment);
  return {};
}

}  // namespace
}  // namespace x86_64

MORTISE_COLD result<void> plan_x86_64(const ctype& returns,
                                      std::span<const ctype* const> parameters, call_plan& plan) {
  return plan_with<x86_64::plan_result, x86_64::plan_argument>(returns, parameters, plan);
}

}  // namespace MORTISE_NAMESPACE::detail
