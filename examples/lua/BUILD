load("@rules_cc//cc:defs.bzl", "cc_binary")

cc_binary(
    name = "mortise.so",
    srcs = [
        "host.h",
        "module.cc",
        "prelude.h",
    ],
    copts = [
        "-fvisibility=hidden",
        "-fno-plt",
        "-fno-tree-slp-vectorize",
    ],
    # C may call a callback after Lua has closed, so the code must stay.
    linkopts = [
        "-Wl,-z,nodelete",
        "-Wl,--exclude-libs,ALL",
    ],
    linkshared = True,
    visibility = [
        "//benchmarks:__pkg__",
        "//test:__subpackages__",
    ],
    deps = ["//:ffi"],
)

filegroup(
    name = "scripts",
    srcs = glob(["*.lua"]),
    visibility = ["//test:__subpackages__"],
)
