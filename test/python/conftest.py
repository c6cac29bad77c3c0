import subprocess
import sys
from pathlib import Path

import mortise
import pytest

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def helper(tmp_path_factory):
    """The path of helper.c, compiled."""
    path = tmp_path_factory.mktemp("helper") / "libhelper.so"
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-pthread", HERE / "helper.c", "-o", path], check=True
    )
    return str(path)


@pytest.fixture(scope="session")
def ffi():
    made = mortise.FFI()
    made.header("helper.h", "complex.h", "signal.h", "stdio.h", "stdlib.h", "string.h", "wchar.h")
    return made


@pytest.fixture(scope="session")
def lib(ffi, helper):
    return ffi.dlopen(helper)


@pytest.fixture(scope="session")
def c(ffi):
    return ffi.dlopen("c")


@pytest.fixture(scope="session")
def start(helper):
    """The first lines of a program that has `ffi` and `lib`."""
    declarations = (HERE / "helper.h").read_text()
    return f"import mortise\nffi = mortise.FFI()\nffi.cdef({declarations!r})\nlib = ffi.dlopen({helper!r})\n"


@pytest.fixture(scope="session")
def python():
    """Runs another CPython, which must end cleanly, and returns its output."""

    def run(*arguments, errors="", **options):
        done = subprocess.run(
            [sys.executable, *arguments],
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
            **options,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        assert errors in done.stderr if errors else done.stderr == "", done.stderr
        return done.stdout

    return run
