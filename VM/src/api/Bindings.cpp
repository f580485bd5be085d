// Declaring functions and types, and what the interpreter does with them.
#include "api/Declarations.h"
#include "api/Stack.h"
#include "objects/Types.h"

#include <algorithm>

namespace kalua::vm {

using namespace api;
using detail::fromWord;

namespace {

template <typename T>
uint64_t toWord(T value) {
    uint64_t word = 0;
    std::memcpy(&word, &value, sizeof(T)); // NOLINT(bugprone-sizeof-expression)
    return word;
}

/// The argument as a thunk takes it. `text` is the room for a string.
uint64_t checkArgument(lua_State* L, int position, BoundType type, detail::Text& text) {
    switch (type.kind) {
    case BoundKind::Boolean: return luaL_checkboolean(L, position);
    case BoundKind::Int: return toWord(luaL_checkinteger(L, position));
    case BoundKind::Unsigned: return luaL_checkunsigned(L, position);
    case BoundKind::Integer: return luaL_checkinteger64(L, position);
    case BoundKind::Vector: return toWord(luaL_checkvector(L, position));
    case BoundKind::Userdata: return toWord(luaL_checkudatatagged(L, position, type.tag));
    case BoundKind::String:
        text.bytes = luaL_checklstring(L, position, &text.size);
        return toWord(&text);
    default: return toWord(luaL_checknumber(L, position));
    }
}

/// Pushes the C++ value at `place`, which is no string or userdata.
void pushFrom(lua_State* L, BoundKind kind, const char* place) {
    switch (kind) {
    case BoundKind::Boolean: return lua_pushboolean(L, *place);
    case BoundKind::Float: return lua_pushnumber(L, loadUnaligned<float>(place));
    case BoundKind::Int: return lua_pushinteger(L, loadUnaligned<int32_t>(place));
    case BoundKind::Unsigned: return lua_pushunsigned(L, loadUnaligned<uint32_t>(place));
    case BoundKind::Integer: return lua_pushinteger64(L, loadUnaligned<int64_t>(place));
    case BoundKind::Vector: {
        const auto [x, y, z] = loadUnaligned<Vector3>(place);
        return pushBox(L, newCanonicalVector(L, Lanes{x, y, z}.data()));
    }
    default: return lua_pushnumber(L, loadUnaligned<double>(place));
    }
}

size_t sizeOf(BoundKind kind) {
    switch (kind) {
    case BoundKind::Boolean: return sizeof(bool);
    case BoundKind::Double:
    case BoundKind::Integer: return sizeof(int64_t);
    case BoundKind::Vector: return sizeof(Vector3);
    default: return sizeof(int32_t);
    }
}

int callDeclared(lua_State* L) {
    Declarations& declarations = declarationsOf(*L->global);
    const uint32_t number = closureAt(L->base)->host().declared;
    if (number == 0) [[unlikely]]
        luaL_error(L, "a declared function cannot be copied with lua_tocfunction");
    const DeclaredFunction& function = declarations.function(number);
    std::array<uint64_t, detail::kMaxParameters> words;
    std::array<detail::Text, detail::kMaxParameters> texts;
    for (int index = 0; index < std::ssize(function.parameters); ++index)
        words[index] = checkArgument(L, index + 1, function.parameters[index], texts[index]);
    const BoundType result = function.result;
    detail::Outcome& outcome = declarations.outcome;
    if (result.kind == BoundKind::Userdata)
        outcome.userdata = lua_newuserdatataggedwithmetatable(L, result.size, result.tag);

    const uint64_t word = function.withWords(&outcome, words.data());
    if (outcome.hasThrown != 0) [[unlikely]]
        std::rethrow_exception(declarations.takeThrown());
    if (result.kind == BoundKind::Vector)
        pushFrom(L, result.kind, fromWord<const char*>(word));
    else if (result.kind != BoundKind::Void && result.kind != BoundKind::Userdata)
        pushFrom(L, result.kind == BoundKind::Float ? BoundKind::Double : result.kind,
                 reinterpret_cast<const char*>(&word));
    return result.kind != BoundKind::Void ? 1 : 0;
}

/// The keys of `DeclaredType::members` for what has not been declared.
enum class Fallback : uint8_t { Index = 1, NewIndex };

/// What the key in the second argument names in the userdata that is the first. If that is nothing,
/// it calls the host's fallback with all the arguments, and gives nil.
Value findMember(lua_State* L, Fallback which) {
    Global& global = *L->global;
    const auto* userdata = objectOf<Userdata>(peek(L, 1));
    const DeclaredType* type =
        userdata != nullptr ? declarationsOf(global).type(userdata->tag()) : nullptr;
    if (type == nullptr)
        luaL_typeerror(L, 1, "declared userdata");
    const Value key = valueAt(L, 2);
    const Value member =
        key.isString() ? rawGetField(global, type->members, key.asString()) : Value::nil();
    if (!member.isNil())
        return member;
    const Value fallback = rawGetItem(global, type->members, static_cast<int>(which));
    if (fallback.isNil() && key.isString())
        luaL_error(L, "attempt to index %s with '%s'", luaL_typename(L, 1), lua_tostring(L, 2));
    if (fallback.isNil())
        luaL_error(L, "attempt to index %s with %s", luaL_typename(L, 1), luaL_typename(L, 2));
    push(L, fallback);
    lua_insert(L, 1);
    lua_call(L, lua_gettop(L) - 1, 1);
    return member;
}

uint8_t tagOf(lua_State* L, const char* function, const void* key) {
    const std::vector<DeclaredType>& types = declarationsOf(*L->global).types;
    const auto found = std::ranges::find(types, key, &DeclaredType::key);
    if (found == types.end())
        luaL_error(L, "'%s' uses a type that has not been declared", function);
    return static_cast<uint8_t>(found - types.begin());
}

BoundType resolve(lua_State* L, const char* function, detail::Type type) {
    if (type.kind != BoundKind::Userdata)
        return {type.kind};
    const uint8_t tag = tagOf(L, function, type.key);
    return {type.kind, tag, declarationsOf(*L->global).types[tag].size};
}

/// Hosts push one function many times.
uint32_t numberOf(Declarations& declarations, DeclaredFunction function) {
    for (auto [next, end] = declarations.numbers.equal_range(function.direct); next != end; ++next)
        if (declarations.function(next->second) == function)
            return next->second;
    const auto direct = function.direct;
    declarations.functions.push_back(std::make_unique<DeclaredFunction>(std::move(function)));
    return declarations.numbers.emplace(direct, declarations.functions.size())->second;
}

const DeclaredType& declaredType(lua_State* L, int tag) {
    const DeclaredType* type = declarationsOf(*L->global).type(tag);
    ensure(type != nullptr, "a member was declared before its type");
    return *type;
}

void addMember(lua_State* L, int tag, Table* table, const char* name, Value key, Value member) {
    if (!rawGet(*L->global, table, key).isNil())
        luaL_error(L, "%s already has a member '%s'", lua_getuserdataname(L, tag), name);
    noteChange(*L->global);
    if (key.isString())
        rawSetField(L, table, key.asString(), member);
    else
        rawSet(L, table, key, member);
}

} // namespace

Declarations& declarationsOf(Global& global) {
    return apiOf(global).declarations;
}

int readMember(lua_State* L) {
    const Value member = findMember(L, Fallback::Index);
    if (member.isFunction()) {
        push(L, member);
    } else if (!member.isNil()) {
        const DeclaredField field = DeclaredField::unpack(member);
        pushFrom(L, field.kind, L->base[0].as<Userdata>()->data() + field.offset);
    }
    return 1;
}

int writeMember(lua_State* L) {
    const Value member = findMember(L, Fallback::NewIndex);
    if (member.isNil())
        return 0;
    const DeclaredField field = DeclaredField::unpack(member);
    if (member.isFunction() || field.isReadOnly)
        luaL_error(L, "attempt to modify the readonly member '%s' of %s", lua_tostring(L, 2),
                   luaL_typename(L, 1));
    detail::Text unused{};
    uint64_t word = checkArgument(L, 3, {field.kind}, unused);
    if (field.kind == BoundKind::Float)
        word = toWord(static_cast<float>(fromWord<double>(word)));
    std::memcpy(L->base[0].as<Userdata>()->data() + field.offset,
                field.kind == BoundKind::Vector ? fromWord<const void*>(word) : &word,
                sizeOf(field.kind));
    return 0;
}

} // namespace kalua::vm

