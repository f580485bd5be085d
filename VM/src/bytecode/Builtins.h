// Library functions that the interpreter and the JIT can run without a call. They are recognized by
// value at run time; the name only tells the bytecode compiler which one to expect.
#pragma once

#include "bytecode/Module.h"

namespace kalua::vm {

// clang-format off
#define KALUA_BUILTINS(X) \
    X(Assert, "", "assert", Any) X(Type, "", "type", String) X(Typeof, "", "typeof", String) \
    X(RawGet, "", "rawget", Any) X(RawSet, "", "rawset", Table) X(RawEqual, "", "rawequal", Boolean) \
    X(RawLen, "", "rawlen", Number) X(GetMetatable, "", "getmetatable", Any) \
    X(SetMetatable, "", "setmetatable", Table) X(ToNumber, "", "tonumber", Any) \
    X(ToString, "", "tostring", String) X(Random, "math", "random", Number) \
    X(Abs, "math", "abs", Number) X(Floor, "math", "floor", Number) X(Ceil, "math", "ceil", Number) \
    X(Round, "math", "round", Number) X(Sqrt, "math", "sqrt", Number) X(Sign, "math", "sign", Number) \
    X(Min, "math", "min", Number) X(Max, "math", "max", Number) X(Clamp, "math", "clamp", Number) \
    X(Sin, "math", "sin", Number) X(Cos, "math", "cos", Number) X(Tan, "math", "tan", Number) \
    X(Asin, "math", "asin", Number) X(Acos, "math", "acos", Number) X(Atan, "math", "atan", Number) \
    X(Atan2, "math", "atan2", Number) X(Exp, "math", "exp", Number) X(Log, "math", "log", Number) \
    X(Pow, "math", "pow", Number) X(Fmod, "math", "fmod", Number) \
    X(Band, "bit32", "band", Number) X(Bor, "bit32", "bor", Number) X(Bxor, "bit32", "bxor", Number) \
    X(Bnot, "bit32", "bnot", Number) X(Btest, "bit32", "btest", Boolean) \
    X(Lshift, "bit32", "lshift", Number) X(Rshift, "bit32", "rshift", Number) \
    X(Arshift, "bit32", "arshift", Number) X(Lrotate, "bit32", "lrotate", Number) \
    X(Rrotate, "bit32", "rrotate", Number) X(Extract, "bit32", "extract", Number) \
    X(Countlz, "bit32", "countlz", Number) X(Countrz, "bit32", "countrz", Number) \
    X(Byteswap, "bit32", "byteswap", Number) \
    X(StringByte, "string", "byte", Any) X(StringChar, "string", "char", String) \
    X(StringLen, "string", "len", Number) X(StringSub, "string", "sub", String) \
    X(TableInsert, "table", "insert", Any) X(TableRemove, "table", "remove", Any) \
    X(TableCreate, "table", "create", Table) \
    X(BufferLen, "buffer", "len", Number) \
    X(ReadI8, "buffer", "readi8", Number) X(ReadU8, "buffer", "readu8", Number) \
    X(ReadI16, "buffer", "readi16", Number) X(ReadU16, "buffer", "readu16", Number) \
    X(ReadI32, "buffer", "readi32", Number) X(ReadU32, "buffer", "readu32", Number) \
    X(ReadF32, "buffer", "readf32", Number) X(ReadF64, "buffer", "readf64", Number) \
    X(WriteI8, "buffer", "writei8", Any) X(WriteU8, "buffer", "writeu8", Any) \
    X(WriteI16, "buffer", "writei16", Any) X(WriteU16, "buffer", "writeu16", Any) \
    X(WriteI32, "buffer", "writei32", Any) X(WriteU32, "buffer", "writeu32", Any) \
    X(WriteF32, "buffer", "writef32", Any) X(WriteF64, "buffer", "writef64", Any) \
    X(ReadInteger, "buffer", "readinteger", Integer) X(WriteInteger, "buffer", "writeinteger", Any) \
    X(VectorCreate, "vector", "create", Vector) X(VectorDot, "vector", "dot", Number) \
    X(VectorCross, "vector", "cross", Vector) X(VectorMagnitude, "vector", "magnitude", Number) \
    X(VectorNormalize, "vector", "normalize", Vector) \
    X(IntegerAdd, "integer", "add", Integer) X(IntegerSub, "integer", "sub", Integer) \
    X(IntegerMul, "integer", "mul", Integer) X(IntegerBand, "integer", "band", Integer) \
    X(IntegerBor, "integer", "bor", Integer) X(IntegerBxor, "integer", "bxor", Integer) \
    X(IntegerBnot, "integer", "bnot", Integer) X(IntegerLshift, "integer", "lshift", Integer) \
    X(IntegerRshift, "integer", "rshift", Integer) X(IntegerLrotate, "integer", "lrotate", Integer) \
    X(IntegerRrotate, "integer", "rrotate", Integer) X(IntegerArshift, "integer", "arshift", Integer) \
    X(IntegerNeg, "integer", "neg", Integer) X(IntegerBswap, "integer", "bswap", Integer) \
    X(IntegerCreate, "integer", "create", Any) X(IntegerToNumber, "integer", "tonumber", Number) \
    X(IntegerRem, "integer", "rem", Integer) X(IntegerUrem, "integer", "urem", Integer) \
    X(IntegerLt, "integer", "lt", Boolean) X(IntegerLe, "integer", "le", Boolean) \
    X(IntegerGt, "integer", "gt", Boolean) X(IntegerGe, "integer", "ge", Boolean) \
    X(IntegerUlt, "integer", "ult", Boolean) X(IntegerUle, "integer", "ule", Boolean) \
    X(IntegerUgt, "integer", "ugt", Boolean) X(IntegerUge, "integer", "uge", Boolean) \
    X(Next, "", "next", Any) X(Pairs, "", "pairs", Any) X(Ipairs, "", "ipairs", Any) \
    X(IpairsStep, "", "", Any) X(Select, "", "select", Any) X(Pcall, "", "pcall", Any)
// clang-format on

enum class Builtin : uint8_t {
    None,
#define KALUA_NAME(id, library, name, result) id,
    KALUA_BUILTINS(KALUA_NAME)
#undef KALUA_NAME
};

struct BuiltinInfo {
    std::string_view library; ///< empty for a global
    std::string_view name;
    TypeHint result; ///< other than Any, it also says that there is exactly one result
};

inline constexpr std::array kBuiltins{BuiltinInfo{"", "", TypeHint::Any},
#define KALUA_ROW(id, library, name, result) BuiltinInfo{library, name, TypeHint::result},
                                      KALUA_BUILTINS(KALUA_ROW)
#undef KALUA_ROW
};

constexpr const BuiltinInfo& infoOf(Builtin builtin) {
    return kBuiltins[static_cast<size_t>(builtin)];
}

/// The others are recognized by `IterPrepare`, by `Vararg`, or by the JIT alone.
constexpr bool hasFastForm(Builtin builtin) {
    return builtin != Builtin::None && builtin != Builtin::Next && builtin != Builtin::Pairs &&
           builtin != Builtin::Ipairs && builtin != Builtin::IpairsStep &&
           builtin != Builtin::Select && builtin != Builtin::Pcall;
}

constexpr Builtin findBuiltin(std::string_view library, std::string_view name) {
    for (size_t i = 1; i < kBuiltins.size(); ++i)
        if (kBuiltins[i].library == library && kBuiltins[i].name == name)
            return static_cast<Builtin>(i);
    return Builtin::None;
}

} // namespace kalua::vm
