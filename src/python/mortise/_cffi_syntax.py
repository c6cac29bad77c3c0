"""The `...` of cffi's declarations, which says that the compiler knows more."""

import re

_COMMENT = re.compile(
    r"""("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|/\*.*?\*/|//[^\n]*""", re.DOTALL
)
_OPAQUE_TYPEDEF = re.compile(r"\btypedef(\s+)\.\.\.(\s*\*?\s*)(\w+)")
_UNKNOWN_MACRO = re.compile(
    r"^[ \t]*#[ \t]*define[ \t]+\w+[ \t]+\.\.\.[ \t]*(?=\r?$)", re.MULTILINE
)
_PARTIAL_RECORD = re.compile(r"\b(struct|union)\b(\s*\w*)\s*\{[^{}]*\.\.\.\s*;[^{}]*\}(?=\s*(\w*))")


def _line_breaks(text: str) -> str:
    return "\n" * text.count("\n")


def as_standard_c(text: str) -> str:
    """Such a type becomes opaque, and such a macro unknown. Lines keep their numbers."""
    text = _COMMENT.sub(lambda found: found[1] or " " + _line_breaks(found[0]), text)
    text = _OPAQUE_TYPEDEF.sub(r"typedef\1struct \3_opaque \2\3", text)
    text = _UNKNOWN_MACRO.sub("", text)
    return _PARTIAL_RECORD.sub(
        lambda found: (
            f"{found[1]} {found[2].strip() or found[3] + '_opaque'}{_line_breaks(found[0])}"
        ),
        text,
    )
