"""Python's collector sees pins and callbacks."""

import gc
import sys
import weakref

import pytest


class Owner:
    def handle(self, number):
        return number + 1


def by_callback(ffi, owner):
    owner.callback = ffi.callback("int(int)", owner.handle)


def by_handle(ffi, owner):
    owner.handle = ffi.new_handle(owner)


def by_field(ffi, owner):
    owner.node = ffi.new("struct node *", {"handler": ffi.callback("int(int)", owner.handle)})


def by_shared_callback(ffi, owner):
    by_callback(ffi, owner)
    owner.node = ffi.new("struct node *", {"handler": owner.callback})
    owner.view = owner.node[0]


def by_ring(ffi, owner):
    owner.node, other = ffi.new("struct node *"), ffi.new("struct node *")
    other.data = ffi.new_handle(owner)
    owner.node.next, other.next = other, owner.node


def by_long_chain(ffi, owner):
    owner.node = ffi.new("struct node *", {"data": ffi.new_handle(owner)})
    for _ in range(50_000):
        owner.node = ffi.new("struct node *", [owner.node])


def by_destructor(ffi, owner):
    owner.memory = ffi.gc(ffi.new("int *"), lambda _: owner)


def by_memoryview(ffi, owner):
    by_destructor(ffi, owner)
    owner.view = memoryview(ffi.buffer(owner.memory))


def by_default(ffi, owner):
    owner.free = ffi.wrap(ffi.dlopen("c").free, defaults={0: ffi.new_handle(owner)})


@pytest.mark.parametrize(
    "close_cycle",
    [
        by_callback,
        by_handle,
        by_field,
        by_shared_callback,
        by_ring,
        by_long_chain,
        by_destructor,
        by_memoryview,
        by_default,
    ],
)
def test_a_cycle_through_c_data_is_freed(ffi, close_cycle):
    owner = Owner()
    close_cycle(ffi, owner)
    alive = weakref.ref(owner)
    gc.collect()
    assert vars(alive())
    del owner
    gc.collect()
    assert alive() is None


def test_a_cycle_that_c_data_still_reaches_is_kept(ffi, lib):
    owner = Owner()
    by_shared_callback(ffi, owner)
    outside = ffi.new("struct node *", [owner.node])
    alive = weakref.ref(owner)
    del owner
    gc.collect()
    assert lib.apply(outside.next.handler, 1) == alive().callback(1) == 2
    outside.next = None
    gc.collect()
    assert alive() is None


def test_a_finaliser_may_rescue_a_shared_callback(ffi, lib):
    outside = ffi.new("struct node *")

    class Rescuer(Owner):
        def __del__(self):
            outside.handler = self.node.handler

    by_shared_callback(ffi, Rescuer())
    gc.collect()
    gc.collect()
    assert lib.apply(outside.handler, 4) == 5


def test_a_destructor_in_a_cycle_runs_once_on_whole_objects(ffi):
    seen = []

    def make():
        owner = Owner()
        owner.name = "whole"
        owner.memory = ffi.gc(ffi.new("int *", 7), lambda p: seen.append((owner.name, p[0])))
        owner.alias = ffi.cast("char *", owner.memory)

    make()
    gc.collect()
    gc.collect()
    assert seen == [("whole", 7)]


def test_a_destructor_leaves_a_passing_exception_alone(ffi):
    seen = []
    with pytest.raises(ZeroDivisionError):
        [ffi.gc(ffi.new("int *"), seen.append), 1 // len(seen)]
    assert len(seen) == 1


def test_no_operation_leaks(ffi, lib, c):
    def work():
        node = ffi.new("struct node *", {"handler": ffi.callback("int(int)", lambda n: n * 1000)})
        node.data = bytearray(8)
        ffi.string(c.strchr("text" * 2, node.handler(0)))
        ffi.buffer(node)[0:1] = b"\0"
        ffi.typeof(ffi.new("int[]", 3)).item, dir(node), memoryview(node[0]), repr(node)
        ffi.wrap(c.strtol, out=[1])("1", 10)
        with pytest.raises(ZeroDivisionError):
            lib.apply(ffi.callback("int(int)", lambda n: 1 // n), 0)

    def blocks_after(count):
        for _ in range(count):
            work()
        gc.collect()
        return sys.getallocatedblocks()

    before = blocks_after(500)
    assert blocks_after(3000) - before < 1000


def test_shared_data_does_not_keep_a_programs_globals_at_exit(python, start, tmp_path):
    program = f"""{start}
file = open({str(tmp_path / "out")!r}, "w")
file.write("data")
callback = ffi.callback("int(int)", lambda number: number)
node = ffi.new("struct node *", {{"handler": callback}})
memory = ffi.gc(ffi.new("int *"), lambda _: print("freed"))
alias = ffi.cast("char *", memory)
"""
    assert python("-c", program) == "freed\n"
    assert (tmp_path / "out").read_text() == "data"
