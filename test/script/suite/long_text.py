"""Text that is long enough to be appended to in place, and searched by other means."""

start = "é" * 300
whole = start + "."
earlier = whole
whole += "a"
whole += "b"
whole += whole
print(len(earlier), len(whole), whole[299:304], whole[-3:])


def in_cells():
    text = start + "."
    seen = []

    def add(more):
        nonlocal text
        text += more

    for letter in "xyz":
        add(letter)
        text += letter.upper()
        if letter == "y":
            seen.append(text)
    return text[300:], seen[0][300:]


def in_items():
    rows = [start + "0", start + "1"]
    table = {"k": start + "k", start + "2": 2}
    rows.append(rows[0])
    for letter in "xy":
        rows[0] += letter
        rows[-2] += letter
        table["k"] += letter
    for key in list(table)[1:]:
        table[key] = key
        table[key] += "!"
    fixed = (start + "t",)
    try:
        fixed[0] += "u"
    except TypeError:
        print(fixed[0][300:])
    return [row[300:] for row in rows], [(key[-1], item[300:]) for key, item in table.items()]


print(in_cells(), in_items())
for size in [1, 2, 31, 32, 33, 100]:
    part = "a" * size + "é"
    for gap in [0, 1, size, 2 * size, 2 * size + 3, 900]:
        text = "a" * 7 + part + "a" * gap + part + "a" * gap
        print(text.find(part), text.rfind(part), text.rfind(part + "b"), text.rfind(part, 0, len(text) - gap - 1))
        print(text.count(part), part in text, [len(each) for each in text.rsplit(part)], len(text.replace(part, "")))
print(("abc" * 37)[::-7], "ab".center(9, "é"), "aZ@[`{é".swapcase(), b"aZ@[`{\xe9".title(), "ÿµА".upper())
print(("é" * 40 + "z").encode("latin-1")[-3:], ("ab€" * 30).encode("ascii", "replace")[-7:], (b"a\xc3\xa9" * 30 + b"\xc3").decode(errors="replace")[-4:])
