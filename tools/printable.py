"""Writes src/eval/printable.h. Run it with the CPython whose repr() the loop follows."""

import sys
import textwrap
import unicodedata


def main() -> None:
    changes: list[str] = []
    for number in range(sys.maxunicode + 1):
        if chr(number).isprintable() != (len(changes) % 2 == 1):
            changes.append(hex(number))
    print(f"// Written by tools/printable.py, from Unicode {unicodedata.unidata_version}.")
    print("#pragma once\n\nnamespace mortise::eval {\n")
    print("// Characters are printable from the first of these, not from the second, and so on.")
    print("// clang-format off\ninline constexpr char32_t printable_changes[] = {")
    print(textwrap.fill(", ".join(changes), 100, initial_indent="    ", subsequent_indent="    "))
    print("};\n// clang-format on\n\n}  // namespace mortise::eval")


if __name__ == "__main__":
    main()
