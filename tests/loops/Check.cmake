# Compiles CASE in static mode for both targets, runs it in profile mode, and holds each report to
# the comments in it:
#
#   -- counts: NAME=N ...    counters; those of regions that no line names must be 0
#   CODE -- remark: TEXT     a "not vectorized" remark on this line contains TEXT
#
# A run also compiles functions from the middle of a loop, so there a count may be higher.
cmake_minimum_required(VERSION 3.22)

set(names loops.total regions.loopsVectorized)
foreach(prefix regions regions.profitable)
    foreach(name count loops depth1 depth2 depth3 depth4 depth5 depth6plus)
        list(APPEND names ${prefix}.${name})
    endforeach()
endforeach()

file(READ ${CASE} source)
string(REGEX REPLACE "[][;]" "" source "${source}") # These mean something in a CMake list.
string(REPLACE "\n" ";" lines "${source}")

function(check mode)
    separate_arguments(emulator UNIX_COMMAND "${EMULATOR}")
    execute_process(COMMAND ${emulator} ${KALUA} ${mode} --codegen-stats=json --stats-file=${REPORT} ${ARGN}
        COMMAND_ERROR_IS_FATAL ANY)
    file(READ ${REPORT} report)
    string(JSON counters GET "${report}" counters)
    foreach(name IN LISTS names)
        set(expected 0)
        if(source MATCHES "-- counts:[^\n]* ${name}=([0-9]+)")
            set(expected ${CMAKE_MATCH_1})
        endif()
        string(JSON actual GET "${counters}" ${name})
        if(actual LESS expected OR (actual GREATER expected AND mode STREQUAL compile))
            message(SEND_ERROR "${ARGN}: ${name} is ${actual}, not ${expected}")
        endif()
    endforeach()

    string(JSON remarks GET "${report}" remarks)
    string(JSON count LENGTH "${remarks}")
    while(count GREATER 0)
        math(EXPR count "${count} - 1")
        string(JSON line GET "${remarks}" ${count} line)
        string(JSON message GET "${remarks}" ${count} message)
        string(APPEND said_${line} "${message}\n")
    endwhile()
    set(number 0)
    foreach(line IN LISTS lines)
        math(EXPR number "${number} + 1")
        if(line MATCHES "-- remark: (.*)")
            set(wanted "${CMAKE_MATCH_1}")
            if(NOT "${said_${number}}" MATCHES "${wanted}")
                message(SEND_ERROR "${ARGN}: line ${number} lacks '${wanted}': ${said_${number}}")
            endif()
        endif()
    endforeach()
endfunction()

check(compile --target=x64 ${CASE})
check(compile --target=a64 ${CASE})
cmake_path(REMOVE_EXTENSION CASE OUTPUT_VARIABLE module)
check(--stress=hot --disable-pass=inlining run.luau -a ${module})
check(--stress=hot,interrupt --disable-pass=inlining run.luau -a ${module})
