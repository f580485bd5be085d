// Making and destroying states, threads and the plain objects.
#include "runtime/State.h"

#include "instrument/Instrumentation.h"
#include "runtime/Calls.h"
#include "runtime/Errors.h"
#include "runtime/Hashing.h"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <new>
#include <utility>

namespace kalua::vm {

namespace {

constexpr size_t kFirstStackSlots = 40;
/// A pooled coroutine keeps this much of its stack when it is reset.
constexpr size_t kKeptStackSlots = 8 * kFirstStackSlots;

size_t stackBytes(size_t slots) {
    return (slots + kStackSlack) * sizeof(Value);
}

void emptyStack(lua_State* L) {
    L->base = L->top = bottomBase(L);
    L->pc = nullptr;
    L->returnAddress = nullptr;
    L->savedRegisters = nullptr;
    L->hiddenSlots = 0;
    L->pausedError = LUA_OK;
    L->callsLeft = LUAI_MAXCALLS - 1; // the bottom frame counts
    L->hostCalls = L->yieldableCalls = 0;
    L->status = LUA_OK;
    L->hasExtraCalls = false;
    L->inlined = {};
    L->waitingArguments = -1;
}

void giveStack(lua_State* thread, void* memory) {
    thread->stack = static_cast<Value*>(memory);
    thread->stackEnd = thread->stack + kFirstStackSlots;
    std::fill_n(thread->stack, kFrameHeader, Value::nil());
    emptyStack(thread);
}

lua_State* allocateThread(lua_State* L) {
    auto* thread = allocate<lua_State>(L, Kind::Thread);
    const Object header = *thread;
    *thread = {};
    static_cast<Object&>(*thread) = header;
    thread->global = L->global;
    thread->environment = L->environment;
    thread->activeCategory = L->activeCategory;
    thread->singleStep = L->singleStep;
    return thread;
}

void createNames(lua_State* L) {
    Global& global = *L->global;
    global.outOfMemory = newString(L, "not enough memory");
    global.errorInHandler = newString(L, "error in error handling");
    global.emptyString = newString(L, "");
    for (size_t code = 0; code < global.characters.size(); ++code) {
        const auto character = static_cast<char>(code);
        global.characters[code] = newString(L, {&character, 1});
    }
    for (size_t index = 0; index < kMetamethodNames.size(); ++index) {
        global.metamethodNames[index] = newString(L, kMetamethodNames[index]);
        global.metamethodNames[index]->metamethodBit = bitOf(static_cast<Metamethod>(index));
    }
    constexpr std::array<std::pair<int, std::string_view>, 12> typeNames{{
        {LUA_TNIL, "nil"},
        {LUA_TBOOLEAN, "boolean"},
        {LUA_TLIGHTUSERDATA, "userdata"},
        {LUA_TNUMBER, "number"},
        {LUA_TINTEGER, "integer"},
        {LUA_TVECTOR, "vector"},
        {LUA_TSTRING, "string"},
        {LUA_TTABLE, "table"},
        {LUA_TFUNCTION, "function"},
        {LUA_TUSERDATA, "userdata"},
        {LUA_TTHREAD, "thread"},
        {LUA_TBUFFER, "buffer"},
    }};
    for (const auto& [type, name] : typeNames)
        global.typeNames[type] = newString(L, name);
    std::ranges::transform(std::array<int, 11>{LUA_TINTEGER, LUA_TVECTOR, LUA_TNONE, LUA_TSTRING,
                                               LUA_TFUNCTION, LUA_TTABLE, LUA_TNONE, LUA_TBOOLEAN,
                                               LUA_TBOOLEAN, LUA_TNIL, LUA_TNUMBER},
                           global.typeNamesByTag.begin(), [&](int type) {
                               return type != LUA_TNONE ? Value::of(global.typeNames[type])
                                                        : Value::absent();
                           });
}

} // namespace

lua_State* newState(lua_Alloc allocator, void* allocatorData) {
    void* memory = allocator(allocatorData, nullptr, 0, sizeof(Global));
    if (memory == nullptr)
        return nullptr;
    auto* global = new (memory) Global;
    global->allocator = allocator;
    global->allocatorData = allocatorData;
    const auto now = std::chrono::steady_clock::now().time_since_epoch().count();
    global->hashSeed = foldedProduct(reinterpret_cast<uintptr_t>(global) ^ now, kGoldenRatio);
    global->builtins.fill(Value::absent());
    global->hostProto.tier = Tier::Host;
    global->collector.schedule();

    // Allocating takes a thread, and the main thread is itself allocated.
    lua_State founder{};
    founder.global = global;
    try {
        lua_State* L = global->mainThread = allocateThread(&founder);
        giveStack(L, allocateRaw(L, stackBytes(kFirstStackSlots)));
        createNames(L);
        global->shapes.create(L);
        L->environment = newTable(L);
        global->registry = Value::of(newTable(L));
    } catch (const LuaError&) {
        closeState(global);
        return nullptr;
    }
    global->collector.isStopped = false;
    global->collector.schedule();
    return global->mainThread;
}

void closeState(Global* global) {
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
    global->~Global();
    allocator(allocatorData, global, sizeof(Global), 0);
}

lua_State* newThread(lua_State* L) {
    lua_State* thread = allocateThread(L);
    giveStack(thread, allocateRaw(L, stackBytes(kFirstStackSlots)));
    return thread;
}

void resetThread(lua_State* L) {
    const auto slots = static_cast<size_t>(L->stackEnd - L->stack);
    void* smaller = slots > kKeptStackSlots
                        ? tryAllocateRaw(*L->global, stackBytes(kFirstStackSlots))
                        : nullptr;
    if (smaller == nullptr)
        return emptyStack(L);
    freeRaw(*L->global, L->stack, stackBytes(slots));
    giveStack(L, smaller);
}

void destroyThread(Global& global, lua_State* thread) {
    if (thread->stack == nullptr)
        return;
    if (global.callbacks.userthread != nullptr)
        global.callbacks.userthread(nullptr, thread);
    freeRaw(global, thread->stack, stackBytes(thread->stackEnd - thread->stack));
}

void growStack(lua_State* L, size_t slots) {
    const size_t oldSlots = L->stackEnd - L->stack;
    if (slots <= oldSlots)
        return;
    if (slots > kMaxStackSlots)
        raiseError(L, "stack overflow");
    slots = std::min(std::max(slots, oldSlots * 2), kMaxStackSlots);
    auto* stack = static_cast<Value*>(allocateRaw(L, stackBytes(slots)));
    std::memcpy(stack, L->stack, stackBytes(oldSlots));
    L->base = stack + (L->base - L->stack);
    L->top = stack + (L->top - L->stack);
    freeRaw(*L->global, std::exchange(L->stack, stack), stackBytes(oldSlots));
    L->stackEnd = stack + slots;
}

Value newLightUserdata(lua_State* L, void* pointer, int tag) {
    if (tag == 0 && reinterpret_cast<uintptr_t>(pointer) < Value::kLightLimit)
        return Value::tagged(Tag::Immediate, pointer);
    auto* box = allocate<LightBox>(L, Kind::Light);
    box->tag = tag;
    box->pointer = pointer;
    return Value::of(box);
}

Buffer* newBuffer(lua_State* L, size_t size) {
    if (size > Buffer::kMaxSize)
        raiseError(L, "memory allocation error: block too big");
    auto* buffer = allocate<Buffer>(L, Kind::Buffer, sizeof(Buffer) + size);
    buffer->size = static_cast<uint32_t>(size);
    std::memset(buffer->data(), 0, size);
    return buffer;
}

Userdata* newUserdata(lua_State* L, size_t size, uint8_t tag) {
    if (size > INT32_MAX - sizeof(Userdata) - sizeof(void*))
        raiseError(L, "memory allocation error: block too big");
    if (Instrumentation* counts = L->global->instrumentation.get())
        counts->countAtCaller(L, Instrumentation::Kind::Alloc, "userdata");
    const size_t destructor = tag == Userdata::kOwnDestructorTag ? sizeof(void*) : 0;
    const size_t bytes = sizeof(Userdata) + size + destructor;
    if (tag != Userdata::kProxyTag)
        L->global->heap.noteUserdata(bytes);
    auto* userdata = allocate<Userdata>(L, Kind::Userdata, bytes);
    userdata->small = tag;
    userdata->size = static_cast<uint32_t>(size);
    userdata->metatable = nullptr;
    std::memset(userdata->data() + size, 0, destructor);
    return userdata;
}

} // namespace kalua::vm
