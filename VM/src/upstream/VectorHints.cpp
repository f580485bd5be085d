// Static mode has a fast path for vectors only where it has a hint, and is several times slower
// without. Annotations are lost in bytecode, so this guesses from how the whole chunk uses its
// values: forward from the vector library, through variables, fields by name, arguments and
// results, and backward from what only a vector can do. It takes no notice of jumps. A wrong guess
// costs time.
#include "bytecode/Builtins.h"
#include "upstream/Steps.h"

namespace kalua::vm::upstream {
namespace {

/// Each round carries a guess at least one step further.
constexpr int kRounds = 6;
constexpr int kNoFunction = -1;

/// What a variable, a field or a result has been seen to hold.
struct Seen {
    bool vector = false;
    bool number = false;
    int function = kNoFunction;

    [[nodiscard]] bool isVector() const { return vector && !number; }
    void add(const Seen& other) {
        vector |= other.isVector();
        number |= other.number && !other.vector;
        function = std::max(function, other.function);
    }
};
constexpr Seen kVector{.vector = true};
constexpr Seen kNumber{.number = true};

/// How many of its first arguments must be vectors.
int vectorsTakenBy(Builtin builtin) {
    return infoOf(builtin).library == "vector" && builtin != Builtin::VectorCreate ? 2 : 0;
}

class Guesser {
public:
    explicit Guesser(bytecode::Module& module)
        : module_(module), functions_(module.functions.size()) {
        for (size_t index = 0; index < functions_.size(); ++index) {
            functions_[index].parameters.resize(module.functions[index].parameterCount);
            functions_[index].upvalues.resize(module.functions[index].captures.size());
            functions_[index].values.resize(module.functions[index].code.size());
        }
    }

    void run() {
        for (int round = 0; round < kRounds; ++round)
            for (size_t index = functions_.size(); index-- > 0;)
                walk(module_.functions[index], functions_[index]);
        for (size_t index = 0; index < functions_.size(); ++index) {
            bytecode::Function& function = module_.functions[index];
            for (size_t at = 0; at < function.code.size(); ++at)
                if (functions_[index].values[at].isVector())
                    function.notes[at].result = TypeHint::Vector;
            for (size_t at = 0; at < function.parameterHints.size(); ++at)
                if (function.parameterHints[at] == TypeHint::Any &&
                    functions_[index].parameters[at].isVector())
                    function.parameterHints[at] = TypeHint::Vector;
        }
    }

private:
    struct Guesses {
        std::vector<Seen> parameters;
        std::vector<Seen> upvalues;
        std::vector<Seen> values; ///< of each instruction
        Seen result;
    };

    void walk(const bytecode::Function& function, Guesses& own) {
        registers_.assign(function.frameSize + 1, &unknown_);
        for (size_t index = 0; index < own.parameters.size(); ++index) {
            if (function.parameterHints[index] == TypeHint::Vector)
                own.parameters[index] = kVector;
            registers_[index] = &own.parameters[index];
        }
        for (size_t at = 0; at < function.code.size(); ++at) {
            const Instruction* now = &function.code[at];
            Seen* value = &own.values[at];
            if (now->op == Opcode::Move || now->op == Opcode::NewCell ||
                now->op == Opcode::GetCell) {
                registers_[now->a] = registers_[now->b];
                value->add(in(now->b));
                continue;
            }
            if (now->op == Opcode::Builtin) {
                prepareBuiltin(*now);
                continue;
            }
            if (now->op == Opcode::GetMethod)
                registers_[now->a + kFrameHeader] = registers_[now->b];
            value->add(resultOf(function, own, now));
            bytecode::effectsOf(now).writes.forEach([&](int reg) {
                if (reg == now->a)
                    registers_[reg] = value;
                else if (now->op != Opcode::GetMethod)
                    registers_[reg] = &unknown_;
            });
        }
    }

    [[nodiscard]] Seen in(int reg) const { return *registers_[reg]; }
    void mustBeVector(int reg) {
        if (registers_[reg] != &unknown_)
            registers_[reg]->vector = true;
    }

    void prepareBuiltin(Instruction now) {
        const BuiltinCall call = BuiltinCall::decode(now);
        for (int index = 0; call.count <= BuiltinCall::kLooseArguments && index < call.count;
             ++index) {
            registers_[now.a + kFrameHeader + index] = registers_[call.loose[index]];
            if (index < vectorsTakenBy(Builtin{call.builtin}))
                mustBeVector(call.loose[index]);
        }
    }

