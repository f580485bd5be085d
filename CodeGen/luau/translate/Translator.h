// The translator walks bytecode once, in order, carrying what it knows of each register, and builds
// SSA as it goes. What it knows decides what it emits: a check that would pass is never built, nor
// an object that nothing needs yet, nor a call whose body can be walked instead.
//
// `State::slots` mirrors the interpreter's stack from the function's header up, the frames of
// inlined calls included. So inlining is what a call is to the interpreter, and a frame state for
// an exit is the slots as they stand.
//
// Each fast path is written once, against an Attempt. What it `require`s becomes a guard if the
// instruction speculates, and otherwise a branch to a fallback that rejoins. All requirements come
// before an instruction's first effect, since the interpreter runs it again after an exit; `guard`
// checks that when verifying.
//
// A loop header must choose forms for its phis before the body has been seen. It guesses; if the
// back edge proves a guess too narrow, Lessons records a wider one, and the translation starts
// over. All the walks together have a budget of work.
#pragma once

#include "translate/Emitter.h"
#include "translate/Translate.h"

#include <functional>
#include <map>
#include <set>
#include <unordered_map>
#include <utility>

namespace kalua::jit {

using vm::Opcode;

struct VirtualObject {
    vm::Kind kind = vm::Kind::Table;
    vm::TableSite* site = nullptr;
    vm::Shape* layout = nullptr;
    vm::Proto* proto = nullptr;
    /// If the metatable is a constant, a shape that inherits what it says to.
    vm::Shape* shape = nullptr;
    /// A table's metatable or nil, its fields, then its items from 1. A closure's environment, then
    /// its upvalues. A cell's value.
    std::vector<Operand> parts{};
    Allocation origin{};
    bool isReached = false; ///< only while those that are not are being dropped

    [[nodiscard]] size_t itemCount() const { return parts.size() - 1 - layout->count; }
};

struct State {
    std::vector<Operand> slots;
    std::map<uint32_t, VirtualObject> objects;
};

/// A way into an instruction. Its block is unfinished, so a merge can add conversions to it.
struct Edge {
    BlockId block;
    State state;
};

/// What earlier attempts at one translation found out. Keys name a place within inlined calls.
struct Lessons {
    std::map<std::pair<uint64_t, int>, Operand> loopValues;
    std::set<uint64_t> loopsThatNeedObjects;
    std::set<uint64_t> callsNotToInline;
    bool hasNews = false;
    /// What is left of the budget, in slots and parts of objects visited.
    ptrdiff_t work = 0;
};

class Translator : Emitter {
public:
    Translator(lua_State* thread, Translation& output, const TranslateOptions& wanted,
               Lessons& known);
    void run();

private:
    enum class CallKind : uint8_t { Plain, Metamethod, Protected };

    /// The function being walked, or a call inlined in it.
    struct Activation {
        vm::Proto* proto = nullptr;
        Activation* caller = nullptr;
        int base = vm::kFrameHeader; ///< the slot of register 0
        int pc = 0;
        int depth = 0;
        uint64_t path = 1;
        int32_t callerPosition = -1;
        vm::Closure* witness = nullptr;
        CallKind kind = CallKind::Plain;
        int varargs = 0;
        int resultSlot = 0;
        int wanted = 0;
        std::optional<int> returnedCount{};
        /// The innermost loop around the instruction makes no call.
        bool isInTightLoop = false;
        /// By instruction: the last of the loop that starts there, or -1.
        std::vector<int> loopEnds{};
        std::vector<std::vector<Edge>> edges{};
        std::vector<Edge> returns{};
    };

    /// Values that an instruction has left for the next. If their number is known they are in the
    /// slots; if not, they are in place in the outgoing area.
    struct OpenList {
        int start = -1;
        int end = -1;
        Ssa count{};

        [[nodiscard]] bool isDynamic() const { return count.valid(); }
    };

    /// Paths within one instruction that come together with one value. They must not change State.
    class Join {
    public:
        explicit Join(Translator& owner) : translator(owner) {}
        /// Ends the current path here.
        void add(const Operand& value = {}) { arms.emplace_back(translator.ir.block(), value); }
        Operand close();

    private:
        Translator& translator;
        std::vector<std::pair<BlockId, Operand>> arms;
    };

    class Attempt {
    public:
        Attempt(Translator& owner, bool guards)
            : speculates(guards), join(owner), translator(owner) {}
        void require(Ssa condition, Reason reason);
        /// For what fails too routinely to be worth an exit.
        void prefer(Ssa condition);
        /// Ends the last fast path with `value`, and adds the fallback if anything leads there.
        Operand finish(const Operand& value, const std::function<Operand()>& fallback);
        /// Continues in the fallback, if there is one.
        bool enterFallback();

