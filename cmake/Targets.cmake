# What every Kalua target has in common.

# Uses the target of a parent project if there is one, else the installed package.
macro(kalua_require_package package target)
    if(NOT TARGET ${target})
        find_package(${package} CONFIG REQUIRED)
    endif()
endmacro()

function(kalua_glob_sources variable folder)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/${folder}/*.cpp")
    set(${variable} ${sources} PARENT_SCOPE)
endfunction()

function(kalua_set_options target)
    target_compile_features(${target} PUBLIC cxx_std_20)
    set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF)
    # Fused multiply-add would make results depend on the tier and the target.
    target_compile_options(${target} PRIVATE
        -Wall -Wextra -ffp-contract=off -fno-math-errno -fno-strict-aliasing)
    if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
        target_compile_options(${target} PRIVATE -msse4.1)
    endif()
    if(KALUA_WARNINGS_AS_ERRORS)
        target_compile_options(${target} PRIVATE -Werror)
    endif()
endfunction()

# Parsing headers is half of a build. This precompiles the common standard ones and those given.
function(kalua_precompile target)
    if(KALUA_PRECOMPILE_HEADERS)
        target_precompile_headers(${target} PRIVATE
            <algorithm> <array> <charconv> <cmath> <functional> <map> <memory> <optional> <span>
            <stdexcept> <string> <unordered_map> <variant> <vector> ${ARGN})
    endif()
endfunction()

# Defines kalua_NAME and its alias kalua::NAME. Only HEADERS is visible to what links it.
function(kalua_add_library name)
    cmake_parse_arguments(PARSE_ARGV 1 library "" "SOURCES;HEADERS" "")
    kalua_glob_sources(sources ${library_SOURCES})
    add_library(kalua_${name} STATIC ${sources})
    add_library(kalua::${name} ALIAS kalua_${name})
    set_target_properties(kalua_${name} PROPERTIES EXPORT_NAME ${name})
    target_include_directories(kalua_${name}
        PUBLIC
            $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/${library_HEADERS}>
            $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/kalua>
        PRIVATE ${library_SOURCES})
    kalua_set_options(kalua_${name})
endfunction()

function(kalua_add_program name)
    add_executable(${name} ${ARGN})
    kalua_set_options(${name})
endfunction()
