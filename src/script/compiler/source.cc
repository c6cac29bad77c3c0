#include "src/script/compiler/source.h"

#include <algorithm>

#include <mortise/script/compile.h>
#include <mortise/state/interpreter.h>

#include "src/script/numerals.h"
#include "src/script/unicode.h"

namespace MORTISE_NAMESPACE::script {
namespace {

constexpr std::string_view blanks = " \t\f";
constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

struct shared_report : object {
  explicit shared_report(std::string given) : object{table}, text{std::move(given)} {}

  static constexpr object_operations table{"report", &mortise::detail::delete_object<shared_report>,
                                           nullptr, nullptr};
  const std::string text;
};

constexpr mortise::payload_operations carried_report{
    [](void* held) noexcept { mortise::detail::retain(*static_cast<shared_report*>(held)); },
    [](void* held) noexcept { mortise::detail::release(*static_cast<shared_report*>(held)); }};

// What a comment in the first two lines names, as PEP 263 has it. Empty if there is none.
std::string_view declared_encoding(std::string_view text) {
  for (const std::int32_t number : {1, 2}) {
    std::string_view line = line_of(text, number);
    const std::size_t start = line.find_first_not_of(blanks);
    if (start != std::string_view::npos && line[start] != '#') break;
    for (std::size_t at = 0; (at = line.find("coding")) != std::string_view::npos;) {
      line.remove_prefix(at + 6);
      if (!line.starts_with(':') && !line.starts_with('=')) continue;
      const std::string_view name =
          line.substr(std::min(line.find_first_not_of(" \t", 1), line.size()));
      const auto* const end = std::ranges::find_if_not(name, [](char letter) {
        return digit_value(letter) < 36 || letter == '-' || letter == '_' || letter == '.';
      });
      if (end != name.begin()) return {name.begin(), end};
    }
  }
  return {};
}

bool names_utf8(std::string_view encoding) {
  std::string plain;
  for (const char letter : encoding) {
    if (digit_value(letter) < 36) plain += static_cast<char>(letter | 0x20);
  }
  return plain.empty() || plain.starts_with("utf8");
}

}  // namespace

source::source(std::string_view saved, std::string_view file) : file_{file} {
  mortise::detail::measure_stack();  // This thread may never have attached.
  if (saved.size() > max_source_size) {
    report({}, concat("the source is longer than ", max_source_size >> 20, " MiB"));
    return;
  }
  if (saved.starts_with("\xff\xfe") || saved.starts_with("\xfe\xff")) {
    report({}, "the source is in UTF-16; save it as UTF-8");
    return;
  }
  const bool has_mark = saved.starts_with(byte_order_mark);
  if (has_mark) saved.remove_prefix(byte_order_mark.size());
  text_.reserve(saved.size() + 1);
  for (std::size_t at = 0; at < saved.size(); ++at) {
    if (saved.substr(at, 2) != "\r\n") text_ += saved[at] == '\r' ? '\n' : saved[at];
  }
  if (!text_.ends_with('\n')) text_ += '\n';
  if (has_mark && !names_utf8(declared_encoding(text_)))
    report({}, "the source has a UTF-8 byte-order mark, and declares another encoding");
  decode();
}

void source::decode() {
  if (const std::string encoding{declared_encoding(text_)}; !names_utf8(encoding)) {
    const result<interpreter> owner = interpreter::current();
    if (!owner || !owner->codecs()->lookup(encoding))
      return refuse({}, concat("the encoding '", encoding, '\''), "save the source as UTF-8");
    result<std::string> decoded = owner->codecs()->decode(text_, encoding);
    if (!decoded) return report({}, decoded.error().message());
    text_ = *std::move(decoded);
  }
  position where;
  for (std::string_view rest = text_; !rest.empty();) {
    const mortise::detail::utf8_step next = mortise::detail::read_utf8(rest, false);
    if (next.fault != nullptr || next.character == 0) {
      const bool is_null = next.fault == nullptr;
      text_.clear();  // The line cannot be shown.
      return report(where, is_null ? "source code cannot contain null bytes"
                                   : "the source is not UTF-8, and declares no other encoding");
    }
    where.line += next.character == '\n';
    rest.remove_prefix(next.size);
  }
}

void source::report(position where, std::string_view message, exception_class kind) {
  if (fault_) return;
  std::string text = concat("  File \"", file_, "\", line ", where.line, '\n');
  const std::string_view line = line_of(text_, where.line);
  if (const std::size_t start = line.find_first_not_of(blanks); start != std::string_view::npos) {
    const std::size_t column = std::max(static_cast<std::size_t>(where.column), start);
    text += concat("    ", line.substr(start), "\n    ",
                   std::string(count_characters(line.substr(start, column - start)), ' '), "^\n");
  }
  const auto full = ref<shared_report>::adopt(
      new shared_report{concat(text, name_of(kind), ": ", message, '\n')});
  fault_ = fail(kind, message, " (", file_.substr(file_.rfind('/') + 1), ", line ", where.line, ')')
               .carrying(carried_report, full.get());
}

void source::refuse(position where, std::string_view construct, std::string_view advice) {
  report(where, concat(construct, outside_the_subset, advice.empty() ? "" : "; ", advice),
         UnsupportedError);
}

bool source::can_nest(position where) {
  if (!check_stack()) report(where, "the source is nested too deep for the stack", RecursionError);
  return !has_failed();
}

std::string_view line_of(std::string_view text, std::int32_t line) noexcept {
  for (; line > 1 && !text.empty(); --line)
    text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
  return line == 1 ? mortise::detail::first_line(text) : "";
}

const std::string* fault_report(const error& failure) noexcept {
  const auto* const found = static_cast<const shared_report*>(failure.payload(carried_report));
  return found != nullptr ? &found->text : nullptr;
}

}  // namespace MORTISE_NAMESPACE::script
