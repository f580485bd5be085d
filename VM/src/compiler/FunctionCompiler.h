// Turns one function's tree into bytecode, in one walk.
//
// Registers form a stack: the locals in scope, then temporaries, up to `top`. An expression is
// compiled straight into the register that wants it. A target among the temporaries is scratch,
// which may hold intermediate values; a local's register is written only by the last instruction,
// since the expression may still read it. Locals serve as operands where they are, which is safe
// because only a statement can assign one that is not in a cell.
//
// Code under a constant condition is compiled like any other, and the assembler drops it.
#pragma once

#include "compiler/Assembler.h"
#include "compiler/TypeHints.h"

namespace kalua::vm::compiler {

/// What the functions of one chunk share.
struct ChunkContext {
    ChunkContext(syntax::Chunk& chunk, const CompileOptions& options);

    struct VariableState {
        int reg = -1; ///< in the function that declares it; none if it is a constant
        /// Keys that statements after the declaration store into it.
        std::vector<const syntax::Expression*> storedKeys;
    };

    const syntax::Chunk& chunk;
    const CompileOptions& options;
    Folder folder;
    TypeHints hints;
    std::vector<VariableState> variables;
    /// For a constructor, the variable that it initializes.
    std::unordered_map<const syntax::Table*, const syntax::Variable*> tableOwners;
    std::unordered_set<const syntax::Expression*> sharedClosures;
    bytecode::Module module;
};

class FunctionCompiler {
public:
    FunctionCompiler(ChunkContext& context, int depth);

    /// Appends the function to the module, after its children.
    void compile(const syntax::Function& function);

private:
    using Expression = syntax::Expression;
    using Variable = syntax::Variable;

    static constexpr int kNone = -1;

    /// Frees the temporaries reserved during its life.
    class Temporaries {
    public:
        explicit Temporaries(FunctionCompiler& owner) : top(owner.top), saved(owner.top) {}
        Temporaries(const Temporaries&) = delete;
        Temporaries& operator=(const Temporaries&) = delete;
        ~Temporaries() { top = saved; }

    private:
        int& top;
        int saved;
    };

    /// A value that an instruction will read after others have been evaluated. Luau reads a
    /// function's own variable only then, and a call in between may have assigned it. So a cell is
    /// not opened until `use`.
    struct Pending {
        int reg = kNone;
        const Variable* cell = nullptr;
    };

    /// Somewhere that can be read and assigned, with its object and key evaluated.
    struct Place {
        enum class Kind : uint8_t {
            Register,
            Cell,
            Upvalue,
            UpvalueCell,
            Global,
            Field,
            Item,
            Index
        };

        Kind kind = Kind::Register;
        Pending object{}; ///< or the variable's register, or its upvalue
        Pending key{};
        std::string_view name{};
        int32_t item = 0;
        syntax::Position position{};
    };

    struct Scope {
        size_t openLocals;
        int localsEnd;
    };

    struct LoopLabels {
        Label head;
        Label next; ///< where `continue` goes
        Label end;
    };

    // FunctionCompiler.cpp: registers, variables and closures.
    int reserve(int count);
    [[nodiscard]] int scratch(int target) const { return target >= localsEnd ? target : kNone; }
    int startList(int target);
    void move(int target, int source);
    static bool isCell(const Variable& variable) {
        return variable.isAssigned && variable.isCaptured;
    }
    void declare(const Variable& variable, int reg);
    [[nodiscard]] Scope openScope() const { return {openLocals.size(), localsEnd}; }
    void closeScope(Scope scope);
    const Variable* ownVariable(const Expression& expression);
    int registerOf(const Expression& expression);
    int upvalueOf(const Variable& variable);
    void compileClosure(const syntax::Function& function, int target);
    [[nodiscard]] bool canShare(const FunctionCompiler& child,
                                const syntax::Function& function) const;

    // Statements.cpp
    void compileBlock(syntax::Block block);
    void compileStatement(const syntax::Statement& statement);
    void compileIf(const syntax::If& statement);
    std::optional<Label> exitOf(syntax::Block block);
    LoopLabels newLoop();
    void beginLoop();
    void endLoop();
    void compileWhile(const syntax::While& loop);
    void compileRepeat(const syntax::Repeat& loop);
    void compileNumericFor(const syntax::NumericFor& loop);
    void compileGenericFor(const syntax::GenericFor& loop);
    void compileReturn(const syntax::Return& statement);

    // Assignments.cpp
    void compileDeclaration(const syntax::Declaration& declaration);
    bool declareWithoutCode(const syntax::Declaration& declaration);
    void compileLocalFunction(const Variable& variable);
    void compileAssignment(const Expression& target, const Expression& value);
    void compileMultipleAssignment(const syntax::Assignment& assignment);
    void compileUpdate(const syntax::Binary& operation);
    Place placeOf(const Expression& expression, int spare = kNone);
    Place placeIn(Pending object, const Expression& key, int spare);
    void access(const Place& place, int reg, bool isStore);
    void load(const Place& place, int target) { access(place, target, false); }
    void store(const Place& place, int source) { access(place, source, true); }
    bool reads(const Expression& expression, int reg);
    bool anyReads(syntax::Expressions expressions, int reg);

    // Expressions.cpp
    void compileInto(const Expression& expression, int target);
    void compileComputed(const Expression& expression, int target);
    int compileAnywhere(const Expression& expression, int spare = kNone);
    Pending prepare(const Expression& expression, int spare = kNone);
    int use(Pending value);
    void loadConstant(const Known& value, int target);
    void compileRead(const Expression& expression, int target);
    void compileUnary(const syntax::Unary& unary, int target);
    void compileBinary(const syntax::Binary& binary, int target);
    void compileArithmetic(const syntax::Binary& binary, int target);
    void applyOperator(const syntax::Binary& binary, Pending left, int target);
    void finishConcat(const syntax::Binary& binary, int first, int target);
    void compileInterpolation(const syntax::Interpolation& interpolation, int target);

    // Conditions.cpp
    void jumpIf(const Expression& condition, bool truth, Label label, int target = kNone);
    void jumpIfCompares(const syntax::Binary& comparison, bool truth, Label label);
    std::optional<uint32_t> comparableConstant(const Expression& expression, bool isEquality);
    void compileComparison(const syntax::Binary& comparison, int target);
    void compileLogical(const syntax::Binary& binary, int target);
    void compileConditional(const syntax::Conditional& choice, int target);

    // Calls.cpp
    void pushCall(const syntax::Call& call, int results);
    void pushSeveral(const Expression& expression, int results);
    int pushAll(syntax::Expressions values);
    void pushExactly(syntax::Expressions values, int count);

    // Tables.cpp
    void noteTableOwner(const Variable& variable);
    void compileTable(const syntax::Table& table, int target);
    bytecode::TableSite predictSizes(const syntax::Table& table);
    bool endsOpen(const syntax::Table& table);
    size_t pushLeadingRun(const syntax::Table& table, size_t site);
    void fillTable(const syntax::Table& table, size_t done, int reg, size_t items);
    [[nodiscard]] size_t longestRun() const;

    ChunkContext& context;
    Folder& folder;
    Assembler code;
    int depth;
    int top = 0;
    int localsEnd = 0;
    std::vector<size_t> openLocals; ///< indices into the function's locals
    std::vector<const Variable*> upvalues;
    std::vector<LoopLabels> loops;
};

} // namespace kalua::vm::compiler
