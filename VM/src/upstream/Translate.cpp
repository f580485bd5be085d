// The two bytecodes differ in three ways that no single instruction shows:
//
//  - upstream points at the registers of captured variables, where Kalua has cells (Cells.cpp);
//  - its arguments follow their function directly, where Kalua has a header between (Frames.cpp);
//  - its collector scans whole frames, where Kalua's must be told what is held (Frames.cpp).
//
// So each function is first decoded into Kalua's opcodes on upstream's registers, and then
// rewritten in steps. The other steps are for speed: they recover what Kalua's compiler would have
// made of the source. All rely on the way that upstream's compiler lays code out, and refuse what
// departs from it.
#include "upstream/Translate.h"

#include "bytecode/Counters.h"
#include "bytecode/Verifier.h"
#include "upstream/Steps.h"

#include <memory>

namespace kalua::vm::upstream {
namespace {

/// Upstream's parser allows no more.
constexpr int kDeepestFunction = 1000;
/// A function is translated again for each way of capturing, and has its own copy of each string.
/// The bytes that this may come to, for each of the chunk and in addition:
constexpr size_t kMostGrowth = 256;
constexpr size_t kFreeGrowth = 16 << 20;
/// Copying a string costs far less than translating as many bytes of code.
constexpr size_t kCopiedPerByte = 16;

size_t weightOf(const Prototype& function) {
    size_t bytes = sizeof(Body) + function.name.size() + function.code.size() * sizeof(Instruction);
    for (const Constant& constant : function.constants)
        if (const auto* text = std::get_if<std::string_view>(&constant))
            bytes += text->size() / kCopiedPerByte + 1;
        else
            ++bytes;
    for (const Variable& variable : function.variables)
        bytes += sizeof(bytecode::Local) + variable.name.size();
    for (const std::string_view name : function.upvalueNames)
        bytes += name.size() + 1;
    return bytes;
}

class Translator {
public:
    explicit Translator(std::string_view bytes)
        : chunk_(readChunk(bytes)), facts_(surveyGlobals(chunk_)),
          budget_(bytes.size() * kMostGrowth + kFreeGrowth) {}

    bytecode::Module run() {
        module_.debugLevel = chunk_.debugLevel;
        module_.usesExport = (chunk_.functions[chunk_.main].flags & kUsesExport) != 0;
        module_.asksForNative = (chunk_.functions[chunk_.main].flags & kAsksForNative) != 0;
        add({chunk_.main, {}, {}, {}}, 0);
        if (const std::string fault = bytecode::findBrokenInvariant(module_); !fault.empty())
            refuseAsMalformed(fault);
        guessVectors(module_);
        return std::move(module_);
    }

private:
    /// Apart from the recursion, which then takes little stack.
    [[gnu::noinline]] std::unique_ptr<Body> rewritten(const ClosureSite& site) {
        const size_t weight = weightOf(chunk_.functions[site.function]);
        require(weight <= budget_, "it repeats its functions or strings too often");
        budget_ -= weight;

        auto made = std::make_unique<Body>();
        Body& body = *made;
        decode(chunk_, facts_, site, body);
        std::set<int32_t> countedLines = bytecode::countedLines(body);
        bytecode::dropUnneeded(body);
        bytecode::dropRepeatedCounters(body);
        clearOpenLists(body);
        measureLoops(body);
        trimScopes(body);
        makeCells(body);
        clearOpenLists(body);
        foldOperands(body, facts_);
        joinConstructors(body);
        spreadFrames(body, chunk_.debugLevel == 2);
        foldOperands(body, facts_);
        findBuiltinCalls(body, facts_, site.names);
        dropDeadLoads(body);
        bytecode::dropUnneeded(body);
        measureLoops(body);
        bytecode::restoreCountedLines(body, std::move(countedLines));
        body.fitFrame();
        return made;
    }

    /// Adds a function after its children, and gives its index.
    uint32_t add(const ClosureSite& site, int depth) {
        require(depth <= kDeepestFunction, "functions are nested too deeply");
        const std::unique_ptr<Body> body = rewritten(site);
        std::map<ClosureSite, size_t> children;
        for (Instruction& instruction : body->code) {
            if (infoOf(instruction.op).d == Wide::FieldSite) {
                body->fieldSites.push_back(instruction.d);
                instruction.d = static_cast<int32_t>(body->fieldSites.size() - 1);
            } else if (infoOf(instruction.op).d == Wide::Function) {
                const auto [child, isNew] =
                    children.try_emplace(body->closures[instruction.d], body->children.size());
                if (isNew)
                    body->children.push_back(add(child->first, depth + 1));
                instruction.d = static_cast<int32_t>(child->second);
            }
        }
        bytecode::findHeldRegisters(module_, *body);
        module_.functions.push_back(std::move(static_cast<bytecode::Function&>(*body)));
        return static_cast<uint32_t>(module_.functions.size() - 1);
    }

    Chunk chunk_;
    GlobalFacts facts_;
    size_t budget_;
    bytecode::Module module_;
};

} // namespace

std::variant<bytecode::Module, std::string> translate(std::string_view bytes) {
    try {
        return Translator(bytes).run();
    } catch (Refusal& refusal) {
        return std::move(refusal.reason);
    }
}

} // namespace kalua::vm::upstream
