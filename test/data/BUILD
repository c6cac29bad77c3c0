load("//test/support:test.bzl", "mortise_test")

mortise_test(
    name = "data_test",
    srcs = [
        "buffers_test.cc",
        "cdata_test.cc",
        "fielddesc_test.cc",
        "pins_test.cc",
        "pointers_test.cc",
        "random_test.cc",
        "second_host_test.cc",
    ],
    deps = [
        "//:data",
        "//test/support:stack_host",
    ],
)
