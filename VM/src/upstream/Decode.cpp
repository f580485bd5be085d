#include "upstream/Steps.h"

namespace kalua::vm::upstream {
namespace {

constexpr uint32_t kMostItems = 1U << 26;

template <typename T>
const T& constantAs(const Prototype& function, uint32_t index) {
    const T* value =
        index < function.constants.size() ? std::get_if<T>(&function.constants[index]) : nullptr;
    require(value != nullptr, "a constant is missing, or of the wrong kind");
    return *value;
}

/// Calls `visit(index, word, second word)` for each instruction.
template <typename Visit>
void forEachInstruction(const Prototype& function, Visit visit) {
    const std::vector<Word>& code = function.code;
    for (int at = 0; at < std::ssize(code); at += code[at].length()) {
        require(at + code[at].length() <= std::ssize(code), "an instruction is cut short");
        visit(at, code[at], code[at].length() == 2 ? code[at + 1].bits : 0);
    }
}

/// Upstream adds one to a count, and has zero for "up to the top".
int countOf(int operand) {
    return operand == 0 ? kMultiple : operand - 1;
}

/// The opcode that has the same operands in the same order, if there is one.
std::optional<Opcode> counterpartOf(Op op) {
    switch (op) {
    case Op::LoadNil: return Opcode::LoadNil;
    case Op::Move: return Opcode::Move;
    case Op::GetTable: return Opcode::GetIndex;
    case Op::SetTable: return Opcode::SetIndex;
    case Op::Add: return Opcode::Add;
    case Op::Sub: return Opcode::Sub;
    case Op::Mul: return Opcode::Mul;
    case Op::Div: return Opcode::Div;
    case Op::IDiv: return Opcode::FloorDiv;
    case Op::Mod: return Opcode::Mod;
    case Op::Pow: return Opcode::Pow;
    case Op::Not: return Opcode::Not;
    case Op::Minus: return Opcode::Negate;
    case Op::Length: return Opcode::Length;
    default: return std::nullopt;
    }
}

/// Each word is two places. The first is where forward jumps land, and at the head of a loop it has
/// a kClose of nothing, where a cell can be made outside the loop. Jumps back land on the second.
class Decoder {
public:
    Decoder(const Chunk& chunk, const GlobalFacts& facts, const ClosureSite& site, Body& body)
        : chunk_(chunk), from_(chunk.functions[site.function]), facts_(facts), site_(site),
          body_(body), writer_(body, 2 * from_.code.size() + 2), isStart_(from_.code.size() + 1),
          isLoopHead_(from_.code.size() + 1) {}

    void run() {
        describe();
        forEachInstruction(from_,
                           [&](int at, Word word, uint32_t /*second*/) { survey(at, word); });
        isStart_.back() = true;
        InstructionNote note;
        forEachInstruction(from_, [&](int at, Word word, uint32_t second) {
            at_ = at;
            note.line = from_.lines.empty() ? 0 : from_.lines[at];
            writer_.reach(placeOf(at), note);
            if (isLoopHead_[at])
                close(kMaxRegisters);
            writer_.reach(placeOf(at) + 1, note);
            decode(word, second);
        });
        // Code that cannot run may jump to the very end.
        writer_.reach(placeOf(static_cast<int>(from_.code.size())), note);
        emit(Opcode::Return, 0);
        writer_.finish();
    }

private:
    static size_t placeOf(int word) { return 2 * static_cast<size_t>(word); }

    void describe() {
        require(from_.parameterCount <= from_.frameSize, "parameters lie outside their frame");
        require(from_.upvalueCount == site_.captures.size(), "the main function has upvalues");
        body_.name = from_.name;
        body_.line = from_.line;
        body_.parameterCount = from_.parameterCount;
        body_.isVararg = from_.isVararg;
        body_.frameSize = from_.frameSize;
        body_.parameterHints = from_.parameterHints;
        body_.captures = site_.captures;
        body_.upvalueNames.assign(from_.upvalueNames.begin(), from_.upvalueNames.end());
        body_.upvalueNames.resize(from_.upvalueCount);
        scratch_ = body_.newScratch();
        for (const auto& [name, begin, end, reg] : from_.variables) {
            require(begin <= end && end <= from_.code.size(), "a variable lies outside the code");
            body_.locals.push_back(
                {std::string(name), 2 * begin, 2 * end, static_cast<uint16_t>(checked(reg))});
        }
    }

