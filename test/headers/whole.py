import sys

import ffi

ffi.header("whole.h", "sys/stat.h")
lib = ffi.dlopen(sys.argv[1])
ring = ffi.new("struct ring *", {"head": 2, "tail": 9, "last_mark": 4})
assert lib.RING_PUSH(ring) is None
assert lib.ring_used(ring) == 8
assert ring.last_mark == ring.marks[1].high == 4
assert [lib.SQUARE(3), lib.SQUARE(0.5), lib.SQUARE(3)] == [9, 0.25, 9]
assert lib.KIND_OF(ffi.cast("long", 1)) == 2
assert ffi.string(lib.SKIP("ab")) == b"b"
for total in (1, 2):
    lib.ring_total = total
    assert total == lib.TOTAL_NOW
assert ffi.new("options *", lib.OPTIONS_INIT).retries == 7
assert ffi.new("options[]", [lib.PATIENT, lib.OPTIONS_INIT])[1].version == 2
lib.set_fault(6)
assert lib.last_fault == lib.FAULT == 6
for wrong in (lambda: lib.SQUARE("text"), lambda: ffi.new("options *", {"hook": lib.SQUARE})):
    try:
        wrong()
        raise AssertionError("accepted")
    except TypeError:
        pass
print("end")
