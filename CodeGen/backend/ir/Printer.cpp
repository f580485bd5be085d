#include "ir/Printer.h"

#include "support/Text.h"

#include <bit>
#include <cctype>
#include <cmath>

namespace kalua::backend {
namespace {

template <class Float, class Bits>
std::string floatLiteral(Bits bits) {
    const auto value = std::bit_cast<Float>(bits);
    return std::isfinite(value) ? toChars(value) : hex(bits);
}

std::string literal(Type type, uint64_t bits) {
    switch (type) {
    case Type::I32: return toChars(static_cast<int32_t>(bits));
    case Type::F32: return floatLiteral<float>(static_cast<uint32_t>(bits));
    case Type::F64: return floatLiteral<double>(bits);
    case Type::V128: return hex(bits);
    default: {
        const auto number = static_cast<int64_t>(bits);
        return number == static_cast<int32_t>(number) ? toChars(number) : hex(bits);
    }
    }
}

class Printer {
public:
    using Kind = CodeMap::Row::Kind;

    /// With `addresses`, it prints for a code map.
    explicit Printer(const Function& function, AddressNumbers* addresses = nullptr)
        : function_(function), addresses_(addresses) {}

    /// A frame state has the origin of the instruction that it is written before.
    void rows(bool renumbers, const RowSink& sink) {
        const std::vector<BlockId> blocks = blocksToShow();
        if (renumbers)
            renumber(blocks);
        stateNumbers_.assign(function_.states.size(), StateId::kNone);
        sink(row(Kind::Other, 0, header()), {});
        for (const BlockId block : blocks) {
            sink(row(Kind::Label, block.index, label(block)), {});
            for (const Value value : function_[block].instructions) {
                const Origin origin = function_[value].origin;
                declare(function_[value].state, renumbers, origin, sink);
                sink(row(Kind::Instruction, value.index, instruction(value)), origin);
            }
        }
        sink(row(Kind::Other, 1, "}"), {});
    }

    std::string instruction(Value value) const {
        const Instruction& instruction = function_[value];
        if (instruction.is(OpInfo::kFloating))
            return operand(value);
        std::string text(name(instruction.op));
        if (instruction.type != Type::Void)
            text = operand(value) + " = " + text + ' ' + std::string(name(instruction.type));
        text += operands(instruction.operands) + attributes(instruction);
        if (instruction.is(OpInfo::kTerminator) && instruction.block < function_.blocks.size())
            text += blockList(" -> ", targetsOf(instruction));
        return text;
    }

    std::string operand(Value value) const {
        if (value >= function_.instructions.size())
            return "%none";
        const Instruction& instruction = function_[value];
        if (!instruction.is(OpInfo::kFloating))
            return '%' + number(valueNumbers_, value);
        const std::string type(name(instruction.type));
        const auto bits = static_cast<uint64_t>(instruction.immediate);
        switch (instruction.op) {
        case Op::Constant: return type + ':' + literal(instruction.type, bits);
        case Op::Address:
            return "address:" + type + ':' +
                   (addresses_ != nullptr ? addresses_->nameOf(bits) : hex(bits));
        case Op::Symbol: return printSymbol(function_, static_cast<uint32_t>(bits));
        default: return std::string(name(instruction.op));
        }
    }

private:
    /// For a Switch: the default, then each case.
    std::vector<BlockId> targetsOf(const Instruction& terminator) const {
        const List<BlockId>& successors = function_[terminator.block].successors;
        const auto table = static_cast<size_t>(terminator.immediate);
        if (terminator.op != Op::Switch || successors.empty() ||
            table >= function_.jumpTables.size())
            return {successors.begin(), successors.end()};
        std::vector<BlockId> targets{successors[0]};
        for (const uint32_t index : function_.jumpTables[table])
            targets.push_back(index < successors.size() ? successors[index] : BlockId());
        return targets;
    }

    static std::string typeList(std::span<const Type> types) {
        std::string text;
        for (const Type type : types)
            text.append(text.empty() ? "" : ", ").append(name(type));
        return '(' + text + ')';
    }

