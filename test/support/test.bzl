"""The tests of one folder."""

load("@rules_cc//cc:defs.bzl", "cc_test")

def mortise_test(name, deps, srcs = None, size = "small", **attributes):
    """A doctest program.

    Args:
      name: the target; by default, its one source is this with ".cc".
      deps: the layers that it tests.
      srcs: its sources.
      size: Bazel allows a "small" test one minute, and a "medium" one five.
      **attributes: passed on to cc_test.
    """
    cc_test(
        name = name,
        srcs = srcs or [name + ".cc"],
        size = size,
        linkstatic = True,
        deps = deps + ["//test/support"],
        **attributes
    )
