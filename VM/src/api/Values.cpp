// Testing, comparing and reading the values on a stack.
#include "api/Text.h"
#include "bytecode/Arithmetic.h"
#include "execution/Operations.h"

using namespace kalua::vm;
using namespace kalua::vm::api;

namespace {

struct LightUserdata {
    void* pointer = nullptr;
    int tag = -1; ///< stays so for a value of another type
};

LightUserdata asLightUserdata(Value value) {
    if (value.isSmallLight())
        return {value.as<void>(), 0};
    if (const auto* box = objectOf<LightBox>(value))
        return {box->pointer, box->tag};
    return {};
}

int atomOf(lua_State* L, String* string) {
    if (string->atom != String::kNoAtom)
        return string->atom;
    auto* assign = L->global->callbacks.useratom;
    if (assign == nullptr)
        return -1;
    string->atom = assign(L, stableBytes(L, string), string->size);
    return string->atom;
}

const char* bytesAndAtom(lua_State* L, String* string, int* atom) {
    if (atom != nullptr)
        *atom = atomOf(L, string);
    return stableBytes(L, string);
}

/// False if either index is beyond the top.
template <typename Compare>
bool compareAt(lua_State* L, int left, int right, Compare compare) {
    const Value a = peek(L, left);
    const Value b = peek(L, right);
    return !isNone(a) && !isNone(b) && compare(L, a, b);
}

} // namespace

int lua_type(lua_State* L, int index) {
    const Value value = peek(L, index);
    return isNone(value) ? LUA_TNONE : typeOf(value);
}

const char* lua_typename(lua_State* L, int type) {
    assert(type >= LUA_TNONE && type < LUA_T_COUNT);
    return type == LUA_TNONE ? "no value" : L->global->names.types[type]->bytes;
}

int lua_isnumber(lua_State* L, int index) {
    KALUA_ENTER(lua_isnumber, L, index);
    return toNumber(valueAt(L, index)).has_value();
}

int lua_isstring(lua_State* L, int index) {
    const Value value = peek(L, index);
    return value.isString() || value.isNumber();
}

int lua_isinteger64(lua_State* L, int index) {
    return isInteger(peek(L, index));
}

int lua_iscfunction(lua_State* L, int index) {
    const Value value = peek(L, index);
    return value.isFunction() && value.asClosure()->isHost();
}

int lua_isLfunction(lua_State* L, int index) {
    const Value value = peek(L, index);
    return value.isFunction() && !value.asClosure()->isHost();
}

int lua_isuserdata(lua_State* L, int index) {
    const int type = lua_type(L, index);
    return type == LUA_TUSERDATA || type == LUA_TLIGHTUSERDATA;
}

int lua_equal(lua_State* L, int left, int right) {
    KALUA_ENTER(lua_equal, L, left, right);
    return compareAt(L, left, right, equal);
}

int lua_rawequal(lua_State* L, int left, int right) {
    KALUA_ENTER(lua_rawequal, L, left, right);
    return compareAt(L, left, right, [](lua_State*, Value a, Value b) { return rawEqual(a, b); });
}

int lua_lessthan(lua_State* L, int left, int right) {
    KALUA_ENTER(lua_lessthan, L, left, right);
    return compareAt(L, left, right, lessThan);
}

int lua_toboolean(lua_State* L, int index) {
    return !valueAt(L, index).isFalsy();
}

double lua_tonumberx(lua_State* L, int index, int* isNumber) {
    KALUA_ENTER(lua_tonumberx, L, index, isNumber);
    const Value value = valueAt(L, index);
    if (value.isNumber()) [[likely]] {
        setOptional(isNumber, true);
        return value.asNumber();
    }
    const std::optional<double> number = toNumber(value);
    setOptional(isNumber, number.has_value());
    return number.value_or(0);
}

int lua_tointegerx(lua_State* L, int index, int* isNumber) {
    KALUA_ENTER(lua_tointegerx, L, index, isNumber);
    return toInt32(lua_tonumberx(L, index, isNumber));
}

unsigned lua_tounsignedx(lua_State* L, int index, int* isNumber) {
    KALUA_ENTER(lua_tounsignedx, L, index, isNumber);
    return toUint32(lua_tonumberx(L, index, isNumber));
}

