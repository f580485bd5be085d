#include "NativeCode.h"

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
    case Reason::Interrupt: return "the interrupt callback yielded or changed the state";
    case Reason::Stress: return "stress";
    }
    return "";
}

size_t NativeCode::tableBytes() const {
    const auto bytesOf = [](const auto& table) { return std::span(table).size_bytes(); };
    return bytesOf(sites) + bytesOf(positions) + bytesOf(snapshots) + bytesOf(recipes) +
           bytesOf(objects) + bytesOf(words);
}

backend::Safepoint NativeCode::safepointAt(const void* address) const {
    const auto offset =
        static_cast<uint32_t>(static_cast<const uint8_t*>(address) - installed.start());
    return safepoints.find(offset).value_or(backend::Safepoint{});
}

const Position& NativeCode::positionAt(const backend::Safepoint& safepoint, int depth) const {
    const Position* position = &positions[sites[safepoint.id].innermost()];
    while (position->depth > depth)
        position = &positions[position->caller];
    return *position;
}

} // namespace kalua::jit
