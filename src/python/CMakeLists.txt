# The CPython module, which `pip install` builds through ../../pyproject.toml.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
file(GLOB sources CONFIGURE_DEPENDS *.cc)
Python_add_library(_core MODULE WITH_SOABI ${sources})
# As one file, so that the GIL's handling and the making of objects are inlined into each call.
set_target_properties(_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(_core PRIVATE ${PROJECT_SOURCE_DIR})
# Without the alignment, unrelated changes move the time of a call by a tenth.
target_compile_options(_core PRIVATE -falign-functions=64 -fno-rtti -fno-tree-slp-vectorize -Wno-psabi $<$<CONFIG:Release>:-O2>)
target_link_libraries(_core PRIVATE mortise::ffi)
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  target_compile_options(_core PRIVATE -fno-plt)
  target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)
endif()
install(TARGETS _core LIBRARY DESTINATION mortise)
