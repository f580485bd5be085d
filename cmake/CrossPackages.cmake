# Packages come from tools/cross-dependencies, as CMAKE_PREFIX_PATH, and never from this system.
set(CMAKE_FIND_USE_CMAKE_SYSTEM_PATH OFF)
set(CMAKE_IGNORE_PREFIX_PATH /usr /usr/local /)
set(ENV{PKG_CONFIG_LIBDIR} /nonexistent)
