# A host that would use the JIT, built as on a system that has none.
cmake_minimum_required(VERSION 3.22)
project(interpreter_alone LANGUAGES CXX)

set(KALUA_BUILD_JIT OFF CACHE BOOL "")
add_subdirectory(${KALUA_CHECKOUT} kalua)

add_executable(host Host.cpp)
target_include_directories(host PRIVATE ../..)
target_link_libraries(host PRIVATE kalua::jit)
