# macOS, compiled by zig. For Intel processors, add -DMACOS_PROCESSOR=x86_64.
set(MACOS_PROCESSOR aarch64 CACHE STRING "aarch64 or x86_64")
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES MACOS_PROCESSOR)
set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_PROCESSOR ${MACOS_PROCESSOR})
set(CMAKE_C_COMPILER zig cc -target ${MACOS_PROCESSOR}-macos)
set(CMAKE_CXX_COMPILER zig c++ -target ${MACOS_PROCESSOR}-macos)
# The build machine's archiver and its other tools cannot read Mach-O.
set(CMAKE_CXX_ARCHIVE_CREATE "zig ar qcs <TARGET> <OBJECTS>")
set(CMAKE_CXX_ARCHIVE_APPEND "zig ar qs <TARGET> <OBJECTS>")
set(CMAKE_CXX_ARCHIVE_FINISH "")
set(CMAKE_INSTALL_NAME_TOOL true)
