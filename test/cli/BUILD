load("//test/support:test.bzl", "mortise_test")

mortise_test(
    name = "cli_test",
    size = "medium",
    data = [
        "//:mortise_cli",
        "//test/call:libshapes.so",
        "//test/call:shapes.h",
    ],
    deps = [],
)
