# Offline stand-in: every test depends on these, and only `bazel coverage` runs them.

package(default_visibility = ["//visibility:public"])

filegroup(name = "coverage_report_generator")

filegroup(name = "lcov_merger")
