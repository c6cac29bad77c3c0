load("//test/support:test.bzl", "mortise_test")

mortise_test(
    name = "data_test",
    srcs = [
        "buffers_test.cc",
        "cdata_test.cc",
        "fielddesc_test.cc",
        "other_machines_test.cc",
        "pins_test.cc",
        "pointers_test.cc",
        "random_test.cc",
        "second_host_test.cc",
    ],
    data = ["//examples:elf_sections"],
    deps = [
        "//:cdecl",
        "//:data",
        "//test/support:stack_host",
    ],
)
