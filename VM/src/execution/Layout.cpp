#include "execution/Layout.h"

#include "execution/Frames.h"

namespace kalua::vm {

#pragma GCC diagnostic ignored "-Winvalid-offsetof"

constinit const LayoutRow kalua_vm_layout[] = {
    // Goes up when the walk changes in a way that no row can say.
    {"version", 1},

    KALUA_FIELD(Object, kind),
    {"Kind.Thread", static_cast<int64_t>(Kind::Thread)},
    {"Kind.Closure", static_cast<int64_t>(Kind::Closure)},
    {"payloadMask", kPayloadMask},
    KALUA_FIELD(String, size),
    KALUA_FIELD(String, bytes),

    KALUA_FIELD(Global, jit),
    KALUA_FIELD(Global, mainThread),
    KALUA_FIELD(Global, running),
    KALUA_FIELD(Global, hostProto),
    KALUA_FIELD(Global, loaded),
    KALUA_FIELD(lua_State, base),
    KALUA_FIELD(lua_State, global),
    KALUA_FIELD(lua_State, pc),
    KALUA_FIELD(lua_State, returnAddress),
    KALUA_FIELD(lua_State, stack),
    KALUA_FIELD(lua_State, stackEnd),
    KALUA_FIELD(lua_State, hiddenSlots),
    KALUA_FIELD(lua_State, isActive),
    KALUA_FIELD(lua_State, outer),

    KALUA_FIELD(Closure, proto),
    {"Closure.hostName", sizeof(Closure) + offsetof(Closure::Host, name), sizeof(char*)},
    KALUA_FIELD(Proto, code),
    KALUA_FIELD(Proto, notes),
    KALUA_FIELD(Proto, isVararg),
    KALUA_FIELD(Proto, debugLevel),
    KALUA_FIELD(Proto, isMain),
    KALUA_FIELD(Proto, name),
    KALUA_FIELD(Proto, source),
    KALUA_FIELD(Proto, jitData),
    KALUA_FIELD(Proto, nextLoaded),
    KALUA_SIZE(Instruction),
    KALUA_FIELD(Instruction, a),
    KALUA_SIZE(InstructionNote),
    KALUA_FIELD(InstructionNote, line),

    KALUA_SIZE(Value),
    {"frameHeader", kFrameHeader},
    {"stackSlack", kStackSlack},
    {"closureSlot", kClosureSlot},
    {"linkSlot", kLinkSlot},
    {"returnSlot", kReturnSlot},
    {"Link.callerMask", Link::kCallerMask},
    {"Link.distanceShift", Link::kDistanceShift},
    {"Link.Interpreter", static_cast<int64_t>(Link::Caller::Interpreter)},
    {"Link.Native", static_cast<int64_t>(Link::Caller::Native)},
    {"Link.Vararg", static_cast<int64_t>(Link::Caller::Vararg)},
    {"Link.SlowPath", static_cast<int64_t>(Link::Caller::SlowPath)},
    {"Link.Operator", static_cast<int64_t>(Link::Caller::Operator)},
    KALUA_SIZE(SlowPathRecord),
    KALUA_FIELD(SlowPathRecord, pc),
    KALUA_FIELD(SlowPathRecord, returnAddress),
    {},
};

} // namespace kalua::vm
