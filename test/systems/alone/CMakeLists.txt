# It has include/ and nothing else, and the toolchain's own linker.
add_executable(program program.cc)
target_compile_features(program PRIVATE cxx_std_20)
target_compile_definitions(program PRIVATE MORTISE_NO_LIBFFI)
target_include_directories(program PRIVATE ${root}/include)
