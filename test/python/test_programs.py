"""Whole programs: our scripts, and code that was written for cffi."""

import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SCRIPTS = [path for path in (ROOT / "examples/scripts").glob("*.py") if path.stem != "windows"]
AS_CFFI = "import cffi, mortise; cffi.FFI = mortise.FFI\n"


def needs(package):
    return pytest.mark.skipif(not importlib.util.find_spec(package), reason=f"needs {package}")


def with_import(path, module, folder):
    text = path.read_text().replace("\nimport ffi\n", f"\nimport {module}\nffi = {module}.FFI()\n")
    (folder / "script.py").write_text(text)
    return folder / "script.py"


@pytest.mark.parametrize("script", sorted(SCRIPTS), ids=lambda path: path.stem)
def test_a_script_runs_with_only_its_import_changed(python, script, tmp_path):
    arguments = {"file_status": [script, "absent"], "git_init": [tmp_path / "git"]}.get(
        script.stem, []
    )
    expected = subprocess.check_output(
        [os.environ["MORTISE_COMMAND"], "run", script, *arguments], text=True
    )
    shutil.rmtree(tmp_path / "git", ignore_errors=True)
    # This CPython finds its own libraries first, so the headers must be theirs.
    environment = os.environ | {"CPATH": f"{sys.base_prefix}/include"}
    assert expected
    assert python(with_import(script, "mortise", tmp_path), *arguments, env=environment) == expected


def test_the_numpy_example(python):
    assert python(ROOT / "examples/python/arrays.py") == (
        "[2.5, 0.5, -1.0] 0xcbf43926\nrefused: True\n1 [False, True] True\n"
    )


def test_the_manuals_programs(python):
    programs = (ROOT / "docs/python.md").read_text().split("```python\n")[1:]
    assert programs
    for text in programs:
        program = text.split("```")[0]
        expected = [
            line.split("  # ")[1] for line in program.splitlines() if line.startswith("print(")
        ]
        assert python("-c", program).splitlines() == expected


def test_what_scripts_share_with_cffi(python, tmp_path):
    script = ROOT / "test/script/as_cffi.py"
    expected = python(with_import(script, "cffi", tmp_path))
    assert python(with_import(script, "mortise", tmp_path)) == expected


def test_the_rest_of_cffis_interface(python):
    program = (ROOT / "test/python/cffi_interface.py").read_text()
    assert python("-c", AS_CFFI + program) == python("-W", "ignore", "-c", program)


@needs("cairocffi")
def test_cairocffi_passes_its_own_tests(python, tmp_path):
    def outcomes(start):
        modules = ["cairocffi.test_cairo", "cairocffi.test_numpy"]
        options = ["-q", "-rA", "--tb=no", "-p", "no:cacheprovider", "--pyargs", *modules]
        output = python("-c", f"{start}import pytest; pytest.main({options})", cwd=tmp_path)
        return {line for line in output.splitlines() if line.startswith("PASSED")}

    expected = outcomes("")
    assert len(expected) > 20
    assert expected - outcomes(AS_CFFI) == set()


@needs("soundfile")
def test_soundfile_reads_and_writes_as_with_cffi(python, tmp_path):
    program = """
import io, numpy, soundfile
waves = numpy.sin(numpy.arange(2000) / 9).reshape(-1, 2) / 2
for format in ("WAV", "FLAC", "AIFF"):
    memory = io.BytesIO()
    soundfile.write(memory, waves, 8000, format=format)
    soundfile.write("sound", waves, 8000, format=format)
    for source in (io.BytesIO(memory.getvalue()), "sound"):
        print(soundfile.read(source, dtype="int16", start=5, frames=20)[0].tolist())
with soundfile.SoundFile("tagged.wav", "w+", 8000, 1) as file:
    file.title = "tenon"
    file.write(waves[:, 0])
    file.seek(1)
    print(bytes(file.buffer_read(4, "int16")), file.title, file.frames)
print(soundfile.info("tagged.wav").subtype, sorted(soundfile.available_formats()))
try:
    soundfile.read(io.BytesIO(b"no sound at all"))
except soundfile.LibsndfileError as failure:
    print(failure.error_string)
"""
    # Its declarations come as cffi's compiled tables, so here the library's header stands for them.
    start = f"""
import mortise, sys, types
sys.modules["_soundfile"] = types.SimpleNamespace(ffi=mortise.FFI())
sys.modules["_soundfile"].ffi.header("sndfile.h", include_dirs=[{sys.base_prefix!r} + "/include"])
"""
    assert python("-c", start + program, cwd=tmp_path) == python("-c", program, cwd=tmp_path)
