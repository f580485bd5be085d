#include "objects/Function.h"

#include "objects/Constructors.h"

namespace kalua::vm {

namespace {

Closure* allocateClosure(lua_State* L, Proto* proto, Table* environment) {
    const size_t count = proto->captures.size();
    auto* closure = allocate<Closure>(L, Kind::Closure, sizeof(Closure) + count * sizeof(Value));
    closure->upvalueCount = static_cast<uint32_t>(count);
    closure->proto = proto;
    closure->environment = environment;
    return closure;
}

// If memory runs out on the way, it can be called again.
void forgetEnvironment(lua_State* L, Proto* proto) {
    if (proto->environment == nullptr)
        return;
    for (Proto* child : proto->children)
        forgetEnvironment(L, child);
    if (Closure* standIn = proto->standIn) {
        standIn->environment = newTable(L);
        touch(L, standIn);
    }
    proto->environment = nullptr;
    invalidateDependents(*L->global);
}

} // namespace

Closure* newClosure(lua_State* L, Proto* proto, Table* environment) {
    Closure* closure = allocateClosure(L, proto, environment);
    if (proto->closuresMade < 2 && ++proto->closuresMade == 1) {
        proto->firstClosure = closure;
        L->global->collector.mark(closure); // only a major collection checks weak references
    }
    return closure;
}

Closure* newHostClosure(lua_State* L, const Closure::Host& host, uint32_t upvalueCount,
                        Table* environment) {
    auto* closure = allocate<Closure>(
        L, Kind::Closure, sizeof(Closure) + sizeof(Closure::Host) + upvalueCount * sizeof(Value));
    closure->upvalueCount = upvalueCount;
    closure->proto = &L->global->hostProto;
    closure->environment = environment;
    closure->host() = host;
    return closure;
}

Closure* standInFor(lua_State* L, Proto* proto) {
    if (proto->standIn != nullptr)
        return proto->standIn;
    std::vector<Value> upvalues;
    for (const Capture capture : proto->captures)
        upvalues.push_back(capture.isCell ? Value::of(newCell(L, Value::nil())) : Value::nil());
    Closure* closure =
        allocateClosure(L, proto, proto->environment != nullptr ? proto->environment : newTable(L));
    std::ranges::copy(upvalues, closure->upvalues());
    proto->standIn = closure;
    touch(L, proto);
    return closure;
}

void setEnvironment(lua_State* L, Closure* closure, Table* environment) {
    if (closure->environment == environment)
        return;
    noteChange(*L->global);
    forgetEnvironment(L, closure->proto);
    closure->environment = environment;
    touch(L, closure);
}

void setCapture(lua_State* L, Closure* closure, Value* upvalue, Value value) {
    *upvalue = value;
    writeBarrier(L, closure, value);
    if (!closure->isHost())
        invalidateDependents(*L->global);
}

void registerBuiltin(lua_State* L, Closure* closure, Builtin builtin) {
    closure->small = static_cast<uint8_t>(builtin);
    L->global->builtins[closure->small] = Value::of(closure);
}

void keepInInterpreter(const Global& global, Proto* proto) {
    proto->needsInterpreter = true;
    proto->tier = Tier::Interpreted;
    if (global.jit != nullptr) {
        proto->entry = global.jit->interpreterEntry;
        global.jit->discardForBreakpoint();
    }
}

Closure* shareClosure(lua_State* L, Closure* made) {
    Proto* proto = made->proto;
    Closure* first = proto->shared;
    if (first == nullptr) {
        proto->shared = made;
        touch(L, proto);
        return made;
    }
    const auto isSame = [&](Value ours, Value theirs) {
        return ours == theirs || (ours == Value::of(made) && theirs == Value::of(first));
    };
    const bool isEqual = first->environment == made->environment &&
                         std::equal(made->upvalues(), made->upvalues() + made->upvalueCount,
                                    first->upvalues(), isSame);
    return isEqual ? first : made;
}

void destroyProto(Global& global, Proto* proto) {
    if (proto->jitData != nullptr)
        global.jit->release(proto);
    global.heap.categoryBytes[proto->category] -= proto->blockSize;
    if (proto->blockSize != 0)
        freeRaw(global, &proto->meter(), proto->blockSize);
}

} // namespace kalua::vm
