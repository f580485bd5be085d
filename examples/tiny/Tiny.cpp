// A JIT for a small language of 64-bit integers, on kalua::backend alone. It runs the program in
// its argument, or else the one below.
//
//   program    = { "fn" NAME "(" [ NAME { "," NAME } ] ")" block }
//   block      = "{" { statement } "}"
//   statement  = NAME "=" expression | "if" expression block [ "else" block ]
//              | "while" expression block | "print" expression | "return" expression
//
// The parser calls the builder as it goes. There is no tree, and no SSA to think about.
#include "kalua/Backend.h"

#include <cctype>
#include <iostream>
#include <utility>

using namespace kalua::ir;

namespace {

constexpr const char* kProgram = R"(
fn gcd(a, b) { if b == 0 { return a } return gcd(b, a % b) }
fn collatz(n) {
    while n > 1 { if n % 2 { n = 3 * n + 1 } else { n = n / 2 } steps = steps + 1 }
    return steps
}
fn main() { print gcd(1071, 462) print collatz(27) print 1 / (gcd(9, 4) - 1) })";

const std::map<std::string, Condition> kComparisons = {
    {"==", Condition::Equal}, {"<", Condition::Less}, {">", Condition::Greater}};
const std::map<std::string, Binary> kSums = {{"+", Binary::Add}, {"-", Binary::Sub}};
const std::map<std::string, Binary> kProducts = {
    {"*", Binary::Mul}, {"/", Binary::Div}, {"%", Binary::Rem}};

void printNumber(int64_t number) {
    std::cout << number << '\n';
}

/// The language's only guard checks a divisor, and its id is the line.
uint64_t reportDivision(void* /*data*/, uint32_t line, const uint64_t* values, uint32_t /*count*/) {
    std::cout << "line " << line << ": " << static_cast<int64_t>(values[0])
              << " is divided by zero, so the function returns 0\n";
    return 0;
}

class Compiler {
public:
    /// By name and number of parameters.
    using Signature = std::pair<std::string, size_t>;
    std::map<Signature, Code> functions;

    explicit Compiler(std::string source) : source_(std::move(source)) {
        for (advance(); !token_.empty();)
            function();
    }

private:
    void require(bool holds, const std::string& what) const {
        if (!holds)
            throw std::runtime_error("line " + std::to_string(line_) + ": expected " + what);
    }
    std::string advance() {
        const auto is = [&](int (*kind)(int)) { return kind(static_cast<uint8_t>(source_[at_])); };
        for (; is(std::isspace); ++at_)
            line_ += source_[at_] == '\n' ? 1 : 0;
        const size_t start = at_;
        while (is(std::isalnum))
            ++at_;
        if (at_ == start && at_ < source_.size())
            at_ += source_.compare(at_, 2, "==") == 0 ? 2 : 1;
        return std::exchange(token_, source_.substr(start, at_ - start));
    }
    bool accept(const char* text) { return token_ == text && !advance().empty(); }
    void expect(const char* text) { require(accept(text), text); }
    std::string name() {
        require(std::isalpha(static_cast<uint8_t>(token_[0])) != 0, "a name");
        return advance();
    }
    template <class Item>
    std::vector<Item> list(Item (Compiler::*parseItem)()) {
        std::vector<Item> items;
        for (expect("("); !accept(")"); items.push_back((this->*parseItem)()))
            require(items.empty() || accept(","), ", or )");
        return items;
    }
    Variable variable(const std::string& name) {
        const auto [entry, isNew] = variables_.try_emplace(name);
        return entry->second = isNew ? ir_.variable(Type::I64, name) : entry->second;
    }

