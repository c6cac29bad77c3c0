load("//test/support:test.bzl", "mortise_test")

mortise_test(
    name = "base_test",
    deps = ["//:base"],
)
