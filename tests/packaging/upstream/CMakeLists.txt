# A project as it would be written for upstream Luau. Only the folder that it adds is another.
cmake_minimum_required(VERSION 3.22)
project(written_for_upstream LANGUAGES C CXX)

set(LUAU_EXTERN_C ON CACHE BOOL "")
set(LUAU_BUILD_CLI OFF CACHE BOOL "")
add_subdirectory(${KALUA_CHECKOUT} luau)
target_compile_definitions(Luau.VM PUBLIC LUA_VECTOR_SIZE=4 LUAI_MAXCSTACK=1000000)

add_executable(statistics Statistics.cpp)
set_target_properties(statistics PROPERTIES CXX_STANDARD 17)
target_link_libraries(statistics PRIVATE Luau.Compiler Luau.Ast Luau.CodeGen Luau.Require Luau.VM)

add_executable(no_exceptions NoExceptions.cpp)
set_target_properties(no_exceptions PROPERTIES CXX_STANDARD 20)
target_compile_options(no_exceptions PRIVATE
    -fno-exceptions -fno-rtti -fno-asynchronous-unwind-tables)
target_link_libraries(no_exceptions PRIVATE Luau.Compiler Luau.CodeGen Luau.VM)
