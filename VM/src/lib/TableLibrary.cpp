// Every function here is raw: none consults `__index`, `__newindex` or `__len`.
#include "lib/TableLibrary.h"

#include "execution/Entry.h"
#include "execution/Errors.h"
#include "execution/Operations.h"
#include "execution/Retrying.h"
#include "lib/Items.h"
#include "lib/Library.h"
#include "lib/Pace.h"
#include "lib/Text.h"
#include "objects/Constructors.h"

namespace kalua::vm::lib {
namespace {

void requireWritable(lua_State* L, const Table* table) {
    if (table->isReadOnly()) [[unlikely]]
        raiseReadOnly(L);
}

int32_t lengthOf(const Table* table) {
    return static_cast<int32_t>(rawLength(table));
}

template <typename Visit>
void forEachNumberKey(Table* table, Visit visit) {
    Value key = Value::nil();
    Value value = Value::nil();
    for (Cursor cursor = 0; advance(table, cursor, key, value);)
        if (key.isNumber())
            visit(key.asNumber(), value);
}

int insert(lua_State* L) {
    Table* table = tableArgument(L, 1);
    const int count = argumentCount(L);
    if (count != 2 && count != 3)
        luaL_error(L, "wrong number of arguments to 'insert'");
    const int length = lengthOf(table);
    const int position = count == 3 ? intArgument(L, 2) : length + 1;
    const Value value = L->top[-1];
    requireWritable(L, table);
    const bool shifts = position >= 1 && position <= length;
    collectingIfRefused(L, [&] {
        rawSetItem(L, table, shifts ? length + 1 : position, shifts ? table->array[length] : value);
    });
    if (!shifts)
        return 0;
    if (isInArray(table, position, length + 1)) [[likely]] {
        L->global->collector.beforeShuffling(table);
        Value* items = table->array;
        std::copy_backward(items + position, items + length, items + length + 1);
    } else {
        // The array was too sparse to grow, and has gone to the hash part.
        for (int index = length; index > position; --index)
            rawSetItem(L, table, index, rawGetItem(*L->global, table, index - 1));
    }
    rawSetItem(L, table, position, value);
    return 0;
}

int remove(lua_State* L) {
    Table* table = tableArgument(L, 1);
    const int length = lengthOf(table);
    const int position = intArgument(L, 2, length);
    if (position < 1 || position > length)
        return 0;
    requireWritable(L, table);
    return results(L, removeItem(L, table, position, length));
}

/// The items joined in one allocation, or absent unless all are strings.
Value joinStringItems(lua_State* L, std::span<const Value> items, std::string_view separator) {
    uint64_t size = separator.size() * (items.size() - 1);
    for (const Value item : items) {
        if (!item.isString())
            return Value::absent();
        size += item.asString()->size;
    }
    if (items.size() == 1)
        return items[0];
    return makeString(L, size, [&](char* bytes) {
        bytes = copyBytes(bytes, items[0].asString()->view());
        for (const Value item : items.subspan(1))
            bytes = copyBytes(copyBytes(bytes, separator), item.asString()->view());
    });
}

int concat(lua_State* L) {
    const String* separator = hasArgument(L, 2) ? stringArgument(L, 2) : L->global->names.empty;
    Table* table = tableArgument(L, 1);
    const int64_t first = intArgument(L, 3, 1);
    const int64_t last = intArgument(L, 4, lengthOf(table));
    if (first <= last && isInArray(table, first, last)) {
        const Value joined =
            joinStringItems(L, {table->array + first, table->array + last + 1}, separator->view());
        if (joined != Value::absent())
            return results(L, joined);
    }
    TextBuilder text(L);
    Pace pace(L);
    for (int64_t index = first; index <= last; ++index) {
        pace.step(Pace::kItem);
        const Value item = rawGetItem(*L->global, table, index);
        if (!text.addText(item))
            luaL_error(L, "invalid value (%s) at index %d in table for 'concat'",
                       stableBytes(L, typeNameOf(*L->global, item)), static_cast<int>(index));
        if (index != last)
            text.add(separator->view());
    }
    return results(L, text.finish());
}

int pack(lua_State* L) {
    const int count = argumentCount(L);
    Table* table = newTable(L, count, 1);
    fillItems(table, {L->base, L->top});
    rawSetField(L, table, L->global->names.characters['n'], numberOf(count));
    return results(L, Value::of(table));
}

int create(lua_State* L) {
    const int count = intArgument(L, 1);
    luaL_argcheck(L, count >= 0, 1, "size out of range");
    if (static_cast<uint32_t>(count) > Table::kMaxItems)
        raiseError(L, "table overflow");
    return results(L, Value::of(newFilledList(L, count, argumentAt(L, 2))));
}

int find(lua_State* L) {
    const Table* table = tableArgument(L, 1);
    const Value wanted = anyArgument(L, 2);
    int64_t index = intArgument(L, 3, 1);
    luaL_argcheck(L, index >= 1, 3, "index out of range");
    const bool mayHaveMetamethod = (wanted.isTable() || objectOf<Userdata>(wanted) != nullptr) &&
                                   !metamethod(*L->global, wanted, Metamethod::Eq).isNil();
    if (!mayHaveMetamethod && isEqualOnlyToItself(wanted) && index < table->arrayEnd)
        index = skipToItem(table, static_cast<uint32_t>(index), wanted);
    const size_t cost = mayHaveMetamethod ? Pace::kCall : Pace::costOf(wanted);
    for (Pace pace(L);; ++index) {
        pace.step(cost);
        const Value item = rawGetItem(*L->global, table, index);
        if (item.isNil())
            return results(L, Value::nil());
        if (mayHaveMetamethod ? equal(L, wanted, item) : rawEqual(wanted, item))
            return results(L, numberOf(index));
    }
}

struct Move {
    Table* source;
    Table* target;
    int64_t first;
    int64_t last;
    int64_t shift; ///< from a key of the source to that of the target

