"""Lists, tuples, dicts and iterators."""

a, (b, *c), [d, e] = 1, "xyz", range(2)
a, b = b, a
print(a, b, c, d, e, [*c, 0, *"pq"], (*c,), ())
items = list(range(10))
items[1:3] = "abc"
del items[::4], items[0]
items += (1,)
items *= 2
print(items, items[-1:2:-3], items.pop(), items.index(5), [0] * 3 + [1], (1, 2) < (1, 3))
items = [3, 1, 2]
items.insert(-9, 0)
items.sort(key=lambda x: x % 2, reverse=True)
items.append(items)
print(items, len(items))

table = dict([("b", 1)], a=2) | {3: 4, 1.0: 5, True: 6}
view = table.items()
table["z"] = table.pop("b")
print(table, view, table.keys(), table.values(), ("a", 2) in view, list(reversed(table)))
print(table.popitem(), table.setdefault("n", []), dict.fromkeys("ab"), len(view), 6 in table.values())
try:
    for key, item in view:
        del table[key]
except RuntimeError as e:
    print(e)

numbers = iter(range(7))
print(next(numbers), list(zip(numbers, "ab")), 5 in numbers, list(numbers), next(numbers, "end"))
print(list(enumerate("ab", 1)), list(filter(None, [0, 1])), list(iter([1, 2, 3].pop, 1)))
print(min("bca"), max([], default=0), sum([0.1] * 10), any([]), all([]), range(0, 9, 2)[1:], sorted(table, key=str))
push = items.append
push(1)
print(push == items.append, list(map(str.upper, "ab")), type(items) is list, type(None), isinstance(True, int))
print(getattr("a", "upper")(), hasattr(1, "nothing"), callable(len), 2**-1, -7 // 2, -7 % 3, 7 / 2, divmod(-7.5, 2))
long = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, a]
print(long, {0: 0, 1: 1, 2: 2, 3: 3, 4: 4, 5: 5, 6: 6, 7: 7, 8: 8, 9: 9, 10: 0, 11: 1, 12: 2, 13: 3, 14: 4, 15: 5, 16: 6, a: b})


def grow():
    text = "é"
    same = text
    for number in range(4):
        text += str(number) + "€"
        print(len(text), text[-2], {text: 1}[text[:1] + text[1:]])
    text += text
    return same, [text[at] for at in (9, 2, 17, 0, 8)], text.find("€", 5), text.rfind("1")


stack = dict.fromkeys(range(9))
del stack[7], stack[3], long[:30]
print(grow(), [stack.popitem()[0] for _ in range(5)], list(reversed(stack)), long)
