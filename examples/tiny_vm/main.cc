// Usage: tiny [--stress] FILE
#include <cstdio>
#include <fstream>
#include <sstream>

#include "examples/tiny_vm/vm.h"

int main(int argc, char** argv) {
  const bool is_stressed = argc == 3 && std::string_view{argv[1]} == "--stress";
  std::ostringstream source;
  if (argc != (is_stressed ? 3 : 2) || !(source << std::ifstream{argv[argc - 1]}.rdbuf())) {
    std::fputs("usage: tiny [--stress] FILE, where the file can be read\n", stderr);
    return 2;
  }
  tiny::machine vm;
  tiny::define_ffi(vm);
  vm.collects_always = is_stressed;
  const tiny::result<tiny::handle> done = vm.main.run(source.str());
  if (!done) std::fprintf(stderr, "%s\n", done.error().message().c_str());
  return done ? 0 : 1;
}
