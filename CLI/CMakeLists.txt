kalua_require_package(CLI11 CLI11::CLI11)
kalua_require_package(fmt fmt::fmt)
kalua_require_package(nlohmann_json nlohmann_json::nlohmann_json)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(libedit REQUIRED IMPORTED_TARGET libedit)

kalua_glob_sources(sources .)
kalua_add_program(kalua ${sources})
target_include_directories(kalua PRIVATE . ${CMAKE_CURRENT_BINARY_DIR})

# The parts of the HTML report become string literals, so that the command needs no other file.
foreach(part Page.html Page.css Page.js)
    set(path ${CMAKE_CURRENT_SOURCE_DIR}/report/page/${part})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    file(READ ${path} text)
    file(CONFIGURE OUTPUT ${part}.inc CONTENT "R\"page(@text@)page\"\n" @ONLY)
endforeach()

target_compile_definitions(kalua PRIVATE KALUA_VERSION="${PROJECT_VERSION}")
target_link_libraries(kalua PRIVATE
    kalua::jit CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json PkgConfig::libedit
    Threads::Threads)
