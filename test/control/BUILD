load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")
load("//test/support:test.bzl", "mortise_test")

exports_files(["unruly.h"])

cc_binary(
    name = "libunruly.so",
    testonly = True,
    srcs = [
        "unruly.cc",
        "unruly.h",
    ],
    # Real libraries have no sanitizer's frames, which would be too large for a jump in a fiber.
    copts = ["-fno-sanitize=address"],
    linkshared = True,
    visibility = ["//test:__subpackages__"],
)

cc_library(
    name = "without_exceptions",
    testonly = True,
    srcs = ["without_exceptions.cc"],
    copts = ["-fno-exceptions"],
    linkstatic = True,
    deps = ["//:call"],
)

mortise_test(
    name = "control_test",
    size = "medium",
    srcs = [
        "exceptions_test.cc",
        "fixture.h",
        "jumps_test.cc",
        "process_test.cc",
        "script_test.cc",
        "stress_test.cc",
        "unruly.h",
        ":libunruly.so",
    ],
    data = [
        "unruly.h",
        "//examples:scripts",
    ],
    deps = [
        ":without_exceptions",
        "//:mortise",
        "//test/script:support",
    ],
)
