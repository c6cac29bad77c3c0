// The layout engine: where a C compiler puts each member of a struct or union.
//
// record<>, the run-time builder and parsed declarations all use this engine, so they cannot
// disagree. The engine allocates nothing, and works in constant expressions for any target.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <mortise/types/ctype.h>

// What can be wrong with a layout. This list generates both compile-time and run-time errors.
#define MORTISE_DETAIL_LAYOUT_FAULTS(X)                                                     \
  X(bad_alignment, "an alignment must be a power of two, at most 2^28")                     \
  X(bad_pack, "a packing must be 1, 2, 4, 8 or 16")                                         \
  X(incomplete_member, "a member must have a complete type")                                \
  X(other_target, "a member must be laid out for the same target as its struct")            \
  X(bad_anonymous_member, "a member with no name must be a struct, a union or a bit-field") \
  X(bad_bit_field_type, "a bit-field must be an integer, an enum or a bool")                \
  X(bit_field_too_wide, "a bit-field cannot be wider than its type")                        \
  X(named_zero_width, "a bit-field of width 0 cannot have a name")                          \
  X(mixed_bit_order, "big-endian and little-endian bit-fields cannot share a byte")         \
  X(flexible_in_union, "a union cannot have a flexible array")                              \
  X(flexible_not_last, "a flexible array must be the last member")                          \
  X(duplicate_name, "two members have the same name")                                       \
  X(too_large, "the size overflows")

namespace MORTISE_NAMESPACE {

enum class layout_fault : std::uint8_t {
  none,
#define MORTISE_DETAIL_ENUMERATE(name, message) name,
  MORTISE_DETAIL_LAYOUT_FAULTS(MORTISE_DETAIL_ENUMERATE)
#undef MORTISE_DETAIL_ENUMERATE
};

struct layout_options {
  bool is_union = false;
  bool packed = false;        // __attribute__((packed))
  std::size_t pack = 0;       // #pragma pack(n); 0 for none
  std::size_t alignment = 0;  // __attribute__((aligned(n))), a minimum; 0 for none
  layout_rules rules = layout_rules::of_target;
  mortise::target target = target::native;
};

struct member_options {
  std::size_t alignment = 0;  // alignas(n) on this member; 0 for none
  bool packed = false;
};

struct member_spec {
  std::string_view name;
  const ctype* type = nullptr;
  bool is_bit_field = false;
  std::size_t bit_width = 0;
  member_options options{};
};

namespace detail {

inline constexpr std::size_t max_alignment = std::size_t{1} << 28;

constexpr std::size_t round_up(std::size_t number, std::size_t unit) noexcept {
  return (number + unit - 1) / unit * unit;
}
constexpr std::size_t larger(std::size_t a, std::size_t b) noexcept { return a < b ? b : a; }
constexpr std::size_t smaller(std::size_t a, std::size_t b) noexcept { return a < b ? a : b; }

// 0 stands for "not given".
constexpr bool is_valid_alignment(std::size_t alignment) noexcept {
  return (alignment & (alignment - 1)) == 0 && alignment <= max_alignment;
}

// The alignment that an attribute gave a type, which Microsoft's packing does not lower.
constexpr std::size_t required_alignment(const ctype& type) noexcept {
  const type_data& data = data_of(type);
  const std::size_t inner = type.kind() == type_kind::array
                                ? required_alignment(type.element())
                                : data_of(type.canonical()).required_alignment;
  return larger(inner, data.is_variant ? data.alignment : 0);
}

}  // namespace detail

class layout_engine {
 public:
  constexpr explicit layout_engine(const layout_options& options) noexcept
      : options_{options}, facts_{facts_of(options.target)} {
    if (options.rules == layout_rules::of_target) options_.rules = facts_.rules;
    if (!detail::is_valid_alignment(options.alignment)) fault_ = layout_fault::bad_alignment;
    if (!detail::is_valid_alignment(options.pack) || options.pack > 16) {
      fault_ = layout_fault::bad_pack;
    }
  }

  // Places the next member. After a fault, the engine's other results are meaningless.
  constexpr field_info add(const member_spec& member) noexcept {
    field_info placed{.name = member.name,
                      .type = member.type,
                      .is_bit_field = member.is_bit_field,
                      .is_packed = is_packed(member)};
    if (fault_ == layout_fault::none) fault_ = check(member);
    if (fault_ != layout_fault::none) return placed;

    placed.bit_width = member.is_bit_field ? member.bit_width : 8 * member.type->size();
    if (placed.bit_width > 8 * facts_.max_object_size - (options_.is_union ? 0 : end_)) {
      fault_ = layout_fault::too_large;
      return placed;
    }
    placed.bit_offset = is_microsoft()                          ? place_microsoft(member)
                        : !member.is_bit_field                  ? place_gcc(member)
                        : options_.rules == layout_rules::mingw ? place_mingw_bit_field(member)
                                                                : place_gcc_bit_field(member);
    end_ = detail::larger(end_, placed.bit_end());
    has_flexible_array_ = !member.type->is_complete();
    if (member.is_bit_field && !member.name.empty()) note_bit_order(placed);
    if (size() > facts_.max_object_size) fault_ = layout_fault::too_large;
    return placed;
  }