        const bool speculates;
        Join join;

    private:
        Translator& translator;
        BlockId slow{};
    };

    // Translator.cpp: the entry, the walk, and the small instructions.
    void enterFunction();
    Ssa enterInLine();
    Ssa enterCompactly();
    void enterLoop();
    void speculateOnEntry(int index, vm::Value now, bool isAssigned);
    void walk(Activation& activation, int entry);
    void walkRange(int first, int last, bool isLoopBody);
    void translateInstruction();
    void startInstruction();
    /// Charges the budget for `visits` of all that `of` holds.
    void spend(const State& of, size_t visits = 1);
    Operand upvalue(int index);
    Operand loadCell(const Operand& cell);
    void storeCell(const Operand& cell, Operand value);

    [[nodiscard]] vm::Instruction instructionAt(int pc) const;
    [[nodiscard]] vm::Instruction current() const { return instructionAt(top->pc); }
    [[nodiscard]] int jumpTarget() const { return top->pc + 1 + current().d; }
    [[nodiscard]] uint64_t placeKey(int pc) const;
    template <typename T>
    [[nodiscard]] T& site() const {
        return top->proto->siteOf<T>(current());
    }
    [[nodiscard]] uint8_t feedback() const {
        return isProfiled() ? top->proto->feedback[top->pc] : 0;
    }
    [[nodiscard]] bool isProfiled() const { return options.mode == Mode::Profile; }
    /// Whether the code here is better short than fast; see Routines.cpp.
    [[nodiscard]] bool isCompact() const {
        return !isProfiled() && (!top->isInTightLoop || options.isSimplified) && !open.isDynamic();
    }
    [[nodiscard]] int strikesAt(int pc) const;
    /// Whether this instruction follows its feedback.
    [[nodiscard]] bool speculates() const;
    /// Whether it may guard on a hint or a guess, which new feedback would not correct.
    [[nodiscard]] bool mayGuess() const;
    /// Leaves, if feedback shows that this code has never run. Tells whether it did.
    bool leaveIfUnvisited(bool wasVisited);

    Operand& reg(int index);
    Operand& closure() { return state.slots[top->base + vm::kClosureSlot]; }
    void setResult(const Operand& value) { assign(current().a, value); }
    void assign(int index, const Operand& value);
    /// The register, with its object allocated if it was virtual.
    Operand real(int index);
    /// Replaces `before` wherever the state has it.
    void learn(const Operand& before, const Operand& after);
    /// Loads a value in the form that its first use is likely to want.
    Operand loadValue(const backend::Memory& memory);

    // Control.cpp: edges, merges and loops.
    void goTo(int pc);
    void branchTo(Ssa condition, int pc);
    /// Continues where `condition` holds, and gives the block where it does not.
    BlockId split(Ssa condition, bool isRestCold = false);
    BlockId newBlock();
    void inColdBlockIf(Ssa condition, const std::function<void()>& body);
    void dropUnheld(State& from, int pc) const;
    void mergeAt(int pc);
    void merge(std::vector<Edge> edges);
    bool allocateDiffering(std::vector<Edge>& edges);
    Operand mergeOperands(std::span<std::pair<BlockId, Operand>> arms, BlockId into,
                          std::span<const Edge> edges = {});
    void walkLoop(int header, int last);
    [[nodiscard]] bool makesCalls(int header, int last) const;
    [[nodiscard]] bool isWorthPeeling(int header, int last) const;
    [[nodiscard]] vm::RegisterSet assignedIn(int header, int last) const;
    void walkLoopProper(int header, int last, BlockId head);
    Operand guessLoopValue(int header, int last, int index);
    Ssa closeLoopValue(int header, int last, int index, const Operand& phi);

