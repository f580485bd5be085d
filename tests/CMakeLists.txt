kalua_require_package(Catch2 Catch2::Catch2)
kalua_require_package(CLI11 CLI11::CLI11)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(capstone REQUIRED IMPORTED_TARGET capstone)

# Wine emulates no processor, and a program under it starts others by itself.
if(NOT WIN32)
    set(test_emulator ${CMAKE_CROSSCOMPILING_EMULATOR})
endif()

add_subdirectory(support)

# Catch2's macros take several times as long to compile with optimization, and gain nothing.
add_library(test_main OBJECT support/Main.cpp)
kalua_set_options(test_main)
target_compile_options(test_main PUBLIC -O0)
target_link_libraries(test_main PUBLIC Catch2::Catch2 test_support)

if(KALUA_PRECOMPILE_HEADERS)
    file(CONFIGURE OUTPUT Headers.cpp CONTENT "")
    add_library(test_headers OBJECT ${CMAKE_CURRENT_BINARY_DIR}/Headers.cpp)
    kalua_set_options(test_headers)
    target_link_libraries(test_headers PRIVATE test_main)
    kalua_precompile(test_headers <filesystem> <fstream> <sstream> <catch2/catch.hpp>)
endif()

# An emulator or a sanitizer is too slow for the cases tagged [long], and for as many programs.
# Nor can GDB follow a program there.
if(test_emulator OR CMAKE_CXX_FLAGS MATCHES "-fsanitize")
    set(test_filter "~[long]~[gdb]")
    set(random_programs 60)
else()
    set(random_programs 600)
endif()

# Defines NAME_tests from the folder NAME. PRIVATE_HEADERS are the folders of its own layer.
function(kalua_add_tests name)
    cmake_parse_arguments(PARSE_ARGV 1 tests "" "" "PRIVATE_HEADERS;LIBRARIES")
    kalua_glob_sources(sources ${name})
    kalua_add_program(${name}_tests ${sources})
    list(TRANSFORM tests_PRIVATE_HEADERS PREPEND ${PROJECT_SOURCE_DIR}/)
    target_include_directories(${name}_tests PRIVATE . ${name} ${tests_PRIVATE_HEADERS})
    target_compile_definitions(${name}_tests PRIVATE KALUA_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
    target_link_libraries(${name}_tests PRIVATE test_main ${tests_LIBRARIES})
    if(KALUA_PRECOMPILE_HEADERS)
        target_precompile_headers(${name}_tests REUSE_FROM test_headers)
        # Catch2 turns this off with a pragma, which precompiling loses.
        target_compile_options(${name}_tests PRIVATE -Wno-parentheses)
    endif()
    add_test(NAME ${name}_tests COMMAND ${name}_tests ${test_filter})
    set_tests_properties(${name}_tests PROPERTIES TIMEOUT 900 COST 100)
endfunction()

kalua_add_tests(frontend PRIVATE_HEADERS VM/src Compiler/src LIBRARIES kalua::vm)
kalua_add_tests(vm PRIVATE_HEADERS VM/src LIBRARIES kalua::vm)
kalua_add_tests(upstream LIBRARIES kalua::jit)
kalua_add_tests(require LIBRARIES kalua::require kalua::vm)
kalua_add_tests(backend
    PRIVATE_HEADERS CodeGen/backend
    LIBRARIES kalua::backend asmjit::asmjit PkgConfig::capstone)
kalua_add_tests(jit
    PRIVATE_HEADERS VM/src CodeGen/backend CodeGen/luau
    LIBRARIES kalua::jit asmjit::asmjit PkgConfig::capstone test_execution_requests)

kalua_require_package(nlohmann_json nlohmann_json::nlohmann_json)
kalua_add_tests(cli LIBRARIES nlohmann_json::nlohmann_json $<$<PLATFORM_ID:Linux>:util>)
target_compile_definitions(cli_tests PRIVATE KALUA_COMMAND="$<TARGET_FILE:kalua>")
add_dependencies(cli_tests kalua)

add_subdirectory(asmjit)
# `make test-packaging` builds these in projects of their own. This shows them to clang-tidy.
kalua_glob_sources(sources packaging)
add_library(packaging_hosts OBJECT EXCLUDE_FROM_ALL ${sources} ../CodeGen/absent/CodeGen.cpp)
kalua_set_options(packaging_hosts)
target_include_directories(packaging_hosts PRIVATE .)
target_link_libraries(packaging_hosts PRIVATE kalua::jit kalua::require)

add_subdirectory(conformance)
add_subdirectory(fuzz)
add_subdirectory(ir)
add_subdirectory(loops)
if(KALUA_BUILD_EXAMPLES AND NOT WIN32)
    add_subdirectory(wasm)
endif()

# A script passes if it runs to its end. Folders named `modules` hold what scripts require. A line
# `-- flags:` gives options, and with `-- expect:` the script must fail with that message.
set(flags_off --jit=off)
set(flags_eager --jit=eager)
set(flags_auto --jit=auto)
set(flags_counts --optimize-after=400)
set(flags_steps --stress=steps)
set(flags_slices --stress=steps,deopt --compile-thread=off)
set(flags_hot --stress=hot)
set(flags_deopt --stress=hot,deopt)
set(flags_regs --stress=hot,regs --cpu=baseline)
set(flags_gc --stress=hot,gc)
set(flags_eager_stress --jit=eager --stress=regs,gc)
set(script_folder ${CMAKE_CURRENT_SOURCE_DIR}/scripts)
file(GLOB_RECURSE scripts CONFIGURE_DEPENDS RELATIVE ${script_folder} scripts/*.luau)
list(FILTER scripts EXCLUDE REGEX "(^|/)modules/")
foreach(script IN LISTS scripts)
    file(STRINGS ${script_folder}/${script} flags REGEX "^-- flags: " LIMIT_INPUT 200)
    file(STRINGS ${script_folder}/${script} failure REGEX "^-- expect: " LIMIT_INPUT 200)
    string(REPLACE "-- flags: " "" flags "${flags}")
    string(REPLACE "-- expect: " "" failure "${failure}")
    separate_arguments(flags)
    foreach(mode off eager auto counts steps slices hot deopt regs gc eager_stress)
        add_test(NAME ${script}:${mode}
            COMMAND kalua --verify ${flags_${mode}} ${flags} ${script}
            WORKING_DIRECTORY ${script_folder})
        set_tests_properties(${script}:${mode} PROPERTIES LABELS "script;${mode}" TIMEOUT 300)
        if(failure)
            set_tests_properties(${script}:${mode} PROPERTIES
                PASS_REGULAR_EXPRESSION "${failure}" FAIL_REGULAR_EXPRESSION "--verify")
        endif()
    endforeach()
endforeach()
