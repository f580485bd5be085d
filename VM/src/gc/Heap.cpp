#include "gc/Heap.h"

#include "gc/Poison.h"
#include "runtime/Errors.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <utility>

namespace kalua::vm {

namespace {

constexpr size_t kFirstChunkBlocks = 16;
constexpr size_t kMaxChunkBlocks = 64;
/// A block with less than this share of its cells free is not worth allocating from.
constexpr uint32_t kRoomyShare = 8;
constexpr int kScribble = 0xDB;

constexpr uint32_t bitOf(Kind kind) {
    return 1U << static_cast<unsigned>(kind);
}

bool hasDestructor(const Object* object) {
    constexpr uint32_t kinds =
        bitOf(Kind::String) | bitOf(Kind::Userdata) | bitOf(Kind::Thread) | bitOf(Kind::Proto);
    return (kinds & bitOf(object->kind)) != 0;
}

void reportAllocation(lua_State* L, size_t before, size_t after) {
    if (auto* callback = L->global->callbacks.onallocate)
        callback(L, before, after);
}

} // namespace

void* tryAllocateRaw(Global& global, size_t bytes) {
    void* memory = global.allocator(global.allocatorData, nullptr, 0, bytes);
    if (memory != nullptr)
        global.heap.usedBytes += bytes;
    return memory;
}

void* allocateRaw(lua_State* L, size_t bytes) {
    void* memory = tryAllocateRaw(*L->global, bytes);
    if (memory == nullptr)
        raiseOutOfMemory(L);
    L->global->heap.charge(bytes);
    reportAllocation(L, 0, bytes);
    return memory;
}

void freeRaw(Global& global, void* memory, size_t bytes) {
    if (memory == nullptr)
        return;
    global.heap.usedBytes -= bytes;
    global.allocator(global.allocatorData, memory, bytes, 0);
}

void Heap::charge(size_t bytes) {
    allocatedBytes += bytes;
    pollCredit = 0;
    allowance -= static_cast<ptrdiff_t>(bytes);
    if (allowance < 0)
        collectionDue = 1;
}

Object* Heap::refill(lua_State* L, size_t bytes) {
    if (bytes > kMaxCellSize)
        return allocateLarge(L, bytes);

    const size_t index = sizeClassOf(bytes);
    const bool oneByOne =
        kPoisons || L->global->callbacks.onallocate != nullptr || L->global->collector.isStressed;
    FreeCell* cell = std::exchange(classes[index].parked, nullptr);
    if (cell == nullptr) {
        Block* block = takeBlock(L, index);
        const size_t room = size_t{block->cellCount - block->usedCells} * block->cellSize;
        usedBytes += room;
        charge(oneByOne ? 0 : room);
        block->usedCells = block->cellCount;
        block->next = std::exchange(classes[index].young, block);
        cell = block->freeCells;
    }
    (oneByOne ? classes[index].parked : freeCells[index]) = cell->next;
    if (oneByOne) {
        unpoison(cell, kCellSizes[index]);
        charge(kCellSizes[index]);
        reportAllocation(L, 0, bytes);
    }
    return cell;
}

Heap::Block* Heap::takeBlock(lua_State* L, size_t index) {
    SizeClass& sizeClass = classes[index];
    while (Block* block = sizeClass.unswept) {
        sizeClass.unswept = block->next;
        sweep(*L->global, block);
        if (block->cellCount - block->usedCells > block->cellCount / kRoomyShare)
            return block;
        file(sizeClass, block);
    }
    if (Block* block = sizeClass.roomy) {
        sizeClass.roomy = block->next;
        return block;
    }

    Block* block = takeSpareBlock(L);
    block->cellSize = kCellSizes[index];
    block->cellCount = (kBlockSize - sizeof(Block)) / block->cellSize;
    block->usedCells = 0;
    unpoison(block, kBlockSize);
    FreeCell* list = nullptr;
    for (size_t place = block->cellCount; place-- > 0;) {
        auto* cell = reinterpret_cast<FreeCell*>(block->cells() + place * block->cellSize);
        *cell = {{Kind::Free, 0, 0, 0}, list};
        poison(cell + 1, block->cellSize - sizeof(FreeCell));
        list = cell;
    }
    block->freeCells = list;
    return block;
}

Heap::Block* Heap::takeSpareBlock(lua_State* L) {
    if (Block* block = spareBlocks) {
        spareBlocks = block->next;
        --block->chunk->spare;
        return block;
    }
    if (chunks == nullptr || chunks->carved == chunks->blockCount)
        addChunk(L);
    Block* block = chunks->block(chunks->carved++);
    block->chunk = chunks;
    return block;
}

void Heap::addChunk(lua_State* L) {
    Global& global = *L->global;
    const size_t blocks = std::clamp(chunkBytes / kBlockSize, kFirstChunkBlocks, kMaxChunkBlocks);
    constexpr size_t cacheLine = 64;
    const size_t bytes = sizeof(Chunk) + cacheLine + blocks * kBlockSize;
    auto* chunk = static_cast<Chunk*>(global.allocator(global.allocatorData, nullptr, 0, bytes));
    if (chunk == nullptr)
        raiseOutOfMemory(L);
    // Cells start on a cache line, so that those of 64 bytes lie within one.
    const uintptr_t cells = reinterpret_cast<uintptr_t>(chunk + 1) + sizeof(Block);
    char* first = reinterpret_cast<char*>(chunk + 1) + (-cells & (cacheLine - 1));
    *chunk = {chunks, first, bytes, static_cast<uint32_t>(blocks), 0, 0};
    chunks = chunk;
    chunkBytes += bytes;
}

void Heap::sweep(Global& global, Block* block) {
    const uint8_t markBit = global.collector.markBit;
    const bool scribbles = global.collector.isStressed;
    const size_t cellSize = block->cellSize;
    char* const first = block->cells();
    FreeCell* list = nullptr;
    uint32_t live = 0;
    for (char* place = first + block->cellCount * cellSize; place != first;) {
        place -= cellSize;
        auto* cell = reinterpret_cast<FreeCell*>(place);
        if ((cell->flags & markBit) != 0) {
            ++live;
            continue;
        }
        if (hasDestructor(cell))
            finalize(global, cell);
        if (scribbles && cell->kind != Kind::Free) [[unlikely]]
            std::memset(place, kScribble, cellSize);
        *cell = {{Kind::Free, 0, 0, 0}, list};
        poison(cell + 1, cellSize - sizeof(FreeCell));
        list = cell;
    }
    usedBytes -= (block->usedCells - live) * cellSize;
    block->usedCells = live;
    block->freeCells = list;
}

void Heap::file(SizeClass& sizeClass, Block* block) {
    Block** list = &sizeClass.full;
    if (block->usedCells == 0) {
        block->cellSize = 0;
        ++block->chunk->spare;
        list = &spareBlocks;
    } else if (block->cellCount - block->usedCells > block->cellCount / kRoomyShare) {
        list = &sizeClass.roomy;
    }
    block->next = std::exchange(*list, block);
}

void Heap::startSweep(Global& global, bool everything) {
    freeCells = {};
    for (SizeClass& sizeClass : classes) {
        const auto requeue = [&](Block*& list) {
            while (Block* block = list) {
                list = block->next;
                block->next = std::exchange(sizeClass.unswept, block);
            }
        };
        sizeClass.parked = nullptr;
        if (everything) {
            requeue(sizeClass.full);
            requeue(sizeClass.roomy);
        }
        requeue(sizeClass.young);
    }
    if (everything)
        sweepLarge(global, std::exchange(oldLarge, nullptr));
    sweepLarge(global, std::exchange(youngLarge, nullptr));
}

bool Heap::sweepSome(Global& global, size_t blocks) {
    for (SizeClass& sizeClass : classes) {
        while (Block* block = sizeClass.unswept) {
            if (blocks-- == 0)
                return true;
            sizeClass.unswept = block->next;
            sweep(global, block);
            file(sizeClass, block);
        }
    }
    return false;
}

void Heap::trim(Global& global, size_t spare) {
    replaceAnchor(global, nullptr);
    Chunk* unused = nullptr;
    size_t kept = 0;
    for (Chunk** link = &chunks; Chunk* chunk = *link;) {
        const bool isUnused = chunk->spare == chunk->blockCount;
        if (isUnused && kept >= spare) {
            *link = chunk->next;
            chunk->next = std::exchange(unused, chunk);
            chunk->carved = 0;
        } else {
            kept += chunk->spare * kBlockSize;
            link = &chunk->next;
        }
    }
    for (Block** link = &spareBlocks; unused != nullptr && *link != nullptr;) {
        if ((*link)->chunk->carved == 0)
            *link = (*link)->next;
        else
            link = &(*link)->next;
    }
    while (Chunk* chunk = unused) {
        unused = chunk->next;
        chunkBytes -= chunk->bytes;
        release(global, chunk);
    }
}

void Heap::parkFreeCells() {
    for (size_t index = 0; index < classes.size(); ++index)
        if (freeCells[index] != nullptr)
            classes[index].parked = std::exchange(freeCells[index], nullptr);
}

size_t Heap::objectBytes() const {
    size_t bytes = usedBytes;
    for (size_t index = 0; index < classes.size(); ++index)
        for (const FreeCell* list : {freeCells[index], classes[index].parked})
            for (; list != nullptr; list = list->next)
                bytes -= kCellSizes[index];
    return bytes;
}

Object* Heap::allocateLarge(lua_State* L, size_t bytes) {
    auto* large = static_cast<Large*>(allocateRaw(L, sizeof(Large) + bytes));
    *large = {youngLarge, &youngLarge, bytes};
    if (youngLarge != nullptr)
        youngLarge->link = &large->next;
    youngLarge = large;
    return large->object();
}

Storage* Heap::resizeLarge(lua_State* L, Storage* storage, size_t bytes) {
    Global& global = *L->global;
    Large* old = reinterpret_cast<Large*>(storage) - 1;
    const size_t before = old->bytes;
    auto* large = static_cast<Large*>(
        global.allocator(global.allocatorData, old, sizeof(Large) + before, sizeof(Large) + bytes));
    if (large == nullptr)
        raiseOutOfMemory(L);
    large->bytes = bytes;
    *large->link = large;
    if (large->next != nullptr)
        large->next->link = &large->next;
    usedBytes += bytes - before;
    charge(bytes - before);
    reportAllocation(L, before, bytes);
    return static_cast<Storage*>(large->object());
}

void Heap::freeLarge(Global& global, Storage* storage) {
    Large* large = reinterpret_cast<Large*>(storage) - 1;
    *large->link = large->next;
    if (large->next != nullptr)
        large->next->link = large->link;
    release(global, large);
}

void Heap::release(Global& global, Large* large) {
    freeRaw(global, large, sizeof(Large) + large->bytes);
}

void Heap::release(Global& global, Chunk* chunk) {
    unpoison(chunk, chunk->bytes);
    global.allocator(global.allocatorData, chunk, chunk->bytes, 0);
}

void Heap::sweepLarge(Global& global, Large* list) {
    // If all the garbage went back at once, `malloc` would shrink its heap and then fault every
    // page in again, at many times the cost of using them. So the highest piece waits a turn.
    constexpr size_t kMaxAnchorBytes = size_t{128} * 1024;
    Large* highest = nullptr;
    while (Large* large = list) {
        list = large->next;
        if (!global.collector.isMarked(large->object())) {
            if (hasDestructor(large->object()))
                finalize(global, large->object());
            if (large->bytes <= kMaxAnchorBytes && std::greater<>()(large, highest))
                std::swap(large, highest);
            if (large != nullptr)
                release(global, large);
            continue;
        }
        *large = {oldLarge, &oldLarge, large->bytes};
        if (oldLarge != nullptr)
            oldLarge->link = &large->next;
        oldLarge = large;
    }
    replaceAnchor(global, highest);
}

void Heap::replaceAnchor(Global& global, Large* large) {
    if (Large* old = std::exchange(anchor, large))
        release(global, old);
}

void Heap::destroy(Global& global) {
    // The main thread goes last, since the host's destructors are given it.
    forEachObject([&](Object* object, size_t) {
        if (hasDestructor(object) && object != global.mainThread)
            finalize(global, object);
    });
    replaceAnchor(global, nullptr);
    for (Large* list : {youngLarge, oldLarge}) {
        while (Large* large = list) {
            list = large->next;
            freeRaw(global, large, sizeof(Large) + large->bytes);
        }
    }
    while (Chunk* chunk = chunks) {
        chunks = chunk->next;
        release(global, chunk);
    }
}

} // namespace kalua::vm