  constexpr layout_fault fault() const noexcept { return fault_; }

  constexpr std::size_t alignment() const noexcept {
    return detail::larger(alignment_, options_.alignment);
  }
  constexpr std::size_t member_alignment() const noexcept { return alignment_; }
  constexpr std::size_t size() const noexcept {
    if (end_ == 0 && facts_.rules == layout_rules::microsoft) {
      return detail::larger(required_alignment(), 4);  // Microsoft's C has no empty objects.
    }
    return detail::round_up((end_ + 7) / 8, alignment());
  }
  constexpr std::size_t required_alignment() const noexcept {
    return options_.alignment != 0 ? alignment() : required_alignment_;
  }

 private:
  constexpr bool is_microsoft() const noexcept { return options_.rules == layout_rules::microsoft; }
  constexpr bool is_packed(const member_spec& member) const noexcept {
    return options_.packed || member.options.packed;
  }
  constexpr std::size_t capped(std::size_t alignment) const noexcept {
    return options_.pack != 0 ? detail::smaller(alignment, options_.pack) : alignment;
  }
  constexpr std::size_t next_aligned(std::size_t alignment) const noexcept {
    return options_.is_union ? 0 : detail::round_up(end_, 8 * alignment);
  }
  constexpr void raise_alignment(std::size_t alignment) noexcept {
    alignment_ = detail::larger(alignment_, alignment);
  }

  constexpr layout_fault check(const member_spec& member) const noexcept {
    const ctype& type = *member.type;
    if (has_flexible_array_) return layout_fault::flexible_not_last;
    if (type.target() != options_.target) return layout_fault::other_target;
    if (!detail::is_valid_alignment(member.options.alignment)) return layout_fault::bad_alignment;
    if (!type.is_complete()) {
      if (type.kind() != type_kind::array) return layout_fault::incomplete_member;
      if (options_.is_union) return layout_fault::flexible_in_union;
    }
    if (!member.is_bit_field) {
      const bool is_valid = !member.name.empty() || type.is_record();
      return is_valid ? layout_fault::none : layout_fault::bad_anonymous_member;
    }
    if (!type.is_integral() || type.scalar() == scalar::variant_bool) {
      return layout_fault::bad_bit_field_type;
    }
    if (member.bit_width > (type.scalar() == scalar::boolean ? 1 : 8 * type.size())) {
      return layout_fault::bit_field_too_wide;
    }
    const bool is_valid = member.bit_width != 0 || member.name.empty();
    return is_valid ? layout_fault::none : layout_fault::named_zero_width;
  }

  // Big- and little-endian bit-fields fill a byte from opposite ends, so they cannot share one.
  constexpr void note_bit_order(const field_info& placed) noexcept {
    const bool is_big = placed.type->is_big_endian();
    const bool shares_byte = placed.bit_offset / 8 < (last_bit_field_end_ + 7) / 8;
    if (!options_.is_union && shares_byte && is_big != last_bit_field_is_big_) {
      fault_ = layout_fault::mixed_bit_order;
    }
    last_bit_field_end_ = placed.bit_end();
    last_bit_field_is_big_ = is_big;
  }

  constexpr std::size_t place_gcc(const member_spec& member) noexcept {
    const std::size_t natural = is_packed(member) ? 1 : member.type->alignment();
    const std::size_t alignment = capped(detail::larger(natural, member.options.alignment));
    unit_bits_ = 0;
    raise_alignment(alignment);
    return next_aligned(alignment);
  }

  constexpr std::size_t place_gcc_bit_field(const member_spec& member) noexcept {
    const std::size_t natural = member.type->alignment();
    const std::size_t requested = member.options.alignment;
    const bool aligns_record = !member.name.empty() || facts_.unnamed_bit_fields_align;
    if (member.bit_width == 0) {  // Packing does not apply to zero-width bit-fields.
      if (aligns_record) raise_alignment(detail::larger(natural, requested));
      return next_aligned(detail::larger(natural, requested));
    }
    if (aligns_record) {
      const bool is_byte_aligned = is_packed(member) && options_.pack == 0;
      raise_alignment(capped(detail::larger(is_byte_aligned ? 1 : natural, requested)));
    }
    if (options_.is_union) return 0;
    const std::size_t start = requested != 0 ? next_aligned(capped(requested)) : end_;
    const bool may_straddle = is_packed(member) || options_.pack != 0;
    const bool straddles = start % (8 * natural) + member.bit_width > 8 * member.type->size();
    return straddles && !may_straddle ? detail::round_up(start, 8 * natural) : start;
  }

