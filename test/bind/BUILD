load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")
load("//test/support:test.bzl", "mortise_test")
load("//tools:bindings.bzl", "mortise_bindings")

REAL_HEADERS = {
    "ip_bindings": "netinet/ip.h",
    "lua_bindings": [
        "lua5.4/lua.h",
        "lua5.4/lauxlib.h",
    ],
    "png_bindings": "png.h",
    "sqlite3_bindings": "sqlite3.h",
    "stat_bindings": "sys/stat.h",
    "videodev2_bindings": "linux/videodev2.h",
    "zlib_bindings": "zlib.h",
}

[
    mortise_bindings(
        name = name,
        header = header,
        visibility = ["//test:__subpackages__"],
    )
    for name, header in REAL_HEADERS.items()
]

STRICT = [
    "-Wpedantic",
    "-Wconversion",
    "-Wshadow",
]

mortise_test(
    name = "real_headers_test",
    srcs = [
        "agreement.h",
        "real_headers_test.cc",
    ],
    copts = STRICT,
    tags = ["no-sanitizer"],
    deps = REAL_HEADERS.keys() + ["//:cdecl"],
)

# Its source is linked into nothing that takes only its headers.
cc_library(
    name = "awkward_parts",
    srcs = ["awkward.c"],
    hdrs = [
        "awkward.h",
        "parts/awkward_parts.h",
    ],
    # ASan pads a variable's symbol, whose size then differs from its type's.
    copts = ["-fno-sanitize=all"],
    defines = ["AWKWARD_LENGTH=5"],
    includes = ["parts"],
    alwayslink = True,
)

cc_binary(
    name = "libawkward.so",
    linkshared = True,
    deps = [":awkward_parts"],
)

mortise_bindings(
    name = "awkward_bindings",
    header = "awkward.h",
    deps = [":awkward_parts"],
)

# For the linter.
filegroup(
    name = "bindings",
    srcs = REAL_HEADERS.keys() + [":awkward_bindings"],
)

mortise_test(
    name = "awkward_test",
    # Clang warns of the empty struct that awkward.h has on purpose.
    copts = ["-Wno-extern-c-compat"],
    data = [":libawkward.so"],
    tags = ["no-sanitizer"],
    deps = [
        ":awkward_bindings",
        "//:cdecl",
    ],
)

mortise_test(
    name = "command_test",
    size = "medium",
    data = [
        "//:headers",
        "//:mortise_cli",
    ],
    tags = ["no-sanitizer"],
    deps = [],
)
