// gcc.exe for Wine, which has no C compiler of its own: runs the build machine's cross compiler.
#include <fcntl.h>
#include <io.h>
#include <windows.h>

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <string>
#include <vector>

namespace {

// Wine's drive Z: is the root of the build machine.
std::string without_drive(std::string word) {
  const std::size_t drive = word.find("Z:");
  if (drive == std::string::npos) return word;
  word.erase(drive, 2);
  for (char& letter : word) letter = letter == '\\' ? '/' : letter;
  return word;
}

}  // namespace

int main(int argc, char** argv) {
  const std::string stem = "/tmp/mortise-compiler-" + std::to_string(GetCurrentProcessId());
  _setmode(0, _O_BINARY);
  std::ofstream{stem + ".in", std::ios::binary} << std::cin.rdbuf();
  std::vector<std::string> words{"/bin/sh",
                                 "-c",
                                 R"(cd "$1"; shift; exec "$@" <"$0.in" >"$0.out" 2>"$0.err")",
                                 stem,
                                 without_drive(std::filesystem::current_path().string()),
                                 TEST_C_COMPILER};
  for (int index = 1; index < argc; ++index) {
    // The system's own DLLs are on drive C:.
    const bool is_on_other_drive = std::string_view{argv[index]}.starts_with("C:");
    const auto unix_name = reinterpret_cast<char* (*)(const wchar_t*)>(reinterpret_cast<void*>(
        GetProcAddress(GetModuleHandleW(L"kernel32.dll"), "wine_get_unix_file_name")));
    words.push_back(is_on_other_drive ? unix_name(std::filesystem::path{argv[index]}.c_str())
                                      : without_drive(argv[index]));
  }
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  const int status = reinterpret_cast<LONG (*)(char* const*, int)>(reinterpret_cast<void*>(
      GetProcAddress(GetModuleHandleW(L"ntdll.dll"), "__wine_unix_spawnvp")))(arguments.data(), 1);
  // As text, so the lines end as those of a compiler on Windows do.
  std::cout << std::ifstream{stem + ".out"}.rdbuf();
  std::cerr << std::ifstream{stem + ".err"}.rdbuf();
  for (const char* ending : {".in", ".out", ".err"}) std::remove((stem + ending).c_str());
  return status;
}
