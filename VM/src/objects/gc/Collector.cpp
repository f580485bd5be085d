// When to collect, and how much at a time.
#include "objects/gc/Collector.h"

#include "objects/State.h"

#include <algorithm>
#include <cstring>

namespace kalua::vm {

namespace {

constexpr size_t kKilobyte = 1024;
constexpr size_t kFirstNursery = 128 * kKilobyte;
constexpr size_t kFirstNurseryShare = 32;
constexpr size_t kMinNursery = 1024 * kKilobyte;
constexpr size_t kMaxNursery = 8192 * kKilobyte;
/// The nursery grows with the heap, at this share of it.
constexpr size_t kNurseryShare = 4;
/// It also grows, up to this, while marking comes to more than the first share of it, and shrinks
/// again below the second.
constexpr size_t kMaxSurvivalNursery = 4096 * kKilobyte;
constexpr size_t kHighSurvivalShare = 8;
constexpr size_t kLowSurvivalShare = 32;
constexpr size_t kMarkingPerEarnedByte = 64;
constexpr size_t kMinMajorGrowth = 1024 * kKilobyte;
/// Old garbage must go even while the heap does not grow: after the program has allocated this many
/// times its size.
constexpr size_t kTurnovers = 64;
/// Programs make garbage until a weak entry goes, and allow for about as much as upstream needs. So
/// while there are such entries the whole heap is collected as promptly, on a credit that
/// allocation pays off at this share.
constexpr size_t kMaxPromptDebt = 65536 * kKilobyte;
constexpr size_t kPromptShare = 8;
constexpr size_t kMinPromptInterval = 256 * kKilobyte;
/// A heap this small takes no longer to mark than a nursery does.
constexpr size_t kSmallHeap = 2048 * kKilobyte;
constexpr size_t kBytesPerSweptBlock = 4 * kKilobyte;
constexpr size_t kBlocksPerCount = 16;
/// Boxes take memory that upstream does not need, and are cheap to mark. So they earn only this
/// share of the usual growth.
constexpr size_t kBoxGrowthShare = 4;
constexpr size_t kStressedMajorEvery = 8;
/// Verifying takes time in proportion to the heap, so the steps get rarer as it grows.
constexpr size_t kStressedShare = 64;

/// A running thread writes its stack without a barrier.
void touchRunningThreads(Global& global) {
    touch(global.mainThread, global.mainThread);
    for (lua_State* thread = global.running; thread != nullptr; thread = thread->outer)
        touch(thread, thread);
}

/// Each major collection scans these, so a deep stack must make the prompt ones rarer.
size_t runningStackBytes(const Global& global) {
    size_t slots = 0;
    for (const lua_State* thread = global.running; thread != nullptr; thread = thread->outer)
        slots += thread->base - thread->stack;
    return slots * sizeof(Value);
}

size_t discountOf(size_t boxBytes) {
    return boxBytes - boxBytes / kBoxGrowthShare;
}

void announceStep(Global& global, int stage) {
    if (auto* interrupt = global.callbacks.interrupt)
        interrupt(global.running != nullptr ? global.running : global.mainThread, stage);
}

/// One pause of the program, as observers see it.
class Collecting : Doing {
public:
    enum class Kind : uint8_t { Minor, Major };

