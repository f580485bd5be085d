// The installed code of a state: finding it, whether it is still valid, and how long it lives.
//
// Code names closures, tables and functions weakly, or a listener that it once inlined would never
// die. A major collection discards the code whose objects have died, and frees discarded or
// replaced code that no frame is in. A frame that is in it runs on: its next assumption fails, and
// so does any guard that compares with a dead object, whose cell is kept empty so that nothing else
// gets the address.
#pragma once

#include "code/FunctionData.h"

#include <functional>
#include <map>
#include <unordered_map>

namespace kalua::jit {

class CodeCache {
public:
    /// All that a walk of the stack asks about a return address.
    struct Stop {
        const void* address = nullptr;
        NativeCode* code = nullptr;
        backend::Safepoint safepoint;
        vm::NativePosition position{};
    };

    /// `onDiscard` hears of each version once, when no call may enter it any more.
    CodeCache(vm::Global& global, std::function<void(const NativeCode&)> onDiscard)
        : global_(global), onDiscard_(std::move(onDiscard)) {}

    /// Looks after the references of code that is still being compiled, until `forget`. It is
    /// discarded, and so forgotten, for whatever would discard installed code but its assumptions.
    void expect(NativeCode& code);
    void forget(const NativeCode& code) { std::erase(expected_, &code); }
    /// Takes installed code. It is discarded at once if its assumptions have ceased to hold.
    NativeCode& add(std::unique_ptr<NativeCode> version);
    /// The code that a return address is in.
    [[nodiscard]] NativeCode& at(const void* address) const;
    /// The code that has this byte, or null. It changes nothing, so a signal handler may ask.
    [[nodiscard]] const NativeCode* find(const void* address) const;
    /// It lasts until the next is asked for.
    [[nodiscard]] const Stop& stopAt(const void* address) const {
        const auto bits = reinterpret_cast<uintptr_t>(address);
        Stop& stop = stops_[(bits ^ bits >> 6) % stops_.size()];
        if (stop.address != address) [[unlikely]]
            return decodeStop(address, stop);
        return stop;
    }

    void discard(NativeCode& code);
    void discardIf(const std::function<bool(const NativeCode&)>& isUnfit);
    /// Makes all code that has assumptions exit before it next relies on one.
    void invalidate();
    /// The same, if any assumption rests on this table.
    void invalidateWatching(vm::Table* table);
    /// Makes invalidated code valid again if its assumptions all hold, and otherwise discards it.
    void revalidate(NativeCode& code);
    /// Spares the code at `address` an exit, if it has just invalidated all code itself.
    void revalidateEarly(const void* address);

    // Lifetimes.cpp: for the collector; see vm::JitHooks.
    void visitRoots(const void* address, const vm::Value* base, const void* registers,
                    vm::Visitor& visit) const;
    void keep(const void* address) const;
    void visitConstants(vm::Visitor& visit) const;
    void collect();
    void entombDeadReferences();
    void release(vm::Proto* proto);

private:
    void adoptReferences(NativeCode& code);
    void uninstall(const NativeCode& code);
    const Stop& decodeStop(const void* address, Stop& stop) const;

    vm::Global& global_;
    std::function<void(const NativeCode&)> onDiscard_;
    /// By the start of their code.
    std::map<const uint8_t*, NativeCode*> installed_;
    std::vector<NativeCode*> expected_;
    mutable NativeCode* lastFound_ = nullptr;
    /// The valid code that has assumptions.
    std::vector<NativeCode*> relying_;
    /// The tables that assumptions have rested on, with how often each has ceased to be watched.
    std::unordered_map<const vm::Table*, uint32_t> watched_;
    /// Deep stacks repeat a few addresses, and decoding one takes several searches.
    mutable std::array<Stop, 64> stops_{};
    /// The metamethods in use when code was last checked against them.
    uint16_t metamethodsSeen_ = 0;
};

} // namespace kalua::jit
