#include "ir/Parser.h"

#include "ir/Builder.h"
#include "ir/Printer.h"
#include "ir/Tokens.h"
#include "ir/Verifier.h"
#include "support/Text.h"
#include "system/Decimals.h"

#include <bit>
#include <unordered_map>

namespace kalua::backend {
namespace {

/// States are visited by recursion over their parents.
constexpr uint32_t kDeepestState = 1000;

template <class Number, class... Format>
std::optional<Number> parseWhole(std::string_view text, Format... format) {
    Number number{};
    const char* end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, number, format...);
    return stop == end && error == std::errc() ? std::optional(number) : std::nullopt;
}

template <class Enum, class Rows, class Projection = std::identity>
std::optional<Enum> lookUp(const Rows& rows, std::string_view text, Projection nameOf = {}) {
    const auto found = std::ranges::find(rows, text, nameOf);
    return found != rows.end() ? std::optional(static_cast<Enum>(found - rows.begin()))
                               : std::nullopt;
}

class Parser {
public:
    explicit Parser(std::string_view text) : tokens_(tokenize(text)) {}

    std::vector<std::unique_ptr<Function>> run(bool allowsSeveral) {
        if (accept("kir")) {
            if (peek().text != "1")
                peek().fail("this release reads version 1 of the format, not " + peek().describe());
            ++next_;
            endLine();
        }
        declareFunctions();
        std::vector<std::unique_ptr<Function>> functions;
        do {
            const Token& start = peek();
            functions.push_back(parseFunction(static_cast<uint32_t>(functions.size())));
            if (functions.back()->pinnedRegisters != functions[0]->pinnedRegisters)
                start.fail("the functions of a module must pin the same registers");
        } while (allowsSeveral && peek().text == "function");
        if (peek().kind != Token::Kind::TextEnd)
            expected("the end of the text");
        return functions;
    }

private:
    /// A function may call one that comes later.
    void declareFunctions() {
        const size_t start = next_;
        for (size_t index = start; index + 1 < tokens_.size(); ++index) {
            if (tokens_[index].text == "function" &&
                tokens_[index + 1].kind == Token::Kind::String &&
                (index == start || tokens_[index - 1].kind == Token::Kind::LineEnd)) {
                next_ = index;
                parseHeader();
                symbols_.try_emplace(function_->name, module_->size());
                module_->push_back({function_->name, function_->convention, function_->parameters,
                                    function_->results()});
            }
        }
        next_ = start;
    }

    std::unique_ptr<Function> parseFunction(uint32_t symbol) {
        block_ = {};
        labels_.clear();
        positions_.clear();
        values_ = decltype(values_)();
        blocks_ = decltype(blocks_)();
        states_ = decltype(states_)();
        const Token& start = peek();
        parseHeader();
        function_->module = module_;
        function_->symbol = symbol;
        declareBlocks();
        while (!accept("}")) {
            parseLine();
            endLine();
        }
        endLine();
        checkDefinitions();
        orderPredecessors();
        if (const std::optional<std::string> fault = verify(*function_))
            explain(*fault, start);
        return std::move(function_);
    }

    struct Label {
        const Token* token;
        std::vector<BlockId> from;
    };
    struct State {
        StateId id;
        uint32_t depth;
    };

    // Tokens.

    const Token& peek(size_t ahead = 0) const {
        return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
    }
    [[noreturn]] void expected(const std::string& what) const {
        peek().fail("expected " + what + ", but found " + peek().describe());
    }
    bool accept(std::string_view text) {
        const bool found = peek().text == text;
        next_ += found ? 1 : 0;
        return found;
    }
    void expect(std::string_view text) {
        if (!accept(text))
            expected('`' + std::string(text) + '`');
    }
    const Token& take(Token::Kind kind, const char* what) {
        if (peek().kind != kind)
            expected(what);
        return tokens_[next_++];
    }
    void endLine() { take(Token::Kind::LineEnd, "the end of the line"); }

    /// Takes the next token, which must have given `meaning`.
    template <class T>
    T takeAs(const std::optional<T>& meaning, const std::string& what) {
        if (!meaning)
            expected(what);
        ++next_;
        return *meaning;
    }
    Type parseType() {
        return accept(name(Type::V256)) ? Type::V256
                                        : takeAs(lookUp<Type>(kTypeNames, peek().text), "a type");
    }
    int64_t parseInteger(int64_t least, int64_t most) {
        const auto number =
            static_cast<int64_t>(parseLiteral(Type::I64, peek().text).value_or(INT64_MAX));
        if (number < least || number > most)
            expected("a number from " + toChars(least) + " to " + toChars(most));
        ++next_;
        return number;
    }
    uint32_t parseUnsigned() { return static_cast<uint32_t>(parseInteger(0, UINT32_MAX)); }
    bool acceptKey(std::string_view key) {
        const bool found = accept(key);
        if (found)
            expect("=");
        return found;
    }

