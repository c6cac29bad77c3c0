"""Random types and functions, in families that each stress one thing."""

import itertools
import random

from model import ENUMS, FLOATS, INTEGERS, WIDTHS, CType, Function, Member, Record, walk

BASIC = INTEGERS + FLOATS * 3
SPECIAL = {
    "long_double": ["long double"],
    "enums": list(ENUMS),
    "complex": ["float _Complex", "double _Complex"] * 2 + ["long double _Complex"],
    "pointers": ["void *", "const char *", "double **", "struct opaque *", "int (*)(int)"],
    "int128": ["__int128", "unsigned __int128"],
}
EIGHTBYTES = [
    *(["float"], ["double"], ["long"], ["char"], ["int"], ["float", "float"], ["float", "int"]),
    *(["unsigned short", "float"], ["float", "_Bool", "short"]),
]
ODD = ["bitfields", "unnamed_bitfields", "packed", "pragma_pack", "packed_bitfields"]
FAMILIES = [
    *("plain", "floats", "mixed_small", "nested", "arrays", "unions", "anonymous"),
    *(*ODD, "aligned", *SPECIAL, "empty", "flexible", "nested_odd", "tiny", "tangled"),
]
MAX_LEAVES = 32


class RecordMaker:
    """Makes one record, which may hold earlier ones."""

    def __init__(self, rng: random.Random, family: str, earlier: list[Record], long_bits: int) -> None:
        self.rng, self.earlier = rng, earlier
        self.widths = WIDTHS | {"long": long_bits, "unsigned long": long_bits}
        self.record = Record("struct", [], f"t{len(earlier)}", family)
        self.names = (f"f{i}" for i in itertools.count())

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def member(self, t: CType, arrays: float = 0.0) -> Member:
        rank = self.rng.choice([1, 1, 2, 3]) if self.chance(arrays) else 0
        return Member(
            next(self.names), t, tuple(self.rng.randint(1, 5 - rank) for _ in range(rank))
        )

    def earlier_in(self, *families: str) -> Record:
        return self.rng.choice([r for r in self.earlier if r.family in families])

    def scalar_or(self, *families: str, scalars: list[str] = BASIC) -> CType:
        has_any = any(r.family in families for r in self.earlier)
        return (
            self.earlier_in(*families) if has_any and self.chance(0.3) else self.rng.choice(scalars)
        )

    def bitfield(self, named: bool = True) -> Member:
        base = self.rng.choice(list(WIDTHS))
        bits = min(self.widths[base], self.rng.choice([7, 64]))
        bits = (
            min(self.widths[base], self.rng.choice([8, 16, 32]))
            if self.chance(0.1)
            else self.rng.randint(1, bits)
        )
        if named:
            return Member(next(self.names), base, bits=bits)
        return Member(None, base, bits=self.rng.choice([0, bits]))

    def anonymous(self, depth: int) -> Member:
        inner = [
            self.anonymous(depth - 1)
            if depth and self.chance(0.3)
            else self.member(self.rng.choice(BASIC))
            for _ in range(self.rng.randint(1, 3))
        ]
        return Member(None, Record(self.rng.choice(["struct", "union"]), inner))

    def anything_small(self) -> Member:
        if self.chance(0.25):
            return self.bitfield(named=self.chance(0.7))
        if self.record.family == "tangled" and self.chance(0.6):
            held = self.member(self.earlier_in("tiny", "tiny", "empty"))
        else:
            held = self.member(self.rng.choice(["char", "short", "int", *FLOATS, "float"]))
        held.dims = (self.rng.choice([0, 1, 2, 2]),) if self.chance(0.15) else ()
        return held

    def members(self, count: int) -> list[Member]:
        pick, family = self.rng.choice, self.record.family
        if family == "floats":  # homogeneous aggregates, or a mix of float and double
            reals = pick([["float"], ["double"], FLOATS])
            return [
                self.member(self.scalar_or("floats", scalars=reals), 0.15)
                for _ in range(min(count, 5))
            ]
        if family == "mixed_small":
            return [self.member(t) for _ in range(pick([1, 2, 2, 2])) for t in pick(EIGHTBYTES)]
        if family == "arrays":
            return [
                self.member(self.scalar_or("mixed_small"), 0.5 if i else 1)
                for i in range(min(count, 3))
            ]
        if family == "unions":
            return [
                self.member(self.scalar_or("floats", "mixed_small", "unions"), 0.2)
                for _ in range(count)
            ]
        if "bitfields" in family:
            return [
                self.bitfield() if self.chance(0.7) else self.member(pick(BASIC))
                for _ in range(count)
            ]
        if family in ("packed", "pragma_pack"):
            return [self.member(self.scalar_or("mixed_small"), 0.15) for _ in range(count)]
        if family == "empty":
            return [
                self.member(self.scalar_or("empty", scalars=FLOATS))
                for _ in range(pick([0, 0, 1, 2, 3]))
            ]
        if family in ("tiny", "tangled"):
            return [self.anything_small() for _ in range(pick([1, 2, 2, 3]))]
        gets_another = family in (*SPECIAL, "nested", "nested_odd")
        held = ("plain", "floats", "nested") if family == "nested" else ()
        return [self.member(self.scalar_or(*held)) for _ in range(count - gets_another)]

    def required(self) -> list[Member]:
        """What makes the record one of its family."""
        pick, family = self.rng.choice, self.record.family
        if family in ("nested", "nested_odd"):
            return [
                self.member(self.earlier_in(*(FAMILIES[:3] if family == "nested" else ODD)), 0.1)
            ]
        if "bitfields" in family:
            return [self.bitfield(family != "unnamed_bitfields") for _ in range(pick([1, 2]))]
        if family in SPECIAL:
            return [self.member(pick(SPECIAL[family]), 0.15) for _ in range(pick([1, 1, 2]))]
        return [self.anonymous(1)] if family == "anonymous" else []

    def make(self) -> Record:
        pick, r = self.rng.choice, self.record
        r.members = self.members(self.rng.randint(1, pick([3, 6])))
        for m in self.required():
            r.members.insert(self.rng.randint(0, len(r.members)), m)
        is_mixed = r.family in ("tiny", "tangled", "nested_odd")
        if r.family == "unions" or (is_mixed and self.chance(0.25)):
            r.kind = "union"
        if r.family == "aligned":
            aligned: Record | Member = r if self.chance(0.6) else pick(r.members)
            aligned.aligned = pick([16, 32])
        elif r.family == "flexible":
            r.members.append(Member(next(self.names), pick(BASIC), (0,), flexible=True))
        elif r.family == "packed" or (
            (is_mixed or r.family == "packed_bitfields") and self.chance(0.35)
        ):
            r.packed = True
        elif r.family in ("pragma_pack", "packed_bitfields") or (is_mixed and self.chance(0.15)):
            r.pack = pick([1, 2, 4, 8])
        return r