    // Safepoints.cpp: guards, cold calls, polls and assumptions.
    int32_t position();
    std::vector<Ssa> inlinedClosures();
    Recipe describe(const Operand& operand, std::vector<Ssa>& values,
                    std::vector<uint32_t>& objects);
    int32_t addSnapshot(size_t slotEnd, std::vector<Ssa>& values, int32_t openEnd = -1,
                        bool takesResults = false);
    void takeSnapshot(bool takesResults = false);
    uint32_t addSite(Reason reason, int32_t snapshot, int32_t held = -1);
    int32_t listHeldConstants();
    void noteCall(alias::Set writes);
    backend::CallSite callSite(alias::Set writes);
    backend::CallSite exitingCallSite(Reason reason, alias::Set writes);
    void expectNoEffectYet() const;
    void guard(Ssa condition, Reason reason);
    void leave(Reason reason);
    Ssa help(Helper helper, std::initializer_list<Ssa> operands, alias::Set writes = alias::kAll,
             Type result = Type::Tagged);
    Ssa callHelper(Helper helper, std::initializer_list<Ssa> operands,
                   const backend::CallSite& site, Type result);
    Ssa callRoutine(Routine routine, std::initializer_list<Ssa> arguments,
                    Type type = Type::Tagged);
    template <typename Function>
    Ssa callC(Type result, Function* function, std::initializer_list<Ssa> arguments,
              alias::Set writes) {
        return ir.callC(result, ir.address(function), arguments, writes);
    }
    void poll(bool mayHaveAllocated);
    void assume(Assumption assumption);
    bool assumeUnused(uint16_t metamethods);
    Ssa outgoing(int slot, int count);

    // Values.cpp: checks and changes of form that need the state.
    Ssa boxed(const Operand& operand);
    Ssa convert(const Operand& operand, const Operand& to);
    Ssa integerOf(const Operand& operand);
    Ssa requirePointer(Attempt& attempt, const Operand& operand, Types type);
    Ssa requireNumber(Attempt& attempt, const Operand& operand);
    Ssa requireLanes(Attempt& attempt, const Operand& operand);
    Ssa requireInteger(Attempt& attempt, const Operand& operand);
    Ssa requireIndex(Attempt& attempt, const Operand& operand);
    Operand guardInt32(const Operand& operand);
    void requireNoMetamethod(Attempt& attempt, Ssa table, vm::Metamethod method);
    void storeValue(const backend::Memory& memory, Ssa owner, const Operand& value, Ssa bits);
    /// The value as it is best stored: a float stays in its register file.
    Ssa storable(const Operand& operand);

    // VirtualObjects.cpp: constructors and allocation.
    Operand addObject(VirtualObject object);
    void chargeForElided();
    [[nodiscard]] bool contains(const Operand& outer, uint32_t object) const;
    bool storeInObject(const Operand& owner, size_t part, const Operand& value);
    Operand materialize(const Operand& operand);
    void materializeIf(const std::function<bool(const VirtualObject&)>& isNeeded);
    Ssa takeCell(size_t bytes);
    Ssa allocate(vm::Kind kind, size_t bytes);
    Ssa headerWord(vm::Kind kind, Ssa small);
    Ssa allocateTable(const VirtualObject& object);
    Ssa allocateEmptyTable(vm::TableSite& site, uint32_t fields, uint32_t items);
    void fillTableHeader(Ssa table, Ssa fields, vm::Storage items);
    void attachMetatable(Ssa table, Ssa layout, const Operand& metatable, bool isFresh);
    Ssa allocateClosure(const VirtualObject& object);
    Ssa assemble(const VirtualObject& object, bool isShared);
    void construct();
    void makeClosure();
    void setList();

    // Numbers.cpp: arithmetic and comparison.
    void arithmetic(vm::Metamethod method, Operand a, Operand b, bool isConstantPower = false);
    std::optional<Operand> wholeArithmetic(vm::Metamethod method, const Operand& a,
                                           const Operand& b);
    Ssa floatArithmetic(vm::Metamethod method, Ssa x, Ssa y);
    Ssa power(Ssa base, const Operand& exponent, bool isConstantPower);
    [[nodiscard]] bool expectsVector(vm::Metamethod method, const Operand& a,
                                     const Operand& b) const;
    Operand vectorArithmetic(vm::Metamethod method, const Operand& a, const Operand& b);
    Ssa lanesOrSplat(const Operand& operand);
    void compareOrder(vm::Metamethod method, Operand a, Operand b, bool jumpsIf);
    void compareEqual(Operand a, Operand b, bool jumpsIf);
    std::optional<Ssa> plainEquality(const Operand& a, const Operand& b);
    void jumpOnOutcome(Attempt& attempt, Ssa fast, vm::Metamethod method, const Operand& a,
                       const Operand& b, bool jumpsIf);

    // Loops.cpp: the instructions of `for`.
    void prepareNumericLoop();
    void narrowNumericLoop(int first, bool mayGuard);
    Ssa isInRange(int first);
    void stepNumericLoop();
    void prepareIteration();
    void stepIteration();
    void walkTable(bool itemsOnly, bool isBeyondItemsRare);
    void walkBeyondItems(Ssa table, Ssa cursor);
    void enterBody(Ssa cursor, const Operand& key, const Operand& value);

