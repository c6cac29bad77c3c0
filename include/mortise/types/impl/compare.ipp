// Compares two types by walking them side by side. Linked structs can be arbitrarily deep and can
// form cycles, so pairs of types wait in a queue, and a pair that was seen before counts as a
// match.
#pragma once

#include <mortise/types/compare.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include <mortise/base/impl/failure.h>
#include <mortise/types/impl/factory.h>

namespace MORTISE_NAMESPACE {
namespace detail {
namespace {

// The type's scalar as C sees it. C++'s distinct character types are plain integers in C.
scalar c_scalar(const ctype& type) {
  switch (type.scalar()) {
    case scalar::char8: return scalar::unsigned_char;
    case scalar::char16: return scalar::unsigned_short;
    case scalar::char32: return scalar::unsigned_int;
    case scalar::variant_bool: return scalar::signed_short;
    case scalar::wchar:
      if (type.size() == 2) return scalar::unsigned_short;
      if (type.target() == target::i686_linux_gnu) return scalar::signed_long;
      return type.is_signed() ? scalar::signed_int : scalar::unsigned_int;
    default: return type.scalar();
  }
}

std::string position_of(const field_info& field) {
  return field.is_bit_field
             ? concat("at bit ", field.bit_offset, ", ", counted(field.bit_width, "bit"), " wide")
             : concat("at offset ", field.offset());
}

class comparison {
 public:
  // With no `report`, stops at the first difference.
  explicit comparison(std::string* report) : report_{report} {}

  // Results are cached, so this rarely runs and is optimised for size.
  MORTISE_COLD bool run(const ctype& a, const ctype& b, bool ignores_const) {
    pairs_.push_back({&a, &b, ignores_const, 0, {}});
    for (; current_ < pairs_.size() && (same_ || report_ != nullptr); ++current_) compare();
    return same_;
  }

 private:
  struct pair {
    const ctype* a;
    const ctype* b;
    bool ignores_const;
    std::size_t parent;
    std::string step;  // how the parent leads here, such as "pointee" or "field 'x'"
  };

  template <class... Words>
  MORTISE_COLD void visit(const ctype& a, const ctype& b, bool ignores_const,
                          const Words&... step) {
    if (&a == &b) return;
    pairs_.push_back({&a, &b, ignores_const, current_, report_ != nullptr ? concat(step...) : ""});
  }

  template <class... Words>
  MORTISE_COLD void report_difference(const Words&... words) {
    same_ = false;
    if (report_ == nullptr) return;
    std::string path;
    for (std::size_t at = current_; at != 0; at = pairs_[at].parent) {
      path.insert(0, concat(pairs_[at].step, path.empty() ? ": " : ", "));
    }
    *report_ += concat(report_->empty() ? "" : "\n", path, words...);
  }

  template <class First, class Second>
  void report_both(std::string_view what, const First& first, const Second& second) {
    report_difference(what, first, " in the first, ", second, " in the second");
  }

  // Spelling a type takes longer than comparing it.
  void report_names(const ctype& a, const ctype& b) {
    report_ != nullptr ? report_both("", a.name(), b.name()) : report_difference("");
  }

  MORTISE_COLD void compare() {
    const pair& next = pairs_[current_];  // valid until the next visit()
    const ctype& a = next.a->canonical();
    const ctype& b = next.b->canonical();
    // An array is const through its elements, which are compared in turn.
    const bool const_differs = !next.ignores_const && a.kind() != type_kind::array &&
                               next.a->is_const() != next.b->is_const();
    if (const_differs) return report_names(*next.a, *next.b);
    if (&a == &b) return;
    if (a.target() != b.target()) {
      return report_both("laid out for ", facts_of(a.target()).triple, facts_of(b.target()).triple);
    }
    if (a.is_arithmetic() && b.is_arithmetic()) return compare_numbers(a, b);
    if (a.kind() != b.kind()) return report_names(a, b);
    if (a.has_elements()) {
      if (a.is_complete() && b.is_complete() && a.length() != b.length()) {
        report_both("length ", a.length(), b.length());
      }
      return visit(a.element(), b.element(), next.ignores_const, "element");
    }
    if (!seen_.emplace(&a, &b).second) return;
    if (a.kind() == type_kind::pointer) visit(a.element(), b.element(), false, "pointee");
    if (a.kind() == type_kind::function) compare_functions(a, b);
    if (a.is_record()) compare_records(a, b);
  }

