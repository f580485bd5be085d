// What an `ir::Builder` holds. It checks at once what would make building unsafe, and leaves types
// and dominance to the verifier.
#pragma once

#include "api/Bodies.h"
#include "api/Variables.h"
#include "ir/Builder.h"

namespace kalua::ir {

struct Builder::State {
    explicit State(std::unique_ptr<backend::Function> empty)
        : function(std::move(empty)), builder(*function), variables(*function) {}

    std::unique_ptr<backend::Function> function;
    backend::Builder builder;
    backend::Variables variables;
    /// What is being built, for errors.
    std::string_view subject;
    std::vector<backend::Value> listed;

    void require(bool holds, std::string_view fault) const {
        if (!holds)
            fail(fault);
    }
    [[noreturn]] void fail(std::string_view fault) const;

    State& about(std::string_view what) {
        subject = what;
        return *this;
    }
    /// Before appending an instruction.
    State& begin(backend::Op op) {
        about(name(op)).require(!builder.isTerminated(), "the block has ended already");
        return *this;
    }
    State& begin(backend::Op op, backend::Op scalarForm, std::string_view refusal) {
        about(name(scalarForm)).require(op != backend::Op::Nop, refusal);
        return begin(op);
    }

    backend::Value operator[](Value value) const {
        require(value.id < function->instructions.size(), "a value is not one of this builder's");
        return backend::Value(value.id);
    }
    backend::BlockId operator[](Block block) const {
        require(block.id < function->blocks.size(), "a block is not one of this builder's");
        return backend::BlockId(block.id);
    }
    backend::VariableId operator[](Variable variable) const {
        require(variable.id < variables.count(), "the variable is not one of this builder's");
        return backend::VariableId(variable.id);
    }
    /// The result lasts until the next such call.
    std::span<const backend::Value> operator[](const std::vector<Value>& values) {
        listed.resize(values.size());
        std::ranges::transform(values, listed.begin(), [&](Value one) { return (*this)[one]; });
        return listed;
    }
    backend::Memory operator[](const Memory& memory) const;
    backend::BlockId target(Block block) const {
        require((*this)[block] != backend::Function::kEntry, "nothing may lead to the entry block");
        return (*this)[block];
    }
    const backend::Declaration& operator[](Symbol symbol) const {
        require(function->module != nullptr && symbol.id < function->module->size(),
                "the function is not one of this builder's module");
        return (*function->module)[symbol.id];
    }

    /// Puts the function in SSA form, and verifies it if asked.
    const backend::ControlFlow& finish(bool verifies);
};

} // namespace kalua::ir