int64_t lua_tointeger64(lua_State* L, int index, int* isInteger) {
    const Value value = peek(L, index);
    const bool matches = kalua::vm::isInteger(value);
    setOptional(isInteger, matches);
    return matches ? asInteger(value) : 0;
}

const float* lua_tovector(lua_State* L, int index) {
    const Value value = peek(L, index);
    return value.isVector() ? value.asVector()->lanes.data() : nullptr;
}

const char* lua_tolstring(lua_State* L, int index, size_t* size) {
    KALUA_ENTER(lua_tolstring, L, index, size);
    Value value = peek(L, index);
    if (!value.isString()) [[unlikely]] {
        if (!value.isNumber()) {
            setOptional(size, 0);
            return nullptr;
        }
        NumberText room;
        value = Value::of(newString(L, formatNumber(value.asNumber(), room)));
        storeAt(L, index, value);
        collectIfDue(L);
    }
    setOptional(size, value.asString()->size);
    return stableBytes(L, value.asString());
}

const char* lua_tostringatom(lua_State* L, int index, int* atom) {
    KALUA_ENTER(lua_tostringatom, L, index, atom);
    return lua_tolstringatom(L, index, nullptr, atom);
}

const char* lua_tolstringatom(lua_State* L, int index, size_t* size, int* atom) {
    KALUA_ENTER(lua_tolstringatom, L, index, size, atom);
    const Value value = peek(L, index);
    setOptional(size, value.isString() ? value.asString()->size : 0);
    return value.isString() ? bytesAndAtom(L, value.asString(), atom) : nullptr;
}

const char* lua_namecallatom(lua_State* L, int* atom) {
    KALUA_ENTER(lua_namecallatom, L, atom);
    return L->namecall != nullptr ? bytesAndAtom(L, L->namecall, atom) : nullptr;
}

lua_CFunction lua_tocfunction(lua_State* L, int index) {
    return lua_iscfunction(L, index) != 0 ? peek(L, index).asClosure()->host().function : nullptr;
}

void* lua_tolightuserdata(lua_State* L, int index) {
    return asLightUserdata(peek(L, index)).pointer;
}

void* lua_tolightuserdatatagged(lua_State* L, int index, int tag) {
    const LightUserdata light = asLightUserdata(peek(L, index));
    return light.tag == tag ? light.pointer : nullptr;
}

int lua_lightuserdatatag(lua_State* L, int index) {
    return asLightUserdata(peek(L, index)).tag;
}

void* lua_touserdata(lua_State* L, int index) {
    const Value value = peek(L, index);
    auto* userdata = objectOf<Userdata>(value);
    return userdata != nullptr ? userdata->data() : asLightUserdata(value).pointer;
}

void* lua_touserdatatagged(lua_State* L, int index, int tag) {
    auto* userdata = objectOf<Userdata>(peek(L, index));
    return userdata != nullptr && userdata->tag() == tag ? userdata->data() : nullptr;
}

lua_State* lua_tothread(lua_State* L, int index) {
    return objectOf<lua_State>(peek(L, index));
}

void* lua_tobuffer(lua_State* L, int index, size_t* size) {
    auto* buffer = objectOf<Buffer>(peek(L, index));
    if (buffer == nullptr)
        return nullptr;
    setOptional(size, buffer->size);
    return buffer->data();
}

const void* lua_topointer(lua_State* L, int index) {
    KALUA_ENTER(lua_topointer, L, index);
    switch (lua_type(L, index)) {
    case LUA_TLIGHTUSERDATA:
    case LUA_TUSERDATA: return lua_touserdata(L, index);
    case LUA_TSTRING:
    case LUA_TTABLE:
    case LUA_TFUNCTION:
    case LUA_TTHREAD:
    case LUA_TBUFFER: return peek(L, index).asObject();
    default: return nullptr;
    }
}

int lua_objlen(lua_State* L, int index) {
    KALUA_ENTER(lua_objlen, L, index);
    const Value value = peek(L, index);
    uint32_t size = 0;
    if (value.isTable())
        size = rawLength(value.asTable());
    else if (value.isString())
        size = value.asString()->size;
    else if (const auto* buffer = objectOf<Buffer>(value))
        size = buffer->size;
    else if (const auto* userdata = objectOf<Userdata>(value))
        size = userdata->size;
    return static_cast<int>(size);
}
