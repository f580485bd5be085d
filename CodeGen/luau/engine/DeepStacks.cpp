#include "engine/DeepStacks.h"

#include "execution/Frames.h"

#include <utility>

namespace kalua::jit {

namespace {

constexpr ptrdiff_t kLargeStackSlots = ptrdiff_t{1} << 16;
/// Whatever recurses is among these.
constexpr int kFramesExamined = 256;
/// A call is bulky if it takes this many slots more than twice what the interpreter's does.
constexpr int32_t kSpareSlots = 16;

bool isBulky(const CodeCache::Stop& stop) {
    if (stop.position.calleeOffset == 0)
        return false;
    const NativeCode& code = *stop.code;
    const Position at = code.position(code.sourcePositionOf(code.infoOf(stop.safepoint.id)));
    const vm::Instruction call = at.proto->instructionAt(at.instruction);
    const int32_t registers = call.op == vm::Opcode::Call ? call.a : at.proto->frameSize;
    return stop.position.calleeOffset > 2 * (at.base + registers + vm::kFrameHeader) + kSpareSlots;
}

} // namespace

void noteFullStack(lua_State* L, CodeCache& cache) {
    if (L->base - L->stack < kLargeStackSlots)
        return;
    vm::Frame frame = vm::Frame::top(L);
    for (int count = 0; count < kFramesExamined && !frame.isBottom(); ++count, frame.ascend(L)) {
        if (frame.nativeAddress == nullptr)
            continue;
        const CodeCache::Stop& stop = cache.stopAt(frame.nativeAddress);
        const vm::Proto* proto = stop.code->proto;
        if (isBulky(stop) && !std::exchange(dataOf(proto)->hasBulkyFrames, true))
            cache.discardIf([&](const NativeCode& code) { return code.proto == proto; });
    }
}

} // namespace kalua::jit