    [[nodiscard]] int64_t count() const { return last - first + 1; }

    /// Readies the array part of the target, and tells whether that is where the items go.
    [[nodiscard]] bool openTarget(lua_State* L) const {
        // A range that is mostly nothing is not worth the room.
        const int64_t size = nominalSize(target);
        if (first + shift < 1 || first + shift > size + 1 || first < 1 ||
            last > std::max<int64_t>(nominalSize(source), Table::kMaxSmallItems))
            return false;
        collectingIfRefused(L, [&] { openItems(L, target, first + shift, last + shift, false); });
        return true;
    }

    void intoArray(lua_State* L) const {
        L->global->collector.beforeShuffling(target);
        const std::span moved(target->array + first + shift, count());
        if (isInArray(source, first, last)) {
            std::memmove(moved.data(), source->array + first, moved.size_bytes());
        } else {
            for (int64_t i = 0; i < count(); ++i) {
                const int64_t place = shift > 0 ? count() - 1 - i : i;
                moved[place] = rawGetItem(*L->global, source, first + place);
            }
        }
        if ((target->flags & flag::kClean) != 0)
            for (const Value value : moved)
                writeBarrier(L, target, value);
        tidyItems(*L->global, target, first + shift, last + shift);
    }

    void keyByKey(lua_State* L) const {
        const bool isBackwards = source == target && shift > 0 && shift < count();
        Pace pace(L);
        for (int64_t i = 0; i < count(); ++i) {
            pace.step(Pace::kItem);
            const int64_t key = isBackwards ? last - i : first + i;
            rawSetItem(L, target, key + shift, rawGetItem(*L->global, source, key));
        }
    }

