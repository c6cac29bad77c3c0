load("@rules_cc//cc:defs.bzl", "cc_binary")
load("//test/support:test.bzl", "mortise_test")

# Neither the FFI nor libffi is linked.
mortise_test(
    name = "state_test",
    size = "medium",
    srcs = [
        "closing_test.cc",
        "imports_test.cc",
        "interpreter_test.cc",
        "lock_test.cc",
        "support.h",
        "thread_state_test.cc",
    ],
    deps = ["//:state"],
)

mortise_test(
    name = "codecs_test",
    deps = ["//:state"],
)

cc_binary(
    name = "shutdown",
    testonly = True,
    srcs = ["shutdown.cc"],
    deps = [
        "//:call",
        "//:state",
    ],
)

mortise_test(
    name = "ffi_test",
    size = "medium",
    srcs = [
        "ffi_test.cc",
        "stress_test.cc",
        "support.h",
    ],
    data = [
        ":shutdown",
        "//examples:small_host",
    ],
    deps = [
        "//:call",
        "//:state",
        "//test/support:stack_host",
    ],
)
