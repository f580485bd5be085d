# CMake and the adapter's header must accept and refuse the same versions of asmjit. Each version
# here is a fake package, whose headers hold nothing but its number.
cmake_minimum_required(VERSION 3.22)

set(supported "Kalua supports asmjit 1.9 to 1.12 and 1.14 to 1.21")
file(REMOVE_RECURSE ${WORK})

function(write_package version definition)
    set(headers ${WORK}/${version}/include/asmjit)
    file(WRITE ${headers}/core/api-config.h
        "#define ASMJIT_LIBRARY_MAKE_VERSION(a, b, c) ((a) << 16 | (b) << 8 | (c))\n"
        "#define ASMJIT_LIBRARY_VERSION ${definition}\n")
    foreach(header core.h arm/a64globals.h arm/a64operand.h x86/x86globals.h x86/x86operand.h)
        file(WRITE ${headers}/${header} "#include <asmjit/core/api-config.h>\n")
    endforeach()
    file(WRITE ${WORK}/${version}/asmjit-config.cmake
        "add_library(asmjit::asmjit INTERFACE IMPORTED)\n"
        "target_include_directories(asmjit::asmjit INTERFACE \"${WORK}/${version}/include\")\n")
endfunction()

# Runs the command that follows, which must end as OUTCOME says and print TEXT.
function(expect outcome text)
    execute_process(COMMAND ${ARGN}
        RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE output)
    set(actual refused)
    if(status EQUAL 0)
        set(actual accepted)
    endif()
    # CMake wraps its messages.
    string(REGEX REPLACE "[ \n]+" " " output "${output}")
    string(FIND "${output}" "${text}" position)
    if(NOT actual STREQUAL outcome OR position EQUAL -1)
        message(SEND_ERROR
            "${ARGN}\nshould be ${outcome} with '${text}', but is ${actual}: ${output}")
    endif()
endfunction()

function(expect_of_cmake outcome text)
    file(REMOVE_RECURSE ${WORK}/build)
    expect(${outcome} "${text}" ${CMAKE_COMMAND} -S ${CMAKE_CURRENT_LIST_DIR}/host -B ${WORK}/build
        -G ${GENERATOR} -DCMAKE_MAKE_PROGRAM=${MAKE_PROGRAM} -DKALUA=${KALUA} ${ARGN})
endfunction()

function(check outcome version definition)
    write_package(${version} "${definition}")
    set(cmake_text "Found asmjit ${version} in ${WORK}/${version}/include")
    set(compiler_text "namespace kalua::backend::adapter")
    if(outcome STREQUAL "refused")
        string(APPEND cmake_text ", but ${supported}")
        set(compiler_text "${supported}")
    endif()
    expect_of_cmake(${outcome} "${cmake_text}" -Dasmjit_DIR=${WORK}/${version})
    expect(${outcome} "${compiler_text}"
        ${COMPILER} -E -x c++ -I${WORK}/${version}/include ${KALUA}/CodeGen/backend/emit/Asmjit.h)
endfunction()

check(refused 1.8 "0x010800 /* 1.8.0 */")
check(accepted 1.9 "0x010900 /* 1.9.0 */")
check(accepted 1.10 "0x010A00 /* 1.10.0 */")
check(accepted 1.12 "ASMJIT_LIBRARY_MAKE_VERSION(1, 12, 0)")
check(refused 1.13 "ASMJIT_LIBRARY_MAKE_VERSION(1, 13, 0)")
check(accepted 1.14 "ASMJIT_LIBRARY_MAKE_VERSION(1, 14, 0)")
check(accepted 1.21 "ASMJIT_LIBRARY_MAKE_VERSION(1, 21, 3)")
check(refused 1.22 "ASMJIT_LIBRARY_MAKE_VERSION(1, 22, 0)")
check(refused 2.14 "ASMJIT_LIBRARY_MAKE_VERSION(2, 14, 0)")

# A parent's target counts, whatever is installed.
expect_of_cmake(accepted "Found asmjit 1.21"
    -DPARENT_HEADERS=${WORK}/1.21/include -Dasmjit_DIR=${WORK}/1.8)
expect_of_cmake(refused "Found asmjit 1.22"
    -DPARENT_HEADERS=${WORK}/1.22/include -Dasmjit_DIR=${WORK}/1.9)
expect_of_cmake(accepted "the compiler will check it" -DPARENT_HEADERS=${WORK}/absent)
