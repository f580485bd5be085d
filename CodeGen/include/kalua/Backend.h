// The code generator alone, for those who have a language of their own: build a function, compile
// it, and call it through an ordinary pointer. docs/backend.md is the guide, and docs/ir.md says
// exactly what each operation does.
//
// Different threads may work on different objects.
#pragma once

#include "kalua/CodeMap.h"
#include "kalua/LoweringStats.h"
#include "kalua/Target.h"

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

namespace kalua::ir {

/// What everything here throws, memory running out aside. Invalid IR is named in the message.
class Error : public std::runtime_error {
public:
    using runtime_error::runtime_error;
};

/// A pointer is an I64. Integers have no sign; the operations that need one say which.
enum class Type : uint8_t { Void, I32, I64, F32, F64, V128 };

/// How a vector operation reads a V128.
enum class Lanes : uint8_t { F32x4, F64x2, I32x4 };

enum class Unary : uint8_t {
    // Integers, floats and float lanes.
    Neg,
    // Integers.
    Not,
    CountLeadingZeros,
    CountTrailingZeros,
    PopCount,
    ByteSwap,
    SignExtend8,
    SignExtend16,
    // Floats and float lanes.
    Abs,
    Sqrt,
    Floor,
    Ceil,
    // Floats.
    Trunc,
    Nearest, ///< Ties go to the even number.
};

enum class Binary : uint8_t {
    // Integers, floats and all lanes.
    Add,
    Sub,
    Mul,
    // Signed integers, floats and float lanes. Division by zero does not trap.
    Div,
    // Integers and all lanes.
    And,
    Or,
    Xor,
    // Integers. The count of a shift may have either width.
    Rem,
    DivUnsigned,
    RemUnsigned,
    MulHigh,
    MulHighUnsigned,
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    RotateLeft,
    RotateRight,
    // Floats and float lanes.
    Min,
    Max,
    // Floats.
    CopySign,
    Minimum, ///< As IEEE 754 has it: a NaN if either is one, and -0 is below 0.
    Maximum,
};

enum class Conversion : uint8_t {
    SignExtend,   ///< I32 to I64.
    ZeroExtend,   ///< I32 to I64.
    Truncate,     ///< I64 to I32.
    IntToFloat,   ///< From a signed integer.
    FloatToInt,   ///< Towards zero; NaN, or out of range, gives the smallest integer.
    FloatConvert, ///< F32 to F64, or back.
    Bitcast,      ///< The same bits as another type of the same size.
    UnsignedToFloat,
    /// Towards zero; NaN gives 0, and what is out of range gives the nearest end of it.
    FloatToIntSaturating,
    FloatToUnsignedSaturating,
};

enum class Condition : uint8_t {
    // Signed integers and floats. With a NaN, only NotEqual holds.
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    // Unsigned integers.
    Below,
    BelowEqual,
    Above,
    AboveEqual,
    // Floats: neither is a NaN; one is.
    Ordered,
    Unordered,
};

/// The width of a load or store. The narrow ones load and store a wider integer.
enum class Access : uint8_t { Full, U8, S8, U16, S16, U32, S32 };

enum class Convention : uint8_t {
    /// The platform's, with at most one result.
    C,
    /// For calls between generated functions, which C cannot make. They are a little cheaper, and
    /// may be tail calls or give several results.
    Internal,
};

/// Parameters and results are integers and floats.
struct Signature {
    std::vector<Type> parameters{};
    std::vector<Type> results{};
    Convention convention = Convention::C;

