# The installed package: libraries, headers, the command, and CMake and pkg-config files.
include(CMakePackageConfigHelpers)

set(libraries kalua_vm)
set(header_folders VM/include/)
if(KALUA_BUILD_JIT)
    list(APPEND libraries kalua_backend kalua_jit)
    list(APPEND header_folders CodeGen/include/)
endif()

install(TARGETS ${libraries} EXPORT kalua)
# In a folder of their own, so that lua.h does not replace that of an installed Lua or Luau.
install(DIRECTORY ${header_folders} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/kalua)
install(FILES LICENSE TYPE DOC)
if(KALUA_BUILD_CLI)
    install(TARGETS kalua)
endif()

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/kalua)
install(EXPORT kalua NAMESPACE kalua:: FILE kaluaTargets.cmake DESTINATION ${config_folder})
configure_file(cmake/kaluaConfig.cmake.in package/kaluaConfig.cmake @ONLY)
write_basic_package_version_file(package/kaluaConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES
    ${PROJECT_BINARY_DIR}/package/kaluaConfig.cmake
    ${PROJECT_BINARY_DIR}/package/kaluaConfigVersion.cmake
    DESTINATION ${config_folder})

# Paths are relative to the .pc file, since `cmake --install --prefix` may move the whole tree.
function(kalua_install_pkg_config name description link_flags)
    file(RELATIVE_PATH include_folder
        ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR}/kalua)
    configure_file(cmake/kalua.pc.in package/${name}.pc @ONLY)
    install(FILES ${PROJECT_BINARY_DIR}/package/${name}.pc
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

kalua_install_pkg_config(kalua-vm "Kalua's Luau interpreter" -lkalua_vm)
if(KALUA_BUILD_JIT)
    set(asmjit_flags "-lasmjit -pthread -lrt")
    kalua_install_pkg_config(kalua-backend
        "Kalua's code generator for x64 and arm64" "-lkalua_backend ${asmjit_flags}")
    kalua_install_pkg_config(kalua
        "${PROJECT_DESCRIPTION}" "-lkalua_jit -lkalua_vm -lkalua_backend ${asmjit_flags}")
endif()