  static bool tags_differ(const ctype& a, const ctype& b) {
    return !a.tag().empty() && !b.tag().empty() && a.tag() != b.tag();
  }

  MORTISE_COLD void compare_numbers(const ctype& a, const ctype& b) {
    const bool both_are_enums = a.kind() == type_kind::enumeration && b.kind() == a.kind();
    if (both_are_enums && tags_differ(a, b)) return report_names(a, b);
    if (both_are_enums && (!a.is_complete() || !b.is_complete())) return;
    if (c_scalar(a) != c_scalar(b) || a.is_big_endian() != b.is_big_endian()) {
      return both_are_enums ? report_both("stored as ", a.element().name(), b.element().name())
                            : report_names(a, b);
    }
    if (a.enumerators().empty() || b.enumerators().empty())
      return;  // A C++ enum has no known enumerators without MORTISE_ENUM.
    if (!agrees_with(a, b) || !agrees_with(b, a))
      report_difference(a.name(), " has different enumerators in each");
  }

  // Whether `other` gives each of `own`'s enumerators the same value, or may have left it out.
  static bool agrees_with(const ctype& own, const ctype& other) {
    const std::span<const enumerator> theirs = other.enumerators();
    auto next = theirs.begin();
    return std::ranges::all_of(own.enumerators(), [&](const enumerator& constant) {
      const bool is_in_order = next != theirs.end() && next->name == constant.name;
      const auto found =
          is_in_order ? next : std::ranges::find(theirs, constant.name, &enumerator::name);
      if (found == theirs.end()) return other.is_partial();
      next = found + 1;
      return found->value == constant.value;
    });
  }

  MORTISE_COLD void compare_functions(const ctype& a, const ctype& b) {
    if (a.convention() != b.convention()) report_difference("only one is declared ms_abi");
    visit(a.element(), b.element(), true, "result");
    if (a.is_unprototyped() || b.is_unprototyped()) {
      // Callers of an unprototyped function promote their arguments, so the other function must
      // take only promoted types.
      const ctype& other = a.is_unprototyped() ? b : a;
      const bool has_unpromoted_parameter = std::ranges::any_of(
          other.parameters(), [](const ctype* type) { return &promoted(*type) != type; });
      if (has_unpromoted_parameter || other.is_variadic() != other.is_unprototyped())
        report_names(a, b);
      return;
    }
    if (a.is_variadic() != b.is_variadic()) {
      report_difference("only the ", a.is_variadic() ? "first" : "second", " is variadic");
    }
    const std::size_t count = a.parameters().size();
    if (count != b.parameters().size()) {
      return report_both("", counted(count, "parameter"), b.parameters().size());
    }
    for (std::size_t index = 0; index < count; ++index) {
      visit(*a.parameters()[index], *b.parameters()[index], true, "parameter ", index + 1);
    }
  }

  // g++ gives a struct with no tag the alignment of the typedef that names it, and C does not.
  static bool has_typedefs_alignment(const ctype& in_cxx, const ctype& in_c) {
    return in_cxx.is_partial() && !in_c.is_partial() && !in_c.tag().empty() &&
           in_c.declared_name() == in_c.tag() && in_cxx.alignment() > in_c.alignment();
  }

  MORTISE_COLD void compare_records(const ctype& a, const ctype& b) {
    if (tags_differ(a, b)) report_both("tag ", a.tag(), b.tag());
    if (!a.is_complete() || !b.is_complete()) return;
    if (a.size() != b.size()) report_both("size ", a.size(), b.size());
    if (a.alignment() != b.alignment() && !has_typedefs_alignment(a, b) &&
        !has_typedefs_alignment(b, a))
      report_both("alignment ", a.alignment(), b.alignment());

    const std::span<const field_info> theirs = b.fields();
    std::size_t index = 0;
    std::size_t matched = 0;
    for (const field_info& field : a.fields()) {
      const bool is_in_order = index < theirs.size() && theirs[index].name == field.name;
      const field_info* other = is_in_order ? &theirs[index] : b.field(field.name);
      ++index;
      if (other == nullptr) {
        check_unmatched(field, a, b, "first");
        continue;
      }
      ++matched;
      if (field.bit_offset != other->bit_offset || field.is_bit_field != other->is_bit_field ||
          (field.is_bit_field && field.bit_width != other->bit_width)) {
        report_both(concat("field '", field.name, "': "), position_of(field), position_of(*other));
      }
      visit(*field.type, *other->type, false, "field '", field.name, "'");
    }
    for (const field_info& field : matched == theirs.size() ? theirs.first(0) : theirs) {
      if (a.field(field.name) == nullptr) check_unmatched(field, b, a, "second");
    }
  }

