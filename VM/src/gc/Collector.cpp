// When to collect, and how much at a time.
#include "gc/Collector.h"

#include "runtime/Constructors.h"
#include "runtime/FieldCaches.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace kalua::vm {

namespace {

constexpr size_t kKilobyte = 1024;
constexpr size_t kMinNursery = 1024 * kKilobyte;
constexpr size_t kMaxNursery = 8192 * kKilobyte;
/// The nursery grows with the heap, at this share of it.
constexpr size_t kNurseryShare = 4;
constexpr size_t kMinMajorGrowth = 2048 * kKilobyte;
constexpr size_t kBytesPerSweptBlock = 4 * kKilobyte;
constexpr size_t kStressedMajorEvery = 8;
/// Verifying takes time in proportion to the heap, so the steps get rarer as it grows.
constexpr size_t kStressedShare = 64;

/// A running thread writes its stack without a barrier.
void touchRunningThreads(Global& global) {
    touch(global.mainThread, global.mainThread);
    for (lua_State* thread = global.running; thread != nullptr; thread = thread->outer)
        touch(thread, thread);
}

/// Each minor collection scans these, so a deep stack must make collections rarer.
size_t runningStackBytes(const Global& global) {
    size_t slots = 0;
    for (const lua_State* thread = global.running; thread != nullptr; thread = thread->outer)
        slots += thread->base - thread->stack;
    return slots * sizeof(Value);
}

void announceStep(Global& global, int stage) {
    if (auto* interrupt = global.callbacks.interrupt)
        interrupt(global.running != nullptr ? global.running : global.mainThread, stage);
}

void checkHeap(Global& global) {
    if (const char* fault = verifyHeap(global)) {
        static_cast<void>(std::fprintf(stderr, "kalua: the heap is corrupt: %s\n", fault));
        std::abort();
    }
}

} // namespace

void Collector::schedule() {
    Heap& heap = global.heap;
    if (isStressed)
        nurseryBytes = heap.usedBytes / kStressedShare;
    else if (phase == Phase::Idle)
        nurseryBytes = std::max(std::clamp(oldBytes / kNurseryShare, kMinNursery, kMaxNursery),
                                runningStackBytes(global) / 2);
    else
        nurseryBytes = static_cast<size_t>(std::max(stepKilobytes, 1)) * kKilobyte;
    heap.allowance = isStopped ? PTRDIFF_MAX : static_cast<ptrdiff_t>(nurseryBytes);
    heap.collectionDue = 0;
}

void Collector::step() {
    if (isStopped || isCollecting) {
        schedule();
        return;
    }
    // Hosts time the collector by these: 0 before a step, and more after it.
    announceStep(global, 0);
    collectSome();
    announceStep(global, 1);
}

void Collector::collectSome() {
    const size_t allocated = nurseryBytes - static_cast<size_t>(global.heap.allowance);
    if (phase != Phase::Idle) {
        stepMajor(allocated);
        return;
    }

    finishSweep();
    oldBytes = global.heap.usedBytes - std::min(allocated, global.heap.usedBytes);
    const size_t growth = liveBytes / 100 * static_cast<size_t>(std::max(goalPercent - 100, 0));
    const bool isMajorDue = isStressed
                                ? (minorCollections + majorCollections) % kStressedMajorEvery == 0
                                : oldBytes > liveBytes + std::max(growth, kMinMajorGrowth);
    if (isMajorDue) {
        // Not in proportion to the nursery, or this step would be the longest of all.
        stepMajor(std::min(allocated, static_cast<size_t>(stepKilobytes) * kKilobyte));
        return;
    }
    collectYoung();
    schedule();
}

void Collector::collectYoung() {
    isCollecting = true;
    finishMarking();
    learnFromSamples(global);
    global.heap.startSweep(global, false);
    ++minorCollections;
    if (isStressed) {
        finishSweep();
        checkHeap(global);
    }
    touchRunningThreads(global);
    isCollecting = false;
}

