// `luaL_Strbuf`. Text that outgrows the inline buffer moves to a blank string on the stack, which
// no program can see until it is finished. If it is filled exactly, it becomes the result uncopied.
#include "api/Stack.h"
#include "execution/Operations.h"
#include "execution/Retrying.h"

#include <algorithm>

using namespace kalua::vm;
using namespace kalua::vm::api;

namespace {

std::string_view textOf(const luaL_Strbuf* builder) {
    const auto* storage = static_cast<const String*>(builder->storage);
    const char* start = storage != nullptr ? storage->bytes : builder->buffer;
    return {start, static_cast<size_t>(builder->p - start)};
}

/// `slot` is the negative stack index where the storage belongs.
void grow(luaL_Strbuf* builder, size_t more, int slot) {
    lua_State* L = builder->L;
    const std::string_view text = textOf(builder);
    if (more > SIZE_MAX - text.size())
        luaL_error(L, "buffer too large");
    const size_t capacity =
        std::max(text.size() + more, std::min(2 * text.size(), String::kMaxSize));

    char* bytes = nullptr;
    String* storage = newBlankString(L, capacity, bytes);
    if (builder->storage == nullptr) {
        push(L, Value::of(storage));
        lua_insert(L, slot);
    } else {
        assert(peek(L, slot).asObject() == builder->storage);
        storeAt(L, slot, Value::of(storage));
    }
    builder->storage = storage;
    builder->p = std::copy(text.begin(), text.end(), bytes);
    builder->end = bytes + capacity;
}

void makeRoom(luaL_Strbuf* builder, size_t size, int slot = -1) {
    if (size > static_cast<size_t>(builder->end - builder->p)) [[unlikely]]
        grow(builder, size, slot);
}

/// Growing never collects, so `text` may belong to a string that is on no stack.
void append(luaL_Strbuf* builder, std::string_view text, int slot = -1) {
    makeRoom(builder, text.size(), slot);
    builder->p = std::copy(text.begin(), text.end(), builder->p);
}

} // namespace

void luaL_buffinit(lua_State* L, luaL_Strbuf* builder) {
    KALUA_ENTER(luaL_buffinit, L, builder);
    builder->p = builder->buffer;
    builder->end = builder->buffer + LUA_BUFFERSIZE;
    builder->L = L;
    builder->storage = nullptr;
}

char* luaL_buffinitsize(lua_State* L, luaL_Strbuf* builder, size_t size) {
    KALUA_ENTER(luaL_buffinitsize, L, builder, size);
    luaL_buffinit(L, builder);
    return luaL_prepbuffsize(builder, size);
}

char* luaL_prepbuffsize(luaL_Strbuf* builder, size_t size) {
    KALUA_ENTER(luaL_prepbuffsize, builder, size);
    makeRoom(builder, size);
    return builder->p;
}

void luaL_addlstring(luaL_Strbuf* builder, const char* text, size_t size) {
    KALUA_ENTER(luaL_addlstring, builder, text, size);
    append(builder, {text, size});
}

void luaL_addvalue(luaL_Strbuf* builder) {
    KALUA_ENTER(luaL_addvalue, builder);
    const Value value = peek(builder->L, -1);
    NumberText room;
    if (value.isString())
        append(builder, value.asString()->view(), -2);
    else if (value.isNumber())
        append(builder, formatNumber(value.asNumber(), room), -2);
    pop(builder->L);
}

void luaL_addvalueany(luaL_Strbuf* builder, int index) {
    KALUA_ENTER(luaL_addvalueany, builder, index);
    const Value value = valueAt(builder->L, index);
    NumberText room;
    append(builder, value.isNumber() ? formatNumber(value.asNumber(), room)
                                     : toDisplayString(builder->L, value)->view());
}

void luaL_pushresult(luaL_Strbuf* builder) {
    KALUA_ENTER(luaL_pushresult, builder);
    lua_State* L = builder->L;
    auto* storage = static_cast<String*>(builder->storage);
    const auto finish = [&] {
        return builder->p == builder->end ? L->global->strings.intern(L, storage)
                                          : newString(L, textOf(builder));
    };
    if (storage == nullptr)
        push(L, Value::of(newString(L, textOf(builder))));
    else
        storeAt(L, -1, Value::of(collectingIfRefused(L, finish)));
    collectIfDue(L);
}

void luaL_pushresultsize(luaL_Strbuf* builder, size_t size) {
    KALUA_ENTER(luaL_pushresultsize, builder, size);
    builder->p += size;
    luaL_pushresult(builder);
}
