# Looks for asmjit as Kalua does. With PARENT_HEADERS, a target of its own comes first.
cmake_minimum_required(VERSION 3.22)
project(host LANGUAGES NONE)

if(DEFINED PARENT_HEADERS)
    add_library(asmjit INTERFACE)
    add_library(asmjit::asmjit ALIAS asmjit)
    target_include_directories(asmjit
        INTERFACE $<INSTALL_INTERFACE:include> $<BUILD_INTERFACE:${PARENT_HEADERS}>)
endif()
include(${KALUA}/cmake/Targets.cmake)
include(${KALUA}/cmake/Asmjit.cmake)
