"""Python's values on their way to C and back."""

import fractions
import inspect
import os
import pydoc
import shutil
import weakref
from pathlib import Path

import mortise
import numpy
import pytest


@pytest.mark.parametrize("number", [0, 2**30, 2**63 - 1, 2**63, 2**64, 2**127, 2**128 - 1])
def test_integers_of_any_size_are_exact(lib, number):
    assert lib.same_wide(number) == number
    assert lib.same_signed(-(number // 2) - 1) == -(number // 2) - 1


@pytest.mark.parametrize("number", [-1, 2**128, -(2**127) - 1, 10**400])
def test_an_integer_that_does_not_fit_is_refused(lib, c, number):
    with pytest.raises(OverflowError, match="argument 1"):
        lib.same_wide(number)
    with pytest.raises(OverflowError):
        c.abs(number * 2**32)


def test_a_real_takes_an_integer_only_if_it_is_exact(lib):
    assert lib.same_real(2**200) == 2.0**200
    for inexact in (2**53 + 1, 2**200 + 1, 10**400):
        with pytest.raises(OverflowError):
            lib.same_real(inexact)


def test_numbers_of_other_classes(ffi, lib, c):
    assert c.abs(numpy.int16(-4)) == 4
    assert c.abs(True) == 1
    assert lib.same_real(numpy.float32(0.5)) == lib.same_real(fractions.Fraction(1, 2)) == 0.5
    assert ffi.new("bool *", numpy.True_)[0] is True
    assert ffi.dlopen("m").conj(numpy.complex64(1 + 2j)) == 1 - 2j
    line = ffi.new("char[20]")
    c.snprintf(line, 20, "%d %.1f", numpy.int64(3), numpy.float32(1.5))
    assert ffi.string(line) == b"3 1.5"
    for real in (1.0, numpy.float32(1), fractions.Fraction(1, 2)):
        with pytest.raises(TypeError):
            c.abs(real)


def test_a_long_double_keeps_its_bits(ffi, c):
    number = c.strtold(str(2**63 + 1), None)
    assert int(number) == 2**63 + 1
    assert ffi.new("long double *", number)[0] == 2**63 + 1
    assert ffi.typeof(number) is ffi.typeof("long double")


def test_an_exception_of_a_conversion_is_raised_itself(c):
    class Broken:
        def __index__(self):
            raise KeyError("mine")

    with pytest.raises(KeyError, match="mine"):
        c.abs(Broken())


def test_a_list_that_changes_while_it_is_read(ffi):
    class Clearing:
        def __index__(self):
            items.clear()
            return 1

    items = [Clearing(), *range(1000, 1003)]
    assert list(ffi.new("int[4]", items)) == [1, 1000, 1001, 1002]


def test_strings(ffi, c):
    assert c.strlen("é") == 2
    assert c.wcslen("é😀") == 2
    assert ffi.string(c.strchr(os.fsdecode(b"a\xffb"), 0xFF)) == b"\xffb"
    assert ffi.string(c.strchr("key=" + "value" * 3, ord("="))) == b"=valuevaluevalue"
    for text in ("a\0b", "\udcff\0"):
        with pytest.raises(ValueError):
            c.strlen(text)
    with pytest.raises(TypeError, match="read-only"):
        c.strcpy(b"constant", "x")


def test_a_file_passes_for_a_stream(c, tmp_path):
    with open(tmp_path / "out", "w") as file:
        file.write("Python, ")
        c.fprintf(file, "then %s", "C")
    assert (tmp_path / "out").read_text() == "Python, then C"


def test_mistakes_have_the_usual_classes(ffi, c):
    sample = ffi.new("struct sample *")
    for kind, mistake in [
        (AttributeError, lambda: sample.absent),
        (AttributeError, lambda: setattr(sample, "absent", 1)),
        (AttributeError, lambda: delattr(sample, "count")),
        (AttributeError, lambda: c.undeclared),
        (IndexError, lambda: sample.history[3]),
        (IndexError, lambda: sample.history[2**70]),
        (TypeError, lambda: sample.history[None]),
        (TypeError, lambda: sample.history[1.0]),
        (TypeError, lambda: iter(sample)),
        (TypeError, lambda: sample()),
        (TypeError, lambda: int(sample)),
        (TypeError, lambda: c.abs(x=1)),
        (TypeError, lambda: c.qsort(sample, 0, 0, print)),
        (TypeError, lambda: ffi.new()),
        (TypeError, lambda: ffi.new("int *", 1, 2)),
        (TypeError, lambda: ffi.new("int *", other=2)),
        (TypeError, lambda: ffi.new(5)),
        (TypeError, lambda: mortise.CData()),
        (ValueError, lambda: sample.history.__setitem__(slice(0, 2), [1])),
        (OverflowError, lambda: setattr(sample, "count", 2**31)),
        (KeyError, lambda: ffi.offsetof("struct sample", "absent")),
        (OSError, lambda: ffi.dlopen("absent")),
        (SyntaxError, lambda: ffi.cdef("int f(;")),
        (ffi.error, lambda: ffi.typeof("absent_t")),
        (MemoryError, lambda: ffi.new("char[]", 2**59)),
        (RuntimeError, lambda: ffi.cast("int (*)(int)", 0)(1)),
    ]:
        with pytest.raises(kind):
            mistake()


def test_dir_repr_and_help(ffi, lib):
    assert dir(ffi.new("struct sample *")) == ["count", "history", "place", "tag"]
    assert {"sum", "EOF"} <= set(dir(lib)) and "size_t" not in dir(lib)
    assert dir(ffi.typeof("int[2]")) == ["cname", "item", "kind", "length"]
    assert repr(ffi.new("struct point *", [1, 2])[0]) == "<cdata 'struct point' {x = 1.0, y = 2.0}>"
    assert "double sum(const double *" in pydoc.render_doc(lib.sum)
    assert list(inspect.signature(ffi.new).parameters) == ["cdecl", "init"]
    public = [name for name in dir(ffi) if name[0].islower() and name != "error"]
    assert [name for name in public if not getattr(mortise.FFI, name).__doc__] == []


def test_with_releases_at_once_and_a_later_use_is_an_error(ffi, c):
    freed = []
    with ffi.gc(c.malloc(8), lambda p: freed.append(c.free(p))) as memory:
        assert not freed
    assert freed
    with pytest.raises(TypeError, match="released"):
        c.memset(memory, 0, 8)
    with ffi.new("int[]", [1, 2]) as numbers:
        view, second = memoryview(numbers), numbers + 1
    assert (view.tolist(), second[0]) == ([1, 2], 2)
    with pytest.raises(TypeError, match="released"):
        numbers[0]


def test_cdata_is_a_weak_key(ffi):
    table = weakref.WeakKeyDictionary()
    key = ffi.new("int *")
    table[key] = 1
    del key
    assert not table


def test_wrap(ffi, c):
    parse = ffi.wrap(c.strtol, names=["text", "end", "base"], defaults={"base": 10}, out=["end"])
    number, rest = parse("ff apples", base=16)
    assert (number, ffi.string(rest)) == (255, b" apples")
    with pytest.raises(FileNotFoundError):
        ffi.wrap(c.fopen, errcheck="null")("/absent/file", "r")
    with pytest.raises(OSError) as status:
        ffi.wrap(c.abs, errcheck="nonzero")(2)
    assert (status.type, status.value.errno) == (OSError, 2)
    assert ffi.wrap(c.abs, errcheck=lambda *given: given)(-3) == (3, c.abs, (-3,))


@pytest.mark.parametrize("stays", [False, True])
def test_dlopen_obeys_noload_and_nodelete(ffi, helper, tmp_path, stays):
    path = str(shutil.copy(helper, tmp_path))
    with pytest.raises(OSError, match="RTLD_NOLOAD"):
        ffi.dlopen(path, ffi.RTLD_NOLOAD)
    opened = ffi.dlopen(path, ffi.RTLD_NODELETE if stays else ffi.RTLD_NOW)
    ffi.dlclose(ffi.dlopen(path, ffi.RTLD_NOLOAD))
    ffi.dlclose(opened)
    assert (path in Path("/proc/self/maps").read_text()) == stays
