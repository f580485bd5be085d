// What the heap asks of the host, and what it does when the host refuses.
//
// Allocating cannot collect, so a refusal must come while there is still enough to reach a poll,
// which then collects everything. For cells, the heap asks for its next chunk while it has blocks
// to spare. For all else it holds a reserve, which it gives back to make room. Blocks take from
// that reserve only after an error, so that a program which has caught one can drop its data and go
// on.
#include "objects/gc/HostMemory.h"

#include "objects/State.h"
#include "objects/gc/Heap.h"
#include "objects/gc/Poison.h"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <utility>

namespace kalua::vm {

namespace {

constexpr size_t kFirstChunkBlocks = 16;
constexpr size_t kMinChunkBlocks = 4;
constexpr size_t kMaxChunkBlocks = 64;
/// This share of all blocks is kept spare, up to one for each size of cell.
constexpr size_t kSpareShare = 16;

constexpr size_t kReserveShare = 16;
constexpr size_t kMinReserve = size_t{96} << 10;
constexpr size_t kMaxReserve = size_t{4} << 20;
/// A heap that is nearly all live would be collected for each block, so it must first allocate this
/// share of its size.
constexpr size_t kProgressShare = 64;

} // namespace

void* newHostBlock(lua_Alloc allocator, void* allocatorData, size_t bytes) {
    void* block = allocator(allocatorData, nullptr, 0, bytes);
    const auto address = reinterpret_cast<uintptr_t>(block);
    if (address <= kPayloadMask && bytes <= kPayloadMask - address) [[likely]]
        return block;
    if (block == nullptr)
        return nullptr;
    // To the host this is a lack of memory, which would send it looking in the wrong place.
    if (static std::atomic_flag hasTold; !hasTold.test_and_set())
        static_cast<void>(std::fprintf(
            stderr, "kalua: refused the allocator's address %p, which needs more than %d bits\n",
            block, kTagShift));
    allocator(allocatorData, block, bytes, 0);
    return nullptr;
}

void* askHost(Global& global, void* block, size_t oldBytes, size_t bytes) {
    return block == nullptr ? newHostBlock(global.allocator, global.allocatorData, bytes)
                            : global.allocator(global.allocatorData, block, oldBytes, bytes);
}

void Heap::starve() {
    starved_ = true;
    collectionDue = 1;
    pollCredit = std::min(pollCredit, 0);
}

void Heap::noteFailure() {
    starve();
    hasFailed_ = hasFragments_ = true;
}

void Heap::noteFullCollection(Global& global) {
    if (std::exchange(starved_, false)) {
        trim(global, 0);
        keepReserve(global);
    }
    hasFragments_ = false;
    collectedAt_ = allocatedBytes;
}

void Heap::spendReserve(Global& global) {
    if (reserve_ != nullptr)
        global.allocator(global.allocatorData, std::exchange(reserve_, nullptr),
                         std::exchange(reserveBytes_, 0), 0);
}

void Heap::keepReserve(Global& global) {
    const size_t wanted = std::clamp(usedBytes / kReserveShare, kMinReserve, kMaxReserve);
    if (reserveBytes_ > wanted / 2 && reserveBytes_ < wanted * 4)
        return;
    // A new block, since resizing would copy the old one and so touch its pages.
    if (void* block = askHost(global, nullptr, 0, wanted)) {
        spendReserve(global);
        reserve_ = block;
        reserveBytes_ = wanted;
    }
}

void* Heap::request(Global& global, void* block, size_t oldBytes, size_t bytes) {
    const auto ask = [&] { return askHost(global, block, oldBytes, bytes); };
    if (void* memory = ask()) [[likely]]
        return memory;
    starve();
    trim(global, 0);
    void* memory = ask();
    if (memory != nullptr || bytes > oldBytes + reserveBytes_)
        return memory;
    spendReserve(global);
    return ask();
}

bool Heap::addChunk(Global& global) {
    constexpr size_t cacheLine = 64;
    size_t blocks = std::clamp(chunkBytes_ / kBlockSize, kFirstChunkBlocks, kMaxChunkBlocks);
    const auto bytes = [&] { return sizeof(Chunk) + cacheLine + blocks * kBlockSize; };
    Chunk* chunk = nullptr;
    while (!(chunk = static_cast<Chunk*>(askHost(global, nullptr, 0, bytes()))))
        if ((blocks /= 2) < kMinChunkBlocks)
            return false;
    // Only the first chunk has blocks that are not carved.
    while (chunks_ != nullptr && chunks_->carved < chunks_->blockCount) {
        Block* block = chunks_->block(chunks_->carved++);
        *block = {spareBlocks_, chunks_, nullptr, 0, 0, 0};
        spareBlocks_ = block;
        ++chunks_->spare;
    }
    // Cells start on a cache line, so that those of 64 bytes lie within one.
    const uintptr_t cells = reinterpret_cast<uintptr_t>(chunk + 1) + sizeof(Block);
    char* first = reinterpret_cast<char*>(chunk + 1) + (-cells & (cacheLine - 1));
    *chunk = {chunks_, first, bytes(), static_cast<uint32_t>(blocks), 0, 0};
    keepOrder(); // for `holdsCell`
    chunks_ = chunk;
    chunkBytes_ += chunk->bytes;
    spareCount_ += blocks;
    hasFailed_ = false;
    return true;
}

Heap::Block* Heap::takeSpareBlock(lua_State* L) {
    Global& global = *L->global;
    const size_t wanted = std::min(chunkBytes_ / kBlockSize / kSpareShare, kCellSizes.size());
    if (spareCount_ <= wanted && !addChunk(global)) {
        if (allocatedBytes - collectedAt_ >= chunkBytes_ / kProgressShare)
            starve();
        sweepSome(global, SIZE_MAX, Cells::WithoutDestructors);
        if (spareCount_ == 0 && hasFailed_) {
            starve();
            spendReserve(global);
            addChunk(global);
        }
        if (spareCount_ == 0)
            raiseOutOfMemory(L);
    }
    --spareCount_;
    if (Block* block = spareBlocks_) {
        spareBlocks_ = block->next;
        --block->chunk->spare;
        return block;
    }
    ensure(chunks_->carved < chunks_->blockCount, "the heap has miscounted its spare blocks");
    Block* block = chunks_->block(chunks_->carved++);
    block->chunk = chunks_;
    return block;
}

bool Heap::holdsCell(const void* address, size_t bytes) const {
    for (const Chunk* chunk = chunks_; chunk != nullptr; chunk = chunk->next)
        if (reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(chunk->firstBlock) <=
            chunk->blockCount * kBlockSize - bytes)
            return true;
    return false;
}

void Heap::trim(Global& global, size_t spare) {
    const Unsettling chunks(global.observation);
    replaceAnchor(global, nullptr);
    Chunk* unused = nullptr;
    size_t kept = 0;
    for (Chunk** link = &chunks_; Chunk* chunk = *link;) {
        const bool isUnused = chunk->spare == chunk->carved;
        if (isUnused && kept >= spare) {
            *link = chunk->next;
            chunk->next = std::exchange(unused, chunk);
            chunk->carved = 0;
        } else {
            kept += (chunk->spare + chunk->blockCount - chunk->carved) * kBlockSize;
            link = &chunk->next;
        }
    }
    for (Block** link = &spareBlocks_; unused != nullptr && *link != nullptr;)
        if ((*link)->chunk->carved == 0)
            *link = (*link)->next;
        else
            link = &(*link)->next;
    while (Chunk* chunk = unused) {
        unused = chunk->next;
        chunkBytes_ -= chunk->bytes;
        spareCount_ -= chunk->blockCount;
        ++chunksReleased_;
        release(global, chunk);
    }
}

void Heap::release(Global& global, Chunk* chunk) {
    unpoison(chunk, chunk->bytes);
    global.allocator(global.allocatorData, chunk, chunk->bytes, 0);
}

} // namespace kalua::vm
