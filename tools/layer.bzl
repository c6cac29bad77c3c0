"""One layer of Mortise: its folder under include/mortise, and for the core and the tools under src."""

load("@rules_cc//cc:defs.bzl", "cc_library")

# A dependent project's --cxxopt does not reach the tools that it builds for itself.
STANDARD = ["-std=c++20"]

def mortise_layer(name, **attributes):
    """A layer can include only the layers in its `deps`, so the build enforces their order.

    Args:
      name: the layer, which names its folders and its entry header.
      **attributes: passed on to cc_library.
    """
    sources = native.glob(["src/%s/**" % name], allow_empty = True)
    if not sources:
        # The layer lives wholly under include/, and one source file compiles its functions.
        sources = ["%s_layer.cc" % name]
        native.genrule(
            name = name + "_source",
            outs = sources,
            cmd = "echo '#include <mortise/%s/impl/all.ipp>' > $@" % name,
            visibility = ["//visibility:private"],
        )
    cc_library(
        name = name,
        srcs = sources,
        hdrs = native.glob(["include/mortise/%s/**" % name, "include/mortise/%s.h" % name], allow_empty = True),
        copts = STANDARD + ["-fno-rtti", "-fstack-clash-protection", "-Wno-psabi"] + select({
            # As -O2 does elsewhere. Bazel's toolchain keeps it, at a cost to each thunk and the loop.
            ":optimised": ["-fomit-frame-pointer"],
            "//conditions:default": [],
        }),
        linkstatic = True,
        strip_include_prefix = "include",
        **attributes
    )
