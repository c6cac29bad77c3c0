"""One layer of the library: its folder under include/mortise and under src."""

load("@rules_cc//cc:defs.bzl", "cc_library")

# A dependent project's --cxxopt does not reach the tools that it builds for itself.
STANDARD = ["-std=c++20"]

def mortise_layer(name, **attributes):
    """A layer can include only the layers in its `deps`, so the build enforces their order.

    Args:
      name: the layer, which names its folders and its entry header.
      **attributes: passed on to cc_library.
    """
    cc_library(
        name = name,
        srcs = native.glob(["src/%s/**" % name]),
        hdrs = native.glob(["include/mortise/%s/*.h" % name, "include/mortise/%s.h" % name], allow_empty = True),
        copts = STANDARD + ["-fno-rtti", "-fstack-clash-protection", "-Wno-psabi"] + select({
            # As -O2 does elsewhere. Bazel's toolchain keeps it, at a cost to each thunk and the loop.
            ":optimised": ["-fomit-frame-pointer"],
            "//conditions:default": [],
        }),
        linkstatic = True,
        strip_include_prefix = "include",
        **attributes
    )
