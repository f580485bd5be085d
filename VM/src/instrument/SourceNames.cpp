#include "instrument/SourceNames.h"

#include "bytecode/Effects.h"
#include "feedback/Sites.h"

#include <algorithm>
#include <charconv>

namespace kalua::vm {

namespace {

constexpr int kDeepestExpression = 5;
/// How far before a value's instruction a jump around it is looked for.
constexpr int kLongestBranch = 16;
constexpr const char* kUnknown = "...";

std::string textOf(const String* string) {
    return std::string(string->view());
}

std::string literal(Value value) {
    constexpr size_t kLongestQuoted = 40;
    if (value.isString() && value.asString()->size <= kLongestQuoted)
        return '"' + textOf(value.asString()).append(1, '"');
    if (!value.isNumber())
        return kUnknown;
    std::array<char, 32> digits{};
    return {digits.data(),
            std::to_chars(digits.data(), digits.data() + digits.size(), value.asNumber()).ptr};
}

constexpr int kTightest = 3;

/// How tightly an instruction's operator binds. Indexing and calls bind tightest.
int precedenceOf(Opcode op) {
    const std::string_view symbol = symbolOf(infoOf(op).method);
    if (symbol.empty())
        return kTightest;
    return symbol == "+" || symbol == "-" ? 1 : 2;
}

class Namer {
public:
    explicit Namer(const Proto* function) : proto_(function) {}

    /// An operand is put in parentheses unless it binds tighter than its user.
    std::string inRegister(int pc, int reg, bool isOperand = true) {
        for (const LocalVariable& local : proto_->locals)
            if (local.reg == reg && local.begin <= uint32_t(pc) && uint32_t(pc) < local.end &&
                local.name->size != 0)
                return textOf(local.name);
        const int writer = writerOf(proto_, pc, reg);
        if (writer < 0 || depth_ == kDeepestExpression)
            return kUnknown;
        ++depth_;
        std::string text = at(writer);
        --depth_;
        if (isOperand && precedenceOf(proto_->opcodes[writer]) != kTightest &&
            precedenceOf(proto_->opcodes[writer]) <= precedenceOf(proto_->opcodes[pc]))
            text.insert(0, 1, '(').append(1, ')');
        return text;
    }

    std::string at(int pc) {
        using enum Opcode;
        const Instruction now = proto_->code[pc];
        const Opcode op = proto_->opcodes[pc];
        const auto field = [&] { return textOf(proto_->siteOf<FieldSite>(now).name); };
        switch (op) {
        case Move:
        case GetCell: return inRegister(pc, now.b);
        case LoadK: return literal(proto_->siteOf<Value>(now));
        case GetGlobal:
        case SetGlobal: return field();
        case GetImport: {
            const auto& path = proto_->siteOf<ImportSite>(now);
            std::string text = textOf(path.global);
            return path.member != nullptr ? text.append(".").append(path.member->view()) : text;
        }
        case GetUpvalue:
        case GetUpvalueCell:
            return proto_->upvalueNames[now.b]->size != 0 ? textOf(proto_->upvalueNames[now.b])
                                                          : kUnknown;
        case GetField:
        case SetField: return inRegister(pc, now.b) + "." + field();
        case GetMethod: return inRegister(pc, now.b) + ":" + field();
        case GetIndex:
        case SetIndex: return inRegister(pc, now.b) + "[" + inRegister(pc, now.c, false) + "]";
        case GetIndexN:
        case SetIndexN: return inRegister(pc, now.b) + "[" + std::to_string(now.d) + "]";
        case NewRecord:
        case NewArray: return "{...}";
        case Closure:
        case SharedClosure: return nameOf(proto_->siteOf<Proto*>(now));
        case Negate: return inRegister(pc, now.b).insert(0, 1, '-');
        case Length: return inRegister(pc, now.b).insert(0, 1, '#');
        case Call: return inRegister(pc, now.a) + (now.b == 0 ? "()" : "(...)");
        default: return symbolOf(infoOf(op).method).empty() ? kUnknown : arithmetic(pc);
        }
    }

private:
    std::string arithmetic(int pc) {
        const Instruction now = proto_->code[pc];
        const Opcode op = proto_->opcodes[pc];
        std::string left = inRegister(pc, now.b);
        std::string right = infoOf(op).d == Wide::Constant ? literal(proto_->siteOf<Value>(now))
                                                           : inRegister(pc, now.c);
        if (infoOf(op).has(trait::kSwapped))
            left.swap(right);
        return left.append(" ").append(symbolOf(infoOf(op).method)).append(" ").append(right);
    }

    const Proto* proto_;
    int depth_ = 0;
};

bool isJumpedOver(const Proto* proto, int writer, int reader) {
    for (int pc = std::max(writer - kLongestBranch, 0); pc < writer; ++pc) {
        const int target = pc + 1 + proto->code[pc].d;
        if (bytecode::hasJump(proto->opcodes[pc]) && writer < target && target <= reader)
            return true;
    }
    return false;
}

} // namespace

std::string nameOf(const Proto* proto) {
    if (proto->name != nullptr)
        return textOf(proto->name);
    return proto->isMain ? "(main chunk)" : "(anonymous)";
}

int writerOf(const Proto* proto, int pc, int reg) {
    for (int earlier = pc - 1; earlier >= 0; --earlier) {
        const Opcode op = proto->opcodes[earlier];
        const int a = proto->code[earlier].a;
        const bool givesSeveral = infoOf(op).has(trait::kResults);
        if (givesSeveral && a < reg)
            return -1;
        if (a == reg &&
            (infoOf(op).a == OperandRole::Write || givesSeveral || op == Opcode::GetMethod))
            return isJumpedOver(proto, earlier, pc) ? -1 : earlier;
    }
    return -1;
}

std::string expressionIn(const Proto* proto, int pc, int reg) {
    return Namer(proto).inRegister(pc, reg, false);
}

std::string expressionAt(const Proto* proto, int pc) {
    return Namer(proto).at(pc);
}

std::string calleeAt(const Proto* proto, int pc) {
    return expressionIn(proto, pc, proto->code[pc].a);
}

} // namespace kalua::vm
