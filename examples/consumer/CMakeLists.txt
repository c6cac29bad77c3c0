cmake_minimum_required(VERSION 3.20)
project(consumer CXX)

# An installed Mortise, or else one that is built along with this project.
if(MORTISE_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(mortise GIT_REPOSITORY "${MORTISE_GIT_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(mortise)
else()
  find_package(mortise 0.1 REQUIRED)
endif()

mortise_bindings(sqlite3_bindings HEADER sqlite3.h)
add_executable(main main.cc)
target_link_libraries(main PRIVATE sqlite3_bindings)
