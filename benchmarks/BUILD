load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")
load("//tools:bindings.bzl", "mortise_bindings")

# Every loop and callee starts a cache line, so that no path wins by where it happens to lie.
ALIGNED = [
    "-falign-functions=64",
    "-falign-loops=64",
]

cc_binary(
    name = "libcallees.so",
    srcs = [
        "callees.c",
        "callees.h",
    ],
    # GCC's vectoriser makes the struct callee cost more than any way of calling it.
    copts = ALIGNED + ["-fno-tree-vectorize"],
    linkshared = True,
)

cc_library(
    name = "table",
    srcs = [
        "allocations.cc",
        "report.cc",
        "report.h",
        "table.cc",
    ],
    hdrs = [
        "allocations.h",
        "table.h",
    ],
    linkopts = ["-lbenchmark"],
    linkstatic = True,
    alwayslink = True,
)

cc_binary(
    name = "parsing",
    srcs = ["parsing.cc"],
    linkopts = ["-lbenchmark"],
    deps = ["//:cdecl"],
)

cc_binary(
    name = "call_overhead",
    srcs = [
        "call_overhead.cc",
        "call_plans.h",
        "callbacks.cc",
        "callee_types.h",
        "callees.h",
        "digest.h",
        "everyday.h",
        "everyday_calls.cc",
        "everyday_data.cc",
        "everyday_rows.cc",
        "everyday_rows.h",
        "field_access.cc",
        "job_ways.h",
        "jobs.cc",
        "peers.h",
        "second_host.h",
        "setting.cc",
        "setting.h",
    ],
    copts = ALIGNED,
    data = [
        "callees.h",
        ":libcallees.so",
    ],
    linkopts = ["-lffcall"],
    deps = [
        ":table",
        "//:mortise",
    ],
)

cc_binary(
    name = "state",
    srcs = [
        "callees.h",
        "cpython.h",
        "state.cc",
    ],
    copts = ALIGNED,
    data = [":libcallees.so"],
    linkopts = ["-llua5.4"],
    deps = [
        ":table",
        "//:mortise",
    ],
)

cc_binary(
    name = "small_program",
    srcs = ["small_program.cc"],
    deps = ["//:mortise"],
)

cc_binary(
    name = "build_cost",
    srcs = ["build_cost.cc"],
    data = [
        ":small_program",
        "//:headers",
        "//:mortise_bind",
    ],
)

cc_binary(
    name = "by_hand.so",
    srcs = [
        "callees.h",
        "lua_binding.c",
        ":libcallees.so",
    ],
    copts = ALIGNED,
    linkshared = True,
)

cc_library(
    name = "process",
    srcs = ["process.cc"],
    hdrs = ["process.h"],
)

cc_binary(
    name = "scripts",
    srcs = [
        "everyday_programs.h",
        "script_programs.h",
        "scripts.cc",
    ],
    data = [
        "callees.h",
        "python_binding.c",
        "python_operations.py",
        "python_peers.py",
        ":by_hand.so",
        ":libcallees.so",
        "//:mortise_cli",
        "//examples/lua:mortise.so",
    ],
    deps = [":process"],
)

cc_binary(
    name = "growth",
    srcs = [
        "growth.cc",
        "growth_jobs.cc",
        "growth_jobs.h",
        "growth_programs.h",
    ],
    data = [
        "//:mortise_cli",
        "//examples/lua:mortise.so",
    ],
    deps = [
        ":process",
        "//:mortise",
    ],
)

mortise_bindings(
    name = "zlib_stubs",
    header = "zlib.h",
    library = "z",
    only = ["zlib*"],
    skip = ["zlibVersion"],
    stubs = True,
)

cc_binary(
    name = "wrappers",
    srcs = ["wrappers.cc"],
    copts = ALIGNED,
    data = [
        "wrapped.h",
        ":libcallees.so",
    ],
    linkopts = ["-lz"],
    deps = [
        ":process",
        ":table",
        ":zlib_stubs",
        "//:ffi",
    ],
)

cc_binary(
    name = "header_sweep",
    srcs = ["header_sweep.cc"],
    deps = ["//:ffi"],
)
