// Random structs, laid out by the engine and by C compilers for each target.
//
// The compiler checks sizes, alignments and offsets as static assertions. Bit-fields have no
// offsetof, so each is set in a constant of its own, which we find in the object file by a marker.
#include <mortise/types.h>
#include <mortise/types/bits.h>

#include <random>
#include <sstream>
#include <string>
#include <vector>

#include "test/support/check.h"
#include "test/support/process.h"

using mortise::scalar;
using mortise::target;

namespace {

struct dialect {
  target machine = target::native;
  std::vector<std::string> compiler;
  mortise::layout_rules rules = mortise::layout_rules::of_target;
  const char* attribute = "";
  bool is_big_endian = false;
  bool has_attributes = true;       // packed and aligned
  bool aligns_packed_bits = false;  // on which GCC and Clang differ
};

class corpus {
 public:
  explicit corpus(dialect chosen) : dialect_{std::move(chosen)} {
    for (int count = 0; count < 1500; ++count) add_type();
  }

  void check_against_compiler() {
    std::vector<std::string> command = dialect_.compiler;
    const std::string object = scratch_path("layouts.o");
    command.insert(command.end(),
                   {"-w", "-c", write_file("layouts.c", source_.str()), "-o", object});
    must_run(command);
    const std::string compiled = read_file(object);
    REQUIRE(bit_fields_.size() > 500);
    for (std::size_t index = 0; index < bit_fields_.size(); ++index) {
      const auto& [type, field, definition] = bit_fields_[index];
      const std::size_t end = compiled.find(marker(index));
      REQUIRE(end != std::string::npos);
      std::string expected(type->size(), '\0');
      mortise::detail::bit_range{field.bit_offset, field.bit_width, dialect_.is_big_endian}.store(
          reinterpret_cast<unsigned char*>(expected.data()), pattern_for(field));
      CHECK_MESSAGE(compiled.compare(end - type->size(), type->size(), expected) == 0, field.name,
                    " in ", definition);
    }
  }

 private:
  struct spelt_type {
    mortise::type_ref type;
    std::string spelling;
  };
  struct bit_field {
    mortise::type_ref record;
    mortise::field_info field;
    std::string definition;
  };

  static std::string marker(std::size_t index) { return "@mark" + std::to_string(index) + "@"; }
  // Both end bits, and no symmetry between them.
  static std::uint64_t pattern_for(const mortise::field_info& field) {
    const auto mask = mortise::detail::low_bits<std::uint64_t>(field.bit_width);
    return (0x0123456789abcdefU & mask) | (mask ^ mask >> 1);
  }

  bool one_in(unsigned chances) { return random_() % chances == 0; }
  std::size_t power_of_two(unsigned count) { return std::size_t{1} << random_() % count; }

  spelt_type random_scalar(bool is_integer) {
    using enum scalar;
    static constexpr scalar choices[] = {
        boolean,      plain_char,         signed_char,      unsigned_char,
        signed_short, unsigned_short,     signed_int,       unsigned_int,
        signed_long,  unsigned_long_long, signed_long_long, float32,
        float64,      complex_float32,    complex_float64,  long_double};
    const scalar id = choices[random_() % (is_integer ? 11 : dialect_.is_big_endian ? 15 : 16)];
    const mortise::ctype& type = mortise::scalar_type(id, dialect_.machine);
    return {dialect_.is_big_endian ? mortise::big_endian_of(type).value() : mortise::type_ref{type},
            id == boolean ? "_Bool" : type.name()};
  }

  spelt_type random_member_type() {
    if (!types_.empty() && one_in(5)) return types_[random_() % types_.size()];
    const spelt_type number = random_scalar(false);
    return one_in(8) ? spelt_type{mortise::pointer_to(number.type).value(), "void *"} : number;
  }

  // Adds it to `builder`, and gives its declaration.
  std::string add_member(mortise::struct_builder& builder, const mortise::layout_options& layout,
                         int depth, bool may_be_flexible) {
    std::string name = "f" + std::to_string(++last_name_);
    const bool is_bit_field = one_in(2);
    mortise::member_options options;
    options.packed = dialect_.has_attributes && one_in(12);
    const bool is_disputed = is_bit_field && !dialect_.aligns_packed_bits;
    if (dialect_.has_attributes && one_in(10) && !is_disputed) options.alignment = power_of_two(6);
    const std::string attributes = attributes_for(options.packed, options.alignment) + "; ";

    if (is_bit_field) {
      const spelt_type base = random_scalar(true);
      const std::size_t most = base.type->scalar() == scalar::boolean ? 1 : 8 * base.type->size();
      const std::size_t width =
          one_in(8) ? 0 : 1 + random_() % (one_in(2) ? most : std::min<std::size_t>(most, 7));
      if (width == 0 || one_in(6)) name.clear();
      builder.add_bits(name, base.type, width, options);
      return base.spelling + " " + name + ":" + std::to_string(width) + attributes;
    }
    if (depth < 2 && one_in(8)) {
      const spelt_type inner = random_record("", layout.pack, depth + 1);
      builder.add("", inner.type);
      return inner.spelling + "; ";
    }
    spelt_type member = random_member_type();
    std::string declarator = name;
    const bool can_repeat = member.type->size() % member.type->alignment() == 0;
    if (can_repeat && may_be_flexible && one_in(4)) {
      member.type = mortise::flexible_array_of(member.type).value();
      declarator += "[]";
    } else if (can_repeat && one_in(5)) {
      const std::size_t length = 1 + random_() % 3;
      member.type = mortise::array_of(member.type, length).value();
      declarator += "[" + std::to_string(length) + "]";
    }
    builder.add(name, member.type, options);
    return member.spelling + " " + declarator + attributes;
  }

