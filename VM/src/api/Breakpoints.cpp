// What a host can do with a function's instructions: stop at them, and read how often they ran.
#include "api/Text.h"
#include "bytecode/Effects.h"

#include <algorithm>
#include <climits>
#include <vector>

using namespace kalua::vm;
using namespace kalua::vm::api;

namespace {

/// Calls `visit(proto, depth)` for a function and then for those within it.
template <typename Visit>
void forEachFunction(Proto* proto, const Visit& visit, int depth = 0) {
    visit(proto, depth);
    for (Proto* child : proto->children)
        forEachFunction(child, visit, depth + 1);
}

/// An instruction that takes a list of values from the one before must not be parted from it.
bool canStopAt(const Proto* proto, size_t index) {
    const Instruction instruction = proto->instructionAt(index);
    return !bytecode::takesOpenList(instruction) && instruction.op != Opcode::IterCheck;
}

void setBreakpoint(const Global& global, Proto* proto, int line, bool enabled) {
    for (size_t index = 0; index < proto->code.size(); ++index) {
        if (proto->notes[index].line != line || !canStopAt(proto, index))
            continue;
        proto->code[index].op = enabled ? Opcode::Breakpoint : proto->opcodes[index];
        if (enabled)
            keepInInterpreter(global, proto);
        return;
    }
}

/// Calls `visit(line, hits)` for each counter that the compiler put in the function.
template <typename Visit>
void forEachCounter(const Proto* proto, Visit visit) {
    for (size_t index = 0; index < proto->code.size(); ++index)
        if (proto->opcodes[index] == Opcode::Coverage)
            visit(proto->notes[index].line, proto->hits[proto->code[index].d]);
}

} // namespace

void lua_singlestep(lua_State* L, int enabled) {
    L->singleStep = enabled != 0;
}

int lua_breakpoint(lua_State* L, int function, int line, int enabled) {
    KALUA_ENTER(lua_breakpoint, L, function, line, enabled);
    Proto* root = luauFunctionAt(L, function)->proto;
    int nearest = INT_MAX;
    forEachFunction(root, [&](const Proto* proto, int) {
        for (size_t index = 0; index < proto->code.size(); ++index)
            if (proto->debugLevel >= 1 && proto->notes[index].line >= line &&
                canStopAt(proto, index))
                nearest = std::min(nearest, proto->notes[index].line);
    });
    if (nearest == INT_MAX)
        return -1;
    forEachFunction(
        root, [&](Proto* proto, int) { setBreakpoint(*L->global, proto, nearest, enabled != 0); });
    return nearest;
}

int lua_atbreakpoint(lua_State* L) {
    KALUA_ENTER(lua_atbreakpoint, L);
    const Frame top = Frame::top(L);
    return top.isLuau() && top.instruction >= 0 &&
           top.closure->proto->code[top.instruction].op == Opcode::Breakpoint;
}

void lua_getcoverage(lua_State* L, int function, void* context, lua_Coverage callback) {
    KALUA_ENTER(lua_getcoverage, L, function, context, callback);
    Proto* root = luauFunctionAt(L, function)->proto;
    int lastLine = 0;
    forEachFunction(root, [&](const Proto* proto, int) {
        for (const InstructionNote& note : proto->notes)
            lastLine = std::max(lastLine, note.line);
    });

    std::vector<int> hitsByLine;
    forEachFunction(root, [&](const Proto* proto, int depth) {
        hitsByLine.assign(static_cast<size_t>(lastLine) + 1, -1);
        forEachCounter(proto, [&](int line, uint64_t hits) {
            hitsByLine[line] =
                std::max(hitsByLine[line], static_cast<int>(std::min<uint64_t>(hits, INT_MAX)));
        });
        callForeign(*L->global, callback, context, nameOf(proto), proto->line, depth,
                    hitsByLine.data(), hitsByLine.size());
    });
}

void lua_getcounters(lua_State* L, int function, void* context, lua_CounterFunction onFunction,
                     lua_CounterValue onCounter) {
    KALUA_ENTER(lua_getcounters, L, function, context, onFunction, onCounter);
    // As upstream's CodeGenCounter.
    enum Kind : uint8_t { Executed = 1, Fallback = 2, Exit = 3 };
    const auto report = [&](Kind kind, int line, uint64_t hits) {
        callForeign(*L->global, onCounter, context, int{kind}, line, hits);
    };
    forEachFunction(luauFunctionAt(L, function)->proto, [&](const Proto* proto, int) {
        callForeign(*L->global, onFunction, context, nameOf(proto), proto->line);
        forEachCounter(proto, [&](int line, uint64_t hits) { report(Executed, line, hits); });
        for (size_t index = 0; proto->detours != nullptr && index < proto->code.size(); ++index) {
            const auto [fallbacks, exits] = proto->detours[index];
            if (fallbacks != 0)
                report(Fallback, proto->notes[index].line, fallbacks);
            if (exits != 0)
                report(Exit, proto->notes[index].line, exits);
        }
    });
}
