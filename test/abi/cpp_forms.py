"""The corpus's types as C++ describes them: by MORTISE_STRUCT, and as a record<>."""

from collections.abc import Iterator

from model import CType, Record, dimensions, header


def field_names(r: Record) -> Iterator[str]:
    for m in r.members:
        if m.name:
            yield m.name
        elif isinstance(m.type, Record):
            yield from field_names(m.type)


def is_same_in_cpp(t: CType) -> bool:
    """Whether C++ gives it C's layout. It does not where anything is empty."""
    if isinstance(t, str):
        return True
    has_data = any(m.name or m.bits is None for m in t.members)
    return has_data and all(
        is_same_in_cpp(m.type) and (m.flexible or 0 not in m.dims) for m in t.members
    )


def record_form(r: Record) -> str:
    parts = ["packed"] * r.packed + [f"pack<{r.pack}>"] * bool(r.pack)
    parts += [f"aligned<{r.aligned}>"] * bool(r.aligned)
    for m in r.members:
        options = f", aligned<{m.aligned}>" * bool(m.aligned)
        held = f"::as_record::{m.type.tag}" if isinstance(m.type, Record) else m.type
        if m.bits is not None:
            parts.append(f'bits<"{m.name or ""}", {held}, {m.bits}>')
        elif m.name:
            parts.append(f'field<"{m.name}", std::type_identity_t<{held}>{dimensions(m)}{options}>')
        elif isinstance(m.type, Record):
            parts.append(f"anonymous<{record_form(m.type)}>")
    return f"{'union_record' if r.kind == 'union' else 'record'}<{', '.join(parts)}>"


def has_record_form(t: CType) -> bool:
    """Clang will not make an array of no elements in a template."""
    if isinstance(t, str):
        return True
    return all(has_record_form(m.type) and (m.flexible or 0 not in m.dims) for m in t.members)


def source(seed: int, records: list[Record]) -> list[str]:
    lines = ['#include "test/abi/forms.h"', "#define _Bool bool", *header(records, [])]
    lines += [
        f"MORTISE_STRUCT({', '.join([str(r), *field_names(r)])});"
        for r in records
        if is_same_in_cpp(r)
    ]
    lines += ["namespace as_record {", "using namespace mortise;"]
    lines += [f"struct {r.tag} : {record_form(r)} {{}};" for r in records if has_record_form(r)]
    lines += ["}", "const std::map<std::string, cpp_forms> all_cpp_forms = {"]
    for r in records:
        existing = f"&mortise::type_of<{r}>()" if is_same_in_cpp(r) else "nullptr"
        record = f"&mortise::type_of<as_record::{r.tag}>()" if has_record_form(r) else "nullptr"
        lines.append(f'{{"{r}", {{{existing}, {record}}}}},')
    return [*lines, "};", f"const int cpp_forms_seed = {seed};"]