  static std::string attributes_for(bool packed, std::size_t alignment) {
    return std::string{packed ? " __attribute__((packed))" : ""} +
           (alignment != 0 ? " __attribute__((aligned(" + std::to_string(alignment) + ")))" : "");
  }

  spelt_type random_record(const std::string& tag, std::size_t pack, int depth) {
    const mortise::layout_options layout{
        .is_union = one_in(5) && dialect_.has_attributes,
        .packed = dialect_.has_attributes && one_in(5),
        .pack = pack,
        .alignment = dialect_.has_attributes && one_in(8) ? power_of_two(7) : 0,
        .rules = dialect_.rules,
        .target = dialect_.machine};
    mortise::struct_builder builder{tag, layout};
    std::string text = std::string{layout.is_union ? "union " : "struct "} + dialect_.attribute +
                       attributes_for(layout.packed, layout.alignment) + " " + tag + " { ";
    for (std::size_t left = random_() % 7; left != 0; --left)
      text += add_member(builder, layout, depth, false);
    if (depth == 0 && !layout.is_union && one_in(4)) {
      builder.add("before_last", random_scalar_named(text));
      text += add_member(builder, layout, depth, true);
    }
    return {builder.finish().value(), text + "}"};
  }

  // A flexible array needs a named member before it.
  mortise::type_ref random_scalar_named(std::string& text) {
    const spelt_type number = random_scalar(false);
    text += number.spelling + " before_last; ";
    return number.type;
  }

  void add_type() {
    const std::size_t pack = one_in(4) ? power_of_two(5) : 0;
    const auto [type, definition] = random_record("t" + std::to_string(++last_name_), pack, 0);
    const std::string name = type->name();
    source_ << "#pragma pack(" << (pack != 0 ? std::to_string(pack) : "") << ")\n"
            << definition << "; ";
    source_ << "_Static_assert(sizeof(" << name << ") == " << type->size() << " && _Alignof("
            << name << ") == " << type->alignment();
    for (const mortise::field_info& field : type->fields()) {
      if (!field.is_bit_field)
        source_ << " && __builtin_offsetof(" << name << ", " << field.name
                << ") == " << field.offset();
    }
    source_ << ", \"pack " << pack << "\");\n#pragma pack()\n";
    const bool is_flexible =
        !type->members().empty() && !type->members().back().type->is_complete();
    if (is_flexible) return;
    for (const mortise::field_info& field : type->fields()) {
      if (!field.is_bit_field) continue;
      source_ << "const struct { " << name << " v; char marker[16]; } b" << bit_fields_.size()
              << " = {{." << field.name << " = " << pattern_for(field) << "ull}, \""
              << marker(bit_fields_.size()) << "\"};\n";
      bit_fields_.push_back({type, field, "pack " + std::to_string(pack) + " " + definition});
    }
    if (type->size() <= 256) types_.push_back({type, name});
  }

  dialect dialect_;
  std::mt19937 random_{2026};
  int last_name_ = 0;
  std::ostringstream source_;
  std::vector<spelt_type> types_;
  std::vector<bit_field> bit_fields_;
};

}  // namespace

TEST_CASE("layouts are GCC's") {
  corpus{{.compiler = {"gcc"}, .aligns_packed_bits = true}}.check_against_compiler();
}

TEST_CASE("layouts are Clang's for each target") {
  for (const target machine : {target::x86_64_linux_gnu, target::aarch64_linux_gnu,
                               target::i686_linux_gnu, target::x86_64_windows_msvc}) {
    const std::string triple{mortise::facts_of(machine).triple};
    INFO(triple);
    corpus{{.machine = machine,
            .compiler = {"clang-19", "--target=" + triple},
            .aligns_packed_bits = machine == target::x86_64_windows_msvc}}
        .check_against_compiler();
  }
}

TEST_CASE("big-endian layouts are those of GCC's scalar_storage_order") {
  corpus{{.compiler = {"gcc"},
          .attribute = "__attribute__((scalar_storage_order(\"big-endian\")))",
          .is_big_endian = true}}
      .check_against_compiler();
}

#ifdef __x86_64__
TEST_CASE("layouts for i686 are GCC's") {
  corpus{
      {.machine = target::i686_linux_gnu, .compiler = {"gcc", "-m32"}, .aligns_packed_bits = true}}
      .check_against_compiler();
}

TEST_CASE("Microsoft's rules on this machine are those of GCC's ms_struct") {
  corpus{{.compiler = {"gcc"},
          .rules = mortise::layout_rules::microsoft,
          .attribute = "__attribute__((ms_struct))",
          .has_attributes = false}}
      .check_against_compiler();
}
#endif
