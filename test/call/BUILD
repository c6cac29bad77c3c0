load("@rules_cc//cc:defs.bzl", "cc_binary")
load("//test/support:test.bzl", "mortise_test")

exports_files(["shapes.h"])

cc_binary(
    name = "libshapes.so",
    testonly = True,
    srcs = [
        "shapes.c",
        "shapes.h",
    ],
    copts = ["-Wno-psabi"],
    linkshared = True,
    visibility = ["//test:__subpackages__"],
)

mortise_test(
    name = "call_test",
    srcs = [
        "by_value_test.cc",
        "callback_test.cc",
        "checked_test.cc",
        "conventions_test.cc",
        "declared_test.cc",
        "fixture.h",
        "interfaces_test.cc",
        "odd_types_test.cc",
        "portable_test.cc",
        "shapes.h",
        "system_test.cc",
        "variadic_test.cc",
        "wrapped_test.cc",
    ],
    copts = ["-Wno-psabi"],
    data = [":libshapes.so"],
    linkopts = ["-lz"],
    deps = [
        "//:mortise",
        "//test/support:stack_host",
    ],
)

mortise_test(
    name = "loans_test",
    deps = ["//:mortise"],
)

mortise_test(
    name = "thunks_test",
    size = "medium",
    deps = ["//:mortise"],
)

cc_binary(
    name = "libunused_variable.so",
    testonly = True,
    srcs = ["unused_variable.c"],
    # Clang's ASan would add its padding to the symbol's size.
    copts = ["-fno-sanitize=all"],
    linkshared = True,
)

mortise_test(
    name = "library_test",
    srcs = [
        "library_test.cc",
        ":libunused_variable.so",
    ],
    data = [
        ":libunused_variable.so",
        "//examples:sqlite",
        "//examples:tour",
    ],
    deps = ["//:mortise"],
)
