# The libraries. docs/embedding.md says what each is for.
#
# The JIT uses the internals of the VM and the backend, and a shared library exports none. So in a
# shared build those three are one file, and their other targets only point to it.
if(BUILD_SHARED_LIBS)
    set(kalua_type SHARED)
else()
    set(kalua_type STATIC)
endif()

# The settings of luaconf.h that are CMake variables here reach the libraries and their hosts.
set(kalua_settings)
if(LUAU_EXTERN_C)
    list(APPEND kalua_settings LUAU_EXTERN_C=1)
endif()
if(LUA_USE_LONGJMP)
    list(APPEND kalua_settings LUA_USE_LONGJMP=1)
elseif(DEFINED LUA_USE_LONGJMP)
    list(APPEND kalua_settings LUA_USE_LONGJMP=0)
endif()
foreach(name LUA_VECTOR_SIZE LUA_IDSIZE LUA_MINSTACK LUA_BUFFERSIZE LUA_UTAG_LIMIT
        LUA_LUTAG_LIMIT LUA_MAXCAPTURES LUA_MEMORY_CATEGORIES LUAI_MAXCSTACK LUAI_MAXCALLS
        LUAI_MAXCCALLS)
    if("${${name}}" MATCHES "^[0-9]+$")
        list(APPEND kalua_settings ${name}=${${name}})
    elseif(DEFINED ${name})
        message(FATAL_ERROR "${name} must be a number, not '${${name}}'")
    endif()
endforeach()

# The bytecode is part of both the runtime and the compiler, since either may come alone.
add_library(kalua_bytecode OBJECT)
kalua_compile_library(kalua_bytecode FOLDER VM/src/bytecode INCLUDES VM/src)

kalua_name_library(runtime ${kalua_type} Luau.VM)
kalua_compile_library(${kalua_runtime} FOLDER VM/src FILE kalua_runtime)
get_target_property(sources ${kalua_runtime} SOURCES)
list(FILTER sources EXCLUDE REGEX "/VM/src/bytecode/[^/]*$")
set_property(TARGET ${kalua_runtime} PROPERTY SOURCES ${sources} $<TARGET_OBJECTS:kalua_bytecode>)
kalua_publish_headers(${kalua_runtime} PUBLIC VM/include kalua/runtime)
target_compile_definitions(${kalua_runtime} PUBLIC ${kalua_settings})
kalua_precompile(${kalua_runtime})
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # Each opcode's handler must keep its own indirect jump, and its values in scalar registers.
    set_source_files_properties(VM/src/interpreter/Interpreter.cpp PROPERTIES
        COMPILE_OPTIONS "-fno-crossjumping;-fno-gcse;-fno-tree-pre;-fno-tree-vectorize"
        SKIP_PRECOMPILE_HEADERS ON)
endif()

kalua_name_library(compiler ${kalua_type} Luau.Compiler)
kalua_compile_library(${kalua_compiler} FOLDER Compiler/src FILE kalua_compiler INCLUDES VM/src)
target_sources(${kalua_compiler} PRIVATE $<TARGET_OBJECTS:kalua_bytecode>)
kalua_publish_headers(${kalua_compiler} PUBLIC Compiler/include kalua)
target_compile_definitions(${kalua_compiler} PUBLIC ${kalua_settings})
target_compile_features(${kalua_compiler} INTERFACE cxx_std_17)
kalua_precompile(${kalua_compiler})
# Upstream's compiler is made of these, and projects name them too.
foreach(part Luau.Common Luau.Ast Luau.Bytecode)
    if(NOT TARGET ${part} AND kalua_compiler STREQUAL "Luau.Compiler")
        add_library(${part} INTERFACE)
        target_link_libraries(${part} INTERFACE kalua::compiler)
    endif()
endforeach()

if(BUILD_SHARED_LIBS)
    kalua_name_library(vm INTERFACE "")
else()
    # One archive with both, for a link line that names it alone.
    kalua_name_library(vm STATIC "")
    target_sources(kalua_vm PRIVATE $<TARGET_OBJECTS:kalua_bytecode>
        $<TARGET_OBJECTS:${kalua_runtime}> $<TARGET_OBJECTS:${kalua_compiler}>)
    set_target_properties(kalua_vm PROPERTIES LINKER_LANGUAGE CXX)