  constexpr std::size_t place_microsoft(const member_spec& member) noexcept {
    const ctype& type = *member.type;
    const std::size_t required =
        detail::larger(member.options.alignment, detail::required_alignment(type));
    const bool ignores_pack = options_.pack > facts_.pointer_size;
    const std::size_t natural = type.canonical().alignment();
    const std::size_t alignment = detail::larger(is_packed(member) ? 1
                                                 : ignores_pack    ? natural
                                                                   : capped(natural),
                                                 required);
    if (member.is_bit_field) return place_microsoft_bit_field(member, alignment);
    unit_bits_ = 0;
    required_alignment_ = detail::larger(required_alignment_, required);
    raise_alignment(alignment);
    return next_aligned(alignment);
  }

  // Bit-fields fill whole units of their type's size, and only types of one size share a unit.
  constexpr bool fits_open_unit(const member_spec& member) const noexcept {
    return !options_.is_union && member.bit_width != 0 && 8 * member.type->size() == unit_bits_ &&
           member.bit_width <= free_bits_;
  }
  constexpr std::size_t place_in_open_unit(const member_spec& member) noexcept {
    free_bits_ -= member.bit_width;
    return end_ - free_bits_ - member.bit_width;
  }
  constexpr std::size_t open_unit(const member_spec& member, std::size_t alignment) noexcept {
    const std::size_t start = next_aligned(alignment);
    const std::size_t unit = 8 * member.type->size();
    unit_bits_ = member.bit_width != 0 ? unit : 0;
    free_bits_ = unit - member.bit_width;
    end_ = options_.is_union ? detail::larger(end_, unit) : start + unit_bits_;
    return start;
  }

  constexpr std::size_t place_mingw_bit_field(const member_spec& member) noexcept {
    const std::size_t natural = member.type->alignment();
    const std::size_t requested = member.options.alignment;
    if (member.bit_width != 0 ? !is_packed(member) : unit_bits_ != 0)
      raise_alignment(capped(detail::larger(natural, requested)));
    if (options_.is_union) return 0;
    if (fits_open_unit(member)) return place_in_open_unit(member);
    // A unit that follows another of its size is not aligned again.
    const bool is_unaligned = is_packed(member) || 8 * member.type->size() == unit_bits_ ||
                              (member.bit_width == 0 && unit_bits_ == 0);
    return open_unit(member, capped(detail::larger(is_unaligned ? 1 : natural, requested)));
  }

  constexpr std::size_t place_microsoft_bit_field(const member_spec& member,
                                                  std::size_t alignment) noexcept {
    if (member.bit_width == 0 && unit_bits_ == 0) return options_.is_union ? 0 : end_;
    if (fits_open_unit(member)) return place_in_open_unit(member);
    if (!options_.is_union) raise_alignment(alignment);
    return open_unit(member, alignment);
  }

  layout_options options_;
  target_facts facts_;
  layout_fault fault_ = layout_fault::none;
  std::size_t end_ = 0;  // in bits
  std::size_t alignment_ = 1;
  std::size_t required_alignment_ = 0;
  std::size_t unit_bits_ = 0;  // of the open Microsoft bit-field unit; 0 if none is open
  std::size_t free_bits_ = 0;  // unused bits in the open unit
  std::size_t last_bit_field_end_ = 0;
  bool last_bit_field_is_big_ = false;
  bool has_flexible_array_ = false;
};

namespace detail {

// The type_data for a finished layout, without the members.
constexpr type_data record_data(const layout_options& options,
                                const layout_engine& engine) noexcept {
  return {.kind = options.is_union ? type_kind::union_type : type_kind::struct_type,
          .target = options.target,
          .alignment = static_cast<std::uint32_t>(engine.alignment()),
          .required_alignment = static_cast<std::uint32_t>(engine.required_alignment()),
          .member_alignment = static_cast<std::uint32_t>(engine.member_alignment()),
          .size = engine.size()};
}

// Calls `visit` with each field that `member` adds to its struct: the member itself, or the fields
// of an anonymous member.
template <class Visit>
constexpr void for_each_named_field(const field_info& member, Visit&& visit) {
  if (!member.name.empty()) visit(member);
  if (!member.is_anonymous()) return;
  for (field_info inner : member.type->fields()) {
    inner.bit_offset += member.bit_offset;
    visit(inner);
  }
}

}  // namespace detail
}  // namespace MORTISE_NAMESPACE