    Collecting(Observation& observation, Kind kind)
        : Doing(observation, Activity::Collector), observation_(observation), kind_(kind) {
        observation_.tell(&Observer::startsCollecting);
    }
    Collecting(const Collecting&) = delete;
    Collecting& operator=(const Collecting&) = delete;
    ~Collecting() { observation_.tell(&Observer::collected, kind_ == Kind::Major); }

private:
    const Observation& observation_;
    Kind kind_;
};

void checkHeap(Global& global) {
    const char* fault = verifyHeap(global);
    ensure(fault == nullptr, fault);
}

/// A page costs more to touch for the first time than several collections of it, so a short
/// program makes do with few, unless its objects last.
size_t leastNursery(const Heap& heap, size_t oldBytes) {
    return std::clamp<size_t>(std::max<size_t>(heap.allocatedBytes / kFirstNurseryShare, oldBytes),
                              kFirstNursery, kMinNursery);
}

} // namespace

void Collector::schedule() {
    Heap& heap = global_.heap;
    if (isStressed)
        nurseryBytes_ = heap.usedBytes / kStressedShare;
    else if (phase_ == Phase::Idle)
        nurseryBytes_ =
            std::clamp((oldBytes_ - std::min(oldBytes_, discountOf(boxBytes_))) / kNurseryShare,
                       std::max(leastNursery(heap, oldBytes_), survivalBytes_), kMaxNursery);
    else
        nurseryBytes_ = static_cast<size_t>(std::max(stepKilobytes, 1)) * kKilobyte;
    if (isPrompt())
        nurseryBytes_ = std::min(nurseryBytes_, promptInterval());
    const auto whole = static_cast<ptrdiff_t>(nurseryBytes_);
    const auto owed = static_cast<ptrdiff_t>(heap.allocatedBytes - paidBytes_);
    heap.allowance = isStopped ? PTRDIFF_MAX : whole - owed;
    heap.elidedAllowance = isStopped ? PTRDIFF_MAX : std::min(heap.elidedAllowance, whole);
    heap.collectionDue = !isStopped && (heap.allowance < 0 || heap.isStarved()) ? 1 : 0;
}

void Collector::scheduleAfresh() {
    Heap& heap = global_.heap;
    paidBytes_ = boxesReclaimedAt_ = heap.allocatedBytes;
    heap.elidedAllowance = PTRDIFF_MAX;
    schedule();
    heap.collectionDue = 0;
}

void Collector::step() {
    if (!mayRun()) {
        schedule();
        return;
    }
    // Hosts time the collector by these: 0 before a step, and more after it.
    announceStep(global_, 0);
    collectSome();
    announceStep(global_, 1);
}

bool Collector::isPrompt() const {
    return hasWeakEntries_ && promptDebt_ < kMaxPromptDebt && !isStressed;
}

size_t Collector::promptInterval() const {
    return std::max(
        {std::max(liveBytes_, oldBytes_) / 2, kMinPromptInterval, runningStackBytes(global_)});
}

size_t Collector::growth() const {
    const size_t counted = liveBytes_ - std::min(liveBytes_, discountOf(boxBytes_));
    return std::max(counted / 100 * static_cast<size_t>(std::max(goalPercent - 100, 0)),
                    kMinMajorGrowth);
}

bool Collector::isMajorDue() const {
    if (isStressed)
        return (minorCollections + majorCollections) % kStressedMajorEvery == 0;
    const size_t usual = std::max(kMinNursery, oldBytes_ / kNurseryShare);
    const size_t lent = std::min(survivalBytes_ - std::min(survivalBytes_, usual), growth() / 2);
    return oldBytes_ + lent > liveBytes_ + growth() ||
           agedBytes_ > kTurnovers * std::max(liveBytes_, kMinNursery);
}

void Collector::collectSome() {
    const Doing collecting(global_.observation, Activity::Collector);
    Heap& heap = global_.heap;
    if (heap.isStarved())
        return collectAll();
    const size_t allocated = nurseryBytes_ - static_cast<size_t>(heap.allowance);
    const size_t paced = std::max(allocated, nurseryBytes_ - heap.elidedAllowance);
    agedBytes_ += paced;
    promptDebt_ -= std::min(promptDebt_, paced / kPromptShare);
    const bool isPromptDue = isPrompt() && agedBytes_ >= promptInterval();
    if (phase_ != Phase::Idle) {
        stepMajor(paced);
        return;
    }

    isCollecting_ = true;
    finishSweep();
    isCollecting_ = false;
    oldBytes_ = heap.usedBytes - std::min(allocated, heap.usedBytes) + promotedBytes_;
    if (isPromptDue) {
        promptDebt_ += oldBytes_;
        if (oldBytes_ <= kSmallHeap)
            return collectAll();
    }
    if (isPromptDue || isMajorDue()) {
        // Not in proportion to the nursery, or this step would be the longest of all.
        stepMajor(std::min(paced, static_cast<size_t>(stepKilobytes) * kKilobyte));
        return;
    }
    collectYoung();
    scheduleAfresh();
}

void Collector::startSweep(bool everything) {
    epoch ^= String::kEpoch;
    promotedBytes_ = 0;
    global_.strings.forgetTwins();
    global_.heap.startSweep(global_, everything);
}

// Objects that live for a while are marked less often in a larger nursery. It costs memory, so it
// is earned by the marking done so far, and the old objects may grow by that much less.
void Collector::adaptNursery(size_t work) {
    enlargedCollections += nurseryBytes_ == survivalBytes_ && survivalBytes_ > kMinNursery ? 1 : 0;
    const size_t earned =
        sizesNursery ? std::min(kMaxSurvivalNursery, markingWork_ / kMarkingPerEarnedByte) : 0;
    if (work > nurseryBytes_ / kHighSurvivalShare)
        survivalBytes_ = std::min(2 * nurseryBytes_, earned);
    else if (work < nurseryBytes_ / kLowSurvivalShare)
        survivalBytes_ -= survivalBytes_ / 8;
}

void Collector::collectYoung() {
    const Collecting pause(global_.observation, Collecting::Kind::Minor);
    isCollecting_ = true;
    const size_t before = markingWork_;
    finishMarking();
    adaptNursery(markingWork_ - before);
    learnFromSamples(global_);
    startSweep(false);
    global_.heap.sweepSome(global_, SIZE_MAX, Heap::Cells::WithDestructors);
    ++minorCollections;
    if (isStressed) {
        finishSweep();
        checkHeap(global_);
    }
    touchRunningThreads(global_);
    isCollecting_ = false;
}

bool Collector::stepMajor(size_t bytes) {
    if (isCollecting_)
        return false;
    const Collecting pause(global_.observation, Collecting::Kind::Major);
    isCollecting_ = true;
    // Unlike a heap without generations, this one gains no garbage to skip while it marks, so it
    // marks at twice the stated pace to finish before much has piled up.
    const size_t work = std::max<size_t>(bytes / 50 * static_cast<size_t>(stepPercent), 1);
    if (phase_ == Phase::Idle)
        startMajor();
    if (phase_ == Phase::Marking) {
        if (drain(work))
            finishMajor();
    } else if (!global_.heap.sweepSome(global_, 1 + work / kBytesPerSweptBlock)) {
        finishSweep();
    }
    touchRunningThreads(global_);
    isCollecting_ = false;
    scheduleAfresh();
    return phase_ == Phase::Idle;
}

bool Collector::stepForHost(size_t bytes) {
    const bool wasUnderWay = phase_ != Phase::Idle;
    const uint64_t paid = std::min<uint64_t>(paidBytes_ + bytes, global_.heap.allocatedBytes);
    const bool isFinished = stepMajor(bytes);
    if (wasUnderWay && !isFinished) {
        paidBytes_ = paid;
        schedule();
    }
    return isFinished;
}

void Collector::collectAll() {
    if (isCollecting_)
        return;
    const Collecting pause(global_.observation, Collecting::Kind::Major);
    isCollecting_ = true;
    // A cycle under way has marked objects that may have died since.
    if (phase_ == Phase::Marking)
        finishMajor();
    startMajor();
    finishMajor();
    finishSweep();
    global_.heap.noteFullCollection(global_);
    touchRunningThreads(global_);
    isCollecting_ = false;
    scheduleAfresh();
}

size_t Collector::sweptBytes() {
    // A destructor may ask in the middle of a sweep, or while the state closes.
    if (mayRun())
        global_.heap.sweepSome(global_, kBlocksPerCount, Heap::Cells::WithoutDestructors);
    return global_.heap.objectBytes();
}

void Collector::startMajor() {
    // Garbage that is still unswept would look marked after the next swap of the bits.
    finishSweep();
    dropUpperCaches(global_);
    markBit ^= flag::kMarks;
    gray_.clear();
    grayOverflowed_ = false;
    hasWeakEntries_ = false;
    phase_ = Phase::Marking;
    ++cycle;
    if (embedderGc != nullptr)
        embedderGc(global_.mainThread, nullptr);
    markRoots();
}

void Collector::finishMajor() {
    finishMarking();
    learnFromSamples(global_);
    if (global_.jit != nullptr) {
        global_.jit->collectCode();
        markCodeConstants();
    }
    forgetDeadFunctions();
    forgetDeadFeedback(global_);
    global_.shapes.prune(markBit);
    if (global_.jit != nullptr)
        global_.jit->entombDeadReferences();
    phase_ = Phase::Sweeping;
    startSweep(true);
    ++majorCollections;
    agedBytes_ = 0;
    if (isStressed)
        finishSweep();
    if (isStressed || verifies)
        checkHeap(global_);
}

void Collector::finishSweep() {
    global_.heap.sweepSome(global_, SIZE_MAX);
    if (phase_ != Phase::Sweeping)
        return;
    phase_ = Phase::Idle;
    global_.strings.shrink(global_);
    liveBytes_ = oldBytes_ = global_.heap.usedBytes;
    boxBytes_ = global_.heap.smallestSurvivors * (kCellAlignment + sizeof(Value));
    global_.heap.trim(global_, liveBytes_ + kMinNursery + kMinMajorGrowth);
    global_.heap.keepReserve(global_);
}

void Collector::forgetDeadFunctions() {
    for (Proto** link = &global_.loaded; Proto* proto = *link;) {
        if (!isMarked(proto)) {
            global_.observation.tell(&Observer::died, proto);
            *link = proto->nextLoaded;
            continue;
        }
        forgetIfDead(proto->firstClosure);
        link = &proto->nextLoaded;
    }
}

void Collector::destroy() {
    gray_.destroy(global_);
    weakTables_.destroy(global_);
    hugeTables_.destroy(global_);
}

void finalize(Global& global, Object* object) {
    switch (object->kind) {
    case Kind::String:
        if (auto* string = static_cast<String*>(object); string->isInterned())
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
            if (const lua_Destructor destructor = global.hostTypes.destructors[userdata->tag()])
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
