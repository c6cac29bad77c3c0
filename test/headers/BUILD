load("@rules_cc//cc:defs.bzl", "cc_library")
load("//test/support:test.bzl", "mortise_test")
load("//tools:bindings.bzl", "mortise_bindings")

mortise_bindings(
    name = "chosen",
    defines = ["EXTRA_DEFINITION=3"],
    header = "whole.h",
    only = [
        "*ed",
        "*_of",
        "ask_*",
    ],
    skip = ["sum_*"],
    table = "chosen_table",
)

mortise_bindings(
    name = "stubbed",
    header = "whole.h",
    library = "libwhole.so.1",
    stubs = True,
)

# For the linter.
filegroup(
    name = "bindings",
    srcs = [
        "chosen.h",
        "stubbed.h",
    ],
)

cc_library(
    name = "fixture",
    testonly = True,
    hdrs = ["fixture.h"],
    data = [
        "whole.c",
        "whole.h",
    ],
    visibility = ["//test/lua:__pkg__"],
    deps = ["//test/support"],
)

mortise_test(
    name = "wrappers_test",
    size = "medium",
    srcs = [
        "programs_test.cc",
        "wrappers_test.cc",
    ],
    data = [
        "whole.py",
        "//:mortise_cli",
        "//examples:scripts",
    ],
    deps = [
        ":fixture",
        "//:ffi",
    ],
)

mortise_test(
    name = "rules_test",
    tags = ["no-sanitizer"],
    deps = [
        ":chosen",
        ":fixture",
        ":stubbed",
        "//:ffi",
    ],
)
