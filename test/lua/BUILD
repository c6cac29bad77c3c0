load("//test/support:test.bzl", "mortise_test")

mortise_test(
    name = "lua_test",
    size = "medium",
    data = glob([
        "*.lua",
        "*.py",
    ]) + [
        "//examples/lua:mortise.so",
        "//examples/lua:scripts",
        "//test/abi:generator",
        "//test/control:libunruly.so",
        "//test/control:unruly.h",
    ],
    linkopts = ["-llua5.4"],
    deps = ["//test/headers:fixture"],
)
