// Running other programs, and the folder of caches, on Windows. See <mortise/base/impl/system.h>.
#include <mortise/base/impl/system.h>

#ifdef MORTISE_DETAIL_WINDOWS

#include <algorithm>
#include <filesystem>

#include <mortise/base/impl/failure.h>
#include <mortise/base/impl/paths.h>
#include <mortise/base/system/windows.h>

// This needs <windows.h> first.
#include <shellapi.h>

namespace MORTISE_NAMESPACE::detail::os {
namespace {

using owned_handle = std::unique_ptr<void, decltype(&CloseHandle)>;

error last_failure() { return fail(errc::load_failed, describe_last_error(GetLastError())); }

// A file that a child may inherit, and that is deleted when it is closed.
result<owned_handle> create_unnamed_file() {
  wchar_t path[MAX_PATH];
  const std::wstring folder =
      filled_path([](wchar_t* buffer, DWORD size) { return GetTempPathW(size, buffer); });
  if (GetTempFileNameW(folder.c_str(), L"mor", 0, path) == 0) return last_failure();
  SECURITY_ATTRIBUTES inherited{sizeof inherited, nullptr, TRUE};
  const HANDLE file = CreateFileW(path, GENERIC_READ | GENERIC_WRITE, 0, &inherited, CREATE_ALWAYS,
                                  FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE, nullptr);
  if (file == INVALID_HANDLE_VALUE) return last_failure();
  return owned_handle{file, &CloseHandle};
}

std::size_t size_of(const owned_handle& file) {
  LARGE_INTEGER size{};
  GetFileSizeEx(file.get(), &size);
  return static_cast<std::size_t>(size.QuadPart);
}

// A compiler writes its lines as text, with a carriage return before each line feed.
std::string text_in(const owned_handle& file, std::size_t most) {
  std::string text(std::min(size_of(file), most), '\0');
  DWORD size = 0;
  SetFilePointer(file.get(), 0, nullptr, FILE_BEGIN);
  ReadFile(file.get(), text.data(), static_cast<DWORD>(text.size()), &size, nullptr);
  std::size_t kept = 0;
  for (std::size_t at = 0; at < size; ++at) {
    if (text[at] != '\r' || text[at + 1] != '\n') text[kept++] = text[at];
  }
  text.resize(kept);
  return text;
}

// Quotes each word so that the C runtime splits the line into the same words.
std::string command_line_of(const std::vector<std::string>& words) {
  std::string line;
  for (const std::string& word : words) {
    line += line.empty() ? "\"" : " \"";
    std::size_t backslashes = 0;  // Only those before a quote are escapes.
    for (const char letter : word) {
      if (letter == '"') line.append(backslashes + 1, '\\');
      backslashes = letter == '\\' ? backslashes + 1 : 0;
      line += letter;
    }
    line.append(backslashes, '\\') += '"';
  }
  return line;
}

// CreateProcess() itself would look in the current folder, and would give a batch file to cmd.exe,
// which reads the arguments as commands.
result<std::wstring> find_program(const std::string& name) {
  const std::wstring folders = to_wide(environment_variable("PATH").value_or(";")).value_or(L";");
  const bool has_ending = name.ends_with(".exe") || name.ends_with(".EXE");
  const std::wstring file = to_wide(has_ending ? name : name + ".exe").value_or(L"");
  const bool has_folder = name.find_first_of("/\\") != std::string::npos;
  std::wstring found = filled_path([&](wchar_t* buffer, DWORD size) {
    return has_folder ? GetFullPathNameW(file.c_str(), size, buffer, nullptr)
                      : SearchPathW(folders.c_str(), file.c_str(), nullptr, size, buffer, nullptr);
  });
  if (found.empty()) return fail(errc::load_failed, "there is no ", from_wide(file), " on PATH");
  return found;
}

std::wstring environment_block(bool wants_english) {
  std::wstring block = wants_english ? std::wstring{L"LC_ALL=C\0", 9} : L"";
  wchar_t* const all = GetEnvironmentStringsW();
  for (std::wstring_view next = all; !next.empty(); next = next.data() + next.size() + 1) {
    if (!wants_english || !next.starts_with(L"LC_ALL=")) block.append(next) += L'\0';
  }
  FreeEnvironmentStringsW(all);
  return block + L'\0';
}

// The child inherits the three streams, and none of the program's other handles.
result<owned_handle> start(const program_request& request, HANDLE (&streams)[3]) {
  MORTISE_TRY_LET(program, find_program(request.words.front()));
  std::optional<std::wstring> line = to_wide(command_line_of(request.words));
  const std::optional<std::wstring> directory = to_wide(request.directory);
  if (!line || !directory) return fail(errc::load_failed, "an argument is not valid UTF-8");
  SIZE_T size = 0;
  InitializeProcThreadAttributeList(nullptr, 1, 0, &size);
  std::vector<std::max_align_t> room(size / sizeof(std::max_align_t) + 1);
  STARTUPINFOEXW startup{};
  startup.StartupInfo.cb = sizeof startup;
  startup.StartupInfo.dwFlags = STARTF_USESTDHANDLES;
  startup.StartupInfo.hStdInput = streams[0];
  startup.StartupInfo.hStdOutput = streams[1];
  startup.StartupInfo.hStdError = streams[2];
  startup.lpAttributeList = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(room.data());
  if (!InitializeProcThreadAttributeList(startup.lpAttributeList, 1, 0, &size))
    return last_failure();
  const std::unique_ptr<_PROC_THREAD_ATTRIBUTE_LIST, decltype(&DeleteProcThreadAttributeList)>
      attributes{startup.lpAttributeList, &DeleteProcThreadAttributeList};
  // Without a console of our own, the child would open a window.
  const DWORD flags = EXTENDED_STARTUPINFO_PRESENT | CREATE_UNICODE_ENVIRONMENT |
                      (GetConsoleWindow() == nullptr ? CREATE_NO_WINDOW : 0);
  std::wstring environment = environment_block(request.wants_english);
  PROCESS_INFORMATION child{};
  if (!UpdateProcThreadAttribute(attributes.get(), 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, streams,
                                 sizeof streams, nullptr, nullptr) ||
      !CreateProcessW(program.c_str(), line->data(), nullptr, nullptr, TRUE, flags,
                      environment.data(), directory->empty() ? nullptr : directory->c_str(),
                      &startup.StartupInfo, &child))
    return last_failure();
  CloseHandle(child.hThread);
  return owned_handle{child.hProcess, &CloseHandle};
}

}  // namespace

std::optional<std::string> environment_variable(const char* name) {
  const std::wstring value = filled_path([name](wchar_t* buffer, DWORD size) {
    return GetEnvironmentVariableW(to_wide(name)->c_str(), buffer, size);
  });
  return value.empty() ? std::nullopt : std::optional{from_wide(value)};
}

result<std::vector<std::string>> split_words(const std::string& line) {
  // The first word has rules of its own, so a word is put before the line.
  int count = 0;
  wchar_t** const split = CommandLineToArgvW(to_wide("_ " + line).value_or(L"_").c_str(), &count);
  if (split == nullptr) return last_failure();
  std::vector<std::string> words;
  for (int index = 1; index < count; ++index) words.push_back(from_wide(split[index]));
  LocalFree(split);
  return words;
}

result<program_output> run_program(const program_request& request) {
  // The streams are files, so nothing can deadlock.
  MORTISE_TRY_LET(input, create_unnamed_file());
  MORTISE_TRY_LET(output, create_unnamed_file());
  MORTISE_TRY_LET(complaints, create_unnamed_file());
  DWORD written = 0;
  if (!WriteFile(input.get(), request.input.data(), static_cast<DWORD>(request.input.size()),
                 &written, nullptr))
    return last_failure();
  SetFilePointer(input.get(), 0, nullptr, FILE_BEGIN);
  HANDLE streams[] = {input.get(), output.get(), complaints.get()};
  MORTISE_TRY_LET(child, start(request, streams));

  constexpr DWORD milliseconds_between_checks = 50;
  const auto is_too_long = [&] { return size_of(output) > request.max_output; };
  while (WaitForSingleObject(child.get(), milliseconds_between_checks) == WAIT_TIMEOUT) {
    if (is_too_long()) TerminateProcess(child.get(), 1);
  }
  if (is_too_long()) return fail(errc::limit_exceeded, "too much output");
  DWORD status = 0;
  if (!GetExitCodeProcess(child.get(), &status)) return last_failure();
  return program_output{text_in(output, request.max_output),
                        text_in(complaints, request.max_output), status == 0};
}

// Only its user, the administrators and the system can write to that folder.
result<std::string> private_cache_folder(const std::string& name) {
  const std::filesystem::path home = to_path(environment_variable("LOCALAPPDATA").value_or(""));
  if (!home.is_absolute()) return fail(errc::load_failed, "LOCALAPPDATA does not name a folder");
  const std::filesystem::path folder = home / to_path(name);
  std::error_code failure;
  std::filesystem::create_directories(folder, failure);
  if (failure) return fail(errc::load_failed, text_of(folder), ": ", failure.message());
  return text_of(folder);
}

}  // namespace MORTISE_NAMESPACE::detail::os

#endif
