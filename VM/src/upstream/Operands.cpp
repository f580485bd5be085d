// Upstream has fewer instructions with a constant operand than Kalua, and at -O0 it uses none.
#include "bytecode/Arithmetic.h"
#include "bytecode/Builtins.h"
#include "upstream/Origins.h"
#include "upstream/Steps.h"

namespace kalua::vm::upstream {
namespace {

class Folder {
public:
    Folder(Body& body, const GlobalFacts& facts)
        : body_(body), facts_(facts), origins_(body), named_(findNamed(body)) {}

    void run() {
        origins_.walk([&](int at) {
            at_ = at;
            fold(body_.code[at]);
        });
    }

private:
    /// A debugger may change these at any time.
    static RegisterSets findNamed(const Body& body) {
        const bool hasNames = !body.locals.empty() && !body.locals[0].name.empty();
        return hasNames ? bytecode::findLocalsInScope(body) : RegisterSets(body.code.size(), 0);
    }

    std::optional<uint32_t> constantIn(int reg) {
        const Instruction* load = named_[at_].has(reg) ? nullptr : origins_.writerOf(reg);
        switch (load != nullptr ? load->op : Opcode::Jump) {
        case Opcode::LoadK: return load->d;
        case Opcode::LoadNil: return body_.constant({});
        case Opcode::LoadBool: return body_.constant(load->b != 0);
        default: return std::nullopt;
        }
    }
    template <typename T>
    std::optional<T> constantAs(int reg) {
        const std::optional<uint32_t> index = constantIn(reg);
        const T* value = index ? std::get_if<T>(&body_.constants[*index]) : nullptr;
        return value != nullptr ? std::optional(*value) : std::nullopt;
    }
    [[nodiscard]] bool holdsText(std::optional<uint32_t> index) const {
        return index && std::holds_alternative<std::string>(body_.constants[*index]);
    }

    void fold(Instruction& now) {
        const OpcodeInfo& info = infoOf(now.op);
        if (now.op == Opcode::Move)
            foldMove(now);
        else if (info.d == Wide::Function && facts_.foldsCaptures)
            foldCaptures(now);
        else if (now.op == Opcode::GetField)
            foldMember(now);
        else if (now.op == Opcode::GetIndex || now.op == Opcode::SetIndex)
            foldKey(now);
        else if (info.d == Wide::Jump && info.b == OperandRole::Read)
            foldComparison(now);
        else if (now.op == Opcode::Negate || (info.c == OperandRole::Read && info.d == Wide::None))
            foldArithmetic(now);
    }

    void foldMove(Instruction& now) {
        if (const std::optional<uint32_t> constant = constantIn(now.b))
            now = body_.load(now.a, *constant);
        // Only those of a numeric loop come from a temporary, once calls have their headers.
        else if (body_.header == kFrameHeader && !named_[at_].has(now.b))
            now.b = static_cast<uint16_t>(origins_.sourceOf(now.b));
    }

    void foldCaptures(Instruction now) {
        ClosureSite& site = body_.closures[now.d];
        for (size_t index = 0; index < site.captures.size(); ++index) {
            const auto [fromUpvalue, isCell, reg] = site.captures[index];
            if (fromUpvalue || isCell || reg == now.a)
                continue;
            if (const auto number = constantAs<double>(reg);
                number && (*number > 0 || *number < 0 || isItemNumber(*number)))
                site.constants[index] = *number;
            else if (const auto integer = constantAs<int64_t>(reg))
                site.constants[index] = *integer;
            else if (const std::optional<uint32_t> text = constantIn(reg);
                     holdsText(text) && body_.textOf(*text).size() <= kLongestUniqueString)
                site.constants[index] = body_.textOf(*text);
        }
    }

    /// A member that the chunk may assign would keep invalidating the import.
    void foldMember(Instruction& now) {
        const Instruction* import = origins_.writerOf(now.b);
        if (now.a != now.b || import != &now - 1 || import->op != Opcode::GetImport)
            return;
        bytecode::ImportPath& path = body_.importPaths[import->d];
        const std::string_view member = body_.textOf(now.d);
        if (path.member >= 0 || member.empty() ||
            (facts_.assignedFields.contains(member) &&
             findBuiltin(body_.textOf(path.global), member) == Builtin::None))
            return;
        path.member = now.d;
        now = std::exchange(body_.code[at_ - 1], kNothing);
    }

    void foldKey(Instruction& now) {
        const bool isStore = now.op == Opcode::SetIndex;
        if (const std::optional<uint32_t> name = constantIn(now.c); holdsText(name))
            now = makeInstruction(isStore ? Opcode::SetField : Opcode::GetField, now.a, now.b, 0,
                                  *name);
        else if (const auto number = constantAs<double>(now.c); number && isItemNumber(*number))
            now = makeInstruction(isStore ? Opcode::SetIndexN : Opcode::GetIndexN, now.a, now.b, 0,
                                  static_cast<int64_t>(*number));
    }

    void foldComparison(Instruction& now) {
        const OpcodeInfo& info = infoOf(now.op);
        const bool isEquality = info.method == Metamethod::Eq;
        for (const bool isLeft : {false, true}) {
            const std::optional<uint32_t> constant = constantIn(isLeft ? now.a : now.b);
            if (!constant || !isComparable(*constant, isEquality))
                continue;
            const uint8_t order = isLeft && !isEquality ? trait::kSwapped : 0;
            now =
                makeInstruction(opcodeFor(info.method, Wide::JumpAndConstant, info.traits | order),
                                isLeft ? now.b : now.a, 0, 0, now.d);
            now.setComparedConstant(*constant);
            return;
        }
    }
    [[nodiscard]] bool isComparable(uint32_t index, bool isEquality) const {
        const bytecode::Constant& value = body_.constants[index];
        if (std::holds_alternative<double>(value))
            return !std::isnan(std::get<double>(value));
        return isEquality &&
               (holdsText(index) ? body_.textOf(index).size() <= kLongestUniqueString
                                 : std::holds_alternative<bool>(value) || value.index() == 0);
    }

    void foldArithmetic(Instruction& now) {
        const Metamethod method = infoOf(now.op).method;
        const std::optional<double> left = constantAs<double>(now.b);
        const std::optional<double> right =
            now.op == Opcode::Negate ? left : constantAs<double>(now.c);
        // The bits of a NaN are the processor's choice.
        if (const double result = left && right ? apply(method, *left, *right) : NAN;
            !std::isnan(result)) {
            now = body_.load(now.a, body_.constant(result));
        } else if (now.op == Opcode::Negate) {
            return;
        } else if (right && (method != Metamethod::Pow || !roundsAsConstant(*right))) {
            now = makeInstruction(opcodeFor(method, Wide::Constant), now.a, now.b, 0,
                                  body_.constant(*right));
        } else if (const auto swapped = findOpcode(method, Wide::Constant, trait::kSwapped);
                   swapped && left) {
            now = makeInstruction(*swapped, now.a, now.c, 0, body_.constant(*left));
        }
    }

    Body& body_;
    const GlobalFacts& facts_;
    Origins origins_;
    RegisterSets named_;
    int at_ = 0;
};

} // namespace

void foldOperands(Body& body, const GlobalFacts& facts) {
    Folder(body, facts).run();
}

} // namespace kalua::vm::upstream
