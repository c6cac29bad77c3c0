"""qsort(), with a comparator of ours."""

import ffi

ffi.header("stdlib.h")
libc = ffi.dlopen("c")


def compare(a: ffi.CData, b: ffi.CData) -> int:
    x, y = ffi.cast("const int *", a)[0], ffi.cast("const int *", b)[0]
    return int(x > y) - int(x < y)


numbers = ffi.new("int[]", [5, -2, 9, 1, 7, 3])
comparator = ffi.callback(ffi.typeof(libc.qsort).args[3], compare)
libc.qsort(numbers, len(numbers), ffi.sizeof("int"), comparator)
print(list(numbers))
