# Defines mortise::libffi where libffi is found. The installed package looks again, so it can move.
if(CMAKE_CROSSCOMPILING)
  # Without a root to search in, CMake would find the build machine's own library.
  if(CMAKE_FIND_ROOT_PATH OR CMAKE_SYSROOT)
    find_library(MORTISE_FFI_LIBRARY ffi ONLY_CMAKE_FIND_ROOT_PATH)
  endif()
else()
  find_library(MORTISE_FFI_LIBRARY ffi)
endif()
if(MORTISE_FFI_LIBRARY AND NOT TARGET mortise::libffi)
  add_library(mortise::libffi UNKNOWN IMPORTED GLOBAL)
  set_target_properties(mortise::libffi PROPERTIES IMPORTED_LOCATION "${MORTISE_FFI_LIBRARY}")
endif()
