// The AArch64 classifier (AAPCS64 section 6.8), as Linux uses it and as Apple changes it.
//
// Apple packs scalars on the stack, puts every extra argument of a variadic call there, and skips
// no register for alignment. Its only compiler is Clang.
#pragma once

#include <algorithm>
#include <map>

#include <mortise/abi/impl/plan.h>
#include <mortise/abi/impl/probe.h>
#include <mortise/base/impl/failure.h>
#include <mortise/types/layout.h>

namespace MORTISE_NAMESPACE::detail {
namespace aarch64 {
namespace {

constexpr std::uint32_t register_count = 8;  // integer registers, and as many vector registers

// Whether a type is homogeneous, and so may be passed in vector registers: whether it consists of
// `count` reals, or `count` short vectors, all of one size.
struct uniform_reals {
  bool is_uniform = true;
  bool are_vectors = false;
  std::size_t size = 0;  // of each real or vector; 0 until one is found
  std::size_t count = 0;
};
constexpr uniform_reals mixed{.is_uniform = false};

MORTISE_COLD bool starts_with_vector(const ctype& type) {
  if (type.kind() == type_kind::array) return starts_with_vector(type.element());
  return type.kind() == type_kind::vector ||
         (!type.members().empty() && starts_with_vector(*type.members().front().type));
}

// GCC treats a struct that one complex number or vector fills as that member, even if the struct
// also has members of size zero.
MORTISE_COLD bool is_wrapped_complex_or_vector(const ctype& type) {
  if (type.kind() == type_kind::array)
    return type.length() == 1 && is_wrapped_complex_or_vector(type.element());
  if (type.kind() != type_kind::struct_type || type.is_partial())
    return type.kind() == type_kind::complex || type.kind() == type_kind::vector;
  return std::ranges::all_of(type.members(), [&](const field_info& member) {
    return member.type->is_complete() &&
           (member.bit_width == 0 ||
            (member.type->size() == type.size() && is_wrapped_complex_or_vector(*member.type)));
  });
}

class classifier {
 public:
  explicit classifier(compiler dialect) : dialect_{dialect} {}

  result<uniform_reals> reals_in(const ctype& given) {
    const ctype& type = given.canonical();
    if (type.size() > 64 || (dialect_ == compiler::clang && data_of(given).is_atomic)) return mixed;
    switch (type.kind()) {
      case type_kind::real: return uniform_reals{true, false, type.size(), 1};
      case type_kind::complex: return uniform_reals{true, false, type.size() / 2, 2};
      case type_kind::vector:
        if (type.size() == 8 || type.size() == 16) return uniform_reals{true, true, type.size(), 1};
        return fail(errc::unsupported, type.name(), " is not a vector of 8 or 16 bytes");
      case type_kind::array: {
        if (type.length() == 0) return mixed;
        MORTISE_TRY_LET(found, reals_in(type.element()));
        found.count *= type.length();
        return found;
      }
      case type_kind::struct_type:
      case type_kind::union_type: {
        // Cached, because nested unions can reach one type by exponentially many paths.
        if (const auto cached = cache_.find(&type); cached != cache_.end()) return cached->second;
        MORTISE_TRY_LET(found, type.is_partial() ? observed_reals(type) : reals_in_record(type));
        return cache_[&type] = found;
      }
      default: return mixed;
    }
  }

 private:
  static result<uniform_reals> observed_reals(const ctype& type) {
    if (!has_probe(type)) return undescribed_by_value(type);
    const std::size_t count = observe_passing(type).vector_registers;
    return count == 0 ? mixed
                      : uniform_reals{true, starts_with_vector(type), type.size() / count, count};
  }

  result<uniform_reals> reals_in_record(const ctype& type) {
    uniform_reals all;
    for (const field_info& member : type.members()) {
      const bool is_skipped =
          member.is_bit_field
              ? member.bit_width == 0 &&
                    (dialect_ == compiler::clang || type.kind() == type_kind::struct_type)
              : dialect_ == compiler::clang && member.type->is_record() && member.type->size() == 0;
      if (is_skipped) continue;
      MORTISE_TRY_LET(next, reals_in(*member.type));
      if (!next.is_uniform) return mixed;
      if (next.size == 0) continue;
      if (all.size != 0 && (all.size != next.size || all.are_vectors != next.are_vectors))
        return mixed;
      next.count = type.kind() == type_kind::union_type ? larger(all.count, next.count)
                                                        : all.count + next.count;
      all = next;
    }
    return all.size * all.count == type.size() ? all : mixed;
  }

