load("//test/support:test.bzl", "mortise_test")

mortise_test(
    name = "hosts_test",
    srcs = [
        "hosts_test.cc",
        "object_host.h",
    ],
    deps = ["//:ffi"],
)

mortise_test(
    name = "table_test",
    tags = ["no-sanitizer"],
    deps = [
        "//:ffi",
        "//test/bind:zlib_bindings",
    ],
)

mortise_test(
    name = "tiny_vm_test",
    size = "medium",
    data = [
        "//examples/tiny_vm:ffi.cc",
        "//examples/tiny_vm:tiny",
        "//examples/tiny_vm:tour.lisp",
        "//test/abi:generator",
    ],
    deps = [
        "//examples/tiny_vm:vm",
        "//test/abi:corpus",
    ],
)
