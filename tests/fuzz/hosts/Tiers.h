// The tiers, and all else that goes beyond Luau's C API.
#pragma once

#include "Report.h"
#include "support/Host.h"

#include <span>

struct Tier {
    /// The flags of `kalua` that choose it.
    const char* flags;
    enum class Mode { Off, Eager, Auto } mode;
    bool isHot = false;
    bool exitsOften = false;
    bool collectsOften = false;
    bool hasFewRegisters = false;
    bool takesSteps = false;
    bool hasThread = false;
};

/// The interpreter is the first.
std::span<const Tier> allTiers();

/// A state with the libraries open.
lua_State* openState(const Tier& tier, Memory& memory);
/// Pushes the chunk, which may become native code.
void loadChunk(lua_State* L, std::string_view source, Report& report);
void checkHeap(lua_State* L, Report& report);
/// Fails if the JIT gave up on a function, or if any memory stays in use.
void closeState(lua_State* L, const Memory& memory, Report& report);
