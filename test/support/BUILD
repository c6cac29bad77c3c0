load("@rules_cc//cc:defs.bzl", "cc_library")

# doctest's main(), and what tests of every layer share.
cc_library(
    name = "support",
    testonly = True,
    srcs = [
        "main.cc",
        "process.cc",
    ],
    hdrs = [
        "check.h",
        "memory.h",
        "process.h",
        "system.h",
    ],
    linkstatic = True,
    visibility = ["//test:__subpackages__"],
    deps = ["//:types"],
)

cc_library(
    name = "stack_host",
    testonly = True,
    hdrs = ["stack_host.h"],
    visibility = ["//test:__subpackages__"],
    deps = ["//:data"],
)
