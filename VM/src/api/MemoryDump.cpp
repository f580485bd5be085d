// `lua_memorydump`. The layout is upstream's, so that its tools for heap snapshots can read ours.
// They know nothing of a table's storage or of shapes, so storage counts toward its table, and a
// shape's keys are listed among the table's own.
#include "api/Text.h"
#include "objects/gc/References.h"

#include <cinttypes>
#include <cstdio>
#include <unordered_map>
#include <utility>
#include <vector>

using namespace kalua::vm;
using namespace kalua::vm::api;

namespace {

/// Null for the kinds that are not listed.
const char* typeNameInDump(Kind kind) {
    switch (kind) {
    case Kind::Buffer: return "buffer";
    case Kind::Cell: return "upvalue";
    case Kind::Table: return "table";
    case Kind::Closure: return "function";
    case Kind::String: return "string";
    case Kind::Userdata: return "userdata";
    case Kind::Thread: return "thread";
    case Kind::Proto: return "proto";
    default: return nullptr;
    }
}

bool isListed(Value value) {
    return value.isObject() && typeNameInDump(value.asObject()->kind) != nullptr;
}

Value referenceTo(const Object* object) {
    return object != nullptr ? Value::tagged(Tag::Other, object) : Value::nil();
}

class Dump {
public:
    Dump(lua_State* thread, FILE* output) : L(thread), global_(*thread->global), file_(output) {}

    void write(lua_CategoryName nameOfCategory) {
        std::array<size_t, LUA_MEMORY_CATEGORIES> categoryBytes{};
        global_.heap.forEachObject([&](Object* object, size_t bytes) {
            categoryBytes[object->category] += bytes;
            if (object->kind == Kind::Storage)
                storageBytes_[object] = bytes;
        });

        put("{\"objects\":{");
        const char* separator = "\n";
        global_.heap.forEachObject([&](Object* object, size_t bytes) {
            if (typeNameInDump(object->kind) == nullptr)
                return;
            put(std::exchange(separator, ",\n"));
            putObject(object, bytes);
        });

        put("\n},\"roots\":{\"mainthread\":");
        putReference(Value::of(global_.mainThread));
        putField("registry", apiOf(global_).registry);
        print("},\"stats\":{\"size\":%zu,\"categories\":{", global_.heap.objectBytes());
        separator = "\n";
        for (size_t category = 0; category < categoryBytes.size(); ++category) {
            if (categoryBytes[category] == 0)
                continue;
            print("%s\"%zu\":{\"size\":%zu", std::exchange(separator, ",\n"), category,
                  categoryBytes[category]);
            if (nameOfCategory != nullptr)
                putField("name", nameOfCategory(L, static_cast<uint8_t>(category)));
            put("}");
        }
        put("\n}}}\n");
    }

private:
    // The host checks its file for errors.
    void put(const char* text) { static_cast<void>(std::fputs(text, file_)); }

    LUA_PRINTF_ATTR(2, 3) void print(const char* format, ...) {
        va_list arguments;
        va_start(arguments, format);
        static_cast<void>(std::vfprintf(file_, format, arguments));
        va_end(arguments);
    }

    /// Each byte becomes the code point of the same number, since it need not be UTF-8.
    void putText(std::string_view text) {
        put("\"");
        for (const unsigned char byte : text) {
            const bool isPlain = byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
            print(isPlain ? "%c" : "\\u%04x", byte);
        }
        put("\"");
    }

    void putReference(Value value) {
        if (isListed(value))
            print("\"0x%" PRIx64 "\"", value.bits & kPayloadMask);
        else
            put("null");
    }

    void putField(const char* name, const char* text) {
        if (text == nullptr)
            return;
        print(",\"%s\":", name);
        putText(text);
    }

    void putField(const char* name, Value value) {
        if (!isListed(value))
            return;
        print(",\"%s\":", name);
        putReference(value);
    }

