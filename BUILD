load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")
load("//tools:layer.bzl", "STANDARD", "mortise_layer")

package(default_visibility = ["//visibility:public"])

config_setting(
    name = "optimised",
    values = {"compilation_mode": "opt"},
    visibility = ["//visibility:private"],
)

mortise_layer(
    name = "base",
    linkopts = ["-ldl"],
)

mortise_layer(
    name = "types",
    deps = [":base"],
)

mortise_layer(
    name = "abi",
    deps = [":types"],
)

mortise_layer(
    name = "value",
    deps = [":types"],
)

mortise_layer(
    name = "data",
    deps = [":value"],
)

# To use another libffi, such as the registry's: --@mortise//:libffi=@libffi
label_flag(
    name = "libffi",
    build_setting_default = ":system_libffi",
)

cc_library(
    name = "system_libffi",
    linkopts = ["-lffi"],
    visibility = ["//visibility:private"],
)

mortise_layer(
    name = "call",
    deps = [
        ":abi",
        ":data",
        ":libffi",
    ],
)

mortise_layer(
    name = "cdecl",
    deps = [":types"],
)

mortise_layer(
    name = "ffi",
    deps = [
        ":call",
        ":cdecl",
    ],
)

mortise_layer(
    name = "state",
    apart = [
        "src/state/lock.cc",
        "src/state/scopes.cc",
    ],
    deps = [":value"],
)

mortise_layer(
    name = "eval",
    apart = ["src/eval/loop.cc"],
    deps = [":state"],
)

mortise_layer(
    name = "script",
    deps = [
        ":eval",
        ":ffi",
    ],
)

cc_library(
    name = "mortise",
    hdrs = [
        "include/mortise/implementation.h",
        "include/mortise/mortise.h",
    ],
    strip_include_prefix = "include",
    deps = [":script"],
)

# The version stands in MODULE.bazel alone.
genrule(
    name = "version",
    srcs = ["MODULE.bazel"],
    outs = ["version.cc"],
    cmd = "sed -n 's/^ *version = \\(.*\\),/extern const char mortise_version[] = \\1;/p' $< > $@",
    visibility = ["//visibility:private"],
)

cc_library(
    name = "bind_command",
    srcs = glob(
        [
            "src/cli/bind/*",
            "src/cli/program.*",
            "src/cli/system/*",
        ],
        exclude = ["src/cli/bind/main.cc"],
    ) + ["src/cli/terminal.h"],
    copts = STANDARD,
    linkstatic = True,
    visibility = ["//visibility:private"],
    deps = [
        ":abi",
        ":cdecl",
    ],
)

# What the mortise_bindings rule runs.
cc_binary(
    name = "mortise_bind",
    srcs = ["src/cli/bind/main.cc"],
    copts = STANDARD,
    deps = [":bind_command"],
)

cc_binary(
    name = "mortise_cli",
    srcs = glob(
        ["src/cli/*.*"],
        exclude = [
            "src/cli/program.*",
            "src/cli/terminal.h",
        ],
    ) + [":version"],
    copts = STANDARD,
    deps = [
        ":bind_command",
        ":libffi",
        ":mortise",
    ],
)

# For tests and benchmarks that run a compiler themselves.
filegroup(
    name = "headers",
    srcs = glob(["include/**"]),
    visibility = [
        "//benchmarks:__pkg__",
        "//test:__subpackages__",
    ],
)

exports_files(
    ["MODULE.bazel"],
    visibility = ["//test/package:__pkg__"],
)

# test/docs runs the code in these pages.
exports_files(
    [
        "README.md",
        "docs/tutorial.md",
    ],
    visibility = ["//test/docs:__pkg__"],
)
