load("@mortise//tools:bindings.bzl", "mortise_bindings")
load("@rules_cc//cc:defs.bzl", "cc_binary")

mortise_bindings(
    name = "sqlite3_bindings",
    header = "sqlite3.h",
)

cc_binary(
    name = "main",
    srcs = ["main.cc"],
    deps = [":sqlite3_bindings"],
)
