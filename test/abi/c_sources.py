"""The corpus's C programs: the library, the oracle that calls it, and the register probe."""

from collections.abc import Iterator

from model import ENUMS, FLOATS, WIDTHS, CType, Function, Record, declare, walk

PRELUDE = """#include <stdarg.h>
#include <stddef.h>
#ifdef __APPLE__ /* See spy.py. */
int printf(const char *, ...), putchar(int);
#else
#include <stdio.h>
#endif
void *memcpy(void *, const void *, size_t), *memset(void *, int, size_t);
#include "corpus.h"
typedef unsigned long long u64;
/* Outside Windows, GCC's va_arg forgets that a struct may have been passed by reference. */
#define ms_va_arg(rest, T) (rest += 8, sizeof(T) == 1 || sizeof(T) == 2 || sizeof(T) == 4 || \\
    sizeof(T) == 8 ? *(T *)(rest - 8) : **(T **)(rest - 8))
#define HELPER static __attribute__((noinline, unused))
HELPER void mix(u64 *h, u64 v) { *h = (*h ^ v) * 0x9e3779b97f4a7c15 + 1; *h ^= *h >> 29; }
HELPER void mix_real(u64 *h, double v) { u64 bits; memcpy(&bits, &v, 8); mix(h, bits); }
HELPER u64 next(u64 *h) { mix(h, 0); mix(h, 0); return *h; }
HELPER double next_real(u64 *h, int bits) { return ((long long)next(h) >> (64 - bits) | 1) / 8.0; }
"""
ORACLE_PRELUDE = r"""
#define SHOW_INT(x) show_int((x) < 0, (u64)(x))
#define AT(path, offset, width) \
    printf("{\"path\":\"%s\",\"bit_offset\":%zu,\"bit_width\":%zu},", #path, offset, width)
#define FIELD(path) AT(path, 8 * offsetof(__typeof__(v), path), 8 * sizeof v.path)
#define FLEXIBLE(path) AT(path, 8 * offsetof(__typeof__(v), path), (size_t)0)
#define BITS(path) memset(&v, 0, sizeof v), v.path = -1, AT(path, first(&v), count(&v, sizeof v))
HELPER void show_int(int negative, u64 v) { printf(negative ? "%lld," : "%llu,", v); }
HELPER int bit(const unsigned char *p, size_t i) { return p[i / 8] >> i % 8 & 1; }
HELPER size_t first(void *p) { size_t i = 0; while (!bit(p, i)) i++; return i; }
HELPER size_t count(void *p, size_t n) { size_t c = 0; for (n *= 8; n--;) c += bit(p, n); return c; }
"""
PROBE_PRELUDE = r"""
static char room[8][4096] __attribute__((aligned(64)));
static void (*volatile opaque)(void);
#ifdef __aarch64__ /* A result in memory needs an address in x8. */
#define RESULT struct { char bytes[4096]; }
#else
#define RESULT void
#endif
#define SLOT(p) (int)(((char *)(p) - room[0]) / 4096)
#define PASS(f) (opaque = (void (*)(void))f, \
    ((RESULT (*)(void *, void *, void *, void *, double, double, double, double, double))opaque)( \
        room[0], room[1], room[2], room[3], 0, 1, 2, 3, 4))
"""


def leaf_code(verb: str, t: str, x: str) -> str:
    """C that will "fill" the leaf x from the state h, "hash" it into h, or "show" it as JSON."""
    if not t:
        return f'printf("{x}");' * (verb == "show")
    if t.endswith(" _Complex"):
        parts = [("", "["), (t[:-9], f"__real__ {x}"), (t[:-9], f"__imag__ {x}"), ("", "],")]
        return "".join(leaf_code(verb, *part) for part in parts)
    if t in (*FLOATS, "long double"):
        return {
            "fill": f"{x} = next_real(h, {24 if t == 'float' else 53});",
            "hash": f"mix_real(h, {x});",
            "show": f'printf("%.3f,", (double){x});',
        }[verb]
    if "__int128" in t:
        return {
            "fill": f"{x} = (unsigned __int128)next(h) << 64; {x} |= next(h);",
            "hash": f"mix(h, (u64)({x} >> 64)); mix(h, (u64){x});",
            "show": f'printf("\\"%016llx%016llx\\",", (u64)({x} >> 64), (u64){x});',
        }[verb]
    value = "next(h) & 1" if t == "_Bool" else "next(h) >> 17 | 1" if "*" in t else "next(h)"
    if t in ENUMS:
        value = f"({t}[]){{{', '.join(ENUMS[t])}}}[next(h) % {len(ENUMS[t])}]"
    return {
        "fill": f"{x} = ({t})({value});",
        "hash": f"mix(h, (u64){x});",
        "show": f"SHOW_INT({'(u64)' * ('*' in t)}{x});",
    }[verb]


def code(verb: str, t: CType, x: str) -> str:
    return f"{verb}_{t.tag}(h, &{x});" if isinstance(t, Record) else leaf_code(verb, t, x)


def helpers(records: list[Record], *verbs: str) -> list[str]:
    return [
        f"HELPER void {verb}_{r.tag}(u64 *h, {r} *p) {{ "
        + "".join(leaf_code(verb, *leaf) for leaf in walk(r, "(*p)"))
        + " }"
        for r in records
        for verb in verbs
    ]


def each_arg(verb: str, f: Function) -> str:
    return "".join(
        (declare(t, f"a{i}") + ";") * (verb == "fill") + code(verb, t, f"a{i}")
        for i, t in enumerate(f.params)
    )


def call(f: Function, callee: str) -> str:
    arguments = ", ".join(f"a{i}" for i in range(len(f.params)))
    return f"{declare(f.returns, 'r')} = {callee}({arguments});"


