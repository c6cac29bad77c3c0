// DLLs and their exports. See impl/system.h.
//
// A name with no folder is searched for as ctypes does it: beside the program, in the folders given
// to AddDllDirectory(), and in System32; never in the current folder or on PATH. A DLL that is
// opened by its path may also have its dependencies beside it.
#pragma once

#include <mortise/base/impl/system.h>

#ifdef MORTISE_DETAIL_WINDOWS

#include <algorithm>
#include <charconv>
#include <cstdlib>

#include <mortise/base/impl/failure.h>
#include <mortise/base/system/windows.h>

// This needs <windows.h> first.
#include <tlhelp32.h>

namespace MORTISE_NAMESPACE::detail::os {
namespace {

// The C runtime that Mortise is linked to, whose errno the checked calls see.
HMODULE c_runtime() { return module_containing(reinterpret_cast<void*>(&_errno)); }

bool equals_in_any_case(std::string_view a, std::string_view b) {
  return CompareStringOrdinal(to_wide(a).value_or(L"").c_str(), -1,
                              to_wide(b).value_or(L"").c_str(), -1, TRUE) == CSTR_EQUAL;
}

bool is_path(std::string_view name) { return name.find_first_of("/\\:") != std::string_view::npos; }

std::vector<std::string> files_named_by(std::string_view name) {
  const std::string_view ending = name.substr(std::min(name.rfind('.'), name.size()));
  const auto is_ending = [ending](const char* known) { return equals_in_any_case(ending, known); };
  if (is_path(name) ||
      std::ranges::any_of(
          std::initializer_list<const char*>{".dll", ".drv", ".exe", ".ocx", ".pyd"}, is_ending))
    return {std::string{name}};
  return {concat(name, ".dll"), concat("lib", name, ".dll")};
}

// errc::not_found means that another file may be tried.
result<module_handle> load(const std::string& file) {
  std::optional<std::wstring> wide = to_wide(file);
  if (!wide) return fail(errc::load_failed, "the name is not valid UTF-8");
  DWORD flags = LOAD_LIBRARY_SEARCH_DEFAULT_DIRS;
  if (is_path(file)) {
    flags |= LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR;
    wide = filled_path([&](wchar_t* buffer, DWORD size) {
      return GetFullPathNameW(wide->c_str(), size, buffer, nullptr);
    });
  }
  // A damaged file would otherwise open a dialog.
  DWORD mode = 0;
  SetThreadErrorMode(SEM_FAILCRITICALERRORS | SEM_NOOPENFILEERRORBOX, &mode);
  module_handle module{LoadLibraryExW(wide->c_str(), nullptr, flags)};
  const DWORD cause = GetLastError();
  SetThreadErrorMode(mode, nullptr);
  if (module) return module;
  if (cause == ERROR_BAD_EXE_FORMAT)
    return fail(errc::load_failed,
                "this is no DLL for this machine, or a DLL that it needs is not");
  if (cause != ERROR_MOD_NOT_FOUND) return fail(errc::load_failed, describe_last_error(cause));
  // The loader gives one error for a missing DLL and for a missing dependency.
  if (!is_path(file)) {
    return fail(errc::not_found,
                "it, or a DLL that it needs, is not beside the program, in a folder given to "
                "AddDllDirectory(), or in System32; the current folder and PATH are not searched");
  }
  return fail(errc::load_failed, GetFileAttributesW(wide->c_str()) != INVALID_FILE_ATTRIBUTES
                                     ? "a DLL that it needs was not found"
                                     : "no such file");
}

// "#12" stands for the export with that ordinal.
void* export_of(HMODULE module, const std::string& name) {
  const char* wanted = name.c_str();
  const char* const end = wanted + name.size();
  if (WORD ordinal = 0;
      name.starts_with('#') && std::from_chars(wanted + 1, end, ordinal).ptr == end)
    wanted = MAKEINTRESOURCEA(ordinal);
  return reinterpret_cast<void*>(GetProcAddress(module, wanted));
}

// The C runtime comes before other DLLs, since ntdll.dll has lesser functions of the same names.
void* export_of_any_module(const std::string& name) {
  void* found = export_of(GetModuleHandleW(nullptr), name);
  if (found != nullptr || name.starts_with('#')) return found;
  found = export_of(c_runtime(), name);
  if (found != nullptr) return found;
  const HANDLE modules = CreateToolhelp32Snapshot(TH32CS_SNAPMODULE, 0);
  MODULEENTRY32W next{};
  next.dwSize = sizeof next;
  for (BOOL has_next = Module32FirstW(modules, &next); has_next && found == nullptr;
       has_next = Module32NextW(modules, &next)) {
    if (const module_handle held = reopen(next.hModule)) found = export_of(next.hModule, name);
  }
  CloseHandle(modules);
  return found;
}

}  // namespace

void module_closer::operator()(void* module) const noexcept {
  FreeLibrary(static_cast<HMODULE>(module));
}

// Each import of a DLL names the DLL that it is for, so every binding is deep.
result<std::vector<module_handle>> open_modules(std::string_view name, bool /*binds_deeply*/) {
  std::vector<module_handle> modules;
  if (name == "c" || name == "m") {
    modules.push_back(reopen(c_runtime()));
    return modules;
  }
  std::string tried;
  for (const std::string& file : files_named_by(name)) {
    result<module_handle> loaded = load(file);
    if (loaded) {
      modules.push_back(*std::move(loaded));
      return modules;
    }
    tried += concat("\n  ", file, ": ", loaded.error().message());
    if (loaded.error().code() != errc::not_found) break;
  }
  return fail(errc::load_failed, tried);
}

result<module_handle> open_wrapper(const std::string& path) { return load(path); }

result<module_handle> open_running_program() { return reopen(GetModuleHandleW(nullptr)); }

// Every loaded DLL is global: the running program's symbols include its exports.
module_handle reopen(void* module, reopen_as how) {
  HMODULE opened = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS |
                         (how == reopen_as::permanent ? GET_MODULE_HANDLE_EX_FLAG_PIN : 0),
                     static_cast<const wchar_t*>(module), &opened);
  return module_handle{opened};
}

