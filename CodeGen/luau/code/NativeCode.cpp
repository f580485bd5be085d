#include "code/NativeCode.h"

#include <tuple>

namespace kalua::jit {

std::string_view describe(Reason reason) {
    switch (reason) {
    case Reason::None: break;
    case Reason::Type: return "a value had another type";
    case Reason::Shape: return "a table had other fields";
    case Reason::Metatable: return "a metatable or a frozen table got in the way";
    case Reason::Bounds: return "an index or argument was out of range";
    case Reason::Range: return "a number was no longer a small whole one";
    case Reason::Callee: return "another function was called";
    case Reason::Constant: return "a value that had not changed did";
    case Reason::Results: return "a call did not give exactly one result";
    case Reason::Unvisited: return "the code had not run before";
    case Reason::Invalidated: return "a class, global or environment changed";
    case Reason::Closure: return "the function got another closure";
    case Reason::Caught: return "an inlined pcall caught an error";
    case Reason::Interrupt:
        return "newer code was ready, or a collection or an interrupt stopped this code";
    case Reason::Escape: return "a metamethod or an error needed an inlined closure";
    case Reason::Memory: return "the collector had to run first";
    case Reason::Index: return "a number that leads to an index was no small whole one";
    case Reason::Remainder: return "a remainder was taken of a negative or huge number";
    case Reason::Stress: return "stress";
    case Reason::LoopEnded: return "the loop that was compiled came to its end";
    }
    return "";
}

void NativeCode::refer(vm::Object* object) {
    if (object->kind == vm::Kind::Shape)
        if (const vm::Value parent = static_cast<vm::Shape*>(object)->inherits; parent.isTable())
            refer(parent.asTable());
    const bool isPlain =
        vm::isBox(object) || object->kind == vm::Kind::String || object->kind == vm::Kind::Shape;
    (isPlain ? strongReferences : weakReferences).push_back(object);
}

uint32_t NativeCode::add(const SafepointInfo& info) {
    const auto keyOf = [](const SafepointInfo& of) {
        return std::tie(of.position, of.snapshot, of.blamed, of.held, of.reason);
    };
    const auto ownCount = static_cast<uint32_t>(proto->code.size());
    const auto own = static_cast<uint32_t>(info.position);
    if (own < ownCount && keyOf(info) == keyOf(infoOf(own)))
        return own;
    if (infos.empty() || keyOf(infos.back()) != keyOf(info))
        infos.push_back(info);
    return ownCount + static_cast<uint32_t>(infos.size()) - 1;
}

int32_t NativeCode::add(const Position& position) {
    if (position.depth == 0)
        return position.instruction;
    Position call = position;
    call.instruction = 0;
    const auto known = std::find(inlinedCalls.rbegin(), inlinedCalls.rend(), call);
    const size_t index =
        known != inlinedCalls.rend() ? inlinedCalls.rend() - known - 1 : inlinedCalls.size();
    if (index == inlinedCalls.size())
        inlinedCalls.push_back(call);
    positions.emplace_back(index, position.instruction);
    return static_cast<int32_t>(proto->code.size() + positions.size()) - 1;
}

SafepointInfo NativeCode::infoOf(uint32_t number) const {
    const auto own = static_cast<int32_t>(number);
    return number < proto->code.size() ? SafepointInfo{.position = own, .blamed = own}
                                       : infos[number - proto->code.size()];
}

Position NativeCode::position(int32_t number) const {
    if (number < std::ssize(proto->code))
        return {proto, number, -1, 0};
    const auto [call, instruction] = positions[number - proto->code.size()];
    Position found = inlinedCalls[call];
    found.instruction = instruction;
    return found;
}

int32_t NativeCode::sourcePositionOf(const SafepointInfo& info) const {
    if (info.position < 0)
        return info.position;
    const Position at = position(info.position);
    return at.proto->tier == vm::Tier::Host ? at.caller : info.position;
}

size_t NativeCode::tableBytes() const {
    const auto bytesOf = [](const auto& table) { return std::span(table).size_bytes(); };
    return bytesOf(infos) + bytesOf(positions) + bytesOf(inlinedCalls) + bytesOf(snapshots) +
           bytesOf(outlines) + bytesOf(words) + bytesOf(heldConstants);
}

backend::Safepoint NativeCode::safepointAt(const void* address) const {
    const auto offset =
        static_cast<uint32_t>(static_cast<const uint8_t*>(address) - installed.start());
    return safepoints.find(offset).value_or(backend::Safepoint{});
}

vm::Closure* NativeCode::closureAt(const backend::Safepoint& safepoint, const vm::Value* base,
                                   const void* registers, int depth) const {
    auto location = safepoint.state.begin();
    for (int outer = 1; outer < depth; ++outer)
        ++location;
    return reinterpret_cast<vm::Closure*>(
        isReadable(*location, registers)
            ? (*location).read(base, static_cast<const backend::SavedRegisters*>(registers))
            : base[closureSlots + depth - 1].bits);
}

int NativeCode::metamethodsAt(Position innermost) const {
    int count = 0;
    for (; innermost.depth > 0; innermost = position(innermost.caller))
        count += innermost.isMetamethod ? 1 : 0;
    return count;
}

Position NativeCode::positionAt(const backend::Safepoint& safepoint, int depth) const {
    Position at = position(infoOf(safepoint.id).position);
    while (at.depth > depth)
        at = position(at.caller);
    return at;
}

} // namespace kalua::jit
