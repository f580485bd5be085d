// A recursive-descent parser that resolves names as it goes and stops at the first error.
//
// The height of the tree is bounded, not only the parser's own recursion: `a + b + c + ...` is
// parsed by a loop but nests to the left. So whatever walks the tree may recurse freely, and fits
// a 1 MB stack. Lists (statements, `elseif` arms, table entries) add no height and have no limit.
#pragma once

#include "syntax/Ast.h"
#include "syntax/Lexer.h"

#include <optional>

namespace kalua::vm::syntax {

class Parser {
public:
    static constexpr int kMaxHeight = 1000;

    /// Fills in `chunk`, or throws a SourceError.
    static void parse(std::string_view source, Chunk& chunk);

private:
    using Statements = std::vector<const Statement*>;

    /// One level of the tree, for as long as it is being parsed.
    class Level {
    public:
        Level(Parser& parser, std::string_view what);
        Level(const Level&) = delete;
        Level& operator=(const Level&) = delete;
        ~Level();

    private:
        Parser& parser;
        int outerReach;
    };

    /// A token that awaits its partner.
    struct Opener {
        TokenKind kind = TokenKind::EndOfFile;
        Position position{0, 0};
    };

    struct Loop {
        int32_t firstContinueLine = 0;
        size_t firstSkippedVariable = SIZE_MAX;
    };

    struct FunctionContext {
        int depth = 0;
        bool isVararg = true;
        Loop* loop = nullptr;
    };

    Parser(std::string_view source, Chunk& chunk);

    // Parser.cpp: tokens, nodes and scopes.
    [[nodiscard]] bool at(TokenKind kind) const { return token.kind == kind; }
    [[nodiscard]] bool atWord(std::string_view word) const {
        return at(TokenKind::Name) && token.text == word;
    }
    const Token& peek();
    void advance();
    bool accept(TokenKind kind);
    Opener open();
    Opener expect(TokenKind kind, std::string_view context);
    void close(TokenKind kind, Opener opener, std::string_view advice = {});
    void closeBlock(TokenKind kind, Opener opener);
    std::string_view expectName(std::string_view context);
    [[noreturn]] void failHere(std::string_view message) const;
    [[noreturn]] void failOnToken(std::string_view before, std::string_view after = {}) const;
    [[noreturn]] void failExpecting(std::string_view what, std::string_view context) const;
    void growTaller(std::string_view what);

    template <typename T, typename... Fields>
    T* make(Position position, Fields... fields) {
        if constexpr (std::is_base_of_v<Expression, T>)
            return arena.make(T{{{T::kKind, position}, chunk.expressionCount++}, fields...});
        else
            return arena.make(T{{{T::kKind, position}}, fields...});
    }
    const Expression* makeLiteral(Position position, Literal::Value value);
    const Statement* makeAssignment(Position position, const Expression* target,
                                    const Expression* value);
    Variable* makeVariable(std::string_view name, Position position);
    void declare(Variable* variable);
    void closeScope(size_t outerSize);
    const Expression* resolve(std::string_view name, Position position);
    const Expression* use(Variable* variable, Position position);
    void noteAssignment(const Expression* target);

    // ParseStatements.cpp
    Block parseBlock();
    Block parseLoopBody(Variables variables);
    void parseStatements(Statements& out);
    bool parseStatement(Statements& out);
    bool atContextualKeyword();
    const Statement* parseIf();
    const Statement* parseWhile();
    const Statement* parseRepeat();
    const Statement* parseDo();
    const Statement* parseFor();
    const Statement* parseReturn();
    const Statement* parseLoopExit();
    const Statement* parseCallOrAssignment();

    // ParseDeclarations.cpp
    Variable* parseVariable();
    Variables parseVariables();
    const Declaration* parseDeclaration(Position start, bool isConst);
    const Declaration* parseLocalFunction(Position start, bool isConst);
    const Statement* parseFunctionStatement();
    Function* parseFunction(Opener keyword, std::string_view name, bool hasSelf = false);
    void parseSignature(Function& result, bool hasSelf);
    void parseAttributed(Statements& out);
    void parseAttributes();
    void parseExport(Statements& out);
    const Expression* exportedField(std::string_view name, Position position);
    void refuseExportWithReturn(Position position) const;
    void returnExports(Statements& body);

    // ParseExpressions.cpp
    const Expression* parseExpression(int weakestPrecedence = 0);
    Expressions parseExpressions();
    void refuseForeignOperator();
    const Expression* parseOperand();
    const Expression* parseSuffixed();
    const Expression* parseParenthesized();
    const Expression* parseCall(const Expression* callee);
    [[nodiscard]] bool atArguments() const;
    Expressions parseArguments();
    const Expression* parseTable();
    const Expression* parseConditional();
    const Expression* parseInterpolation();
    const Expression* parseLiteral();
    std::string_view stringOfToken();
    [[nodiscard]] std::optional<BinaryOperator> compoundOperator() const;

    // ParseTypes.cpp
    struct TypeOrPack {
        const Type* first = nullptr;
        bool isPack = false;
        bool isSingle = true; ///< `(T)` is both a pack and a type
    };
    const Type* parseAnnotation();
    void parseVarargAnnotation();
    const Type* parseType();
    const Type* parseTypeOperators(const Type* first, bool isUnion = false,
                                   bool isIntersection = false);
    Type* makeType(Type::Kind kind, const Type* inner);
    TypeOrPack parseTypeOrPack();
    bool atTypePack();
    const Type* parseSimpleType();
    const Type* parseNamedType();
    const Type* parseTableType();
    TypeOrPack parseParenthesizedType(bool allowPack);
    void parseTypeArguments();
    bool acceptTypeInstantiation();
    void parseGenerics(bool allowDefaults);
    void parseTypeDeclaration();

    Chunk& chunk;
    Arena& arena;
    Lexer lexer;
    Token token;
    std::optional<Token> lookahead;
    int32_t tokenEndLine = 1;
    int32_t previousEndLine = 1;
    std::string stringBuffer;

    int depth = 0;
    int reach = 0; ///< how deep the tree goes under the level being parsed
    /// The latest block whose `end` is not below its start: a likely cause if one goes missing.
    Opener misaligned;

    FunctionContext function;
    Function* latestFunction = nullptr; ///< for the table field or the attributes around it
    int blockDepth = 0;
    int typeFunctionDepth = 0; ///< of the enclosing type function, if there is one
    std::vector<Variable*> scope;
    std::unordered_map<std::string_view, Variable*> visible;

    Variable* exports = nullptr; ///< the hidden table that the module returns
    std::unordered_set<std::string_view> exportedNames;
    bool exportsTypes = false;
    bool mainReturns = false;
};

} // namespace kalua::vm::syntax
