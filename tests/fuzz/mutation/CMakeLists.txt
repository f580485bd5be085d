kalua_glob_sources(sources .)
kalua_add_program(mutation ${sources})
target_compile_definitions(mutation PRIVATE KALUA_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_include_directories(mutation PRIVATE ${PROJECT_SOURCE_DIR}/Compiler/src)
target_link_libraries(mutation PRIVATE trial CLI11::CLI11)
# Its own edges would count as coverage, and its own checks would take time from the product's.
target_compile_options(mutation PRIVATE -fno-sanitize=all)

math(EXPR mutants "2 * ${random_programs}")
add_test(NAME mutation COMMAND mutation --repeatable --count ${mutants} --seconds 600)
set_tests_properties(mutation PROPERTIES TIMEOUT 900 COST 100)
