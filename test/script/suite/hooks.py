"""sys's frames, hooks and limits."""

# Not traced, since it sets hooks of its own.
import sys


def where():
    frame = sys._getframe()
    return frame is sys._getframe(0), frame.f_lineno, frame.f_back.f_code.co_name, sys._getframe(1).f_lineno


def caller():
    return where()


def escaped():
    return sys._getframe()


print(caller(), escaped().f_lineno, escaped().f_back is sys._getframe(), sys._getframe().f_back)


def work(n):
    try:
        len(n)
    except TypeError:
        n = abs(n)
    return [n].pop()


def profile(frame, event, argument):
    print(event, frame.f_code.co_name, frame.f_lineno, getattr(argument, "__name__", argument))


sys.setprofile(profile)
work(-1)
sys.setprofile(None)


def local(frame, event, argument):
    print("local", event, frame.f_lineno)


def chooses(frame, event, argument):
    print("global", event, frame.f_code.co_name)
    return local if frame.f_code.co_name == "where" else None


sys.settrace(chooses)
caller()
print(sys.gettrace() is chooses)


def joins_in():
    sys._getframe().f_trace = local
    x = 1
    return x


joins_in()


def fails(frame, event, argument):
    if event == "line":
        raise KeyError("in the hook")
    return fails


sys.settrace(fails)
try:
    caller()
except KeyError as e:
    print(e, sys.gettrace())


def descend(depth):
    try:
        return descend(depth + 1)
    except RecursionError:
        return depth


print(sys.getrecursionlimit(), descend(0))
sys.setrecursionlimit(200)
print(descend(0), sys.getswitchinterval())
sys.setswitchinterval(0.001)
print(sys.getswitchinterval())
for wrong in [lambda: sys.setrecursionlimit(0), lambda: sys.setrecursionlimit(1), lambda: sys._getframe(99)]:
    try:
        wrong()
    except (ValueError, RecursionError) as e:
        print(type(e).__name__)
sys.exit("a message")
