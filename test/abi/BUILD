load("@rules_cc//cc:defs.bzl", "cc_library")
load("//test/support:test.bzl", "mortise_test")

GENERATOR = glob(["*.py"])

filegroup(
    name = "generator",
    srcs = GENERATOR,
    visibility = ["//test/lua:__pkg__"],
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

mortise_test(
    name = "corpus_test",
    size = "large",
    srcs = [
        "corpus.cc",
        "corpus.h",
        "corpus_test.cc",
    ],
    data = GENERATOR,
    deps = [
        ":forms",
        "//:mortise",
        "//test/support:stack_host",
    ],
)
