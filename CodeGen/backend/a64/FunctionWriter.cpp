#include "a64/FunctionWriter.h"

#include "a64/Encoding.h"
#include "ir/Semantics.h"
#include "support/Text.h"

#include <cmath>

namespace kalua::backend::a64 {
namespace {

/// `fmov` takes a sign, three bits of exponent and four of fraction.
bool isFloatImmediate(double value) {
    int exponent = 0;
    const double sixteenths = std::frexp(std::abs(value), &exponent) * 32;
    return std::isnormal(value) && exponent >= -2 && exponent <= 5 &&
           sixteenths == std::floor(sixteenths);
}

uint8_t hardwareCode(CondCode code) {
    return static_cast<uint8_t>(code) - static_cast<uint8_t>(CondCode::kEQ);
}

} // namespace

void FunctionWriter::blend(Register to, Register ifSet, Register ifClear) {
    const arm::Vec mask = vector(kVectorScratch).b16();
    if (to == ifSet)
        return put(Inst::kIdBif_v, vector(to).b16(), vector(ifClear).b16(), mask);
    move(to, ifClear, Type::V128);
    put(Inst::kIdBit_v, vector(to).b16(), vector(ifSet).b16(), mask);
}

void FunctionWriter::loadConstant(Register reg, uint64_t bits, Type type, Value literal) {
    constexpr uint32_t kWorthBuilding = 2;
    if (!isVector(reg) && costOf(bits) <= kWorthBuilding) {
        loadInteger(reg, bits);
    } else if (bits == 0) {
        put(Inst::kIdMovi_v, vector(reg).d2(), Imm(0));
    } else if (isVector(reg) && isFloat(type) && isFloatImmediate(floatValue(type, bits))) {
        put(Inst::kIdFmov_v, typed(reg, type), Imm(floatValue(type, bits)));
        if (code_.assembly().isLogged())
            code_.assembly().respell(toChars(floatValue(type, bits)));
    } else {
        loadPooled(reg, code_.pooledConstant(bits, byteSize(type)), byteSize(type), literal);
    }
}

void FunctionWriter::loadAddress(Register reg, uint64_t bits, Value literal) {
    loadPooled(reg, code_.pooledAddress(bits), 8, literal);
}

void FunctionWriter::jumpIf(CondCode code, Label target) {
    addGap({.kind = Gap::Kind::IfFlags, .code = hardwareCode(code), .target = target});
}

void FunctionWriter::nameCondition(CondCode code) {
    if (code_.assembly().isLogged())
        code_.assembly().respell(kConditionNames[hardwareCode(code)]);
}

void FunctionWriter::loadPooled(Register reg, Label constant, uint32_t size, Value literal) {
    addGap({.kind = Gap::Kind::Literal,
            .reg = reg,
            .bit = static_cast<uint8_t>(8 * size),
            .target = constant});
    code_.listing().annotate(literal);
}

} // namespace kalua::backend::a64