endif()
target_link_libraries(kalua_vm INTERFACE kalua::runtime kalua::compiler)
target_compile_features(kalua_vm INTERFACE cxx_std_20)

# It compiles `.config.luau`.
kalua_name_library(require ${kalua_type} Luau.Require)
kalua_compile_library(${kalua_require} FOLDER Require/src FILE kalua_require)
kalua_publish_headers(${kalua_require} PUBLIC Require/include kalua/runtime)
target_link_libraries(${kalua_require} PUBLIC kalua::runtime PRIVATE kalua::compiler)

if(NOT KALUA_BUILD_JIT)
    # A host that asks whether there is a JIT still links, and hears that there is none.
    kalua_name_library(codegen ${kalua_type} Luau.CodeGen)
    kalua_compile_library(${kalua_codegen} FOLDER CodeGen/absent FILE kalua_jit)
    kalua_publish_headers(${kalua_codegen} PUBLIC CodeGen/include kalua/runtime)
    target_link_libraries(${kalua_codegen} PUBLIC kalua::runtime)
    target_compile_features(${kalua_codegen} INTERFACE cxx_std_17)
    kalua_name_library(jit INTERFACE "")
    target_link_libraries(kalua_jit INTERFACE kalua::codegen kalua::vm)
    return()
endif()
include(cmake/Asmjit.cmake)
kalua_copy_asmjit_member(asmjit_member)
find_package(Threads REQUIRED)

if(BUILD_SHARED_LIBS)
    kalua_name_library(backend INTERFACE "")
    kalua_name_library(codegen INTERFACE Luau.CodeGen)
    set(backend_code kalua_backend_objects)
    set(jit_code kalua_jit_objects)
    add_library(${backend_code} OBJECT)
    add_library(${jit_code} OBJECT)
    target_sources(${kalua_runtime} PRIVATE
        $<TARGET_OBJECTS:${backend_code}> $<TARGET_OBJECTS:${jit_code}> ${asmjit_member})
    target_link_libraries(${kalua_runtime} PRIVATE asmjit::asmjit Threads::Threads)
    target_link_libraries(kalua_backend INTERFACE kalua::runtime)
else()
    kalua_name_library(backend STATIC "")
    kalua_name_library(codegen STATIC Luau.CodeGen)
    set(backend_code kalua_backend)
    set(jit_code ${kalua_codegen})
    target_sources(kalua_backend PRIVATE ${asmjit_member})
    target_link_libraries(kalua_backend PRIVATE Threads::Threads)
    if(kalua_is_elf)
        target_link_options(kalua_backend INTERFACE LINKER:--exclude-libs,libasmjit.a)
    endif()
endif()

# The backend's include path has no VM header on it, nor the VM's any of the backend's.
kalua_compile_library(${backend_code} FOLDER CodeGen/backend INCLUDES CodeGen/include)
target_link_libraries(${backend_code} PRIVATE asmjit::asmjit)
kalua_precompile(${backend_code} CodeGen/backend/Compilation.h)
kalua_publish_headers(kalua_backend INTERFACE CodeGen/include kalua/runtime)
target_compile_features(kalua_backend INTERFACE cxx_std_20)

kalua_compile_library(${jit_code} FOLDER CodeGen/luau FILE kalua_jit
    INCLUDES CodeGen/include CodeGen/backend VM/include VM/src Compiler/include)
target_compile_definitions(${jit_code} PRIVATE
    $<TARGET_PROPERTY:${kalua_runtime},INTERFACE_COMPILE_DEFINITIONS>)
target_link_libraries(${jit_code} PRIVATE asmjit::asmjit Threads::Threads)
kalua_precompile(${jit_code} CodeGen/luau/graph/Values.h)
kalua_publish_headers(${kalua_codegen} INTERFACE CodeGen/include kalua/runtime)
target_link_libraries(${kalua_codegen} INTERFACE kalua::runtime $<LINK_ONLY:kalua::backend>)
target_compile_features(${kalua_codegen} INTERFACE cxx_std_17)

kalua_name_library(jit INTERFACE "")
target_link_libraries(kalua_jit INTERFACE kalua::codegen kalua::vm kalua::backend)
