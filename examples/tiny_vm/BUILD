load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")

package(default_visibility = ["//test:__subpackages__"])

cc_library(
    name = "vm",
    srcs = [
        "builtins.cc",
        "ffi.cc",
        "vm.cc",
    ],
    hdrs = ["vm.h"],
    linkstatic = True,
    deps = [
        "//:ffi",
        "//:state",
    ],
)

cc_binary(
    name = "tiny",
    srcs = ["main.cc"],
    deps = [":vm"],
)

exports_files([
    "ffi.cc",
    "tour.lisp",
])
