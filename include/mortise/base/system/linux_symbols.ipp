// Reads the symbol, version and relocation tables of loaded ELF modules.
#pragma once

#include <mortise/base/impl/system.h>

#ifdef MORTISE_DETAIL_LINUX

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>

#include <mortise/base/system/linux.h>

namespace MORTISE_NAMESPACE::detail::os {
namespace {

#if defined(__x86_64__)
constexpr unsigned address_relocation = R_X86_64_GLOB_DAT;
constexpr unsigned copy_relocation = R_X86_64_COPY;
#elif defined(__aarch64__)
constexpr unsigned address_relocation = R_AARCH64_GLOB_DAT;
constexpr unsigned copy_relocation = R_AARCH64_COPY;
#elif defined(__powerpc64__)
constexpr unsigned address_relocation = R_PPC64_ADDR64;
constexpr unsigned copy_relocation = R_PPC64_COPY;
#else
constexpr unsigned address_relocation = 2;  // R_RISCV_64 and R_LARCH_64
constexpr unsigned copy_relocation = 4;
#endif

constexpr Elf64_Versym hidden_version = 0x8000;

// A module's dynamic section.
class tables {
 public:
  explicit tables(const link_map& module) : module_{module} {}

  MORTISE_NOINLINE const Elf64_Dyn* entry(Elf64_Sxword tag) const {
    const Elf64_Dyn* next = module_.l_ld;
    while (next->d_tag != tag && next->d_tag != DT_NULL) ++next;
    return next->d_tag == tag ? next : nullptr;
  }
  Elf64_Xword number(Elf64_Sxword tag) const {
    const Elf64_Dyn* const found = entry(tag);
    return found != nullptr ? found->d_un.d_val : 0;
  }
  // On some machines the loader has already added the module's base to a table's address, and on
  // others it has not.
  template <class T>
  const T* table(Elf64_Sxword tag) const {
    const Elf64_Addr address = number(tag);
    return reinterpret_cast<const T*>(
        address != 0 && address < module_.l_addr ? address + module_.l_addr : address);
  }

  std::span<const Elf64_Rela> call_relocations() const {
    return {table<Elf64_Rela>(DT_JMPREL), number(DT_PLTRELSZ) / sizeof(Elf64_Rela)};
  }
  std::span<const Elf64_Rela> relocations() const {
    return {table<Elf64_Rela>(DT_RELA), number(DT_RELASZ) / sizeof(Elf64_Rela)};
  }
  const Elf64_Sym& symbol_of(const Elf64_Rela& relocation) const {
    return table<Elf64_Sym>(DT_SYMTAB)[ELF64_R_SYM(relocation.r_info)];
  }
  const char* name_of(const Elf64_Sym& symbol) const {
    return table<char>(DT_STRTAB) + symbol.st_name;
  }
  bool is_at(const Elf64_Sym& symbol, const void* address) const {
    return symbol.st_shndx != SHN_UNDEF &&
           module_.l_addr + symbol.st_value == reinterpret_cast<std::uintptr_t>(address);
  }

  // Only the hash table records how many symbols there are.
  std::span<const Elf64_Sym> symbols() const {
    const auto* const first = table<Elf64_Sym>(DT_SYMTAB);
    if (const auto* const old = table<std::uint32_t>(DT_HASH)) return {first, old[1]};
    const auto* const header = table<std::uint32_t>(DT_GNU_HASH);
    if (header == nullptr) return {};
    const std::span buckets{header + 4 + 2 * std::size_t{header[2]}, header[0]};
    std::uint32_t last = 0;
    for (const std::uint32_t start : buckets) last = std::max(last, start);
    if (last < header[1]) return {};
    while ((buckets.data()[buckets.size() + last - header[1]] & 1) == 0) ++last;
    return {first, last + 1};
  }

  bool has_version(std::size_t index, const symbol_name& name) const {
    const auto* const versions = table<Elf64_Versym>(DT_VERSYM);
    if (versions == nullptr) return true;
    if (!name.has_version) return (versions[index] & hidden_version) == 0;
    const char* next = table<char>(DT_VERDEF);
    for (std::size_t left = number(DT_VERDEFNUM); left != 0; --left) {
      const auto& defined = *reinterpret_cast<const Elf64_Verdef*>(next);
      const auto& own = *reinterpret_cast<const Elf64_Verdaux*>(next + defined.vd_aux);
      if (defined.vd_ndx == (versions[index] & ~hidden_version))
        return name.version == table<char>(DT_STRTAB) + own.vda_name;
      next += defined.vd_next;
    }
    return false;
  }

