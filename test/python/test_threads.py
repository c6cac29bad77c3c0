"""The GIL, callbacks on any thread, subinterpreters and shutdown."""

import ctypes
import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import mortise
import pytest


def test_a_call_drops_the_gil_unless_asked_to_keep_it():
    ffi = mortise.FFI()
    ffi.cdef("int PyGILState_Check(void);")
    has_gil = ffi.dlopen(None).PyGILState_Check
    assert (has_gil(), ffi.wrap(has_gil, keep_lock=True)()) == (0, 1)


def test_a_callbacks_own_exception_comes_out_of_the_call(ffi, lib):
    raised = KeyError("mine")

    def fail(_):
        raise raised

    inner = ffi.callback("int(int)", fail)
    outer = ffi.callback("int(int)", lambda number: lib.apply(inner, number))
    for apply in (lib.apply, ffi.wrap(lib.apply, keep_lock=True)):
        with pytest.raises(KeyError) as caught:
            apply(outer, 1)
        assert caught.value is raised and caught.traceback[-1].name == "fail"
    with pytest.raises(OverflowError, match="result"):
        lib.apply(ffi.callback("int(int)", lambda _: 2**40), 1)


def test_recursion_through_c_is_an_error(ffi, lib):
    again = ffi.callback("int(int)", lambda number: lib.apply(again, number))
    with pytest.raises(RecursionError):
        again(1)


def test_a_thread_of_c_keeps_its_local_data_until_it_exits(ffi, lib):
    local, freed = threading.local(), []

    class Counter:
        calls = 0

        def __del__(self):
            freed.append(self.calls)

    def count(_):
        if not hasattr(local, "counter"):
            local.counter = Counter()
        local.counter.calls += 1
        return 1

    assert lib.apply_on_thread(ffi.callback("int(int)", count), 100) == 100
    assert freed == [100]


def test_an_exception_on_a_thread_of_c_is_reported_once(ffi, lib, monkeypatch, capfd):
    reports = []
    monkeypatch.setattr(sys, "unraisablehook", lambda report: reports.append(report.exc_type))
    assert lib.apply_on_thread(ffi.callback("int(int)", lambda n: 1 // n, error=-5), 2) == -4
    assert (reports, capfd.readouterr().err) == ([ZeroDivisionError], "")


def test_many_threads_make_call_and_drop_callbacks(ffi, lib):
    def work(offset):
        return sum(
            lib.apply_on_thread(
                ffi.callback("int(int)", lambda n: lib.apply(double, n) + offset), 10
            )
            for _ in range(100)
        )

    double = ffi.callback("int(int)", lambda number: 2 * number)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(8))) == [9000 + 1000 * offset for offset in range(8)]


@pytest.mark.parametrize("prototype", [ctypes.CFUNCTYPE, ctypes.PYFUNCTYPE])
def test_another_extension_may_call_a_callback_with_or_without_the_gil(ffi, lib, prototype):
    callback = ffi.callback("int(int)", lambda number: number + 1)
    foreign = prototype(ctypes.c_int, ctypes.c_int)(int(ffi.cast("intptr_t", callback)))

    class Late:
        def __index__(self):
            return foreign(1)

    assert lib.apply(ffi.callback("int(int)", foreign), Late()) == 3


def test_a_signal_handler_runs_when_the_call_ends(ffi, c):
    seen = []
    handler = ffi.callback("void(int)", seen.append)
    previous = c.signal(signal.SIGUSR1, handler)
    getattr(c, "raise")(signal.SIGUSR1)
    c.signal(signal.SIGUSR1, previous)
    assert seen == [signal.SIGUSR1]


def test_a_callback_enters_the_subinterpreter_that_made_it(python, start):
    inside = start + (
        "mark = ffi.callback('int(int)', lambda n: n + __import__('sys').mark, error=-1)\n"
        "import sys; sys.mark = 100\n"
        "assert (lib.apply(mark, 1), lib.apply_on_thread(mark, 2)) == (101, 201)\n"
        "ffi.cast('intptr_t *', PLACE)[0] = int(ffi.cast('intptr_t', mark))\n"
    )
    program = (
        start
        + f"""
import sys
interpreters = __import__("_interpreters" if sys.version_info >= (3, 13) else "_xxsubinterpreters")
sys.mark, place = 1, ffi.new("intptr_t *")
for _ in range(3):
    other = interpreters.create()
    failure = interpreters.run_string(other, {inside!r}, {{"PLACE": int(ffi.cast("intptr_t", place))}})
    assert failure is None, failure
    foreign = ffi.cast("int (*)(int)", place[0])
    print(foreign(1), ffi.wrap(lib.apply, keep_lock=True)(foreign, 2), lib.apply_on_thread(foreign, 1))
    interpreters.destroy(other)
    try:
        foreign(1)
    except RuntimeError:
        print("closed")
"""
    )
    assert python("-c", program) == "101 102 100\nclosed\n" * 3


def test_exits_with_a_thread_of_c_calling_back_are_clean(python, start):
    program = (
        start
        + """
import sys, time
def add(number):
    if sys.argv[1] == "1":
        time.sleep(0.001)
    return number + 1
callback = ffi.callback("int(int)", add, error=-1)
lib.keep_calling(callback)
while lib.calls_so_far() < 2:
    pass
if sys.argv[1] == "2":
    sys.exit()
"""
    )
    runs = int(os.environ.get("MORTISE_SHUTDOWN_RUNS", "1000"))
    with ThreadPoolExecutor(2) as pool:
        assert not any(pool.map(lambda run: python("-c", program, str(run % 3)), range(runs)))


def test_daemon_threads_may_be_inside_c_at_exit(python, start):
    program = (
        start
        + """
import threading, time
callback = ffi.callback("int(int)", lambda number: time.sleep(0) or number)
def work(function):
    while True:
        try:
            function()
        except RuntimeError:
            pass
for function in (lib.calls_so_far, lambda: lib.apply(callback, 1)):
    threading.Thread(target=work, args=[function], daemon=True).start()
time.sleep(0.005)
"""
    )
    assert not any(python("-c", program) for _ in range(20))


def test_the_exiting_thread_can_still_call_back(python, start):
    program = (
        "import atexit\natexit.register(lambda: print(lib.apply(ffi.callback('int(int)', abs), -3)))\n"
        + start
        + "kept = ffi.gc(ffi.new('int *'), lambda _, write=__import__('os').write: write(1, b'freed'))"
    )
    assert python("-u", "-c", program) == "3\nfreed"
