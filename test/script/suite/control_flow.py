"""Branches, loops and every way out of them."""


def classify(n):
    if n < 0:
        return "negative"
    elif n == 0:
        pass
    elif 0 < n <= 9:
        return "digit"
    else:
        return "large"


print([classify(n) for n in (-1, 0, 5, 10)])

for outer in range(3):
    for inner in "abc":
        if inner == "b":
            continue
        if outer == 1:
            break
        print(outer, inner)
    else:
        print("no break", outer)

count = 0
while count < 3:
    count += 1
else:
    print("counted", count)

while True:
    count -= 1
    if not count:
        break

grows = [1]
for item in grows:
    if item < 4:
        grows.append(item + 1)
print(grows, item)


def leave(how):
    for step in range(2):
        try:
            try:
                if how == "break":
                    break
                if how == "continue":
                    continue
                if how == "return":
                    return step
                raise KeyError(how)
            finally:
                print("inner", how)
        except KeyError as problem:
            return problem.args
        finally:
            print("outer", how)
    return "end"


for how in ["break", "continue", "return", "raise"]:
    print(leave(how))


def overrides():
    kept = [1]
    try:
        return kept
    finally:
        kept.append(2)
        kept = None


print(overrides(), 1 if [] else 2, [] or 0 or "last", 1 and [] and 3, not None)
