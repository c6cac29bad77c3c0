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

cc_binary(
    name = "elf_sections",
    srcs = ["elf_sections.cc"],
    visibility = ["//test:__subpackages__"],
    deps = ["//:data"],
)

cc_binary(
    name = "small_host",
    srcs = ["small_host.cc"],
    visibility = ["//test:__subpackages__"],
    deps = ["//:state"],
)

filegroup(
    name = "scripts",
    srcs = glob(["scripts/*.py"]),
    visibility = ["//test:__subpackages__"],
)
