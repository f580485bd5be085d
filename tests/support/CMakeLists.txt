kalua_glob_sources(system_sources system)

# A source that replaces a function of the system's is only for the programs that ask for it.
function(kalua_add_replacement name file)
    set(sources ${system_sources})
    list(FILTER sources INCLUDE REGEX "/${file}$")
    list(REMOVE_ITEM system_sources ${sources})
    set(system_sources ${system_sources} PARENT_SCOPE)
    add_library(${name} OBJECT ${sources})
    kalua_set_options(${name})
    target_link_libraries(${name} PUBLIC test_support)
endfunction()

kalua_add_replacement(test_execution_requests ExecutionRequests.cpp)
kalua_add_replacement(test_guarded_new GuardedNew.cpp)
target_link_options(test_guarded_new INTERFACE $<$<PLATFORM_ID:Linux>:LINKER:--wrap=_Znwm>)

add_library(test_support STATIC Files.cpp ${system_sources})
kalua_set_options(test_support)
target_include_directories(test_support PUBLIC ..)
target_link_libraries(test_support PUBLIC Threads::Threads)
list(TRANSFORM test_emulator REPLACE ".+" "\"\\0\"," OUTPUT_VARIABLE words)
list(JOIN words "" words)
target_compile_definitions(test_support PRIVATE KALUA_EMULATOR=${words})
