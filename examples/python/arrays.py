"""numpy and C share memory in both directions, with no copy."""

import mortise
import numpy

ffi = mortise.FFI()
ffi.header("poll.h", "stdlib.h", "unistd.h", "zlib.h")
c, z = ffi.dlopen("c"), ffi.dlopen("z")


# An array passes for a pointer.
@ffi.callback("int(const void *, const void *)")
def descending(a: mortise.CData, b: mortise.CData) -> int:
    x, y = ffi.cast("const double *", a)[0], ffi.cast("const double *", b)[0]
    return int(x < y) - int(x > y)


samples = numpy.array([0.5, 2.5, -1.0])
c.qsort(samples, len(samples), samples.itemsize, descending)
print(samples.tolist(), hex(z.crc32(0, numpy.frombuffer(b"123456789", numpy.uint8), 9)))

# Its items must be those that C wants.
ends = numpy.zeros(2, numpy.intc)
c.pipe(ends)
try:
    c.pipe(numpy.zeros(2))
except TypeError as refusal:
    print("refused:", "format 'd'" in str(refusal))

# C's structs are a structured array.
with ffi.new("struct pollfd[2]") as watched:
    table = numpy.asarray(watched)
    table["fd"], table["events"] = ends, [c.POLLIN, c.POLLOUT]
    print(c.poll(table, 2, 0), (table["revents"] == c.POLLOUT).tolist(), watched[1].fd == ends[1])