    // Fields.cpp: named fields, globals and imports.
    Operand environment();
    void getGlobal();
    [[nodiscard]] bool isWorthFolding(const vm::ImportCache& path) const;
    void getImport();
    void getField(Operand object, bool isMethod);
    std::optional<Operand> loadVirtualField(const Operand& object, vm::FieldSite& site);
    std::optional<Operand> loadFromKnown(vm::Table* start, vm::String* name);
    std::optional<Operand> loadStringMethod(const Operand& object, vm::String* name);
    std::optional<Operand> loadByShape(const Operand& object, vm::FieldSite& site);
    Operand loadOwnField(Ssa table, const vm::Shape* shape, bool isExact, vm::FieldSite& site);
    Operand loadThroughCache(const Operand& object, vm::FieldSite& site, bool isMethod);
    Operand lookUpOutOfLine(Ssa object, vm::FieldSite& site);
    Operand unlessNil(const Operand& value, Ssa table, vm::FieldSite& site);
    Operand probeCache(Attempt& attempt, Ssa table, vm::FieldSite& site);
    std::optional<Operand> loadLane(const Operand& object, const vm::FieldSite& site);
    [[nodiscard]] bool isHintedVector(int index) const;

    // FieldStores.cpp
    void setGlobal();
    void setField(Operand object);
    bool storeInKnown(vm::Table* table, vm::String* name, const Operand& value);
    bool storeVirtualField(const Operand& object, vm::String* name, const Operand& value);
    bool storeByShape(const Operand& object, vm::FieldSite& site, const Operand& value);
    void storeThroughCache(const Operand& object, vm::FieldSite& site, const Operand& value);
    void forEachShape(Ssa actual, std::span<vm::Shape* const> shapes,
                      const std::function<void(vm::Shape*)>& body);

    // Items.cpp: indexing, length and concatenation.
    [[nodiscard]] std::optional<size_t> virtualItem(const Operand& object,
                                                    const Operand& key) const;
    void getIndex(Operand key);
    Operand lookUpKey(Ssa table, const Operand& key);
    void setIndex(Operand key);
    void appendItem(Attempt& attempt, Ssa table, Ssa end, const Operand& value, Ssa bits);
    void length();
    Operand lengthOfTable(Ssa table);
    Operand lengthOfString(Ssa string);
    void concatenate(Helper helper);

    // Calls.cpp, Varargs.cpp: real calls, returns and `...`.
    void call();
    [[nodiscard]] int argumentCount(int first, uint8_t count) const;
    [[nodiscard]] int resultsWanted(int pc) const;
    void noteResults(int first, int count);
    Ssa frameShift();
    void callFunction(int function, int arguments, int wanted, vm::Proto* known);
    Ssa makeCall(int function, int arguments, vm::Proto* known, CallKind kind);
    void takeResults(int function, Ssa first, int wanted);
    void giveResults(int first, std::span<const Operand> values, int wanted);
    [[nodiscard]] int valuesBeforeOpenList(int start) const;
    Ssa passValues(int first, int count, int slot);
    void returnValues();
    void returnNatively(Ssa first);
    void vararg();
    Ssa varargCount();
    Operand loadVararg(Ssa index);
    bool selectFromFrame();
    std::optional<std::vector<Operand>> selectFromSlots(std::span<const int> registers, int wanted);
    void countCalls(int change);
    void countHostCalls(int change);

    // Inlining.cpp
    [[nodiscard]] bool canInline(const vm::Proto* callee) const;
    [[nodiscard]] bool isWorthInlining(const vm::CallSite& site, const vm::Proto* callee) const;
    [[nodiscard]] vm::Proto* knownProto(const Operand& callee) const;
    void guardCallee(int function, vm::Proto* expected);
    void inlineCall(vm::Proto* callee, int function, int arguments, int wanted,
                    CallKind kind = CallKind::Plain);
    [[nodiscard]] int inlinedMetamethods() const;
    [[nodiscard]] bool hasVirtualCallee() const;
    void materializeCallees();
    int32_t enterPcall();
    backend::CallSite protectedCallSite();
    bool inlineProtectedCall(std::span<const int> registers, int wanted);
    void returnFromInlined(int first, int count);
    // Metamethods.cpp: inlining the metamethod that an instruction last called.
    [[nodiscard]] const vm::Global::OperatorSite* operatorSite() const;
    Ssa guardMetatable(const Operand& owner);
    std::optional<Operand> guardHandler(const Operand& owner, vm::Metamethod method);
    void inlineHandler(const Operand& handler, std::initializer_list<Operand> arguments);
    bool inlineAccessHandler(const Operand& object, const Operand& key, bool isStore = false);
    bool inlineCallHandler(int arguments, int wanted);
    bool inlineMetamethod(vm::Metamethod method, const Operand& a, const Operand& b);
    bool inlineComparison(vm::Metamethod method, const Operand& a, const Operand& b, bool jumpsIf);
    bool inlineLengthHandler(const Operand& object);

