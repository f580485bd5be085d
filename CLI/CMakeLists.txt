kalua_require_package(CLI11 CLI11::CLI11)
kalua_require_package(fmt fmt::fmt)
kalua_require_package(nlohmann_json nlohmann_json::nlohmann_json)
find_package(Threads REQUIRED)

kalua_glob_sources(sources .)
kalua_add_program(kalua ${sources})
target_include_directories(kalua PRIVATE . ${CMAKE_CURRENT_BINARY_DIR})

include(report/page/Embed.cmake)

target_compile_definitions(kalua PRIVATE KALUA_VERSION="${PROJECT_VERSION}")
target_link_libraries(kalua PRIVATE
    kalua::jit kalua::require CLI11::CLI11 nlohmann_json::nlohmann_json Threads::Threads)

if(WIN32)
    kalua_set_up_process(kalua)
    target_link_libraries(kalua PRIVATE fmt::fmt)
    return()
elseif(APPLE)
    # libedit is part of the system, which has no pkg-config.
    target_link_libraries(kalua PRIVATE fmt::fmt edit)
    return()
endif()
find_package(PkgConfig REQUIRED)
pkg_check_modules(libedit REQUIRED IMPORTED_TARGET libedit)

# Loading shared libraries takes longer, and more memory, than a short script.
if(KALUA_STATIC_CLI)
    target_include_directories(kalua SYSTEM PRIVATE ${libedit_INCLUDE_DIRS})
    target_link_libraries(kalua PRIVATE
        fmt::fmt-header-only -l:libedit.a -l:libtinfo.a -l:libbsd.a -l:libmd.a)
    target_link_options(kalua PRIVATE -static-pie LINKER:--gc-sections)
else()
    target_link_libraries(kalua PRIVATE fmt::fmt PkgConfig::libedit)
endif()