    static CodeMap::Row row(Kind kind, uint32_t id, std::string text) {
        return {.kind = kind, .id = static_cast<int>(id), .text = std::move(text)};
    }

    static std::string number(const std::vector<uint32_t>& numbers, uint32_t id) {
        return toChars(id < numbers.size() ? numbers[id] : id);
    }

    /// The entry and every block joined to it by edges either way, so that each list of
    /// predecessors and of successors is whole.
    std::vector<BlockId> blocksToShow() const {
        std::vector<bool> shown(function_.blocks.size());
        std::vector<BlockId> blocks{Function::kEntry};
        shown[Function::kEntry] = true;
        for (size_t next = 0; next < blocks.size(); ++next) {
            for (const auto edges : {&Block::successors, &Block::predecessors}) {
                for (const BlockId other : function_[blocks[next]].*edges) {
                    if (!shown[other]) {
                        shown[other] = true;
                        blocks.push_back(other);
                    }
                }
            }
        }
        std::ranges::sort(blocks);
        return blocks;
    }

    void renumber(const std::vector<BlockId>& blocks) {
        blockNumbers_.assign(function_.blocks.size(), BlockId::kNone);
        valueNumbers_.assign(function_.instructions.size(), Value::kNone);
        uint32_t nextBlock = 0;
        uint32_t nextValue = 0;
        for (const BlockId block : blocks) {
            blockNumbers_[block] = nextBlock++;
            for (const Value value : function_[block].instructions)
                if (function_[value].type != Type::Void)
                    valueNumbers_[value] = nextValue++;
        }
    }

    std::string header() const {
        std::string text = "function " + quote(function_.name) + typeList(function_.parameters);
        text += " -> " + (function_.laterResults.empty() ? std::string(name(function_.result))
                                                         : typeList(function_.results()));
        if (function_.convention == Convention::Internal)
            text += " internal";
        if (function_.pinnedRegisters != 0)
            text += " pinned=" + toChars(function_.pinnedRegisters);
        if (function_.pinsParameters)
            text += " pins";
        if (function_.isManaged())
            text += function_.convention == Convention::Routine ? " routine" : " managed";
        if (function_.reservedBytes != 0)
            text += " reserved=" + toChars(function_.reservedBytes);
        if (function_.outgoingBytes != 0)
            text += " outgoing=" + toChars(function_.outgoingBytes);
        if (function_.stackCheck)
            text += " stackcheck=" + toChars(*function_.stackCheck);
        if (function_.pollSpan != 0)
            text += " pollspan=" + toChars(function_.pollSpan);
        return text + " {";
    }

    std::string label(BlockId block) const {
        return 'b' + number(blockNumbers_, block) + (function_[block].cold ? ": cold" : ":") +
               blockList(" from ", function_[block].predecessors);
    }

    void declare(StateId state, bool renumbers, Origin origin, const RowSink& sink) {
        if (!state.valid() || stateNumbers_[state] != StateId::kNone)
            return;
        const StateId parent = function_[state].parent;
        declare(parent, renumbers, origin, sink);
        stateNumbers_[state] = renumbers ? nextState_++ : state.index;
        std::string text =
            's' + number(stateNumbers_, state) + " = state" + operands(function_[state].values);
        if (parent.valid())
            text += " parent=s" + number(stateNumbers_, parent);
        sink(row(Kind::State, state.index, std::move(text)), origin);
    }

    std::string blockList(const char* separator, std::span<const BlockId> blocks) const {
        std::string text;
        for (const BlockId block : blocks) {
            text.append(separator).append("b").append(number(blockNumbers_, block));
            separator = ", ";
        }
        return text;
    }

    std::string operands(const List<Value>& values) const {
        std::string text;
        for (const Value value : values)
            text.append(text.empty() ? " " : ", ").append(operand(value));
        return text;
    }

