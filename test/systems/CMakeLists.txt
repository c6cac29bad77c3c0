# Builds Mortise and its tests for another system. .ci/systems runs this with a toolchain file.
cmake_minimum_required(VERSION 3.20)
project(mortise_systems C CXX)
enable_testing()

file(REAL_PATH ../.. root)
set(MORTISE_INSTALL ON)
add_compile_options(-Wall -Wextra -Werror -Wno-psabi)
add_subdirectory(alone)
if(MINGW)
  # On unoptimised code, GNU's linker takes longer than the compiler, and ranlib repeats ar's work.
  set(CMAKE_CXX_LINK_EXECUTABLE "clang++-19 --target=x86_64-w64-mingw32 -fuse-ld=lld-19 -pthread \
-Wl,--stack,2097152 \
<LINK_FLAGS> <OBJECTS> -o <TARGET> <LINK_LIBRARIES>")
  set(CMAKE_CXX_ARCHIVE_CREATE "<CMAKE_AR> qcs <TARGET> <OBJECTS>")
  set(CMAKE_CXX_ARCHIVE_FINISH "")
endif()
add_subdirectory(${root} mortise EXCLUDE_FROM_ALL)

# The tests run here, where their files have the same relative paths as under Bazel.
set(run ${PROJECT_BINARY_DIR}/run)
function(link_file path)
  cmake_path(GET path PARENT_PATH folder)
  file(MAKE_DIRECTORY ${run}/${folder})
  file(CREATE_LINK ${root}/${path} ${run}/${path} SYMBOLIC)
endfunction()
foreach(path examples/scripts test/abi test/call/shapes.h test/control/unruly.h test/eval
             test/headers/whole.h test/script test/systems)
  link_file(${path})
endforeach()

function(place target path)
  cmake_path(GET path PARENT_PATH folder)
  cmake_path(GET path FILENAME name)
  set_target_properties(${target} PROPERTIES PREFIX "" SUFFIX "" OUTPUT_NAME ${name}
                        LIBRARY_OUTPUT_DIRECTORY ${run}/${folder}
                        RUNTIME_OUTPUT_DIRECTORY ${run}/${folder})
endfunction()

file(COPY /usr/include/doctest DESTINATION headers)
include_directories(${root})
include_directories(SYSTEM ${PROJECT_BINARY_DIR}/headers ${PROJECT_BINARY_DIR}/mortise/json)

# add_labelled_test(NAME LABEL...): the target LABEL_tests builds all the tests that have the label.
foreach(label ci corpus every)
  add_custom_target(${label}_tests)
endforeach()
function(add_labelled_test name)
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${run})
  set_tests_properties(${name} PROPERTIES LABELS "every;${ARGN}")
  foreach(label every ${ARGN})
    add_dependencies(${label}_tests ${name})
  endforeach()
endfunction()

add_library(support STATIC ../support/main.cc ../support/process.cc counted_new.cc)
target_link_libraries(support PUBLIC mortise::mortise)
target_include_directories(support PUBLIC ${root})
file(COPY /usr/include/doctest DESTINATION headers)
target_include_directories(support SYSTEM PUBLIC ${PROJECT_BINARY_DIR}/headers)
list(JOIN CMAKE_CROSSCOMPILING_EMULATOR " " emulator)
target_compile_definitions(support PUBLIC TEST_C_COMPILER="${TEST_C_COMPILER}"
                                          TEST_EMULATOR="${emulator}")
if(NOT TARGET mortise::libffi)
  target_compile_definitions(support PUBLIC MORTISE_NO_LIBFFI)
endif()
if(MINGW)
  target_compile_options(support PUBLIC -Wa,-mbig-obj)
endif()

# system_test(NAME [LABELS LABEL...] SOURCES FILE...), with files under test/.
function(system_test name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "LABELS;SOURCES")
  list(TRANSFORM given_SOURCES PREPEND ${root}/test/)
  add_executable(${name} ${given_SOURCES})
  target_link_libraries(${name} PRIVATE support)
  add_labelled_test(${name} ${given_LABELS})
endfunction()

add_labelled_test(program ci)
set_tests_properties(program PROPERTIES PASS_REGULAR_EXPRESSION "^1.5 unit 6.0; 3 r 2; 10 20 30")

system_test(corpus LABELS ci corpus SOURCES abi/corpus.cc abi/corpus_test.cc)
add_custom_command(
  OUTPUT forms.cc DEPENDS ${root}/test/abi/cpp_forms.py ${root}/test/abi/randomize.py
  COMMAND python3 -B ${root}/test/abi/corpus.py --cpp --seed 100 --types 46 --functions 0
          --target ${CMAKE_SYSTEM_PROCESSOR}-$<LOWER_CASE:${CMAKE_SYSTEM_NAME}> --out forms.cc)
target_sources(corpus PRIVATE forms.cc)
set_source_files_properties(forms.cc PROPERTIES COMPILE_OPTIONS "-w;-Wno-packed-bitfield-compat")

add_library(shapes SHARED ../call/shapes.c)
target_include_directories(shapes PRIVATE ${root})
place(shapes test/call/libshapes.so)
system_test(callbacks LABELS ci SOURCES call/callback_test.cc call/conventions_test.cc)
system_test(calls SOURCES call/by_value_test.cc call/checked_test.cc call/declared_test.cc
            call/interfaces_test.cc call/loans_test.cc call/odd_types_test.cc call/variadic_test.cc
            call/wrapped_test.cc)
system_test(thunks SOURCES call/thunks_test.cc)
system_test(data SOURCES base/base_test.cc data/cdata_test.cc data/fielddesc_test.cc
            data/pins_test.cc data/pointers_test.cc data/second_host_test.cc value/value_test.cc)

add_executable(shutdown ../state/shutdown.cc)
target_include_directories(shutdown PRIVATE ${root})
target_link_libraries(shutdown PRIVATE mortise::call mortise::state)
place(shutdown test/state/shutdown${CMAKE_EXECUTABLE_SUFFIX})
system_test(threads LABELS ci SOURCES state/ffi_test.cc state/lock_test.cc)
system_test(core SOURCES eval/collector_test.cc eval/loop_test.cc eval/verifier_test.cc
            state/closing_test.cc state/imports_test.cc state/interpreter_test.cc
            state/stress_test.cc state/thread_state_test.cc)
system_test(script LABELS ci SOURCES script/ffi_test.cc)
system_test(language SOURCES script/language_test.cc script/session_test.cc)
foreach(test callbacks calls script threads)
  add_dependencies(${test} shapes)
endforeach()
add_dependencies(threads shutdown)

place(mortise_cli mortise_cli${CMAKE_EXECUTABLE_SUFFIX})
add_dependencies(every_tests mortise_cli)
if(WIN32)
  add_executable(host_compiler host_compiler.cc)
  target_compile_features(host_compiler PRIVATE cxx_std_20)
  target_compile_definitions(host_compiler PRIVATE TEST_C_COMPILER="${TEST_C_COMPILER}")
  place(host_compiler compiler/gcc.exe)
  system_test(windows LABELS ci SOURCES systems/windows_test.cc cdecl/oracle.cc)
  add_dependencies(windows host_compiler mortise_cli shapes)
else()
  add_test(NAME command COMMAND mortise_cli call m "double pow(double, double)" 2 10)
  set_tests_properties(command PROPERTIES LABELS every PASS_REGULAR_EXPRESSION "^1024")
endif()