def take_extra(f: Function) -> str:
    """C that gives each argument after the fixed ones a variable, as if it were a parameter."""

    def promoted(t: CType) -> str:
        is_narrow = t == "char" or WIDTHS.get(str(t), 32) < 32
        return "int" if is_narrow else "double" if t == "float" else str(t)

    if f.fixed is None:
        return ""
    prefix = "ms_" * f.is_ms_abi
    taken = "".join(
        f"{declare(t, f'a{i}')} = {prefix}va_arg(rest, __typeof__({promoted(t)}));"
        for i, t in enumerate(f.params)
        if i >= f.fixed
    )
    return f"__builtin_{prefix}va_list rest; __builtin_{prefix}va_start(rest, a{f.fixed - 1}); {taken}"


def library(records: list[Record], functions: list[Function]) -> list[str]:
    lines = [
        PRELUDE,
        "static u64 last;",
        "u64 corpus_last_hash(void) { return last; }",
    ]
    lines += helpers(records, "fill", "hash")
    for f in functions:
        if f.is_driver:
            body = f"{each_arg('fill', f)} {call(f, 'callback')} {code('hash', f.returns, 'r')} return *h;"
        else:
            body = f"{take_extra(f)} {each_arg('hash', f)} last = *h; {declare(f.returns, 'r')}; "
            body += f"{code('fill', f.returns, 'r')} return r;"
        lines.append(f"{f.prototype()} {{ u64 h[1] = {{{f.seed}}}; {body} }}")
    return lines


def measurements(t: CType, prefix: str = "") -> Iterator[str]:
    """Yield the C statements that measure every named field, and the last element of each array."""
    for m in t.members if isinstance(t, Record) else []:
        path = prefix + (m.name or "")
        if m.name:
            yield f"{'FLEXIBLE' if m.flexible else 'FIELD' if m.bits is None else 'BITS'}({path});"
        if 0 in m.dims:
            continue
        if m.dims:
            path += "".join(f"[{n - 1}]" for n in m.dims)
            yield f"FIELD({path});"
        yield from measurements(m.type, path + "." if m.name else prefix)


def oracle(records: list[Record], functions: list[Function], spies: bool) -> list[str]:
    """A program that prints the inside of one JSON object a line: for each type, then function."""

    def key(name: str, suffix: str = "") -> str:
        return f'printf("\\"{name}\\":{suffix}");'

    lines, items = [PRELUDE, ORACLE_PRELUDE, *helpers(records, "fill", "show")], list[str]()
    lines.append("void *spy_on(void *); void show_spied(void);")
    for r in records:
        items.append(
            f"{r} v; {key('size')} SHOW_INT(sizeof v); {key('align')} SHOW_INT(_Alignof({r}));"
            f"{key('fields', '[')} {''.join(measurements(r))} putchar(']');"
        )
    for f in functions:
        state = f"u64 h[1] = {{{f.seed + 1}}};"
        args = f'{key("args", "[")} {each_arg("show", f)} printf("],");'
        result = code("show", f.returns, "r")
        if f.is_driver:
            lines.append(
                f"static {f.signature('on_' + f.name)} {{ {state} {args} {declare(f.returns, 'r')};"
                f"{code('fill', f.returns, 'r')} {key('callback_returns')} {result} return r; }}"
            )
            items.append(f"u64 r = {f.name}(on_{f.name}); {key('result')} SHOW_INT(r);")
        else:
            callee = f"((__typeof__({f.name}) *)spy_on({f.name}))" if spies else f.name
            items.append(
                f"{state} {each_arg('fill', f)} {args} {call(f, callee)} {key('result')} {result}"
                f"{key('hash')} SHOW_INT(corpus_last_hash()); {'show_spied();' * spies}"
            )
    lines += [
        f"HELPER void item{i}(void) {{ {body} putchar('\\n'); }}" for i, body in enumerate(items)
    ]
    return [*lines, f"int main(void) {{ {''.join(f'item{i}();' for i in range(len(items)))} }}"]


def microsoft_probe(records: list[Record]) -> list[str]:
    """As probe(), but a line has a type's size, and whether it goes and comes back by address."""
    lines = [PRELUDE, PROBE_PRELUDE, "#define MS __attribute__((ms_abi))"]
    for r in records:
        is_reference = "sizeof v && *(unsigned char *)&v == 0xab"
        lines += [
            f"HELPER MS void take_{r.tag}(int a, int b, int c, int d, {r} v, void *p)",
            f'{{ printf("%d %d %d ", (int)sizeof v, {is_reference}, SLOT(p)); }}',
            f"HELPER MS {r} give_{r.tag}(void *p)",
            f'{{ static {r} v; printf("%d\\n", SLOT(p)); return v; }}',
        ]
    calls = "".join(
        f"memset(room, 0xab, 4096); opaque = (void (*)(void)){verb}_{r.tag};"
        "((MS void (*)(void *, ...))opaque)(room[0], room[1], room[2], room[3], room[0], room[1]);"
        for r in records
        for verb in ("take", "give")
    )
    return [*lines, f"int main(void) {{ {calls} }}"]


def probe(records: list[Record]) -> list[str]:
    """A program that prints, a line for each type, the registers that it takes and comes back in."""
    lines = [PRELUDE, PROBE_PRELUDE]
    for r in records:
        lines += [
            f'HELPER void take_{r.tag}({r} v, void *p, double d) {{ printf("%d %g ", SLOT(p), d); }}',
            f'HELPER {r} give_{r.tag}(void *p) {{ static {r} v; printf("%d\\n", SLOT(p)); return v; }}',
        ]
    return [
        *lines,
        f"int main(void) {{ {''.join(f'PASS(take_{r.tag}); PASS(give_{r.tag});' for r in records)} }}",
    ]