  compiler dialect_;
  std::map<const ctype*, uniform_reals> cache_;
};

// How many vector registers a type takes, or 0 if it is passed in integer registers or in memory.
MORTISE_COLD result<std::uint32_t> vector_registers_for(const ctype& type) {
  const auto count_of = [](const uniform_reals& reals) {
    return reals.is_uniform && reals.count <= 4 ? static_cast<std::uint32_t>(reals.count) : 0U;
  };
  if (type.kind() == type_kind::real) return 1U;
  MORTISE_TRY_LET(by_clang, classifier{compiler::clang}.reals_in(type));
  if (type.target() == target::aarch64_macos && !is_only_padding(type)) return count_of(by_clang);
  MORTISE_TRY_LET(by_gcc, classifier{compiler::gcc}.reals_in(type));
  if (count_of(by_gcc) != count_of(by_clang) || is_only_padding(type) ||
      (count_of(by_gcc) == 0 && type.size() <= 32 && is_wrapped_complex_or_vector(type)))
    return disputed();
  return count_of(by_gcc);
}

// An alignment attribute on a struct itself does not count here, but an attribute on a member does.
MORTISE_COLD result<bool> is_aligned_to_16(const ctype& given, bool is_in_vectors) {
  const ctype& type = given.canonical();
  if (type.is_record() && !type.is_partial() && data_of(type).member_alignment < 16) {
    // Clang counts the alignment that _Atomic adds. GCC counts the alignment of a bit-field's type,
    // even if the bit-field is packed.
    const auto is_wide_bit_field = [](const field_info& member) {
      return member.is_bit_field && member.type->alignment() >= 16;
    };
    if ((data_of(given).is_atomic && type.size() == 16) ||
        std::ranges::any_of(type.members(), is_wide_bit_field))
      return disputed();
  }
  if (type.alignment() < 16 || !type.is_record()) return type.alignment() >= 16;
  if (!type.is_partial()) return data_of(type).member_alignment >= 16;
  if (!is_in_vectors) return observe_passing(type).integer_registers == 3;
  if (type.size() / observe_passing(type).vector_registers == 16) return true;
  return fail(errc::unsupported,
              "its alignment on the stack is not known; describe it with record<> or the builder");
}

MORTISE_COLD void add_pieces(const ctype& type, piece first, std::uint32_t count,
                             std::span<piece>& out) {
  const auto size = static_cast<std::uint32_t>(type.size());
  const std::uint32_t step = first.where == place::vector_register ? size / count : 8;
  first.is_signed = type.is_integral() && type.is_signed();
  for (; first.offset < size; first.offset += step, ++first.index) {
    first.size = std::min(step, size - first.offset);
    append(out, first);
  }
}

MORTISE_COLD result<void> plan_result(const ctype& type, call_plan& plan) {
  if (type.size() == 0) return {};
  MORTISE_TRY_LET(vectors, vector_registers_for(type));
  plan.result_in_memory = vectors == 0 && type.size() > 16;
  if (!plan.result_in_memory) {
    add_pieces(type, {vectors != 0 ? place::vector_register : place::integer_register}, vectors,
               plan.result);
  }
  return {};
}

// Clang passes any other aggregate as whole words, or as one 16-byte integer.
MORTISE_COLD void place_on_apple_stack(const ctype& type, std::uint32_t vectors, bool is_extra,
                                       piece& whole, call_plan& plan) {
  const bool is_words = whole.is_reference || (type.is_record() && vectors == 0);
  const std::size_t size = whole.is_reference ? 8 : type.size();
  const std::size_t natural = whole.is_reference ? 8
                              : vectors != 0     ? size / vectors
                                                 : smaller(type.canonical().alignment(), 16);
  const std::size_t alignment = is_words || is_extra ? larger(natural, 8) : natural;
  whole.where = place::stack;
  whole.index = static_cast<std::uint32_t>(round_up(plan.stack_size, alignment));
  plan.stack_size = whole.index + round_up(size, alignment);
}

MORTISE_COLD result<void> plan_argument(const ctype& type, std::uint32_t argument,
                                        call_plan& plan) {
  if (type.size() == 0) return {};
  MORTISE_TRY_LET(vectors, vector_registers_for(type));
  const bool is_reference = vectors == 0 && type.size() > 16;
  const auto words = static_cast<std::uint32_t>(is_reference ? 1 : (type.size() + 7) / 8);
  const place kind = vectors != 0 ? place::vector_register : place::integer_register;
  const std::uint32_t needed = vectors != 0 ? vectors : words;
  std::uint32_t& next = vectors != 0 ? plan.vector_registers : plan.integer_registers;

  const bool is_apple = plan.abi == abi_kind::apple_arm64;
  const bool is_apple_extra =
      is_apple && argument >= plan.arity.fixed_count && !plan.arity.is_unprototyped;
  // Clang's own caller and va_arg() disagree on where an over-aligned struct of reals goes.
  if (is_apple_extra && vectors != 0 && type.alignment() > larger(type.size() / vectors, 8))
    return disputed();
  bool is_pair_aligned = false;
  if (!is_apple && !is_reference && (vectors == 0 || next + needed > register_count)) {
    MORTISE_TRY_LET(aligned, is_aligned_to_16(type, vectors != 0));
    is_pair_aligned = aligned;
  }
  if (vectors == 0 && is_pair_aligned) next += next % 2;

  piece whole{.where = kind,
              .is_signed = type.is_integral() && type.is_signed(),
              .is_reference = is_reference,
              .index = next,
              .argument = argument,
              .size = static_cast<std::uint32_t>(type.size())};
  const bool is_on_stack = is_apple_extra || next + needed > register_count;
  if (!is_apple_extra) next = is_on_stack ? register_count : next + needed;  // No gap is filled.
  if (is_on_stack && is_apple) {
    place_on_apple_stack(type, vectors, is_apple_extra, whole, plan);
  } else if (is_on_stack) {
    const std::size_t offset = round_up(plan.stack_size, is_pair_aligned ? 16 : 8);
    whole.where = place::stack;
    whole.index = static_cast<std::uint32_t>(offset);
    plan.stack_size = offset + std::size_t{8} * words;
  }
  if (whole.where == place::stack || is_reference) {
    append(plan.arguments, whole);
  } else {
    add_pieces(type, whole, vectors, plan.arguments);
  }
  return {};
}

}  // namespace
}  // namespace aarch64

MORTISE_COLD result<void> plan_aarch64(const ctype& returns,
                                       std::span<const ctype* const> parameters, call_plan& plan) {
  MORTISE_TRY(plan_with<aarch64::plan_result, aarch64::plan_argument>(returns, parameters, plan));
  plan.stack_size = round_up(plan.stack_size, 8);
  return {};
}

}  // namespace MORTISE_NAMESPACE::detail
