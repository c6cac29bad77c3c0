"""What cffi's declarations have beyond C. Their `...` says that only a compiler knows the rest."""

import re

_COMMENT = re.compile(
    r"""("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|/\*.*?\*/|//(?:\\\r?\n|[^\n])*""", re.DOTALL
)
_OPAQUE_TYPEDEF = re.compile(r"\btypedef(\s*)(?:[a-z_ ]*?)\.\.\.(\s*\*?\s*)(\w+)")
_UNKNOWN_MACRO = re.compile(
    r"^[ \t]*#[ \t]*define[ \t]+\w+[ \t]+\.\.\.[ \t]*(?=\r?$)", re.MULTILINE
)
_UNKNOWN_LENGTH = re.compile(r"\[\s*\.\.\.\s*\]")
_RECORD_PART = re.compile(r"\b(struct|union)\b\s*(\w*)\s*\{|[{}]|\.\.\.\s*;")
_NAME_AHEAD = re.compile(r"[\s*]*(\w*)")
_CONSTANT = re.compile(r"(\A|;|(?<!static)(?<!extern)\n)([ \t]*)(?=const\s[\w\s]+=)")


def _line_breaks(text: str) -> str:
    return "\n" * text.count("\n")


def _without_partial_records(text: str) -> str:
    """A struct or union that has `...;`, even further in, loses its members."""
    made, copied, depth, is_partial = [], 0, 0, False
    outermost = None
    for part in _RECORD_PART.finditer(text):
        if part[0].endswith("{"):
            outermost = outermost if depth else part
            depth += 1
        elif part[0] != "}":
            is_partial = True
        elif (depth := depth - 1) == 0 and is_partial and outermost and outermost[1]:
            ahead = _NAME_AHEAD.match(text, part.end())
            tag = outermost[2] or f"{ahead and ahead[1]}_opaque"
            breaks = _line_breaks(text[outermost.start() : part.end()])
            made += [text[copied : outermost.start()], f"{outermost[1]} {tag}{breaks} "]
            copied, is_partial = part.end(), False
    return "".join([*made, text[copied:]])


def as_standard_c(text: str) -> str:
    """Such a type becomes opaque, and such a macro unknown. Lines keep their numbers."""
    if "..." in text:
        text = _COMMENT.sub(lambda found: found[1] or " " + _line_breaks(found[0]), text)
        text = _OPAQUE_TYPEDEF.sub(r"typedef \1struct \3_opaque \2\3", text)
        text = _without_partial_records(_UNKNOWN_LENGTH.sub("[]", _UNKNOWN_MACRO.sub("", text)))
    return _CONSTANT.sub(r"\1\2static ", re.sub(r"\bWINAPI\b", "__stdcall", text))
