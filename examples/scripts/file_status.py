"""Prints the kind, size and time of each file that is named."""

import sys

import ffi

ffi.header("sys/stat.h")
libc = ffi.dlopen("c")
stat = ffi.wrap(libc.stat, out=[1], errcheck="negative")
KINDS = {libc.S_IFREG: "file", libc.S_IFDIR: "folder"}

for path in sys.argv[1:]:
    try:
        _, found = stat(path)
    except OSError as problem:
        print(f"{path}: {problem.strerror}")
    else:
        kind = KINDS.get(found.st_mode & libc.S_IFMT, "special")
        print(f"{path}: {kind}, {found.st_size} bytes, changed at {found.st_mtime}")
