"""Other names for two built-ins, since a file cannot export a name that it also reads."""

# buildifier: disable=native-cc-info
builtin_cc_info = CcInfo

# buildifier: disable=native-cc-common
builtin_cc_common = cc_common
