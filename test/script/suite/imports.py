"""Modules beside the script, and the table of them."""

import sys

import _helper
import _helper as again
from _helper import (double, shared as theirs,)

theirs.append(1)
_helper.factor = 3
print(again is _helper, double(2), _helper.shared, _helper.__name__, sys.modules["_helper"] is again)
print(sys.argv[1:], __name__ in ("__main__", "subject"), "_helper" in sys.modules, sys.modules.get("none"))

del sys.modules["_helper"]
import _helper

print(_helper is again, _helper.double(2))
sys.modules["forbidden"] = None
try:
    import forbidden
except ImportError as e:
    print(type(e).__name__)
try:
    import no_such_module
except ImportError as e:
    print(repr(e))
try:
    from _helper import nothing
except ImportError as e:
    print(type(e).__name__)
for _ in range(2):
    try:
        import _failing
    except ZeroDivisionError:
        print("_failing" in sys.modules)
sys.stdout.write("written\n")
print("to errors", file=sys.stderr)
sys.exit(3)
