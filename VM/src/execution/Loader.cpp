// All the arrays of a prototype lie in one block.
#include "execution/Loader.h"

#include "bytecode/Shortcuts.h"
#include "feedback/Caches.h"
#include "feedback/TableSites.h"

#include <algorithm>
#include <cstring>
#include <memory>
#include <utility>

namespace kalua::vm {

namespace {

/// Lays arrays out in a block. With no block, it only measures.
class Placer {
public:
    explicit Placer(char* start) : block(start) {}

    template <typename T>
    void place(std::span<T>& array, size_t count) {
        size = (size + alignof(Value) - 1) / alignof(Value) * alignof(Value);
        if (block != nullptr)
            array = {reinterpret_cast<T*>(block + size), count};
        size += count * sizeof(T); // NOLINT(bugprone-sizeof-expression): T may be a pointer
    }

    template <typename T>
    void place(T*& first, size_t count) {
        std::span<T> array;
        place(array, count);
        first = array.data();
    }

    char* block;
    size_t size = sizeof(Meter); // which comes first
};

size_t layOut(Proto& proto, const bytecode::Function& from, char* block) {
    const auto calls = std::ranges::count(from.code, Opcode::Call, &Instruction::op);
    Placer placer(block);
    placer.place(proto.constants, from.constants.size());
    proto.siteBase = proto.constants.data();
    Sites sites;
    placer.place(sites.imports, from.importPaths.size());
    placer.place(sites.fields, from.fieldSites.size());
    placer.place(sites.calls, calls);
    placer.place(sites.tables, from.tableTemplates.size());
    if (const auto counters = std::ranges::count(from.code, Opcode::Coverage, &Instruction::op)) {
        placer.place(proto.hits, counters);
        placer.place(proto.detours, from.code.size());
    }
    placer.place(proto.children, from.children.size());
    placer.place(proto.code, from.code.size());
    placer.place(proto.captures, from.captures.size());
    placer.place(proto.feedback, from.code.size());
    placer.place(proto.notes, from.notes.size());
    placer.place(proto.heldWords, from.heldWords.size());
    placer.place(proto.locals, from.locals.size());
    placer.place(proto.upvalueNames, from.upvalueNames.size());
    placer.place(proto.parameterHints, from.parameterHints.size());
    placer.place(proto.opcodes, from.code.size());
    std::span<Sites> home;
    placer.place(home, 1);
    if (block != nullptr)
        proto.sites = std::construct_at(home.data(), sites);
    return placer.size;
}

struct ConstantLoader {
    lua_State* L;

