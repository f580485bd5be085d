// Functions: prototypes with their inline caches, and closures.
#pragma once

#include "bytecode/Builtins.h"
#include "gc/Heap.h"
#include "lua.h"
#include "runtime/Table.h"

#include <span>

namespace kalua::vm {

/// The inline cache of a named access. For a table of `shape`, a load finds its value at
/// `(slots & mask) + offset`, which serves own fields, inherited ones and missing ones alike.
struct FieldCache {
    Shape* shape;
    uintptr_t mask;
    uintptr_t offset;
    union {
        Value retryOn;  ///< for a load: nil if a nil must be looked up further, else absent
        Shape* becomes; ///< for a store: the shape afterwards
    };
    String* name;
    /// Links the caches that rely on watched tables. Null if this one is not among them.
    FieldCache* nextDependent;

    [[nodiscard]] Value load(const Table* table) const {
        return *reinterpret_cast<Value*>((reinterpret_cast<uintptr_t>(table->slots) & mask) +
                                         offset);
    }
};

struct FieldSite : FieldCache {
    /// The first shapes that it met; weak.
    std::array<Shape*, 4> shapes;
    bool wasRun;
    uint32_t entry; ///< where a hash part had the name last time
    bool metMoreShapes;
    bool metOtherType; ///< a receiver that is no table, string or vector
    bool metString;
    bool metHandler; ///< a load that only a metamethod or an error could settle
    bool metVector;
    bool metUncached; ///< a table for which the cache could not answer
};

struct Proto;

struct CallSite {
    Proto* target; ///< the last one; weak
    uint32_t calls;
    bool metSeveral;
    Builtin builtin; ///< of the first target
};

/// The value of `global.member` as seen from one environment, if all on the way is frozen.
struct ImportCache {
    Table* environment;
    Value value;
    String* global;
    String* member; ///< may be null
    ImportCache* nextDependent;
};

/// What a new table has room for, and the nominal sizes of its array and hash parts.
struct TableSizes {
    uint32_t items;
    uint32_t fields;
    uint32_t pairs;
    uint32_t nominalItems;
    uint32_t nominalPairs;
};

/// What the tables of one constructor start with. The room follows what the last one grew to.
struct TableSite : TableSizes {
    Shape* shape;
    /// Where native code takes the cell from. It is a list that is always empty until the sizes
    /// have settled, and after that unless the table's parts are those that the instruction fills.
    FreeCell* const* freeList;
    uint32_t made;
    uint32_t lastItems; ///< of the sample before this one
    Table* sample;      ///< a recent table from here; weak
    TableSite* nextSampled;
};

/// What an instruction has met beyond its fast path. The interpreter sets these on slow paths only.
namespace feedback {
inline constexpr uint8_t kVector = 1;
inline constexpr uint8_t kString = 2;
inline constexpr uint8_t kOtherType = 4;
inline constexpr uint8_t kOutsideArray = 8;
inline constexpr uint8_t kAppend = 16;
inline constexpr uint8_t kNumber = 32;     ///< where a number is not what the fast path takes
inline constexpr uint8_t kFraction = 64;   ///< a loop that does not count in 32-bit integers
inline constexpr uint8_t kMetatable = 128; ///< an indexed table had one
inline constexpr uint8_t kStoredNil = 32;  ///< in the array part
inline constexpr uint8_t kNoTable = 1;     ///< or a table with a function for `__index`
/// For IterPrepare, how the loop ran. A function counts as kOtherType.
inline constexpr uint8_t kWalkedTable = 1;
inline constexpr uint8_t kWalkedItems = 2;
} // namespace feedback

struct LocalVariable {
    String* name;
    uint32_t begin, end;
    uint8_t reg;
    bool isCell;
};

enum class Tier : uint8_t {
    Interpreted,
    Pending, ///< to be compiled before its next call
    Native,
    Host, ///< the one prototype that all C functions share
};

/// In loaded code, the `d` of an instruction that names a constant or a site is the distance in
/// bytes from `constants`, since they all lie in one block.
struct Proto : Object {
    Tier tier;
    uint8_t parameterCount;
    uint8_t frameSize;
    bool isVararg;
    /// Where native code calls it, whatever its tier. Null while the JIT is off.
    const void* entry;
    std::span<Instruction> code;
    std::span<Value> constants;
    Value* sites; ///< the start of `constants`, where native code can find it
    /// Slots that a frame of this function may use, in any tier.
    uint32_t frameExtent;
    uint8_t debugLevel;
    bool usesExport;
    /// Set by breakpoints and coverage, which native code does not serve.
    bool needsInterpreter;
    bool isMain; ///< of its chunk

    std::span<FieldSite> fieldSites;
    std::span<CallSite> callSites;
    std::span<ImportCache> importCaches;
    std::span<TableSite> tableSites;
    std::span<Proto*> children;
    std::span<Capture> captures;
    std::span<InstructionNote> notes;
    std::span<RegisterSet> heldSets;
    std::span<LocalVariable> locals;
    std::span<String*> upvalueNames;
    std::span<TypeHint> parameterHints;
    std::span<uint8_t> feedback;
    std::span<Opcode> opcodes; ///< as compiled, without breakpoints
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
    /// Counts down at calls and back edges; below zero, the function is hot.
    [[nodiscard]] int32_t& budget() const { return budgetBefore(constants.data()); }
    static int32_t& budgetBefore(Value* constants) {
        return *reinterpret_cast<int32_t*>(constants - 1);
    }
    [[nodiscard]] const RegisterSet& heldAt(size_t index) const {
        return heldSets[notes[index].held];
    }
};

struct Closure : Object {
    static constexpr Tag kTag = Tag::Function;

    struct Host {
        lua_CFunction function;
        lua_Continuation continuation;
        const char* name;
    };

    uint32_t upvalueCount;
    Proto* proto;
    Table* environment;

    [[nodiscard]] bool isHost() const { return proto->tier == Tier::Host; }
    [[nodiscard]] Builtin builtin() const { return static_cast<Builtin>(small); }
    /// Of a Luau function. Where `proto->captures` says so, an upvalue is a Cell.
    Value* upvalues() { return reinterpret_cast<Value*>(this + 1); }
    Host& host() { return *reinterpret_cast<Host*>(this + 1); }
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

/// The main function of a chunk.
Closure* loadModule(lua_State* L, const bytecode::Module& module, std::string_view chunkName,
                    Table* environment);
void destroyProto(Global& global, Proto* proto);

} // namespace kalua::vm
