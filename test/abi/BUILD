load("@rules_cc//cc:defs.bzl", "cc_library")
load("//test/support:test.bzl", "mortise_test")

GENERATOR = glob(["*.py"])

filegroup(
    name = "generator",
    srcs = GENERATOR,
    visibility = ["//test:__subpackages__"],
)

genrule(
    name = "forms_source",
    srcs = GENERATOR,
    outs = ["forms.cc"],
    cmd = "python3 -B $(location corpus.py) --cpp --seed 100 --types 184 --functions 0 --out $@",
)

cc_library(
    name = "forms",
    testonly = True,
    srcs = ["forms.cc"],
    hdrs = ["forms.h"],
    copts = [
        "-w",
        "-Wno-psabi",
        "-Wno-packed-bitfield-compat",
    ],
    linkstatic = True,
    deps = ["//:types"],
)

cc_library(
    name = "corpus",
    testonly = True,
    srcs = [
        "corpus.cc",
        "places.cc",
    ],
    hdrs = ["corpus.h"],
    linkstatic = True,
    visibility = ["//test:__subpackages__"],
    deps = [
        "//:call",
        "//:cdecl",
        "//test/support",
        "//test/support:stack_host",
    ],
)

mortise_test(
    name = "corpus_test",
    size = "large",
    data = GENERATOR,
    deps = [
        ":corpus",
        ":forms",
        "//:state",
    ],
)
