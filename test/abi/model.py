"""The C types and functions of the corpus, and how they are declared."""

from collections.abc import Iterator
from dataclasses import dataclass

SIGNED = {"signed char": 8, "short": 16, "int": 32, "long": 64, "long long": 64}
WIDTHS = SIGNED | {"unsigned " + t.removeprefix("signed "): n for t, n in SIGNED.items()}
WIDTHS["_Bool"] = 1
INTEGERS = [*WIDTHS, "char"]
FLOATS = ["float", "double"]
ENUMS = {
    "enum small": {"SMALL_A": 0, "SMALL_B": 1, "SMALL_C": 200},
    "enum negative": {"NEGATIVE_A": -70000, "NEGATIVE_B": -1, "NEGATIVE_C": 3},
    "enum high": {"HIGH_A": 1, "HIGH_B": 2**31, "HIGH_C": 2**32 - 1},
    "enum wide": {"WIDE_A": -(2**40), "WIDE_B": 7, "WIDE_C": 2**33},
}


@dataclass
class Member:
    name: str | None
    type: "str | Record"
    dims: tuple[int, ...] = ()
    bits: int | None = None
    aligned: int | None = None
    flexible: bool = False  # its one dimension is 0, and is written []


@dataclass
class Record:
    kind: str
    members: list[Member]
    tag: str = ""  # empty for an anonymous member
    family: str = ""
    packed: bool = False
    pack: int | None = None
    aligned: int | None = None

    def __str__(self) -> str:
        return f"{self.kind} {self.tag}"


CType = str | Record


@dataclass
class Function:
    name: str
    family: str
    params: list[CType]
    returns: CType
    seed: int
    is_driver: bool = False  # it calls a callback of this signature
    is_ms_abi: bool = False
    fixed: int | None = None  # how many of the parameters come before "..."

    def signature(self, name: str) -> str:
        params = [declare(t, f"a{i}") for i, t in enumerate(self.params[: self.fixed])]
        params += [] if self.fixed is None else ["..."]
        text = declare(self.returns, f"{name}({', '.join(params) or 'void'})")
        return "__attribute__((ms_abi)) " * self.is_ms_abi + text

    def prototype(self) -> str:
        if self.is_driver:
            return f"unsigned long long {self.name}({self.signature('(*callback)')})"
        return self.signature(self.name)


def declare(t: CType, name: str) -> str:
    if isinstance(t, Record):
        return f"{t if t.tag else define(t)} {name}".rstrip()
    return t.replace("(*)", f"(*{name})") if "(*)" in t else f"{t} {name}".replace("* ", "*")


def dimensions(m: Member) -> str:
    return "[]" if m.flexible else "".join(f"[{n}]" for n in m.dims)


def define(r: Record) -> str:
    def aligned(n: int | None) -> str:
        return f" __attribute__((aligned({n})))" if n else ""

    body = "".join(
        declare(m.type, (m.name or "") + dimensions(m))
        + ("" if m.bits is None else f":{m.bits}")
        + aligned(m.aligned)
        + "; "
        for m in r.members
    )
    packed = " __attribute__((packed))" * r.packed
    return f"{str(r).rstrip()} {{ {body}}}{packed}{aligned(r.aligned)}"


def walk(t: CType, expr: str, dims: tuple[int, ...] = ()) -> Iterator[tuple[str, str]]:
    """Yield (scalar type, lvalue) for each leaf of a value, and ("", bracket) around aggregates."""
    if not dims and isinstance(t, str):
        yield t, expr
        return
    yield "", "["
    if dims:
        for i in range(dims[0]):
            yield from walk(t, f"{expr}[{i}]", dims[1:])
    elif isinstance(t, Record):
        live = [m for m in t.members if m.name or m.bits is None]
        for m in live[:1] if t.kind == "union" else live:
            yield from walk(m.type, f"{expr}.{m.name}" if m.name else expr, m.dims)
    yield "", "],"


def header(records: list[Record], functions: list[Function]) -> list[str]:
    lines = ["struct opaque;", "unsigned long long corpus_last_hash(void);"]
    for name, values in ENUMS.items():
        lines.append(f"{name} {{ {', '.join(f'{k} = {v}' for k, v in values.items())} }};")
    for r in records:
        line = define(r) + ";"
        lines += [f"#pragma pack(push, {r.pack})", line, "#pragma pack(pop)"] if r.pack else [line]
    return lines + [f.prototype() + ";" for f in functions]