    Value operator()(std::monostate /*nil*/) const { return Value::nil(); }
    Value operator()(bool value) const { return Value::boolean(value); }
    Value operator()(double value) const { return Value::canonical(value); }
    Value operator()(int64_t value) const { return newInteger(L, value); }
    Value operator()(const bytecode::Vector& v) const { return newCanonicalVector(L, v.data()); }
    Value operator()(const std::string& text) const { return Value::of(newString(L, text)); }
};

void loadSites(lua_State* L, Proto& proto, const bytecode::Function& from) {
    proto.sites->callRecords = &cachesOf(*L->global).callRecords;
    const auto name = [&](uint32_t constant) { return proto.constants[constant].asString(); };
    for (size_t index = 0; index < from.fieldSites.size(); ++index)
        proto.sites->fields[index].name = name(from.fieldSites[index]);
    for (size_t index = 0; index < from.importPaths.size(); ++index) {
        const bytecode::ImportPath path = from.importPaths[index];
        proto.sites->imports[index].global = name(path.global);
        proto.sites->imports[index].member = path.member >= 0 ? name(path.member) : nullptr;
    }
    ShapeTree& shapes = L->global->shapes;
    for (size_t index = 0; index < from.tableTemplates.size(); ++index) {
        const bytecode::TableTemplate& given = from.tableTemplates[index];
        TableSite& loaded = proto.sites->tables[index];
        loaded.spareFields = given.expectedItems != 0 ? 0 : kSpareFields;
        loaded.shape = shapes.root();
        for (const uint32_t key : given.keys)
            loaded.shape = shapes.withKey(L, loaded.shape, name(key));
        loaded.freeList = &kNoCells;
        loaded.items = loaded.leastItems = given.expectedItems;
        loaded.fields = std::max(given.expectedFields, loaded.shape->count);
        loaded.pairs = given.expectedPairs;
        loaded.nominalItems = given.nominalItems;
        loaded.nominalPairs = given.nominalPairs;
    }
}

void loadCode(Proto& proto, const bytecode::Function& from) {
    const auto distanceTo = [&](const auto& part) {
        return static_cast<int32_t>(reinterpret_cast<const char*>(&part) -
                                    reinterpret_cast<const char*>(proto.constants.data()));
    };
    size_t calls = 0;
    int32_t counters = 0;
    for (size_t index = 0; index < from.code.size(); ++index) {
        Instruction instruction = from.code[index];
        int32_t& d = instruction.d;
        switch (infoOf(instruction.op).d) {
        case Wide::Constant: d = distanceTo(proto.constants[d]); break;
        case Wide::FieldSite: d = distanceTo(proto.sites->fields[d]); break;
        case Wide::ImportSite: d = distanceTo(proto.sites->imports[d]); break;
        case Wide::CallSite: d = distanceTo(proto.sites->calls[calls++]); break;
        case Wide::Function: d = distanceTo(proto.children[d]); break;
        case Wide::TableSite: d = distanceTo(proto.sites->tables[d]); break;
        default: break;
        }
        if (instruction.op == Opcode::Return)
            d = static_cast<int32_t>(index);
        else if (instruction.op == Opcode::Coverage)
            d = counters++;
        proto.code[index] = instruction;
        proto.opcodes[index] = instruction.op;
    }
    addShortcuts(proto.code, from.notes);
}

Proto* loadFunction(lua_State* L, const bytecode::Function& from, std::span<Proto*> earlier) {
    Global& global = *L->global;
    auto* proto = allocate<Proto>(L, Kind::Proto);
    const Object header = *proto;
    *proto = {};
    static_cast<Object&>(*proto) = header;

    const size_t bytes = layOut(*proto, from, nullptr);
    auto* block = static_cast<char*>(allocateRaw(L, bytes));
    std::memset(block, 0, bytes);
    proto->blockSize = layOut(*proto, from, block);
    global.heap.categoryBytes[proto->category] += bytes;
    proto->meter() = {};
    proto->parameterCount = from.parameterCount;
    proto->frameExtent = proto->frameSize = from.frameSize;
    proto->isVararg = from.isVararg;
    proto->line = from.line;
    proto->name = from.name.empty() ? nullptr : newString(L, from.name);
    proto->id = global.nextProtoId++;
    proto->entry = global.jit != nullptr ? global.jit->interpreterEntry : nullptr;

    std::ranges::transform(
        from.constants, proto->constants.begin(),
        [&](const auto& constant) { return std::visit(ConstantLoader{L}, constant); });
    std::ranges::transform(
        from.children, proto->children.begin(), [&](uint32_t child) { return earlier[child]; });
    std::ranges::transform(
        from.locals, proto->locals.begin(),
        [&](const bytecode::Local& local) {
            return LocalVariable{newString(L, local.name), local.begin, local.end, local.reg,
                                 local.isCell};
        });
    std::ranges::transform(from.upvalueNames, proto->upvalueNames.begin(),
                           [&](const std::string& name) { return newString(L, name); });
    std::ranges::copy(from.captures, proto->captures.begin());
    std::ranges::copy(from.notes, proto->notes.begin());
    std::ranges::copy(from.heldWords, proto->heldWords.begin());
    std::ranges::copy(from.parameterHints, proto->parameterHints.begin());
    // Static code is made before the first weak table is, and must allow for it.
    const String* mode = global.names.of(Metamethod::Mode);
    if (std::ranges::count(proto->constants, Value::of(mode)) != 0)
        global.shapes.noteMetamethods(global, mode->metamethodBit);
    loadSites(L, *proto, from);
    loadCode(*proto, from);

    proto->nextLoaded = std::exchange(global.loaded, proto);
    global.collector.mark(proto);
    return proto;
}

} // namespace

Closure* loadModule(lua_State* L, const bytecode::Module& module, std::string_view chunkName,
                    Table* environment) {
    String* source = newString(L, chunkName);
    std::vector<Proto*> protos;
    protos.reserve(module.functions.size());
    for (const bytecode::Function& function : module.functions) {
        Proto* proto = loadFunction(L, function, protos);
        proto->source = source;
        proto->environment = environment;
        proto->debugLevel = module.debugLevel;
        proto->asksForNative = module.asksForNative;
        proto->indexInModule = static_cast<int32_t>(protos.size());
        protos.push_back(proto);
        L->global->observation.tell(&Observer::loaded, proto);
    }
    protos.back()->isMain = true;
    // What a main chunk makes is mostly data, which stays as it is.
    for (TableSite& site : protos.back()->sites->tables)
        site.spareFields = 0;
    protos.back()->usesExport = module.usesExport;
    return newClosure(L, protos.back(), environment);
}

} // namespace kalua::vm
