"""Compares `mortise` with the CPython that runs this. Prints each difference, and then a count.

Usage: compare.py MORTISE suite
       compare.py MORTISE programs|expressions SEED COUNT
"""

import ast
import difflib
import random
import re
import shutil
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import random_expressions
import random_programs

HERE = Path(__file__).parent
PYTHON = [sys.executable, "-B", "-E", "-s", "-X", "utf8", "-W", "ignore"]


def branches(node: ast.AST) -> bool:
    is_chain = isinstance(node, ast.Compare) and len(node.ops) > 1
    return is_chain or isinstance(node, ast.BoolOp | ast.IfExp)


def loose_lines(source: bytes) -> set[int]:
    """Those whose line events may differ, as docs/scripts.md lists them."""
    loose: set[int] = set()
    lines = source.splitlines()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.IfExp) and branches(node.body):
            loose.add(node.lineno)
        if isinstance(node, ast.Expr) and branches(node.value):
            line = lines[node.lineno - 1]
            if line[: node.col_offset].strip() or line[node.end_col_offset :].strip():
                loose.add(node.lineno)
        if not isinstance(node, ast.expr | ast.stmt) or node.end_lineno is None:
            continue
        end = node.end_lineno
        if isinstance(node, ast.FunctionDef):
            end = max([node.lineno] + [getattr(each, "lineno", 0) for each in ast.walk(node.args)])
        elif isinstance(node, ast.stmt) and hasattr(node, "body"):
            continue
        if end > node.lineno or isinstance(node, ast.ListComp | ast.DictComp):
            loose.update(range(node.lineno, end + 1))
    return loose


def outcome(command: list[str], loose: set[int]) -> list[str]:
    done = subprocess.run(command, capture_output=True, timeout=300, check=False)
    lines = []
    for line in done.stdout.decode("utf-8", "backslashreplace").splitlines():
        words = line.split(" ", 3)
        if words[:2] == ["@", "line"] and int(words[2]) in loose:
            continue
        lines.append(line)
    errors = done.stderr.decode("utf-8", "replace").splitlines()
    lines += [line for line in errors if line.startswith("  File ") and "subject.py" in line]
    raised = [line.split(":")[0] for line in errors[-1:]]
    return [*lines, f"status {done.returncode} {raised}"]


def differs(mortise: str, source: bytes, title: str, is_traced: bool = True) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        for beside in [HERE / "show_events.py", *HERE.glob("suite/_*.py")]:
            shutil.copy(beside, folder)
        Path(folder, "subject.py").write_bytes(source)
        loose = loose_lines(source)
        for script in ["subject.py", "show_events.py"][: 1 + is_traced]:
            arguments = [f"{folder}/{script}", "one", "--two"]
            expected = outcome(PYTHON + arguments, loose)
            found = outcome([mortise, "run", *arguments], loose)
            for at, line in enumerate(expected[: len(found)]):
                if line.startswith("@ return None "):
                    found[at] = re.sub(r"^@ return \d+", "@ return None", found[at])
            if found != expected:
                changes = difflib.unified_diff(expected, found, "CPython", "Mortise", lineterm="")
                print(f"{title}, as {script}:", *list(changes)[:30], sep="\n")
                return True
    return False


def compare_suite(mortise: str) -> tuple[int, int]:
    cases = {}
    for path in sorted(HERE.glob("suite/[a-z]*.py")):
        cases[path.name] = path.read_bytes()
    saved = cases["control_flow.py"] + cases["text.py"]
    cases["with CRLF"] = saved.replace(b"\n", b"\r\n")
    cases["with CR"] = saved.replace(b"\n", b"\r")
    cases["with a byte-order mark"] = b"\xef\xbb\xbf" + saved
    cases["with tabs"] = saved.replace(b"    ", b"\t")
    cases["with no last line feed"] = saved.rstrip()
    cases["in Latin-1"] = "# -*- coding: latin-1 -*-\né = 'à'\nprint(é)\n".encode("latin-1")
    wrong = sum(
        differs(mortise, source, name, b"# Not traced" not in source)
        for name, source in cases.items()
    )
    return len(cases), wrong


def compare_programs(mortise: str, seed: int, count: int) -> tuple[int, int]:
    wrong = 0
    for number in range(count):
        source = random_programs.program(random.Random(f"{seed} {number}"))
        if differs(mortise, source.encode(), f"program {number} of seed {seed}"):
            print(*(f"{at:3} {line}" for at, line in enumerate(source.split("\n"), 1)), sep="\n")
            wrong += 1
    return count, wrong


def compare_expressions(mortise: str, seed: int, count: int) -> tuple[int, int]:
    """Through the prompt, which goes on after a refusal. Those are not counted as compared."""
    chance = random.Random(seed)
    cases = [random_expressions.case(chance) for _ in range(count)]
    typed = random_expressions.PRELUDE + "".join(
        f"show({number}, lambda: {source})\n" for number, (source, _) in enumerate(cases)
    )
    done = subprocess.run([mortise], input=typed.encode(), capture_output=True, check=False)
    found = dict(line.split(" ", 1) for line in done.stdout.decode().split("\n")[:-1])
    refused = done.stderr.count(b"\nUnsupportedError: ")
    wrong = abs(count - refused - len(found)) + (done.returncode not in (0, 1))
    if wrong:
        print("Some gave nothing:", done.stderr.decode(errors="replace")[-2000:])
    for number, (source, allowed) in enumerate(cases):
        if found.get(str(number), allowed[0]) not in allowed:
            print(f"{source}\n  CPython: {allowed[0]}\n  Mortise: {found[str(number)]}")
            wrong += 1
    return count - refused, wrong


def main() -> None:
    assert sys.version_info[:2] == (3, 14), sys.version
    warnings.simplefilter("ignore")
    mortise, kind, *numbers = sys.argv[1:]
    if kind == "suite":
        compared, wrong = compare_suite(mortise)
    else:
        compare = compare_programs if kind == "programs" else compare_expressions
        compared, wrong = compare(mortise, int(numbers[0]), int(numbers[1]))
    print(f"{compared} compared, {wrong} wrong")
    sys.exit(wrong != 0)


if __name__ == "__main__":
    main()
