// All that differs between the supported versions of asmjit. The rest of the backend uses directly
// only what they have in common. cmake/Asmjit.cmake accepts the same versions.
#pragma once

#include <asmjit/core.h>

#define KALUA_ASMJIT_SINCE(minor) (ASMJIT_LIBRARY_VERSION >= (1 << 16 | (minor) << 8))

// Some snapshots of 1.13 want one form of `extended` and some the other, under one version number.
#if !KALUA_ASMJIT_SINCE(9) || KALUA_ASMJIT_SINCE(22) ||                                            \
    (KALUA_ASMJIT_SINCE(13) && !KALUA_ASMJIT_SINCE(14))
#error "Kalua supports asmjit 1.9 to 1.12 and 1.14 to 1.21"
#endif

#include <asmjit/arm/a64globals.h>
#include <asmjit/arm/a64operand.h>
#include <asmjit/x86/x86globals.h>
#include <asmjit/x86/x86operand.h>

#if KALUA_ASMJIT_SINCE(18)
#define KALUA_SPELLED(camelCase, snakeCase) snakeCase
#else
#define KALUA_SPELLED(camelCase, snakeCase) camelCase
#endif

namespace kalua::backend::adapter {

/// A register of any class.
#if KALUA_ASMJIT_SINCE(17)
using Reg = asmjit::Reg;
#else
using Reg = asmjit::BaseReg;
#endif

/// The instructions of arm64, which asmjit has in a struct at first and in a namespace later.
namespace A64Inst {
using Id = asmjit::a64::Inst::Id;
using enum asmjit::a64::Inst::Id;
} // namespace A64Inst

/// The arm64 register that `sxtw` extends. Older versions want its wide name.
inline asmjit::a64::Gp extended(uint32_t number) {
    return KALUA_ASMJIT_SINCE(14) ? asmjit::a64::Gp(asmjit::a64::w(number))
                                  : asmjit::a64::x(number);
}

inline asmjit::Label newLabel(asmjit::BaseAssembler& assembler) {
    return assembler.KALUA_SPELLED(newLabel, new_label)();
}

inline bool isImmediate(const asmjit::Operand_& operand) {
    return operand.KALUA_SPELLED(isImm, is_imm)();
}
inline bool isMemory(const asmjit::Operand_& operand) {
    return operand.KALUA_SPELLED(isMem, is_mem)();
}
inline bool isRegister(const asmjit::Operand_& operand) {
    return operand.KALUA_SPELLED(isReg, is_reg)();
}
inline bool isYmm(const asmjit::Operand_& operand) {
    return operand.KALUA_SPELLED(isReg, is_reg)(asmjit::RegType::kVec256);
}
inline bool isRipRelative(const asmjit::Operand_& operand) {
    return isMemory(operand) && operand.as<asmjit::x86::Mem>().KALUA_SPELLED(
                                    baseType, base_type)() == asmjit::RegType::kPC;
}
inline asmjit::x86::Mem resized(asmjit::x86::Mem memory, uint32_t size) {
    memory.KALUA_SPELLED(setSize, set_size)(size);
    return memory;
}

inline asmjit::InstId setIf(asmjit::x86::CondCode code) {
    return asmjit::x86::Inst::KALUA_SPELLED(setccFromCond, setcc_from_cond)(code);
}
inline asmjit::InstId moveIf(asmjit::x86::CondCode code) {
    return asmjit::x86::Inst::KALUA_SPELLED(cmovccFromCond, cmovcc_from_cond)(code);
}

inline void formatOperand(asmjit::String& out, asmjit::Arch architecture,
                          const asmjit::Operand_& operand) {
    asmjit::Formatter::KALUA_SPELLED(formatOperand, format_operand)(out, {}, nullptr, architecture,
                                                                    operand);
}
inline const uint8_t* bufferData(const asmjit::BaseAssembler& assembler) {
    return assembler.KALUA_SPELLED(bufferData, buffer_data)();
}
inline void setLogger(asmjit::CodeHolder& code, asmjit::Logger& logger) {
    code.KALUA_SPELLED(setLogger, set_logger)(&logger);
}

constexpr asmjit::Error kOutOfMemory =
    asmjit::KALUA_SPELLED(kErrorOutOfMemory, Error::kOutOfMemory);

inline const char* errorText(asmjit::Error error) {
    return asmjit::DebugUtils::KALUA_SPELLED(errorAsString, error_as_string)(error);
}

class ErrorHandler : private asmjit::ErrorHandler {
protected:
    void handleErrorsOf(asmjit::CodeHolder& code) {
        code.KALUA_SPELLED(setErrorHandler, set_error_handler)(this);
    }

private:
    virtual void onError(asmjit::Error error, const char* message) = 0;

    void KALUA_SPELLED(handleError, handle_error)(asmjit::Error error, const char* message,
                                                  asmjit::BaseEmitter* /*origin*/) final {
        onError(error, message);
    }
};

} // namespace kalua::backend::adapter

#undef KALUA_SPELLED
#undef KALUA_ASMJIT_SINCE
