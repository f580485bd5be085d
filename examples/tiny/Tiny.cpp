// A JIT for a small language of 64-bit integers, on kalua::backend alone. It runs the program in
// the file that it is given, or else the one below.
//
//   program    = { "fn" NAME "(" [ NAME { "," NAME } ] ")" block }
//   block      = "{" { statement } "}"
//   statement  = NAME "=" expression | "if" expression block [ "else" block ]
//              | "while" expression block | "print" expression | "return" expression
//
// The parser calls the builder as it goes. There is no tree, and no SSA to think about.
#include "kalua/Backend.h"

#include <cctype>
#include <fstream>
#include <iostream>
#include <iterator>
#include <utility>

using namespace kalua::ir;

namespace {

constexpr const char* kProgram = R"(
fn gcd(a, b) {
    if b == 0 { return a }
    return gcd(b, a % b)
}
fn collatz(n) {
    while n > 1 {
        if n % 2 == 0 { n = n / 2 } else { n = 3 * n + 1 }
        steps = steps + 1
    }
    return steps
}
fn main() {
    print gcd(1071, 462)
    print collatz(27)
    print 1 / (gcd(9, 4) - 1)
})";

void printNumber(int64_t number) {
    std::cout << number << '\n';
}

/// The program's only guard checks a divisor, and its id is the line.
uint64_t reportDivision(void* /*data*/, uint32_t line, const uint64_t* values, uint32_t /*count*/) {
    std::cout << "line " << line << ": " << static_cast<int64_t>(values[0])
              << " is divided by zero, so the function returns 0\n";
    return 0;
}

class Compiler {
public:
    struct Compiled {
        Code code;
        size_t parameterCount;
    };
    std::map<std::string, Compiled> functions;
    kalua::LoweringStats stats;

    explicit Compiler(std::string source) : source_(std::move(source)) {
        advance();
        while (!token_.empty()) {
            function();
        }
    }

private:
    [[noreturn]] void fail(const std::string& message) const {
        throw std::runtime_error("line " + std::to_string(line_) + ": " + message);
    }

    std::string advance() {
        const auto is = [&](int (*kind)(int)) { return kind(static_cast<uint8_t>(source_[at_])); };
        for (; is(std::isspace); ++at_) {
            line_ += source_[at_] == '\n' ? 1 : 0;
        }
        const size_t start = at_;
        while (is(std::isalnum)) {
            ++at_;
        }
        if (at_ == start && at_ < source_.size()) {
            at_ += source_.compare(at_, 2, "==") == 0 ? 2 : 1;
        }
        return std::exchange(token_, source_.substr(start, at_ - start));
    }
    bool accept(const char* text) { return token_ == text && !advance().empty(); }
    void expect(const char* text) {
        if (!accept(text)) {
            fail(std::string("expected ") + text);
        }
    }
    std::string name() {
        if (std::isalpha(static_cast<uint8_t>(token_[0])) == 0) {
            fail("expected a name");
        }
        return advance();
    }
    template <class Parse>
    auto list(Parse parseItem) {
        std::vector<decltype(parseItem())> items;
        for (expect("("); !accept(")"); items.push_back(parseItem())) {
            if (!items.empty()) {
                expect(",");
            }
        }
        return items;
    }

    Variable variable(const std::string& name) {
        const auto [entry, isNew] = variables_.try_emplace(name);
        return entry->second = isNew ? builder_.variable(Type::I64, name) : entry->second;
    }

    void function() {
        expect("fn");
        name_ = name();
        const std::vector<std::string> parameters = list([&] { return name(); });
        parameterCount_ = parameters.size();
        builder_ = Builder(name_, std::vector(parameterCount_, Type::I64), Type::I64);
        variables_.clear();
        for (uint32_t index = 0; index < parameterCount_; ++index) {
            builder_.set(variable(parameters[index]), builder_.parameter(index));
        }
        block();
        builder_.ret(builder_.i64(0));

        const Code code = builder_.finish().compile({.exitHandler = reportDivision});
        stats += code.stats();
        if (!functions.emplace(name_, Compiled{code, parameterCount_}).second) {
            fail(name_ + " is defined twice");
        }
    }

    void block() {
        for (expect("{"); !accept("}");) {
            statement();
        }
    }