    void survey(int at, Word word) {
        isStart_[at] = true;
        hasCells_ |= word.op() == Op::Capture && CaptureKind(word.a()) == CaptureKind::Reference;
        if (word.op() == Op::ForGPrep || word.op() == Op::ForGPrepNext ||
            word.op() == Op::ForGPrepInext)
            bodies_[word.a()] = at + 1;
        // If its body starts with a `break`, upstream's compiler sends it straight on from there.
        if (word.op() == Op::ForGLoop && bodies_.contains(word.a()) && targetOf(at, word) > at)
            unthreaded_[at] = bodies_[word.a()];
        const bool mayLoop = word.op() == Op::JumpBack || word.op() == Op::JumpX ||
                             word.op() == Op::ForNLoop || word.op() == Op::ForGLoop;
        if (const int target = mayLoop ? targetOf(at, word) : INT32_MAX; target <= at)
            isLoopHead_[target] = true;
    }

    /// A jump that is too long for its operand goes to a JUMPX just before it.
    [[nodiscard]] int targetOf(int at, Word word) const {
        if (const auto body = unthreaded_.find(at); body != unthreaded_.end())
            return body->second;
        int target = at + 1 + (word.op() == Op::JumpX ? word.e() : word.d());
        if (target >= 0 && target == at - 1 && isStart_[target] &&
            from_.code[target].op() == Op::JumpX)
            target = at + from_.code[target].e();
        require(target >= 0 && target <= std::ssize(from_.code), "a jump leaves the code");
        return target;
    }

    /// Gives the first of `count` registers, which are in the frame.
    [[nodiscard]] int checked(int first, int count = 1) const {
        require(first >= 0 && first + (count == kMultiple ? 0 : count) <= from_.frameSize,
                "a register lies outside its frame");
        return first;
    }

    uint32_t constant(uint32_t index) {
        require(index < from_.constants.size(), "a constant is missing");
        return body_.constant(from_.constants[index]);
    }
    uint32_t name(uint32_t index) {
        return body_.constant(constantAs<std::string_view>(from_, index));
    }

    void emit(Opcode op, int a, int b = 0, int c = 0, int64_t d = 0) {
        const OpcodeInfo& info = infoOf(op);
        const auto operand = [&](OperandRole role, int value) {
            if (role == OperandRole::Read || role == OperandRole::Write)
                return value == kScratch ? scratch_ : checked(value);
            return role == OperandRole::None ? 0 : value;
        };
        writer_.emit(
            makeInstruction(op, operand(info.a, a), operand(info.b, b), operand(info.c, c), d));
    }
    void close(int from) {
        if (hasCells_)
            writer_.emit(makeInstruction(kClose, from));
    }
    void load(int reg, uint32_t constant) {
        const Instruction load = body_.load(0, constant);
        emit(load.op, reg, load.b, 0, load.d);
    }

    void jumpTo(int target, Opcode op, int a = 0, int b = 0, int c = 0) {
        require(target <= std::ssize(from_.code) && isStart_[target],
                "a jump lands inside an instruction");
        // The variables of a generic loop are new in each round, and so are their cells.
        const bool staysInside = target <= at_ && op != Opcode::IterNext && op != Opcode::IterCheck;
        emit(op, a, b, c, static_cast<int64_t>(placeOf(target)) + (staysInside ? 1 : 0));
    }
    void jump(Word word, Opcode op, int a = 0, int b = 0, int c = 0) {
        jumpTo(targetOf(at_, word), op, a, b, c);
    }

    void compareWith(Word word, uint32_t second, uint32_t constant) {
        load(kScratch, constant);
        jump(word, second >> 31 != 0 ? Opcode::JumpNotEq : Opcode::JumpEq, word.a(), kScratch);
    }
    void compare(Word word, uint32_t second, Opcode op) {
        jump(word, op, word.a(), static_cast<int>(std::min<uint32_t>(second, kMaxRegisters)));
    }

    void withNumber(Opcode op, int target, int operand, uint32_t number) {
        emit(op, target, operand, 0, body_.constant(constantAs<double>(from_, number)));
    }

