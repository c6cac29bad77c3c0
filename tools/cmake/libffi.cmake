# Defines mortise::libffi where libffi is found. The installed package looks again, so it can move.
find_library(MORTISE_FFI_LIBRARY ffi)
if(MORTISE_FFI_LIBRARY AND NOT TARGET mortise::libffi)
  add_library(mortise::libffi UNKNOWN IMPORTED GLOBAL)
  set_target_properties(mortise::libffi PROPERTIES IMPORTED_LOCATION "${MORTISE_FFI_LIBRARY}")
endif()
