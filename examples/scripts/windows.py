"""On Windows: the time, the code pages through a callback, the last error, and a macro."""

import ffi

ffi.header("windows.h")
kernel32 = ffi.dlopen("kernel32")

now = ffi.new("FILETIME *")
kernel32.GetSystemTimeAsFileTime(now)
print((now.dwHighDateTime << 32 | now.dwLowDateTime) // 10_000_000, "seconds since 1601")

pages: list[str] = []


def collect(name: ffi.CData) -> bool:
    pages.append(ffi.string(name))
    return True


kernel32.EnumSystemCodePagesW(ffi.callback("CODEPAGE_ENUMPROCW", collect), kernel32.CP_INSTALLED)
print(len(pages), "code pages, among them", pages[0])

delete = ffi.wrap(kernel32.DeleteFileW, errcheck="last_error")
try:
    delete("no such file")
except OSError as failure:
    print(failure, ffi.getwinerror()[0] == kernel32.ERROR_FILE_NOT_FOUND)

print("MAKEWORD(1, 2) is", kernel32.MAKEWORD(1, 2))
