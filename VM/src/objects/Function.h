// Functions: prototypes and closures.
#pragma once

#include "bytecode/Builtins.h"
#include "lua.h"
#include "objects/Table.h"
#include "objects/gc/Heap.h"

#include <span>

namespace kalua::vm {

struct Sites;

/// Bits that say what an instruction has met; see feedback/Sites.h.
using Feedback = uint16_t;

struct LocalVariable {
    String* name;
    uint32_t begin, end;
    uint16_t reg;
    bool isCell;
};

enum class Tier : uint8_t {
    Interpreted,
    Pending, ///< to be compiled before its next call
    Native,
    Host, ///< the one prototype that all C functions share
};

/// How much a function has run in the interpreter, and in native code that still counts.
///
/// The interpreter counts instructions without visiting them: a return takes off its distance from
/// the function's start, a jump back its length, and a jump forward gives back what it skipped.
struct Meter {
    /// What a call and its return are worth beyond their two instructions.
    static constexpr int64_t kCallWork = 6;
    /// A budget that is never spent.
    static constexpr int64_t kEndless = INT64_MAX / 4;

    /// Once a call or a back edge finds it below zero, the JIT is told.
    int64_t budget = kEndless;
    int64_t calls = 0;

    /// It lies just before a function's constants.
    static Meter& before(Value* constants) { return reinterpret_cast<Meter*>(constants)[-1]; }
};

/// How often native code has left its fast path at an instruction.
struct Detours {
    uint64_t fallbacks;
    uint64_t exits;
};

/// In loaded code, the `d` of an instruction that names a constant or a site is the distance in
/// bytes from `constants`, since they all lie in one block. That of a Return is its distance from
/// the first instruction.
struct Proto : Object {
    Tier tier;
    uint8_t parameterCount;
    uint16_t frameSize;
    /// Where native code calls it, whatever its tier. Null while the JIT is off.
    const void* entry;
    std::span<Instruction> code;
    std::span<Value> constants;
    Value* siteBase; ///< the start of `constants`, where native code can find it
    /// Slots that a frame of this function may use, in any tier.
    uint32_t frameExtent;
    bool isVararg;
    uint8_t debugLevel;
    bool usesExport;
    bool asksForNative; ///< as its module does
    /// Set by breakpoints, which native code does not serve, and by the host.
    bool needsInterpreter;
    bool isMain; ///< of its chunk

    Sites* sites;
    std::span<Proto*> children;
    std::span<Capture> captures;
    std::span<InstructionNote> notes;
    std::span<uint64_t> heldWords;
    std::span<LocalVariable> locals;
    std::span<String*> upvalueNames;
    std::span<TypeHint> parameterHints;
    std::span<Feedback> feedback;
    std::span<Opcode> opcodes; ///< as compiled, without breakpoints
    /// Both are null unless it has Coverage instructions. At 64 bits, no count can overflow.
    uint64_t* hits;   ///< by the `d` of those
    Detours* detours; ///< by instruction
    size_t blockSize;

    String* name; ///< null if it has none
    String* source;
    int32_t line;
    int32_t id;
    int32_t indexInModule;
    Closure* shared; ///< see SharedClosure
    /// What a walk of the stack shows for an inlined call whose closure was never allocated.
    Closure* standIn;
    /// That of all its closures, or null once the host or `setfenv` has given one another.
    Table* environment;
    uint8_t closuresMade;  ///< stops at 2
    Closure* firstClosure; ///< weak
    void* jitData;
    Proto* nextLoaded;

    template <typename T>
    [[nodiscard]] T& siteOf(Instruction instruction) const {
        return *reinterpret_cast<T*>(reinterpret_cast<char*>(constants.data()) + instruction.d);
    }
    /// As it was loaded, without a breakpoint or a shortcut.
    [[nodiscard]] Instruction instructionAt(size_t index) const {
        Instruction instruction = code[index];
        instruction.op = opcodes[index];
        return instruction;
    }
    [[nodiscard]] Meter& meter() const { return Meter::before(constants.data()); }
    [[nodiscard]] RegisterView heldAt(size_t index) const {
        return RegisterView({&heldWords[notes[index].held], RegisterView::wordsFor(frameSize)});
    }
};

struct Closure : Object {
    static constexpr Tag kTag = Tag::Function;

    struct Host {
        lua_CFunction function;
        lua_Continuation continuation;
        const char* name;
        uint32_t declared = 0;  ///< its number among those of kalua/Bindings.h, or 0
        bool isForeign = false; ///< made through the API, and so perhaps not C++
    };

    uint32_t upvalueCount;
    Proto* proto;
    Table* environment;

    [[nodiscard]] bool isHost() const { return proto->tier == Tier::Host; }
    [[nodiscard]] Builtin builtin() const { return static_cast<Builtin>(small); }
    /// Of a Luau function. Where `proto->captures` says so, an upvalue is a Cell.
    Value* upvalues() { return reinterpret_cast<Value*>(this + 1); }
    Host& host() { return *reinterpret_cast<Host*>(this + 1); }
    [[nodiscard]] uint32_t declared() { return isHost() ? host().declared : 0; }
    Value* hostUpvalues() { return reinterpret_cast<Value*>(&host() + 1); }
};

/// The upvalues are the caller's to fill.
Closure* newClosure(lua_State* L, Proto* proto, Table* environment);
Closure* newHostClosure(lua_State* L, const Closure::Host& host, uint32_t upvalueCount,
                        Table* environment);
/// The closure that stands in for those of `proto`. It is safe to show, and even to call.
Closure* standInFor(lua_State* L, Proto* proto);
/// These change what the language itself never does, and tell the caches and native code.
void setEnvironment(lua_State* L, Closure* closure, Table* environment);
void setCapture(lua_State* L, Closure* closure, Value* upvalue, Value value);
/// Says that `closure` is the library's own `builtin`.
void registerBuiltin(lua_State* L, Closure* closure, Builtin builtin);

/// For good: its native code is discarded, and none inlines it.
void keepInInterpreter(const Global& global, Proto* proto);

/// The closure that a SharedClosure instruction gives for the one it has just made.
Closure* shareClosure(lua_State* L, Closure* made);

void destroyProto(Global& global, Proto* proto);

} // namespace kalua::vm
