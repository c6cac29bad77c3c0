"""Runs subject.py, and prints its events among its output. Both interpreters run this."""

import sys


def trace(frame, event, argument):
    if not frame.f_code.co_filename.endswith("subject.py"):
        return None
    kind = type(argument)
    if event == "exception":
        shown = argument[0].__name__
    else:
        shown = ascii(argument) if kind in (int, bool, str, type(None)) else "..."
    print("@", event, frame.f_lineno, frame.f_code.co_name, shown)
    return trace


sys.settrace(trace)
try:
    import subject  # noqa: F401
finally:
    sys.settrace(None)
