// The operations of the IR, and the one table from which the printer, the parser, the verifier and
// the passes learn about them. A new operation is a row here and a case in each target.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace kalua::backend {

enum class Op : uint8_t {
    // Values that belong to no block. They are unique in a function and usable anywhere.

    /// The bits in `immediate`, zero-extended for 32-bit types. A V128 repeats them in both halves.
    Constant,
    /// A word that differs from run to run. Its encoding has a fixed size; never fold arithmetic on
    /// it.
    Address,
    /// The address of this function's entry.
    Self,
    /// The address of function number `immediate` of the module.
    Symbol,
    /// An address at or near the top of the machine stack, to compare with a limit.
    Stack,
    /// The start of the client's reserved bytes. In a managed frame it moves at any safepoint, so
    /// an instruction that computes with it is never merged or moved: see `Function::readsFrame`.
    Frame,
    /// The first byte past the spill slots. It moves with Frame.
    Outgoing,
    /// The first pinned register. In a managed function it points to the thread.
    Context,
    /// The second, which there points to the shared state.
    Global,

    // Definitions.

    /// What a pass leaves of a removed instruction. Nothing may use it.
    Nop,
    /// Parameter number `immediate`. Parameters open the entry block.
    Parameter,
    /// Operand `n` when control came from predecessor `n`. Phis open their block.
    Phi,
    /// The eight reserved bytes at Frame + `immediate`, which the client never changes afterwards.
    /// It needs no spill slot. It may be removed if unused, but not moved up.
    FrameSlot,
    /// The next result of an internal call. All but the first follow it directly, in order.
    Result,

    // Integers. Arithmetic wraps.

    Add,
    Sub,
    Mul,
    /// The upper half of the double-width product, signed and unsigned.
    MulHigh,
    MulHighUnsigned,
    /// Division truncates and never traps: x / 0 = 0, x % 0 = x, MIN / -1 = MIN, MIN % -1 = 0.
    Div,
    Rem,
    DivUnsigned,
    RemUnsigned,
    And,
    Or,
    Xor,
    Not,
    Neg,
    /// The count is an integer of either width, taken modulo the width of the value.
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    RotateLeft,
    RotateRight,
    /// The counts of zeros give the width for 0.
    CountLeadingZeros,
    CountTrailingZeros,
    PopCount,
    ByteSwap,
    /// Sign-extends the low 8 or 16 bits within the same type.
    SignExtend8,
    SignExtend16,
    /// Arithmetic that leaves like a failed Guard on signed overflow.
    CheckedAdd,
    CheckedSub,
    CheckedMul,

    // Floats, rounded to nearest even. Which NaN an arithmetic operation gives depends on the
    // target; Abs, Neg, CopySign, Min, Max and everything that only moves a value keep payloads.

    FloatAdd,
    FloatSub,
    FloatMul,
    FloatDiv,
    /// b < a ? b : a
    FloatMin,
    /// b > a ? b : a
    FloatMax,
    /// As IEEE 754-2019 has them: a NaN if either is one, and -0 is below 0.
    FloatMinimum,
    FloatMaximum,
    /// The magnitude of a with the sign of b.
    FloatCopySign,
    FloatSqrt,
    FloatAbs,
    FloatNeg,
    FloatFloor,
    FloatCeil,
    FloatTrunc,
    FloatNearest,

    // Conversions.

    /// I32 to a word.
    SignExtend,
    ZeroExtend,
    /// A word to I32.
    Truncate,
    /// An integer of either width to either float.
    IntToFloat,
    UnsignedToFloat,
    /// Truncates. NaN and values out of range give the smallest integer of the result type.
    FloatToInt,
    /// The same, but NaN gives 0, and a value out of range gives the nearest end of the range.
    FloatToIntSaturating,
    FloatToUnsignedSaturating,
    /// F32 to F64, or back.
    FloatConvert,
    /// The same bits as another type of the same size.
    Bitcast,

    // Choices.

    /// The I32 1 if `condition` holds between two integers or two floats, else 0.
    Compare,
    /// (condition, a, b): a if the I32 condition is not 0, else b.
    Select,

    // Vectors, lane by lane as the scalar operations.

