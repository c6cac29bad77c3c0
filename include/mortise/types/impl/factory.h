// Makes run-time types in a given arena, and checks them against C's rules and our limits. The
// public builder and the declaration parser both use these functions.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include <mortise/types/builder.h>
#include <mortise/types/impl/arena.h>

namespace MORTISE_NAMESPACE::detail {

// What may follow a function's parameters.
enum class more_arguments : std::uint8_t { none, ellipsis, unprototyped };

result<const ctype&> make_pointer(arena& type_arena, const ctype& pointee);
result<const ctype&> make_array(arena& type_arena, const ctype& element, std::size_t length,
                                bool is_complete);
result<const ctype&> make_big_endian(arena& type_arena, const ctype& type);
result<const ctype&> make_function(arena& type_arena, const ctype& returns,
                                   std::span<const ctype* const> parameters, more_arguments more);
result<const ctype&> make_with_convention(arena& type_arena, const ctype& function,
                                          calling_convention convention);
result<const ctype&> make_vector(arena& type_arena, const ctype& element, std::size_t size);
const ctype& make_realigned(arena& type_arena, const ctype& type, std::size_t alignment);
const ctype& make_renamed(arena& type_arena, const ctype& type, symbol_rename rename);
// The parameters' names must outlive `type_arena`.
const ctype& make_with_traits(arena& type_arena, const ctype& function, function_traits traits);
const ctype& make_const(arena& type_arena, const ctype& type);
const ctype& make_typedef(arena& type_arena, const ctype& type, std::string_view name);

// An incomplete struct, union or enum.
ctype& declare_tagged(arena& type_arena, type_kind kind, std::string_view tag, target machine);

// Names an untagged type after its first typedef. The type's arena must own `name`.
void name_untagged_type(ctype& type, std::string_view name);

// Both functions leave the type incomplete if they fail. The members' names must outlive the
// record's arena.
result<void> define_record(ctype& record, const layout_options& options,
                           std::span<const member_spec> members, bool has_base);
result<void> define_enum(ctype& enumeration, const ctype& underlying,
                         std::span<const enumerator> enumerators);

// Undoes a definition that no other thread has seen.
void undefine(ctype& type);

// Changes whenever a type is completed, which can turn compatible types into incompatible ones.
std::uint64_t completion_epoch() noexcept;
void note_completion() noexcept;
// Call this after freeing types whose addresses their arena will reuse. It invalidates only the
// cache of compatible(), so the freed types must never have been recorded in known_matches.
void note_reused_addresses() noexcept;

std::size_t depth_of(const ctype& type);
// Sets the depth to `deepest_part + 1`. Fails if that exceeds max_nesting.
result<void> set_depth(type_data& data, std::size_t deepest_part);

}  // namespace MORTISE_NAMESPACE::detail
