// A stub jumps through its *slot*, as an entry of a PLT does, so it needs no signature and works
// for a variadic function too. A slot starts by pointing to code that keeps the argument registers
// while it looks the function up. C++ cannot say this, so it is assembly.
//
// The file needs only the C library: not the header, Mortise, or the C++ library.
#include "src/cli/bind/stubs.h"

#include <algorithm>
#include <cctype>

#include <mortise/base/impl/failure.h>

#include "src/cdecl/header_source.h"
#include "src/cli/bind/literals.h"

namespace MORTISE_NAMESPACE::cli {
namespace {

using detail::concat;

// In these texts, TABLE stands for the table's name.
constexpr std::string_view queries =
    R"(/* Null if the library opens, and otherwise why it does not. */
const char *TABLE_error(void);
/* Whether the library opens, and has this symbol. */
int TABLE_has(const char *symbol);
)";

constexpr std::string_view lookup = R"(
struct TABLE_slot {
  void* code;
  const char* symbol;
};

static void* TABLE_library() {
  static void* opened;
  void* handle = __atomic_load_n(&opened, __ATOMIC_ACQUIRE);
  if (handle == nullptr) handle = dlopen(TABLE_soname, RTLD_NOW | RTLD_LOCAL);
  if (handle != nullptr) __atomic_store_n(&opened, handle, __ATOMIC_RELEASE);
  return handle;
}

const char* TABLE_error(void) { return TABLE_library() != nullptr ? nullptr : dlerror(); }

int TABLE_has(const char* symbol) {
  void* const library = TABLE_library();
  return library != nullptr && dlsym(library, symbol) != nullptr;
}

void* TABLE_look_up(TABLE_slot* slot);
__attribute__((used, visibility("hidden"))) void* TABLE_look_up(TABLE_slot* slot) {
  const int errno_before = errno;
  void* const library = TABLE_library();
  void* const code = library != nullptr ? dlsym(library, slot->symbol) : nullptr;
  if (code == nullptr) {
    fprintf(stderr, "cannot call %s: %s\n", slot->symbol, dlerror());
    abort();
  }
  __atomic_store_n(&slot->code, code, __ATOMIC_RELEASE);
  errno = errno_before;
  return code;
}
)";
constexpr std::string_view needed_by_lookup =
    " __errno_location abort dlerror dlopen dlsym fprintf ";

struct machine_text {
  std::string_view jump;  // through the slot .Lslot_\name, whose address it passes on
  std::string_view first_call;
};

constexpr machine_text for_x86_64{R"(  endbr64
  leaq .Lslot_\name(%rip), %r11
  jmpq *(%r11)
)",
                                  R"(  endbr64
  subq $184, %rsp
  .cfi_adjust_cfa_offset 184
  .set .Lplace, 128
  .irp register, rdi, rsi, rdx, rcx, r8, r9, rax
  movq %\register, .Lplace(%rsp)
  .set .Lplace, .Lplace + 8
  .endr
  .irp number, 0, 1, 2, 3, 4, 5, 6, 7
  movups %xmm\number, 16 * \number(%rsp)
  .endr
  movq %r11, %rdi
  call TABLE_look_up
  movq %rax, %r11
  .set .Lplace, 128
  .irp register, rdi, rsi, rdx, rcx, r8, r9, rax
  movq .Lplace(%rsp), %\register
  .set .Lplace, .Lplace + 8
  .endr
  .irp number, 0, 1, 2, 3, 4, 5, 6, 7
  movups 16 * \number(%rsp), %xmm\number
  .endr
  addq $184, %rsp
  .cfi_adjust_cfa_offset -184
  jmpq *%r11
)"};

constexpr machine_text for_aarch64{R"(  hint 34
  adrp x16, .Lslot_\name
  add x16, x16, :lo12:.Lslot_\name
  ldar x17, [x16]
  br x17
)",
                                   R"(  hint 34
  stp x29, x30, [sp, -224]!
  .cfi_adjust_cfa_offset 224
  .cfi_rel_offset x29, 0
  .cfi_rel_offset x30, 8
  mov x29, sp
  .irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8
  str x\number, [sp, 16 + 8 * \number]
  .endr
  .irp number, 0, 1, 2, 3, 4, 5, 6, 7
  str q\number, [sp, 96 + 16 * \number]
  .endr
  mov x0, x16
  bl TABLE_look_up
  mov x17, x0
  .irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8
  ldr x\number, [sp, 16 + 8 * \number]
  .endr
  .irp number, 0, 1, 2, 3, 4, 5, 6, 7
  ldr q\number, [sp, 96 + 16 * \number]
  .endr
  ldp x29, x30, [sp], 224
  .cfi_adjust_cfa_offset -224
  .cfi_restore x29
  .cfi_restore x30
  br x17
)"};

