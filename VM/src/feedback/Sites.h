// What the interpreter learns about each instruction, for itself and for the JIT.
//
// An instruction that looks something up, calls, or makes a table has a *site*: its own inline
// cache and record of what it has met. Every instruction also has some bits of Feedback,
// and one that calls a metamethod borrows an OperatorSite; see Caches.h.
#pragma once

#include "objects/Constructors.h"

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
    bool metHandler; ///< an access that only a metamethod or an error could settle
    bool metVector;
    bool metUncached; ///< a table for which the cache could not answer
};

struct CallSite {
    Proto* target; ///< the last one; weak
    uint32_t calls;
    bool metSeveral;
    Builtin builtin; ///< of the first target
};

/// The value of `global.member` as seen from one environment, if all on the way is frozen.
struct ImportSite {
    Table* environment;
    Value value;
    String* global;
    String* member; ///< may be null
    ImportSite* nextDependent;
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

/// The sites of one function.
struct Sites {
    std::span<FieldSite> fields;
    std::span<CallSite> calls;
    std::span<ImportSite> imports;
    std::span<TableSite> tables;
};

/// What an instruction has met beyond its fast path. The interpreter sets these on slow paths only.
namespace feedback {

// An operand, a key or a loop's bound that the fast path did not take, by its type.
inline constexpr Feedback kVector = 1 << 0;
inline constexpr Feedback kString = 1 << 1;
inline constexpr Feedback kOtherType = 1 << 2;
inline constexpr Feedback kNumber = 1 << 3; ///< the other operand was a number

// Indexing and iteration.
inline constexpr Feedback kOutsideArray = 1 << 4;
inline constexpr Feedback kAppend = 1 << 5;
inline constexpr Feedback kStoredNil = 1 << 6;
inline constexpr Feedback kMetatable = 1 << 7; ///< the table had one
/// It was no table, or one whose metamethod had to be called.
inline constexpr Feedback kNoPlainTable = 1 << 8;

// How a loop ran.
inline constexpr Feedback kFraction = 1 << 9; ///< it did not count in 32-bit integers
inline constexpr Feedback kWalkedTable = 1 << 10;
inline constexpr Feedback kWalkedItems = 1 << 11;
inline constexpr Feedback kCalledIterator = 1 << 12;

// Calls.
inline constexpr Feedback kOtherCallee = 1 << 13; ///< not what the instruction expects
inline constexpr Feedback kFastFormRefused = 1 << 14;

} // namespace feedback

} // namespace kalua::vm
