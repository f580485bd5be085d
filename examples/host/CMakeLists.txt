# A project of its own: copy this folder anywhere. It takes Kalua in one of three ways.
#
#   cmake -B build -DCMAKE_PREFIX_PATH=PREFIX     an installed package
#   cmake -B build -DKALUA_CHECKOUT=FOLDER        add_subdirectory
#   cmake -B build -DKALUA_GIT_URL=URL            FetchContent, at KALUA_GIT_TAG
cmake_minimum_required(VERSION 3.22)
project(host LANGUAGES CXX)

set(KALUA_GIT_TAG main CACHE STRING "The commit, tag or branch to fetch")
if(KALUA_CHECKOUT)
    add_subdirectory(${KALUA_CHECKOUT} kalua)
elseif(KALUA_GIT_URL)
    include(FetchContent)
    FetchContent_Declare(kalua GIT_REPOSITORY ${KALUA_GIT_URL} GIT_TAG ${KALUA_GIT_TAG})
    FetchContent_MakeAvailable(kalua)
else()
    find_package(kalua REQUIRED)
endif()

add_executable(host Host.cpp)
target_link_libraries(host PRIVATE kalua::jit)
