# Tests that hold the passes and the native code to the reference interpreter.
add_library(ir_sandbox OBJECT Sandbox.cpp)
kalua_set_options(ir_sandbox)
target_include_directories(ir_sandbox PUBLIC ${PROJECT_SOURCE_DIR}/CodeGen/backend)
target_link_libraries(ir_sandbox PUBLIC kalua::backend test_support)

kalua_add_program(kir_test KirTest.cpp)
target_link_libraries(kir_test PRIVATE ir_sandbox)
file(GLOB cases CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} cases/*.kir)
foreach(case IN LISTS cases)
    add_test(NAME ir/${case} COMMAND kir_test ${CMAKE_CURRENT_SOURCE_DIR}/${case})
    set_tests_properties(ir/${case} PROPERTIES LABELS ir TIMEOUT 300)
endforeach()

add_library(ir_generator OBJECT
    Calls.cpp Checks.cpp Expressions.cpp Generator.cpp Nests.cpp Programs.cpp)
kalua_set_options(ir_generator)
target_link_libraries(ir_generator PUBLIC ir_sandbox)

kalua_add_program(random_ir RandomIr.cpp)
target_link_libraries(random_ir PRIVATE ir_generator ir_sandbox)
add_test(NAME random_ir COMMAND random_ir 1600)
set_tests_properties(random_ir PROPERTIES LABELS ir TIMEOUT 900 COST 100)

if(linux IN_LIST kalua_systems)
    kalua_add_program(unwound_ir system/linux/UnwoundIr.cpp)
    target_include_directories(unwound_ir PRIVATE .)
    target_link_libraries(unwound_ir PRIVATE ir_generator ir_sandbox PkgConfig::capstone)
    add_test(NAME unwound_ir COMMAND unwound_ir 400)
    set_tests_properties(unwound_ir PROPERTIES LABELS ir TIMEOUT 300)
endif()

kalua_add_program(random_graphs RandomGraphs.cpp)
target_link_libraries(random_graphs PRIVATE ir_sandbox)
add_test(NAME random_graphs COMMAND random_graphs)
set_tests_properties(random_graphs PROPERTIES LABELS ir TIMEOUT 300)