def random_function(rng: random.Random, index: int, family: str, records: list[Record]) -> Function:
    pool = [r for r in records if r.family == family]
    # At most two aggregate types per function, so that a failure is easy to attribute.
    own: list[CType] = [*rng.sample(pool, min(len(pool), rng.randint(1, 2)))]
    own += rng.sample(SPECIAL[family], 1) if family in SPECIAL else []
    # A bias towards one register class makes that class run out in the middle of the list.
    scalars = rng.choice([BASIC, INTEGERS + FLOATS, FLOATS * 20 + INTEGERS])
    slots: list[CType] = [  # the result, then the parameters
        rng.choice(own) if own and rng.random() < 0.35 else rng.choice(scalars)
        for _ in range(1 + rng.randint(0, 16))
    ]
    if own:
        slots[rng.choice([0, rng.randrange(len(slots))])] = rng.choice(own)
    return Function(f"fn{index}", family, slots[1:], slots[0], rng.getrandbits(63))


def avoid_split_int128(f: Function) -> None:
    """Keep a bare __int128 from meeting exactly one free register on x86-64.

    The ABI leaves that register to later arguments, and Clang 19 does not, so it is refused.
    """
    f.params[2:] = ["long" if t in SPECIAL["int128"] else t for t in f.params[2:]]


def use_ms_abi(f: Function) -> None:
    """Declare it ms_abi, with a result for which that has one meaning."""
    f.is_ms_abi = True
    if f.returns in ("long double", "int (*)(int)"):
        f.returns = "double"


def generate(
    seed: int, types: int, functions: int, long_bits: int = 64
) -> tuple[list[Record], list[Function]]:
    rng, records, result = random.Random(seed), list[Record](), list[Function]()
    while len(records) < types:
        r = RecordMaker(rng, FAMILIES[len(records) % len(FAMILIES)], records, long_bits).make()
        if sum(bool(t) for t, _ in walk(r, "")) <= MAX_LEAVES:
            records.append(r)
    families = ["scalars", *FAMILIES[:types]]
    for i in range(functions):
        lap = i // len(families)
        f = random_function(rng, i, families[i % len(families)], records)
        result.append(f)
        if lap % 3 == 0:
            result.append(
                Function(f"cb{i}", f.family, f.params, f.returns, rng.getrandbits(63), True)
            )
        if lap % 4 == 1:
            f.params = ["int", *f.params]
            f.fixed = 1 + rng.choice([0, rng.randrange(len(f.params))])
            f.params[f.fixed - 1] = "int"  # va_start needs a type that is not promoted.
    return records, result
