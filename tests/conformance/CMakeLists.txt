# Runs upstream Luau's conformance scripts, which are not part of this repository. Configure with
# -DKALUA_CONFORMANCE_DIR=path/to/luau/tests/conformance to have CTest run them too.
set(KALUA_CONFORMANCE_DIR "" CACHE PATH "Upstream Luau 0.735's tests/conformance folder")

kalua_glob_sources(sources .)
kalua_add_program(conformance ${sources})
target_link_libraries(conformance PRIVATE kalua::jit test_support CLI11::CLI11)
target_compile_options(conformance PRIVATE -O0)
target_compile_definitions(conformance PRIVATE
    KALUA_COMMAND="$<TARGET_FILE:kalua>"
    KALUA_EXCUSES="${CMAKE_CURRENT_SOURCE_DIR}/excuses.txt")
add_dependencies(conformance kalua)

if(KALUA_CONFORMANCE_DIR)
    foreach(mode off eager auto)
        add_test(NAME conformance:${mode} COMMAND conformance --jit=${mode} ${KALUA_CONFORMANCE_DIR})
    endforeach()
endif()