bool Collector::stepMajor(size_t bytes) {
    if (isCollecting)
        return false;
    isCollecting = true;
    // Unlike a heap without generations, this one gains no garbage to skip while it marks, so it
    // marks at twice the stated pace to finish before much has piled up.
    const size_t work = std::max<size_t>(bytes / 50 * static_cast<size_t>(stepPercent), 1);
    if (phase == Phase::Idle)
        startMajor();
    if (phase == Phase::Marking) {
        if (drain(work))
            finishMajor();
    } else if (!global.heap.sweepSome(global, 1 + work / kBytesPerSweptBlock)) {
        finishSweep();
    }
    touchRunningThreads(global);
    isCollecting = false;
    schedule();
    return phase == Phase::Idle;
}

void Collector::collectAll() {
    if (isCollecting)
        return;
    isCollecting = true;
    // A cycle under way has marked objects that may have died since.
    if (phase == Phase::Marking)
        finishMajor();
    startMajor();
    finishMajor();
    finishSweep();
    touchRunningThreads(global);
    isCollecting = false;
    schedule();
}

size_t Collector::sweptBytes() {
    // A destructor may ask in the middle of a sweep, or while the state closes.
    if (!isStopped && !isCollecting) {
        isCollecting = true;
        global.heap.sweepSome(global, SIZE_MAX);
        isCollecting = false;
    }
    return global.heap.objectBytes();
}

void Collector::startMajor() {
    // Garbage that is still unswept would look marked after the next swap of the bits.
    finishSweep();
    markBit ^= flag::kMarks;
    gray.clear();
    grayOverflowed = false;
    phase = Phase::Marking;
    if (global.embedderGc != nullptr)
        global.embedderGc(global.mainThread, nullptr);
    markRoots();
}

void Collector::finishMajor() {
    finishMarking();
    learnFromSamples(global);
    forgetDeadCode();
    global.shapes.prune(markBit);
    global.heap.startSweep(global, true);
    phase = Phase::Sweeping;
    ++majorCollections;
    if (isStressed) {
        finishSweep();
        checkHeap(global);
    }
}

void Collector::finishSweep() {
    global.heap.sweepSome(global, SIZE_MAX);
    if (phase != Phase::Sweeping)
        return;
    phase = Phase::Idle;
    liveBytes = oldBytes = global.heap.usedBytes;
    global.heap.trim(global, liveBytes + kMinNursery + kMinMajorGrowth);
}

void Collector::forgetDeadCode() {
    clearSharedCaches(global);
    const auto forgetIfDead = [&](auto*& object) {
        if (object != nullptr && !isMarked(object))
            object = nullptr;
    };
    for (Global::OperatorSite& site : global.operatorSites) {
        forgetIfDead(site.metatableLayout);
        forgetIfDead(site.handler);
    }
    for (Proto** link = &global.loaded; Proto* proto = *link;) {
        if (!isMarked(proto)) {
            *link = proto->nextLoaded;
            continue;
        }
        forgetIfDead(proto->firstClosure);
        for (FieldSite& site : proto->fieldSites) {
            // A store's next shape may die while its first lives, so simply start again.
            site.shape = nullptr;
            for (Shape*& shape : site.shapes)
                forgetIfDead(shape);
        }
        for (CallSite& site : proto->callSites)
            if (site.target != &global.hostProto)
                forgetIfDead(site.target);
        link = &proto->nextLoaded;
    }
}

void Collector::destroy() {
    gray.destroy(global);
    weakTables.destroy(global);
    hugeTables.destroy(global);
}

void finalize(Global& global, Object* object) {
    switch (object->kind) {
    case Kind::String:
        if (auto* string = static_cast<String*>(object); string->isShort())
            global.strings.remove(string);
        break;
    case Kind::Userdata: {
        auto* userdata = static_cast<Userdata*>(object);
        if (userdata->tag() == Userdata::kOwnDestructorTag) {
            void (*destructor)(void*) = nullptr;
            std::memcpy(&destructor, userdata->data() + userdata->size, sizeof destructor);
            if (destructor != nullptr)
                destructor(userdata->data());
        } else if (userdata->tag() < LUA_UTAG_LIMIT) {
            if (const lua_Destructor destructor = global.userdataDestructors[userdata->tag()])
                destructor(global.mainThread, userdata->data());
        }
        break;
    }
    case Kind::Thread: destroyThread(global, static_cast<lua_State*>(object)); break;
    case Kind::Proto: destroyProto(global, static_cast<Proto*>(object)); break;
    default: break;
    }
}

} // namespace kalua::vm