    bool operator==(const Signature&) const = default;
};

// Handles mean something only to the Builder that gave them.

struct Value {
    uint32_t id = UINT32_MAX;
};
struct Block {
    uint32_t id = UINT32_MAX;
};
struct Variable {
    uint32_t id = UINT32_MAX;
};

/// A function of a Module. They are numbered from 0, in the order of their declarations.
struct Symbol {
    uint32_t id = UINT32_MAX;
};

struct Case {
    int32_t value;
    Block target;
};

/// A set of alias classes, in which bit N stands for class N.
using AliasSet = uint32_t;
inline constexpr AliasSet kAllMemory = UINT32_MAX;

/// The memory at base + index * stride + offset, with any alignment.
struct Memory {
    Value base;
    /// Optional. An I32 index is unsigned.
    Value index{};
    /// 1, 2, 4 or 8.
    uint8_t stride = 1;
    int32_t offset = 0;
    Access access = Access::Full;
    /// 0 to 31. Giving two accesses different classes promises that they never overlap.
    uint8_t aliasClass = 0;
    /// The access happens exactly as often as written.
    bool isVolatile = false;
    /// The access may fault. It keeps its place among the function's effects, even if its value is
    /// not used, and `trapAt` knows its instruction.
    bool mayTrap = false;
    /// For a load: nothing changes this memory, so the alias class does not matter.
    bool isImmutable = false;
};

/// What an instruction that raised a signal stands for.
struct Trap {
    /// None outside a Module.
    Symbol function;
    uint32_t line;
    /// If so the signal is SIGSEGV or SIGBUS, and `id` is 0. Every other trap raises SIGILL.
    bool isMemoryAccess;
    uint32_t id;
};

/// Called when a guard fails, with the guard's id and the bits of its values (two words for a
/// V128). The function then returns what the handler gives, as the bits of its result. Neither a
/// handler nor a called function may throw through generated code.
using ExitHandler = uint64_t (*)(void* data, uint32_t id, const uint64_t* values, uint32_t count);

struct Options {
    /// Code for another machine can be listed and measured, but not called.
    Target target = kHostTarget;
    Cpu cpu = Cpu::Native;

    bool optimize = true;
    /// Names from `passNames()`.
    std::vector<std::string> disabledPasses{};

    /// Needed by a function that has guards.
    ExitHandler exitHandler = nullptr;
    void* exitData = nullptr;

    /// For testing: verify the IR after each pass, and prove the register allocation right.
    bool verify = false;
    /// For testing: allocate from a handful of registers.
    bool stressRegisters = false;

    /// Fill `FunctionStats::passes`, and in the fast mode `FunctionStats::spills`.
    bool recordPasses = false;
    bool listIr = false;
    bool listPasses = false;
    bool listAssembly = false;
    /// Fill `Code::map`.
    bool mapCode = false;

    /// For code that runs once: compile as quickly as possible, with no pass and a simple register
    /// allocator. It overrides `optimize`. What a `Module::Translator` builds is then
    /// verified only with `verify`, and must be valid.
    bool fast = false;
    /// How many threads compile a Module, the calling one among them. The code is the same.
    /// The others have the stack of a `std::thread`, which on macOS is 512 KB.
    uint32_t threads = 1;

    /// Give the code names, source lines and unwind tables in GDB, and in Linux `perf`. Other
    /// systems refuse both. The second also makes code for x64 keep a frame pointer.
    bool describeToGdb = false;
    bool describeToPerf = false;
    /// For those two: the file that the lines of `Builder::setLine` are in.
    std::string sourceFile{};
    /// Let exceptions and `backtrace()` pass through the code. With the unwinder of GCC 12 or
    /// older, that makes each throw in the process take one lock.
    bool describeToUnwinder = true;
};

/// The passes that may be switched off.
std::vector<std::string_view> passNames();

namespace detail {

/// None for a type that is no number or pointer, such as a class.
template <class T>
constexpr std::optional<Type> machineType() {
    if constexpr (std::is_void_v<T>)
        return Type::Void;
    else if constexpr (std::is_pointer_v<T> || std::is_reference_v<T>)
        return Type::I64;
    else if constexpr (!std::is_arithmetic_v<T> && !std::is_enum_v<T>)
        return std::nullopt;
    else if constexpr (sizeof(T) > 8)
        return Type::V128;
    else if constexpr (std::is_floating_point_v<T>)
        return sizeof(T) == 8 ? Type::F64 : Type::F32;
    else
        return sizeof(T) == 8 ? Type::I64 : Type::I32;
}

/// The result first.
template <class Result, class... Parameters>
constexpr auto machineTypes(Result (* /*function*/)(Parameters...)) {
    return std::array<std::optional<Type>, 1 + sizeof...(Parameters)>{machineType<Result>(),
                                                                      machineType<Parameters>()...};
}
/// A variadic signature does not say what is passed.
constexpr auto machineTypes(...) {
    return std::array<std::optional<Type>, 0>{};
}

} // namespace detail

/// Owns a compiled function. The code is freed with the last copy.
class Code {
public:
    /// For instance `code.entry<double(const double*, int64_t)>()`. Throws if the code is for
    /// another machine, or if the machine types are not the function's.
    template <class Prototype>
    Prototype* entry() const {
        checkPrototype(detail::machineTypes(static_cast<Prototype*>(nullptr)));
        return reinterpret_cast<Prototype*>(address());
    }
    uintptr_t address() const;
    /// What the instruction at an address is, if it may trap. Safe in a signal handler.
    std::optional<Trap> trapAt(uintptr_t instruction) const noexcept;

