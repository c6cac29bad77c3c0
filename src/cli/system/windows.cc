#include "src/cli/terminal.h"

#include <mortise/base/platform.h>

#ifdef MORTISE_DETAIL_WINDOWS

#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include <mortise/base/system/windows.h>

// This needs <windows.h> first.
#include <shellapi.h>

namespace MORTISE_NAMESPACE::cli {
namespace {

void (*interrupt_handler)(bool) = nullptr;

BOOL WINAPI on_console_event(DWORD event) {
  if (event == CTRL_C_EVENT) interrupt_handler(false);
  return event == CTRL_C_EVENT;
}

}  // namespace

// main() has the arguments in the system's code page, which may lack their characters.
std::span<char*> start_terminal(int count, char** /*words*/) {
  static std::vector<std::string> texts;
  static std::vector<char*> words;
  wchar_t** const wide = CommandLineToArgvW(GetCommandLineW(), &count);
  for (int index = 0; index < count; ++index) texts.push_back(detail::os::from_wide(wide[index]));
  LocalFree(wide);
  for (std::string& text : texts) words.push_back(text.data());
  words.push_back(nullptr);
  // The console's setting would outlast this process.
  static const UINT code_page = GetConsoleOutputCP();
  SetConsoleOutputCP(CP_UTF8);
  std::atexit([] { std::fflush(nullptr), SetConsoleOutputCP(code_page); });
  return {words.data(), texts.size()};
}

// _isatty() is also true of the null device.
bool is_input_a_terminal() {
  DWORD mode = 0;
  return GetConsoleMode(GetStdHandle(STD_INPUT_HANDLE), &mode) != 0;
}

void handle_interrupts(void (*handler)(bool)) {
  interrupt_handler = handler;
  SetConsoleCtrlHandler(&on_console_event, TRUE);
}

void end_by_interrupt(std::string_view message) {
  std::fwrite(message.data(), 1, message.size(), stderr);
  std::fflush(nullptr);
  ExitProcess(CONTROL_C_EXIT);
}

}  // namespace MORTISE_NAMESPACE::cli

#endif