    /// Goes on in a new block if the expression is not zero, and gives the block for when it is.
    Block condition() {
        const Block ifTrue = builder_.newBlock();
        const Block ifFalse = builder_.newBlock();
        builder_.branch(builder_.compare(Condition::NotEqual, expression(), builder_.i64(0)),
                        ifTrue, ifFalse);
        builder_.setBlock(ifTrue);
        return ifFalse;
    }
    void jumpAndContinueAt(Block target, Block next) {
        builder_.jump(target);
        builder_.setBlock(next);
    }

    void statement() {
        builder_.setLine(line_);
        if (accept("if")) {
            const Block otherwise = condition();
            const Block after = builder_.newBlock();
            block();
            jumpAndContinueAt(after, otherwise);
            if (accept("else")) {
                block();
            }
            jumpAndContinueAt(after, after);
        } else if (accept("while")) {
            const Block head = builder_.newBlock();
            jumpAndContinueAt(head, head);
            const Block after = condition();
            block();
            jumpAndContinueAt(head, after);
        } else if (accept("print")) {
            builder_.call(Type::Void, builder_.pointer(printNumber), {expression()});
        } else if (accept("return")) {
            builder_.ret(expression());
            builder_.setBlock(builder_.newBlock());
        } else {
            const Variable target = variable(name());
            expect("=");
            builder_.set(target, expression());
        }
    }

    Value expression() {
        const Value left = sum();
        for (const auto& [text, test] : {std::pair("==", Condition::Equal),
                                         {"<", Condition::Less},
                                         {">", Condition::Greater}}) {
            if (accept(text)) {
                return builder_.select(builder_.compare(test, left, sum()), builder_.i64(1),
                                       builder_.i64(0));
            }
        }
        return left;
    }

    Value sum() {
        Value left = product();
        while (token_ == "+" || token_ == "-") {
            const Binary operation = advance() == "+" ? Binary::Add : Binary::Sub;
            left = builder_.binary(operation, left, product());
        }
        return left;
    }

    Value product() {
        Value left = primary();
        while (token_ == "*" || token_ == "/" || token_ == "%") {
            const uint32_t line = line_;
            const std::string sign = advance();
            const Value right = primary();
            if (sign != "*") {
                builder_.guard(builder_.compare(Condition::NotEqual, right, builder_.i64(0)), line,
                               {left});
            }
            left = builder_.binary(sign == "*"   ? Binary::Mul
                                   : sign == "/" ? Binary::Div
                                                 : Binary::Rem,
                                   left, right);
        }
        return left;
    }

    Value primary() {
        if (accept("(")) {
            const Value inner = expression();
            expect(")");
            return inner;
        }
        if (std::isdigit(static_cast<uint8_t>(token_[0])) != 0) {
            return builder_.i64(std::stoll(advance()));
        }
        const std::string word = name();
        if (token_ != "(") {
            return builder_.get(variable(word));
        }
        const std::vector<Value> arguments = list([&] { return expression(); });
        const auto callee = functions.find(word);
        if (word == name_ && arguments.size() == parameterCount_) {
            return builder_.call(Type::I64, builder_.self(), arguments);
        }
        if (callee == functions.end() || arguments.size() != callee->second.parameterCount) {
            fail("no function " + word + " above takes these arguments");
        }
        return builder_.call(Type::I64, builder_.address(callee->second.code.address()), arguments);
    }

    std::string source_;
    size_t at_ = 0;
    uint32_t line_ = 1;
    std::string token_;

    // The function being compiled.
    std::string name_;
    size_t parameterCount_ = 0;
    Builder builder_{"", {}, Type::Void};
    std::map<std::string, Variable> variables_;
};

} // namespace

int main(int argc, char** argv) try {
    std::string source = kProgram;
    if (argc > 1) {
        std::ifstream file(argv[1]);
        if (!file) {
            throw std::runtime_error(std::string("cannot read ") + argv[1]);
        }
        source.assign(std::istreambuf_iterator(file), {});
    }
    const Compiler compiler(source);
    if (!compiler.functions.contains("main")) {
        throw std::runtime_error("there is no function main");
    }
    compiler.functions.at("main").code.call({});
    std::cout << compiler.stats.totalFunctions << " functions, " << compiler.stats.blocksPreOpt
              << " blocks before optimization and " << compiler.stats.blocksPostOpt << " after\n";
    return 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