    std::string attributes(const Instruction& instruction) const {
        const OpInfo& row = info(instruction.op);
        std::string text;
        const auto put = [&](bool shown, std::string_view key, std::string_view value = {}) {
            if (shown)
                text.append(" ").append(key).append(value);
        };
        put(row.has(OpInfo::kCondition), "cond=", name(instruction.condition));
        put(row.has(OpInfo::kLanes), "lanes=", name(instruction.lanes));
        put(row.has(OpInfo::kIndex), "index=", toChars(instruction.immediate));
        put(row.has(OpInfo::kOffset) && instruction.immediate != 0,
            "offset=", toChars(instruction.immediate));
        if (row.has(OpInfo::kMemory)) {
            put(instruction.access != Access::Full, "access=", name(instruction.access));
            put(instruction.scale != 0, "scale=", toChars(unsigned{instruction.scale}));
            put(instruction.alias != 0, "alias=",
                instruction.alias == kImmutable ? "immutable"
                                                : toChars(unsigned{instruction.alias}));
            put(instruction.isVolatile, "volatile");
        }
        put(instruction.mayTrap, "traps");
        if (row.has(OpInfo::kEffects)) {
            put(instruction.writes != 0, "writes=", hex(instruction.writes));
            put(instruction.isPure, "pure");
            put(instruction.isRuntime, "runtime");
        }
        if (row.has(OpInfo::kSafepoint)) {
            put(instruction.safepoint != 0, "id=", toChars(instruction.safepoint));
            put(instruction.state.valid(), "state=s", number(stateNumbers_, instruction.state));
        }
        put(instruction.origin.line != 0 && addresses_ == nullptr,
            "line=", toChars(instruction.origin.line));
        if (instruction.variable < function_.names.size())
            put(true, "name=", quote(function_.names[instruction.variable]));
        return text;
    }

    const Function& function_;
    AddressNumbers* addresses_;
    /// Empty when ids are kept.
    std::vector<uint32_t> valueNumbers_;
    std::vector<uint32_t> blockNumbers_;
    std::vector<uint32_t> stateNumbers_;
    uint32_t nextState_ = 0;
};

} // namespace

std::string AddressNumbers::nameOf(uint64_t address) {
    return '#' + toChars(numbers_.try_emplace(address, numbers_.size() + 1).first->second);
}

std::string print(const Function& function, const PrintOptions& options) {
    std::string text;
    uint32_t line = 0;
    Printer(function).rows(options.renumber, [&](const CodeMap::Row& row, Origin origin) {
        if (options.sourceLines && origin.line != 0 && origin.line != line)
            text += "  " + printLineMarker(line = origin.line, options.sourceLines);
        const bool isInBlock =
            row.kind == Printer::Kind::State || row.kind == Printer::Kind::Instruction;
        text.append(isInBlock ? "  " : "").append(row.text).append("\n");
    });
    return text;
}

void printRows(const Function& function, AddressNumbers& addresses, const RowSink& sink) {
    Printer(function, &addresses).rows(false, sink);
}

std::string print(const Function& function, Value value) {
    return Printer(function).instruction(value);
}

std::string printOperand(const Function& function, Value value, AddressNumbers* addresses) {
    return Printer(function, addresses).operand(value);
}

// The number tells apart functions of one name. The name is only for the reader.
std::string printSymbol(const Function& function, uint32_t number) {
    std::string text = '@' + toChars(number);
    if (function.module == nullptr || number >= function.module->size())
        return text;
    const std::string& name = (*function.module)[number].name;
    const auto isPlain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
    return !name.empty() && std::ranges::all_of(name, isPlain) ? text + '.' + name : text;
}

std::string printLineMarker(uint32_t line, const SourceLines& sourceLines) {
    std::string source = sourceLines ? sourceLines(line) : std::string();
    std::ranges::replace(source, '\t', ' ');
    source.erase(0, source.find_first_not_of(' '));
    source.erase(source.find_last_not_of(" \r\n") + 1);
    const auto nothingElse = [](unsigned char /*byte*/) { return false; };
    return "; " + toChars(line) + (source.empty() ? ":" : ": ") + escaped(source, nothingElse) +
           '\n';
}

} // namespace kalua::backend
