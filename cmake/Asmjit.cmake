# Provides asmjit::asmjit, and refuses a version that CodeGen/backend/emit/Asmjit.h does not cover.
kalua_require_package(asmjit asmjit::asmjit)

# asmjit's package has no version file, so this reads MAJOR.MINOR from the target's headers.
function(kalua_find_asmjit_version version_variable folder_variable)
    set(${version_variable} "" PARENT_SCOPE)
    get_target_property(folders asmjit::asmjit INTERFACE_INCLUDE_DIRECTORIES)
    list(TRANSFORM folders REPLACE "^\\$<(BUILD_INTERFACE|\\$<CONFIG:[^>]*>):|>$" "")
    foreach(folder IN LISTS folders)
        set(header "${folder}/asmjit/core/api-config.h")
        if(NOT EXISTS "${header}")
            continue()
        endif()
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${header}")
        file(STRINGS "${header}" line REGEX "^#define ASMJIT_LIBRARY_VERSION ")
        if(line MATCHES "MAKE_VERSION\\(([0-9]+), *([0-9]+)")
            set(${version_variable} ${CMAKE_MATCH_1}.${CMAKE_MATCH_2} PARENT_SCOPE)
        elseif(line MATCHES "0x[0-9A-Fa-f]+")
            math(EXPR major "${CMAKE_MATCH_0} >> 16")
            math(EXPR minor "${CMAKE_MATCH_0} >> 8 & 255")
            set(${version_variable} ${major}.${minor} PARENT_SCOPE)
        endif()
        set(${folder_variable} "${folder}" PARENT_SCOPE)
        return()
    endforeach()
endfunction()

kalua_find_asmjit_version(kalua_asmjit_version kalua_asmjit_folder)
if(NOT kalua_asmjit_version)
    # A parent's target may only forward to another, which is no reason to refuse it.
    message(STATUS "asmjit::asmjit does not show its version, so the compiler will check it")
elseif(kalua_asmjit_version VERSION_LESS 1.9 OR kalua_asmjit_version VERSION_EQUAL 1.13
        OR kalua_asmjit_version VERSION_GREATER 1.21)
    message(FATAL_ERROR
        "Found asmjit ${kalua_asmjit_version} in ${kalua_asmjit_folder}, but Kalua supports asmjit "
        "1.9 to 1.12 and 1.14 to 1.21. Choose one of those with "
        "-Dasmjit_DIR=PREFIX/lib/cmake/asmjit or as a parent project's asmjit::asmjit, or build "
        "the interpreter alone with -DKALUA_BUILD_JIT=OFF.")
else()
    message(STATUS "Found asmjit ${kalua_asmjit_version} in ${kalua_asmjit_folder}")
endif()

# Debian's archive is not position-independent. All that keeps it out of a shared library is that its
# symbols must stay private there, and that one member takes `stderr` to be near. So this gives a copy
# of that member which uses emit/Asmjit.cpp's variable instead, or nothing for another asmjit.
function(kalua_copy_asmjit_member variable)
    set(${variable} "" PARENT_SCOPE)
    get_target_property(is_imported asmjit::asmjit IMPORTED)
    get_target_property(type asmjit::asmjit TYPE)
    if(NOT kalua_is_elf OR NOT is_imported OR NOT type STREQUAL "STATIC_LIBRARY")
        return()
    endif()
    get_target_property(archive asmjit::asmjit LOCATION)
    if(NOT archive MATCHES "^(/usr)?/lib/")
        return()
    endif()
    set(member ${CMAKE_CURRENT_BINARY_DIR}/globals.cpp.o)
    add_custom_command(OUTPUT ${member} DEPENDS ${archive} VERBATIM
        COMMAND ${CMAKE_AR} x ${archive} globals.cpp.o
        COMMAND ${CMAKE_OBJCOPY} --redefine-sym stderr=kaluaStandardError globals.cpp.o)
    set(${variable} ${member} PARENT_SCOPE)
endfunction()