    void choose(Word word, bool isOr, bool hasConstant) {
        const int a = word.a();
        if (!hasConstant && a == word.c()) {
            jumpTo(at_ + 1, isOr ? Opcode::JumpIfNot : Opcode::JumpIf, word.b());
            emit(Opcode::Move, a, word.b());
            return;
        }
        if (a != word.b())
            emit(Opcode::Move, a, word.b());
        jumpTo(at_ + 1, isOr ? Opcode::JumpIf : Opcode::JumpIfNot, a);
        if (hasConstant)
            load(a, constant(word.c()));
        else
            emit(Opcode::Move, a, word.c());
    }

    void import(int target, uint32_t global) {
        body_.importPaths.push_back({global});
        emit(Opcode::GetImport, target, 0, 0, std::ssize(body_.importPaths) - 1);
    }
    void getGlobal(int target, uint32_t global) {
        const std::string_view text = body_.textOf(global);
        if (facts_.hasImports || text == "_G" || facts_.assignedGlobals.contains(text))
            emit(Opcode::GetGlobal, target, 0, 0, global);
        else
            import(target, global);
    }
    /// A path is a count of two bits, and three names of ten.
    void getImport(int target, uint32_t path) {
        import(target, name(path >> 20 & 0x3FF));
        for (uint32_t part = 1; part < path >> 30; ++part)
            emit(Opcode::GetField, target, target, 0, name(path >> (20 - 10 * part) & 0x3FF));
    }

    [[nodiscard]] bool isCell(int upvalue) const {
        require(upvalue < std::ssize(site_.captures), "an upvalue is missing");
        return site_.captures[upvalue].isCell;
    }

    void getUpvalue(int target, int upvalue) {
        if (isCell(upvalue))
            emit(Opcode::GetUpvalueCell, target, upvalue);
        else if (const CapturedConstant& known = site_.constants[upvalue]; known.index() != 0)
            load(target, std::visit([&](auto value) { return body_.constant(value); }, known));
        else
            emit(Opcode::GetUpvalue, target, upvalue);
    }

    void closure(Opcode op, int target, uint32_t function) {
        ClosureSite& made = body_.closures.emplace_back();
        made.function = function;
        made.names.resize(chunk_.functions[function].upvalueCount);
        made.constants.resize(made.names.size());
        for (size_t next = at_ + 1; made.captures.size() < made.names.size(); ++next) {
            require(next < from_.code.size() && from_.code[next].op() == Op::Capture,
                    "a closure lacks an upvalue");
            const Word word = from_.code[next];
            const auto kind = static_cast<CaptureKind>(word.a());
            require(kind <= CaptureKind::Upvalue, "a capture is of no known kind");
            const bool isUpvalue = kind == CaptureKind::Upvalue;
            made.captures.push_back(
                {isUpvalue, isUpvalue ? isCell(word.b()) : kind == CaptureKind::Reference,
                 static_cast<uint16_t>(isUpvalue ? word.b() : checked(word.b()))});
            if (isUpvalue)
                made.constants[made.captures.size() - 1] = site_.constants[word.b()];
        }
        emit(op, target, 0, 0, std::ssize(body_.closures) - 1);
    }

    bytecode::TableTemplate& newTable(int target) {
        emit(Opcode::NewRecord, target, 0, 0, std::ssize(body_.tableTemplates));
        body_.presets.emplace_back();
        return body_.tableTemplates.emplace_back();
    }
    void sizedTable(Word word, uint32_t items) {
        require(items <= kMostItems && word.b() <= 27, "a table is too large");
        bytecode::TableTemplate& table = newTable(word.a());
        table.expectedItems = table.nominalItems = items;
        table.nominalPairs = word.b() == 0 ? 0 : 1U << (word.b() - 1);
    }
    void tableFromTemplate(Word word) {
        const auto& fields = constantAs<Template>(from_, word.d());
        require(fields.size() <= bytecode::TableTemplate::kMaxKeys, "a template is too large");
        bytecode::TableTemplate& table = newTable(word.a());
        std::set<std::string_view> seen;
        for (const auto& [key, value] : fields) {
            table.keys.push_back(name(key));
            require(seen.insert(body_.textOf(table.keys.back())).second,
                    "a template repeats a key");
            body_.presets.back().push_back(value ? std::optional(constant(*value)) : std::nullopt);
        }
        table.expectedFields = static_cast<uint32_t>(fields.size());
    }

