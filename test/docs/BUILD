load("@rules_cc//cc:defs.bzl", "cc_binary")
load("//test/support:test.bzl", "mortise_test")

# Each page, with its count of complete C++ programs.
PAGES = [
    ("readme", "//:README.md", 1),
    ("tutorial", "//:docs/tutorial.md", 5),
]

PROGRAMS = [
    (
        "%s_%d" % (name, number),
        page,
        number,
    )
    for name, page, count in PAGES
    for number in range(
        1,
        count + 1,
    )
]

[genrule(
    name = name + "_source",
    srcs = [
        "program.awk",
        page,
    ],
    outs = [name + ".cc"],
    cmd = "awk -v wanted=%d -f $(location program.awk) $(location %s) > $@" % (number, page),
) for name, page, number in PROGRAMS]

[cc_binary(
    name = name,
    testonly = True,
    srcs = [name + ".cc"],
    deps = ["//:mortise"],
) for name, _, _ in PROGRAMS]

mortise_test(
    name = "docs_test",
    size = "medium",
    data = ["//:mortise_cli"] + [page for _, page, _ in PAGES] + [name for name, _, _ in PROGRAMS],
    tags = ["no-sanitizer"],
    deps = [],
)
