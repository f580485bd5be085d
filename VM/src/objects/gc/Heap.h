// The allocator. Objects never move.
//
// Memory comes from the host in chunks, which are cut into blocks, each of cells of one size. An
// allocation pops a free list, which native code does inline. When a list runs out, the next block
// of its size is swept, so the cells are in cache just as they are reused. Objects too big for a
// cell come straight from the host.
//
// Allocating never collects. It sets `collectionDue`, and the next poll acts on that, so C++ and
// native code may hold bare pointers across any number of allocations. HostMemory.cpp says how it
// gets as far as that poll when the host refuses.
#pragma once

#include "luaconf.h"
#include "objects/Object.h"

namespace kalua::vm {

struct Global;

inline constexpr size_t kCellAlignment = 16;
inline constexpr std::array<uint16_t, 28> kCellSizes{
    16,  32,  48,  64,  80,  96,  112, 128, 144, 160,  176,  192,  208,  224,
    240, 256, 304, 368, 416, 528, 624, 800, 896, 1072, 1344, 1616, 2032, 2704};
inline constexpr size_t kMaxCellSize = kCellSizes.back();

inline constexpr auto kSizeClasses = [] {
    std::array<uint8_t, kMaxCellSize / kCellAlignment + 1> classes{};
    uint8_t sizeClass = 0;
    for (size_t step = 0; step < classes.size(); ++step) {
        if (step * kCellAlignment > kCellSizes[sizeClass])
            ++sizeClass;
        classes[step] = sizeClass;
    }
    return classes;
}();

constexpr size_t sizeClassOf(size_t bytes) {
    return kSizeClasses[(bytes + kCellAlignment - 1) / kCellAlignment];
}

struct FreeCell : Object {
    uint32_t listLength; ///< from this one on
    FreeCell* next;
};

class Heap {
public:
    std::array<FreeCell*, kCellSizes.size()> freeCells{};
    /// Nonzero when the collector wants a step. Word-sized, so a poll can `or` it with a pointer.
    uintptr_t collectionDue = 0;
    /// How many polls native code may skip while an interrupt callback is set. Allocating ends it.
    int32_t pollCredit = 0;
    /// Bytes in use, counting unswept garbage and the free lists.
    size_t usedBytes = 0;
    /// Bytes that may be handed out before `collectionDue` is set.
    ptrdiff_t allowance = 0;
    /// The same for objects that native code does without. A program that makes garbage until a
    /// weak entry goes must still drive the collector.
    ptrdiff_t elidedAllowance = 0;
    /// Bytes handed out since the state was made.
    uint64_t allocatedBytes = 0;
    /// How many cells of the smallest size have survived since the last major sweep began.
    size_t smallestSurvivors = 0;
    /// Once the host has set a memory category, these take the place of `freeCells`. So code that
    /// does not count finds no cell, and a state without categories has no test to make.
    std::array<FreeCell*, kCellSizes.size()> countedCells{};
    /// That of category 0 means nothing: it has what the others do not.
    std::array<size_t, LUA_MEMORY_CATEGORIES> categoryBytes{};

    /// Which sizes of cell to sweep: by whether that may run the host's code.
    enum class Cells : uint8_t { All, WithDestructors, WithoutDestructors };

    /// Whether a step has been due for so long that no poll seems to be coming.
    [[nodiscard]] bool isOverdue() const {
        return collectionDue != 0 && (allowance < -kOverdraft || starved_);
    }

    /// The slow path of `allocate`. The header is the caller's to fill.
    Object* refill(lua_State* L, size_t bytes);
    /// Resizes a Storage that is too big for a cell, keeping its content.
    Storage* resizeLarge(lua_State* L, Storage* storage, size_t bytes);
    /// Frees such a Storage ahead of the collector.
    void freeLarge(Global& global, Storage* storage);

