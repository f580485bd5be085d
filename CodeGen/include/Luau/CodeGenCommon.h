#pragma once

// These come with a compiler, Kalua's or upstream's.
#if __has_include("Luau/Common.h")
#include "Luau/Bytecode.h"
#include "Luau/Common.h"
#endif

#ifdef __aarch64__
#define CODEGEN_TARGET_A64
#else
#define CODEGEN_TARGET_X64
#endif