    // Names.

    BlockId parseBlock() {
        const auto found = blocks_.find(peek().text);
        return takeAs(found != blocks_.end() ? std::optional(found->second) : std::nullopt,
                      "the label of a block");
    }
    State parseState() {
        const auto found = states_.find(peek().text);
        return takeAs(found != states_.end() ? std::optional(found->second) : std::nullopt,
                      "a state that is defined above");
    }
    Value place(const Token& token) {
        const Value value = function_->create({}, {});
        positions_.resize(function_->instructions.size());
        positions_[value] = &token;
        return value;
    }
    /// A value may be used before the text defines it.
    Value valueNamed(const Token& token) {
        Value& value = values_[token.text];
        return value = value.valid() ? value : place(token);
    }

    /// By its number, which a dot and anything may follow, or else by its name.
    std::optional<Value> symbolValue(std::string_view text) {
        std::optional<uint32_t> number = parseWhole<uint32_t>(text.substr(0, text.find('.')));
        if (const auto named = symbols_.find(std::string(text)); !number && named != symbols_.end())
            number = named->second;
        if (!number || *number >= module_->size())
            peek().fail(peek().describe() + " is no function of this text");
        return function_->floating(Op::Symbol, Type::I64, *number);
    }

    std::optional<Value> floatingValue(std::string_view text) {
        if (text.starts_with('@'))
            return symbolValue(text.substr(1));
        if (const std::optional<Op> op = lookUp<Op>(kOperations, text, &OpInfo::name)) {
            const bool standsAlone = info(*op).is(OpInfo::kFloating) && op != Op::Constant &&
                                     op != Op::Address && op != Op::Symbol;
            return standsAlone ? std::optional(function_->floating(*op)) : std::nullopt;
        }
        constexpr std::string_view kAddress = "address:";
        const bool isAddress = text.starts_with(kAddress);
        text.remove_prefix(isAddress ? kAddress.size() : 0);
        const size_t colon = text.find(':');
        const std::optional<Type> type = lookUp<Type>(kTypeNames, text.substr(0, colon));
        const auto bits = type ? parseLiteral(*type, text.substr(colon + 1)) : std::nullopt;
        if (!bits)
            return std::nullopt;
        return function_->floating(isAddress ? Op::Address : Op::Constant, *type, *bits);
    }

    std::vector<Value> parseOperands() {
        std::vector<Value> operands;
        const std::string_view first = peek().text;
        if (peek().kind != Token::Kind::Word || peek(1).text == "=" || first == "->")
            return operands;
        do {
            operands.push_back(takeAs(peek().text.starts_with('%') ? valueNamed(peek())
                                                                   : floatingValue(peek().text),
                                      "a value, such as %x or i32:1"));
        } while (accept(","));
        return operands;
    }

    // Lines.

    std::vector<Type> parseTypes() {
        std::vector<Type> types;
        expect("(");
        while (!accept(")")) {
            if (!types.empty())
                expect(",");
            types.push_back(parseType());
        }
        return types;
    }

    void parseHeader() {
        expect("function");
        Declaration declaration;
        declaration.name = take(Token::Kind::String, "a name in quotes").unquote();
        declaration.parameters = parseTypes();
        expect("->");
        declaration.results = peek().text == "(" ? parseTypes() : std::vector{parseType()};
        constexpr size_t kFewInstructions = 16;
        function_ = std::make_unique<Function>(declaration, kFewInstructions);
        while (!accept("{"))
            if (accept("managed"))
                function_->convention = Convention::Managed;
            else if (accept("routine"))
                function_->convention = Convention::Routine;
            else if (accept("internal"))
                function_->convention = Convention::Internal;
            else if (acceptKey("pinned"))
                function_->pinnedRegisters = parseUnsigned();
            else if (accept("pins"))
                function_->pinsParameters = true;
            else if (acceptKey("reserved"))
                function_->reservedBytes = parseUnsigned();
            else if (acceptKey("outgoing"))
                function_->outgoingBytes = parseUnsigned();
            else if (acceptKey("stackcheck"))
                function_->stackCheck = parseUnsigned();
            else if (acceptKey("pollspan"))
                function_->pollSpan = parseUnsigned();
            else
                expected("`{`");
        endLine();
    }

