load("@rules_cc//cc:defs.bzl", "cc_library")
load("//test/support:test.bzl", "mortise_test")

cc_library(
    name = "support",
    testonly = True,
    hdrs = ["support.h"],
    visibility = ["//test:__subpackages__"],
)

mortise_test(
    name = "script_test",
    size = "medium",
    srcs = [
        "ffi_test.cc",
        "language_test.cc",
        "session_test.cc",
    ],
    deps = [
        ":support",
        "//:script",
    ],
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
