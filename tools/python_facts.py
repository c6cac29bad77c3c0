"""Writes the tables of facts about Python. Run it from the project's root, with the CPython that
scripts follow: `$(tools/install cpython)/bin/python3 tools/python_facts.py`."""

import builtins
import importlib.machinery
import sys
import textwrap
import unicodedata
from collections.abc import Callable, Iterable
from pathlib import Path

CHARACTERS = [chr(number) for number in range(sys.maxunicode + 1)]


def array(comment: str, declaration: str, items: Iterable[str]) -> str:
    lines = textwrap.fill(", ".join(items), 100, initial_indent="    ", subsequent_indent="    ")
    return f"// {comment}\ninline constexpr {declaration}[] = {{\n{lines}\n}};\n"


def words(comment: str, name: str, items: Iterable[str]) -> str:
    lines = textwrap.wrap(" ".join(sorted(set(items))), 92)
    quoted = "".join(f'\n    " {line}"' for line in lines)
    return f'// {comment}\ninline constexpr std::string_view {name} ={quoted} " ";\n'


def write(path: str, namespace: str, includes: list[str], parts: list[str]) -> None:
    version = f"{sys.version_info.major}.{sys.version_info.minor}"
    Path(path).write_text(
        f"// Written by tools/python_facts.py, from CPython {version} and"
        f" Unicode {unicodedata.unidata_version}.\n#pragma once\n\n"
        + "".join(f"#include <{name}>\n\n" for name in includes)
        + f"namespace mortise::{namespace} {{\n\n// clang-format off\n"
        + "\n".join(parts)
        + f"// clang-format on\n\n}}  // namespace mortise::{namespace}\n"
    )


def changes(classify: Callable[[str], int]) -> list[tuple[int, int]]:
    found = [(0, 0)]
    for character in CHARACTERS:
        if (now := classify(character)) != found[-1][1]:
            found.append((ord(character), now))
    return found[1:]


def property_bits() -> Callable[[str], int]:
    composing = {
        unicodedata.normalize("NFD", each)[-1]
        for each in CHARACTERS
        if unicodedata.normalize("NFC", each) == each != unicodedata.normalize("NFD", each)
    }
    # In the order of `property` in src/script/unicode.h.
    tests: list[Callable[[str], bool]] = [
        str.isalpha,
        str.isdecimal,
        str.isdigit,
        str.isnumeric,
        str.isspace,
        str.islower,
        str.isupper,
        lambda c: c.istitle() and not c.isupper(),
        # Ignorable: a capital sigma looks through it, in both directions.
        lambda c: ("A" + c + "Σ").lower()[-1] == "ς" and ("AΣ" + c).lower()[1] == "ς",
        str.isidentifier,
        lambda c: ("a" + c).isidentifier(),
        lambda c: ("a" + c).isidentifier()
        and unicodedata.normalize("NFKC", c) == c
        and c not in composing
        and unicodedata.combining(c) in (0, 9),
    ]
    return lambda c: sum(test(c) << bit for bit, test in enumerate(tests))


def case_tables(name: str, change: Callable[[str], str], usual: Callable[[str], str]) -> list[str]:
    runs: list[list[int]] = []
    longer: list[str] = []
    for character in CHARACTERS:
        changed, number = change(character), ord(character)
        if changed == usual(character):
            continue
        if len(changed) != 1:
            longer.append("{" + ",".join(hex(ord(each)) for each in character + changed) + "}")
            continue
        shift = ord(changed) - number
        if runs and runs[-1][3] == shift and number - runs[-1][1] in (
            (1, 2) if runs[-1][0] == runs[-1][1] else (runs[-1][2],)
        ):
            runs[-1][1:3] = number, number - runs[-1][1]
        else:
            runs.append([number, number, 1, shift])
    return [
        array(
            f"Where {name}() gives one character.",
            f"case_run {name}_runs",
            (f"{{{first:#x},{last:#x},{step},{shift}}}" for first, last, step, shift in runs),
        ),
        array("And where it gives more.", f"case_expansion {name}_expansions", longer),
    ]


def write_unicode() -> None:
    printable = array(
        "Characters are printable from the first of these, not from the second, and so on.",
        "char32_t printable_changes",
        (hex(start) for start, _ in changes(str.isprintable)),
    )
    write("src/eval/printable.h", "eval", [], [printable])
    starts, bits = zip(*changes(property_bits()), strict=True)
    shapes = """\
struct case_run {
  int first, last, step, shift;
};
// A character, and what it becomes.
using case_expansion = char32_t[4];
"""
    parts = [
        shapes,
        array("Where the properties change.", "char32_t property_starts", map(hex, starts)),
        array("What they change to.", "unsigned short property_bits", map(str, bits)),
        *case_tables("lower", str.lower, str),
        *case_tables("upper", str.upper, str),
        "// These two have only their differences from upper() and lower().",
        *case_tables("title", str.title, str.upper),
        *case_tables("casefold", str.casefold, str.lower),
    ]
    write("src/script/unicode_tables.h", "script", [], parts)


def write_names() -> None:
    frozen = [
        name
        for name in sys.stdlib_module_names
        if importlib.machinery.FrozenImporter.find_spec(name) or name in sys.builtin_module_names
    ]
    at_start = ["__builtins__", "__cached__", "__annotate__", "__conditional_annotations__"]
    interactive = ["last_exc", "last_traceback", "last_type", "last_value", "ps1", "ps2"]
    parts = [
        words("Each word has a space on both sides.", "python_builtins", dir(builtins) + at_start),
        words("The standard library.", "python_modules", sys.stdlib_module_names),
        words("No file can stand in for these.", "python_inner_modules", [*frozen, "encodings"]),
        words("What `sys` has.", "python_sys_names", dir(sys) + interactive),
    ]
    write("src/script/python_names.h", "script", ["string_view"], parts)


if __name__ == "__main__":
    write_unicode()
    write_names()