  // Returns null if the module defines no symbol with that name.
  const Elf64_Sym* definition_of(const symbol_name& name) const {
    const std::span<const Elf64_Sym> all = symbols();
    const char* const names = table<char>(DT_STRTAB);
    for (std::size_t index = 0; index < all.size(); ++index) {
      if (all[index].st_shndx != SHN_UNDEF &&
          std::strcmp(name.plain.c_str(), names + all[index].st_name) == 0 &&
          has_version(index, name))
        return &all[index];
    }
    return nullptr;
  }

 private:
  const link_map& module_;
};

// Returns the program's copy of a variable, or null. Used when the library's own code never refers
// to the variable, so that the library has no GOT entry to read.
MORTISE_COLD void* find_copy_in_program(const link_map& source, const symbol_name& name) {
  const tables own{source};
  const Elf64_Sym* const defined = own.definition_of(name);
  const result<module_handle> handle = open_running_program();
  if (!handle || defined == nullptr || ELF64_ST_VISIBILITY(defined->st_other) != STV_DEFAULT ||
      own.entry(DT_SYMBOLIC) != nullptr || (own.number(DT_FLAGS) & DF_SYMBOLIC) != 0)
    return nullptr;
  const link_map& program = map_of(handle->get());
  const tables program_tables{program};
  for (const Elf64_Rela& relocation : program_tables.relocations()) {
    if (ELF64_R_TYPE(relocation.r_info) != copy_relocation ||
        name.plain != program_tables.name_of(program_tables.symbol_of(relocation)))
      continue;
    // The program copies the first definition in load order. The modules up to and including the
    // defining one are never unloaded, so this walk is safe.
    const link_map* first = program.l_next;
    while (first != nullptr && first != &source && tables{*first}.definition_of(name) == nullptr)
      first = first->l_next;
    if (first == &source) return reinterpret_cast<void*>(program.l_addr + relocation.r_offset);
  }
  return nullptr;
}

}  // namespace

void* module_at(const void* address) {
  void* found = nullptr;
#ifdef MORTISE_DETAIL_GLIBC
  Dl_info nearest{};
  return dladdr1(address, &nearest, &found, RTLD_DL_LINKMAP) != 0 ? found : nullptr;
#else
  // musl never unloads a module, so its list can be walked. Each module has its own copy of a name.
  Dl_info nearest{};
  if (dladdr(address, &nearest) == 0) return nullptr;
  found = dlopen(nullptr, RTLD_LAZY);
  while (found != nullptr && map_of(found).l_name != nearest.dli_fname)
    found = map_of(found).l_next;
  return found;
#endif
}

MORTISE_COLD std::optional<void*> find_symbol(void* module, const symbol_name& name) {
  dlerror();
#ifdef MORTISE_DETAIL_GLIBC
  void* const address = name.has_version ? dlvsym(module, name.plain.c_str(), name.version.c_str())
                                         : dlsym(module, name.plain.c_str());
#else
  void* address = dlsym(module, name.plain.c_str());
#endif
  if (dlerror() != nullptr) return std::nullopt;
  const void* const provider = name.has_version ? module_at(address) : nullptr;
  if (provider == nullptr) return address;
  // If a module has no versions, the loader lets any version match.
  const tables own{map_of(provider)};
  if (own.entry(DT_VERSYM) == nullptr) return std::nullopt;
#ifndef MORTISE_DETAIL_GLIBC
  // musl's loader knows only the default version.
  const Elf64_Sym* const defined = own.definition_of(name);
  if (defined == nullptr) return std::nullopt;
  address = reinterpret_cast<void*>(map_of(provider).l_addr + defined->st_value);
#endif
  return address;
}

MORTISE_COLD bool has_soname(void* module, std::string_view soname) {
  const tables own{map_of(module)};
  const std::string_view name = own.entry(DT_SONAME) != nullptr
                                    ? own.table<char>(DT_STRTAB) + own.number(DT_SONAME)
                                    : map_of(module).l_name;
  // musl is one file, which answers to the names of all the parts of a C library.
  return name.substr(name.rfind('/') + 1) == soname ||
         (!has_glibc && dlopen(std::string{soname}.c_str(), RTLD_LAZY | RTLD_NOLOAD) == module);
}

MORTISE_COLD std::string_view run_path_in(const link_map& module) {
  const tables own{module};
  const Elf64_Sxword tag = own.entry(DT_RUNPATH) != nullptr ? DT_RUNPATH : DT_RPATH;
  return own.entry(tag) != nullptr ? own.table<char>(DT_STRTAB) + own.number(tag) : "";
}

MORTISE_COLD std::vector<symbol_reference> references_in(void* module) {
  const tables own{map_of(module)};
  std::vector<symbol_reference> found;
  for (const std::span<const Elf64_Rela> list : {own.relocations(), own.call_relocations()}) {
    for (const Elf64_Rela& relocation : list) {
      const Elf64_Sym& symbol = own.symbol_of(relocation);
      if (symbol.st_name == 0 || ELF64_ST_TYPE(symbol.st_info) == STT_TLS) continue;
      found.push_back(
          {own.name_of(symbol),
           reinterpret_cast<std::uintptr_t*>(map_of(module).l_addr + relocation.r_offset),
           static_cast<std::uintptr_t>(relocation.r_addend),
           symbol.st_shndx == SHN_UNDEF && ELF64_ST_BIND(symbol.st_info) != STB_WEAK});
    }
  }
  return found;
}

segment_facts segment_at(const void* address) {
  struct query {
    std::uintptr_t address;
    segment_facts facts;
  } asked{reinterpret_cast<std::uintptr_t>(address), {}};
  const auto search_module = [](dl_phdr_info* module, std::size_t /*size*/, void* state) {
    auto& [wanted, facts] = *static_cast<query*>(state);
    bool is_relro = false;
    for (const Elf64_Phdr& segment : std::span{module->dlpi_phdr, module->dlpi_phnum}) {
      if (segment.p_type == PT_TLS && module->dlpi_tls_data != nullptr &&
          wanted - reinterpret_cast<std::uintptr_t>(module->dlpi_tls_data) < segment.p_memsz)
        facts = {false, true, false, module->dlpi_phdr};
      if (wanted - module->dlpi_addr - segment.p_vaddr >= segment.p_memsz) continue;
      is_relro |= segment.p_type == PT_GNU_RELRO;
      if (segment.p_type == PT_LOAD)
        facts = {true, (segment.p_flags & PF_W) != 0, (segment.p_flags & PF_X) != 0};
    }
    facts.is_writable &= !is_relro;
    return facts.is_mapped ? 1 : 0;
  };
  // The C library does not reset dl_iterate_phdr's lock in a child process.
  const fork_delay delay;
  dl_iterate_phdr(search_module, &asked);
  return asked.facts;
}

symbol_facts symbol_at(const void* address, const symbol_name& name) {
  const auto* const module = static_cast<const link_map*>(module_at(address));
  if (module == nullptr) return {};
  const tables own{*module};
  const Elf64_Sym* found = own.definition_of(name);
  if (found == nullptr || !own.is_at(*found, address)) {
    const std::span<const Elf64_Sym> all = own.symbols();
    const auto other =
        std::ranges::find_if(all, [&](const Elf64_Sym& each) { return own.is_at(each, address); });
    if (other == all.end()) return {};
    found = &*other;
  }
  const unsigned kind = ELF64_ST_TYPE(found->st_info);
  return {kind == STT_OBJECT, kind == STT_FUNC, found->st_size};
}

MORTISE_COLD symbol_facts thread_local_symbol(const segment_facts& segment,
                                              const symbol_name& name) {
  const auto* const module = static_cast<const link_map*>(module_at(segment.thread_local_to));
  const Elf64_Sym* const found = module != nullptr ? tables{*module}.definition_of(name) : nullptr;
  return {true, false, found != nullptr ? found->st_size : 0};
}

MORTISE_COLD void* variable_in_use(void* definition, const symbol_name& name) {
  const auto* const module = static_cast<const link_map*>(module_at(definition));
  if (module == nullptr) return definition;
  const tables own{*module};
  // Matches by address, not by name: glibc's own code refers to `environ` as `__environ`.
  for (const Elf64_Rela& relocation : own.relocations()) {
    if (ELF64_R_TYPE(relocation.r_info) == address_relocation && relocation.r_addend == 0 &&
        own.is_at(own.symbol_of(relocation), definition))
      return *reinterpret_cast<void* const*>(module->l_addr + relocation.r_offset);
  }
  void* const copy = find_copy_in_program(*module, name);
  return copy != nullptr ? copy : definition;
}

}  // namespace MORTISE_NAMESPACE::detail::os

#endif
