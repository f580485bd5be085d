# Each file says in comments what the counters and remarks of its loops must be; see Check.cmake.
file(GLOB cases CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} cases/*.luau)
list(JOIN CMAKE_CROSSCOMPILING_EMULATOR " " emulator)
foreach(case IN LISTS cases)
    cmake_path(GET case STEM name)
    add_test(NAME loops/${name}
        COMMAND ${CMAKE_COMMAND} "-DEMULATOR=${emulator}" -DKALUA=$<TARGET_FILE:kalua>
                -DCASE=${case} -DREPORT=${CMAKE_CURRENT_BINARY_DIR}/${name}.json -P Check.cmake
        WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(loops/${name} PROPERTIES LABELS loops TIMEOUT 300)
endforeach()
