kalua_glob_sources(sources .)
kalua_add_program(hosts ${sources})
target_include_directories(hosts PRIVATE ${PROJECT_SOURCE_DIR}/VM/src)
target_link_libraries(hosts PRIVATE kalua::jit test_support CLI11::CLI11)

math(EXPR count "${random_programs} / 4")
add_test(NAME hosts COMMAND hosts --count ${count})
set_tests_properties(hosts PROPERTIES TIMEOUT 900 COST 100)
