// `mortise layout`.
#include <algorithm>
#include <cstdio>

#include "src/cli/commands.h"
#include "src/cli/json.h"

namespace MORTISE_NAMESPACE::cli {
namespace {

using messages::concat;
using messages::counted;

constexpr std::size_t comment_column = 44;

struct named_type {
  std::string name;
  const ctype* type;
};

// Each once: by its tag, or else by its first typedef.
std::vector<named_type> all_records(const declarations& known) {
  std::vector<named_type> found;
  for (const declaration* next : known.all()) {
    if (next->type == nullptr || !next->type->is_record() || !next->type->is_complete()) continue;
    const bool names_it =
        next->kind == declaration_kind::tag || next->kind == declaration_kind::type_name;
    if (names_it && next->name == next->type->canonical().declared_name())
      found.push_back({std::string{next->name}, next->type});
  }
  return found;
}

// A list of everything must not pass for whole when it is not.
void report_types_set_aside(const declarations& known) {
  for (const declaration* next : known.all()) {
    // Of all that is set aside, only a type can be pointed to.
    if (next->kind != declaration_kind::set_aside || !known.type(concat(next->name, " *")))
      continue;
    const std::string_view cause = messages::first_line(next->reason);
    std::fputs(concat("mortise: left out '", next->name, "': ", cause, '\n').c_str(), stderr);
  }
}

std::string as_json(const named_type& shown) {
  std::string fields;
  for (const field_info& field : shown.type->fields()) {
    fields += concat(fields.empty() ? "" : ", ", R"({"name": )", json_string(field.name),
                     R"(, "type": )", json_string(field.type->name()), R"(, "bit_offset": )",
                     field.bit_offset, R"(, "bit_width": )", field.bit_width, '}');
  }
  return concat(R"({"name": )", json_string(shown.name), R"(, "size": )", shown.type->size(),
                R"(, "align": )", shown.type->alignment(), R"(, "fields": [)", fields, "]}");
}

std::string amount(std::size_t bits) {
  if (bits % 8 == 0) return counted(bits / 8, "byte");
  return bits < 8 ? counted(bits, "bit")
                  : concat(counted(bits / 8, "byte"), ' ', counted(bits % 8, "bit"));
}

std::string right_aligned(const std::string& text, std::size_t width) {
  return std::string(width - std::min(width, text.size()), ' ') + text;
}

// A struct with each member's place beside it, as pahole draws one.
class drawing {
 public:
  explicit drawing(const named_type& shown) {
    const ctype& type = *shown.type;
    const std::string totals = concat("size ", type.size(), ", alignment ", type.alignment());
    if (!type.is_record()) {
      text_ = concat(shown.name, "  /* ", totals, " */\n");
      return;
    }
    const bool has_keyword = shown.name.find(keyword_of(type)) != std::string::npos;
    line(0,
         concat(has_keyword
                    ? shown.name
                    : concat("typedef ", keyword_of(type).substr(0, keyword_of(type).size() - 1)),
                " {"),
         "offset:bit    size");
    members(type, 0, 1);
    const std::size_t tail = 8 * type.size() - end_;
    if (tail != 0) line(1, concat("/* ", amount(tail), " of padding */"));
    line(0, has_keyword ? "};" : concat("} ", shown.name, ';'));
    line(0, concat("/* ", totals, ", ", counted(holes_, "hole"), ", ", amount(hole_bits_ + tail),
                   " of padding in all */"));
  }

  const std::string& text() const { return text_; }

 private:
  static std::string_view keyword_of(const ctype& record) {
    return record.kind() == type_kind::union_type ? "union " : "struct ";
  }

  void line(std::size_t depth, const std::string& code, const std::string& comment = {}) {
    std::string whole = std::string(4 * depth, ' ') + code;
    if (!comment.empty())
      whole += concat(std::string(comment_column - std::min(comment_column - 1, whole.size()), ' '),
                      "/* ", comment, " */");
    text_ += whole + '\n';
  }

  void members(const ctype& record, std::size_t base, std::size_t depth) {
    for (const field_info& member : record.members()) {
      const std::size_t start = base + member.bit_offset;
      if (member.is_bit_field && member.name.empty())
        continue;  // It is padding, and shows as such.
      if (start > end_) {
        line(depth, concat("/* ", amount(start - end_), " hole */"));
        ++holes_;
        hole_bits_ += start - std::exchange(end_, start);
      }
      const std::string bit = member.is_bit_field ? concat(':', start % 8) : "";
      const std::string place =
          concat(right_aligned(concat(start / 8), 6), bit, std::string(4 - bit.size(), ' '),
                 right_aligned(member.is_bit_field ? counted(member.bit_width, "bit")
                                                   : concat(member.bit_width / 8),
                               8));
      if (member.is_anonymous()) {
        line(depth, concat(keyword_of(*member.type), '{'), place);
        members(*member.type, start, depth + 1);
        line(depth, "};");
        continue;
      }
      line(depth,
           concat(member.type->declaration(member.name),
                  member.is_bit_field ? concat(" : ", member.bit_width) : "", ';'),
           place);
      end_ = std::max(end_, start + member.bit_width);
    }
  }

  std::string text_;
  std::size_t end_ = 0;  // of the bits in use so far
  std::size_t holes_ = 0;
  std::size_t hole_bits_ = 0;
};

}  // namespace

std::string run_layout(const options& given) {
  if (given.sources.empty() && given.operands.empty())
    throw usage_error{"layout needs a type, or declarations from -d or -i"};
  const declarations known = read_declarations(given);
  if (given.operands.empty()) report_types_set_aside(known);
  std::vector<named_type> shown =
      given.operands.empty() ? all_records(known) : std::vector<named_type>{};
  for (const operand& each : given.operands) {
    const std::string& name = each.word;
    const ctype& type = known.type(name).value();
    if (type.kind() == type_kind::function) {
      const bool has_tag = known.find("struct " + name).has_value();
      throw exception{messages::fail(errc::type_mismatch, "'", name,
                                     "' is a function, which has no layout",
                                     has_tag ? concat("; write 'struct ", name, "'") : "")};
    }
    if (!type.is_complete())
      throw exception{
          messages::fail(errc::incomplete_type, "'", name, "' is incomplete, so it has no layout")};
    shown.push_back({name, &type});
  }
  std::string text;
  for (const named_type& next : shown) {
    text += text.empty() ? "" : given.as_json ? ",\n " : "\n";
    text += given.as_json ? as_json(next) : drawing{next}.text();
  }
  return given.as_json ? concat('[', text, "]\n") : text;
}

}  // namespace MORTISE_NAMESPACE::cli
