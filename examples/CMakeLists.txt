# Each folder of C++ is a program, and a test that passes if it ends well.
function(kalua_add_example name library)
    kalua_glob_sources(sources ${name})
    kalua_add_program(example_${name} ${sources})
    target_link_libraries(example_${name} PRIVATE ${library})
    add_test(NAME example_${name} COMMAND example_${name})
endfunction()

kalua_add_example(host kalua::jit)
kalua_add_example(tiny kalua::backend)
set_tests_properties(example_tiny PROPERTIES
    PASS_REGULAR_EXPRESSION "^21\n111\nline 7: 1 is divided by zero")

# The WebAssembly runner reads its arguments with CLI11, as the command does. tests/wasm tests it.
if(KALUA_BUILD_CLI AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
    kalua_require_package(CLI11 CLI11::CLI11)
    kalua_glob_sources(sources wasm)
    list(FILTER sources EXCLUDE REGEX "/Main\\.cpp$")
    add_library(wasm_runner STATIC ${sources})
    kalua_set_options(wasm_runner)
    kalua_precompile(wasm_runner ${PROJECT_SOURCE_DIR}/CodeGen/include/kalua/Backend.h)
    target_include_directories(wasm_runner PUBLIC wasm)
    target_link_libraries(wasm_runner PUBLIC kalua::backend)

    kalua_add_program(example_wasm wasm/Main.cpp)
    # CLI11 takes far longer to compile with optimization.
    target_compile_options(example_wasm PRIVATE -O0)
    target_link_libraries(example_wasm PRIVATE wasm_runner CLI11::CLI11)
endif()
