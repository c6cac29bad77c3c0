load("//test/support:test.bzl", "mortise_test")

mortise_test(
    name = "types_test",
    srcs = [
        "builder_test.cc",
        "compare_test.cc",
        "ctype_test.cc",
        "describe_test.cc",
        "fields_test.cc",
        "other_file.cc",
        "other_file.h",
        "record_test.cc",
    ],
    tags = ["no-sanitizer"],
    deps = ["//:types"],
)

mortise_test(
    name = "layout_test",
    size = "medium",
    tags = ["no-sanitizer"],
    deps = ["//:types"],
)

mortise_test(
    name = "compile_test",
    size = "medium",
    data = ["//:headers"],
    tags = ["no-sanitizer"],
    deps = [],
)