namespace kalua::detail {

using namespace vm;

namespace {

void pushOwn(lua_State* L, lua_CFunction function, const char* name) {
    lua_pushcfunction(L, function, name);
    L->top[-1].asClosure()->host().isForeign = false;
}

} // namespace

void pushFunction(lua_State* L, const char* name, const Signature& signature, Purity purity) {
    KALUA_ENTER(pushFunction, L, name, signature, purity);
    Declarations& declarations = declarationsOf(*L->global);
    const BoundType result = resolve(L, name, signature.result);
    std::vector<BoundType> parameters;
    for (const Type parameter : signature.parameters)
        parameters.push_back(resolve(L, name, parameter));
    const uint32_t number =
        numberOf(declarations, {name, result, std::move(parameters), purity == Purity::Pure,
                                signature.mayThrow, signature.direct, signature.withWords});
    pushOwn(L, callDeclared, declarations.function(number).name.c_str());
    L->top[-1].asClosure()->host().declared = number;
}

void declareType(lua_State* L, int tag, const char* name, const void* key, size_t size) {
    KALUA_ENTER(declareType, L, tag, name, key, size);
    Global& global = *L->global;
    Declarations& declarations = declarationsOf(global);
    if (tag < 1 || tag >= LUA_UTAG_LIMIT)
        luaL_error(L, "the tag of %s is not from 1 to %d", name, LUA_UTAG_LIMIT - 1);
    if (global.hostTypes.metatables[tag] != nullptr)
        luaL_error(L, "the tag of %s is that of %s", name, lua_getuserdataname(L, tag));
    if (std::ranges::count(declarations.types, key, &DeclaredType::key) != 0)
        luaL_error(L, "the type of %s has been declared before", name);
    declarations.types.resize(std::max<size_t>(declarations.types.size(), tag + 1));

    lua_newtable(L);
    lua_newtable(L);
    pushOwn(L, readMember, "__index");
    lua_setfield(L, -2, "__index");
    pushOwn(L, writeMember, "__newindex");
    lua_setfield(L, -2, "__newindex");
    lua_pushstring(L, name);
    lua_setfield(L, -2, "__type");
    lua_pushstring(L, "The metatable is locked");
    lua_setfield(L, -2, "__metatable");
    lua_setreadonly(L, -1, 1);
    declarations.types[tag] = {key, static_cast<uint32_t>(size), L->top[-1].asTable(),
                               L->top[-2].asTable()};
    lua_setuserdatametatable(L, tag);
    lua_pop(L, 1);
    global.heap.noteUserdata(sizeof(Userdata) + size);
}

void declareField(lua_State* L, int tag, const char* name, Kind kind, size_t offset,
                  Access access) {
    KALUA_ENTER(declareField, L, tag, name, kind, offset, access);
    const DeclaredType& type = declaredType(L, tag);
    if (offset > type.size || sizeOf(kind) > type.size - offset)
        luaL_error(L, "the field '%s' lies outside %s", name, lua_getuserdataname(L, tag));
    const DeclaredField field{kind, access == Access::ReadOnly, static_cast<uint32_t>(offset)};
    addMember(L, tag, type.members, name, Value::of(newString(L, name)), field.pack());
}

void declareMethod(lua_State* L, int tag, const char* name) {
    KALUA_ENTER(declareMethod, L, tag, name);
    const DeclaredType& type = declaredType(L, tag);
    const std::string_view text = name;
    if (text == "__index" || text == "__newindex") {
        const Fallback which = text == "__index" ? Fallback::Index : Fallback::NewIndex;
        addMember(L, tag, type.members, name, Value::number(static_cast<int>(which)), L->top[-1]);
    } else {
        addMember(L, tag, text.starts_with("__") ? type.metatable : type.members, name,
                  Value::of(newString(L, name)), L->top[-1]);
    }
    lua_pop(L, 1);
}

void pushMethod(lua_State* L, const char* name, lua_CFunction function) {
    KALUA_ENTER(pushMethod, L, name, function);
    lua_pushcfunction(L, function, declarationsOf(*L->global).names.emplace(name).first->c_str());
}

void* beginUserdata(lua_State* L, const void* key, int& tag) {
    KALUA_ENTER(beginUserdata, L, key, tag);
    tag = tagOf(L, "pushUserdata", key);
    void* data = lua_newuserdatatagged(L, declaredType(L, tag).size, tag);
    L->top[-1].as<Userdata>()->small = Userdata::kProxyTag; // which has no destructor
    return data;
}

void finishUserdata(lua_State* L, void* data, int tag) {
    Userdata* userdata = static_cast<Userdata*>(data) - 1;
    userdata->small = static_cast<uint8_t>(tag);
    userdata->metatable = declaredType(L, tag).metatable;
    touch(L, userdata);
}

} // namespace kalua::detail
