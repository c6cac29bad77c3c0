# Part of Mortise's own build, which says where Lua's headers are. Lua itself supplies the symbols.
add_library(mortise_lua MODULE module.cc)
set_target_properties(mortise_lua PROPERTIES PREFIX "" OUTPUT_NAME mortise CXX_VISIBILITY_PRESET hidden)
target_include_directories(mortise_lua SYSTEM PRIVATE ${MORTISE_LUA_INCLUDE_DIR})
target_compile_options(mortise_lua PRIVATE -fno-plt -fno-tree-slp-vectorize)
target_link_libraries(mortise_lua PRIVATE mortise::ffi)
# C may call a callback after Lua has closed, so the code must stay.
target_link_options(mortise_lua PRIVATE LINKER:-z,nodelete LINKER:--exclude-libs,ALL)
install(TARGETS mortise_lua LIBRARY DESTINATION lib/lua/5.4)
