// GDB's JIT interface: a list of objects in memory, and a function in which GDB has a breakpoint.
//
// Both names are GDB's, and weak, so a host that has another JIT ends up with one list for the two.
// The interface has no lock, and so the two must not change it at the same moment.
#include "system/CodeLock.h"
#include "system/Tools.h"

#include <atomic>

namespace kalua::backend::system {

struct GdbEntry {
    GdbEntry* next;
    GdbEntry* previous;
    const uint8_t* object;
    uint64_t size;
};

enum class GdbAction : uint32_t { None, Add, Remove };

struct GdbList {
    uint32_t version;
    GdbAction action;
    GdbEntry* subject;
    GdbEntry* first;
};

extern "C" {

[[gnu::weak, gnu::visibility("default")]] constinit GdbList __jit_debug_descriptor{
    1, GdbAction::None, nullptr, nullptr};

[[gnu::weak, gnu::visibility("default"), gnu::noinline]] void __jit_debug_register_code() {
    // A linker that folds equal functions would put the breakpoint in every empty one.
    asm volatile("" : : "r"(&__jit_debug_descriptor) : "memory");
}
}

namespace {

/// GDB may attach at any instruction, or read a core, and then follows `next` from `first`.
class Listing {
public:
    explicit Listing(std::vector<uint8_t> object) : object_(std::move(object)) {
        const std::scoped_lock lock(codeMutex());
        entry_ = {list().first, nullptr, object_.data(), object_.size()};
        if (entry_.next != nullptr)
            entry_.next->previous = &entry_;
        std::atomic_signal_fence(std::memory_order_seq_cst);
        list().first = &entry_;
        signal(GdbAction::Add);
    }
    Listing(const Listing&) = delete;
    Listing& operator=(const Listing&) = delete;

    ~Listing() {
        const std::scoped_lock lock(codeMutex());
        (entry_.previous != nullptr ? entry_.previous->next : list().first) = entry_.next;
        if (entry_.next != nullptr)
            entry_.next->previous = entry_.previous;
        signal(GdbAction::Remove);
    }

private:
    static GdbList& list() { return __jit_debug_descriptor; }

    void signal(GdbAction action) {
        list().subject = &entry_;
        list().action = action;
        __jit_debug_register_code();
        list().action = GdbAction::None;
        list().subject = nullptr;
    }

    const std::vector<uint8_t> object_;
    GdbEntry entry_{};
};

} // namespace

void requireGdbInterface() {}

std::shared_ptr<const void> showToGdb(std::vector<uint8_t>&& object) {
    return std::make_shared<Listing>(std::move(object));
}

} // namespace kalua::backend::system