    /// Calls with the bits of up to 64 arguments, and gives the bits of the result.
    uint64_t call(std::span<const uint64_t> arguments) const;

    /// Of this one compilation; `functions` has its row.
    const LoweringStats& stats() const;
    std::map<std::string, uint64_t> counters() const;
    /// The machine instructions, without the constants that follow them.
    std::span<const uint8_t> instructions() const;

    /// Each is empty unless the options asked for it. The IR is listed after optimization, and
    /// after each pass.
    const std::string& irListing() const;
    const std::string& passListing() const;
    const std::string& assemblyListing() const;
    /// The same as data.
    const CodeMap& map() const;

private:
    friend class Function;
    friend class ModuleCode;
    struct Body;
    explicit Code(std::shared_ptr<const Body> body);
    void checkPrototype(std::span<const std::optional<Type>> types) const;

    std::shared_ptr<const Body> body_;
};

/// A valid function. It never changes, so it can be compiled many times, and copies are cheap.
class Function {
public:
    /// Reads textual IR. An error begins with `LINE:COLUMN: `.
    static Function parse(std::string_view text);
    /// The text that `parse` reads back.
    std::string print() const;

    const std::string& name() const;
    std::vector<Type> parameters() const;
    /// The first, if there are several.
    Type result() const;
    Signature signature() const;

    /// The function as the passes leave it.
    Function optimized(const Options& options = {}) const;
    Code compile(const Options& options = {}) const;
    /// As `Code::call`, with the reference interpreter. Its memory accesses and calls are real.
    uint64_t interpret(std::span<const uint64_t> arguments, const Options& options = {}) const;

private:
    friend class Builder;
    friend class Module;
    struct Body;
    explicit Function(std::shared_ptr<const Body> body);

    std::shared_ptr<const Body> body_;
};

/// Owns the code of a Module, in one piece. It is freed with the last copy, and the last Code.
class ModuleCode {
public:
    Code operator[](Symbol function) const;
    /// As `Code::trapAt`, for all the functions.
    std::optional<Trap> trapAt(uintptr_t instruction) const noexcept;

    /// The sums over the functions, with a row for each in the order of their declarations.
    const LoweringStats& stats() const;
    std::map<std::string, uint64_t> counters() const;
    /// Of executable memory.
    size_t bytes() const;

private:
    friend class Module;
    struct Body;
    explicit ModuleCode(std::shared_ptr<const Body> body);

    std::shared_ptr<const Body> body_;
};

class Builder;

/// Functions that call each other directly. Once they are declared, different threads may build
/// and define different ones.
class Module {
public:
    /// Every function leaves this many registers alone, at most two: see `Builder::pinned`.
    explicit Module(uint32_t pinnedRegisters = 0);
    Module(Module&& other) noexcept;
    Module& operator=(Module&& other) noexcept;
    ~Module();

    /// Reads textual IR of one function or more. An error begins with `LINE:COLUMN: `.
    static Module parse(std::string_view text);
    std::string print() const;

    /// Names need not differ. A translator cannot declare more.
    Symbol declare(std::string name, const Signature& signature);
    /// Takes what a Builder for one of the symbols has finished.
    void define(const Function& function);

