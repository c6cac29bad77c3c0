"""What help() shows for the compiled methods. CPython reads each one's signature from its start."""

_METHODS = {
    "addressof($self, cdata, /, *fields)": (
        "A pointer to a struct or an array, to one of its parts, or to a library's symbol."
    ),
    "alignof($self, cdecl)": "The alignment of a type or a cdata, in bytes.",
    "cast($self, cdecl, source)": "C's cast, which is the only conversion that wraps.",
    "from_buffer($self, cdecl, python_buffer=None, require_writable=False)": (
        "A cdata over a buffer's memory, with no copy. With one argument, the type is char[]."
    ),
    "from_handle($self, x)": "The object that was given to new_handle().",
    "gc($self, cdata, destructor, size=0)": (
        "A cdata that calls destructor(cdata) when it is freed. None cancels the destructor."
    ),
    "memmove($self, dest, src, n)": "Copies n bytes, within any known bounds.",
    "new($self, cdecl, init=None)": (
        "Zeroed memory for 'T *' or 'T[n]', which lives as long as anything points into it."
    ),
    "new_handle($self, x)": "A void * that keeps x alive, for C to hand back.",
    "offsetof($self, cdecl, /, *fields)": "The offset of a field or an element, in bytes.",
    "release($self, x)": "Gives up what the cdata owns, now. Using the cdata is then an error.",
    "sizeof($self, cdecl)": "The size of a type or a cdata, in bytes.",
    "string($self, cdata, maxlen=-1)": (
        "A C string: bytes for char, and str for wide characters. For an enum, its value's name."
    ),
    "unpack($self, cdata, length)": "Exactly so many elements: as bytes, a str or a list.",
    "unpinned($self, cdata)": "The bare address, which keeps nothing alive.",
}
DOCUMENTATION = {head.split("(")[0]: f"{head}\n--\n\n{text}" for head, text in _METHODS.items()}
