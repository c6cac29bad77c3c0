// Truth, equality, ordering, membership and hashing. None of them runs user code.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <compare>

#include "src/eval/c_values.h"
#include "src/eval/machine.h"
#include "src/eval/strings.h"

namespace MORTISE_NAMESPACE::eval {
namespace {

using enum comparison;

bool is_same_object(const value& a, const value& b) {
  return words_of(a).tag == words_of(b).tag &&
         (is_none(a) || words_of(a).payload == words_of(b).payload);
}

bool are_integers(const value& a, const value& b) {
  return words_of(a).tag == tag::integer && words_of(b).tag == tag::integer;
}

bool are_alike_strings(const value& a, const value& b) {
  return is_string(a) && words_of(a).tag == words_of(b).tag;
}

bool are_alike_sequences(const value& a, const value& b) {
  return as_sequence(a) != nullptr && as_sequence(b) != nullptr &&
         as_sequence(a)->operations == as_sequence(b)->operations;
}

result<std::size_t> first_difference(std::span<const value> a, std::span<const value> b) {
  MORTISE_TRY(check_stack());
  std::size_t index = 0;
  for (; index < std::min(a.size(), b.size()); ++index) {
    MORTISE_TRY_LET(is_same, are_equal(a[index], b[index]));
    if (!is_same) break;
  }
  return index;
}

result<bool> are_equal_items(std::span<const value> a, std::span<const value> b) {
  if (a.size() != b.size()) return false;
  MORTISE_TRY_LET(index, first_difference(a, b));
  return index == a.size();
}

result<bool> are_equal_dicts(const dict& a, const dict& b) {
  if (a.size() != b.size()) return false;
  MORTISE_TRY(check_stack());
  std::size_t position = 0;
  for (dict::entry next = a.next(position); next.key != nullptr; next = a.next(position)) {
    MORTISE_TRY_LET(other, b.find(*next.key));
    if (other == nullptr) return false;
    MORTISE_TRY_LET(is_same, are_equal(*next.item, *other));
    if (!is_same) return false;
  }
  return true;
}

// Ranges that yield the same numbers have the same normal form.
std::array<int128, 3> normal_form(const range& of) {
  const int128 count = of.length();
  return {count, count > 0 ? of.start : 0, count > 1 ? of.step : 0};
}

result<bool> have_equal_values(const value& a, const value& b) {
  if (are_integers(a, b)) return is_same_object(a, b);
  if (are_alike_strings(a, b)) return bytes_of(a) == bytes_of(b);
  if (const auto x = number_in(a)) return x == number_in(b);
  if (const auto x = address_in(a)) return x == address_in(b);
  if (are_alike_sequences(a, b))
    return are_equal_items(as_sequence(a)->items, as_sequence(b)->items);
  if (as<dict>(a) != nullptr && as<dict>(b) != nullptr)
    return are_equal_dicts(*as<dict>(a), *as<dict>(b));
  if (as<range>(a) != nullptr && as<range>(b) != nullptr)
    return normal_form(*as<range>(a)) == normal_form(*as<range>(b));
  if (as<slice>(a) != nullptr && as<slice>(b) != nullptr)
    return are_equal_items(as<slice>(a)->parts, as<slice>(b)->parts);
  if (const container* const held = as_container(a); held != nullptr && type_of(*held).equals)
    return type_of(*held).equals(*held, b);
  if (const container* const held = as_container(b); held != nullptr && type_of(*held).equals)
    return type_of(*held).equals(*held, a);
  return is_same_object(a, b);
}

result<std::partial_ordering> order(comparison op, const value& a, const value& b) {
  if (are_integers(a, b)) return *integer_of(a) <=> *integer_of(b);
  if (is_real(a) && is_real(b)) return real_of(a) <=> real_of(b);
  if (are_alike_strings(a, b)) return bytes_of(a).compare(bytes_of(b)) <=> 0;
  if (const auto x = number_in(a), y = number_in(b); x && y) return *x <=> *y;
  if (const auto x = address_in(a), y = address_in(b); x && y) return *x <=> *y;
  if (are_alike_sequences(a, b)) {
    const std::span<const value> first = as_sequence(a)->items;
    const std::span<const value> second = as_sequence(b)->items;
    MORTISE_TRY_LET(index, first_difference(first, second));
    if (index == std::min(first.size(), second.size())) return first.size() <=> second.size();
    return order(op, first[index], second[index]);
  }
  // If the type's `equals` fails for these operands, their order is unknown too. Report that
  // failure instead of a TypeError.
  if (const container* const held = as_container(a); held != nullptr && type_of(*held).equals)
    MORTISE_TRY(type_of(*held).equals(*held, b));
  constexpr const char* spellings[] = {"<", "<=", ">", ">="};
  return fail(TypeError, '\'', spellings[static_cast<std::size_t>(op)],
              "' not supported between instances of '", type_name(a), "' and '", type_name(b),
              '\'');
}

result<bool> string_contains(const value& whole, const value& part) {
  if (are_alike_strings(whole, part))
    return find_first(bytes_of(whole), bytes_of(part)) != std::string_view::npos;
  const std::optional<int128> byte = is_bytes(whole) ? integer_of(part) : std::nullopt;
  if (!byte)
    return is_text(whole)
               ? fail(TypeError, "'in <string>' requires string as left operand, not ",
                      type_name(part))
               : fail(TypeError, "a bytes-like object is required, not '", type_name(part), '\'');
  if (*byte < 0 || *byte > 255) return fail(ValueError, "byte must be in range(0, 256)");
  return bytes_of(whole).find(static_cast<char>(*byte)) != std::string_view::npos;
}

bool range_contains(const range& whole, const value& part) {
  const auto [number, rest] = number_in(part).value_or(exact_number{NAN});
  if (number != std::floor(number) || std::fabs(number) > 0x1p65L) return false;
  const int128 distance = static_cast<int128>(number) + rest - whole.start;
  return distance % whole.step == 0 && distance / whole.step >= 0 &&
         distance / whole.step < whole.length();
}

result<bool> contains(runtime& owner, const value& whole, const value& part) {
  if (is_string(whole)) return string_contains(whole, part);
  if (const range* const numbers = as<range>(whole)) return range_contains(*numbers, part);
  if (const dict* const table = as<dict>(whole)) {
    MORTISE_TRY_LET(found, table->find(part));
    return found != nullptr;
  }
  const sequence* const held = as_sequence(whole);
  if (held == nullptr) return dialect_of(owner).contains(owner, whole, part);
  for (const value& item : held->items) {
    MORTISE_TRY_LET(is_same, are_equal(item, part));
    if (is_same) return true;
  }
  return false;
}

std::uint64_t mixed(std::uint64_t hash, std::uint64_t more) {
  return (std::rotl(hash, 29) ^ more) * 0x9e3779b97f4a7c15;
}

result<std::uint64_t> hash_of_items(std::span<const value> items) {
  MORTISE_TRY(check_stack());
  std::uint64_t made = items.size();
  for (const value& item : items) {
    MORTISE_TRY_LET(more, hash(item));
    made = mixed(made, more);
  }
  return made;
}

}  // namespace

bool is_true(const value& given) noexcept {
  if (is_none(given)) return false;
  if (const std::optional<int128> number = integer_of(given)) return *number != 0;
  if (is_string(given)) return !bytes_of(given).empty();
  if (const sequence* const held = as_sequence(given)) return held->items.size() != 0;
  if (const dict* const held = as<dict>(given)) return held->size() != 0;
  if (const range* const held = as<range>(given)) return held->length() != 0;
  if (const container* const held = as_container(given))
    return type_of(*held).length == nullptr || type_of(*held).length(*held) != 0;
  if (const std::optional<exact_number> number = number_in(given)) return number->rounded != 0;
  return address_in(given) != 0U;
}

result<bool> are_equal(const value& a, const value& b) {
  return is_same_object(a, b) ? result<bool>{true} : have_equal_values(a, b);
}

result<bool> compare(runtime& owner, comparison op, const value& a, const value& b) {
  if (op == is || op == is_not) return is_same_object(a, b) == (op == is);
  if (op >= equal) {
    MORTISE_TRY_LET(holds, op <= not_equal ? have_equal_values(a, b) : contains(owner, b, a));
    return holds == (op == equal || op == in);
  }
  MORTISE_TRY_LET(found, order(op, a, b));
  return op == less         ? std::is_lt(found)
         : op == less_equal ? std::is_lteq(found)
         : op == greater    ? std::is_gt(found)
                            : std::is_gteq(found);
}

result<std::uint64_t> hash(const value& of) {
  if (is_string(of)) {
    std::atomic<std::uint64_t>& known = string_of(of).hash;
    if (known.load(std::memory_order_relaxed) == 0)
      known.store(std::hash<std::string_view>{}(bytes_of(of)) | 1ULL << 63,
                  std::memory_order_relaxed);
    return known.load(std::memory_order_relaxed);
  }
  if (integer_of(of)) return words_of(of).payload;
  // A whole number has the hash of the integer that it equals.
  if (const std::optional<exact_number> number = number_in(of)) {
    const long double real = number->rounded;
    return real == std::floor(real) && std::fabs(real) < 0x1p64L
               ? static_cast<std::uint64_t>(static_cast<int128>(real) + number->rest)
               : std::bit_cast<std::uint64_t>(static_cast<double>(real));
  }
  if (const std::optional<std::uintptr_t> address = address_in(of)) return *address;
  if (const tuple* const held = as<tuple>(of)) return hash_of_items(held->items);
  if (const slice* const held = as<slice>(of)) return hash_of_items(held->parts);
  if (const range* const held = as<range>(of)) {
    std::uint64_t made = 0;
    for (const int128 part : normal_form(*held))
      made = mixed(made, static_cast<std::uint64_t>(part));
    return made;
  }
  if (as<list>(of) != nullptr || as<dict>(of) != nullptr)
    return fail(TypeError, "unhashable type: '", type_name(of), '\'');
  if (const container* const held = as_container(of); held != nullptr && type_of(*held).hash)
    return type_of(*held).hash(*held);
  return is_none(of) ? 0 : words_of(of).payload;
}

}  // namespace MORTISE_NAMESPACE::eval