    VectorAdd,
    VectorSub,
    VectorMul,
    VectorDiv,
    VectorMin,
    VectorMax,
    VectorSqrt,
    VectorAbs,
    VectorNeg,
    VectorFloor,
    VectorCeil,
    VectorAnd,
    VectorOr,
    VectorXor,
    /// Shifts each 32-bit lane by `immediate`, from 1 to 31.
    VectorShiftLeft,
    VectorShiftRight,
    VectorShiftRightSigned,
    /// A mask: all ones in each lane where `condition` holds, else zeros. For integers the
    /// condition is Equal, Less or Greater.
    VectorCompare,
    /// Of a mask: the I32 0 if no lane is set, else a value other than 0 that the target chooses.
    VectorAny,
    /// The lower (`immediate` 0) or upper (1) half of the 32-bit `lanes`, as doubles.
    VectorWiden,
    /// (lower, upper): two vectors of doubles as one of 32-bit `lanes`. Integers are truncated, and
    /// the target chooses the result for one that is out of range.
    VectorNarrow,
    /// A scalar in every lane.
    Splat,
    /// Of an I32: 32-bit lane `n` is the operand plus `n`.
    Ramp,
    /// Lane number `immediate`. This and the next two take no V256.
    ExtractLane,
    /// (vector, scalar): the vector with lane number `immediate` replaced.
    InsertLane,
    /// 32-bit lane `n` of the result is lane `(immediate >> 2n) & 3` of the operand.
    Shuffle,
    /// Follows the last use of V256 values, or code that does not use AVX would run slowly. It
    /// keeps all other values, and counts as a call so that no V256 lives across it.
    EndWideVectors,

    // Memory, at base + (index << scale) + `immediate`, with any alignment. An I32 index is
    // unsigned.

    /// (base[, index])
    Load,
    /// (value, base[, index])
    Store,

    // Calls. Unless pure, one may read any memory and writes the alias classes in `writes`.

    /// (target, arguments...) by the C ABI; not variadic, and no V128. With `isRuntime` it is a
    /// safepoint: see runtime/Managed.h. Managed frames pass arguments in registers only.
    CallC,
    /// The same by the internal convention: see machine/Conventions.h.
    Call,
    /// (to, from, bytes) and (to, byte, bytes), as `memmove` and `memset`.
    CopyMemory,
    FillMemory,
    /// (target[, p0[, p1]]) gives a Tagged. The callee's Frame is Outgoing + `immediate`.
    CallManaged,
    /// Calls `void helper(Context*)`, found at Global + `immediate`, and keeps every register.
    ColdCall,
    /// (arguments...): calls the routine whose address is at Global + `immediate`. It keeps every
    /// register but a few; see runtime/Managed.h.
    CallRoutine,
    /// Goes on if the I32 operand is not 0; else leaves through the exit, which may read any
    /// memory, or with `mayTrap` raises a signal.
    Guard,

    // Terminators.

    Jump,
    /// To successor 0 if the I32 operand is not 0, else to successor 1.
    Branch,
    /// To the successor that jump table number `immediate` has for the unsigned I32 operand, or
    /// past its end to successor 0. The successors differ, and are at least two.
    Switch,
    /// (values...). A managed function may add a new Frame, set once its return address is read.
    Return,
    /// (target, arguments...): an internal function takes this one's place, and gives its results.
    TailCall,
    /// (target[, p0[, p1]]): enters a managed function with this one's Frame and return address.
    TailJump,
    /// Ends a routine by leaving its work to a helper, as if its caller had made this ColdCall.
    HandOver,
    /// Traps, with the id in `safepoint`.
    Unreachable,
};

/// The rule that relates the types of an operation's operands and result; see ir/Verifier.cpp.
enum class Signature : uint8_t {
    Leaf,
    Phi,
    IntegerBinary,
    IntegerUnary,
    Shift,
    Checked,
    FloatBinary,
    FloatUnary,
    Extend,
    Truncate,
    IntToFloat,
    FloatToInt,
    FloatConvert,
    Bitcast,
    Compare,
    Select,
    VectorBinary,
    FloatVectorBinary,
    FloatVectorUnary,
    VectorShift,
    VectorCompare,
    VectorAny,
    VectorWiden,
    VectorNarrow,
    Splat,
    Ramp,
    ExtractLane,
    InsertLane,
    Shuffle,
    Load,
    Store,
    CallC,
    CopyMemory,
    FillMemory,
    CallManaged,
    CallRoutine,
    Test,
    Return,
};

