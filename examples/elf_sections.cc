// Lists the sections of an ELF file, of 32 or 64 bits and of either byte order, with one piece of
// code: each header is read in the file's own form, and converted to the 64-bit struct.
#include <elf.h>
#include <mortise/data.h>
#include <mortise/types.h>

#include <cinttypes>
#include <cstdio>
#include <fstream>
#include <iterator>
#include <string>

MORTISE_STRUCT(Elf32_Ehdr, e_ident, e_shoff, e_shentsize, e_shnum, e_shstrndx);
MORTISE_STRUCT(Elf64_Ehdr, e_ident, e_shoff, e_shentsize, e_shnum, e_shstrndx);
MORTISE_STRUCT(Elf32_Shdr, sh_name, sh_offset, sh_size, sh_link);
MORTISE_STRUCT(Elf64_Shdr, sh_name, sh_offset, sh_size, sh_link);

namespace {

using mortise::cdata;
using mortise::type_of;

class elf_file {
 public:
  explicit elf_file(const char* path) {
    std::ifstream file{path, std::ios::binary};
    if (!file) throw std::runtime_error{"it cannot be opened"};
    contents_.assign(std::istreambuf_iterator{file}, {});
    if (!contents_.starts_with(ELFMAG)) throw std::runtime_error{"it is not an ELF file"};
  }

  template <class Narrow, class Wide>
  Wide read(std::size_t offset) const {
    mortise::type_ref stored =
        contents_.at(EI_CLASS) == ELFCLASS32 ? type_of<Narrow>() : type_of<Wide>();
    if (contents_.at(EI_DATA) == ELFDATA2MSB) stored = mortise::big_endian_of(stored).value();
    const cdata raw =
        cdata::from_buffer_copy(stored, std::as_bytes(std::span{from(offset)})).value();
    return mortise::from_bytes<Wide>(raw.convert_to(type_of<Wide>()).value().bytes()).value();
  }

  std::string_view from(std::size_t offset) const {
    if (offset > contents_.size()) throw std::runtime_error{"it is cut short"};
    return std::string_view{contents_}.substr(offset);
  }

 private:
  std::string contents_;
};

void list_sections(const elf_file& file) {
  const auto header = file.read<Elf32_Ehdr, Elf64_Ehdr>(0);
  if (header.e_shoff == 0) return;
  const auto section = [&](std::size_t index) {
    return file.read<Elf32_Shdr, Elf64_Shdr>(header.e_shoff + index * header.e_shentsize);
  };
  // Numbers that are too large for the file's header are in the first section's.
  const std::size_t count = header.e_shnum != 0 ? header.e_shnum : section(0).sh_size;
  const Elf64_Shdr names =
      section(header.e_shstrndx != SHN_XINDEX ? header.e_shstrndx : section(0).sh_link);
  for (std::size_t index = 1; index < count; ++index) {
    const Elf64_Shdr next = section(index);
    const std::string_view name = file.from(names.sh_offset + next.sh_name);
    std::printf("%s %06" PRIx64 " %06" PRIx64 "\n",
                std::string{name.substr(0, name.find('\0'))}.c_str(), next.sh_offset, next.sh_size);
  }
}

}  // namespace

int main(int argc, char** argv) {
  const char* const path = argv[argc > 1 ? 1 : 0];
  try {
    list_sections(elf_file{path});
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "%s: %s\n", path, failure.what());
    return 1;
  }
}
