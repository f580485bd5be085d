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
    /// The metatable of the userdata that it has met, if they had only one; weak.
    Table* hostType;
    /// The slot in which it first found the name, once `metOwnSlot`.
    uint8_t usualSlot;
    bool wasRun : 1;
    bool metMoreShapes : 1;
    bool metOtherType : 1;    ///< a receiver that is no table, string or vector
    bool metSeveralTypes : 1; ///< such receivers that had no `hostType` in common
    bool metString : 1;
    bool metVector : 1;
    bool metHandler : 1; ///< an access that only a metamethod or an error could settle
    // Of the tables that it met:
    bool metUncached : 1;   ///< one for which the cache could not answer
    bool metSlots : 1;      ///< one with any slots
    bool metOpen : 1;       ///< one with names in its hash part
    bool metMissing : 1;    ///< one without the name
    bool metInherited : 1;  ///< the same, and it had a metatable
    bool metOwnSlot : 1;    ///< one with the name in a slot
    bool metOtherPlace : 1; ///< one without it in `usualSlot`
};

struct CallSite {
    Proto* target; ///< the last one; weak
    uint32_t calls;
    /// Once it has met several targets, the number of its CallRecord; until then 0.
    uint8_t record;
    // Of the first target:
    Builtin builtin;
    uint16_t declared; ///< 0 if its number does not fit

    [[nodiscard]] bool metSeveral() const { return record != 0; }
};

struct CallRecords;

/// The value of `global.member` as seen from one environment, if all on the way is frozen.
struct ImportSite {
    Table* environment;
    Value value;
    String* global;
    String* member; ///< may be null
    ImportSite* nextDependent;
    /// The last environment that was looked in, which may be dead, and its shape, which is weak.
    const Table* lastEnvironment;
    Shape* shape;
    /// How often that has changed, up to kManyEnvironments. From there on nothing is cached.
    uint8_t environments;
    bool isUncached; ///< the last lookup was

    static constexpr uint8_t kManyEnvironments = 4;
};

/// What the tables of one constructor start with. The room follows what earlier ones grew to.
struct TableSite : TableSizes {
    Shape* shape;
    /// Where native code takes the cell from. It is a list that is always empty until the sizes
    /// have settled, and after that unless the table's parts are those that the instruction fills,
    /// the site cannot shrink any more, and no categories are counted.
    FreeCell* const* freeList;
    uint32_t made;
    uint32_t leastItems; ///< the room that the constructor itself asks for
    uint32_t lastItems;  ///< of the sample before this one
    /// How many more of the late samples had far too much room than had not.
    uint8_t waste;
    /// The same for those that outgrew their room, each of which counts double.
    uint8_t shortage;
    /// How often its sizes have changed since they settled.
    uint8_t revisions;
    bool hasShrunk; ///< at the last of those
    /// More room for the first samples. One that outgrew its cell would slow all of its shape.
    uint8_t spareFields;
    Table* sample; ///< a recent table from here; weak
    TableSite* nextSampled;
};

inline FreeCell* const kNoCells = nullptr;

/// The sites of one function.
struct Sites {
    std::span<FieldSite> fields;
    std::span<CallSite> calls;
    std::span<ImportSite> imports;
    std::span<TableSite> tables;
    CallRecords* callRecords = nullptr; ///< the state's
};

/// What an instruction has met beyond its fast path. The interpreter sets these on slow paths only.
namespace feedback {

// An operand, a key or a loop's bound that the fast path did not take, by its type.
inline constexpr Feedback kVector = 1 << 0;
inline constexpr Feedback kString = 1 << 1;
inline constexpr Feedback kOtherType = 1 << 2;
inline constexpr Feedback kNumber = 1 << 3;    ///< the other operand was a number
inline constexpr Feedback kUserdata = 1 << 15; ///< comes with kOtherType or kNoPlainTable

// Indexing and iteration.
inline constexpr Feedback kOutsideArray = 1 << 4;
inline constexpr Feedback kAppend = 1 << 5;
inline constexpr Feedback kStoredNil = 1 << 6;
inline constexpr Feedback kMetatable = 1 << 7; ///< the table had one
/// It was no table, or one whose metamethod had to be called.
inline constexpr Feedback kNoPlainTable = 1 << 8;

// Where a load of a key beyond the array part had to look. These share their bits with the next.
inline constexpr Feedback kInSlots = 1 << 9;
inline constexpr Feedback kInHash = 1 << 10;
inline constexpr Feedback kMissing = 1 << 11;
inline constexpr Feedback kInheritedMethod = 1 << 12;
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