struct OpInfo {
    enum Trait : uint16_t {
        kPure = 1 << 0,        ///< Depends on its operands alone, and cannot fail.
        kCommutative = 1 << 1, ///< Its two operands may be exchanged.
        kFloating = 1 << 2,    ///< Belongs to no block.
        kReads = 1 << 3,
        kWrites = 1 << 4,
        kCall = 1 << 5,
        kExits = 1 << 6, ///< May leave the function with a frame state.
        kTerminator = 1 << 7,
        kManagedOnly = 1 << 8,
        kUnmanagedOnly = 1 << 9,
        kOrdered = 1 << 10, ///< It stays where it is, though it does nothing.
    };

    /// The fields of `Instruction` that mean something for an operation.
    enum Field : uint8_t {
        kIndex = 1 << 0,     ///< `immediate`, written `index=`.
        kOffset = 1 << 1,    ///< `immediate`, written `offset=`; fits in 32 signed bits.
        kCondition = 1 << 2, ///< `condition`
        kLanes = 1 << 3,     ///< `lanes`
        kMemory = 1 << 4,    ///< `access`, `scale`, `alias`, `isVolatile`
        kEffects = 1 << 5,   ///< `writes`, and for CallC `isPure` and `isRuntime`
        kSafepoint = 1 << 6, ///< `safepoint`, `state`
        kTrap = 1 << 7,      ///< `mayTrap`
    };

    Op op;
    std::string_view name;
    Signature signature;
    uint16_t traits;
    uint8_t fields;

    constexpr bool is(Trait trait) const { return (traits & trait) != 0; }
    constexpr bool has(Field field) const { return (fields & field) != 0; }
};

