cmake_minimum_required(VERSION 3.22)
project(kalua
    VERSION 0.1.0
    DESCRIPTION "A Luau virtual machine with an optimizing JIT for x64 and arm64"
    LANGUAGES CXX)

include(CMakeDependentOption)
include(cmake/Systems.cmake)

# A parent project gets the libraries alone, and needs nothing but asmjit.
cmake_dependent_option(KALUA_BUILD_JIT "Build the backend and the JIT, which need asmjit"
    ON kalua_has_jit OFF)
cmake_dependent_option(KALUA_BUILD_CLI "Build the kalua command"
    ${PROJECT_IS_TOP_LEVEL} KALUA_BUILD_JIT OFF)
cmake_dependent_option(KALUA_BUILD_EXAMPLES "Build the example hosts"
    ${PROJECT_IS_TOP_LEVEL} KALUA_BUILD_JIT OFF)
cmake_dependent_option(KALUA_BUILD_TESTS "Build the tests"
    ${PROJECT_IS_TOP_LEVEL} "KALUA_BUILD_CLI;NOT BUILD_SHARED_LIBS" OFF)
cmake_dependent_option(KALUA_BUILD_BENCHMARKS "Build the benchmarks"
    ${PROJECT_IS_TOP_LEVEL} "KALUA_BUILD_JIT;NOT BUILD_SHARED_LIBS" OFF)
cmake_dependent_option(KALUA_STATIC_CLI
    "Link the command with Debian's static libraries, so it starts sooner"
    OFF "NOT BUILD_SHARED_LIBS" OFF)
option(LUAU_EXTERN_C "Give the API C linkage, and pass errors over the host with longjmp" OFF)
option(KALUA_FRAME_POINTERS "Keep frame pointers in C++, for perf record -g" OFF)
option(KALUA_INSTALL "Generate install rules" ${PROJECT_IS_TOP_LEVEL})
option(KALUA_WARNINGS_AS_ERRORS "Treat compiler warnings as errors" ${PROJECT_IS_TOP_LEVEL})
# A compiler cache and precompiled headers defeat each other.
cmake_dependent_option(KALUA_PRECOMPILE_HEADERS "Precompile the headers that most sources share"
    ON "NOT CMAKE_CXX_COMPILER_LAUNCHER" OFF)

if(PROJECT_IS_TOP_LEVEL)
    if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
        set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
    endif()
    string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
    set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
    set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()

include(GNUInstallDirs)
include(cmake/Targets.cmake)

include(cmake/Libraries.cmake)

if(KALUA_BUILD_CLI)
    add_subdirectory(CLI)
    kalua_precompile(kalua <filesystem> <fmt/core.h> CodeGen/include/kalua/CodeGen.h)
endif()
if(KALUA_BUILD_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
if(KALUA_BUILD_EXAMPLES)
    add_subdirectory(examples)
endif()
if(KALUA_BUILD_BENCHMARKS)
    add_subdirectory(bench)
endif()
if(KALUA_BUILD_TESTS)
    # What `make test` builds: all but the generators, which take minutes.
    get_property(programs GLOBAL PROPERTY KALUA_PROGRAMS)
    list(REMOVE_ITEM programs differential mutation hosts)
    add_custom_target(kalua_quick_tests)
    add_dependencies(kalua_quick_tests ${programs})
endif()
if(KALUA_INSTALL)
    include(cmake/Install.cmake)
endif()
