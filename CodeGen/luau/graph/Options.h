// What one translation is asked for.
#pragma once

#include "code/FunctionData.h"
#include "code/Helpers.h"

namespace kalua::jit {

struct TranslateOptions {
    Mode mode = Mode::Static;
    /// Static mode has the full step only.
    Step step = Step::Full;
    /// To start at a loop header, the registers of the frame that has reached it.
    int32_t loopEntry = -1;
    const vm::Value* registers = nullptr;
    /// A closure of the function, which is folded in if it is the only one.
    vm::Closure* closure = nullptr;
    const HotHelpers* helpers = nullptr;
    bool namesVariables = false;
    /// Fill `NativeCode::origins`.
    bool recordsOrigins = false;
    bool stressExits = false;
    /// The calls that a site must have made to be inlined, and more for each instruction of the
    /// callee.
    uint32_t inlineAfterCalls = 0;
    uint32_t callsPerInlinedInstruction = 0;
    /// Static mode at its plainest, which takes one walk: for what is over the budget otherwise.
    bool isSimplified = false;
    /// Also make the checks that take a search of the IR.
    bool verifies = false;
    bool inlines = true;
    bool removesAllocations = true;
    bool peelsLoops = true;
    bool inlinesSeveralCallees = true;
    bool inlinesOpenCalls = true;
    bool keepsCellsInLoops = true;
    bool addressesFieldsDirectly = true;
    bool searchesKeys = true;
    bool multipliesForModulo = true;
    bool keepsIndicesWhole = true;
};

} // namespace kalua::jit
