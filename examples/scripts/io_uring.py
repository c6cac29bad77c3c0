"""Sends a no-op through io_uring. Most of liburing is inline functions."""

import sys

import ffi

ffi.header("liburing.h", "string.h", defines=["_GNU_SOURCE"])
uring = ffi.dlopen("uring")

ring = ffi.new("struct io_uring *")
status = uring.io_uring_queue_init(4, ring, 0)
if status < 0:
    print("this kernel does not allow io_uring:", ffi.string(uring.strerror(-status)).decode())
    sys.exit(0)

request = uring.io_uring_get_sqe(ring)
uring.io_uring_prep_nop(request)
uring.io_uring_sqe_set_data64(request, 42)
uring.io_uring_submit(ring)

completion = ffi.new("struct io_uring_cqe **")
assert uring.io_uring_wait_cqe(ring, completion) == 0
print("no-op", uring.io_uring_cqe_get_data64(completion[0]), "gave", completion[0].res)
uring.io_uring_cqe_seen(ring, completion[0])
uring.io_uring_queue_exit(ring)
