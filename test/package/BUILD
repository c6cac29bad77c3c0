load("@rules_cc//cc:defs.bzl", "cc_binary")
load("//test/support:test.bzl", "mortise_test")

mortise_test(
    name = "headers_test",
    size = "medium",
    data = [
        "//:MODULE.bazel",
        "//:headers",
    ],
    tags = ["no-sanitizer"],
    deps = [],
)

# Each has a copy of the library of its own, and exports one symbol.
[
    cc_binary(
        name = "lib%s.so" % name,
        testonly = True,
        srcs = [
            "plugin.cc",
            "plugin.h",
        ],
        copts = [
            "-fvisibility=hidden",
            "-fvisibility-inlines-hidden",
        ],
        linkopts = ["-Wl,--exclude-libs,ALL"],
        linkshared = True,
        deps = ["//:mortise"],
    )
    for name in [
        "first",
        "second",
    ]
]

mortise_test(
    name = "shared_objects_test",
    srcs = [
        "plugin.h",
        "shared_objects_test.cc",
    ],
    data = [
        ":libfirst.so",
        ":libsecond.so",
        "//:headers",
    ],
    deps = ["//:mortise"],
)
