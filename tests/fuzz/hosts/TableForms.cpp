// Reading and writing the tables that the loops use.
#include "Call.h"

namespace {

/// A raw store to a frozen table would raise an error, so the host thaws it for the moment.
class Thawed {
public:
    explicit Thawed(lua_State* L)
        : L(L), table_(lua_gettop(L)), wasFrozen_(lua_getreadonly(L, table_) != 0) {
        if (wasFrozen_)
            lua_setreadonly(L, table_, 0);
    }
    Thawed(const Thawed&) = delete;
    Thawed& operator=(const Thawed&) = delete;
    ~Thawed() {
        if (wasFrozen_)
            lua_setreadonly(L, table_, 1);
    }

private:
    lua_State* L;
    int table_;
    bool wasFrozen_;
};

void rawSetField(Call& call) {
    lua_State* L = call.L;
    const std::string table = call.pushTable();
    const Thawed thawed(L);
    const char* field = call.chooseField().data();
    const int old = lua_rawgetfield(L, -1, field);
    const std::string value = call.pushValue(old);
    call.say("lua_rawsetfield(", table, ", ", field, ", ", value, ")");
    lua_rawsetfield(L, -3, field);
}

void rawSetItem(Call& call) {
    const std::string table = call.pushTable();
    const Thawed thawed(call.L);
    const int item = call.chooseItem();
    const std::string value = call.pushValue(call.random.oneIn(3) ? LUA_TNONE : LUA_TNUMBER);
    call.say("lua_rawseti(", table, ", ", item, ", ", value, ")");
    lua_rawseti(call.L, -2, item);
}

void rawSet(Call& call) {
    lua_State* L = call.L;
    const std::string table = call.pushTable();
    const Thawed thawed(L);
    const std::string key = call.pushKey();
    const std::string value = call.pushValue(LUA_TNUMBER);
    call.say("lua_rawset(", table, ", ", key, ", ", value, ")");
    lua_pushvalue(L, -2);
    lua_pushvalue(L, -2);
    lua_rawset(L, -5);
    lua_insert(L, -2);
    lua_rawget(L, -3);
    call.require(lua_rawequal(L, -1, -2) != 0, "a table does not hold what was stored");
}

/// Makes a part of the table move, or leaves a long run of nils in it.
void rawSetMany(Call& call) {
    lua_State* L = call.L;
    const std::string table = call.pushTable();
    const Thawed thawed(L);
    const int first = call.random.between(1, 10);
    const int last = first + call.random.below(60);
    const bool erases = call.random.oneIn(3);
    const bool areNames = call.random.oneIn(3);
    call.say(areNames ? "lua_rawsetfield(" : "lua_rawseti(", table, ", ", first, " to ", last,
             erases ? ", nil)" : ", the same)");
    for (int item = first; item <= last; ++item) {
        erases ? lua_pushnil(L) : lua_pushinteger(L, item);
        areNames ? lua_rawsetfield(L, -2, join("field", item).c_str()) : lua_rawseti(L, -2, item);
    }
}

void rawSetPointer(Call& call) {
    static char target;
    const std::string table = call.pushTable();
    const Thawed thawed(call.L);
    const int tag = call.random.below(3);
    call.say("lua_rawsetptagged(", table, ", tag ", tag, ", ", call.pushValue(), ")");
    lua_rawsetptagged(call.L, -2, &target, tag);
    lua_rawgetptagged(call.L, -1, &target, call.random.below(3));
    call.answer(call.show());
}

void set(Call& call) {
    const std::string table = call.pushTable();
    if (call.random.oneIn(2)) {
        const char* field = call.chooseField().data();
        call.say("lua_setfield(", table, ", ", field, ", ", call.pushValue(LUA_TNUMBER), ")");
        lua_setfield(call.L, -2, field);
    } else {
        const std::string key = call.pushKey();
        call.say("lua_settable(", table, ", ", key, ", ", call.pushValue(LUA_TNUMBER), ")");
        lua_settable(call.L, -3);
    }
}

void get(Call& call) {
    const std::string table = call.pushTableToRead();
    int type = LUA_TNONE;
    if (call.random.oneIn(2)) {
        const char* field = call.chooseField().data();
        call.say("lua_getfield(", table, ", ", field, ")");
        type = lua_getfield(call.L, -1, field);
    } else {
        call.say("lua_gettable(", table, ", ", call.pushKey(), ")");
        type = lua_gettable(call.L, -2);
    }
    call.require(type == lua_type(call.L, -1), "a getter returns another type than it pushes");
    call.answer(call.show());
}

void rawGet(Call& call) {
    const std::string table = call.pushTableToRead();
    call.say("lua_rawget(", table, ", ", call.pushKey(), ")");
    lua_rawget(call.L, -2);
    call.answer(call.show());
}

int checkedLength(Call& call) {
    lua_State* L = call.L;
    const int border = lua_objlen(L, -1);
    const bool isFollowedByNil = lua_rawgeti(L, -1, border + 1) == LUA_TNIL;
    call.require(isFollowedByNil && (border == 0 || lua_rawgeti(L, -2, border) != LUA_TNIL),
                 "a length is no border", join(border));
    return border;
}

void length(Call& call) {
    call.say("lua_objlen(", call.pushTableToRead(), ")");
    call.answer(checkedLength(call));
}

/// The ring has holes, so its border may depend on when it was asked for before.
void lengthOfRing(Call& call) {
    call.say("lua_objlen(ring)");
    call.stage.pushShared(call.L, "ring");
    checkedLength(call);
}

/// The pairs of the table at the top, each checked against a lookup.
std::string pairsOf(Call& call, bool usesCursor) {
    lua_State* L = call.L;
    const int table = lua_gettop(L);
    std::string pairs;
    int count = 0;
    const auto visit = [&] {
        // Showing is slow, so a large table's later pairs are only counted.
        constexpr int kMostShown = 40;
        if (++count > kMostShown) {
            lua_pop(L, 1);
            return;
        }
        pairs += join(call.show(-2), "=", call.show(-1), " ");
        lua_pushvalue(L, -2);
        lua_rawget(L, table);
        call.require(call.show(-1) == call.show(-2), "iteration gives a pair that is not there");
        lua_pop(L, 2);
    };
    if (usesCursor)
        for (int cursor = 0; (cursor = lua_rawiter(L, table, cursor)) >= 0; lua_pop(L, 1))
            visit();
    else
        for (lua_pushnil(L); lua_next(L, table) != 0;)
            visit();
    return count == 0 ? "" : join(count, " pairs: ", pairs);
}

void iterate(Call& call) {
    constexpr size_t kLongest = 120;
    call.say("lua_next and lua_rawiter(", call.pushTableToRead(), ")");
    const std::string pairs = pairsOf(call, false);
    call.require(pairs == pairsOf(call, true), "lua_next and lua_rawiter disagree");
    call.answer(pairs.size() <= kLongest ? pairs : join("hash ", std::hash<std::string>{}(pairs)));
}

void clone(Call& call) {
    call.say("lua_clonetable(", call.pushTableToRead(), ")");
    const std::string pairs = pairsOf(call, true);
    lua_clonetable(call.L, -1);
    call.require(pairs == pairsOf(call, true), "a clone has other pairs");
    call.require(lua_getreadonly(call.L, -1) == 0, "a clone is frozen");
}

void clear(Call& call) {
    call.say("lua_cleartable(", call.pushTable(), ")");
    const Thawed thawed(call.L);
    lua_cleartable(call.L, -1);
    call.require(pairsOf(call, true).empty(), "a cleared table has pairs");
}

void setReadOnly(Call& call) {
    const std::string table = call.pushTable();
    const int isFrozen = static_cast<int>(lua_getreadonly(call.L, -1) == 0);
    call.say("lua_setreadonly(", table, ", ", isFrozen, ")");
    lua_setreadonly(call.L, -1, isFrozen);
}

void setMetatable(Call& call) {
    const std::string table = call.pushTable();
    const Thawed thawed(call.L);
    call.say("lua_setmetatable(", table, ", ", call.pushMetatable(), ")");
    lua_setmetatable(call.L, -2);
}

void getMetatable(Call& call) {
    const std::string table = call.pushTableToRead();
    const char* field = call.chooseField().data();
    call.say("lua_getmetatable and luaL_getmetafield(", table, ", ", field, ")");
    const int index = lua_gettop(call.L);
    call.answer(lua_getmetatable(call.L, index) != 0 ? call.show() : "none");
    call.answer(luaL_getmetafield(call.L, index, field) != 0 ? call.show() : "none");
}

constexpr Form kForms[] = {
    {rawSetField, 30},
    {rawSetItem, 6, 0, "list sparse"},
    {rawSet, 6},
    {rawSetMany, 4, 0, "list sparse"},
    {rawSetPointer, 1},
    {set, 6, Form::kMayRaise},
    {get, 3, Form::kMayRaise | Form::kReadsOnly},
    {rawGet, 2, Form::kReadsOnly},
    {length, 3, Form::kReadsOnly, "list sparse stack"},
    {lengthOfRing, 2, Form::kReadsOnly, "ring"},
    {iterate, 3, Form::kReadsOnly},
    {clone, 1, Form::kReadsOnly},
    {clear, 2},
    {setReadOnly, 4, 0, "__newindex isfrozen list"},
    {setMetatable, 8, 0, "A B wrapped"},
    {getMetatable, 1, Form::kReadsOnly},
};

} // namespace

std::span<const Form> tableForms() {
    return kForms;
}
