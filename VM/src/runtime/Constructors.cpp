#include "runtime/Constructors.h"

#include "runtime/FieldCaches.h"
#include "runtime/TableParts.h"

#include <cstring>
#include <utility>

namespace kalua::vm {

namespace {

/// Sites learn only small sizes: a large table amortizes its own growth.
constexpr uint32_t kMaxLearnedItems = 64;

// Not whether there is a hash part: that has a nominal size, which shows in lengths.
void learn(TableSite& site) {
    const Table* sample = std::exchange(site.sample, nullptr);
    if (sample == nullptr)
        return;
    site.fields = std::max(site.fields, sample->shape->count);
    // Lengths vary more than fields do, so it takes two samples to raise the guess.
    const uint32_t items = std::min(sample->lastItem(), kMaxLearnedItems);
    site.items = std::max(site.items, std::min(items, std::exchange(site.lastItems, items)));
}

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

Table* newShapedTable(lua_State* L, Shape* shape, const TableSizes& sizes) {
    const uint32_t items = sizes.items;
    const uint32_t capacity = items != 0 && items <= Table::kMaxInlineItems ? items + 1 : 0;
    uint32_t fields = std::min(sizes.fields, Shape::kMaxKeys);
    if (capacity == 0)
        fields += fields % 2; // the cell is a multiple of two slots anyway
    auto* table = allocate<Table>(L, Kind::Table, tableBytes(fields, capacity));
    table->small = static_cast<uint8_t>(fields);
    table->arrayEnd = 0;
    table->shape = shape;
    table->slots = table->inlineSlots();
    table->array = const_cast<Value*>(&kNoItems.end);
    table->metatable = nullptr;
    table->hash = nullptr;
    if (capacity != 0) {
        auto* storage = reinterpret_cast<Storage*>(table->slots + fields);
        *storage = embeddedItems(capacity, sizes.nominalItems);
        for (uint32_t index = 0; index < capacity; ++index)
            storage->values()[index] = Value::nil();
        table->array = storage->values();
        table->arrayEnd = 1;
    } else if (items != 0) {
        giveItems(L, table, items, sizes.nominalItems);
    }
    if (sizes.pairs != 0) {
        resizeHash(L, table, sizes.pairs);
        table->hash->small = nominalHashSize(sizes.nominalPairs);
    }
    return table;
}

Table* newTable(lua_State* L, uint32_t items, uint32_t fields, uint32_t pairs) {
    return newShapedTable(L, L->global->shapes.root(), {items, fields, pairs, items, pairs});
}

Table* cloneTable(lua_State* L, const Table* source) {
    const uint32_t size = nominalSize(source);
    const bool hasArray = size != 0 || !source->array[0].isNil();
    const uint32_t items =
        size > Table::kMaxSmallItems ? size : std::max(source->lastItem(), hasArray ? 1U : 0U);
    Table* table = newShapedTable(L, source->shape, {items, source->shape->count, 0, size, 0});
    table->metatable = source->metatable;
    std::copy_n(source->slots, source->shape->count, table->slots);
    if (hasArray) {
        std::copy_n(source->array, source->arrayEnd, table->array);
        table->arrayEnd = source->lastItem() + 1;
        if (source->hasHoles())
            noteHoles(table);
    }
    if (const HashPart* hash = source->hash) {
        const size_t bytes = HashPart::bytesFor(hash->capacity);
        auto* copy = allocate<HashPart>(L, Kind::Storage, bytes);
        std::memcpy(reinterpret_cast<char*>(copy) + sizeof(Object),
                    reinterpret_cast<const char*>(hash) + sizeof(Object), bytes - sizeof(Object));
        copy->small = hash->small;
        table->hash = copy;
    }
    return table;
}

void sampleSite(lua_State* L, TableSite& site, Table* table, uint32_t givenItems) {
    Global& global = *L->global;
    learn(site);
    if (++site.made < kSampledTables) {
        site.sample = table;
        if (site.nextSampled == nullptr) {
            site.nextSampled = global.sampledSites != nullptr ? global.sampledSites : &site;
            global.sampledSites = &site;
        }
    } else if (site.items == givenItems && site.pairs == 0 &&
               (givenItems == 0 || site.fields == 0)) {
        site.fields = std::min(site.fields + site.fields % 2, Shape::kMaxKeys);
        const size_t bytes = tableBytes(site.fields, givenItems != 0 ? givenItems + 1 : 0);
        site.freeList = &global.heap.freeCells[sizeClassOf(bytes)];
    }
}

void learnFromSamples(Global& global) {
    for (TableSite* site = std::exchange(global.sampledSites, nullptr); site != nullptr;) {
        learn(*site);
        TableSite* next = std::exchange(site->nextSampled, nullptr);
        site = next != site ? next : nullptr;
    }
}

void setList(lua_State* L, Table* table, uint32_t first, std::span<const Value> values) {
    if (values.empty())
        return;
    // Keys that the constructor has stored meanwhile may have made the array smaller.
    const uint32_t start = std::min(first, nominalSize(table) + 1);
    const size_t last = first + values.size() - 1;
    openItems(L, table, start, last, true);
    std::ranges::copy(values, table->array + first);
    tidyItems(*L->global, table, start, static_cast<uint32_t>(last));
    touch(L, table);
}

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
    // Native code may have taken for granted when a function's shared closure can be reused.
    if (closure == closure->proto->shared)
        invalidateDependents(*L->global);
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

} // namespace kalua::vm
