"""Parameters, closures and scopes."""


def everything(a, b=2, *rest, c, d=[]):
    """A default is made once."""
    d.append(a)
    return a, b, rest, c, d


print(everything(1, c=3), everything(1, 2, 3, 4, c=5, d=[0]), everything(*[7, 8], *"x", c=0))
print(everything(c=1, b=0, a=9), everything.__name__, (lambda *, k=1: k)(k=2))
for wrong in [lambda: everything(), lambda: everything(1, a=1, c=1), lambda: everything(1, c=1, z=1)]:
    try:
        wrong()
    except TypeError:
        print("refused")


def counter(start: int, step: "anything" = 1) -> Undefined:
    def advance():
        def really():
            nonlocal start
            start += step

        really()
        return start

    return advance


first, second = counter(0), counter(10, 5)
print(first(), first(), second(), first())
print([f() for f in [lambda: n for n in range(3)]], [f() for f in [lambda n=n: n for n in range(3)]])

n = "global"
print([n for n in range(2)], n, [(a, b) for a in range(3) if a for b in range(a)], {k: n for k in "ab"})


def scopes():
    global made
    made = [n for _ in "x"]
    late: int
    try:
        print(late)
    except UnboundLocalError as problem:
        print(problem)
    late = 1
    read = lambda: late
    del late
    try:
        read()
    except NameError as problem:
        print(type(problem).__name__)


scopes()
print(made)


def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)


def empty():
    """Only this."""


def order(tag):
    print("run", tag)
    return tag


print(fib(6), empty(), sorted([3, 1, 2], key=lambda x: -x), list(map(fib, range(4))))
table = {order("k"): order("v")}
table[order("key")] = order("item")
table[order("k")] += order("more")
len = order
print(len("shadowed"))
del len
print(len(table))
