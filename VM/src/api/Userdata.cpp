// Userdata, and what a host can attach to their tags.
#include "api/Stack.h"
#include "execution/Operations.h"
#include "instrument/Instrumentation.h"

#include <cstring>

using namespace kalua::vm;
using namespace kalua::vm::api;

namespace {

uint8_t checkedTag(int tag) {
    assert(tag >= 0 && tag < LUA_UTAG_LIMIT);
    return static_cast<uint8_t>(tag);
}

String*& lightNameOf(lua_State* L, int tag) {
    assert(tag >= 0 && tag < LUA_LUTAG_LIMIT);
    return L->global->hostTypes.lightNames[tag];
}

} // namespace

void* lua_newuserdatatagged(lua_State* L, size_t size, int tag) {
    KALUA_ENTER(lua_newuserdatatagged, L, size, tag);
    countUserdata(L);
    return pushMade(L, [&] { return newUserdata(L, size, checkedTag(tag)); })->data();
}

void* lua_newuserdatataggedwithmetatable(lua_State* L, size_t size, int tag) {
    KALUA_ENTER(lua_newuserdatataggedwithmetatable, L, size, tag);
    countUserdata(L);
    const auto make = [&] {
        Userdata* userdata = newUserdata(L, size, checkedTag(tag));
        userdata->metatable = L->global->hostTypes.metatables[tag];
        return userdata;
    };
    return pushMade(L, make)->data();
}

void* lua_newuserdatadtor(lua_State* L, size_t size, void (*destructor)(void*)) {
    KALUA_ENTER(lua_newuserdatadtor, L, size, destructor);
    L->global->heap.noteDestructors();
    countUserdata(L);
    const auto make = [&] {
        Userdata* userdata = newUserdata(L, size, Userdata::kOwnDestructorTag);
        std::memcpy(userdata->data() + size, &destructor, sizeof destructor);
        return userdata;
    };
    return pushMade(L, make)->data();
}

int lua_userdatatag(lua_State* L, int index) {
    const auto* userdata = objectOf<Userdata>(peek(L, index));
    if (userdata == nullptr)
        return -1;
    // Hosts know the VM's own tags as the first two past the limit.
    const int tag = userdata->tag();
    return tag < LUA_UTAG_LIMIT ? tag : LUA_UTAG_LIMIT + tag - Userdata::kOwnDestructorTag;
}

void lua_setuserdatatag(lua_State* L, int index, int tag) {
    KALUA_ENTER(lua_setuserdatatag, L, index, tag);
    assert(lua_type(L, index) == LUA_TUSERDATA);
    auto* userdata = valueToChange(L, index).as<Userdata>();
    L->global->heap.noteUserdata(sizeof(Userdata) + userdata->size);
    userdata->small = checkedTag(tag);
    touch(L, userdata); // the new tag may have a mark callback
}

lua_Destructor lua_getuserdatadtor(lua_State* L, int tag) {
    KALUA_ENTER(lua_getuserdatadtor, L, tag);
    return L->global->hostTypes.destructors[checkedTag(tag)];
}

void lua_setuserdatadtor(lua_State* L, int tag, lua_Destructor destructor) {
    KALUA_ENTER(lua_setuserdatadtor, L, tag, destructor);
    L->global->heap.noteDestructors();
    L->global->hostTypes.destructors[checkedTag(tag)] = destructor;
}

void lua_setuserdatamark(lua_State* L, int tag, lua_UserdataMark callback) {
    KALUA_ENTER(lua_setuserdatamark, L, tag, callback);
    L->global->hostTypes.markers[checkedTag(tag)] = callback;
}

void lua_getuserdatametatable(lua_State* L, int tag) {
    KALUA_ENTER(lua_getuserdatametatable, L, tag);
    push(L, tableOrNil(L->global->hostTypes.metatables[checkedTag(tag)]));
}

void lua_setuserdatametatable(lua_State* L, int tag) {
    KALUA_ENTER(lua_setuserdatametatable, L, tag);
    L->global->hostTypes.metatables[checkedTag(tag)] = tableToChange(L, -1);
    pop(L);
}

const char* lua_getuserdataname(lua_State* L, int tag) {
    KALUA_ENTER(lua_getuserdataname, L, tag);
    Global& global = *L->global;
    const Value name =
        metamethod(global, global.hostTypes.metatables[checkedTag(tag)], Metamethod::Type);
    return name.isString() ? stableBytes(L, name.asString()) : lua_typename(L, LUA_TUSERDATA);
}

const char* lua_getlightuserdataname(lua_State* L, int tag) {
    KALUA_ENTER(lua_getlightuserdataname, L, tag);
    String* name = lightNameOf(L, tag);
    return name != nullptr ? stableBytes(L, name) : nullptr;
}

void lua_setlightuserdataname(lua_State* L, int tag, const char* name) {
    KALUA_ENTER(lua_setlightuserdataname, L, tag, name);
    lightNameOf(L, tag) = newString(L, name);
}