    uint32_t size() const;
    /// The first of that name.
    std::optional<Symbol> find(std::string_view name) const;
    const std::string& name(Symbol function) const;
    Signature signature(Symbol function) const;
    /// Throws if it is not defined.
    Function operator[](Symbol function) const;

    /// With each function as the passes leave it.
    Module optimized(const Options& options = {}) const;
    /// Builds a function, but does not finish it.
    using Translator = std::function<void(Symbol function, Builder& builder)>;
    /// Each function that is not defined is given to `translate` just before it is compiled, on the
    /// same thread, which takes less time and far less memory. If several throw, the exception is
    /// that of the first function.
    ModuleCode compile(const Options& options = {}, const Translator& translate = {}) const;
    /// Runs a function with the reference interpreter, and gives the bits of its results.
    std::vector<uint64_t> interpret(Symbol function, std::span<const uint64_t> arguments,
                                    const Options& options = {}) const;

private:
    friend class Builder;
    struct State;
    State& state() const;

    std::unique_ptr<State> state_;
};

/// Builds one function. Instructions go to the end of the current block, which at first is the
/// entry. A Value can be used wherever every path has computed it; whatever changes, or comes from
/// more than one place, goes in a Variable.
class Builder {
public:
    /// A C function. There may be any number of parameters. Neither they nor the result can be a
    /// V128.
    Builder(std::string name, const std::vector<Type>& parameters, Type result);
    /// A function that stands alone, with registers set aside as in a Module.
    Builder(std::string name, const Signature& signature, uint32_t pinnedRegisters = 0);
    Builder(const Module& module, Symbol function);
    Builder(Builder&& other) noexcept;
    Builder& operator=(Builder&& other) noexcept;
    ~Builder();

    /// Puts the variables in SSA form and verifies the function. It leaves the builder empty.
    Function finish();

    Block newBlock();
    /// One that rarely runs. It is placed out of line, and has the last claim on registers.
    Block newColdBlock();
    void setBlock(Block block);
    Block currentBlock() const;
    /// Whether the current block has had its jump, branch or return.
    bool isTerminated() const;
    /// The source line of what follows, for listings, errors and spill reports.
    void setLine(uint32_t line);

    /// A variable is zero until it is set. The name appears in listings and spill reports.
    Variable variable(Type type, std::string_view name = {});
    /// Declares a variable and sets it here.
    Variable variable(Value initial, std::string_view name = {});
    Value get(Variable variable);
    void set(Variable variable, Value value);

    Type typeOf(Value value) const;
    Value parameter(uint32_t index) const;
    Value i32(int32_t value);
    Value i64(int64_t value);
    Value f32(float value);
    Value f64(double value);
    /// The address of data or of a function. Unlike a number's, its bits never affect statistics.
    template <class T>
    Value pointer(T* target) {
        return address(reinterpret_cast<uintptr_t>(target));
    }
    Value address(uintptr_t bits);
    /// The address of the function being built, for recursion.
    Value self();
    /// The address of new, uninitialized space in the function's frame, aligned to 8 bytes.
    Value stackSpace(uint32_t bytes);
    /// The address of a function of the module.
    Value addressOf(Symbol function);

    /// The I64 in pinned register 0 or 1, for a VM's context or the base of its memory. Callees
    /// inherit it, and C functions keep it.
    Value pinned(uint32_t index);
    /// Makes this function a way in from outside: until it returns, the pinned registers hold its
    /// first parameters, which are I64s. It can make no tail call.
    void pinParameters();

    /// The operands' type picks the integer or the float operation.
    Value unary(Unary operation, Value a);
    Value binary(Binary operation, Value a, Value b);
    Value add(Value a, Value b) { return binary(Binary::Add, a, b); }
    Value sub(Value a, Value b) { return binary(Binary::Sub, a, b); }
    Value mul(Value a, Value b) { return binary(Binary::Mul, a, b); }
    Value div(Value a, Value b) { return binary(Binary::Div, a, b); }
    Value convert(Conversion conversion, Type result, Value a);
    /// An I32 that is 1 or 0.
    Value compare(Condition condition, Value a, Value b);
    /// Here and below, a condition is an I32 that is true unless it is 0.
    Value select(Value condition, Value ifTrue, Value ifFalse);

