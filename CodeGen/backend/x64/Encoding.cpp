#include "x64/Encoding.h"

#include <cstring>

namespace kalua::backend::x64 {
namespace {

constexpr uint32_t kShortBranch = 2;

/// The no-ops that the processor manuals recommend, by length.
uint32_t writePadding(uint32_t size, uint8_t* out) {
    using namespace std::string_view_literals;
    constexpr std::array kNops = {""sv,
                                  "\x90"sv,
                                  "\x66\x90"sv,
                                  "\x0f\x1f\x00"sv,
                                  "\x0f\x1f\x40\x00"sv,
                                  "\x0f\x1f\x44\x00\x00"sv,
                                  "\x66\x0f\x1f\x44\x00\x00"sv,
                                  "\x0f\x1f\x80\x00\x00\x00\x00"sv,
                                  "\x0f\x1f\x84\x00\x00\x00\x00\x00"sv,
                                  "\x66\x0f\x1f\x84\x00\x00\x00\x00\x00"sv};
    uint32_t count = 0;
    for (; size != 0; ++count) {
        const std::string_view nop = kNops[std::min<size_t>(size, kNops.size() - 1)];
        out = std::ranges::copy(nop, out).out;
        size -= nop.size();
    }
    return count;
}

} // namespace

uint32_t gapSize(const Gap& gap, int64_t distance) {
    const bool isNear = distance - kShortBranch == static_cast<int8_t>(distance - kShortBranch);
    switch (gap.kind) {
    case Gap::Kind::Jump: return isNear ? kShortBranch : 5;
    case Gap::Kind::IfFlags: return isNear ? kShortBranch : 6;
    case Gap::Kind::Call: return 5;
    default: return 7;
    }
}

uint32_t writeGap(const Gap& gap, int64_t distance, uint8_t* out) {
    const auto displacement = static_cast<int32_t>(distance - gap.size);
    const bool isShort = gap.size == kShortBranch;
    switch (gap.kind) {
    case Gap::Kind::Align: return writePadding(gap.size, out);
    case Gap::Kind::Jump: *out++ = isShort ? 0xeb : 0xe9; break;
    case Gap::Kind::Call: *out++ = 0xe8; break;
    case Gap::Kind::IfFlags:
        if (!isShort)
            *out++ = 0x0f;
        *out++ = (isShort ? 0x70 : 0x80) | gap.code;
        break;
    default: // lea reg, [rip + displacement]
        *out++ = gap.reg < kR8 ? 0x48 : 0x4c;
        *out++ = 0x8d;
        *out++ = (gap.reg % 8) << 3 | 5;
    }
    std::memcpy(out, &displacement, isShort ? 1 : sizeof displacement);
    return 1;
}

std::string gapText(const Gap& gap) {
    constexpr std::array kJumps = {"jo", "jno", "jb", "jae", "je", "jne", "jbe", "ja",
                                   "js", "jns", "jp", "jnp", "jl", "jge", "jle", "jg"};
    switch (gap.kind) {
    case Gap::Kind::Jump: return "jmp";
    case Gap::Kind::Call: return "call";
    case Gap::Kind::IfFlags: return kJumps.at(gap.code);
    default: {
        asmjit::String name;
        adapter::formatOperand(name, asmjit::Arch::kX64, wide(gap.reg));
        return std::string("lea ") + name.data() + ',';
    }
    }
}

} // namespace kalua::backend::x64