    void function() {
        expect("fn");
        current_.first = name();
        const std::vector<std::string> parameters = list(&Compiler::name);
        current_.second = parameters.size();
        require(!functions.contains(current_), "only one function " + current_.first);
        ir_ = Builder(current_.first, std::vector(parameters.size(), Type::I64), Type::I64);
        variables_.clear();
        for (uint32_t index = 0; index < parameters.size(); ++index)
            ir_.set(variable(parameters[index]), ir_.parameter(index));
        block();
        ir_.ret(ir_.i64(0));
        functions.emplace(current_, ir_.finish().compile({.exitHandler = reportDivision}));
    }
    void block() {
        for (expect("{"); !accept("}");)
            statement();
    }

    /// Runs a block if the expression is not zero, and then goes to `after`.
    void conditionalBlock(Block after) {
        const Block ifTrue = ir_.newBlock();
        const Block ifFalse = ir_.newBlock();
        ir_.branch(isNotZero(expression()), ifTrue, ifFalse);
        ir_.setBlock(ifTrue);
        block();
        ir_.jump(after);
        ir_.setBlock(ifFalse);
    }
    void continueAt(Block next) {
        ir_.jump(next);
        ir_.setBlock(next);
    }
    void statement() {
        if (accept("if")) {
            const Block after = ir_.newBlock();
            conditionalBlock(after);
            if (accept("else"))
                block();
            continueAt(after);
        } else if (accept("while")) {
            continueAt(ir_.newBlock());
            conditionalBlock(ir_.currentBlock());
        } else if (accept("print")) {
            ir_.call(Type::Void, ir_.pointer(printNumber), {expression()});
        } else if (accept("return")) {
            ir_.ret(expression());
            ir_.setBlock(ir_.newBlock());
        } else {
            const Variable target = variable(name());
            expect("=");
            ir_.set(target, expression());
        }
    }

    Value isNotZero(Value value) { return ir_.compare(Condition::NotEqual, value, ir_.i64(0)); }
    Value expression() {
        const Value left = chain(kSums);
        if (!kComparisons.contains(token_))
            return left;
        const Condition test = kComparisons.at(advance());
        return ir_.convert(Conversion::ZeroExtend, Type::I64,
                           ir_.compare(test, left, chain(kSums)));
    }
    Value chain(const std::map<std::string, Binary>& operators) {
        const auto operand = [&] { return &operators == &kSums ? chain(kProducts) : primary(); };
        Value left = operand();
        while (operators.contains(token_)) {
            const uint32_t line = line_;
            const Binary operation = operators.at(advance());
            const Value right = operand();
            if (operation == Binary::Div || operation == Binary::Rem)
                ir_.guard(isNotZero(right), line, {left});
            left = ir_.binary(operation, left, right);
        }
        return left;
    }
    Value primary() {
        if (accept("(")) {
            const Value inner = expression();
            expect(")");
            return inner;
        }
        if (std::isdigit(static_cast<uint8_t>(token_[0])) != 0)
            return ir_.i64(std::stoll(advance()));
        const std::string word = name();
        if (token_ != "(")
            return ir_.get(variable(word));
        const std::vector<Value> arguments = list(&Compiler::expression);
        const Signature callee{word, arguments.size()};
        if (callee == current_)
            return ir_.call(Type::I64, ir_.self(), arguments);
        require(functions.contains(callee), "a function " + word + " above, with these arguments");
        return ir_.call(Type::I64, ir_.address(functions.at(callee).address()), arguments);
    }

    std::string source_;
    size_t at_ = 0;
    uint32_t line_ = 1;
    std::string token_;
    Signature current_;
    Builder ir_{"", {}, Type::Void};
    std::map<std::string, Variable> variables_;
};

} // namespace

int main(int argc, char** argv) try {
    const Compiler compiler(argc > 1 ? argv[1] : kProgram);
    if (!compiler.functions.contains({"main", 0}))
        throw std::runtime_error("there is no function main()");
    compiler.functions.at({"main", 0}).call({});
    for (const auto& [signature, code] : compiler.functions)
        std::cout << signature.first << ": " << code.stats().functions[0].asmSize << " bytes\n";
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
