"""Literals, f-strings and text that is not ASCII."""

größe = 3
名前 = "naïve café 😀"
print(größe, 名前, len(名前), 名前[2], 名前[::-1], 名前.upper(), 名前.encode(), ascii(名前))
print("a" "b" 'c', b"\x00\377\n" rb"\n", r"\"\d", "\u20ac\U0001f600\101\q", """x
  y""", 'it\'s', "line \
goes on")
print(0x_ff, 0o17, 0b101, 1_000, 1e3, 1_0.5e-1, .5, 5., 00, -9223372036854775808, 18446744073709551615)
width, pi, word = 8, 3.14159, "hi"
print(f"{pi:{width}.2f}|{word!r:>{width}}|{{}}|{width=}|{ pi = :.1f}|{word=!s}|{1,2}|{width != 3}")
print(f"{"nested" + f'{word}'}", f"{'a':*^5}" "plain" f"{{{width:#06x}}}", rf"\n{word}\{width}", f"")
print(f"""{
    width + 1  # a comment
}""", f"{(lambda: 5)()} { {'k': 1}['k'] } {width:=4} {None} {[1, 'a']}")
changing = [1]
print(f"{changing}{changing.append(2)}{changing}")
print("%-5s|%05.1f|%#x|%r" % ("ab", 2.25, 255, "q"), "%(a)s" % {"a": 1}, "{0[1]} {x.args}".format("ab", x=KeyError(1)))
print("ΟΔΟΣ Σ".lower(), "straße".title(), " a  b ".split(), "a,b,,c".rsplit(",", 2), "-".join("xyz"))
print("é".encode("latin-1"), b"\xff".decode("utf-8", "replace"), str(b"ab", "ascii"), bytes.fromhex("01 ff").hex(":"))
print("a", "b", sep="", end="!\n")
for bad in [lambda: b"\xff".decode(), lambda: "é".encode("ascii"), lambda: print("\ud800")]:
    try:
        bad()
    except UnicodeError as problem:
        print(type(problem).__name__)