bool is_running_program(void* module) { return module == GetModuleHandleW(nullptr); }

std::string path_of(void* module) {
  return from_wide(filled_path([module](wchar_t* buffer, DWORD size) {
    return GetModuleFileNameW(static_cast<HMODULE>(module), buffer, size);
  }));
}

bool has_soname(void* module, std::string_view soname) {
  const std::string path = path_of(module);
  return equals_in_any_case(path.substr(path.find_last_of("/\\") + 1), soname);
}

bool is_loaded(const char* soname) {
  return GetModuleHandleW(to_wide(soname).value_or(L"").c_str()) != nullptr;
}

std::optional<void*> find_symbol(void* module, const symbol_name& name) {
  void* const address = is_running_program(module)
                            ? export_of_any_module(name.plain)
                            : export_of(static_cast<HMODULE>(module), name.plain);
  return address != nullptr ? std::optional{address} : std::nullopt;
}

void* global_symbol(const char* name) { return export_of(c_runtime(), name); }

bool is_c_library_function(const char* name, const void* address) {
  return global_symbol(name) == address;
}

bool returns_twice(const void* /*address*/) noexcept { return false; }

void* module_at(const void* address) { return module_containing(address); }

segment_facts segment_at(const void* address) {
  constexpr DWORD writable =
      PAGE_READWRITE | PAGE_WRITECOPY | PAGE_EXECUTE_READWRITE | PAGE_EXECUTE_WRITECOPY;
  constexpr DWORD executable =
      PAGE_EXECUTE | PAGE_EXECUTE_READ | PAGE_EXECUTE_READWRITE | PAGE_EXECUTE_WRITECOPY;
  MEMORY_BASIC_INFORMATION page{};
  VirtualQuery(address, &page, sizeof page);
  return {page.Type == MEM_IMAGE, (page.Protect & writable) != 0, (page.Protect & executable) != 0};
}

}  // namespace MORTISE_NAMESPACE::detail::os

#endif