  // A field that only `own` lists is not a difference if it is an alias, or if `other` is partly
  // described and may simply have left the field out.
  void check_unmatched(const field_info& field, const ctype& own, const ctype& other,
                       std::string_view side) {
    if (field.is_alias) return;
    if (other.is_partial()) {
      if (own.is_partial() && data_of(own).scoped_tag == data_of(other).scoped_tag) return;
      const auto conflicts = [&](const field_info& listed) {
        return !listed.is_alias && listed.overlaps(field) && own.field(listed.name) == nullptr;
      };
      if (std::ranges::none_of(other.fields(), conflicts)) return;
    }
    report_difference("field '", field.name, "' is only in the ", side);
  }

  std::string* report_;
  std::vector<pair> pairs_;
  std::size_t current_ = 0;
  std::set<std::pair<const ctype*, const ctype*>> seen_;
  bool same_ = true;
};

// A cache of recent results, shared by all threads. Each entry is a sequence lock: readers never
// write or wait, and a writer gives up if another writer holds the entry.
class answer_cache {
 public:
  using key = std::array<std::uint64_t, 5>;

  static key key_of(const ctype& a, const ctype& b) {
    const auto serial = [](const ctype& type) {
      return data_of(type).owner != nullptr ? data_of(type).owner->serial() : detail::key_of(type);
    };
    return {reinterpret_cast<std::uintptr_t>(&a), reinterpret_cast<std::uintptr_t>(&b), serial(a),
            serial(b), completion_epoch()};
  }

  std::optional<bool> find(const key& wanted) {
    const entry& slot = slot_for(wanted);
    const std::uint64_t version = slot.version.load(std::memory_order_acquire);
    for (std::size_t word = 0; word < wanted.size(); ++word) {
      if (slot.words[word].load(std::memory_order_acquire) != wanted[word]) return std::nullopt;
    }
    const bool answer = slot.answer.load(std::memory_order_acquire);
    if (version % 2 != 0 || slot.version.load(std::memory_order_relaxed) != version)
      return std::nullopt;
    return answer;
  }

  void insert(const key& query, bool answer) {
    entry& slot = slot_for(query);
    std::uint64_t version = slot.version.load(std::memory_order_relaxed);
    if (version % 2 != 0 || !slot.version.compare_exchange_strong(version, version + 1)) return;
    for (std::size_t word = 0; word < query.size(); ++word) {
      slot.words[word].store(query[word], std::memory_order_release);
    }
    slot.answer.store(answer, std::memory_order_release);
    slot.version.store(version + 2, std::memory_order_release);
  }

 private:
  struct alignas(64) entry {
    std::atomic<std::uint64_t> version;  // odd while being written
    std::array<std::atomic<std::uint64_t>, std::tuple_size_v<key>> words;
    std::atomic<bool> answer;
  };

  entry& slot_for(const key& query) {
    return entries_[(query[0] * 31 + query[1]) * 0x9e3779b97f4a7c15 >> 56];
  }

  std::array<entry, 256> entries_{};
};

constinit answer_cache answers;

}  // namespace
}  // namespace detail

bool detail::compatible_unqualified(const ctype& a, const ctype& b) {
  if (&a.canonical() == &b.canonical()) return true;
  for (const detail::arena* owner :
       {detail::data_of(a.canonical()).owner, detail::data_of(b.canonical()).owner}) {
    if (owner != nullptr && !owner->is_of_this_copy())
      return detail::comparison{nullptr}.run(a, b, true);
  }
  const detail::answer_cache::key query =
      detail::answer_cache::key_of(a.canonical(), b.canonical());
  if (const std::optional<bool> known = detail::answers.find(query)) return *known;
  const bool answer = detail::comparison{nullptr}.run(a, b, true);
  detail::answers.insert(query, answer);
  return answer;
}

std::string diff(const ctype& a, const ctype& b) {
  std::string report;
  detail::comparison{&report}.run(a, b, false);
  return report;
}

}  // namespace MORTISE_NAMESPACE
