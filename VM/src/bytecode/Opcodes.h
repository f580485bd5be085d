// Kalua's register bytecode. The table below is its manual.
//
// R[n] is a register of the running frame, K[n] a constant of the function, U[n] an upvalue of the
// running closure. A jump goes to the instruction `d` places after the next one.
//
// Registers are never aliased. A captured variable that is assigned after its declaration lives in
// a heap cell, and its register holds the cell; any other captured variable is copied into the
// closure. So nothing has to be closed when a scope ends, and registers map directly to SSA values.
//
// A call at A has the function in R[A], the callee's frame header in the next two registers, and
// the arguments from R[A+3]. It destroys every register from A up, and leaves results from R[A].
// A count of `kMultiple` means "up to the top", which the instruction just before has set.
#pragma once

#include "bytecode/Metamethods.h"

#include <array>
#include <cassert>
#include <cstdint>
#include <optional>
#include <string_view>

namespace kalua::vm {

/// Registers from a call's function to its first argument.
inline constexpr int kFrameHeader = 3;
/// In place of a count of values, which is otherwise less.
inline constexpr uint8_t kMultiple = 255;
/// A call takes three registers where upstream's takes one, and upstream allows 255.
inline constexpr int kMaxRegisters = 1024;
/// A longer string may equal one at another address.
inline constexpr size_t kLongestUniqueString = 255;

/// What an instruction's `a`, `b` or `c` names. Lists of registers are `Special`.
enum class OperandRole : uint8_t { None, Read, Write, Immediate, Special };

/// What an instruction's `d` holds.
enum class Wide : uint8_t {
    None,
    Immediate,
    Constant,
    Jump,
    JumpAndConstant, ///< `d` jumps, and `b` and `c` together index a constant
    FieldSite,
    ImportSite,
    TableSite,
    CallSite, ///< only once it is loaded
    Function,
};

namespace trait {
inline constexpr uint8_t kSwapped = 1;    ///< its constant is the left operand
inline constexpr uint8_t kNegated = 2;    ///< it jumps if its test fails
inline constexpr uint8_t kCallPrefix = 4; ///< its Call comes next, and nothing may part them
inline constexpr uint8_t kResults = 8;    ///< it leaves any number of values from R[A]
inline constexpr uint8_t kJoins = 16;     ///< it makes a string of several registers
inline constexpr uint8_t kCounter = 32;   ///< instrumentation put it there
inline constexpr uint8_t kEndsPath = 64;  ///< the next instruction does not follow it
} // namespace trait

// A row has the name, the operands `a`, `b`, `c` and `d`, the operator, and the traits.
// clang-format off
#define KALUA_OPCODES(X) \
    X(Move,           Write,   Read,      None,      None,            None,     0)                   /* R[A] = R[B] */ \
    X(LoadNil,        Write,   None,      None,      None,            None,     0)                   /* R[A] = nil */ \
    X(LoadBool,       Write,   Immediate, None,      None,            None,     0)                   /* R[A] = B ~= 0 */ \
    X(LoadK,          Write,   None,      None,      Constant,        None,     0)                   /* R[A] = K[D] */ \
    X(GetGlobal,      Write,   None,      None,      FieldSite,       Index,    0)                   /* R[A] = environment.name */ \
    X(SetGlobal,      Read,    None,      None,      FieldSite,       NewIndex, 0)                   /* environment.name = R[A] */ \
    X(GetImport,      Write,   None,      None,      ImportSite,      Index,    0)                   /* R[A] = a global that the chunk never assigns, or a member of one */ \
    X(GetUpvalue,     Write,   Immediate, None,      None,            None,     0)                   /* R[A] = U[B], which was captured by value */ \
    X(GetUpvalueCell, Write,   Immediate, None,      None,            None,     0)                   /* R[A] = the content of cell U[B] */ \
    X(SetUpvalueCell, Read,    Immediate, None,      None,            None,     0)                   /* the content of cell U[B] = R[A] */ \
    X(NewCell,        Write,   Read,      None,      None,            None,     0)                   /* R[A] = a new cell that holds R[B] */ \
    X(GetCell,        Write,   Read,      None,      None,            None,     0)                   /* R[A] = the content of cell R[B] */ \
    X(SetCell,        Read,    Read,      None,      None,            None,     0)                   /* the content of cell R[B] = R[A] */ \
    X(GetField,       Write,   Read,      None,      FieldSite,       Index,    0)                   /* R[A] = R[B].name */ \
    X(SetField,       Read,    Read,      None,      FieldSite,       NewIndex, 0)                   /* R[B].name = R[A] */ \
    X(GetIndex,       Write,   Read,      Read,      None,            Index,    0)                   /* R[A] = R[B][R[C]] */ \
    X(SetIndex,       Read,    Read,      Read,      None,            NewIndex, 0)                   /* R[B][R[C]] = R[A] */ \
    X(GetIndexN,      Write,   Read,      None,      Immediate,       Index,    0)                   /* R[A] = R[B][D], for 0 <= D < 2^24 */ \
    X(SetIndexN,      Read,    Read,      None,      Immediate,       NewIndex, 0)                   /* R[B][D] = R[A], for 0 <= D < 2^24 */ \
    X(GetMethod,      Special, Read,      None,      FieldSite,       Index,    kCallPrefix)         /* R[A+3] = R[B]; R[A] = its method; the Call comes next */ \
    X(NewRecord,      Write,   Special,   Immediate, TableSite,       None,     0)                   /* R[A] = a table with the site's C keys, set from R[B]...; C may be 0 */ \
    X(NewArray,       Write,   Special,   Immediate, TableSite,       None,     0)                   /* R[A] = {R[B], ... R[B+C-1]}, for C >= 1 */ \
    X(SetList,        Read,    Special,   Immediate, Immediate,       None,     0)                   /* R[A][D], R[A][D+1]... = C values from R[B]; C may be kMultiple */ \
    X(Closure,        Write,   None,      None,      Function,        None,     0)                   /* R[A] = a closure of child D; capturing register A captures itself */ \
    X(SharedClosure,  Write,   None,      None,      Function,        None,     0)                   /* the same, but may give the first one again if it would be equal */ \
    X(Add,            Write,   Read,      Read,      None,            Add,      0)                   /* R[A] = R[B] + R[C] */ \
    X(Sub,            Write,   Read,      Read,      None,            Sub,      0)                   /* R[A] = R[B] - R[C] */ \
    X(Mul,            Write,   Read,      Read,      None,            Mul,      0)                   /* R[A] = R[B] * R[C] */ \
    X(Div,            Write,   Read,      Read,      None,            Div,      0)                   /* R[A] = R[B] / R[C] */ \
    X(FloorDiv,       Write,   Read,      Read,      None,            FloorDiv, 0)                   /* R[A] = R[B] // R[C] */ \
    X(Mod,            Write,   Read,      Read,      None,            Mod,      0)                   /* R[A] = R[B] % R[C] */ \
    X(Pow,            Write,   Read,      Read,      None,            Pow,      0)                   /* R[A] = R[B] ^ R[C] */ \
    X(AddK,           Write,   Read,      None,      Constant,        Add,      0)                   /* R[A] = R[B] + the number K[D] */ \
    X(SubK,           Write,   Read,      None,      Constant,        Sub,      0)                   /* R[A] = R[B] - the number K[D] */ \
    X(MulK,           Write,   Read,      None,      Constant,        Mul,      0)                   /* R[A] = R[B] * the number K[D] */ \
    X(DivK,           Write,   Read,      None,      Constant,        Div,      0)                   /* R[A] = R[B] / the number K[D] */ \
    X(FloorDivK,      Write,   Read,      None,      Constant,        FloorDiv, 0)                   /* R[A] = R[B] // the number K[D] */ \
    X(ModK,           Write,   Read,      None,      Constant,        Mod,      0)                   /* R[A] = R[B] % the number K[D] */ \
    X(PowK,           Write,   Read,      None,      Constant,        Pow,      0)                   /* R[A] = R[B] ^ the number K[D] */ \
    X(KAdd,           Write,   Read,      None,      Constant,        Add,      kSwapped)            /* R[A] = the number K[D] + R[B] */ \
    X(KSub,           Write,   Read,      None,      Constant,        Sub,      kSwapped)            /* R[A] = the number K[D] - R[B] */ \
    X(KMul,           Write,   Read,      None,      Constant,        Mul,      kSwapped)            /* R[A] = the number K[D] * R[B] */ \
    X(KDiv,           Write,   Read,      None,      Constant,        Div,      kSwapped)            /* R[A] = the number K[D] / R[B] */ \
    X(Negate,         Write,   Read,      None,      None,            Negate,   0)                   /* R[A] = -R[B] */ \
    X(Not,            Write,   Read,      None,      None,            None,     0)                   /* R[A] = not R[B] */ \
    X(Length,         Write,   Read,      None,      None,            Len,      0)                   /* R[A] = #R[B] */ \
    X(Concat,         Write,   Special,   Immediate, None,            Concat,   kJoins)              /* R[A] = R[B] .. ... .. R[B+C-1], which it destroys */ \
    X(Interpolate,    Write,   Special,   Immediate, None,            ToString, kJoins)              /* R[A] = tostring of each of R[B] ... R[B+C-1], joined; destroys them */ \
    X(Jump,           None,    None,      None,      Jump,            None,     kEndsPath)           /* jump forward */ \
    X(Loop,           None,    None,      None,      Jump,            None,     kEndsPath)           /* poll, and jump back */ \
    X(JumpIf,         Read,    None,      None,      Jump,            None,     0)                   /* jump forward if R[A] */ \
    X(JumpIfNot,      Read,    None,      None,      Jump,            None,     kNegated)            /* jump forward if not R[A] */ \
    X(JumpEq,         Read,    Read,      None,      Jump,            Eq,       0)                   /* jump forward if R[A] == R[B] */ \
    X(JumpNotEq,      Read,    Read,      None,      Jump,            Eq,       kNegated)            /* jump forward if R[A] ~= R[B] */ \
    X(JumpLt,         Read,    Read,      None,      Jump,            Lt,       0)                   /* jump forward if R[A] < R[B] */ \
    X(JumpNotLt,      Read,    Read,      None,      Jump,            Lt,       kNegated)            /* jump forward unless R[A] < R[B] */ \
    X(JumpLe,         Read,    Read,      None,      Jump,            Le,       0)                   /* jump forward if R[A] <= R[B] */ \
    X(JumpNotLe,      Read,    Read,      None,      Jump,            Le,       kNegated)            /* jump forward unless R[A] <= R[B] */ \
    X(JumpEqK,        Read,    None,      None,      JumpAndConstant, Eq,       0)                   /* jump forward if R[A] == K: nil, a boolean, a number or a string of up to kLongestUniqueString bytes */ \
    X(JumpNotEqK,     Read,    None,      None,      JumpAndConstant, Eq,       kNegated)            /* jump forward if R[A] ~= such a K */ \
    X(JumpLtK,        Read,    None,      None,      JumpAndConstant, Lt,       0)                   /* jump forward if R[A] < the number K */ \
    X(JumpNotLtK,     Read,    None,      None,      JumpAndConstant, Lt,       kNegated)            /* jump forward unless R[A] < the number K */ \
    X(JumpLeK,        Read,    None,      None,      JumpAndConstant, Le,       0)                   /* jump forward if R[A] <= the number K */ \
    X(JumpNotLeK,     Read,    None,      None,      JumpAndConstant, Le,       kNegated)            /* jump forward unless R[A] <= the number K */ \
    X(JumpGtK,        Read,    None,      None,      JumpAndConstant, Lt,       kSwapped)            /* jump forward if the number K < R[A] */ \
    X(JumpNotGtK,     Read,    None,      None,      JumpAndConstant, Lt,       kSwapped | kNegated) /* jump forward unless the number K < R[A] */ \
    X(JumpGeK,        Read,    None,      None,      JumpAndConstant, Le,       kSwapped)            /* jump forward if the number K <= R[A] */ \
    X(JumpNotGeK,     Read,    None,      None,      JumpAndConstant, Le,       kSwapped | kNegated) /* jump forward unless the number K <= R[A] */ \
    X(ForPrepare,     Special, None,      None,      Jump,            None,     0)                   /* make numbers of index R[A], limit R[A+1] and step R[A+2]; jump past an empty loop */ \
    X(ForLoop,        Special, None,      None,      Jump,            None,     0)                   /* poll, step R[A], and jump back while in range; the body never assigns R[A] */ \
    X(IterPrepare,    Special, None,      None,      Jump,            Iter,     kEndsPath)           /* turn R[A-3] ... R[A-1] into an iteration's state; jump to its IterNext */ \
    X(IterNext,       Special, None,      Immediate, Jump,            None,     0)                   /* poll; over a table, set C variables from R[A] and jump back, or else skip the IterCheck; over a function, call it at A for C results (this needs 5 registers) */ \
    X(IterCheck,      Special, None,      None,      Jump,            None,     0)                   /* follows IterNext: unless R[A] is nil, R[A-1] = R[A] and jump back */ \
    X(Builtin,        Special, Special,   Special,   Immediate,       None,     kCallPrefix)         /* precedes a Call at A that is expected to reach a builtin; see BuiltinCall */ \
    X(Call,           Special, Immediate, Immediate, CallSite,        Call,     kResults)            /* call at A with B arguments for C results; either may be kMultiple */ \
    X(Return,         Special, Immediate, None,      None,            None,     kEndsPath)           /* return B values from R[A]; B may be kMultiple */ \
    X(Vararg,         Special, Immediate, None,      None,            None,     kResults)            /* B values from R[A] = ...; B may be kMultiple */ \
    X(Coverage,       None,    None,      None,      Immediate,       None,     0)                   /* add 1 to the hits of its line; once loaded, D is its number in the function */ \
    X(Count,          None,    Immediate, None,      Immediate,       None,     kCounter)            /* add 1 to counter D, of kind B; see Instrumentation.h */ \
    X(CountString,    Read,    Immediate, None,      Immediate,       None,     kCounter)            /* the same if R[A] is a string */ \
    X(Breakpoint,     None,    None,      None,      None,            None,     0)                   /* stands in for an instruction while a debugger has a breakpoint on it */
// clang-format on

enum class Opcode : uint16_t {
#define KALUA_NAME(name, ...) name,
    KALUA_OPCODES(KALUA_NAME)
#undef KALUA_NAME
};

struct OpcodeInfo {
    std::string_view name;
    OperandRole a, b, c;
    Wide d;
    /// The operator that it applies, by the metamethod that it may call.
    Metamethod method;
    uint8_t traits;

