# Cross-compiles for macOS on arm64 with the zig on the PATH, which has Apple's C headers and libc++.
set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_PROCESSOR arm64)
set(CMAKE_CXX_COMPILER zig c++ -target aarch64-macos.14.0)
set(CMAKE_CXX_ARCHIVE_CREATE "zig ar rcs <TARGET> <OBJECTS>")
set(CMAKE_CXX_ARCHIVE_APPEND "zig ar rs <TARGET> <OBJECTS>")
set(CMAKE_CXX_ARCHIVE_FINISH "")
# CMake insists on this tool, which only installing would run.
set(CMAKE_INSTALL_NAME_TOOL false)
# zig turns UBSan on without optimization. The iterators of arrays and views become classes, as in
# Microsoft's library, so that this build also finds code that takes them for pointers.
# zig brings its own libc++, so the checks of what that version of macOS has are turned back on.
set(CMAKE_CXX_FLAGS_INIT "-fno-sanitize=undefined -g0 -U_LIBCPP_HAS_VENDOR_AVAILABILITY_ANNOTATIONS \
-D_LIBCPP_HAS_VENDOR_AVAILABILITY_ANNOTATIONS=1 -D_LIBCPP_ABI_USE_WRAP_ITER_IN_STD_ARRAY \
-D_LIBCPP_ABI_USE_WRAP_ITER_IN_STD_STRING_VIEW")
include(${CMAKE_CURRENT_LIST_DIR}/CrossPackages.cmake)