    /// Marking has ended. What is unmarked, among the young or else everywhere, is garbage.
    void startSweep(Global& global, bool everything);
    /// Sweeps up to `blocks` blocks, and tells whether any are left.
    bool sweepSome(Global& global, size_t blocks, Cells which = Cells::All);
    /// Frees the boxes whose `small` is clear, and clears that of the others.
    void sweepBoxes(Global& global, size_t index);
    /// Call these before allocating a userdata that the host can attach a destructor to, and when
    /// it first does attach one.
    void noteUserdata(size_t bytes) {
        if (bytes <= kMaxCellSize)
            classes_[sizeClassOf(bytes)].holdsUserdata = true;
    }
    void noteDestructors() { hasDestructors_ = true; }
    /// Makes the next allocation of each size take the slow path.
    void parkFreeCells();
    /// Bytes in objects, dead ones that await sweeping included.
    [[nodiscard]] size_t objectBytes() const;
    [[nodiscard]] size_t bytesOf(uint8_t category) const;
    [[nodiscard]] bool countsCategories() const { return highestCategory_ != 0; }
    /// Call this before a thread first allocates in the category.
    void noteCategory(uint8_t category);
    void destroy(Global& global);
    /// Counts `bytes` against the allowance.
    void charge(size_t bytes);

    /// Calls `visit(Object*, size_t bytes)` for each allocated object.
    template <typename Visit>
    void forEachObject(Visit visit) const;
    /// Calls `visit(Object*)` for each but those that await sweeping, whose referents may be gone.
    template <typename Visit>
    void forEachIntactObject(uint8_t markBit, Visit visit) const;

    // HostMemory.cpp

    /// As the host's allocator, but gives up what the heap can spare before it takes a refusal.
    void* request(Global& global, void* block, size_t oldBytes, size_t bytes);
    /// Whether these bytes lie among the cells, in use or not. It takes time for each chunk.
    [[nodiscard]] bool holdsCell(const void* address, size_t bytes) const;
    /// What `holdsCell` has said stays true while this does not change.
    [[nodiscard]] size_t chunksReleased() const { return chunksReleased_; }
    /// Gives wholly unused chunks back to the host, keeping about `spare` bytes of them.
    void trim(Global& global, size_t spare);
    /// Brings the reserve to the size that suits the heap, if the host allows.
    void keepReserve(Global& global);
    /// An error is being raised for lack of memory.
    void noteFailure();
    void noteFullCollection(Global& global);
    /// The host has refused, so the next step is to collect everything.
    [[nodiscard]] bool isStarved() const { return starved_; }
    /// An error may have left an object half made, which only tracing is sure to avoid.
    [[nodiscard]] bool mayHoldFragments() const { return hasFragments_; }

private:
    static constexpr ptrdiff_t kOverdraft = ptrdiff_t{1} << 20;
    static constexpr size_t kBlockSize = size_t{16} * 1024;

    struct Chunk;

    struct alignas(kCellAlignment) Block {
        Block* next;
        Chunk* chunk;
        FreeCell* freeCells; ///< while it is on the `roomy` list
        uint32_t cellSize;   ///< 0 while the block is spare
        uint32_t cellCount;
        uint32_t usedCells;

        char* cells() { return reinterpret_cast<char*>(this + 1); }
        /// A block with few free cells is not worth allocating from.
        [[nodiscard]] bool isRoomy() const { return cellCount - usedCells > cellCount / 8; }

        template <typename Visit>
        void forEachObject(Visit visit) {
            for (size_t cell = 0; cellSize != 0 && cell < cellCount; ++cell)
                if (auto* object = reinterpret_cast<Object*>(cells() + cell * cellSize);
                    object->kind != Kind::Free)
                    visit(object);
        }
    };

    struct Chunk {
        Chunk* next;
        char* firstBlock;
        size_t bytes;
        uint32_t blockCount;
        uint32_t carved; ///< blocks beyond these were never touched
        uint32_t spare;

        [[nodiscard]] Block* block(size_t index) const {
            return reinterpret_cast<Block*>(firstBlock + index * kBlockSize);
        }
    };

    struct alignas(kCellAlignment) Large {
        Large* next;
        Large** link; ///< the pointer to this
        size_t bytes;

