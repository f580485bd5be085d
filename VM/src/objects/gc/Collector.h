// The collector: mark and sweep, generational by sticky marks, with incremental major marking.
//
// An object is young until it is marked, and marks stay. A minor collection therefore marks from
// the roots and stops at anything old. A major one swaps the meaning of the two mark bits, which
// makes everything young again, and then marks a little at each poll.
//
// One invariant serves both: a *clean* marked object refers only to marked objects, and every other
// marked object that has references is on the gray stack. The write barrier keeps it by putting a
// clean object back on the stack, so the stack is also the remembered set. For a huge table it
// marks the stored value instead, to spare the rescan. Thread stacks have no barrier; a running
// thread is never clean, and a rescan stops at the first frame that is as it was. If the stack
// cannot grow, the invariant still identifies what belongs on it, and a walk of the heap finds
// that, so a collection needs no memory.
//
// A huge table is scanned in slices, so that no step takes long. It counts as clean from the first
// one, and only moving its items about could hide one from those that follow.
//
// Shapes and prototypes are born old. Caches can then point at them freely, and are checked only
// after a major collection.
//
// The host's destructors run only in a step, so the sizes of cell that may need one are swept there
// and not when allocating.
#pragma once

#include "lua.h"
#include "objects/Table.h"

#include <span>

namespace kalua::vm {

struct Proto;

/// A stack in the host's memory, which reports that it cannot grow rather than raising an error.
class ObjectStack {
public:
    bool push(Global& global, Object* object) {
        if (size_ == capacity_ && !grow(global))
            return false;
        items_[size_++] = object;
        return true;
    }
    Object* pop() { return items_[--size_]; }
    [[nodiscard]] bool empty() const { return size_ == 0; }
    [[nodiscard]] std::span<Object* const> all() const { return {items_, size_}; }
    void clear() { size_ = 0; }
    void destroy(Global& global);

private:
    bool grow(Global& global);

    Object** items_ = nullptr;
    size_t size_ = 0;
    size_t capacity_ = 0;
};

class Collector {
public:
    explicit Collector(Global& owner) : global_(owner) {}

    uint8_t markBit = 1;
    /// `String::kEpoch` or 0, by turns from one sweep to the next.
    uint8_t epoch = 0;
    bool isStopped = true; ///< until the state is complete
    /// Collect after very little allocation, and verify the heap each time.
    bool isStressed = false;
    /// Verify the heap after each major collection.
    bool verifies = false;
    /// Whether the nursery follows what survives it.
    bool sizesNursery = true;
    int goalPercent = 200;
    int stepPercent = 200;
    int stepKilobytes = 256;
    size_t minorCollections = 0;
    size_t majorCollections = 0;
    /// The minor ones of a nursery that survival had enlarged.
    size_t enlargedCollections = 0;
    /// How many major collections have started.
    size_t cycle = 0;
    lua_EmbedderGc embedderGc = nullptr;
    /// Items of a table with weak values, which `embedderGc` may mark by index.
    Table* weakReferences = nullptr;

    /// Does the work that `Heap::collectionDue` asks for. The running frame must be at a safepoint.
    void step();
    void collectAll();
    /// Advances a major collection as if `bytes` had been allocated, starting one if need be.
    /// Returns true if that finished it.
    bool stepMajor(size_t bytes);
    /// The same when the host asks, which pays for no more than `bytes` of what was allocated.
    bool stepForHost(size_t bytes);
    /// For where the host expects no collection: frees dead vectors, integers and light userdata,
    /// if enough may have piled up. Nothing else goes, and no callback runs.
    void reclaimBoxes();
    [[nodiscard]] bool mayRun() const { return !isStopped && !isCollecting_; }
    [[nodiscard]] bool isPaused() const { return phase_ == Phase::Idle; }
    /// The bytes in use. It sweeps a little first, so that a collection soon shows in the figure.
    size_t sweptBytes();
    /// Sets how much more may be allocated before the next step. Call it after changing the above.
    void schedule();
    void destroy();

