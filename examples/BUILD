load("@rules_cc//cc:defs.bzl", "cc_binary")

cc_binary(
    name = "tour",
    srcs = ["tour.cc"],
    visibility = ["//test:__subpackages__"],
    deps = ["//:mortise"],
)

cc_binary(
    name = "sqlite",
    srcs = ["sqlite.cc"],
    visibility = ["//test:__subpackages__"],
    deps = ["//:mortise"],
)
