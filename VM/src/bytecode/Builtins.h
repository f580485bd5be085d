// Library functions that the interpreter and the JIT can run without a call. They are recognized by
// value at run time; the name only tells the bytecode compiler which one to expect.
#pragma once

#include "bytecode/Module.h"

namespace kalua::vm {

/// What a builtin may change, of all that native code can know.
enum class Changes : uint8_t {
    Nothing, ///< but the bytes of buffers, which native code reads afresh after any call
    Tables,
    Anything, ///< its fast form changes nothing, but the whole function may run a script
};

// A row has:
//  - its name here, its library (empty for a global) and its name there;
//  - its result, a TypeHint. Other than Any, that also says that there is exactly one;
//  - what it Changes;
//  - its forms in C++, the whole function and the fast one; see lib/FastBuiltins.cpp;
//  - how native code inlines it; see lower/builtins/Lowering.h in the JIT. `pcall`, which
//    makes a frame, has lower/ProtectedCalls.h instead, and `unpack` has lower/Varargs.h.
// Each layer expands only the columns that it knows, so this file includes neither of those.
// clang-format off
#define KALUA_BUILTINS(X) \
    X(Assert,          "",        "assert",       Any,     Nothing,  kFastForm<fastAssert>,              assertion) \
    X(Type,            "",        "type",         String,  Nothing,  kFastForm<fastType>,                typeName<false>) \
    X(Typeof,          "",        "typeof",       String,  Nothing,  kFastForm<fastTypeof>,              typeName<true>) \
    X(RawGet,          "",        "rawget",       Any,     Nothing,  kFastForm<fastRawGet>,              kOutOfLine) \
    X(RawSet,          "",        "rawset",       Table,   Tables,   kFastForm<fastRawSet>,              kOutOfLine) \
    X(RawEqual,        "",        "rawequal",     Boolean, Nothing,  kFastForm<fastRawEqual>,            kOutOfLine) \
    X(RawLen,          "",        "rawlen",       Number,  Nothing,  kFastForm<fastRawLength>,           kOutOfLine) \
    X(GetMetatable,    "",        "getmetatable", Any,     Nothing,  kFastForm<fastGetMetatable>,        getMetatable) \
    X(SetMetatable,    "",        "setmetatable", Table,   Tables,   kFastForm<fastSetMetatable>,        setMetatable) \
    X(ToNumber,        "",        "tonumber",     Any,     Nothing,  kFastForm<fastToNumber>,            kOutOfLine) \
    X(ToString,        "",        "tostring",     String,  Anything, kFastForm<fastToString>,            kOutOfLine) \
    X(Random,          "math",    "random",       Number,  Nothing,  kFastForm<fastRandom>,              random) \
    X(Abs,             "math",    "abs",          Number,  Nothing,  kBound<absolute>,                   absolute) \
    X(Floor,           "math",    "floor",        Number,  Nothing,  kBound<roundDown>,                  rounded<Op::FloatFloor>) \
    X(Ceil,            "math",    "ceil",         Number,  Nothing,  kBound<roundUp>,                    rounded<Op::FloatCeil>) \
    X(Round,           "math",    "round",        Number,  Nothing,  kBound<roundToNearest>,             roundToNearest) \
    X(Sqrt,            "math",    "sqrt",         Number,  Nothing,  kBound<squareRoot>,                 squareRoot) \
    X(Sign,            "math",    "sign",         Number,  Nothing,  kBound<sign<double>>,               sign) \
    X(Min,             "math",    "min",          Number,  Nothing,  kFolded<Least>,                     minimum) \
    X(Max,             "math",    "max",          Number,  Nothing,  kFolded<Greatest>,                  maximum) \
    X(Clamp,           "math",    "clamp",        Number,  Nothing,  kFastForm<fastClamp>,               clamp) \
    X(Lerp,            "math",    "lerp",         Number,  Nothing,  kBound<interpolateNumbers>,         lerp) \
    X(Sin,             "math",    "sin",          Number,  Nothing,  kBound<sine>,                       callOf<lib::sine>) \
    X(Cos,             "math",    "cos",          Number,  Nothing,  kBound<cosine>,                     callOf<lib::cosine>) \
    X(Tan,             "math",    "tan",          Number,  Nothing,  kBound<tangent>,                    callOf<lib::tangent>) \
    X(Asin,            "math",    "asin",         Number,  Nothing,  kBound<arcSine>,                    callOf<lib::arcSine>) \
    X(Acos,            "math",    "acos",         Number,  Nothing,  kBound<arcCosine>,                  callOf<lib::arcCosine>) \
    X(Atan,            "math",    "atan",         Number,  Nothing,  kBound<arcTangent>,                 callOf<lib::arcTangent>) \
    X(Atan2,           "math",    "atan2",        Number,  Nothing,  kBound<arcTangent2>,                callOf<lib::arcTangent2>) \
    X(Exp,             "math",    "exp",          Number,  Nothing,  kBound<exponential>,                callOf<lib::exponential>) \
    X(Log,             "math",    "log",          Number,  Nothing,  kFastForm<fastLogarithm>,           logarithm) \
    X(Pow,             "math",    "pow",          Number,  Nothing,  kBound<power>,                      powerOf) \
    X(Fmod,            "math",    "fmod",         Number,  Nothing,  kBound<truncatedModulo>,            callOf<lib::truncatedModulo>) \
    X(Sinh,            "math",    "sinh",         Number,  Nothing,  kBound<hyperbolicSine>,             callOf<lib::hyperbolicSine>) \
    X(Cosh,            "math",    "cosh",         Number,  Nothing,  kBound<hyperbolicCosine>,           callOf<lib::hyperbolicCosine>) \
    X(Tanh,            "math",    "tanh",         Number,  Nothing,  kBound<hyperbolicTangent>,          callOf<lib::hyperbolicTangent>) \
    X(Log10,           "math",    "log10",        Number,  Nothing,  kBound<decimalLogarithm>,           callOf<lib::decimalLogarithm>) \
    X(Deg,             "math",    "deg",          Number,  Nothing,  kBound<toDegrees>,                  byDegree<Op::FloatDiv>) \
    X(Rad,             "math",    "rad",          Number,  Nothing,  kBound<toRadians>,                  byDegree<Op::FloatMul>) \
    X(Ldexp,           "math",    "ldexp",        Number,  Nothing,  kBound<scale>,                      scale) \
    X(Frexp,           "math",    "frexp",        Any,     Nothing,  kNoFastForm,                        splitExponent) \
    X(Modf,            "math",    "modf",         Any,     Nothing,  kNoFastForm,                        splitFraction) \
    X(Map,             "math",    "map",          Number,  Nothing,  kBound<mapRange>,                   mapRange) \
    X(Noise,           "math",    "noise",        Number,  Nothing,  kFastForm<fastNoise>,               noise) \
    X(IsNan,           "math",    "isnan",        Boolean, Nothing,  kBound<isNan>,                      sizeIs<Condition::Unordered>) \
    X(IsInf,           "math",    "isinf",        Boolean, Nothing,  kBound<isInfinite>,                 sizeIs<Condition::Equal>) \
    X(IsFinite,        "math",    "isfinite",     Boolean, Nothing,  kBound<isFinite>,                   sizeIs<Condition::Less>) \
    X(RandomSeed,      "math",    "randomseed",   Any,     Nothing,  kFastForm<fastRandomSeed>,          kOutOfLine) \
    X(Band,            "bit32",   "band",         Number,  Nothing,  kFolded<AllAnd<uint32_t>>,          onBits<Op::And>) \
    X(Bor,             "bit32",   "bor",          Number,  Nothing,  kFolded<AllOr<uint32_t>>,           onBits<Op::Or>) \
    X(Bxor,            "bit32",   "bxor",         Number,  Nothing,  kFolded<AllXor<uint32_t>>,          onBits<Op::Xor>) \
    X(Bnot,            "bit32",   "bnot",         Number,  Nothing,  kBound<bitNot<uint32_t>>,           onBits<Op::Not>) \
    X(Btest,           "bit32",   "btest",        Boolean, Nothing,  kFastForm<fastTestBits<uint32_t>>,  testBits<uint32_t>) \
    X(Lshift,          "bit32",   "lshift",       Number,  Nothing,  kBound<shiftLeft<uint32_t>>,        onBits<Op::ShiftLeft>) \
    X(Rshift,          "bit32",   "rshift",       Number,  Nothing,  kBound<shiftRight<uint32_t>>,       onBits<Op::ShiftRight>) \
    X(Arshift,         "bit32",   "arshift",      Number,  Nothing,  kBound<shiftRightSigned<uint32_t>>, onBits<Op::ShiftRightSigned>) \
    X(Lrotate,         "bit32",   "lrotate",      Number,  Nothing,  kBound<rotateLeft<uint32_t>>,       onBits<Op::RotateLeft>) \
    X(Rrotate,         "bit32",   "rrotate",      Number,  Nothing,  kBound<rotateRight<uint32_t>>,      onBits<Op::RotateRight>) \
    X(Extract,         "bit32",   "extract",      Number,  Nothing,  kExtracts<uint32_t>,                extractBits<uint32_t>) \
    X(Replace,         "bit32",   "replace",      Number,  Nothing,  kReplaces<uint32_t>,                replaceBits<uint32_t>) \
    X(Countlz,         "bit32",   "countlz",      Number,  Nothing,  kBound<leadingZeros<uint32_t>>,     onBits<Op::CountLeadingZeros>) \
    X(Countrz,         "bit32",   "countrz",      Number,  Nothing,  kBound<trailingZeros<uint32_t>>,    onBits<Op::CountTrailingZeros>) \
    X(Byteswap,        "bit32",   "byteswap",     Number,  Nothing,  kBound<swapBytes<uint32_t>>,        onBits<Op::ByteSwap>) \
    X(StringByte,      "string",  "byte",         Any,     Nothing,  kFastForm<fastByte>,                stringByte) \
    X(StringChar,      "string",  "char",         String,  Nothing,  kFastForm<fastCharacter>,           stringChar) \
    X(StringLen,       "string",  "len",          Number,  Nothing,  kBound<stringLength>,               stringLength) \
    X(StringSub,       "string",  "sub",          String,  Nothing,  kFastForm<fastSubstring>,           substring) \
    X(TableInsert,     "table",   "insert",       Any,     Tables,   kFastForm<fastInsert>,              tableInsert) \
    X(TableRemove,     "table",   "remove",       Any,     Tables,   kFastForm<fastRemove>,              tableRemove) \
    X(TableCreate,     "table",   "create",       Table,   Nothing,  kFastForm<fastCreate>,              kOutOfLine) \
    X(TableClone,      "table",   "clone",        Table,   Nothing,  kFastForm<fastClone>,               kOutOfLine) \
    X(TableFind,       "table",   "find",         Any,     Anything, kFastForm<fastFind>,                kOutOfLine) \
    X(BufferLen,       "buffer",  "len",          Number,  Nothing,  kBound<bufferLength>,               bufferLength) \
    X(BufferCreate,    "buffer",  "create",       Buffer,  Nothing,  kFastForm<fastBuffer>,              kOutOfLine) \
    X(BufferFromString,"buffer",  "fromstring",   Buffer,  Nothing,  kFastForm<fastBufferOf>,             kOutOfLine) \
    X(BufferToString,  "buffer",  "tostring",     String,  Nothing,  kFastForm<fastBufferText>,          kOutOfLine) \
    X(ReadString,      "buffer",  "readstring",   String,  Nothing,  kFastForm<fastReadString>,          kOutOfLine) \
    X(WriteString,     "buffer",  "writestring",  Any,     Nothing,  kTries<TextWrites>,                 tryDirectly<lib::TextWrites>) \
    X(BufferCopy,      "buffer",  "copy",         Any,     Nothing,  kTries<Copies>,                     tryDirectly<lib::Copies>) \
    X(BufferFill,      "buffer",  "fill",         Any,     Nothing,  kTries<Fills>,                      tryDirectly<lib::Fills>) \
    X(ReadBits,        "buffer",  "readbits",     Number,  Nothing,  kTries<BitReads>,                   tryDirectly<lib::BitReads>) \
    X(WriteBits,       "buffer",  "writebits",    Any,     Nothing,  kTries<BitWrites>,                  tryDirectly<lib::BitWrites>) \
    X(ReadI8,          "buffer",  "readi8",       Number,  Nothing,  kReads<int8_t>,                     bufferRead<int8_t>) \
    X(ReadU8,          "buffer",  "readu8",       Number,  Nothing,  kReads<uint8_t>,                    bufferRead<uint8_t>) \
    X(ReadI16,         "buffer",  "readi16",      Number,  Nothing,  kReads<int16_t>,                    bufferRead<int16_t>) \
    X(ReadU16,         "buffer",  "readu16",      Number,  Nothing,  kReads<uint16_t>,                   bufferRead<uint16_t>) \
    X(ReadI32,         "buffer",  "readi32",      Number,  Nothing,  kReads<int32_t>,                    bufferRead<int32_t>) \
    X(ReadU32,         "buffer",  "readu32",      Number,  Nothing,  kReads<uint32_t>,                   bufferRead<uint32_t>) \
    X(ReadF32,         "buffer",  "readf32",      Number,  Nothing,  kReads<float>,                      bufferRead<float>) \
    X(ReadF64,         "buffer",  "readf64",      Number,  Nothing,  kReads<double>,                     bufferRead<double>) \
    X(WriteI8,         "buffer",  "writei8",      Any,     Nothing,  kWrites<uint8_t>,                   bufferWrite<uint8_t>) \
    X(WriteU8,         "buffer",  "writeu8",      Any,     Nothing,  kWrites<uint8_t>,                   bufferWrite<uint8_t>) \
    X(WriteI16,        "buffer",  "writei16",     Any,     Nothing,  kWrites<uint16_t>,                  bufferWrite<uint16_t>) \
    X(WriteU16,        "buffer",  "writeu16",     Any,     Nothing,  kWrites<uint16_t>,                  bufferWrite<uint16_t>) \
    X(WriteI32,        "buffer",  "writei32",     Any,     Nothing,  kWrites<uint32_t>,                  bufferWrite<uint32_t>) \
    X(WriteU32,        "buffer",  "writeu32",     Any,     Nothing,  kWrites<uint32_t>,                  bufferWrite<uint32_t>) \
    X(WriteF32,        "buffer",  "writef32",     Any,     Nothing,  kWrites<float>,                     bufferWrite<float>) \
    X(WriteF64,        "buffer",  "writef64",     Any,     Nothing,  kWrites<double>,                    bufferWrite<double>) \
    X(ReadInteger,     "buffer",  "readinteger",  Integer, Nothing,  kReads<int64_t>,                    bufferRead<int64_t>) \
    X(WriteInteger,    "buffer",  "writeinteger", Any,     Nothing,  kWrites<int64_t>,                   bufferWrite<int64_t>) \
    X(VectorCreate,    "vector",  "create",       Vector,  Nothing,  kFastForm<fastVector>,              createVector) \
    X(VectorDot,       "vector",  "dot",          Number,  Nothing,  kBound<dot>,                        dot) \
    X(VectorCross,     "vector",  "cross",        Vector,  Nothing,  kBound<cross>,                      cross) \
    X(VectorMagnitude, "vector",  "magnitude",    Number,  Nothing,  kBound<magnitude>,                  magnitude) \
    X(VectorNormalize, "vector",  "normalize",    Vector,  Nothing,  kBound<normalize>,                  normalize) \
    X(VectorAngle,     "vector",  "angle",        Number,  Nothing,  kFastForm<fastAngle>,               angle) \
    X(VectorFloor,     "vector",  "floor",        Vector,  Nothing,  kBound<eachLane<roundDown>>,        eachLane<Op::VectorFloor>) \
    X(VectorCeil,      "vector",  "ceil",         Vector,  Nothing,  kBound<eachLane<roundUp>>,          eachLane<Op::VectorCeil>) \
    X(VectorAbs,       "vector",  "abs",          Vector,  Nothing,  kBound<eachLane<absolute>>,         eachLane<Op::VectorAbs>) \
    X(VectorSign,      "vector",  "sign",         Vector,  Nothing,  kBound<eachLane<sign<double>>>,     signOfLanes) \
    X(VectorMin,       "vector",  "min",          Vector,  Nothing,  kFolded<LanesOf<minimum>>,          foldLanes<Op::VectorMin>) \
    X(VectorMax,       "vector",  "max",          Vector,  Nothing,  kFolded<LanesOf<maximum>>,          foldLanes<Op::VectorMax>) \
    X(VectorClamp,     "vector",  "clamp",        Vector,  Nothing,  kTries<Overloads<tryClampLanes>>,   clampLanes) \
    X(VectorLerp,      "vector",  "lerp",         Vector,  Nothing,  kBound<interpolateLanes>,           interpolateLanes) \
    X(IntegerAdd,      "integer", "add",          Integer, Nothing,  kBound<wrappingAdd>,                onIntegers<Op::Add>) \
    X(IntegerSub,      "integer", "sub",          Integer, Nothing,  kBound<wrappingSubtract>,           onIntegers<Op::Sub>) \
    X(IntegerMul,      "integer", "mul",          Integer, Nothing,  kBound<wrappingMultiply>,           onIntegers<Op::Mul>) \
    X(IntegerBand,     "integer", "band",         Integer, Nothing,  kFolded<AllAnd<int64_t>>,           onIntegers<Op::And>) \
    X(IntegerBor,      "integer", "bor",          Integer, Nothing,  kFolded<AllOr<int64_t>>,            onIntegers<Op::Or>) \
    X(IntegerBxor,     "integer", "bxor",         Integer, Nothing,  kFolded<AllXor<int64_t>>,           onIntegers<Op::Xor>) \
    X(IntegerBnot,     "integer", "bnot",         Integer, Nothing,  kBound<bitNot<int64_t>>,            onIntegers<Op::Not>) \
    X(IntegerLshift,   "integer", "lshift",       Integer, Nothing,  kBound<shiftLeft<int64_t>>,         onIntegers<Op::ShiftLeft>) \
    X(IntegerRshift,   "integer", "rshift",       Integer, Nothing,  kBound<shiftRight<int64_t>>,        onIntegers<Op::ShiftRight>) \
    X(IntegerLrotate,  "integer", "lrotate",      Integer, Nothing,  kBound<rotateLeft<int64_t>>,        onIntegers<Op::RotateLeft>) \
    X(IntegerRrotate,  "integer", "rrotate",      Integer, Nothing,  kBound<rotateRight<int64_t>>,       onIntegers<Op::RotateRight>) \
    X(IntegerArshift,  "integer", "arshift",      Integer, Nothing,  kBound<shiftRightSigned<int64_t>>,  onIntegers<Op::ShiftRightSigned>) \
    X(IntegerNeg,      "integer", "neg",          Integer, Nothing,  kBound<wrappingNegate>,             onIntegers<Op::Neg>) \
    X(IntegerBswap,    "integer", "bswap",        Integer, Nothing,  kBound<swapBytes<int64_t>>,         onIntegers<Op::ByteSwap>) \
    X(IntegerCreate,   "integer", "create",       Any,     Nothing,  kFastForm<fastInteger>,             createInteger) \
    X(IntegerToNumber, "integer", "tonumber",     Number,  Nothing,  kBound<integerToNumber>,            integerToNumber) \
    X(IntegerFromText, "integer", "fromstring",   Any,     Nothing,  kFastForm<fastIntegerOfText>,       kOutOfLine) \
    X(IntegerDiv,      "integer", "div",          Integer, Nothing,  kDivides<Division::Div>,            divide<lib::Division::Div>) \
    X(IntegerRem,      "integer", "rem",          Integer, Nothing,  kDivides<Division::Rem>,            divide<lib::Division::Rem>) \
    X(IntegerIdiv,     "integer", "idiv",         Integer, Nothing,  kDivides<Division::Idiv>,           divide<lib::Division::Idiv>) \
    X(IntegerMod,      "integer", "mod",          Integer, Nothing,  kDivides<Division::Mod>,            divide<lib::Division::Mod>) \
    X(IntegerUdiv,     "integer", "udiv",         Integer, Nothing,  kDivides<Division::Udiv>,           divide<lib::Division::Udiv>) \
    X(IntegerUrem,     "integer", "urem",         Integer, Nothing,  kDivides<Division::Urem>,           divide<lib::Division::Urem>) \
    X(IntegerMin,      "integer", "min",          Integer, Nothing,  kFolded<IntegersOf<lesser>>,        extremeInteger<Condition::Less>) \
    X(IntegerMax,      "integer", "max",          Integer, Nothing,  kFolded<IntegersOf<greater>>,       extremeInteger<Condition::Greater>) \
    X(IntegerClamp,    "integer", "clamp",        Integer, Nothing,  kTries<Overloads<tryClampInteger>>, clampInteger) \
    X(IntegerCountlz,  "integer", "countlz",      Integer, Nothing,  kBound<leadingZeros<int64_t>>,      onIntegers<Op::CountLeadingZeros>) \
    X(IntegerCountrz,  "integer", "countrz",      Integer, Nothing,  kBound<trailingZeros<int64_t>>,     onIntegers<Op::CountTrailingZeros>) \
    X(IntegerBtest,    "integer", "btest",        Boolean, Nothing,  kFastForm<fastTestBits<int64_t>>,   testBits<int64_t>) \
    X(IntegerExtract,  "integer", "extract",      Integer, Nothing,  kExtracts<int64_t>,                 extractBits<int64_t>) \
    X(IntegerReplace,  "integer", "replace",      Integer, Nothing,  kReplaces<int64_t>,                 replaceBits<int64_t>) \
    X(IntegerLt,       "integer", "lt",           Boolean, Nothing,  kSigned<std::less>,                 comparison<Condition::Less>) \
    X(IntegerLe,       "integer", "le",           Boolean, Nothing,  kSigned<std::less_equal>,           comparison<Condition::LessEqual>) \
    X(IntegerGt,       "integer", "gt",           Boolean, Nothing,  kSigned<std::greater>,              comparison<Condition::Greater>) \
    X(IntegerGe,       "integer", "ge",           Boolean, Nothing,  kSigned<std::greater_equal>,        comparison<Condition::GreaterEqual>) \
    X(IntegerUlt,      "integer", "ult",          Boolean, Nothing,  kUnsigned<std::less>,               comparison<Condition::Below>) \
    X(IntegerUle,      "integer", "ule",          Boolean, Nothing,  kUnsigned<std::less_equal>,         comparison<Condition::BelowEqual>) \
    X(IntegerUgt,      "integer", "ugt",          Boolean, Nothing,  kUnsigned<std::greater>,            comparison<Condition::Above>) \
    X(IntegerUge,      "integer", "uge",          Boolean, Nothing,  kUnsigned<std::greater_equal>,      comparison<Condition::AboveEqual>) \
    X(Next,            "",        "next",         Any,     Nothing,  kNoFastForm,                        next) \
    X(Pairs,           "",        "pairs",        Any,     Nothing,  kNoFastForm,                        pairs) \
    X(Ipairs,          "",        "ipairs",       Any,     Nothing,  kNoFastForm,                        ipairs) \
    X(IpairsStep,      "",        "",             Any,     Nothing,  kNoFastForm,                        kOutOfLine) \
    X(Select,          "",        "select",       Any,     Nothing,  kNoFastForm,                        select) \
    X(Unpack,          "",        "unpack",       Any,     Nothing,  kNoFastForm,                        kOutOfLine) \
    X(TableUnpack,     "table",   "unpack",       Any,     Nothing,  kNoFastForm,                        kOutOfLine) \
    X(Pcall,           "",        "pcall",        Any,     Anything, kNoFastForm,                        kOutOfLine)
// clang-format on

enum class Builtin : uint8_t {
    None,
#define KALUA_NAME(id, ...) id,
    KALUA_BUILTINS(KALUA_NAME)
#undef KALUA_NAME
};

struct BuiltinInfo {
    std::string_view library;
    std::string_view name;
    TypeHint result = TypeHint::Any;
    Changes changes = Changes::Anything;
    bool hasFastForm = false;
};

#define KALUA_ROW(id, library, name, result, changes, forms, lowering)                             \
    BuiltinInfo{library, name, TypeHint::result, Changes::changes,                                 \
                std::string_view(#forms) != "kNoFastForm"},
inline constexpr std::array kBuiltins{BuiltinInfo{}, KALUA_BUILTINS(KALUA_ROW)};
#undef KALUA_ROW

constexpr const BuiltinInfo& infoOf(Builtin builtin) {
    return kBuiltins[static_cast<size_t>(builtin)];
}

/// The others are recognized by `IterPrepare`, by `Vararg`, or by the JIT alone.
constexpr bool hasFastForm(Builtin builtin) {
    return infoOf(builtin).hasFastForm;
}

constexpr Builtin findBuiltin(std::string_view library, std::string_view name) {
    for (size_t i = 1; i < kBuiltins.size(); ++i)
        if (kBuiltins[i].library == library && kBuiltins[i].name == name)
            return static_cast<Builtin>(i);
    return Builtin::None;
}

} // namespace kalua::vm