    [[nodiscard]] bool isMarked(const Object* object) const {
        return (object->flags & markBit) != 0;
    }
    /// For a weak reference, once a major collection has marked.
    template <typename T>
    void forgetIfDead(T*& object) const {
        if (object != nullptr && !isMarked(object))
            object = nullptr;
    }
    /// Whether an interned string is garbage that the sweep has not reached.
    [[nodiscard]] bool isCondemned(const String* string) const {
        return !isMarked(string) && phase_ != Phase::Marking &&
               ((string->flags & flag::kMarks) != 0 || (string->small & String::kEpoch) != epoch);
    }
    /// Between marking and sweeping: makes a dead object an empty one that survives, so that no
    /// other gets its address.
    void entomb(Object* object);
    /// Makes an object old. It will survive until the next major collection at least.
    void mark(Object* object) {
        if (!isMarked(object))
            markFresh(object);
    }
    void mark(Value value) {
        if (value.isObject())
            mark(value.asObject());
    }
    /// The barrier's slow paths: `object` was clean, and any of its references may have changed;
    void touch(Object* object);
    /// or it now refers to `value`.
    void noteStore(Object* object, Object* value);
    /// Call this before moving items within a table's array without a barrier.
    void beforeShuffling(const Table* table) {
        if (table == sliced_.table) [[unlikely]]
            scanSlice(SIZE_MAX);
    }

private:
    enum class Phase : uint8_t { Idle, Marking, Sweeping };

    class Lookahead;

    void markFresh(Object* object);
    void pushGray(Object* object);
    void markRoots();
    /// Scans gray objects until about `budget` bytes are done. Returns true if none is left.
    bool drain(size_t budget);
    /// The same for those on the gray stack. Gives the bytes done.
    size_t drainStack(size_t budget);
    size_t scan(Object* object);
    size_t scanThread(lua_State* thread);
    size_t scanTable(Table* table);
    void scanWeakTable(Table* table, bool hasWeakKeys, bool hasWeakValues);
    /// Tells whether the table is now among `weakTables_`.
    bool scanEntries(Table* table, std::span<const HashPart::Entry> entries, bool isListed);
    size_t scanSlice(size_t values);
    void markRestoredKeys();
    void finishMarking();
    void markCodeConstants();
    void markEmbedderReferences();
    void clearWeakTable(Table* table) const;
    /// As `schedule`, with nothing allocated yet.
    void scheduleAfresh();
    void collectSome();
    [[nodiscard]] bool isPrompt() const;
    [[nodiscard]] size_t promptInterval() const;
    /// How much the heap may grow from one major collection to the next.
    [[nodiscard]] size_t growth() const;
    [[nodiscard]] bool isMajorDue() const;
    void collectYoung();
    /// Sizes the next nursery by the `work` of marking the last.
    void adaptNursery(size_t work);
    void startSweep(bool everything);
    void startMajor();
    void finishMajor();
    void finishSweep();
    void forgetDeadFunctions();

    Global& global_;
    Phase phase_ = Phase::Idle;
    ObjectStack gray_;
    ObjectStack weakTables_;
    /// The huge table whose scan is under way, and those that wait their turn. These are gray.
    struct Slicing {
        Table* table;
        size_t item;
        size_t entry;
        bool isListed;
    } sliced_{};
    ObjectStack hugeTables_;
    bool grayOverflowed_ = false;
    bool isCollecting_ = false;
    size_t liveBytes_ = 0; ///< after the last major collection
    size_t oldBytes_ = 0;  ///< after the last collection of either kind that is fully swept
    size_t nurseryBytes_ = 0;
    /// The size that the nursery has earned by what survives it.
    size_t survivalBytes_ = 0;
    /// All the marking done so far, in the bytes of its budget.
    size_t markingWork_ = 0;
    /// The least that the barrier has made old since the last collection.
    size_t promotedBytes_ = 0;
    /// Of `liveBytes_`, what the smallest objects take, with the values that name them.
    size_t boxBytes_ = 0;
    /// How much of `Heap::allocatedBytes` the steps so far have answered.
    uint64_t paidBytes_ = 0;
    /// Allocated since the last major collection, whether it has died young or not.
    size_t agedBytes_ = 0;
    /// The last major collection, or a later minor one, met a weak reference to an object.
    bool hasWeakEntries_ = false;
    /// The marking that was done for the sake of weak entries, less what allocation has paid off.
    size_t promptDebt_ = 0;
    /// `Heap::allocatedBytes` when dead boxes were last looked for, by any kind of collection.
    uint64_t boxesReclaimedAt_ = 0;
};

/// Runs the destructor of a dead object, if its kind has one.
void finalize(Global& global, Object* object);

/// Checks that every reference leads to an allocated object and that the barrier's invariant
/// holds. Returns what is wrong, or null.
const char* verifyHeap(Global& global);

} // namespace kalua::vm