    void putList(const char* name, std::span<const Value> values, bool keepPlaces = false) {
        print(",\"%s\":[", name);
        const char* separator = "";
        for (const Value value : values) {
            if (keepPlaces || isListed(value)) {
                put(std::exchange(separator, ","));
                putReference(value);
            }
        }
        put("]");
    }

    /// What the collector finds in the object.
    std::vector<Value> referencesOf(Object* object) const {
        struct Collect {
            std::vector<Value> found;

            void operator()(Value value) { found.push_back(value); }
            void operator()(Object* other) { found.push_back(referenceTo(other)); }
        } collect;
        visitReferences(object, collect);
        return std::move(collect.found);
    }

    void putObject(Object* object, size_t bytes) {
        const std::vector<Value> references = referencesOf(object);
        for (const Value reference : references)
            if (reference.isObject() && reference.asObject()->kind == Kind::Storage)
                bytes += std::exchange(storageBytes_[reference.asObject()], 0);
        putReference(referenceTo(object));
        print(":{\"type\":\"%s\",\"cat\":%d,\"size\":%zu", typeNameInDump(object->kind),
              object->category, bytes);

        switch (object->kind) {
        case Kind::String:
            put(",\"data\":");
            putText(static_cast<String*>(object)->view());
            break;
        case Kind::Cell: putField("object", static_cast<Cell*>(object)->value); break;
        case Kind::Table: putTable(static_cast<Table*>(object)); break;
        case Kind::Closure: putClosure(static_cast<Closure*>(object)); break;
        case Kind::Proto: putProto(static_cast<Proto*>(object)); break;
        case Kind::Userdata:
            print(",\"tag\":%d", static_cast<Userdata*>(object)->tag());
            putField("metatable", referenceTo(static_cast<Userdata*>(object)->metatable));
            break;
        case Kind::Thread:
            putField("env", referenceTo(static_cast<lua_State*>(object)->environment));
            putList("stack", references);
            break;
        default: break;
        }
        put("}");
    }

    void putTable(Table* table) {
        std::vector<Value> pairs;
        const auto add = [&](Value key, Value value) {
            if (!value.isNil() && (isListed(key) || isListed(value)))
                pairs.insert(pairs.end(), {key, value});
        };
        for (uint32_t slot = 0; slot < table->shape->count; ++slot)
            add(table->shape->keyAt(slot), table->slots[slot]);
        for (const HashPart::Entry& entry : entriesOf(table))
            add(entry.key, entry.value);
        putList("pairs", pairs, true);
        putList("array", {table->array, table->arrayEnd});
        putField("metatable", referenceTo(table->metatable));
    }

    void putClosure(Closure* closure) {
        const bool isHost = closure->isHost();
        putField("env", Value::of(closure->environment));
        putField("name", nameOf(closure));
        putField("proto", referenceTo(isHost ? nullptr : closure->proto));
        putList("upvalues",
                {isHost ? closure->hostUpvalues() : closure->upvalues(), closure->upvalueCount});
    }

    void putProto(const Proto* proto) {
        putField("source", proto->source->bytes);
        print(",\"line\":%d", proto->line);
        putList("constants", proto->constants);
        std::vector<Value> children;
        children.reserve(proto->children.size());
        for (const Proto* child : proto->children)
            children.push_back(referenceTo(child));
        putList("protos", children);
    }

    lua_State* L;
    Global& global_;
    FILE* file_;
    /// Of each Storage that is not counted yet.
    std::unordered_map<const Object*, size_t> storageBytes_;
};

} // namespace

void lua_memorydump(lua_State* L, void* file, lua_CategoryName nameOf) {
    KALUA_ENTER(lua_memorydump, L, file, nameOf);
    // Unswept garbage may refer to what is freed already.
    L->global->collector.collectAll();
    Dump(L, static_cast<FILE*>(file)).write(nameOf);
}