inline constexpr auto kOperations = [] {
    using enum Signature;
    using enum OpInfo::Trait;
    using enum OpInfo::Field;
    return std::to_array<OpInfo>({
        {Op::Constant, "constant", Leaf, kFloating, 0},
        {Op::Address, "address", Leaf, kFloating, 0},
        {Op::Self, "self", Leaf, kFloating, 0},
        {Op::Symbol, "symbol", Leaf, kFloating | kUnmanagedOnly, 0},
        {Op::Stack, "stack", Leaf, kFloating | kUnmanagedOnly, 0},
        {Op::Frame, "frame", Leaf, kFloating, 0},
        {Op::Outgoing, "outgoing", Leaf, kFloating | kManagedOnly, 0},
        {Op::Context, "context", Leaf, kFloating, 0},
        {Op::Global, "global", Leaf, kFloating, 0},
        {Op::Nop, "nop", Leaf, kPure, 0},
        {Op::Parameter, "parameter", Leaf, 0, kIndex},
        {Op::Phi, "phi", Phi, 0, 0},
        {Op::FrameSlot, "frameslot", Leaf, kManagedOnly, kOffset},
        {Op::Result, "result", Leaf, kOrdered | kUnmanagedOnly, 0},
        {Op::Add, "add", IntegerBinary, kPure | kCommutative, 0},
        {Op::Sub, "sub", IntegerBinary, kPure, 0},
        {Op::Mul, "mul", IntegerBinary, kPure | kCommutative, 0},
        {Op::MulHigh, "mulhigh", IntegerBinary, kPure | kCommutative, 0},
        {Op::MulHighUnsigned, "umulhigh", IntegerBinary, kPure | kCommutative, 0},
        {Op::Div, "div", IntegerBinary, kPure, 0},
        {Op::Rem, "rem", IntegerBinary, kPure, 0},
        {Op::DivUnsigned, "udiv", IntegerBinary, kPure, 0},
        {Op::RemUnsigned, "urem", IntegerBinary, kPure, 0},
        {Op::And, "and", IntegerBinary, kPure | kCommutative, 0},
        {Op::Or, "or", IntegerBinary, kPure | kCommutative, 0},
        {Op::Xor, "xor", IntegerBinary, kPure | kCommutative, 0},
        {Op::Not, "not", IntegerUnary, kPure, 0},
        {Op::Neg, "neg", IntegerUnary, kPure, 0},
        {Op::ShiftLeft, "shl", Shift, kPure, 0},
        {Op::ShiftRight, "shr", Shift, kPure, 0},
        {Op::ShiftRightSigned, "sar", Shift, kPure, 0},
        {Op::RotateLeft, "rotl", Shift, kPure, 0},
        {Op::RotateRight, "rotr", Shift, kPure, 0},
        {Op::CountLeadingZeros, "clz", IntegerUnary, kPure, 0},
        {Op::CountTrailingZeros, "ctz", IntegerUnary, kPure, 0},
        {Op::PopCount, "popcount", IntegerUnary, kPure, 0},
        {Op::ByteSwap, "byteswap", IntegerUnary, kPure, 0},
        {Op::SignExtend8, "sext8", IntegerUnary, kPure, 0},
        {Op::SignExtend16, "sext16", IntegerUnary, kPure, 0},
        {Op::CheckedAdd, "checkedadd", Checked, kExits | kCommutative, kSafepoint | kTrap},
        {Op::CheckedSub, "checkedsub", Checked, kExits, kSafepoint | kTrap},
        {Op::CheckedMul, "checkedmul", Checked, kExits | kCommutative, kSafepoint | kTrap},
        {Op::FloatAdd, "fadd", FloatBinary, kPure | kCommutative, 0},
        {Op::FloatSub, "fsub", FloatBinary, kPure, 0},
        {Op::FloatMul, "fmul", FloatBinary, kPure | kCommutative, 0},
        {Op::FloatDiv, "fdiv", FloatBinary, kPure, 0},
        {Op::FloatMin, "fmin", FloatBinary, kPure, 0},
        {Op::FloatMax, "fmax", FloatBinary, kPure, 0},
        {Op::FloatMinimum, "fminimum", FloatBinary, kPure | kCommutative, 0},
        {Op::FloatMaximum, "fmaximum", FloatBinary, kPure | kCommutative, 0},
        {Op::FloatCopySign, "fcopysign", FloatBinary, kPure, 0},
        {Op::FloatSqrt, "fsqrt", FloatUnary, kPure, 0},
        {Op::FloatAbs, "fabs", FloatUnary, kPure, 0},
        {Op::FloatNeg, "fneg", FloatUnary, kPure, 0},
        {Op::FloatFloor, "ffloor", FloatUnary, kPure, 0},
        {Op::FloatCeil, "fceil", FloatUnary, kPure, 0},
        {Op::FloatTrunc, "ftrunc", FloatUnary, kPure, 0},
        {Op::FloatNearest, "fnearest", FloatUnary, kPure, 0},
        {Op::SignExtend, "sext", Extend, kPure, 0},
        {Op::ZeroExtend, "zext", Extend, kPure, 0},
        {Op::Truncate, "trunc", Truncate, kPure, 0},
        {Op::IntToFloat, "inttofloat", IntToFloat, kPure, 0},
        {Op::UnsignedToFloat, "uinttofloat", IntToFloat, kPure, 0},
        {Op::FloatToInt, "floattoint", FloatToInt, kPure, 0},
        {Op::FloatToIntSaturating, "floattointsat", FloatToInt, kPure, 0},
        {Op::FloatToUnsignedSaturating, "floattouintsat", FloatToInt, kPure, 0},
        {Op::FloatConvert, "fconvert", FloatConvert, kPure, 0},
        {Op::Bitcast, "bitcast", Bitcast, kPure, 0},
        {Op::Compare, "compare", Compare, kPure, kCondition},
        {Op::Select, "select", Select, kPure, 0},
        {Op::VectorAdd, "vadd", VectorBinary, kPure | kCommutative, kLanes},
        {Op::VectorSub, "vsub", VectorBinary, kPure, kLanes},
        {Op::VectorMul, "vmul", VectorBinary, kPure | kCommutative, kLanes},
        {Op::VectorDiv, "vdiv", FloatVectorBinary, kPure, kLanes},
        {Op::VectorMin, "vmin", FloatVectorBinary, kPure, kLanes},
        {Op::VectorMax, "vmax", FloatVectorBinary, kPure, kLanes},
        {Op::VectorSqrt, "vsqrt", FloatVectorUnary, kPure, kLanes},
        {Op::VectorAbs, "vabs", FloatVectorUnary, kPure, kLanes},
        {Op::VectorNeg, "vneg", FloatVectorUnary, kPure, kLanes},
        {Op::VectorFloor, "vfloor", FloatVectorUnary, kPure, kLanes},
        {Op::VectorCeil, "vceil", FloatVectorUnary, kPure, kLanes},
        {Op::VectorAnd, "vand", VectorBinary, kPure | kCommutative, 0},
        {Op::VectorOr, "vor", VectorBinary, kPure | kCommutative, 0},
        {Op::VectorXor, "vxor", VectorBinary, kPure | kCommutative, 0},
        {Op::VectorShiftLeft, "vshl", VectorShift, kPure, kIndex},
        {Op::VectorShiftRight, "vshr", VectorShift, kPure, kIndex},
        {Op::VectorShiftRightSigned, "vsar", VectorShift, kPure, kIndex},
        {Op::VectorCompare, "vcompare", VectorCompare, kPure, kCondition | kLanes},
        {Op::VectorAny, "vany", VectorAny, kPure, 0},
        {Op::VectorWiden, "vwiden", VectorWiden, kPure, kLanes | kIndex},
        {Op::VectorNarrow, "vnarrow", VectorNarrow, kPure, kLanes},
        {Op::Splat, "splat", Splat, kPure, kLanes},
        {Op::Ramp, "ramp", Ramp, kPure, 0},
        {Op::ExtractLane, "extractlane", ExtractLane, kPure, kLanes | kIndex},
        {Op::InsertLane, "insertlane", InsertLane, kPure, kLanes | kIndex},
        {Op::Shuffle, "shuffle", Shuffle, kPure, kIndex},
        {Op::EndWideVectors, "endwide", Leaf, kCall, 0},
        {Op::Load, "load", Load, kReads, kMemory | kOffset | kTrap},
        {Op::Store, "store", Store, kWrites, kMemory | kOffset | kTrap},
        {Op::CallC, "callc", CallC, kCall, kEffects | kSafepoint},
        {Op::Call, "call", CallC, kCall | kUnmanagedOnly, kEffects},
        {Op::CopyMemory, "copy", CopyMemory, kCall, kEffects},
        {Op::FillMemory, "fill", FillMemory, kCall, kEffects},
        {Op::CallManaged, "callmanaged", CallManaged, kCall | kManagedOnly,
         kEffects | kSafepoint | kOffset},
        {Op::ColdCall, "coldcall", Leaf, kCall | kManagedOnly, kEffects | kSafepoint | kOffset},
        {Op::CallRoutine, "callroutine", CallRoutine, kCall | kManagedOnly,
         kEffects | kSafepoint | kOffset},
        {Op::Guard, "guard", Test, kExits, kSafepoint | kTrap},
        {Op::Jump, "jump", Leaf, kTerminator, 0},
        {Op::Branch, "branch", Test, kTerminator, 0},
        {Op::Switch, "switch", Test, kTerminator, 0},
        {Op::Return, "return", Return, kTerminator, 0},
        {Op::TailCall, "tailcall", CallC, kTerminator | kUnmanagedOnly, 0},
        {Op::TailJump, "tailjump", CallManaged, kTerminator | kManagedOnly, 0},
        {Op::HandOver, "handover", Leaf, kTerminator | kManagedOnly, kOffset},
        {Op::Unreachable, "unreachable", Leaf, kTerminator, kSafepoint},
    });
}();

constexpr const OpInfo& info(Op op) {
    return kOperations[static_cast<size_t>(op)];
}
constexpr std::string_view name(Op op) {
    return info(op).name;
}

static_assert(
    [] {
        for (const OpInfo& row : kOperations)
            if (&info(row.op) != &row)
                return false;
        return true;
    }(),
    "kOperations must list the operations in the order of Op");

} // namespace kalua::backend
