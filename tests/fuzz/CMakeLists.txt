add_library(trial STATIC DeadObjects.cpp Globals.cpp HostLibrary.cpp Run.cpp Tiers.cpp Trial.cpp
    Work.cpp)
kalua_set_options(trial)
target_include_directories(trial PUBLIC . ${PROJECT_SOURCE_DIR}/VM/src)
target_include_directories(trial PRIVATE ${PROJECT_SOURCE_DIR}/CodeGen/luau
    ${PROJECT_SOURCE_DIR}/CodeGen/backend)
target_link_libraries(trial PUBLIC kalua::jit test_support)
set_source_files_properties(Work.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)

kalua_add_program(differential Main.cpp)
target_compile_definitions(differential PRIVATE
    KALUA_GENERATOR="${CMAKE_CURRENT_SOURCE_DIR}/generator")
target_link_libraries(differential PRIVATE trial CLI11::CLI11)

add_test(NAME differential COMMAND differential --thorough --count ${random_programs})
set_tests_properties(differential PROPERTIES TIMEOUT 900 COST 100)

kalua_add_program(threads Threads.cpp)
target_include_directories(threads PRIVATE ..)
target_link_libraries(threads PRIVATE kalua::jit Threads::Threads)
add_test(NAME threads COMMAND threads)

kalua_glob_sources(sources jobs)
kalua_add_program(jobs ${sources})
target_include_directories(jobs PRIVATE jobs)
target_link_libraries(jobs PRIVATE kalua::jit test_guarded_new)
target_compile_definitions(jobs PRIVATE KALUA_IS_EMULATED=$<BOOL:${test_emulator}>)
target_link_options(jobs PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--wrap=pthread_create>)
add_test(NAME jobs COMMAND jobs)
set_tests_properties(jobs PROPERTIES TIMEOUT 600 ENVIRONMENT TSAN_OPTIONS=die_after_fork=0)

# libFuzzer targets, which link only with Clang. `make fuzz` builds them with the sanitizers.
function(kalua_add_fuzzer name source library)
    kalua_add_program(fuzz_${name} EXCLUDE_FROM_ALL parsers/${source})
    target_include_directories(fuzz_${name} PRIVATE ..)
    target_link_libraries(fuzz_${name} PRIVATE ${library})
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endfunction()

kalua_add_fuzzer(source Source.cpp kalua::vm)
kalua_add_fuzzer(bytecode Bytecode.cpp kalua::vm)
target_sources(fuzz_bytecode PRIVATE ../upstream/Assembler.cpp)
target_compile_definitions(fuzz_bytecode PRIVATE KALUA_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
kalua_add_fuzzer(strings Strings.cpp kalua::vm)
kalua_add_fuzzer(kir Kir.cpp kalua::backend)
# It learns from the coverage counters of forked children.
if(NOT WIN32)
    add_subdirectory(mutation)
endif()
add_subdirectory(models)
add_subdirectory(hosts)
