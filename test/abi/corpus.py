"""Generate a random C ABI corpus whose oracle is the C compiler (little-endian, 64 bits).

Writes corpus.h, libcorpus.so and expected.json, which has:

  types      [{name, decl, size, align, fields, disputed}]
    fields     [{path, bit_offset, bit_width}] for each named field at any depth
    disputed   whether the other compiler passes the type in other registers
  functions  [{name, decl, params, returns, args, result, hash}]
             name(args...) returns `result`; corpus_last_hash() then returns `hash`, the hash of
             the arguments, which tells a bad argument from a bad result. `params` includes the
             types of a variadic function's extra arguments. For macOS, `before` and `after`
             are the snapshots of spy.py, in hexadecimal.
  callbacks  [{name, decl, params, returns, args, callback_returns, result}]
             name(callback) calls callback(args...); given `callback_returns` it returns `result`.

A struct or array is a list in C's initialiser order, and a complex number [real, imaginary].
Reals are exact in their own type and in a double. A 128-bit integer is 32 hexadecimal digits.
Characters, enums and pointers, which are never followed, are integers.
"""

import argparse
import json
import shlex
import subprocess
from pathlib import Path
from typing import Any

import c_sources
import cpp_forms
import spy
from model import Function, Record, define, header
from randomize import avoid_split_int128, generate, use_ms_abi


def write(path: Path, lines: list[str]) -> None:
    path.write_text("\n".join(lines) + "\n")


def build(folder: Path, compiler: str, options: str) -> None:
    quiet = ["-w", "-Wno-psabi", "-Wno-packed-bitfield-compat"]
    subprocess.run([*shlex.split(compiler), *quiet, *options.split()], cwd=folder, check=True)


def output_of(program: Path, emulator: str) -> list[str]:
    return subprocess.check_output(
        [*shlex.split(emulator), program.resolve()], text=True
    ).splitlines()


def expected(
    records: list[Record], functions: list[Function], output: list[str], disputed: list[bool]
) -> dict[str, Any]:
    measured = [json.loads(f"{{{line.rstrip(',')}}}".replace(",]", "]")) for line in output]
    result: dict[str, Any] = {"types": [], "functions": [], "callbacks": []}
    for r, facts, is_disputed in zip(records, measured[: len(records)], disputed, strict=True):
        decl = define(r) + f"; // pack({r.pack})" * bool(r.pack)
        result["types"].append({"name": str(r), "decl": decl, "disputed": is_disputed} | facts)
    for f, facts in zip(functions, measured[len(records) :], strict=True):
        known = {"name": f.name, "decl": f.prototype(), "returns": str(f.returns)}
        result["callbacks" if f.is_driver else "functions"].append(
            known | {"params": [str(t) for t in f.params]} | facts
        )
    return result


def find_disputes(args: argparse.Namespace, records: list[Record], ending: str) -> list[bool]:
    if not args.other_cc:
        return [False] * len(records)
    is_microsoft = args.ms_abi or "windows" in args.target
    probe = c_sources.microsoft_probe if is_microsoft else c_sources.probe
    write(args.out / "probe.c", probe(records))
    registers = []
    for compiler in (args.cc, args.other_cc):
        build(args.out, compiler, f"-O0 probe.c -o probe{ending}")
        registers.append(output_of(args.out / f"probe{ending}", args.run))
    # On Windows the compilers may give a type different sizes, and Mortise then follows GCC.
    return [
        ours != theirs and (not is_microsoft or ours.split()[0] == theirs.split()[0])
        for ours, theirs in zip(*registers, strict=True)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    for option in ("--seed", "--types", "--functions"):
        parser.add_argument(option, type=int, required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--target", default="x86_64-linux-gnu", help="as Mortise names it")
    parser.add_argument("--ms-abi", action="store_true", help="declare every function ms_abi")
    parser.add_argument("--cc", default="gcc", help="the compiler, with any flags")
    parser.add_argument("--other-cc", default="clang-19", help="the one to find disputes with")
    parser.add_argument("--run", default="", help="what runs the target's programs, such as qemu")
    parser.add_argument(
        "--cpp", action="store_true", help="write only the C++ forms, to the file OUT"
    )
    args = parser.parse_args()
    is_windows, is_macos = "windows" in args.target, "macos" in args.target
    records, functions = generate(args.seed, args.types, args.functions, 32 if is_windows else 64)
    if args.cpp:
        write(args.out, cpp_forms.source(args.seed, records))
        return

    for f in functions:
        if args.ms_abi:
            use_ms_abi(f)
        elif args.target.startswith("x86_64") and not is_windows:
            avoid_split_int128(f)
    out: Path = args.out
    out.mkdir(parents=True, exist_ok=True)
    write(out / "corpus.h", header(records, functions))
    write(out / "corpus.c", c_sources.library(records, functions))
    write(out / "oracle.c", c_sources.oracle(records, functions, spies=is_macos))
    ending = ".exe" * is_windows
    if is_macos:
        spy.build_oracle(out, args.target.split("-")[0])
    else:
        build(out, args.cc, "-shared -fPIC corpus.c -o libcorpus.so")
        rpath = "-Wl,-rpath,$ORIGIN" * (not is_windows)
        build(out, args.cc, f"-O0 oracle.c -o oracle{ending} -L. -l:libcorpus.so {rpath}")
    disputed = find_disputes(args, records, ending)
    facts = expected(records, functions, output_of(out / f"oracle{ending}", args.run), disputed)
    (out / "expected.json").write_text(json.dumps(facts) + "\n")


if __name__ == "__main__":
    main()
