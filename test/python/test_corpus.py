"""The ABI corpus of test/abi, with the C compiler as the oracle."""

import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import mortise
import pytest

GENERATOR = Path(__file__).parents[1] / "abi"
sys.path.append(str(GENERATOR))
from model import Record
from randomize import generate

SEED, TYPES, FUNCTIONS = int(os.environ.get("MORTISE_SEED", "1")), 300, 500


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    options = [f"--seed={SEED}", f"--types={TYPES}", f"--functions={FUNCTIONS}", f"--out={folder}"]
    subprocess.run([sys.executable, "-B", GENERATOR / "corpus.py", *options], check=True)
    ffi = mortise.FFI()
    ffi.cdef((folder / "corpus.h").read_text())
    facts = json.loads((folder / "expected.json").read_text())
    return SimpleNamespace(
        ffi=ffi,
        lib=ffi.dlopen(folder / "libcorpus.so"),
        records={str(record): record for record in generate(SEED, TYPES, FUNCTIONS, 64)[0]},
        disputed={each["name"] for each in facts["types"] if each.get("disputed")},
        **facts,
    )


def members_of(record):
    """Those that an initialiser lists."""
    listed = [member for member in record.members if member.name or member.bits is None]
    return listed[:1] if record.kind == "union" else listed


def value_for(corpus, kind, given, depth=0):
    kind = corpus.records.get(kind, kind) if isinstance(kind, str) else kind
    if depth:
        return [value_for(corpus, kind, item, depth - 1) for item in given]
    if isinstance(kind, Record):
        pairs = zip(members_of(kind), given, strict=True)
        return [value_for(corpus, member.type, item, len(member.dims)) for member, item in pairs]
    if isinstance(given, str):
        return int.from_bytes(bytes.fromhex(given), "big", signed="unsigned" not in kind)
    if "*" in kind:
        return corpus.ffi.cast(kind, given)
    return complex(*given) if isinstance(given, list) else given


def read(corpus, kind, data, depth=0):
    """The reverse: what value_for() would give for this data."""
    kind = corpus.records.get(kind, kind) if isinstance(kind, str) else kind
    if depth:
        return [read(corpus, kind, item, depth - 1) for item in data]
    if isinstance(kind, Record):
        return [
            []
            if member.dims[:1] == (0,)
            else read(
                corpus,
                member.type,
                getattr(data, member.name) if member.name else data,
                len(member.dims),
            )
            for member in members_of(kind)
        ]
    return int(corpus.ffi.cast(kind, data)) if isinstance(data, (bytes, str)) else data


def arguments_for(corpus, function, called):
    ffi, kinds = corpus.ffi, function["params"]
    arguments = [value_for(corpus, *pair) for pair in zip(kinds, function["args"], strict=True)]
    for index in range(len(ffi.typeof(called).args), len(arguments)):  # Extras need their types.
        kind, given = kinds[index], arguments[index]
        arguments[index] = (
            ffi.new(f"{kind} *", given)[0] if kind in corpus.records else ffi.cast(kind, given)
        )
    return arguments


def usable(corpus, functions):
    """Leaves out what must be refused, after checking that it is."""
    kept = []
    for function in functions:
        if corpus.disputed.isdisjoint([*function["params"], function["returns"]]):
            kept.append(function)
            continue
        with pytest.raises(NotImplementedError):
            called = getattr(corpus.lib, function["name"])
            types = corpus.ffi.typeof(called).args
            if "callback" in function["decl"]:
                corpus.ffi.callback(types[0], print)
            called(*arguments_for(corpus, function, called))
    assert len(kept) > 0.8 * len(functions)
    return kept


def test_layouts(corpus):
    assert len(corpus.types) == TYPES
    for each in corpus.types:
        measures = corpus.ffi.sizeof(each["name"]), corpus.ffi.alignof(each["name"])
        assert measures == (each["size"], each["align"]), each["decl"]


def test_calls(corpus):
    for function in usable(corpus, corpus.functions):
        called, returns = getattr(corpus.lib, function["name"]), function["returns"]
        returned = read(corpus, returns, called(*arguments_for(corpus, function, called)))
        assert corpus.lib.corpus_last_hash() == function["hash"], function["decl"]
        assert returned == value_for(corpus, returns, function["result"]), function["decl"]


def test_callbacks(corpus):
    for function in usable(corpus, corpus.callbacks):
        driver, kinds, seen = getattr(corpus.lib, function["name"]), function["params"], []

        def handler(*arguments, function=function, kinds=kinds, seen=seen):
            seen.extend(read(corpus, *pair) for pair in zip(kinds, arguments, strict=True))
            return value_for(corpus, function["returns"], function["callback_returns"])

        returned = driver(corpus.ffi.callback(corpus.ffi.typeof(driver).args[0], handler))
        expected = [value_for(corpus, *pair) for pair in zip(kinds, function["args"], strict=True)]
        assert (seen, returned) == (expected, function["result"]), function["decl"]
