# Builds and installs the library. The tests, examples and benchmarks are built with Bazel.
cmake_minimum_required(VERSION 3.20)

file(STRINGS MODULE.bazel version_line REGEX "^ *version = " LIMIT_COUNT 1)
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(mortise VERSION ${version} LANGUAGES CXX
        DESCRIPTION "FFI marshalling and interpreter state for C++20")

if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(GNUInstallDirs)
find_path(FFI_INCLUDE_DIR ffi.h REQUIRED)
find_library(FFI_LIBRARY ffi REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/*/*.cc)
list(FILTER sources EXCLUDE REGEX "/src/cli/[^/]*$")
add_library(mortise STATIC ${sources})
add_library(mortise::mortise ALIAS mortise)
set_target_properties(mortise PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_EXTENSIONS OFF)
target_compile_features(mortise PUBLIC cxx_std_20)
target_compile_options(mortise PRIVATE -fno-exceptions -fno-rtti -fstack-clash-protection -Wno-psabi
                       -fno-semantic-interposition
                       -ffunction-sections -fdata-sections)
target_include_directories(mortise PUBLIC include PRIVATE .)
target_include_directories(mortise SYSTEM PRIVATE ${FFI_INCLUDE_DIR})
target_link_libraries(mortise PRIVATE ${FFI_LIBRARY} ${CMAKE_DL_LIBS})

# Paths in mortise.pc are relative to itself, so that it holds for any `--prefix`.
file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(tools/mortise.pc.in mortise.pc @ONLY)

install(TARGETS mortise)
install(DIRECTORY include/mortise TYPE INCLUDE)
install(FILES ${PROJECT_BINARY_DIR}/mortise.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