    Value unary(Unary operation, Lanes lanes, Value a);
    Value binary(Binary operation, Lanes lanes, Value a, Value b);
    /// A mask, with all ones in each lane where the condition holds. For integers that is Equal,
    /// Less or Greater.
    Value compareLanes(Condition condition, Lanes lanes, Value a, Value b);
    /// Of a mask: a condition that is true if any lane is set.
    Value anyLane(Value mask);
    /// One of the three shifts, of each 32-bit lane, by 1 to 31.
    Value shiftLanes(Binary operation, Value vector, uint32_t count);
    Value splat(Lanes lanes, Value scalar);
    Value extractLane(Lanes lanes, Value vector, uint32_t lane);
    Value insertLane(Lanes lanes, Value vector, uint32_t lane, Value scalar);
    /// The arguments say which 32-bit lane of `vector` goes to each lane of the result.
    Value shuffle(Value vector, uint32_t first, uint32_t second, uint32_t third, uint32_t fourth);

    Value load(Type type, const Memory& memory);
    void store(const Memory& memory, Value value);
    /// As `memmove` and `memset`. `bytes` is an I64 and `byte` an I32. They must not fault.
    void copyMemory(Value to, Value from, Value bytes, uint8_t aliasClass = 0);
    void fillMemory(Value to, Value byte, Value bytes, uint8_t aliasClass = 0);

    /// Calls a C function that is not variadic, with any number of arguments.
    Value call(Type result, Value target, const std::vector<Value>& arguments);
    /// The callee depends on its arguments alone and has no effect, so calls may be merged, moved
    /// and dropped.
    Value callPure(Type result, Value target, const std::vector<Value>& arguments);
    /// These give the results. The callee may read all memory, but changes only `writes`.
    std::vector<Value> callDirect(Symbol function, const std::vector<Value>& arguments,
                                  AliasSet writes = kAllMemory);
    std::vector<Value> callIndirect(const Signature& signature, Value target,
                                    const std::vector<Value>& arguments,
                                    AliasSet writes = kAllMemory);

    /// Unless the condition is true, leaves through the exit handler, which gets `id` and `values`.
    void guard(Value condition, uint32_t id, const std::vector<Value>& values = {});
    /// An Add, Sub or Mul of integers that leaves like a guard on signed overflow.
    Value checked(Binary operation, Value a, Value b, uint32_t id,
                  const std::vector<Value>& values = {});

    /// Unless the condition is true, raises a signal, for which `trapAt` gives `id`.
    void trapUnless(Value condition, uint32_t id);
    /// Traps if the stack has grown below the address `limit`. The function's own frame may be in
    /// use already, so leave room for the largest.
    void checkStack(Value limit, uint32_t id);

    // Each block that can be reached ends with one of these.

    void jump(Block target);
    void branch(Value condition, Block ifTrue, Block ifFalse);
    /// Goes to the target with that I32 index, which is unsigned, or else to `otherwise`.
    void branchTable(Value index, const std::vector<Block>& targets, Block otherwise);
    /// The same for any distinct values. Dense stretches of them get jump tables.
    void switchOn(Value value, const std::vector<Case>& cases, Block otherwise);
    void ret();
    void ret(Value value);
    void retAll(const std::vector<Value>& values);
    /// The callee takes this function's place on the stack. Both are Internal, with the same
    /// results.
    void tailCallDirect(Symbol function, const std::vector<Value>& arguments);
    void tailCallIndirect(const Signature& signature, Value target,
                          const std::vector<Value>& arguments);
    /// Traps, with the id 0.
    void unreachable();
    void trap(uint32_t id);

private:
    friend class Module;
    struct State;
    explicit Builder(std::unique_ptr<State> state);
    State& state() const;

    std::unique_ptr<State> state_;
};

} // namespace kalua::ir

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
