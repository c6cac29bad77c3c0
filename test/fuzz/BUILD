load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")
load("//test/support:test.bzl", "mortise_test")

cc_library(
    name = "targets",
    testonly = True,
    srcs = [
        "bytecode.cc",
        "declarations.cc",
        "fuel.h",
        "script.cc",
    ],
    hdrs = ["targets.h"],
    linkstatic = True,
    deps = ["//:script"],
)

mortise_test(
    name = "replay_test",
    size = "medium",
    data = glob(["seeds/*/*"]),
    deps = [":targets"],
)

# For tools/fuzz.
[cc_binary(
    name = name,
    testonly = True,
    srcs = ["entry.cc"],
    linkopts = ["-fsanitize=fuzzer"],
    local_defines = ["TARGET=fuzz_" + name],
    tags = ["manual"],
    deps = [":targets"],
) for name in [
    "bytecode",
    "declarations",
    "script",
]]