// The stubs are weak, so that two files may have the same one, and hidden, so that the library's
// own calls never come to them.
std::string assembly_start(const machine_text& machine) {
  return concat(R"(  .pushsection .text.TABLE_stubs, "ax", %progbits
  .balign 16
TABLE_first_call:
  .cfi_startproc
)",
                machine.first_call, R"(  .cfi_endproc

  .macro TABLE_stub name
  .weak \name
  .hidden \name
  .type \name, %function
  .balign 16
\name:
)",
                machine.jump, R"(  .size \name, . - \name
  .pushsection .rodata.TABLE_symbols, "a", %progbits
.Lsymbol_\name: .asciz "\name"
  .popsection
  .pushsection .data.TABLE_slots, "aw", %progbits
  .balign 8
.Lslot_\name: .quad TABLE_first_call, .Lsymbol_\name
  .popsection
  .endm

)");
}

std::string with_table(std::string text, const std::string& table_name) {
  constexpr std::string_view mark = "TABLE";
  for (std::size_t at = 0; (at = text.find(mark, at)) != std::string::npos; at += table_name.size())
    text.replace(at, mark.size(), table_name);
  return text;
}

// The first call keeps only the low 16 bytes of each vector register.
bool has_wide_vector(const ctype& type) {
  if (type.kind() == type_kind::vector) return type.size() > 16;
  return type.kind() == type_kind::array
             ? has_wide_vector(type.element())
             : std::ranges::any_of(type.members(), [](const field_info& each) {
                 return has_wide_vector(*each.type);
               });
}

bool can_forward(const declaration& function) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_';
  };
  return detail::static_definition_in(function) == nullptr &&
         function.type->convention() == calling_convention::of_target &&
         std::ranges::all_of(function.symbol, is_plain) &&
         !detail::is_among(needed_by_lookup, function.symbol) &&
         std::ranges::none_of(function.type->parameters(),
                              [](const ctype* each) { return has_wide_vector(*each); });
}

}  // namespace

stub_file::stub_file(detail::scope& names, const header_survey& survey, const selection& chosen)
    : machine_{survey.machine()} {
  if (machine_ != target::x86_64_linux_gnu && machine_ != target::aarch64_linux_gnu)
    throw exception{
        detail::fail(errc::unsupported, "--stubs is only for Linux on x86-64 and AArch64")};
  for (const declaration* const next : names.all()) {
    const declaration* const original = static_cast<const detail::entry*>(next)->original;
    const declaration& function = original != nullptr ? *original : *next;
    if (next->kind != declaration_kind::function || !survey.is_own(function.file) ||
        chosen.is_skipped(next->name) || chosen.is_skipped(function.name) || !can_forward(*next))
      continue;
    if (names.intern(function.name).is_weak) {
      throw exception{detail::fail(
          errc::unsupported, "'", function.name,
          "' is declared weak, and a stub would make it look present in any library; give --skip ",
          function.name, ", which makes it look absent, or bind without --stubs")};
    }
    symbols_.insert(next->symbol);
  }
}

std::string stub_file::declarations_for(const std::string& table_name) {
  return concat("#ifdef __cplusplus\nextern \"C\" {\n#endif\n",
                with_table(std::string{queries}, table_name), "#ifdef __cplusplus\n}\n#endif\n");
}

std::string stub_file::write(const std::string& table_name, const std::string& soname) const {
  const bool is_x86_64 = machine_ == target::x86_64_linux_gnu;
  std::string assembly =
      with_table(assembly_start(is_x86_64 ? for_x86_64 : for_aarch64), table_name);
  for (const std::string_view symbol : symbols_)
    assembly += concat("  ", table_name, "_stub ", symbol, '\n');
  // Only GCC must be told to go back to the syntax of -masm, which it takes only in a function.
  return concat(
      "// Written by `mortise bind`; do not edit. Link this in place of the library.\n"
      "#include <dlfcn.h>\n#include <errno.h>\n#include <stdio.h>\n#include <stdlib.h>\n\n"
      "static const char ",
      table_name, "_soname[] = ", string_literal(soname), ";\n\nextern \"C\" {\n",
      with_table(concat(queries, lookup), table_name), "}\n\n",
      is_x86_64 ? concat("#ifndef __clang__\n__attribute__((used)) static void ", table_name,
                         "_assemble() {\n#endif\n")
                : "",
      "asm(R\"(\n", is_x86_64 ? "  .att_syntax\n" : "", assembly, "  .popsection\n)\");\n",
      is_x86_64 ? "#ifndef __clang__\nasm volatile(\"{|.intel_syntax noprefix}\" : : : "
                  "\"memory\");\n}\n#endif\n"
                : "");
}

}  // namespace MORTISE_NAMESPACE::cli
