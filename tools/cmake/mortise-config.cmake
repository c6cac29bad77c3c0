# What find_package(mortise) reads.
include("${CMAKE_CURRENT_LIST_DIR}/libffi.cmake")
if(NOT TARGET mortise::libffi)
  set(mortise_FOUND FALSE)
  set(mortise_NOT_FOUND_MESSAGE "Mortise needs libffi; install it, or set MORTISE_FFI_LIBRARY")
  return()
endif()
include("${CMAKE_CURRENT_LIST_DIR}/mortise-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/bindings.cmake")
