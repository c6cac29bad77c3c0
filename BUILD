load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")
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

mortise_layer(
    name = "cdecl",
    deps = [":types"],
)

cc_library(
    name = "mortise",
    hdrs = ["include/mortise/mortise.h"],
    strip_include_prefix = "include",
    deps = [
        ":call",
        ":cdecl",
    ],
)

# The version stands in MODULE.bazel alone.
genrule(
    name = "version",
    srcs = ["MODULE.bazel"],
    outs = ["version.cc"],
    cmd = "sed -n 's/^ *version = \\(.*\\),/extern const char mortise_version[] = \\1;/p' $< > $@",
    visibility = ["//visibility:private"],
)

cc_binary(
    name = "mortise_cli",
    srcs = glob(["src/cli/*"]) + [":version"],
    deps = [":mortise"],
)

# For tests that run a compiler themselves.
filegroup(
    name = "headers",
    srcs = glob(["include/**/*.h"]),
    visibility = ["//test:__subpackages__"],
)
