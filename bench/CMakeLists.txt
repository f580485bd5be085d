kalua_require_package(benchmark benchmark::benchmark_main)

# `bench` builds and runs every benchmark program, one after another.
add_custom_target(bench)

function(kalua_add_benchmark name)
    kalua_glob_sources(sources ${name})
    kalua_add_program(${name}_bench EXCLUDE_FROM_ALL ${sources})
    target_compile_definitions(${name}_bench PRIVATE KALUA_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
    target_link_libraries(${name}_bench PRIVATE benchmark::benchmark_main ${ARGN})
    add_dependencies(bench ${name}_bench)
    add_custom_command(TARGET bench POST_BUILD COMMAND ${name}_bench USES_TERMINAL)
endfunction()

kalua_add_benchmark(luau kalua::jit)
kalua_add_benchmark(statistics kalua::jit)
kalua_add_benchmark(backend kalua::backend asmjit::asmjit)
set_source_files_properties(backend/KernelsInC.cpp PROPERTIES
    COMPILE_OPTIONS "-O2;-fno-tree-vectorize")
# The backend has no use for asmjit's Compiler, so its adapter does not follow that interface.
if(NOT kalua_asmjit_version OR kalua_asmjit_version VERSION_GREATER 1.11)
    message(STATUS "backend_bench leaves out asmjit's Compiler: that needs asmjit 1.9 to 1.11")
    target_compile_definitions(backend_bench PRIVATE KALUA_WITHOUT_ASMJIT_COMPILER)
endif()

kalua_add_program(round_trip EXCLUDE_FROM_ALL hosting/RoundTrip.cpp)
target_link_libraries(round_trip PRIVATE kalua::jit)
kalua_add_program(frame_loop EXCLUDE_FROM_ALL hosting/FrameLoop.cpp)
target_link_libraries(frame_loop PRIVATE kalua::jit)
kalua_add_program(game_host EXCLUDE_FROM_ALL hosting/GameHost.cpp)
target_link_libraries(game_host PRIVATE kalua::jit)
