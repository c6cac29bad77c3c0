#include "src/call/symbols.h"

#include <dlfcn.h>
#include <link.h>

#include <cstdint>
#include <span>

namespace mortise::detail {
namespace {

#if defined(__x86_64__)
constexpr unsigned address_relocation = R_X86_64_GLOB_DAT;
#elif defined(__aarch64__)
constexpr unsigned address_relocation = R_AARCH64_GLOB_DAT;
#elif defined(__powerpc64__)
constexpr unsigned address_relocation = R_PPC64_ADDR64;
#else
constexpr unsigned address_relocation = 2;  // R_RISCV_64 and R_LARCH_64
#endif

// Whether the loader has already added the base to such an address depends on the machine.
template <class T>
const T* table_at(const link_map& module, Elf64_Addr address) {
  return reinterpret_cast<const T*>(address < module.l_addr ? address + module.l_addr : address);
}

}  // namespace

segment_facts segment_at(const void* address) {
  struct query {
    std::uintptr_t address;
    segment_facts facts;
  } asked{reinterpret_cast<std::uintptr_t>(address), {}};
  const auto search_module = [](dl_phdr_info* module, std::size_t /*size*/, void* state) {
    auto& [wanted, facts] = *static_cast<query*>(state);
    bool is_sealed = false;
    for (const Elf64_Phdr& segment : std::span{module->dlpi_phdr, module->dlpi_phnum}) {
      if (wanted - module->dlpi_addr - segment.p_vaddr >= segment.p_memsz) continue;
      is_sealed |= segment.p_type == PT_GNU_RELRO;
      if (segment.p_type == PT_LOAD)
        facts = {true, (segment.p_flags & PF_W) != 0, (segment.p_flags & PF_X) != 0};
    }
    facts.is_writable &= !is_sealed;
    return facts.is_mapped ? 1 : 0;
  };
  dl_iterate_phdr(search_module, &asked);
  return asked.facts;
}

symbol_facts symbol_at(const void* address) {
  Dl_info nearest{};
  void* entry = nullptr;
  if (dladdr1(address, &nearest, &entry, RTLD_DL_SYMENT) == 0 || entry == nullptr ||
      nearest.dli_saddr != address) {
    return {};
  }
  const auto& symbol = *static_cast<const Elf64_Sym*>(entry);
  const unsigned kind = ELF64_ST_TYPE(symbol.st_info);
  return {kind == STT_OBJECT, kind == STT_FUNC, symbol.st_size};
}

void* variable_in_use(void* definition) {
  Dl_info nearest{};
  void* found = nullptr;
  if (dladdr1(definition, &nearest, &found, RTLD_DL_LINKMAP) == 0) return definition;
  const auto& module = *static_cast<const link_map*>(found);

  const Elf64_Sym* symbols = nullptr;
  const Elf64_Rela* relocations = nullptr;
  std::size_t count = 0;
  for (const Elf64_Dyn* entry = module.l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_SYMTAB) symbols = table_at<Elf64_Sym>(module, entry->d_un.d_ptr);
    if (entry->d_tag == DT_RELA) relocations = table_at<Elf64_Rela>(module, entry->d_un.d_ptr);
    if (entry->d_tag == DT_RELASZ) count = entry->d_un.d_val / sizeof(Elf64_Rela);
  }
  if (symbols == nullptr || relocations == nullptr) return definition;

  // By address, not by name: glibc's code calls `environ` `__environ`.
  for (const Elf64_Rela& relocation : std::span{relocations, count}) {
    if (ELF64_R_TYPE(relocation.r_info) != address_relocation || relocation.r_addend != 0) continue;
    const Elf64_Sym& symbol = symbols[ELF64_R_SYM(relocation.r_info)];
    if (symbol.st_shndx != SHN_UNDEF &&
        module.l_addr + symbol.st_value == reinterpret_cast<std::uintptr_t>(definition)) {
      return *reinterpret_cast<void* const*>(module.l_addr + relocation.r_offset);
    }
  }
  return definition;
}

}  // namespace mortise::detail
