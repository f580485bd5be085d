// asmjit's assembler for one piece of code, with what both targets want around it: errors as
// exceptions, an exact count of instructions, and a log.
#pragma once

#include "Compilation.h"
#include "emit/Asmjit.h"

namespace kalua::backend {

class Assembly : private adapter::ErrorHandler {
public:
    Assembly(asmjit::Arch architecture, bool logged) {
        check(code_.init(asmjit::Environment(architecture)));
        handleErrorsOf(code_);
        if (logged)
            adapter::setLogger(code_, logger_);
    }

    /// The assembler must be destroyed first.
    void attach(asmjit::BaseAssembler& assembler) {
        check(code_.attach(&assembler));
        assembler_ = &assembler;
    }

    template <class... Operands>
    void operator()(asmjit::InstId instruction, const Operands&... operands) {
        ++count_;
        assembler_->emit(instruction, operands...);
    }

    uint32_t offset() const { return static_cast<uint32_t>(assembler_->offset()); }
    uint32_t instructionCount() const { return count_; }
    std::span<const uint8_t> bytes() const {
        return {adapter::bufferData(*assembler_), assembler_->offset()};
    }

    bool isLogged() const { return code_.logger() != nullptr; }
    /// Replaces the last operand in the log, where asmjit may write any immediate as an integer.
    void respell(std::string_view operand) {
        asmjit::String& log = logger_.content();
        log.truncate(std::string_view(log.data(), log.size()).rfind(", ") + 2);
        log.append(operand.data(), operand.size());
        log.append('\n');
    }

    /// The lines logged since the last call.
    std::string takeLog() {
        std::string text(logger_.data(), logger_.content().size());
        logger_.clear();
        return text;
    }

private:
    static void check(asmjit::Error error, const char* message = nullptr) {
        if (error == adapter::kOutOfMemory)
            throw std::bad_alloc();
        if (error != asmjit::kErrorOk) {
            throw CompileError(Failure::Lowering,
                               std::string("the assembler refused: ") +
                                   (message != nullptr ? message : adapter::errorText(error)));
        }
    }
    void onError(asmjit::Error error, const char* message) override { check(error, message); }

    asmjit::StringLogger logger_;
    asmjit::CodeHolder code_;
    asmjit::BaseAssembler* assembler_ = nullptr;
    uint32_t count_ = 0;
};

} // namespace kalua::backend
