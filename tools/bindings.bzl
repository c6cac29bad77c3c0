"""mortise_bindings: runs `mortise bind` with the build's own compiler and include paths."""

load("@rules_cc//cc:defs.bzl", "CcInfo", "cc_common", "cc_library")
load("@rules_cc//cc:find_cc_toolchain.bzl", "find_cc_toolchain")

_ACTION = "c++-compile"
_OF_EVERY_RULE = ["tags", "target_compatible_with", "testonly", "visibility"]

def _compiler_command(ctx, toolchain, context):
    features = cc_common.configure_features(
        ctx = ctx,
        cc_toolchain = toolchain,
        requested_features = ctx.features,
        unsupported_features = ctx.disabled_features,
    )
    variables = cc_common.create_compile_variables(
        feature_configuration = features,
        cc_toolchain = toolchain,
        user_compile_flags = ctx.fragments.cpp.copts + ctx.fragments.cpp.cxxopts,
        include_directories = context.includes,
        quote_include_directories = context.quote_includes,
        system_include_directories = depset(
            transitive = [context.system_includes, getattr(context, "external_includes", depset())],
        ),
        preprocessor_defines = context.defines,
    )
    given = {"action_name": _ACTION, "feature_configuration": features}
    flags = cc_common.get_memory_inefficient_command_line(variables = variables, **given)

    # The header is read as C, and then as C++.
    words = [cc_common.get_tool_for_action(**given)] + [f for f in flags if not f.startswith("-std=")]
    return words, cc_common.get_environment_variables(variables = variables, **given)

def _bindings_impl(ctx):
    output = ctx.outputs.out
    toolchain = find_cc_toolchain(ctx)
    own = cc_common.create_compilation_context(
        headers = depset(ctx.files.hdrs),
        quote_includes = depset([
            root + "/" + ctx.label.workspace_root
            for root in [".", ctx.bin_dir.path]
        ]),
    )

    # Only the dependencies' headers are taken, so that nothing of theirs is linked.
    inputs = cc_common.merge_cc_infos(cc_infos = [
        CcInfo(compilation_context = context)
        for context in [own] + [dep[CcInfo].compilation_context for dep in ctx.attr.deps]
    ])
    compiler, environment = _compiler_command(ctx, toolchain, inputs.compilation_context)

    arguments = ctx.actions.args()
    arguments.add(ctx.attr.table, format = "--name=%s")
    arguments.add_all(compiler, format_each = "--compiler=%s")
    arguments.add_all(ctx.attr.defines, format_each = "-D%s")
    arguments.add_all(ctx.attr.only, format_each = "--only=%s")
    arguments.add_all(ctx.attr.skip, format_each = "--skip=%s")
    if ctx.attr.library:
        arguments.add(ctx.attr.library, format = "--library=%s")
    if ctx.outputs.stubs:
        arguments.add(ctx.outputs.stubs, format = "--stubs=%s")
    arguments.add_all(["-I.", "-o", output, "--"] + ctx.attr.headers)
    ctx.actions.run(
        executable = ctx.executable._bind,
        arguments = [arguments],
        inputs = depset(transitive = [inputs.compilation_context.headers, toolchain.all_files]),
        outputs = [output] + ([ctx.outputs.stubs] if ctx.outputs.stubs else []),
        env = environment,
        use_default_shell_env = not environment,
        mnemonic = "MortiseBind",
        progress_message = "Binding " + ", ".join(ctx.attr.headers),
    )

    generated = cc_common.create_compilation_context(
        headers = depset([output]),
        quote_includes = depset([output.dirname]),
        defines = depset(ctx.attr.defines),
    )
    return [cc_common.merge_cc_infos(
        direct_cc_infos = [CcInfo(compilation_context = generated)],
        cc_infos = [inputs, ctx.attr._library[CcInfo]],
    )]

_bindings = rule(
    implementation = _bindings_impl,
    attrs = {
        "defines": attr.string_list(),
        "deps": attr.label_list(providers = [CcInfo]),
        "hdrs": attr.label_list(allow_files = True),
        "headers": attr.string_list(),
        "library": attr.string(),
        "only": attr.string_list(),
        "out": attr.output(),
        "skip": attr.string_list(),
        "stubs": attr.output(),
        "table": attr.string(),
        "_bind": attr.label(default = Label("//:mortise_bind"), executable = True, cfg = "exec"),
        "_cc_toolchain": attr.label(default = Label("@bazel_tools//tools/cpp:current_cc_toolchain")),
        "_library": attr.label(default = Label("//:call")),
    },
    fragments = ["cpp"],
    toolchains = ["@bazel_tools//tools/cpp:toolchain_type"],
)

def mortise_bindings(name, header, hdrs = [], table = None, stubs = False, **attributes):
    """A C++ library whose one header, NAME.h, binds a C header. See docs/bindings.md.

    Args:
      name: the target, which names the generated header and its table.
      header: a file of this package, or a name as `#include` takes it; or a list of these.
      hdrs: further files that the header includes.
      table: another name for the table.
      stubs: whether the library also defines each function, forwarding to `library`.
      **attributes: `deps`, the libraries whose headers it needs; `defines`; `library`; the patterns
        `only` and `skip`; and those that every rule has.
    """
    headers = []
    local = []
    for given in header if type(header) == "list" else [header]:
        is_local = given in hdrs or (
            not given.startswith("/") and native.glob([given], allow_empty = True)
        )
        if is_local and given not in hdrs:
            local.append(given)
        folder = native.package_name() if is_local else ""
        headers.append(folder + "/" + given if folder else given)
    _bindings(
        name = name + "_generated" if stubs else name,
        headers = headers,
        hdrs = hdrs + local,
        out = name + ".h",
        stubs = name + "_stubs.cc" if stubs else None,
        table = table or name.replace("-", "_").replace(".", "_").replace("/", "_"),
        **attributes
    )
    if stubs:
        # Neither a shared library nor a linker's plug-in would show the stubs to the linker.
        cc_library(
            name = name,
            srcs = [name + "_stubs.cc"],
            copts = ["-fno-lto"],
            linkstatic = True,
            deps = [name + "_generated"],
            **{key: attributes[key] for key in _OF_EVERY_RULE if key in attributes}
        )