    void genericLoop(Word word, int variables) {
        require(variables != 0 && variables != kMultiple, "a loop has no variables, or too many");
        const int first = checked(checked(word.a()) + 3, variables);
        jump(word, Opcode::IterNext, first, 0, variables);
        jump(word, Opcode::IterCheck, first);
    }

    void decode(Word word, uint32_t second);

    /// In place of a register: one that upstream's code does not use.
    static constexpr int kScratch = -1;

    const Chunk& chunk_;
    const Prototype& from_;
    const GlobalFacts& facts_;
    const ClosureSite& site_;
    Body& body_;
    bytecode::CodeWriter writer_;
    std::vector<bool> isStart_;
    std::vector<bool> isLoopHead_;
    std::map<int, int> bodies_;     ///< of the latest generic loop on each register
    std::map<int, int> unthreaded_; ///< latches, with their bodies
    bool hasCells_ = false;
    int scratch_ = 0;
    int at_ = 0;
};

void Decoder::decode(Word word, uint32_t second) {
    const int a = word.a();
    const int b = word.b();
    const int c = word.c();
    const uint32_t shortName = second & 0xFFFF;
    if (const std::optional<Opcode> same = counterpartOf(word.op()))
        return emit(*same, a, b, c);
    switch (word.op()) {
    // What follows a fast call makes the same call slowly, and builtins are found from that.
    case Op::FastCall:
    case Op::FastCall1:
    case Op::FastCall2:
    case Op::FastCall2K:
    case Op::FastCall3:
    case Op::FastPCall:
    case Op::Nop:
    case Op::Capture:
    case Op::PrepVarargs: return;
    case Op::Coverage: return emit(Opcode::Coverage, 0);

    case Op::LoadB:
        emit(Opcode::LoadBool, a, b != 0 ? 1 : 0);
        return c != 0 ? jumpTo(at_ + 1 + c, Opcode::Jump) : void();
    case Op::LoadN: return load(a, body_.constant(static_cast<double>(word.d())));
    case Op::LoadK: return load(a, constant(word.d()));
    case Op::LoadKX: return load(a, constant(second));

    case Op::GetGlobal: return getGlobal(a, name(second));
    case Op::SetGlobal: return emit(Opcode::SetGlobal, a, 0, 0, name(second));
    case Op::GetImport: return getImport(a, second);
    case Op::GetUpval: return getUpvalue(a, b);
    case Op::SetUpval:
        require(isCell(b), "an upvalue that was captured by value is assigned");
        return emit(Opcode::SetUpvalueCell, a, b);
    case Op::CloseUpvals: return close(a);

    case Op::GetTableKS: return emit(Opcode::GetField, a, b, 0, name(second));
    case Op::SetTableKS: return emit(Opcode::SetField, a, b, 0, name(second));
    case Op::NameCall: return emit(Opcode::GetMethod, checked(a, 2), b, 0, name(second));
    case Op::GetUdataKS: return emit(Opcode::GetField, a, b, 0, name(shortName));
    case Op::SetUdataKS: return emit(Opcode::SetField, a, b, 0, name(shortName));
    case Op::NameCallUdata: return emit(Opcode::GetMethod, checked(a, 2), b, 0, name(shortName));
    case Op::GetTableN: return emit(Opcode::GetIndexN, a, b, 0, c + 1);
    case Op::SetTableN: return emit(Opcode::SetIndexN, a, b, 0, c + 1);
    case Op::NewTable: return sizedTable(word, second);
    case Op::DupTable: return tableFromTemplate(word);
    case Op::SetList:
        require(second >= 1 && second <= kMostItems && c != 1, "a list lies outside its table");
        return emit(Opcode::SetList, a, checked(b, countOf(c)), countOf(c), second);

    case Op::NewClosure:
        require(word.d() >= 0 && word.d() < std::ssize(from_.children), "a function is missing");
        return closure(Opcode::Closure, a, from_.children[word.d()]);
    case Op::DupClosure:
        return closure(Opcode::SharedClosure, a, constantAs<SharedFunction>(from_, word.d()).index);

    case Op::AddK: return withNumber(Opcode::AddK, a, b, c);
    case Op::SubK: return withNumber(Opcode::SubK, a, b, c);
    case Op::MulK: return withNumber(Opcode::MulK, a, b, c);
    case Op::DivK: return withNumber(Opcode::DivK, a, b, c);
    case Op::IDivK: return withNumber(Opcode::FloorDivK, a, b, c);
    case Op::ModK: return withNumber(Opcode::ModK, a, b, c);
    case Op::PowK: return withNumber(Opcode::PowK, a, b, c);
    case Op::SubRK: return withNumber(Opcode::KSub, a, c, b);
    case Op::DivRK: return withNumber(Opcode::KDiv, a, c, b);
    case Op::And: return choose(word, false, false);
    case Op::Or: return choose(word, true, false);
    case Op::AndK: return choose(word, false, true);
    case Op::OrK: return choose(word, true, true);
    case Op::Concat:
        require(b < checked(c), "too few values are joined");
        return emit(Opcode::Concat, a, b, c - b + 1);

    case Op::Jump:
    case Op::JumpBack:
    case Op::JumpX: return jump(word, targetOf(at_, word) <= at_ ? Opcode::Loop : Opcode::Jump);
    case Op::JumpIf: return jump(word, Opcode::JumpIf, a);
    case Op::JumpIfNot: return jump(word, Opcode::JumpIfNot, a);
    case Op::JumpIfEq: return compare(word, second, Opcode::JumpEq);
    case Op::JumpIfLe: return compare(word, second, Opcode::JumpLe);
    case Op::JumpIfLt: return compare(word, second, Opcode::JumpLt);
    case Op::JumpIfNotEq: return compare(word, second, Opcode::JumpNotEq);
    case Op::JumpIfNotLe: return compare(word, second, Opcode::JumpNotLe);
    case Op::JumpIfNotLt: return compare(word, second, Opcode::JumpNotLt);
    case Op::JumpXEqKNil: return compareWith(word, second, body_.constant({}));
    case Op::JumpXEqKB: return compareWith(word, second, body_.constant((second & 1) != 0));
    case Op::JumpXEqKN:
    case Op::JumpXEqKS: return compareWith(word, second, constant(second & 0xFFFFFF));

    case Op::ForNPrep: return jump(word, Opcode::ForPrepare, checked(a, 3));
    case Op::ForNLoop: return jump(word, Opcode::ForLoop, checked(a, 3));
    case Op::ForGPrep:
    case Op::ForGPrepNext:
    case Op::ForGPrepInext: return jump(word, Opcode::IterPrepare, checked(a, 3) + 3);
    case Op::ForGLoop: return genericLoop(word, static_cast<int>(second & 0xFF));

    case Op::Call:
    case Op::CallFB:
        require(a + std::max({1, b, c - 1}) <= from_.frameSize, "a call lies outside its frame");
        return emit(Opcode::Call, a, countOf(b), countOf(c));
    case Op::Return: return emit(Opcode::Return, b == 1 ? 0 : checked(a, countOf(b)), countOf(b));
    case Op::GetVarargs:
        require(from_.isVararg, "a function without `...` reads it");
        return b == 1 ? void() : emit(Opcode::Vararg, checked(a, countOf(b)), countOf(b));

    case Op::NewClass:
    case Op::NewClassMember: throw Refusal{"bytecode uses classes, which Kalua lacks"};
    default: // with those that only upstream's VM puts into loaded code
        refuseAsMalformed("opcode " + std::to_string(static_cast<int>(word.op())) +
                          " is not one that a compiler writes");
    }
}

} // namespace

GlobalFacts surveyGlobals(const Chunk& chunk) {
    GlobalFacts facts;
    for (const Prototype& function : chunk.functions) {
        forEachInstruction(function, [&](int /*at*/, Word word, uint32_t second) {
            facts.hasImports |= word.op() == Op::GetImport;
            if (word.op() == Op::SetGlobal)
                facts.assignedGlobals.insert(constantAs<std::string_view>(function, second));
            else if (word.op() == Op::SetTableKS)
                facts.assignedFields.insert(constantAs<std::string_view>(function, second));
        });
        for (const Constant& constant : function.constants)
            if (const auto* text = std::get_if<std::string_view>(&constant))
                facts.mentionsEnvironments |= *text == "getfenv" || *text == "setfenv";
    }
    facts.foldsCaptures = !facts.hasImports && chunk.debugLevel < 2;
    return facts;
}

void decode(const Chunk& chunk, const GlobalFacts& facts, const ClosureSite& site, Body& body) {
    Decoder(chunk, facts, site, body).run();
}

} // namespace kalua::vm::upstream
