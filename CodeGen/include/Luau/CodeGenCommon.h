#pragma once

// These come with a compiler, Kalua's or upstream's.
#if __has_include("Luau/Common.h")
#include "Luau/Bytecode.h"
#include "Luau/Common.h"
#endif

#if defined(__aarch64__) || defined(_M_ARM64)
#define CODEGEN_TARGET_A64
#elif defined(__x86_64__) || defined(_M_X64)
#define CODEGEN_TARGET_X64
#endif