    Seen call(const Instruction* now, bool isFirst) {
        if (!isFirst && now[-1].op == Opcode::Builtin) {
            const TypeHint result = infoOf(Builtin{BuiltinCall::decode(now[-1]).builtin}).result;
            return {result == TypeHint::Vector, result == TypeHint::Number};
        }
        if (in(now->a).function == kNoFunction)
            return {};
        Guesses& callee = functions_[in(now->a).function];
        const size_t given = now->b == kMultiple ? 0 : now->b;
        for (size_t index = 0; index < std::min(given, callee.parameters.size()); ++index)
            callee.parameters[index].add(in(now->a + kFrameHeader + static_cast<int>(index)));
        return callee.result;
    }

    Seen arithmetic(Instruction now) {
        const OpcodeInfo& info = infoOf(now.op);
        const Seen left = in(now.b);
        const Seen right = info.c == OperandRole::Read ? in(now.c)
                           : now.op == Opcode::Negate  ? left
                                                       : kNumber;
        if (!left.isVector() && !right.isVector())
            return {.number = left.number && right.number};
        if (now.op == Opcode::Add || now.op == Opcode::Sub) {
            mustBeVector(now.b);
            mustBeVector(now.c);
        }
        return kVector;
    }

    Seen resultOf(const bytecode::Function& function, Guesses& own, const Instruction* now) {
        const auto text = [&](uint32_t constant) -> const std::string& {
            return std::get<std::string>(function.constants[constant]);
        };
        switch (now->op) {
        case Opcode::LoadK: {
            const bytecode::Constant& constant = function.constants[now->d];
            return {std::holds_alternative<bytecode::Vector>(constant),
                    std::holds_alternative<double>(constant)};
        }
        case Opcode::GetImport: {
            const auto [global, member] = function.importPaths[now->d];
            const bool isNamed = member >= 0 && text(global) == "vector" &&
                                 (text(member) == "zero" || text(member) == "one");
            return isNamed ? kVector : names_[text(member >= 0 ? member : global)];
        }
        case Opcode::GetField:
            if (in(now->b).isVector())
                return kNumber;
            [[fallthrough]];
        case Opcode::GetMethod:
        case Opcode::GetGlobal: return names_[text(function.fieldSites[now->d])];
        case Opcode::SetField:
        case Opcode::SetGlobal:
            names_[text(function.fieldSites[now->d])].add(in(now->a));
            return {};
        case Opcode::NewRecord:
            for (int index = 0; index < now->c; ++index)
                names_[text(function.tableTemplates[now->d].keys[index])].add(in(now->b + index));
            return {};
        case Opcode::GetUpvalue:
        case Opcode::GetUpvalueCell: return own.upvalues[now->b];
        case Opcode::Closure:
        case Opcode::SharedClosure: {
            const uint32_t child = function.children[now->d];
            for (size_t index = 0; const Capture capture : module_.functions[child].captures)
                functions_[child].upvalues[index++].add(
                    capture.fromUpvalue ? own.upvalues[capture.index] : in(capture.index));
            return {.function = static_cast<int>(child)};
        }
        case Opcode::Call: return call(now, now == function.code.data());
        case Opcode::Return:
            if (now->b != 0)
                own.result.add(in(now->a));
            return {};
        case Opcode::ForPrepare:
        case Opcode::Length: return kNumber;
        default: return isArithmetic(infoOf(now->op).method) ? arithmetic(*now) : Seen{};
        }
    }

    bytecode::Module& module_;
    std::vector<Guesses> functions_;
    /// Of fields and globals alike.
    std::map<std::string_view, Seen> names_;
    /// What is known of the value in each, in the function that is being walked.
    std::vector<Seen*> registers_;
    Seen unknown_;
};

bool usesVectors(const bytecode::Function& function) {
    return std::ranges::count(function.parameterHints, TypeHint::Vector) != 0 ||
           std::ranges::any_of(
               function.constants,
               [](const bytecode::Constant& constant) {
                   const auto* text = std::get_if<std::string>(&constant);
                   return text != nullptr ? *text == "vector"
                                          : std::holds_alternative<bytecode::Vector>(constant);
               });
}

} // namespace

void guessVectors(bytecode::Module& module) {
    if (std::ranges::any_of(module.functions, usesVectors))
        Guesser(module).run();
}

} // namespace kalua::vm::upstream
