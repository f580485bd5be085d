#include "objects/gc/Heap.h"

#include "objects/State.h"
#include "objects/gc/Poison.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <numeric>
#include <utility>

namespace kalua::vm {

namespace {

constexpr int kScribble = 0xDB;

constexpr uint32_t bitOf(Kind kind) {
    return 1U << static_cast<unsigned>(kind);
}

/// A bit for each kind that `finalize` may have work for.
constexpr uint32_t kindsWithDestructors(bool userdata = true) {
    return bitOf(Kind::String) | bitOf(Kind::Thread) | bitOf(Kind::Proto) |
           (userdata ? bitOf(Kind::Userdata) : 0);
}

bool hasDestructor(const Object* object, uint32_t kinds = kindsWithDestructors()) {
    return (kinds & bitOf(object->kind)) != 0;
}

void reportAllocation(lua_State* L, size_t before, size_t after) {
    if (auto* callback = L->global->callbacks.onallocate)
        callback(L, before, after);
}

} // namespace

void* tryAllocateRaw(Global& global, size_t bytes) {
    void* memory = global.heap.request(global, nullptr, 0, bytes);
    if (memory != nullptr)
        global.heap.usedBytes += bytes;
    return memory;
}

void* allocateRaw(lua_State* L, size_t bytes) {
    void* memory = tryAllocateRaw(*L->global, bytes);
    if (memory == nullptr)
        raiseOutOfMemory(L);
    L->global->heap.charge(bytes);
    L->global->observation.tell(&Observer::allocated, bytes, nullptr);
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
    pollCredit = std::min(pollCredit, 0);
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
    FreeCell* cell = std::exchange(
        countedCells[index] != nullptr ? countedCells[index] : classes_[index].parked, nullptr);
    if (cell == nullptr) {
        Block* block = takeBlock(L, index);
        const size_t room = size_t{block->cellCount - block->usedCells} * block->cellSize;
        L->global->observation.tell(&Observer::allocated, room, block->freeCells);
        usedBytes += room;
        charge(oneByOne ? 0 : room);
        block->usedCells = block->cellCount;
        block->next = std::exchange(classes_[index].young, block);
        cell = block->freeCells;
        listedClasses_ |= 1U << index;
    }
    FreeCell*& list = countsCategories() ? countedCells[index] : freeCells[index];
    (oneByOne ? classes_[index].parked : list) = cell->next;
    categoryBytes[L->activeCategory] += kCellSizes[index];
    if (oneByOne) {
        unpoison(cell, kCellSizes[index]);
        charge(kCellSizes[index]);
        reportAllocation(L, 0, bytes);
    }
    return cell;
}

bool Heap::mayRunDestructors(const Global& global, size_t sizeClass) const {
    return (hasDestructors_ && classes_[sizeClass].holdsUserdata) ||
           (sizeClass == sizeClassOf(sizeof(lua_State)) && global.callbacks.userthread != nullptr);
}

Heap::Block* Heap::takeBlock(lua_State* L, size_t index) {
    const Doing sweeping(L->global->observation, Activity::Collector);
    SizeClass& sizeClass = classes_[index];
    while (sizeClass.unswept != nullptr && !mayRunDestructors(*L->global, index)) {
        Block* block = std::exchange(sizeClass.unswept, sizeClass.unswept->next);
        sweep(*L->global, block);
        if (block->isRoomy())
            return block;
        file(sizeClass, block);
    }
    for (Block** list : {&sizeClass.reopened, &sizeClass.roomy})
        if (*list != nullptr)
            return std::exchange(*list, (*list)->next);

    Block* block = takeSpareBlock(L);
    block->cellSize = kCellSizes[index];
    block->cellCount = (kBlockSize - sizeof(Block)) / block->cellSize;
    block->usedCells = 0;
    unpoison(block, kBlockSize);
    FreeCell* list = nullptr;
    for (size_t place = block->cellCount; place-- > 0;) {
        auto* cell = reinterpret_cast<FreeCell*>(block->cells() + place * block->cellSize);
        *cell = {{Kind::Free, 0, 0, 0}, static_cast<uint32_t>(block->cellCount - place), list};
        poison(cell + 1, block->cellSize - sizeof(FreeCell));
        list = cell;
    }
    block->freeCells = list;
    return block;
}

template <typename IsLive>
void Heap::sweep(Global& global, Block* block, IsLive isLive) {
    // The next block to sweep has long left the cache, and no processor can guess where it is.
    const auto* ahead = reinterpret_cast<const char*>(block->next != nullptr ? block->next : block);
    const bool scribbles = global.collector.isStressed;
    const bool isWatched = scribbles || countsCategories();
    const uint32_t finalized = kindsWithDestructors(hasDestructors_);
    const size_t cellSize = block->cellSize;
    __builtin_prefetch(ahead);
    char* const first = block->cells();
    FreeCell* list = nullptr;
    uint32_t free = 0;
    for (char* place = first + block->cellCount * cellSize; place != first;) {
        place -= cellSize;
        auto* cell = reinterpret_cast<FreeCell*>(place);
        __builtin_prefetch(ahead + (place - first) + sizeof(Block));
        if (isLive(cell))
            continue;
        if (hasDestructor(cell, finalized))
            finalize(global, cell);
        if (isWatched && cell->kind != Kind::Free) [[unlikely]] {
            categoryBytes[cell->category] -= cellSize;
            if (scribbles)
                std::memset(place, kScribble, cellSize);
        }
        *cell = {{Kind::Free, 0, 0, 0}, ++free, list};
        poison(cell + 1, cellSize - sizeof(FreeCell));
        list = cell;
    }
    const uint32_t live = block->cellCount - free;
    usedBytes -= (block->usedCells - live) * cellSize;
    block->usedCells = live;
    smallestSurvivors += cellSize == kCellSizes[0] ? live : 0;
    block->freeCells = list;
}

void Heap::sweep(Global& global, Block* block) {
    sweep(
        global, block,
        [markBit = global.collector.markBit](const Object* object) {
            return (object->flags & markBit) != 0;
        });
}

void Heap::sweepBoxes(Global& global, size_t index) {
    SizeClass& sizeClass = classes_[index];
    freeCells[index] = countedCells[index] = sizeClass.parked = nullptr;
    for (Block* list :
         {std::exchange(sizeClass.young, nullptr), std::exchange(sizeClass.roomy, nullptr),
          std::exchange(sizeClass.full, nullptr), std::exchange(sizeClass.reopened, nullptr)}) {
        while (Block* block = list) {
            list = block->next;
            sweep(global, block, [](Object* object) {
                return isBox(object) ? std::exchange(object->small, 0) != 0
                                     : object->kind != Kind::Free;
            });
            if (block->usedCells == 0)
                file(sizeClass, block);
            else
                block->next =
                    std::exchange(block->isRoomy() ? sizeClass.reopened : sizeClass.young, block);
        }
    }
}

void Heap::file(SizeClass& sizeClass, Block* block) {
    Block** list = &sizeClass.full;
    if (block->usedCells == 0) {
        block->cellSize = 0;
        ++block->chunk->spare;
        ++spareCount_;
        list = &spareBlocks_;
    } else if (block->isRoomy()) {
        list = &sizeClass.roomy;
    }
    block->next = std::exchange(*list, block);
}

void Heap::startSweep(Global& global, bool everything) {
    freeCells = countedCells = {};
    listedClasses_ = 0;
    unsweptClasses_ = (1U << classes_.size()) - 1;
    for (SizeClass& sizeClass : classes_) {
        const auto requeue = [&](Block*& list) {
            while (Block* block = list) {
                list = block->next;
                block->next = std::exchange(sizeClass.unswept, block);
            }
        };
        ensure(sizeClass.unswept == nullptr, "marking began before the last sweep had ended");
        sizeClass.parked = nullptr;
        if (everything) {
            requeue(sizeClass.full);
            requeue(sizeClass.roomy);
        }
        requeue(sizeClass.reopened);
        requeue(sizeClass.young);
    }
    if (everything) {
        smallestSurvivors = 0;
        sweepLarge(global, std::exchange(oldLarge_, nullptr));
    }
    sweepLarge(global, std::exchange(youngLarge_, nullptr));
}

bool Heap::sweepSome(Global& global, size_t blocks, Cells which) {
    for (uint32_t left = unsweptClasses_; left != 0; left &= left - 1) {
        const int index = std::countr_zero(left);
        if (which != Cells::All &&
            mayRunDestructors(global, index) != (which == Cells::WithDestructors))
            continue;
        SizeClass& sizeClass = classes_[index];
        while (Block* block = sizeClass.unswept) {
            if (blocks-- == 0)
                return true;
            sizeClass.unswept = block->next;
            sweep(global, block);
            file(sizeClass, block);
        }
        unsweptClasses_ &= ~(1U << index);
    }
    return false;
}

void Heap::parkFreeCells() {
    auto& lists = countsCategories() ? countedCells : freeCells;
    for (size_t index = 0; index < classes_.size(); ++index)
        if (lists[index] != nullptr)
            classes_[index].parked = std::exchange(lists[index], nullptr);
}

size_t Heap::objectBytes() const {
    const auto& lists = countsCategories() ? countedCells : freeCells;
    size_t bytes = usedBytes;
    for (uint32_t left = listedClasses_; left != 0; left &= left - 1) {
        const int index = std::countr_zero(left);
        if (const FreeCell* list = lists[index] != nullptr ? lists[index] : classes_[index].parked)
            bytes -= size_t{list->listLength} * kCellSizes[index];
    }
    return bytes;
}

size_t Heap::bytesOf(uint8_t category) const {
    if (category != 0)
        return categoryBytes[category];
    const auto others = std::span(categoryBytes).subspan(1, highestCategory_);
    return objectBytes() - std::reduce(others.begin(), others.end());
}

void Heap::noteCategory(uint8_t category) {
    if (!countsCategories() && category != 0)
        countedCells = std::exchange(freeCells, {});
    highestCategory_ = std::max(highestCategory_, category);
}

Object* Heap::allocateLarge(lua_State* L, size_t bytes) {
    auto* large = static_cast<Large*>(allocateRaw(L, sizeof(Large) + bytes));
    *large = {youngLarge_, &youngLarge_, bytes};
    if (youngLarge_ != nullptr)
        youngLarge_->link = &large->next;
    youngLarge_ = large;
    categoryBytes[L->activeCategory] += bytes;
    return large->object();
}

Storage* Heap::resizeLarge(lua_State* L, Storage* storage, size_t bytes) {
    Global& global = *L->global;
    Large* old = reinterpret_cast<Large*>(storage) - 1;
    const size_t before = old->bytes;
    auto* large =
        static_cast<Large*>(request(global, old, sizeof(Large) + before, sizeof(Large) + bytes));
    if (large == nullptr)
        raiseOutOfMemory(L);
    large->bytes = bytes;
    *large->link = large;
    if (large->next != nullptr)
        large->next->link = &large->next;
    usedBytes += bytes - before;
    categoryBytes[large->object()->category] += bytes - before;
    charge(bytes - before);
    global.observation.tell(&Observer::allocated, bytes - before, nullptr);
    reportAllocation(L, before, bytes);
    return static_cast<Storage*>(large->object());
}

void Heap::freeLarge(Global& global, Storage* storage) {
    Large* large = reinterpret_cast<Large*>(storage) - 1;
    *large->link = large->next;
    if (large->next != nullptr)
        large->next->link = large->link;
    categoryBytes[storage->category] -= large->bytes;
    release(global, large);
}

void Heap::release(Global& global, Large* large) {
    freeRaw(global, large, sizeof(Large) + large->bytes);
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
            categoryBytes[large->object()->category] -= large->bytes;
            if (large->bytes <= kMaxAnchorBytes && std::greater<>()(large, highest))
                std::swap(large, highest);
            if (large != nullptr)
                release(global, large);
            continue;
        }
        *large = {oldLarge_, &oldLarge_, large->bytes};
        if (oldLarge_ != nullptr)
            oldLarge_->link = &large->next;
        oldLarge_ = large;
    }
    replaceAnchor(global, highest);
}

void Heap::replaceAnchor(Global& global, Large* large) {
    if (Large* old = std::exchange(anchor_, large))
        release(global, old);
}

void Heap::destroy(Global& global) {
    // The main thread goes last, since the host's destructors are given it.
    forEachObject([&](Object* object, size_t) {
        if (hasDestructor(object) && object != global.mainThread)
            finalize(global, object);
    });
    replaceAnchor(global, nullptr);
    spendReserve(global);
    for (Large* list : {youngLarge_, oldLarge_}) {
        while (Large* large = list) {
            list = large->next;
            freeRaw(global, large, sizeof(Large) + large->bytes);
        }
    }
    while (Chunk* chunk = chunks_) {
        chunks_ = chunk->next;
        release(global, chunk);
    }
}

} // namespace kalua::vm