    /// Blocks get their ids in the order of their labels, however they are first mentioned.
    void declareBlocks() {
        for (size_t index = next_; index < tokens_.size(); ++index) {
            const Token& token = tokens_[index];
            if (tokens_[index - 1].kind == Token::Kind::LineEnd && token.text == "}")
                break;
            if (tokens_[index - 1].kind == Token::Kind::LineEnd && token.text.ends_with(':')) {
                const BlockId block = labels_.empty() ? Function::kEntry : function_->addBlock();
                if (!blocks_.emplace(token.text.substr(0, token.text.size() - 1), block).second)
                    token.fail("there is already a block " + token.describe());
                labels_.push_back({&token, {}});
            }
        }
        if (!peek().text.ends_with(':'))
            expected("a label, such as `b0:`");
    }

    void parseLine() {
        if (peek().text.ends_with(':'))
            parseLabel();
        else if (peek(1).text == "=" && peek(2).text == "state")
            parseStateDefinition();
        else
            parseInstruction();
    }

    void parseLabel() {
        ++next_;
        block_ = BlockId(block_.valid() ? block_ + 1 : 0);
        (*function_)[block_].cold = accept("cold");
        if (accept("from"))
            do {
                labels_[block_].from.push_back(parseBlock());
            } while (accept(","));
    }

    void parseStateDefinition() {
        const Token& name = take(Token::Kind::Word, "the name of a state");
        next_ += 2;
        const std::vector<Value> values = parseOperands();
        const State parent = acceptKey("parent") ? parseState() : State{{}, 0};
        if (parent.depth == kDeepestState)
            name.fail("states may nest at most " + toChars(kDeepestState) + " deep");
        const State state{function_->addState(values, parent.id), parent.depth + 1};
        if (!states_.emplace(name.text, state).second)
            name.fail("there is already a state " + name.describe());
    }

    void parseInstruction() {
        const Token& start = peek();
        const bool definesValue = start.text.starts_with('%');
        const Value value = definesValue ? valueNamed(start) : place(start);
        if ((*function_)[value].op != Op::Nop)
            start.fail(start.describe() + " is defined twice");
        positions_[value] = &start;
        if (definesValue) {
            ++next_;
            expect("=");
        }
        std::optional<Op> op = lookUp<Op>(kOperations, peek().text, &OpInfo::name);
        if (op && (op == Op::Nop || info(*op).is(OpInfo::kFloating)))
            op.reset();
        Instruction instruction{.op = takeAs(op, "an operation")};
        instruction.type = definesValue ? parseType() : Type::Void;
        instruction.operands.assign(function_->arena, parseOperands());
        while (peek().kind != Token::Kind::LineEnd && peek().text != "->")
            parseAttribute(instruction);
        (*function_)[value] = instruction;
        function_->append(block_, value);
        if (instruction.is(OpInfo::kTerminator) && accept("->"))
            parseTargets(instruction.op);
    }

    void parseTargets(Op terminator) {
        std::vector<BlockId> targets;
        do {
            targets.push_back(parseBlock());
        } while (accept(","));
        if (terminator == Op::Switch)
            return connectSwitch(*function_, block_, std::span(targets).subspan(1), targets[0]);
        for (const BlockId target : targets)
            function_->addEdge(block_, target);
    }

    void parseAttribute(Instruction& instruction) {
        const OpInfo& row = info(instruction.op);
        const auto key = [&](OpInfo::Field field, std::string_view text) {
            return row.has(field) && acceptKey(text);
        };
        if (key(OpInfo::kCondition, "cond")) {
            instruction.condition = takeAs(
                lookUp<Condition>(kConditions, peek().text, &ConditionInfo::name), "a condition");
        } else if (key(OpInfo::kLanes, "lanes")) {
            instruction.lanes =
                takeAs(lookUp<Lanes>(kLanesNames, peek().text), "f32x4, f64x2 or i32x4");
        } else if (key(OpInfo::kIndex, "index") || key(OpInfo::kOffset, "offset")) {
            instruction.immediate = parseInteger(INT32_MIN, INT32_MAX);
        } else if (key(OpInfo::kMemory, "access")) {
            instruction.access =
                takeAs(lookUp<Access>(kAccessNames, peek().text), "u8, s8, u16, s16, u32 or s32");
        } else if (key(OpInfo::kMemory, "scale")) {
            instruction.scale = static_cast<uint8_t>(parseInteger(0, 3));
        } else if (key(OpInfo::kMemory, "alias")) {
            instruction.alias =
                accept("immutable")
                    ? kImmutable
                    : static_cast<AliasClass>(parseInteger(0, kAliasClassCount - 1));
        } else if (row.has(OpInfo::kMemory) && accept("volatile")) {
            instruction.isVolatile = true;
        } else if (row.has(OpInfo::kTrap) && accept("traps")) {
            instruction.mayTrap = true;
        } else if (key(OpInfo::kEffects, "writes")) {
            instruction.writes = parseUnsigned();
        } else if (row.has(OpInfo::kEffects) && accept("pure")) {
            instruction.isPure = true;
        } else if (row.has(OpInfo::kEffects) && accept("runtime")) {
            instruction.isRuntime = true;
        } else if (key(OpInfo::kSafepoint, "id")) {
            instruction.safepoint = parseUnsigned();
        } else if (key(OpInfo::kSafepoint, "state")) {
            instruction.state = parseState().id;
        } else if (acceptKey("line")) {
            instruction.origin.line = parseUnsigned();
        } else if (acceptKey("name")) {
            instruction.variable =
                function_->addName(take(Token::Kind::String, "a name in quotes").unquote());
        } else {
            expected("an attribute of " + std::string(row.name));
        }
    }

