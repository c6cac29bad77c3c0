# Builds and installs the library and the command. Tests, examples and benchmarks are built with Bazel.
cmake_minimum_required(VERSION 3.20)

file(STRINGS MODULE.bazel version_line REGEX "^ *version = " LIMIT_COUNT 1)
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(mortise VERSION ${version} LANGUAGES CXX
        DESCRIPTION "FFI marshalling and interpreter state for C++20")

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" is_top_level)
option(MORTISE_INSTALL "Build Mortise's programs, and install Mortise" ${is_top_level})
option(MORTISE_PYTHON "Build the CPython module, as `pip install` does" OFF)
if(is_top_level AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)

include(tools/cmake/bindings.cmake)

option(MORTISE_NO_LIBFFI "Leave out the libffi back end, even if libffi is installed" OFF)
if(NOT MORTISE_NO_LIBFFI)
  include(tools/cmake/libffi.cmake)
  find_path(MORTISE_FFI_INCLUDE_DIR ffi.h)
endif()
set(has_libffi OFF)
if(TARGET mortise::libffi AND MORTISE_FFI_INCLUDE_DIR)
  set(has_libffi ON)
endif()

# mortise_layer(NAME LOWER_LAYER...) defines mortise::NAME. It is built only if something needs it.
function(mortise_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${name}/*.cc)
  if(NOT sources)
    # The layer lives wholly under include/, and one source file compiles its functions.
    set(sources ${PROJECT_BINARY_DIR}/${name}_layer.cc)
    file(CONFIGURE OUTPUT ${sources} CONTENT "#include <mortise/${name}/impl/all.ipp>\n")
  endif()
  set(target mortise_${name})
  add_library(${target} STATIC EXCLUDE_FROM_ALL ${sources})
  # The sources of each folder compile several times as fast as one file. The loop is tuned alone.
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  list(FILTER sources EXCLUDE REGEX "(/loop|_layer)\\.cc$")
  foreach(source ${sources})
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  add_library(mortise::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON EXPORT_NAME ${name})
  target_compile_options(${target} PRIVATE -fno-rtti -Wno-psabi)
  if(CMAKE_SYSTEM_NAME STREQUAL Linux)
    target_compile_options(${target} PRIVATE -fstack-clash-protection -fno-semantic-interposition
                           -ffunction-sections -fdata-sections)
  elseif(MINGW)
    # Without optimisation, a folder's inline functions need more sections than a plain object has.
    target_compile_options(${target} PRIVATE -Wa,-mbig-obj)
  endif()
  # GCC would load a value's two words at once just after they were stored, which stalls.
  target_compile_options(${target} PRIVATE -fno-tree-slp-vectorize)
  # The thunks are tuned and tested at this level, and -O3 only makes them larger.
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O2>)
  target_include_directories(${target} PRIVATE .)
  list(TRANSFORM ARGN PREPEND mortise_)
  target_link_libraries(${target} PUBLIC ${ARGN})
  set(layers ${layers} ${target} PARENT_SCOPE)
endfunction()

set(layers "")
mortise_layer(base)
target_compile_features(mortise_base PUBLIC cxx_std_20)
target_include_directories(mortise_base PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(mortise_base PRIVATE ${CMAKE_DL_LIBS})
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^riscv")
  target_link_libraries(mortise_base PRIVATE atomic)  # for bytes, before GCC 13
endif()
# A layer is one object file, so this is what leaves its unused functions out of a program.
if(APPLE)
  set(drop_unused -dead_strip)
else()
  set(drop_unused --gc-sections)
endif()
target_link_options(mortise_base INTERFACE LINKER:${drop_unused})
mortise_layer(types base)
mortise_layer(abi types)
mortise_layer(value types)
mortise_layer(data value)
mortise_layer(cdecl types)
mortise_layer(state value)
mortise_layer(eval state)

if(NOT has_libffi AND NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64|aarch64|arm64|)$")
  set(missing "On this processor, Mortise's calls need libffi and its headers (on Debian, libffi-dev)")
  if(MORTISE_INSTALL)
    message(FATAL_ERROR "${missing}")
  endif()
  message(STATUS "${missing}, so there is no mortise::call, mortise::ffi, mortise::script or mortise::mortise")
  return()
endif()

# What a target needs that includes <ffi.h>, or that would.
function(mortise_use_libffi target)
  if(has_libffi)
    target_include_directories(${target} SYSTEM PRIVATE ${MORTISE_FFI_INCLUDE_DIR})
    target_link_libraries(${target} PRIVATE mortise::libffi)
  else()
    target_compile_definitions(${target} PRIVATE MORTISE_NO_LIBFFI)
  endif()
endfunction()

if(NOT has_libffi)
  message(STATUS "Mortise is built without libffi, so it has only its native back end")
endif()
mortise_layer(call abi data)
mortise_use_libffi(mortise_call)
mortise_layer(ffi call cdecl)
mortise_layer(script eval ffi)

if(MORTISE_PYTHON)
  add_subdirectory(src/python)
endif()

add_library(mortise INTERFACE)
add_library(mortise::mortise ALIAS mortise)
target_link_libraries(mortise INTERFACE mortise_script)

file(GLOB command_sources CONFIGURE_DEPENDS src/cli/*.cc)
file(GLOB bind_sources CONFIGURE_DEPENDS src/cli/bind/*.cc src/cli/program.cc src/cli/system/*.cc)
list(REMOVE_ITEM command_sources ${bind_sources})
list(FILTER bind_sources EXCLUDE REGEX "/main.cc$")

add_library(mortise_bind_command STATIC EXCLUDE_FROM_ALL ${bind_sources})
target_compile_options(mortise_bind_command PUBLIC -fexceptions)
target_include_directories(mortise_bind_command PUBLIC .)
target_link_libraries(mortise_bind_command PUBLIC mortise_abi mortise_cdecl)
target_precompile_headers(mortise_bind_command PRIVATE <algorithm> <map> <string> <unordered_map> <vector>
                          <mortise/cdecl.h>)

# What mortise_bindings() runs.
add_executable(mortise_bind src/cli/bind/main.cc)
add_executable(mortise::bind ALIAS mortise_bind)
set_target_properties(mortise_bind PROPERTIES OUTPUT_NAME mortise-bind EXPORT_NAME bind)
target_link_libraries(mortise_bind PRIVATE mortise_bind_command)

if(NOT MORTISE_INSTALL)
  set_target_properties(mortise_bind PROPERTIES EXCLUDE_FROM_ALL ON)
  return()
endif()

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# It is only headers, so the build machine's copy serves any target.
find_path(MORTISE_JSON_INCLUDE_DIR nlohmann/json.hpp PATHS /usr/include /usr/local/include
          NO_CMAKE_FIND_ROOT_PATH)
if(MORTISE_JSON_INCLUDE_DIR)
  file(CONFIGURE OUTPUT version.cc CONTENT "extern const char mortise_version[] = \"${version}\";\n")
  add_executable(mortise_cli ${command_sources} ${PROJECT_BINARY_DIR}/version.cc)
  set_target_properties(mortise_cli PROPERTIES OUTPUT_NAME mortise)
  target_link_libraries(mortise_cli PRIVATE mortise_bind_command mortise)
  mortise_use_libffi(mortise_cli)
  # A copy, since the folder around it may have the build machine's C library too.
  file(COPY ${MORTISE_JSON_INCLUDE_DIR}/nlohmann DESTINATION json)
  target_include_directories(mortise_cli SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/json)
  install(TARGETS mortise_cli)
else()
  message(STATUS "The mortise command is not built: it needs nlohmann-json")
endif()

if(CMAKE_SYSTEM_NAME STREQUAL Linux AND NOT CMAKE_CROSSCOMPILING)
  find_path(MORTISE_LUA_INCLUDE_DIR lua5.4/lua.hpp)
endif()
if(MORTISE_LUA_INCLUDE_DIR)
  add_subdirectory(examples/lua)
else()
  message(STATUS "The Lua module is not built: it needs Linux, and the headers of Lua 5.4")
endif()

set_target_properties(${layers} PROPERTIES EXCLUDE_FROM_ALL OFF)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/mortise)
install(DIRECTORY include/mortise TYPE INCLUDE)
# All the layers in one archive, for -lmortise.
list(TRANSFORM layers REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
add_library(mortise_archive STATIC ${objects})
set_target_properties(mortise_archive PROPERTIES OUTPUT_NAME mortise LINKER_LANGUAGE CXX)
add_dependencies(mortise_archive ${layers})
install(TARGETS mortise_archive)
install(TARGETS ${layers} mortise mortise_bind EXPORT mortise-targets
        RUNTIME DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT mortise-targets NAMESPACE mortise:: DESTINATION ${package_folder})
write_basic_package_version_file(mortise-config-version.cmake COMPATIBILITY SameMinorVersion)
configure_file(tools/cmake/mortise-config.cmake.in mortise-config.cmake @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/mortise-config.cmake tools/cmake/libffi.cmake tools/cmake/bindings.cmake
              ${PROJECT_BINARY_DIR}/mortise-config-version.cmake DESTINATION ${package_folder})

# Paths in mortise.pc are relative to itself, so that it holds for any `--prefix`.
file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(RELATIVE_PATH pc_to_libexec ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_LIBEXECDIR})
set(pc_requires "")
if(has_libffi)
  set(pc_requires "libffi >= 3.4.4")
endif()
list(TRANSFORM CMAKE_DL_LIBS PREPEND -l OUTPUT_VARIABLE pc_loader)
configure_file(tools/cmake/mortise.pc.in mortise.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/mortise.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
