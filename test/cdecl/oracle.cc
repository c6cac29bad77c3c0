#include "test/cdecl/oracle.h"

#include <mortise/types.h>

#include <cmath>
#include <sstream>

#include "test/support/check.h"
#include "test/support/process.h"

using mortise::constant_kind;
using mortise::declaration;
using mortise::declaration_kind;

namespace {

// It names nothing that a header might define, and includes nothing.
constexpr const char* prelude = R"(
static int mortise_failures;
static void mortise_expect(int mortise_holds, const char *mortise_what) {
  if (!mortise_holds) ++mortise_failures, __builtin_printf("%s\n", mortise_what);
}
static int mortise_has_bits(const void *mortise_at, unsigned long mortise_size,
                            unsigned long mortise_first, unsigned long mortise_width) {
  for (unsigned long mortise_bit = 0; mortise_bit < 8 * mortise_size; ++mortise_bit) {
    if ((((const char *)mortise_at)[mortise_bit / 8] >> mortise_bit % 8 & 1) !=
        (mortise_bit - mortise_first < mortise_width)) return 0;
  }
  return 1;
}
)";

void check_constant(const declaration& named, std::ostream& out) {
  const mortise::constant& value = *named.value;
  const std::string name = '(' + std::string{named.name} + ')';
  out << "mortise_expect(sizeof" << name << " == " << value.type->size() << " && ";
  if (value.kind == constant_kind::string) {
    const bool is_narrow = value.type->element().size() == 1;
    out << "!__builtin_memcmp(" << name << ", \"" << std::oct;
    for (const char byte : value.string) out << '\\' << +static_cast<unsigned char>(byte);
    out << std::dec << "\", " << (is_narrow ? value.string.size() + 1 : 0) << ")";
  } else if (value.kind == constant_kind::real && !std::isfinite(value.real)) {
    out << (std::isnan(value.real) ? "__builtin_isnan"
            : value.real > 0       ? "0 < __builtin_isinf_sign"
                                   : "0 > __builtin_isinf_sign")
        << name;
  } else if (value.kind == constant_kind::real) {
    out << name << " == " << std::hexfloat << value.real << 'L';
  } else {
    out << "(unsigned long)" << name << " == " << static_cast<unsigned long>(value.integer) << "UL";
    if (value.kind == constant_kind::integer)
      out << " && ((__typeof__" << name << ")-1 < 0) == " << value.type->is_signed();
  }
  out << ", \"" << named.name << "\");\n";
}

void check_type(const declaration& named, std::ostream& out) {
  const mortise::ctype& type = *named.type;
  // Any of these names could be a macro by the end of the header.
  out << "#undef " << named.name.substr(named.name.find(' ') + 1) << '\n';
  for (const mortise::field_info& field : type.fields()) {
    if (field.name != "defined") out << "#undef " << field.name << '\n';
  }
  out << "{ typedef __typeof__(" << named.name
      << ") mortise_t; mortise_expect(sizeof(mortise_t) == " << type.size()
      << " && __alignof__(mortise_t) == " << type.alignment() << ", \"" << named.name << "\");\n";
  for (const mortise::field_info& field :
       named.kind == declaration_kind::variable ? type.fields().first(0) : type.fields()) {
    if (field.is_bit_field && field.type->is_big_endian()) continue;
    if (field.is_bit_field) {
      out << "{ static const mortise_t mortise_v = {." << field.name
          << " = -1}; mortise_expect(mortise_has_bits(&mortise_v, sizeof mortise_v, "
          << field.bit_offset << ", " << field.bit_width << ")";
    } else {
      out << "{ mortise_expect(__builtin_offsetof(mortise_t, " << field.name
          << ") == " << field.offset();
      if (field.type->is_complete())
        out << " && sizeof(((mortise_t *)0)->" << field.name << ") == " << field.type->size();
    }
    out << ", \"" << named.name << '.' << field.name << "\"); }\n";
  }
  out << "}\n";
}

}  // namespace

checked_counts check_with_compiler(const mortise::declarations& read, const std::string& source,
                                   const std::string& compiler) {
  checked_counts counts;
  std::ostringstream constants;
  std::ostringstream types;
  // Some headers' macros use names that they leave to others to declare, and that we know anyway.
  for (const char* name : {"size_t", "ssize_t", "uintptr_t", "int32_t", "int64_t", "uint8_t",
                           "uint16_t", "uint32_t", "uint64_t"}) {
    const declaration& known = read.find(name).value();
    if (known.file.empty())
      constants << "typedef " << known.type->canonical().declaration(name) << ";\n";
  }
  constants << "#undef offsetof\n#define offsetof __builtin_offsetof\n";
  if (read.find("NULL").value().file.empty()) constants << "#define NULL ((void *)0)\n";
  for (const declaration* named : read.all()) {
    if (named->kind == declaration_kind::set_aside) {
      const bool is_expected = contains(named->reason, "the macro '") ||
                               contains(named->reason, "is static") ||
                               contains(named->reason, "intrinsic");
      if (!is_expected) MESSAGE(named->name, ": ", named->reason);
      counts.set_aside += is_expected ? 0 : 1;
    } else if (named->kind == declaration_kind::constant) {
      check_constant(*named, constants);
      ++counts.constants;
    } else if (named->kind == declaration_kind::function) {
      ++counts.functions;
    } else if (named->type->is_complete()) {
      // A macro that renames a type must be checked while it is still defined.
      const bool is_renamed = named->kind != declaration_kind::tag &&
                              named->type->declared_name() != named->name &&
                              named->symbol != named->name;
      if (is_renamed) continue;
      check_type(*named, types);
      ++counts.types;
    }
  }
  const std::string program = source + "\n#pragma pack()\n#undef main\n" + prelude +
                              "int main(void) {\n" + constants.str() + types.str() +
                              "return mortise_failures != 0; }\n";
  const std::string binary = scratch_path("oracle" + program_ending);
  const finished_process built = run({compiler, "-w", "-std=gnu2x", write_file("oracle.c", program),
                                      "-o", binary, "-Wl,--unresolved-symbols=ignore-all"});
  CHECK_MESSAGE(built.status == 0, built.errors.substr(0, 1500));
  if (built.status == 0) {
    const finished_process verdict = run(emulated({binary}));
    CHECK_MESSAGE(verdict.status == 0, "the compiler differs on:\n",
                  verdict.output.substr(0, 1500));
  }
  return counts;
}
