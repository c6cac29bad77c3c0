// Compares a PEP 3118 format with a C type. Two writers spell one layout in different ways, so both
// formats are reduced to where their numbers are.
#pragma once

#include <mortise/ffi/foreign_buffer.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <optional>
#include <vector>

#include <mortise/base/impl/failure.h>
#include <mortise/ffi/operations.h>
#include <mortise/types/layout.h>
#include <mortise/types/matches.h>

namespace MORTISE_NAMESPACE {
namespace detail {
namespace {

struct number_kind {
  // 'i' signed, 'u' unsigned, 'f' real, 'Z' complex, 'c' any byte, or the format's own letter
  char family;
  std::size_t size;
  bool is_big_endian = false;

  bool operator==(const number_kind&) const = default;
};

// Numbers of one kind, side by side.
struct number_run {
  number_kind kind;
  std::size_t start;
  std::size_t end;

  bool operator==(const number_run&) const = default;
};

struct item_layout {
  void add(const number_run& next) {
    if (!runs.empty() && runs.back().kind == next.kind && runs.back().end == next.start) {
      runs.back().end = next.end;
    } else if (next.start != next.end) {
      runs.push_back(next);
    }
  }
  void append(const item_layout& part, std::size_t count) {
    const bool is_solid =
        part.runs.size() == 1 && part.runs[0].end - part.runs[0].start == part.size;
    if (is_solid) add({part.runs[0].kind, size, size + count * part.size});
    for (std::size_t at = size; !is_solid && at != size + count * part.size; at += part.size) {
      for (const number_run& each : part.runs) add({each.kind, at + each.start, at + each.end});
    }
    for (const auto& [name, offset] : part.names) names.emplace_back(name, size + offset);
    size += count * part.size;
    alignment = larger(alignment, part.alignment);
  }

  std::vector<number_run> runs{};
  std::vector<std::pair<std::string_view, std::size_t>> names{};  // with their offsets
  std::size_t size = 0;
  std::size_t alignment = 1;
};

class buffer_format_reader {
 public:
  // Returns nothing for a format that is not understood, or that is larger than `most_bytes`.
  static std::optional<item_layout> read(std::string_view format, std::size_t most_bytes) {
    buffer_format_reader reader{format, most_bytes};
    std::optional<item_layout> all = reader.members(0);
    return reader.rest_.empty() ? all : std::nullopt;
  }

 private:
  static constexpr int max_depth = 256;

  buffer_format_reader(std::string_view format, std::size_t most_bytes)
      : rest_{format}, most_bytes_{most_bytes} {}

