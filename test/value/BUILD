load("//test/support:test.bzl", "mortise_test")

mortise_test(
    name = "value_test",
    deps = ["//:value"],
)
