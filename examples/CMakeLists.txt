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
