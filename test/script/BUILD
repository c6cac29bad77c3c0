load("//test/support:test.bzl", "mortise_test")

mortise_test(
    name = "script_test",
    size = "medium",
    srcs = [
        "ffi_test.cc",
        "language_test.cc",
        "session_test.cc",
        "support.h",
    ],
    deps = ["//:script"],
)

mortise_test(
    name = "command_test",
    size = "medium",
    data = [
        "//:mortise_cli",
        "//examples:scripts",
    ],
    linkopts = ["-lutil"],
    deps = [],
)

mortise_test(
    name = "oracle_test",
    size = "medium",
    data = glob(["**/*.py"]) + ["//:mortise_cli"],
    deps = [],
)
