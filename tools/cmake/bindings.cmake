cmake_policy(PUSH)
cmake_policy(VERSION 3.20)

# mortise_bindings(NAME HEADER file... [DEPENDS target...] [INCLUDE_DIRECTORIES folder...]
#                  [DEFINES macro...] [ONLY pattern...] [SKIP pattern...] [TABLE name]
#                  [LIBRARY name [STUBS]])
#
# A library to link to, whose one header, NAME.h, binds a C header. See docs/bindings.md.
function(mortise_bindings name)
  cmake_parse_arguments(PARSE_ARGV 1 given STUBS "TABLE;LIBRARY"
                        "HEADER;DEPENDS;INCLUDE_DIRECTORIES;DEFINES;ONLY;SKIP")
  if(NOT given_HEADER OR given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "mortise_bindings: write mortise_bindings(${name} HEADER file.h)")
  endif()
  if(NOT given_TABLE)
    string(MAKE_C_IDENTIFIER "${name}" given_TABLE)
  endif()
  set(headers "")
  set(files "")
  foreach(header IN LISTS given_HEADER)
    if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${header}")
      set(header "${CMAKE_CURRENT_SOURCE_DIR}/${header}")
    endif()
    list(APPEND headers "${header}")
    # So that a header which the build itself writes is there in time.
    if(IS_ABSOLUTE "${header}")
      list(APPEND files "${header}")
    endif()
  endforeach()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}.generated")
  set(output "${folder}/${name}.h")
  file(MAKE_DIRECTORY "${folder}")
  add_library(${name} INTERFACE "${output}")
  target_link_libraries(${name} INTERFACE mortise::mortise)
  set(stubs "")
  set(library_options "")
  if(given_LIBRARY)
    list(APPEND library_options "--library=${given_LIBRARY}")
  endif()
  if(given_STUBS)
    set(stubs "${folder}/${name}_stubs.cc")
    list(APPEND library_options "--stubs=${stubs}")
    # Neither a shared library nor a linker's plug-in would show the stubs to the linker.
    add_library(${name}_stubs STATIC "${stubs}")
    set_target_properties(${name}_stubs PROPERTIES POSITION_INDEPENDENT_CODE ON)
    target_compile_options(${name}_stubs PRIVATE -fno-lto)
    target_link_libraries(${name}_stubs PRIVATE ${CMAKE_DL_LIBS})
    # So that the two targets do not run the command at once.
    add_dependencies(${name}_stubs ${name})
    target_link_libraries(${name} INTERFACE ${name}_stubs)
  endif()
  get_directory_property(folder_includes INCLUDE_DIRECTORIES)
  get_directory_property(folder_defines COMPILE_DEFINITIONS)
  target_include_directories(${name} INTERFACE "${folder}" ${given_INCLUDE_DIRECTORIES}
                             ${folder_includes})
  target_compile_definitions(${name} INTERFACE ${given_DEFINES} ${folder_defines})
  # Only the dependencies' headers are taken, so that nothing of theirs is linked.
  foreach(dependency IN LISTS given_DEPENDS)
    target_include_directories(${name} SYSTEM INTERFACE
                               "$<TARGET_PROPERTY:${dependency},INTERFACE_INCLUDE_DIRECTORIES>")
    target_compile_definitions(${name} INTERFACE
                               "$<TARGET_PROPERTY:${dependency},INTERFACE_COMPILE_DEFINITIONS>")
  endforeach()

  separate_arguments(words UNIX_COMMAND "${CMAKE_CXX_COMPILER_ARG1} ${CMAKE_CXX_FLAGS}")
  list(PREPEND words "${CMAKE_CXX_COMPILER}")
  if(CMAKE_SYSROOT)
    list(APPEND words "--sysroot=${CMAKE_SYSROOT}")
  endif()
  if(CMAKE_CXX_COMPILER_TARGET AND CMAKE_CXX_COMPILER_ID MATCHES Clang)
    list(APPEND words "--target=${CMAKE_CXX_COMPILER_TARGET}")
  endif()
  set(configured "")
  foreach(configuration IN LISTS CMAKE_CONFIGURATION_TYPES CMAKE_BUILD_TYPE)
    string(TOUPPER "${configuration}" upper)
    separate_arguments(flags UNIX_COMMAND "${CMAKE_CXX_FLAGS_${upper}}")
    list(TRANSFORM flags REPLACE "^(.+)$" "$<$<CONFIG:${configuration}>:--compiler=\\1>")
    list(APPEND configured ${flags})
  endforeach()
  get_directory_property(folder_options COMPILE_OPTIONS)
  list(FILTER folder_options EXCLUDE REGEX "[$]<|^SHELL:")
  list(APPEND words ${folder_options})
  # The header is read as C, and then as C++.
  list(FILTER words EXCLUDE REGEX "^-std=")
  list(TRANSFORM words PREPEND --compiler=)
  list(TRANSFORM given_ONLY PREPEND --only=)
  list(TRANSFORM given_SKIP PREPEND --skip=)

  set(includes "$<TARGET_PROPERTY:${name},INTERFACE_INCLUDE_DIRECTORIES>")
  set(defines "$<TARGET_PROPERTY:${name},INTERFACE_COMPILE_DEFINITIONS>")
  set(tool mortise::bind)
  if(MORTISE_BIND_PROGRAM)
    set(tool "${MORTISE_BIND_PROGRAM}")
  endif()
  add_custom_command(
    OUTPUT "${output}" ${stubs}
    COMMAND "${tool}" "--name=${given_TABLE}" ${words} "$<FILTER:${configured},INCLUDE,.>"
            "-I$<JOIN:${includes},;-I>"
            "$<$<BOOL:${defines}>:--compiler=-D$<JOIN:${defines},;--compiler=-D>>"
            ${given_ONLY} ${given_SKIP} ${library_options}
            -o "${output}" --depfile "${output}.d" -- ${headers}
    DEPENDS "${tool}" ${files}
    DEPFILE "${output}.d"
    COMMENT "Binding ${given_HEADER}"
    COMMAND_EXPAND_LISTS VERBATIM)
endfunction()

cmake_policy(POP)