    [[nodiscard]] constexpr bool has(uint8_t trait) const { return (traits & trait) != 0; }
    /// Whether it reads or writes a key of the value in R[B].
    [[nodiscard]] constexpr bool indexesRegister() const {
        return b == OperandRole::Read &&
               (method == Metamethod::Index || method == Metamethod::NewIndex);
    }
};

inline constexpr std::array kOpcodes = [] {
    using namespace trait;
#define KALUA_ROW(name, a, b, c, d, method, traits)                                                \
    OpcodeInfo{#name,   OperandRole::a,     OperandRole::b, OperandRole::c,                        \
               Wide::d, Metamethod::method, traits},
    return std::array{KALUA_OPCODES(KALUA_ROW)};
#undef KALUA_ROW
}();

constexpr const OpcodeInfo& infoOf(Opcode op) {
    assert(static_cast<size_t>(op) < kOpcodes.size() && "a shortcut was read as an opcode");
    return kOpcodes[static_cast<size_t>(op)];
}

/// The opcode that applies an operator with this `d` and just these traits, if there is one.
constexpr std::optional<Opcode> findOpcode(Metamethod method, Wide d, uint8_t traits = 0) {
    for (size_t index = 0; index < kOpcodes.size(); ++index)
        if (const OpcodeInfo& row = kOpcodes[index];
            row.method == method && row.d == d && row.traits == traits)
            return static_cast<Opcode>(index);
    return std::nullopt;
}

/// The same, for one that must exist.
constexpr Opcode opcodeFor(Metamethod method, Wide d, uint8_t traits = 0) {
    return findOpcode(method, d, traits).value();
}

struct Instruction {
    Opcode op = Opcode::Move;
    uint16_t a = 0, b = 0, c = 0;
    int32_t d = 0;

