"""Makes a bare Git repository in the given folder. libgit2's options start from a macro."""

import sys

import ffi

ffi.header("git2.h")
git = ffi.dlopen("git2")
git.git_libgit2_init()

options = ffi.new("git_repository_init_options *", git.GIT_REPOSITORY_INIT_OPTIONS_INIT)
options.flags = git.GIT_REPOSITORY_INIT_BARE | git.GIT_REPOSITORY_INIT_MKPATH
options.initial_head = "trunk"
repository = ffi.new("git_repository **")
if git.git_repository_init_ext(repository, sys.argv[1], options) < 0:
    sys.exit(ffi.string(git.git_error_last().message).decode())
print("bare:", git.git_repository_is_bare(repository[0]))
git.git_repository_free(repository[0])
git.git_libgit2_shutdown()
