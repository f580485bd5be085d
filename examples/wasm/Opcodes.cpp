#include "Opcodes.h"

#include <algorithm>
#include <array>

namespace wasm {
namespace {

struct Run {
    uint16_t first;
    uint16_t last;
    /// Null for those that the runner has.
    const char* extension = nullptr;
};

constexpr auto kRuns = std::to_array<Run>({
    {0x00, 0x05},
    {0x06, 0x0a, "exceptions"},
    {0x0b, 0x13},
    {0x14, 0x15, "typed references"},
    {0x18, 0x19, "exceptions"},
    {0x1a, 0x1c},
    {0x1f, 0x1f, "exceptions"},
    {0x20, 0x26},
    {0x28, 0xc4},
    {0xd0, 0xd2},
    {0xd3, 0xd3, "garbage collection"},
    {0xd4, 0xd6, "typed references"},
    {0xfb, 0xfb, "garbage collection"},
    {0xfc, 0xfc},
    {0xfd, 0xfd, "SIMD"},
    {0xfe, 0xfe, "threads"},
    {0xfc13, 0xfc16, "wide arithmetic"},
});

const Run* runOf(Opcode opcode) {
    const Run* run = std::ranges::lower_bound(kRuns, static_cast<uint16_t>(opcode), {}, &Run::last);
    return run != kRuns.end() && run->first <= static_cast<uint16_t>(opcode) ? run : nullptr;
}

} // namespace

bool isSupported(Opcode opcode) {
    const Run* run = runOf(opcode);
    return run != nullptr && run->extension == nullptr;
}

void refuse(Opcode opcode, const Reader& reader) {
    if (const Run* run = runOf(opcode); run != nullptr && run->extension != nullptr)
        reader.fail(Fault::Unsupported, run->extension);
    reader.fail(Fault::Malformed,
                "the opcode " + hex(static_cast<uint16_t>(opcode)) + " is unknown");
}

} // namespace wasm