    /// The constant of a `JumpAndConstant` instruction.
    [[nodiscard]] constexpr uint32_t comparedConstant() const { return b | uint32_t{c} << 16; }
    constexpr void setComparedConstant(uint32_t index) {
        b = static_cast<uint16_t>(index);
        c = static_cast<uint16_t>(index >> 16);
    }
};
static_assert(sizeof(Instruction) == 12);

constexpr Instruction makeInstruction(Opcode op, int a = 0, int b = 0, int c = 0, int64_t d = 0) {
    return {op, static_cast<uint16_t>(a), static_cast<uint16_t>(b), static_cast<uint16_t>(c),
            static_cast<int32_t>(d)};
}

/// The operands of `Builtin`. If R[A] is the expected builtin and the arguments suit its fast form,
/// the instruction gives the result that the following Call wants, and skips it. Otherwise it
/// copies the arguments into place and lets the Call run. The Call wants 0, 1 or kMultiple results.
struct BuiltinCall {
    /// Up to this many arguments may sit in any registers below A+3, or in their own place. More,
    /// and kMultiple, are in place already.
    static constexpr int kLooseArguments = 3;

    uint8_t builtin = 0;
    uint8_t count = 0;
    std::array<uint16_t, kLooseArguments> loose{};

    static constexpr BuiltinCall decode(Instruction from) {
        const auto d = static_cast<uint32_t>(from.d);
        return {static_cast<uint8_t>(d),
                static_cast<uint8_t>(d >> 8),
                {from.b, from.c, static_cast<uint16_t>(d >> 16)}};
    }
    [[nodiscard]] constexpr Instruction encode(int a) const {
        return makeInstruction(Opcode::Builtin, a, loose[0], loose[1],
                               builtin | count << 8 | loose[2] << 16);
    }
};

} // namespace kalua::vm