  bool accept(char letter) {
    if (!rest_.starts_with(letter)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  // Reads byte orders, shapes and counts, and returns how often the next item repeats.
  std::size_t repetitions() {
    uint128 product = 1;
    while (!rest_.empty()) {
      std::size_t count = 1;
      const char* end = std::from_chars(rest_.data(), rest_.data() + rest_.size(), count).ptr;
      if (end == rest_.data()) {
        if (std::string_view{"@=<>!^(,) "}.find(*end) == std::string_view::npos) break;
        if (std::string_view{"(,) "}.find(*end) == std::string_view::npos) mode_ = *end;
        ++end;
      }
      product = std::min<uint128>(product * count, most_bytes_ + 1);
      rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
    }
    return static_cast<std::size_t>(product);
  }

  std::optional<number_kind> kind_of(char letter) const {
    const std::size_t long_size = mode_ == '@' || mode_ == '^' ? sizeof(long) : 4;
    switch (letter) {
      case 'b':
      case 'B':
      case 'c':
      case 's': return number_kind{'c', 1};
      case '?':
      case 'x': return number_kind{letter, 1};
      case 'h': return number_kind{'i', 2};
      case 'H': return number_kind{'u', 2};
      case 'i': return number_kind{'i', 4};
      case 'I': return number_kind{'u', 4};
      case 'l': return number_kind{'i', long_size};
      case 'L': return number_kind{'u', long_size};
      case 'q':
      case 'n': return number_kind{'i', 8};
      case 'Q':
      case 'N':
      case 'P': return number_kind{'u', 8};
      case 'e': return number_kind{'f', 2};
      case 'f': return number_kind{'f', 4};
      case 'd': return number_kind{'f', 8};
      case 'g': return number_kind{'f', sizeof(long double)};
      case 'w': return number_kind{letter, 4};
      case 'O': return number_kind{letter, 8};
      default: return std::nullopt;
    }
  }

  std::optional<item_layout> item(int depth) {
    if (accept('T')) {
      std::optional<item_layout> inner =
          accept('{') && depth < max_depth ? members(depth + 1) : std::nullopt;
      if (!inner || !accept('}')) return std::nullopt;
      if (mode_ == '@') inner->size = round_up(inner->size, inner->alignment);
      return inner;
    }
    const bool is_complex = accept('Z');
    std::optional<number_kind> kind = rest_.empty() ? std::nullopt : kind_of(rest_[0]);
    if (!kind) return std::nullopt;
    rest_.remove_prefix(1);
    item_layout made{.alignment = mode_ == '@' ? kind->size : 1};
    if (is_complex) kind = {'Z', 2 * kind->size};
    kind->is_big_endian = kind->size > 1 && (mode_ == '>' || mode_ == '!');
    made.size = kind->size;
    if (kind->family != 'x') made.add({*kind, 0, made.size});
    return made;
  }

  std::optional<item_layout> members(int depth) {
    item_layout all;
    while (!rest_.empty() && !rest_.starts_with('}')) {
      const std::size_t count = repetitions();
      const std::optional<item_layout> next = item(depth);
      if (!next) return std::nullopt;
      if (mode_ == '@') all.size = round_up(all.size, next->alignment);
      if (all.size + uint128{count} * next->size > most_bytes_) return std::nullopt;
      if (accept(':')) {
        const std::string_view name = rest_.substr(0, rest_.find(':'));
        all.names.emplace_back(name, all.size);
        rest_.remove_prefix(name.size());
        accept(':');
      }
      all.append(*next, count);
    }
    return all;
  }

  std::string_view rest_;
  std::size_t most_bytes_;
  char mode_ = '@';
};

// The names may differ, but a name that both have must be for the same place.
bool is_laid_out_as(const ctype& item, const item_layout& given) {
  std::string format;
  write_format(item, {.has_plain_pointers = true}, format);
  const std::optional<item_layout> own = buffer_format_reader::read(format, item.size());
  return own && own->runs == given.runs && std::ranges::all_of(given.names, [&](const auto& field) {
           const auto has_its_name = [&](const auto& other) { return other.first == field.first; };
           return std::ranges::none_of(own->names, has_its_name) ||
                  std::ranges::find(own->names, field) != own->names.end();
         });
}

// Hashes of the pairs of an item's type and a format that were accepted most recently, as in
// matches.h. Reading a format takes longer than most calls.
constinit std::atomic<std::uint64_t> accepted_formats[64]{};

// `item` is the type of the smallest elements of `wanted`.
result<void> check_format(const ctype& wanted, const ctype& item, const foreign_buffer& buffer) {
  const std::uint64_t pair = wanted_key(wanted_key(key_of(item)) + buffer.item_size) +
                             std::hash<std::string_view>{}(buffer.format);
  std::atomic<std::uint64_t>& recent = accepted_formats[pair % std::size(accepted_formats)];
  if (recent.load(std::memory_order_relaxed) == pair) return {};
  const std::optional<item_layout> given =
      buffer_format_reader::read(buffer.format, buffer.item_size);
  if (given && std::ranges::any_of(given->runs,
                                   [](const number_run& run) { return run.kind.family == 'O'; }))
    return fail(errc::type_mismatch, "this buffer holds objects, and not C data");
  if (item.kind() == type_kind::void_type || item.scalar() == scalar::plain_char ||
      (given && item.is_complete() && item.size() == buffer.item_size &&
       is_laid_out_as(item, *given))) {
    recent.store(pair, std::memory_order_relaxed);
    return {};
  }
  return fail(errc::type_mismatch, "expected ", wanted.name(),
              ", got a buffer whose items have the format '", buffer.format,
              "'; convert the items, or view their bytes with from_buffer()");
}

}  // namespace
}  // namespace detail

result<value> view_for(const ctype& wanted, const foreign_buffer& buffer, ref<object> keeper) {
  const ctype& pointee =
      wanted.kind() == type_kind::pointer || wanted.has_elements() ? wanted.element() : wanted;
  MORTISE_TRY(detail::check_format(wanted, pointee.item(), buffer));
  const ctype& element = pointee.kind() == type_kind::void_type ? type_of<char>() : pointee;
  const std::size_t count = buffer.memory.size() / detail::larger(element.size(), 1);
  if (count * element.size() != buffer.memory.size() || (wanted.is_record() && count != 1)) {
    return detail::fail(errc::type_mismatch, "a buffer of ",
                        detail::counted(buffer.memory.size(), "byte"), " does not fit ",
                        wanted.name());
  }
  // An empty buffer's address may be anything.
  alignas(64) static std::byte nothing[1];
  const std::span memory = buffer.memory.empty() ? std::span{nothing}.first(0) : buffer.memory;
  MORTISE_TRY_LET(type, wanted.is_record() ? type_ref{element} : array_of(element, count));
  return detail::data_as_value(
      detail::from_memory(*type, memory, !buffer.is_read_only, std::move(keeper)));
}

}  // namespace MORTISE_NAMESPACE
