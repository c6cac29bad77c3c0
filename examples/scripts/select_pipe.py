"""Asks select() whether a pipe can be read. FD_ZERO, FD_SET and FD_ISSET are macros."""

import ffi

ffi.header("sys/select.h", "unistd.h")
c = ffi.dlopen("c")


def can_read(descriptor: int) -> bool:
    waited_for = ffi.new("fd_set *")
    c.FD_ZERO(waited_for)
    c.FD_SET(descriptor, waited_for)
    c.select(descriptor + 1, waited_for, None, None, ffi.new("struct timeval *"))
    return bool(c.FD_ISSET(descriptor, waited_for))


ends = ffi.new("int[2]")
assert c.pipe(ends) == 0
print(can_read(ends[0]))
c.write(ends[1], b"x", 1)
print(can_read(ends[0]))