        Object* object() { return reinterpret_cast<Object*>(this + 1); }
    };

    /// Each block in use is on one of these lists.
    struct SizeClass {
        Block* young = nullptr;   ///< allocated from since the last collection
        Block* unswept = nullptr; ///< may hold garbage
        Block* roomy = nullptr;   ///< swept, with cells to spare
        Block* full = nullptr;
        Block* reopened = nullptr; ///< as `roomy`, but it may have young objects
        FreeCell* parked = nullptr;
        bool holdsUserdata = false;
    };

    Block* takeBlock(lua_State* L, size_t sizeClass);
    Block* takeSpareBlock(lua_State* L);
    bool addChunk(Global& global);
    void spendReserve(Global& global);
    void starve();
    [[nodiscard]] bool mayRunDestructors(const Global& global, size_t sizeClass) const;
    void sweep(Global& global, Block* block);
    template <typename IsLive>
    void sweep(Global& global, Block* block, IsLive isLive);
    void file(SizeClass& sizeClass, Block* block);
    Object* allocateLarge(lua_State* L, size_t bytes);
    static void release(Global& global, Large* large);
    static void release(Global& global, Chunk* chunk);
    void sweepLarge(Global& global, Large* list);
    void replaceAnchor(Global& global, Large* large);

    std::array<SizeClass, kCellSizes.size()> classes_{};
    Chunk* chunks_ = nullptr;
    Block* spareBlocks_ = nullptr;
    size_t spareCount_ = 0; ///< with the blocks that were never touched
    size_t chunkBytes_ = 0;
    size_t chunksReleased_ = 0;
    Large* youngLarge_ = nullptr;
    Large* oldLarge_ = nullptr;
    Large* anchor_ = nullptr; ///< dead, but not freed yet; see `sweepLarge`
    bool hasDestructors_ = false;
    /// A bit for each size of cell that may have a free list, and that may have unswept blocks.
    uint32_t listedClasses_ = 0;
    uint32_t unsweptClasses_ = 0;
    uint8_t highestCategory_ = 0;

    void* reserve_ = nullptr;
    size_t reserveBytes_ = 0;
    uint64_t collectedAt_ = 0; ///< `allocatedBytes` at the last full collection
    bool starved_ = false;
    bool hasFailed_ = false; ///< an error was raised, and the host has given no chunk since
    bool hasFragments_ = false;
};

/// Memory that the collector does not manage. `allocateRaw` raises an error if there is none.
void* allocateRaw(lua_State* L, size_t bytes);
void* tryAllocateRaw(Global& global, size_t bytes);
void freeRaw(Global& global, void* memory, size_t bytes);

template <typename Visit>
void Heap::forEachObject(Visit visit) const {
    for (const Chunk* chunk = chunks_; chunk != nullptr; chunk = chunk->next) {
        for (size_t index = 0; index < chunk->carved; ++index) {
            Block* block = chunk->block(index);
            block->forEachObject([&](Object* object) { visit(object, size_t{block->cellSize}); });
        }
    }
    for (Large* list : {youngLarge_, oldLarge_})
        for (Large* large = list; large != nullptr; large = large->next)
            visit(large->object(), large->bytes);
}

template <typename Visit>
void Heap::forEachIntactObject(uint8_t markBit, Visit visit) const {
    for (const SizeClass& sizeClass : classes_) {
        for (Block* list : {sizeClass.young, sizeClass.roomy, sizeClass.full, sizeClass.reopened})
            for (Block* block = list; block != nullptr; block = block->next)
                block->forEachObject(visit);
        for (Block* block = sizeClass.unswept; block != nullptr; block = block->next)
            block->forEachObject([&](Object* object) {
                if ((object->flags & markBit) != 0)
                    visit(object);
            });
    }
    for (Large* list : {youngLarge_, oldLarge_})
        for (Large* large = list; large != nullptr; large = large->next)
            visit(large->object());
}

} // namespace kalua::vm
