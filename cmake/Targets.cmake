# What every Kalua target has in common.

# Uses the target of a parent project if there is one, else the installed package.
macro(kalua_require_package package target)
    if(NOT TARGET ${target})
        find_package(${package} CONFIG REQUIRED)
    endif()
endmacro()

function(kalua_glob_sources variable folder)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/${folder}/*.cpp")
    set(others linux macos posix windows)
    list(REMOVE_ITEM others ${kalua_systems})
    list(JOIN others "|" others)
    list(FILTER sources EXCLUDE REGEX "/system/(${others})/[^/]*$")
    set(${variable} ${sources} PARENT_SCOPE)
endfunction()

function(kalua_set_options target)
    target_compile_features(${target} PRIVATE cxx_std_20)
    set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF)
    target_compile_options(${target} PRIVATE ${kalua_options})
    target_compile_definitions(${target} PRIVATE ${kalua_definitions})
    if(KALUA_FRAME_POINTERS)
        target_compile_options(${target} PRIVATE -fno-omit-frame-pointer)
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

# Defines kalua::NAME, and sets kalua_NAME to the target behind it. That has upstream's name if one
# is given and free, since projects set properties on it, which an alias would not allow.
macro(kalua_name_library name type upstream)
    set(kalua_${name} kalua_${name})
    if(NOT "${upstream}" STREQUAL "" AND NOT TARGET "${upstream}")
        set(kalua_${name} ${upstream})
    endif()
    add_library(${kalua_${name}} ${type})
    add_library(kalua::${name} ALIAS ${kalua_${name}})
    set_target_properties(${kalua_${name}} PROPERTIES EXPORT_NAME ${name})
    list(APPEND kalua_libraries ${kalua_${name}})
endmacro()

# Compiles the sources under FOLDER into a library, or into objects for one.
function(kalua_compile_library target)
    cmake_parse_arguments(PARSE_ARGV 1 library "" "FOLDER;FILE" "INCLUDES")
    kalua_glob_sources(sources ${library_FOLDER})
    target_sources(${target} PRIVATE ${sources})
    target_include_directories(${target} PRIVATE ${library_FOLDER} ${library_INCLUDES})
    kalua_set_options(${target})
    # The public headers make their own declarations visible.
    set_target_properties(${target} PROPERTIES
        POSITION_INDEPENDENT_CODE ON
        CXX_VISIBILITY_PRESET hidden
        VISIBILITY_INLINES_HIDDEN ON)
    target_compile_options(${target} PRIVATE ${kalua_library_options})
    if(library_FILE)
        set_target_properties(${target} PROPERTIES OUTPUT_NAME ${library_FILE})
    endif()

    get_target_property(type ${target} TYPE)
    if(type STREQUAL "SHARED_LIBRARY")
        # Releases are compatible in source alone, so each has its own name.
        set_target_properties(${target} PROPERTIES
            VERSION ${PROJECT_VERSION}
            SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
            INSTALL_RPATH "${kalua_origin}")
        kalua_choose_exports(${target})
    endif()
endfunction()

# Shows a library's headers to what links it. INSTALLED is their folder under include/.
function(kalua_publish_headers target scope folder installed)
    target_include_directories(${target} ${scope}
        $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/${folder}>
        $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/${installed}>)
endfunction()

function(kalua_add_program name)
    add_executable(${name} ${ARGN})
    kalua_set_options(${name})
    if(NOT EXCLUDE_FROM_ALL IN_LIST ARGN)
        set_property(GLOBAL APPEND PROPERTY KALUA_PROGRAMS ${name})
    endif()
endfunction()
