"""Prints a JSON file as a Lua chunk that returns the same."""

import json
import sys
from pathlib import Path


def literal(given: object) -> str:
    if isinstance(given, dict):
        return "{" + ",".join(f'["{key}"]={literal(item)}' for key, item in given.items()) + "}\n"
    if isinstance(given, list):
        return "{" + ",".join(map(literal, given)) + "}"
    if isinstance(given, int) and given >= 2**63:
        return f'"{given:032x}"'  # As the corpus writes its 128-bit integers.
    if isinstance(given, int) and given == -(2**63):
        return "math.mininteger"
    return json.dumps(given)


if __name__ == "__main__":
    print("return", literal(json.loads(Path(sys.argv[1]).read_text())))
