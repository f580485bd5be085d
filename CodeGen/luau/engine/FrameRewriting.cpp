#include "engine/FrameRewriting.h"

#include "engine/Assembling.h"
#include "execution/Frames.h"

namespace kalua::jit {

using vm::Value;

namespace {

class Materializer {
public:
    Materializer(lua_State* thread, const NativeCode& from, const Snapshot& taken,
                 const backend::Safepoint& safepoint)
        : L(thread), code_(from), snapshot_(taken),
          objects_(taken.objects.size(), Value::absent()) {
        for (const backend::ValueLocation& location : safepoint.state)
            locations_.push_back(location);
    }

    Value make(const Recipe& recipe) {
        const auto bits = [&](uint32_t half = 0) {
            return locations_[recipe.index].read(
                L->base, static_cast<const backend::SavedRegisters*>(L->savedRegisters), half);
        };
        switch (recipe.from) {
        case Recipe::From::Word: return code_.words[recipe.index];
        case Recipe::From::Bits: return {bits()};
        case Recipe::From::Whole:
            return Value::number(static_cast<double>(static_cast<int64_t>(bits())));
        case Recipe::From::Pointer: return {vm::tagBits(recipe.tag) | bits()};
        case Recipe::From::Integer: return vm::newInteger(L, static_cast<int64_t>(bits()));
        case Recipe::From::Lanes: {
            const auto lanes = std::bit_cast<std::array<float, 4>>(std::array{bits(0), bits(1)});
            return vm::newVector(L, vm::mapLanes([&](int lane) { return lanes[lane]; }));
        }
        case Recipe::From::Object: break;
        }
        if (objects_[recipe.index] == Value::absent())
            objects_[recipe.index] = makeObject(snapshot_.objects[recipe.index]);
        return objects_[recipe.index];
    }

private:
    Value makeObject(const Snapshot::Object& object) {
        std::vector<Value> parts;
        for (const Recipe& part :
             std::span(snapshot_.recipes).subspan(object.firstPart, object.partCount))
            parts.push_back(make(part));
        const Outline& outline = code_.outlines[object.outline];
        if (outline.kind == vm::Kind::Cell)
            return Value::of(vm::newCell(L, parts[0]));
        if (outline.kind == vm::Kind::Closure)
            return Value::of(assembleClosure(L, outline.proto, parts.data()));
        return Value::of(assembleTable(L, *outline.site, outline.layout, parts));
    }

    lua_State* L;
    const NativeCode& code_;
    const Snapshot& snapshot_;
    std::vector<backend::ValueLocation> locations_;
    std::vector<Value> objects_;
};

using Slots = std::vector<std::pair<int32_t, Value>>;

Snapshot snapshotAt(const NativeCode& code, const backend::Safepoint& safepoint) {
    return Snapshot::read(&code.snapshots[code.infoOf(safepoint.id).snapshot]);
}

Slots makeSlots(lua_State* L, const NativeCode& code, const backend::Safepoint& safepoint,
                const Snapshot& snapshot, int32_t end) {
    Materializer materializer(L, code, snapshot, safepoint);
    Slots slots;
    for (const Recipe& recipe : std::span(snapshot.recipes).first(snapshot.slotCount))
        if (recipe.slot < end)
            slots.emplace_back(recipe.slot, materializer.make(recipe));
    return slots;
}

void writeFrames(lua_State* L, const NativeCode& code, const Slots& slots,
                 const Position& innermost, int32_t openEnd) {
    int32_t extent = code.proto->frameSize;
    for (Position at = innermost; at.depth > 0; at = code.position(at.caller))
        extent =
            std::max(extent, at.base + static_cast<int32_t>(at.proto->frameExtent) + LUA_MINSTACK);
    vm::growStack(L, L->base - L->stack + std::max(extent, openEnd + 1));
    for (const auto& [slot, value] : slots)
        L->base[slot] = value;
    L->top = L->base + std::max(openEnd, 0);
    L->base += innermost.base;
    L->callsLeft -= innermost.depth;
    L->hostCalls += code.metamethodsAt(innermost);
}

} // namespace

void rewriteFrame(lua_State* L, const NativeCode& code, const backend::Safepoint& safepoint) {
    const Snapshot snapshot = snapshotAt(code, safepoint);
    const Position position = code.position(code.infoOf(safepoint.id).position);
    Slots slots = makeSlots(L, code, safepoint, snapshot, INT32_MAX);
    int32_t openEnd = snapshot.openEnd;
    // A single result is in its slot already, and is not at `results`.
    if (snapshot.takesResults && L->count != 1) {
        --openEnd;
        for (const Value value : std::span(L->results, L->count))
            slots.emplace_back(openEnd++, value);
    }
    writeFrames(L, code, slots, position, openEnd);
    L->pc = &position.proto->code[position.instruction];
}

void rewriteFrameBelow(lua_State* L, const NativeCode& code, const backend::Safepoint& safepoint,
                       const Position& catcher) {
    writeFrames(L, code, makeSlots(L, code, safepoint, snapshotAt(code, safepoint), catcher.base),
                catcher, -1);
}

} // namespace kalua::jit
