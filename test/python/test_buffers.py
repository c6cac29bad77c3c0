"""The buffer protocol, in both directions."""

import array
import gc
import io

import numpy
import pytest

SAMPLE = [
    ("tag", "S1"),
    ("count", "i4"),
    ("place", [("x", "f8"), ("y", "f8")]),
    ("history", "i2", 3),
]


def test_arrays_pass_for_pointers_without_a_copy(lib):
    assert lib.sum(numpy.arange(6.0).reshape(2, 3), 6) == 15
    assert lib.sum(array.array("d", [1, 2]), 2) == 3
    assert lib.sum(numpy.zeros(0), 0) == 0
    numbers = numpy.zeros(4, numpy.int64)
    lib.fill(numbers[1:], 3)
    assert numbers.tolist() == [0, 0, 1, 2]


@pytest.mark.parametrize(
    "wrong",
    [
        numpy.zeros(4, numpy.float32),
        numpy.zeros(4, numpy.int64),
        numpy.zeros(4, ">f8"),
        numpy.zeros(4, numpy.complex64),
        numpy.zeros(4, object),
        numpy.zeros(8)[::2],
        numpy.zeros((2, 2), order="F"),
        numpy.zeros(33, numpy.uint8)[1:].view(numpy.float64),
        bytearray(32),
    ],
    ids=range(9),
)
def test_memory_that_c_would_misread_is_refused(lib, wrong):
    with pytest.raises((TypeError, ValueError)):
        lib.sum(wrong, 4)


def test_c_cannot_write_to_a_read_only_array(lib, c):
    fixed = numpy.zeros(2, numpy.int64)
    fixed.flags.writeable = False
    with pytest.raises(TypeError, match="read-only"):
        lib.fill(fixed, 2)
    with pytest.raises(TypeError, match="objects"):
        c.memset(numpy.zeros(2, object), 0, 8)


def test_a_structured_array_passes_if_it_has_the_layout(lib):
    samples = numpy.zeros(2, numpy.dtype(SAMPLE, align=True))
    samples["count"] = [3, 4]
    assert lib.total_count(samples, 2) == 7
    assert lib.length_squared(numpy.array((3.0, 4.0), [("a", "f8"), ("b", "f8")])) == 25
    with pytest.raises(TypeError):
        lib.total_count(numpy.zeros(2, SAMPLE), 2)
    with pytest.raises(TypeError):
        lib.length_squared(numpy.zeros(1, [("y", "f8"), ("x", "f8")]))


def test_numpy_views_c_data(ffi, lib):
    samples = ffi.new("struct sample[2]", [{"count": 1}, {"place": [2, 3], "history": [4, 5, 6]}])
    table = numpy.asarray(samples)
    assert table.dtype.itemsize == numpy.dtype(SAMPLE, align=True).itemsize
    assert (table["place"]["y"].tolist(), table["history"][1].tolist()) == ([0, 3], [4, 5, 6])
    table["count"][1] = 8
    assert samples[1].count == 8
    del samples
    gc.collect()
    assert lib.total_count(table, 2) == 9
    assert numpy.asarray(ffi.new("float[2][3]")).shape == (2, 3)
    assert not numpy.asarray(ffi.new("const int[2]", [1, 2])).flags.writeable
    with pytest.raises(BufferError, match=r"p\[0:n\]"):
        memoryview(ffi.new("int *"))


def test_a_bytearray_cannot_move_while_c_can_reach_it(ffi, lib, c):
    memory = bytearray(b"\1abc\0")
    with pytest.raises(BufferError):
        lib.apply_with(ffi.callback("int(int)", lambda _: memory.clear()), memory)
    node = ffi.new("struct node *", {"data": memory})
    found = c.strchr(memory, ord("b"))
    with pytest.raises(BufferError):
        memory.clear()
    node.data = None
    assert ffi.string(found) == b"bc"
    del found
    gc.collect()
    with ffi.from_buffer(memory) as view:
        view[0] = b"!"
    assert memory.pop(0) == ord("!")


def test_releasing_a_memoryview_leaves_the_export(ffi):
    memory = bytearray(4)
    with memoryview(memory) as view:
        kept = ffi.from_buffer("int[]", view)
    with pytest.raises(BufferError):
        memory.clear()
    assert len(kept) == 1


def test_slices_and_initialisers_take_arrays(ffi):
    numbers = ffi.new("double[]", numpy.arange(4.0))
    numbers[1:3] = numpy.array([7.0, 8.0])
    numbers[numpy.int64(3)] = 9
    assert list(numbers) == [0, 7, 8, 9]
    numbers[0:2] = numpy.arange(4)[::2]
    assert list(numbers) == [0, 2, 8, 9]
    assert len(ffi.new("int[]", numpy.int64(3))) == 3
    assert len(ffi.from_buffer("double[]", array.array("d"))) == 0
    single = numpy.array(0.0)
    ffi.memmove(single, numbers + 3, 8)
    assert single == 9


def test_ffi_buffer(ffi):
    window = ffi.buffer(ffi.new("short[3]"))
    assert isinstance(window, ffi.buffer)
    assert io.BytesIO(b"abcdef").readinto(window) == 6
    assert (window[::2], window[-1], window[4:99], next(iter(window))) == (
        b"ace",
        b"f",
        b"ef",
        b"a",
    )
    assert ffi.buffer(size=1, cdata=ffi.from_buffer(window))[:] == b"a"
    for outside in (6, -7, 2**70):
        with pytest.raises(IndexError):
            window[outside]
    with pytest.raises(ValueError):
        window[0:2] = b"abc"
    with pytest.raises(TypeError):
        ffi.buffer(ffi.from_buffer(b"fixed"))[0] = b"x"
