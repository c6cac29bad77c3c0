load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools:layer.bzl", "mortise_layer")

package(default_visibility = ["//visibility:public"])

mortise_layer(name = "base")

mortise_layer(
    name = "types",
    deps = [":base"],
)

mortise_layer(
    name = "value",
    deps = [":types"],
)

mortise_layer(
    name = "data",
    deps = [":value"],
)

mortise_layer(
    name = "call",
    linkopts = [
        "-lffi",
        "-ldl",
    ],
    deps = [":data"],
)

cc_library(
    name = "mortise",
    hdrs = ["include/mortise/mortise.h"],
    strip_include_prefix = "include",
    deps = [":call"],
)

# For tests that run a compiler themselves.
filegroup(
    name = "headers",
    srcs = glob(["include/**/*.h"]),
    visibility = ["//test:__subpackages__"],
)