    // Builtins.cpp, BuiltinNumbers.cpp. A result with no form is no result.
    void builtinPrefix();
    bool callBuiltin(vm::Builtin builtin, std::span<const int> registers, int call);
    std::optional<Operand> inlineBuiltin(vm::Builtin builtin, std::span<const int> registers,
                                         int wanted);
    std::optional<Operand> inlineString(vm::Builtin builtin, std::span<const Operand> arguments);
    Ssa byteOf(Ssa string, Ssa place, int32_t further);
    std::vector<Operand> loadBytes(std::span<const int> registers, int wanted);
    Operand insertItem(const Operand& list, const Operand& value);
    std::optional<Operand> inlineMath(vm::Builtin builtin, std::span<const Operand> arguments);
    std::optional<Operand> inlineBits(vm::Builtin builtin, std::span<const Operand> arguments);
    std::optional<Operand> inlineInteger(vm::Builtin builtin, std::span<const Operand> arguments);
    std::optional<Operand> inlineVector(vm::Builtin builtin, std::span<const Operand> arguments);
    std::optional<Operand> inlineBuffer(vm::Builtin builtin, std::span<const Operand> arguments);
    Operand runBuiltin(vm::Builtin builtin, std::span<const Operand> arguments,
                       bool trustsFastForm = false);
    Operand removeLastItem(const Operand& list);
    std::optional<Operand> typeName(const Operand& value, bool isTypeof);
    bool staysStrong(const Operand& metatable);
    std::optional<Operand> setMetatable(int table, int metatable);
    std::optional<Operand> getMetatable(const Operand& object);
    std::optional<Ssa> bitOperation(Op op, size_t count,
                                    const std::function<Ssa(size_t)>& operandAt);
    Ssa numberArgument(const Operand& operand);
    Ssa bitsArgument(const Operand& operand);
    Ssa intArgument(const Operand& operand);
    Ssa guardPointer(const Operand& operand, Types type);

    lua_State* L;
    vm::Global& global;
    Translation& result;
    const TranslateOptions& options;
    Lessons& lessons;

    Activation* top = nullptr;
    State state;
    bool isReachable = true;
    OpenList open;
    uint32_t objectCount = 0;
    /// What each virtual object last became, for copies of its Operand that are not in the state.
    std::map<uint32_t, Operand> allocated;
    /// The last few objects allocated since anything could last collect. They need no write
    /// barrier.
    std::vector<Ssa> young;
    /// How many safepoints so far may have allocated. A loop with none need not poll for
    /// collection.
    unsigned allocations = 0;
    std::map<const vm::String*, backend::NameId> variableNames;
    /// Where each constant is in `code.words`.
    std::unordered_map<uint64_t, uint32_t> wordIndices;
    /// The snapshot last made, whose room the next one uses, and where its bytes start.
    Snapshot draft;
    size_t lastSnapshot = 0;
    size_t lastHeld = 0;
    /// The values that the frame states so far name.
    size_t stateValues = 0;
    /// The block that has checked, since its last call, that the code is trusted.
    BlockId trustedIn{};

    /// What the sites of the current instruction share, made when first needed.
    struct Here {
        int32_t position = -1;
        int32_t snapshot = -1;
        backend::StateId state{};
        int culprit = -1;
        /// The first IR value that may be an effect of the instruction.
        size_t firstValue = 0;
    } here;
};

/// Whether the program is unlikely to make this function or class again, so that its identity is
/// worth compiling in.
bool isLasting(vm::Value value);
/// The shapes that a site has met, or none if they are too many.
std::vector<vm::Shape*> shapesOf(const vm::FieldSite& site);
void reduceToLayouts(std::vector<vm::Shape*>& shapes);
/// Reduces the shapes to their layouts unless their classes are all lasting, and tells if they are.
bool keepLasting(std::vector<vm::Shape*>& shapes);

} // namespace kalua::jit
