// What the public handles hold, and the translation between public and internal vocabulary. The two
// are kept apart so that the internal one can change.
#pragma once

#include "ir/Function.h"
#include "kalua/Backend.h"

namespace kalua::ir {

struct Function::Body {
    std::unique_ptr<backend::Function> function;
};

inline backend::Type toInternal(Type type) {
    switch (type) {
    case Type::Void: return backend::Type::Void;
    case Type::I32: return backend::Type::I32;
    case Type::I64: return backend::Type::I64;
    case Type::F32: return backend::Type::F32;
    case Type::F64: return backend::Type::F64;
    case Type::V128: return backend::Type::V128;
    }
    throw Error("there is no such type");
}

inline Type toPublic(backend::Type type) {
    switch (type) {
    case backend::Type::Void: return Type::Void;
    case backend::Type::I32: return Type::I32;
    case backend::Type::F32: return Type::F32;
    case backend::Type::F64: return Type::F64;
    case backend::Type::V128: return Type::V128;
    default: return Type::I64;
    }
}

} // namespace kalua::ir
