#include "DeadObjects.h"

#include "lua.h"
#include "objects/gc/References.h"

#include <unordered_set>
#include <vector>

namespace {

using namespace kalua::vm;

/// A second marker, which follows only the references that a program or its host can follow.
class Reach {
public:
    explicit Reach(lua_State* thread) : L(thread) {
        visitRoots(*L->global, *this);
        while (!pending_.empty()) {
            Object* object = pending_.back();
            pending_.pop_back();
            if (object->kind == Kind::Proto)
                scanProto(static_cast<Proto*>(object));
            else if (object->kind == Kind::Table)
                scanTable(static_cast<Table*>(object));
            else
                visitReferences(object, *this);
        }
    }

    void operator()(Object* object) {
        if (object->kind != Kind::Shape && object->kind != Kind::String &&
            strong.insert(object).second)
            pending_.push_back(object);
    }
    void operator()(Value value) {
        if (value.isObject())
            (*this)(value.asObject());
    }

    std::unordered_set<Object*> strong;
    std::unordered_set<Object*> weak;

private:
    /// A closure that all evaluations of an expression share counts as a constant.
    void scanProto(Proto* proto) {
        visitIfSet(proto->shared, *this);
        visitIfSet(proto->standIn, *this);
        visitIfSet(proto->environment, *this);
        for (const Value constant : proto->constants)
            (*this)(constant);
        for (Proto* child : proto->children)
            visitIfSet(child, *this);
    }

    void scanTable(Table* table) {
        visitIfSet(table->metatable, *this);
        const std::string_view mode = modeOf(table);
        const auto visit = [&](Value value, char weakness) {
            if (mode.find(weakness) == std::string_view::npos)
                (*this)(value);
            else if (value.isObject())
                weak.insert(value.asObject());
        };
        visitTableValues(table, [&](Value value) { visit(value, 'v'); });
        for (const HashPart::Entry& entry : entriesOf(table)) {
            visit(entry.key, 'k');
            visit(entry.value, 'v');
        }
    }

    std::string_view modeOf(const Table* table) {
        if (table->metatable == nullptr)
            return {};
        *L->top++ = Value::of(table->metatable);
        const bool isSet = lua_rawgetfield(L, -1, "__mode") == LUA_TSTRING;
        const char* mode = isSet ? lua_tostring(L, -1) : "";
        lua_pop(L, 2);
        return mode;
    }

    lua_State* L;
    std::vector<Object*> pending_;
};

const char* typeOf(Object* object, const Reach& reach) {
    switch (object->kind) {
    case Kind::Table: return "table";
    case Kind::Userdata: return "userdata";
    case Kind::Thread: return "thread";
    case Kind::Buffer: return "buffer";
    // The JIT may own closures that the program has never seen.
    case Kind::Closure: return reach.weak.contains(object) ? "function" : nullptr;
    default: return nullptr;
    }
}

const char* collectAndFindDead(lua_State* L) {
    lua_gc(L, LUA_GCCOLLECT, 0);
    lua_gc(L, LUA_GCSTOP, 0);
    const Reach reach(L);
    const char* type = nullptr;
    L->global->heap.forEachObject([&](Object* object, size_t) {
        if (type == nullptr && L->global->collector.isMarked(object) &&
            !reach.strong.contains(object))
            type = typeOf(object, reach);
    });
    return type;
}

} // namespace

const char* findDeadSurvivor(lua_State* L) {
    // As upstream, the value of a weak key outlives the collection in which that key dies.
    const bool hasWeakTables =
        (L->global->shapes.metamethodsInUse() & bitOf(Metamethod::Mode)) != 0;
    const char* type = collectAndFindDead(L);
    return type != nullptr && hasWeakTables ? collectAndFindDead(L) : type;
}