    /// Visits what the tables hold, for a range that is far larger than that.
    void sparsely(lua_State* L) const {
        const auto isMoved = [&](double key) {
            return key == std::floor(key) && key >= static_cast<double>(first) &&
                   key <= static_cast<double>(last);
        };
        const auto distance = static_cast<double>(shift);
        Table* moved = newTable(L);
        forEachNumberKey(
            source,
            [&](double key, Value value) {
                if (isMoved(key))
                    rawSet(L, moved, Value::number(key + distance), value);
            });
        forEachNumberKey(
            target,
            [&](double key, Value) {
                if (key == std::floor(key) && isMoved(key - distance))
                    rawSet(L, target, Value::number(key), Value::nil());
            });
        forEachNumberKey(
            moved, [&](double key, Value value) { rawSet(L, target, Value::number(key), value); });
    }
};

int64_t extentOf(const Table* table) {
    return int64_t{nominalSize(table)} + table->shape->count +
           (table->hash != nullptr ? table->hash->used : 0);
}

int moveItems(lua_State* L) {
    Table* source = tableArgument(L, 1);
    const int64_t first = intArgument(L, 2);
    const int64_t last = intArgument(L, 3);
    const int64_t destination = intArgument(L, 4);
    Table* target = hasArgument(L, 5) ? tableArgument(L, 5) : source;
    const Move move{source, target, first, last, destination - first};
    if (first <= last) {
        luaL_argcheck(L, move.count() <= INT32_MAX, 3, "too many elements to move");
        luaL_argcheck(L, last + move.shift <= INT32_MAX, 4, "destination wrap around");
        requireWritable(L, target);
        constexpr int64_t kShortRange = 32;
        if (move.openTarget(L))
            move.intoArray(L);
        else if (move.count() <= kShortRange + extentOf(source) + extentOf(target))
            move.keyByKey(L);
        else
            move.sparsely(L);
    }
    return results(L, Value::of(target));
}

int clear(lua_State* L) {
    Table* table = tableArgument(L, 1);
    requireWritable(L, table);
    clearTable(L, table);
    return 0;
}

void requireUnprotected(lua_State* L, const Table* table) {
    luaL_argcheck(L, metamethod(*L->global, table->metatable, Metamethod::Metatable).isNil(), 1,
                  "table has a protected metatable");
}

int clone(lua_State* L) {
    Table* table = tableArgument(L, 1);
    requireUnprotected(L, table);
    return results(L, Value::of(cloneTable(L, table)));
}

int freeze(lua_State* L) {
    Table* table = tableArgument(L, 1);
    luaL_argcheck(L, !table->isReadOnly(), 1, "table is already frozen");
    requireUnprotected(L, table);
    setReadOnly(L, table, true);
    return results(L, Value::of(table));
}

int isFrozen(lua_State* L) {
    return results(L, Value::boolean(tableArgument(L, 1)->isReadOnly()));
}

int itemCount(lua_State* L) {
    return results(L, numberOf(lengthOf(tableArgument(L, 1))));
}

int greatestKey(lua_State* L) {
    double greatest = 0;
    forEachNumberKey(tableArgument(L, 1),
                     [&](double key, Value) { greatest = maximum(greatest, key); });
    return results(L, Value::number(greatest));
}

int forEachPair(lua_State* L) {
    Table* table = tableArgument(L, 1);
    const Value visit = functionArgument(L, 2);
    Value key = Value::nil();
    Value value = Value::nil();
    Pace pace(L);
    for (Cursor cursor = 0; advance(table, cursor, key, value); pace.step(Pace::kCall))
        if (const Value result = callWith(L, visit, {key, value}); !result.isNil())
            return results(L, result);
    return 0;
}

int forEachItem(lua_State* L) {
    Table* table = tableArgument(L, 1);
    const Value visit = functionArgument(L, 2);
    Pace pace(L);
    for (int index = 1, length = lengthOf(table); index <= length; ++index) {
        pace.step(Pace::kCall);
        const Value item = rawGetItem(*L->global, table, index);
        if (const Value result = callWith(L, visit, {numberOf(index), item}); !result.isNil())
            return results(L, result);
    }
    return 0;
}

constexpr Export kExports[] = {
    {"clear", clear},
    {"clone", makingRoom<clone>},
    {"concat", makingRoom<concat>},
    {"create", makingRoom<create>},
    {"find", find},
    {"foreach", forEachPair},
    {"foreachi", forEachItem},
    {"freeze", freeze},
    {"getn", itemCount},
    {"insert", insert},
    {"isfrozen", isFrozen},
    {"maxn", greatestKey},
    {"move", moveItems},
    {"pack", makingRoom<pack>},
    {"remove", remove},
    {"sort", tableSort},
    {"unpack", tableUnpack},
};

} // namespace

int tableUnpack(lua_State* L) {
    Table* table = tableArgument(L, 1);
    const int64_t first = intArgument(L, 2, 1);
    const int64_t last = hasArgument(L, 3) ? intArgument(L, 3) : lengthOf(table);
    if (first > last)
        return 0;
    const int64_t count = last - first + 1;
    if (!makeRoom(L, count))
        luaL_error(L, "too many results to unpack");
    if (isInArray(table, first, last))
        L->top = std::copy_n(table->array + first, count, L->top);
    else
        for (int64_t index = first; index <= last; ++index)
            push(L, rawGetItem(*L->global, table, index));
    return static_cast<int>(count);
}

} // namespace kalua::vm::lib

int luaopen_table(lua_State* L) {
    KALUA_ENTER(luaopen_table, L);
    kalua::vm::lib::openLibrary(L, LUA_TABLIBNAME, kalua::vm::lib::kExports);
    return 1;
}
