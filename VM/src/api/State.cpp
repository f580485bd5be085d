#include "api/State.h"

#include "execution/Layout.h"
#include "objects/gc/HostMemory.h"

#include <chrono>
#include <new>

namespace kalua::vm {

lua_State* newState(lua_Alloc allocator, void* allocatorData) {
    keepLinked(kalua_vm_layout);
    void* memory = newHostBlock(allocator, allocatorData, sizeof(WholeGlobal));
    if (memory == nullptr)
        return nullptr;
    auto* global = new (memory) WholeGlobal;
    global->allocator = allocator;
    global->allocatorData = allocatorData;
    const auto now = std::chrono::steady_clock::now().time_since_epoch().count();
    global->hashSeed = foldedProduct(reinterpret_cast<uintptr_t>(global) ^ now, kGoldenRatio);
    global->builtins.fill(Value::absent());
    global->hostProto.tier = Tier::Host;
    global->collector.schedule();

    try {
        lua_State* L = newMainThread(*global);
        global->names.create(L);
        global->shapes.create(L);
        L->environment = newTable(L);
        global->api.registry = Value::of(newTable(L));
    } catch (const LuaError&) {
        closeState(global);
        return nullptr;
    }
    global->collector.isStopped = false;
    global->collector.schedule();
    return global->mainThread;
}

void closeState(Global* global) {
    global->observation.tell(&Observer::closes);
    global->observation.observers = nullptr;
    keepOrder();
    global->collector.isStopped = true;
    LuaError::detachAll(*global);
    global->strings.destroy(*global);
    Value* stack = global->mainThread != nullptr ? global->mainThread->stack : nullptr;
    const size_t slots = stack != nullptr ? global->mainThread->stackEnd - stack : 0;
    global->heap.destroy(*global);
    freeRaw(*global, stack, stackBytes(slots));
    global->shapes.destroy(*global);
    global->collector.destroy();
    delete global->jit;
    const lua_Alloc allocator = global->allocator;
    void* allocatorData = global->allocatorData;
    static_cast<WholeGlobal*>(global)->~WholeGlobal();
    allocator(allocatorData, global, sizeof(WholeGlobal), 0);
}

void dropUpperCaches(Global& global) {
    librariesOf(global).patterns = nullptr;
}

void visitUpperRoots(Global& global, Visitor& visit) {
    visit(apiOf(global).registry);
    for (const DeclaredType& type : apiOf(global).declarations.types) {
        if (type.key != nullptr) {
            visit(type.metatable);
            visit(type.members);
        }
    }
    if (Table* patterns = librariesOf(global).patterns)
        visit(patterns);
    visit(errorsOf(global).current);
    for (const LuaError* error = errorsOf(global).inFlight; error != nullptr;
         error = error->nextInFlight())
        visit(error->value);
}

} // namespace kalua::vm
