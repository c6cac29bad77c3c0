load("//test/support:test.bzl", "mortise_test")

mortise_test(
    name = "cdecl_test",
    size = "medium",
    srcs = [
        "errors_test.cc",
        "import_test.cc",
        "oracle.cc",
        "oracle.h",
        "parse_test.cc",
    ],
    deps = ["//:cdecl"],
)
