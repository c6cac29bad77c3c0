"""Runs a function on threads that C starts. They take turns at the interpreter's lock."""

import ffi

ffi.header("pthread.h")
libc = ffi.dlopen("c")
start = ffi.wrap(libc.pthread_create, out=[0], errcheck="nonzero")
totals: dict[int, int] = {}


def work(argument: ffi.CData) -> None:
    limit = int(ffi.cast("intptr_t", argument))
    total = 0
    for number in range(limit):
        total += number
    totals[limit] = total


entry = ffi.callback(ffi.typeof(libc.pthread_create).args[2], work)
threads = [start(None, entry, ffi.cast("void *", limit))[1] for limit in (10, 1000, 1000000)]
for thread in threads:
    libc.pthread_join(thread, None)
print(sorted(totals.items()))
