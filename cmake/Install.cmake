# The installed package: libraries, headers, the command, and CMake and pkg-config files.
include(CMakePackageConfigHelpers)

set(runtime_folders VM/include Require/include CodeGen/include)

install(TARGETS ${kalua_libraries} EXPORT kalua)
# In a folder of their own, so that lua.h does not replace that of an installed Lua or Luau.
set(header_folder ${CMAKE_INSTALL_INCLUDEDIR}/kalua)
foreach(folder Compiler/include ${runtime_folders})
    install(DIRECTORY ${folder}/ DESTINATION ${header_folder})
endforeach()
# The folder `runtime` shows the same without the compiler's, whose names upstream's compiler has too.
foreach(folder IN LISTS runtime_folders)
    file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/${folder} ${folder}/*.h)
    foreach(header IN LISTS headers)
        string(REGEX REPLACE "[^/]+" ".." way_up ${header})
        file(CONFIGURE OUTPUT package/runtime/${header} CONTENT "#include \"${way_up}/${header}\"\n")
    endforeach()
endforeach()
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/runtime DESTINATION ${header_folder})
install(FILES LICENSE TYPE DOC)
install(FILES tools/debugger/kalua_gdb.py DESTINATION ${CMAKE_INSTALL_DATADIR}/kalua)
if(KALUA_BUILD_CLI)
    if(BUILD_SHARED_LIBS)
        file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
        set_target_properties(kalua PROPERTIES INSTALL_RPATH ${kalua_origin}/${libraries})
    endif()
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

list(TRANSFORM kalua_settings PREPEND " -D" OUTPUT_VARIABLE definitions)
list(JOIN definitions "" definitions)
if(BUILD_SHARED_LIBS)
    set(vm_flags "-lkalua_require -lkalua_runtime -lkalua_compiler")
    set(backend_flags -lkalua_runtime)
    set(all_flags ${vm_flags})
else()
    # A host in C links with a driver that knows nothing of C++.
    set(system_flags "-lstdc++ -lm")
    if(APPLE)
        set(system_flags -lc++)
    endif()
    set(vm_flags "-lkalua_require -lkalua_vm ${system_flags}")
    set(backend_flags "-lkalua_backend -lasmjit")
    if(kalua_is_elf)
        string(APPEND backend_flags " -Wl,--exclude-libs,libasmjit.a -pthread -lrt")
    endif()
    string(APPEND backend_flags " ${system_flags}")
    set(all_flags "-lkalua_require -lkalua_jit -lkalua_vm ${backend_flags}")
endif()
kalua_install_pkg_config(kalua-vm "Kalua's Luau interpreter" "${vm_flags}")
if(KALUA_BUILD_JIT)
    kalua_install_pkg_config(kalua-backend "Kalua's code generator for x64 and arm64" "${backend_flags}")
    kalua_install_pkg_config(kalua "${PROJECT_DESCRIPTION}" "${all_flags}")
else()
    kalua_install_pkg_config(kalua "${PROJECT_DESCRIPTION}" "-lkalua_jit ${vm_flags}")
endif()
