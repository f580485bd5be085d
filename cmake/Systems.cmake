# What the build is for, and all that CMake does differently there. See docs/platforms.md.
include(CheckCXXSymbolExists)
include(CMakePushCheckState)

if(NOT CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
    message(FATAL_ERROR "Kalua needs GCC or Clang, for their computed goto. With Visual Studio, "
        "choose clang-cl with -T ClangCL; a host may still be compiled with MSVC.")
endif()
if(NOT CMAKE_SIZEOF_VOID_P EQUAL 8 OR CMAKE_CXX_BYTE_ORDER STREQUAL "BIG_ENDIAN")
    message(FATAL_ERROR "Kalua needs a 64-bit, little-endian processor")
endif()

# The compiler is asked, since CMAKE_SYSTEM_PROCESSOR may be the host's. A universal build is neither.
cmake_push_check_state(RESET)
set(CMAKE_REQUIRED_QUIET ON)
check_cxx_symbol_exists(__x86_64__ "" KALUA_FOR_X64)
if(NOT KALUA_FOR_X64)
    check_cxx_symbol_exists(__aarch64__ "" KALUA_FOR_ARM64)
endif()
cmake_pop_check_state()

# What differs by system is in each library's folder `system`. A build takes these of its subfolders.
set(kalua_has_jit OFF)
if(WIN32)
    set(kalua_systems windows)
    set(kalua_has_jit ${KALUA_FOR_X64})
elseif(APPLE)
    set(kalua_systems macos posix)
    set(kalua_has_jit ${KALUA_FOR_ARM64})
elseif(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    set(kalua_systems linux posix)
    if(KALUA_FOR_X64 OR KALUA_FOR_ARM64)
        set(kalua_has_jit ON)
    endif()
else()
    set(kalua_systems posix)
endif()
if(NOT kalua_has_jit)
    message(NOTICE "Kalua has no JIT for this system and processor, so it builds the interpreter "
        "alone, without the kalua command")
endif()

# Fused multiply-add would make results depend on the tier and the target.
set(kalua_options -ffp-contract=off -fno-math-errno -fno-strict-aliasing)
set(kalua_library_options)
set(kalua_definitions)
if(MSVC) # clang-cl, for which -Wall means every warning there is
    list(TRANSFORM kalua_options PREPEND /clang:)
    list(APPEND kalua_options /W4 /EHsc- /bigobj) # functions with C linkage throw too
    list(APPEND kalua_definitions _CRT_SECURE_NO_WARNINGS)
else()
    list(APPEND kalua_options -Wall -Wextra)
endif()
if(KALUA_FOR_X64)
    list(APPEND kalua_options -msse4.1)
endif()

if(WIN32)
    list(APPEND kalua_definitions NOMINMAX WIN32_LEAN_AND_MEAN)
elseif(APPLE)
    set(kalua_origin @loader_path)
else()
    set(kalua_is_elf ON)
    set(kalua_origin $ORIGIN)
    # Nothing replaces a library's functions at run time.
    set(kalua_library_options -fno-semantic-interposition)
endif()

# Has a shared library export what the public headers declare.
function(kalua_choose_exports target)
    if(kalua_is_elf)
        set(exports ${PROJECT_SOURCE_DIR}/cmake/Exports.map)
        set_target_properties(${target} PROPERTIES LINK_DEPENDS ${exports})
        target_link_options(${target} PRIVATE LINKER:--version-script=${exports})
    elseif(MSVC)
        # A DLL has no visibility, and exports the rest too. MinGW does that unasked.
        set_target_properties(${target} PROPERTIES WINDOWS_EXPORT_ALL_SYMBOLS ON)
    endif()
endfunction()

# Gives a program the stack that it would have on Linux, and on Windows UTF-8 as its code page.
function(kalua_set_up_process target)
    set(manifest ${PROJECT_SOURCE_DIR}/CLI/system/windows/Kalua)
    if(MINGW)
        target_sources(${target} PRIVATE ${manifest}.rc)
        set_source_files_properties(${manifest}.rc PROPERTIES OBJECT_DEPENDS ${manifest}.manifest)
        target_link_options(${target} PRIVATE LINKER:--stack,0x800000)
    elseif(WIN32)
        target_sources(${target} PRIVATE ${manifest}.manifest)
        target_link_options(${target} PRIVATE LINKER:/STACK:0x800000)
    endif()
endfunction()