    // The whole.

    void checkDefinitions() const {
        for (Value value(0); value < positions_.size(); ++value.index)
            if ((*function_)[value].op == Op::Nop)
                positions_[value]->fail(positions_[value]->describe() + " is never defined");
    }

    void orderPredecessors() {
        for (BlockId block(0); block < labels_.size(); ++block.index) {
            Label& label = labels_[block];
            if (label.from.empty())
                continue;
            // Edges were added block by block, so the actual list is sorted.
            List<BlockId>& predecessors = (*function_)[block].predecessors;
            const List<BlockId> actual = predecessors;
            predecessors.assign(function_->arena, label.from);
            std::ranges::sort(label.from);
            if (!std::ranges::equal(actual, label.from))
                label.token->fail("`from` must list each edge that leads here");
        }
    }

    /// The verifier speaks of ids, as in "b1: `%7 = add ...`: %3 has no value". This puts its fault
    /// at a position, and in the names of the text.
    [[noreturn]] void explain(std::string_view fault, const Token& header) const {
        const size_t colon = fault.find(": ");
        const std::optional<uint32_t> block = parseWhole<uint32_t>(fault.substr(1, colon - 1));
        if (!block)
            header.fail(std::string(fault));
        fault.remove_prefix(colon + 2);
        for (const Value value : (*function_)[BlockId(*block)].instructions) {
            const std::string subject = '`' + print(*function_, value) + "`: ";
            if (fault.starts_with(subject)) {
                std::string reason(fault.substr(subject.size()));
                if (reason.starts_with('%')) {
                    const size_t space = reason.find(' ');
                    const uint32_t used = *parseWhole<uint32_t>(reason.substr(1, space - 1));
                    reason.replace(0, space, positions_[used]->describe());
                }
                positions_[value]->fail(std::string(name((*function_)[value].op)) + ": " + reason);
            }
        }
        labels_[*block].token->fail(std::string(fault));
    }

    std::vector<Token> tokens_;
    size_t next_ = 0;
    std::shared_ptr<Declarations> module_ = std::make_shared<Declarations>();
    std::unordered_map<std::string, uint32_t> symbols_;

    // The function being read.
    std::unique_ptr<Function> function_;
    BlockId block_;
    std::vector<Label> labels_;
    /// By value: its definition, or until then its first use.
    std::vector<const Token*> positions_;
    std::unordered_map<std::string_view, Value> values_;
    std::unordered_map<std::string_view, BlockId> blocks_;
    std::unordered_map<std::string_view, State> states_;
};

} // namespace

std::optional<uint64_t> parseLiteral(Type type, std::string_view text) {
    const uint64_t mask = byteSize(type) == 4 ? UINT32_MAX : UINT64_MAX;
    if (type == Type::Void)
        return std::nullopt;
    if (text.starts_with("0x")) {
        const std::optional<uint64_t> bits = parseWhole<uint64_t>(text.substr(2), 16);
        return bits <= mask ? bits : std::nullopt;
    }
    if (type == Type::F32) {
        const std::optional<float> number = system::parseDecimal<float>(text);
        return number ? std::optional<uint64_t>(std::bit_cast<uint32_t>(*number)) : std::nullopt;
    }
    if (type == Type::F64) {
        const std::optional<double> number = system::parseDecimal<double>(text);
        return number ? std::optional(std::bit_cast<uint64_t>(*number)) : std::nullopt;
    }
    const bool isNegative = text.starts_with('-');
    const std::optional<uint64_t> magnitude = parseWhole<uint64_t>(text.substr(isNegative ? 1 : 0));
    if (!magnitude || *magnitude > (isNegative ? mask / 2 + 1 : mask))
        return std::nullopt;
    return (isNegative ? 0 - *magnitude : *magnitude) & mask;
}

std::unique_ptr<Function> parse(std::string_view text) {
    return std::move(Parser(text).run(false)[0]);
}

std::vector<std::unique_ptr<Function>> parseModule(std::string_view text) {
    return Parser(text).run(true);
}

} // namespace kalua::backend
