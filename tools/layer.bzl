"""One layer of Mortise: its folder under include/mortise, and for the core and the tools under src."""

load("@rules_cc//cc:defs.bzl", "cc_library")

# A dependent project's --cxxopt does not reach the tools that it builds for itself.
STANDARD = ["-std=c++20"]

# GCC's vectoriser would load a value's two words at once just after they were stored, which stalls.
_OWN_FLAGS = ["-fno-rtti", "-fstack-clash-protection", "-Wno-psabi", "-fno-tree-slp-vectorize"]

def _joined(name, files):
    """Joins source files into one, which compiles several times as fast as they do apart."""
    native.genrule(
        name = name + "_source",
        srcs = files,
        outs = [name + "_layer.cc"],
        cmd = "for file in $(SRCS); do echo \"#line 1 \\\"$$file\\\"\"; cat $$file; done > $@",
        visibility = ["//visibility:private"],
    )
    return name + "_layer.cc"

def mortise_layer(name, apart = [], **attributes):
    """A layer can include only the layers in its `deps`, so the build enforces their order.

    The sources of each folder are compiled as one file, so their private names must differ.

    Args:
      name: the layer, which names its folders and its entry header.
      apart: sources that are compiled by themselves.
      **attributes: passed on to cc_library.
    """
    by_folder = {}
    for file in native.glob(["src/%s/**/*.cc" % name], exclude = apart, allow_empty = True):
        by_folder.setdefault("_".join(file.split("/")[1:-1]), []).append(file)
    sources = apart + [_joined(folder, files) for folder, files in by_folder.items()]
    sources += native.glob(["src/%s/**/*.h" % name], allow_empty = True)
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
        copts = STANDARD + _OWN_FLAGS + select({
            # As -O2 does elsewhere. Bazel's toolchain keeps it, at a cost to each thunk and the loop.
            ":optimised": ["-fomit-frame-pointer"],
            "//conditions:default": [],
        }),
        linkstatic = True,
        strip_include_prefix = "include",
        **attributes
    )
