#include "engine/Boundary.h"

#include "execution/Errors.h"
#include "execution/Switching.h"

#include <memory>
#include <utility>

namespace kalua::jit {

using vm::Transfer;
using vm::Value;

template <typename Stub>
[[gnu::always_inline]] inline Transfer Boundary::runNative(lua_State* L, Stub stub) {
    L->pc = nullptr;
    lua_State* const outer = std::exchange(entered_, global_.running);
    uint64_t result = 0;
    try {
        result = stub();
    } catch (...) {
        abandon(L, outer);
        throw;
    }
    const bool endsSwitched = hasSwitched();
    entered_ = outer;
    if (endsSwitched) [[unlikely]]
        return afterSwitch(L, result);
    return afterNative(L, result);
}

Transfer Boundary::enter(lua_State* L) {
    vm::Closure* closure = vm::closureAt(L->base);
    return runNative(L, [&] {
        return shared_.enterStub(L, &global_, L->base, closure->proto->entry,
                                 reinterpret_cast<uintptr_t>(closure), L->count);
    });
}

Transfer Boundary::enterLoop(lua_State* L, const void* entry) {
    vm::Closure* closure = vm::closureAt(L->base);
    vm::growStack(L, L->base - L->stack + closure->proto->frameExtent);
    Value* origin = originOf(L->base, closure->proto);
    if (vm::Link::of(origin).caller() != vm::Link::Caller::Native)
        origin[vm::kReturnSlot].bits = reinterpret_cast<uintptr_t>(global_.jit->returnPoint);
    return runNative(L, [&] {
        return shared_.enterStub(L, &global_, L->base, entry, reinterpret_cast<uintptr_t>(closure),
                                 origin[vm::kReturnSlot].bits);
    });
}

Transfer Boundary::resume(lua_State* L) {
    const auto* address = reinterpret_cast<const void*>(L->base[vm::kReturnSlot].bits);
    return runNative(L, [&] {
        return shared_.resumeStub(L, &global_, L->base, address,
                                  L->count > 0 ? L->results->bits : Value::kNil);
    });
}

// To go by way of the driver would cost several mispredicted returns.
bool Boundary::interpret(lua_State* L, int arguments) {
    // A loop of the callee may go on in native code, and call again from there.
    constexpr int kMostInterpreters = 8;
    L->count = arguments;
    Transfer next = Transfer::Enter;
    const ptrdiff_t start = L->base - L->stack;
    vm::ensure(vm::closureAt(L->base)->proto->tier == vm::Tier::Interpreted,
               "a function's entry is not that of its tier");
    if (interpreters_ < kMostInterpreters) {
        const std::unique_ptr<int, decltype([](int* count) { --*count; })> counted(
            &++interpreters_);
        next = vm::interpret(L, Transfer::Enter);
    }
    const bool hasReturned = next == Transfer::Return && L->base - L->stack == start;
    if (!hasReturned)
        leave(L, next);
    return hasReturned;
}

[[gnu::noinline]] void Boundary::rethrowForeign(lua_State* L) {
    vm::settleTopFrame(L); // there may be no driver on its way
    std::rethrow_exception(std::exchange(foreignException_, nullptr));
}

[[gnu::always_inline]] inline Transfer Boundary::afterNative(lua_State* L, uint64_t result) {
    if (departure_) {
        L->returnAddress = departedFrom_;
        const Transfer next = *departure_;
        departure_ = std::optional<Transfer>();
        if (foreignException_) [[unlikely]]
            rethrowForeign(L);
        return next;
    }
    if (L->count == 1) {
        L->helperSlots[0] = result;
        L->results = reinterpret_cast<Value*>(L->helperSlots.data());
    }
    return Transfer::Return;
}

void Boundary::abandon(lua_State* L, lua_State* outer) {
    const bool endsSwitched = hasSwitched();
    entered_ = outer;
    if (endsSwitched)
        vm::abandonSwitched(L);
}

Transfer Boundary::afterSwitch(lua_State* L, uint64_t result) {
    try {
        return vm::finishSwitched(L, afterNative(global_.running, result));
    } catch (...) {
        vm::abandonSwitched(L);
        throw;
    }
}

void Boundary::leaveWithException(lua_State* L, const std::exception* error) {
    if (error != nullptr)
        L->count = vm::captureError(L, *error);
    else
        foreignException_ = std::current_exception();
    leave(L, Transfer::Raise);
}

void Boundary::linkToCaller(Value* origin) const {
    if (origin[vm::kReturnSlot].bits != reinterpret_cast<uintptr_t>(global_.jit->returnPoint))
        origin[vm::kLinkSlot].bits = vm::Link::to(vm::Link::Caller::Native).bits;
}

} // namespace kalua::jit
