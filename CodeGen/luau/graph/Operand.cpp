#include "graph/Operand.h"

#include "bytecode/Arithmetic.h"

namespace kalua::jit {

Types types::of(vm::Value value) {
    if (vm::objectOf<vm::Cell>(value) != nullptr)
        return kCell;
    switch (vm::typeOf(value)) {
    case LUA_TNIL: return kNil;
    case LUA_TBOOLEAN: return value.isFalsy() ? kFalse : kTrue;
    case LUA_TNUMBER: return kNumber;
    case LUA_TSTRING: return kString;
    case LUA_TTABLE: return kTable;
    case LUA_TFUNCTION: return kFunction;
    case LUA_TVECTOR: return kVector;
    case LUA_TINTEGER: return kInteger;
    case LUA_TBUFFER: return kBuffer;
    case LUA_TUSERDATA: return kUserdata;
    default: return kOther;
    }
}

vm::Tag types::tagOf(Types type) {
    switch (type) {
    case kString: return vm::Tag::String;
    case kTable: return vm::Tag::Table;
    case kFunction: return vm::Tag::Function;
    case kVector: return vm::Tag::Vector;
    default: return vm::Tag::Other;
    }
}

std::optional<Range> Operand::wholeRange() const {
    if (form == Form::Whole)
        return range;
    if (!isConstant() || types != types::kNumber)
        return std::nullopt;
    const int64_t number = vm::toInt64(value().asNumber());
    if (number < -Range::kExact || number > Range::kExact ||
        vm::Value::number(static_cast<double>(number)) != value())
        return std::nullopt;
    return Range{number, number};
}

Operand widest(const Operand& a, const Operand& b) {
    const Types both = a.types | b.types;
    if (a.isConstant() && a.isSame(b))
        return a;
    if (const std::optional<Range> x = a.wholeRange(), y = b.wholeRange(); x && y)
        return Operand::whole({}, x->with(*y));

    const auto either = [&](Form form) { return a.form == form || b.form == form; };
    // What is a number on one path is likely one on the other, and a float register holds any
    // value.
    const bool leansToNumber = either(Form::Float) || a.is(types::kNumber) || b.is(types::kNumber);
    if (leansToNumber && a.mayBe(types::kNumber) && b.mayBe(types::kNumber))
        return Operand::of(Form::Float, both);
    if (both == types::kVector && either(Form::Lanes))
        return Operand::lanes({});
    if (both == types::kInteger && either(Form::Integer))
        return Operand::integer({});
    if (a.types == b.types && either(Form::Pointer))
        return Operand::pointer({}, both);
    return Operand::boxed({}, both);
}

backend::Type machineType(Form form) {
    switch (form) {
    case Form::Float: return backend::Type::F64;
    case Form::Whole:
    case Form::Integer: return backend::Type::I64;
    case Form::Pointer: return backend::Type::Ref;
    case Form::Lanes: return backend::Type::V128;
    default: return backend::Type::Tagged;
    }
}

} // namespace kalua::jit
