// What library functions make, and how much they are handed.
#include "execution/Frames.h"
#include "instrument/Instrumentation.h"

#include <utility>

namespace kalua::vm {

namespace {

using Counted = Instrumentation::Kind;

enum Trait : uint8_t {
    kMakes = 1,        ///< its results that are strings, tables, buffers or coroutines are new
    kTakes = 2,        ///< its work grows with its first argument
    kFills = 4,        ///< the items of the table that it makes are new too
    kGivesMatcher = 8, ///< it gives the iterator of `gmatch`
    kWraps = 16,       ///< it gives a function around a new coroutine
};

struct Watched {
    std::string_view library;
    std::string_view name;
    uint8_t traits;
};

constexpr auto kWatched = std::to_array<Watched>({
    {"", "", kMakes}, // the iterator of `gmatch`
    {"", "tostring", kMakes},
    {"", "unpack", kTakes},
    {"table", "clear", kTakes},
    {"table", "clone", kMakes | kTakes},
    {"table", "concat", kMakes | kTakes},
    {"table", "create", kMakes},
    {"table", "find", kTakes},
    {"table", "foreach", kTakes},
    {"table", "foreachi", kTakes},
    {"table", "maxn", kTakes},
    {"table", "move", kTakes},
    {"table", "pack", kMakes},
    {"table", "sort", kTakes},
    {"table", "unpack", kTakes},
    {"string", "char", kMakes},
    {"string", "find", kMakes | kTakes},
    {"string", "format", kMakes},
    {"string", "gmatch", kGivesMatcher | kTakes},
    {"string", "gsub", kMakes | kTakes},
    {"string", "lower", kMakes | kTakes},
    {"string", "match", kMakes | kTakes},
    {"string", "pack", kMakes},
    {"string", "rep", kMakes},
    {"string", "reverse", kMakes | kTakes},
    {"string", "split", kMakes | kTakes | kFills},
    {"string", "sub", kMakes},
    {"string", "unpack", kMakes},
    {"string", "upper", kMakes | kTakes},
    {"utf8", "char", kMakes},
    {"buffer", "create", kMakes},
    {"buffer", "fromstring", kMakes | kTakes},
    {"buffer", "readstring", kMakes},
    {"buffer", "tostring", kMakes | kTakes},
    {"coroutine", "create", kMakes},
    {"coroutine", "wrap", kWraps},
    {"debug", "traceback", kMakes},
    {"os", "date", kMakes},
});

/// The type of a value that counts as an allocation; otherwise empty.
std::string_view allocatedType(Value value) {
    switch (typeOf(value)) {
    case LUA_TSTRING: return "string";
    case LUA_TTABLE: return "table";
    case LUA_TBUFFER: return "buffer";
    case LUA_TTHREAD: return "coroutine";
    default: return "";
    }
}

/// The functions that visit all of a table's pairs are charged for them; the rest, for its length.
std::optional<uint64_t> sizeOf(Value collection, const Watched& function) {
    if (collection.isString())
        return collection.asString()->size;
    if (const Buffer* buffer = objectOf<Buffer>(collection))
        return buffer->size;
    if (!collection.isTable())
        return std::nullopt;
    const std::string_view name = function.name;
    if (name != "clone" && name != "clear" && name != "foreach" && name != "maxn")
        return rawLength(collection.asTable());
    uint64_t pairs = 0;
    Value key{};
    Value value{};
    for (Cursor cursor = 0; advance(collection.asTable(), cursor, key, value);)
        ++pairs;
    return pairs;
}

void wrap(Instrumentation& instrumentation, Closure* closure, size_t index);

int callAndCount(lua_State* L, size_t index) {
    Instrumentation& counts = *instrumentationOf(*L->global);
    const Watched& function = kWatched[index];
    const Value first = L->top > L->base ? L->base[0] : Value::nil();
    if (const std::optional<uint64_t> size =
            (function.traits & kTakes) != 0 ? sizeOf(first, function) : std::nullopt) {
        std::string what(function.library);
        what.append(what.empty() ? "" : ".").append(function.name);
        counts.countAtCaller(L, Counted::TotalSize,
                             what.append("(").append(allocatedType(first)).append(")"), *size);
    }

    const int results = counts.originals[index](L);
    for (const Value result : std::span(L->top - std::max(results, 0), L->top)) {
        if ((function.traits & kGivesMatcher) != 0)
            wrap(counts, result.asClosure(), 0);
        if ((function.traits & kWraps) != 0)
            counts.countAtCaller(L, Counted::Alloc, "coroutine");
        if ((function.traits & kFills) != 0)
            counts.countAtCaller(L, Counted::Alloc, "string", rawLength(result.asTable()));
        if ((function.traits & kMakes) != 0 && !allocatedType(result).empty())
            counts.countAtCaller(L, Counted::Alloc, allocatedType(result));
    }
    return results;
}

constexpr auto kWrappers = []<size_t... index>(std::index_sequence<index...>) {
    return std::array<lua_CFunction, sizeof...(index)>{
        [](lua_State* L) { return callAndCount(L, index); }...};
}
(std::make_index_sequence<kWatched.size()>());

void wrap(Instrumentation& instrumentation, Closure* closure, size_t index) {
    instrumentation.originals[index] = std::exchange(closure->host().function, kWrappers[index]);
}

} // namespace

void wrapLibraries(lua_State* L, Instrumentation& instrumentation) {
    Global& global = *L->global;
    instrumentation.originals.resize(kWatched.size());
    const auto member = [&](Value table, std::string_view name) {
        return table.isTable() ? rawGetField(global, table.asTable(), newString(L, name))
                               : Value::nil();
    };
    const Value globals = Value::of(global.mainThread->environment);
    for (size_t index = 1; index < kWatched.size(); ++index) {
        const Watched& watched = kWatched[index];
        const Value function = member(
            watched.library.empty() ? globals : member(globals, watched.library), watched.name);
        if (!function.isFunction() || !function.asClosure()->isHost())
            continue;
        Closure* closure = function.asClosure();
        // Its fast form would go round the wrapper.
        if (closure->builtin() != Builtin::None)
            global.builtins[std::exchange(closure->small, 0)] = Value::absent();
        wrap(instrumentation, closure, index);
    }
}

} // namespace kalua::vm
