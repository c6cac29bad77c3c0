"""Raising, matching and chaining."""


def describe(e):
    chain = []
    while e is not None:
        chain.append((type(e).__name__, e.args, e.__suppress_context__))
        e = e.__cause__ or e.__context__
    return chain


def attempt(action):
    try:
        action()
    except (KeyError, IndexError) as e:
        print("lookup", repr(e), e)
    except ArithmeticError, AssertionError:
        print("sum or claim")
    except Exception as e:
        print(describe(e), e.__traceback__.tb_lineno, e.__traceback__.tb_next.tb_lineno)
    else:
        print("fine")


def chained():
    try:
        {}["k"]
    except KeyError as first:
        raise ValueError("second", 2) from first


def implied():
    try:
        raise TypeError
    finally:
        raise RuntimeError("last")


def again():
    try:
        raise OSError(2, "gone", "file")
    except OSError as e:
        print(e, e.errno, e.strerror, e.filename, isinstance(e, FileNotFoundError))
        raise


def claims():
    assert 1 + 1 == 3, "arithmetic"


for action in [chained, implied, again, claims, lambda: [][0], lambda: {}[1], lambda: 1 // 0, dict]:
    attempt(action)

try:
    raise StopIteration(4)
except StopIteration as stop:
    print(stop.value)
try:
    stop
except NameError as e:
    print(e)
for wrong in [1, "text", int]:
    try:
        raise wrong
    except TypeError as e:
        print(e)
print(issubclass(TabError, SyntaxError), ValueError, str(KeyError("k")), repr(Exception()))
chained()
