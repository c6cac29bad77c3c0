load("//test/support:test.bzl", "mortise_test")

mortise_test(
    name = "eval_test",
    size = "medium",
    srcs = [
        "collector_test.cc",
        "loop_test.cc",
        "operations_test.cc",
        "programs.h",
        "verifier_test.cc",
    ],
    data = ["operations.py"],
    deps = [
        "//:call",
        "//:eval",
    ],
)
