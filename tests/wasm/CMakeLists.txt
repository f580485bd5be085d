# The tests of examples/wasm. The converters run on the building machine, also in a cross build.
find_program(WAST2JSON wast2json REQUIRED)
find_program(WAT2WASM wat2wasm REQUIRED)

kalua_glob_sources(sources suite)
kalua_add_program(wasm_suite ${sources})
# The JSON library takes far longer to compile with optimization.
target_compile_options(wasm_suite PRIVATE -O0)
target_link_libraries(wasm_suite PRIVATE wasm_runner nlohmann_json::nlohmann_json)
add_test(NAME wasm_cases
    COMMAND wasm_suite "${WAST2JSON} --enable-tail-call" ${CMAKE_CURRENT_SOURCE_DIR}/cases)
set_tests_properties(wasm_cases PROPERTIES FAIL_REGULAR_EXPRESSION "skipped for" TIMEOUT 300)

kalua_add_tests(runner PRIVATE_HEADERS tests/cli)
target_sources(runner_tests PRIVATE ../cli/Project.cpp)
target_compile_definitions(runner_tests PRIVATE
    KALUA_COMMAND="$<TARGET_FILE:example_wasm>" WAT2WASM="${WAT2WASM}")
add_dependencies(runner_tests example_wasm)
