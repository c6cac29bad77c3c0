load("@rules_cc//cc:defs.bzl", "cc_library")
load("//test/support:test.bzl", "mortise_test")

GENERATOR = glob(["*.py"])

FORMS_SEED = 100

FORMS_TYPES = 184

genrule(
    name = "forms_source",
    srcs = GENERATOR,
    outs = ["forms.cc"],
    cmd = "python3 -B $(location corpus.py) --cpp --seed %d --types %d --functions 0 --out $@" % (FORMS_SEED, FORMS_TYPES),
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
    defines = [
        "FORMS_SEED=%d" % FORMS_SEED,
        "FORMS_TYPES=%d" % FORMS_TYPES,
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
    ],
)
