# x86-64 Linux with musl, compiled by zig. A static program could open no library, hence -dynamic.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR x86_64)
set(CMAKE_C_COMPILER zig cc -target x86_64-linux-musl -dynamic)
set(CMAKE_CXX_COMPILER zig c++ -target x86_64-linux-musl -dynamic)
