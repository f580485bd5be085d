#include "Sandbox.h"

#include "reference/Interpreter.h"
#include "reference/NativeCall.h"
#include "runtime/SharedCodeHeap.h"
#include "support/Signals.h"
#include "support/Text.h"

#include <bit>
#include <cstring>

namespace kalua::backend::test {
namespace {

struct Context {
    uint8_t* frame;
    const uint8_t* returnAddress;
    const SavedRegisters* savedRegisters;
    const uint8_t* stackLimit;
    const uint8_t* stackNeeded;
};

struct Global {
    using Helper = void (*)(Context*);
    Helper scribble;
    Helper poll;
    Helper stack;
    Helper exit;
    std::array<const uint8_t*, kStubCount> stubs;
};
static_assert(offsetof(Global, scribble) == kScribbleHelper &&
              offsetof(Global, poll) == kPollHelper);

constexpr ManagedLayout kLayout = {.frame = offsetof(Context, frame),
                                   .returnAddress = offsetof(Context, returnAddress),
                                   .savedRegisters = offsetof(Context, savedRegisters),
                                   .stackLimit = offsetof(Context, stackLimit),
                                   .stackNeeded = offsetof(Context, stackNeeded),
                                   .stubTable = offsetof(Global, stubs),
                                   .stackHelper = offsetof(Global, stack),
                                   .exitHelper = offsetof(Global, exit)};

constexpr size_t kStackBytes = size_t{1} << 18;
constexpr size_t kFirstFrame = 16;

struct World {
    Observation seen;
    uint64_t hidden = 0;
    /// Null while interpreting.
    const Executable* running = nullptr;
    Context context{};
    alignas(16) std::array<std::array<uint8_t, kStackBytes>, 2> stacks{};
    size_t currentStack = 0;
    const uint8_t* leave = nullptr;
};

static_assert(offsetof(World, hidden) == offsetof(World, seen.memory) + kHiddenWord);

World world;

std::span<const uint8_t> protectedMemory() {
    static const ProtectedPage page;
    return {page.start(), sizeof(SandboxMemory)};
}

uint64_t scramble(uint64_t a, uint64_t b) {
    const uint64_t product = (std::rotl(a, 23) ^ b) * 0x9e3779b97f4a7c15 + 1;
    return product ^ (product >> 31);
}

/// Real helpers use more registers than these do.
void clobberRegisters() {
#if defined(__aarch64__)
    asm volatile(".irp n, 0,1,2,3,4,5,6,7,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
                 "movi v\\n\\().16b, 0x5a\n.endr\n"
                 ".irp n, 8,9,10,11,12,13,14,15\nmov v\\n\\().d[1], xzr\n.endr\n"
                 ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\nmov x\\n, -1\n.endr" ::
                     : "memory");
#else
    asm volatile(
        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\npcmpeqd %%xmm\\n, %%xmm\\n\n.endr\n"
        ".irp r, rax,rcx,rdx,rsi,rdi,r8,r9,r10,r11\nmov $-1, %%\\r\n.endr" ::
            : "memory");
#endif
}

void trace(uint64_t word) {
    world.seen.trace = scramble(world.seen.trace, word);
}

void traceMemory() {
    uint64_t sum = 0;
    for (const uint64_t word : world.seen.memory)
        sum = std::rotl(sum, 1) + word;
    trace(sum);
    // A caller that misaligns the stack changes the trace.
    trace(reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) % 16);
    // Through a pointer, so that the compiler assumes no more than the ABI promises.
    void (*volatile clobber)() = clobberRegisters;
    clobber();
}

uint64_t traceState(void* /*data*/, uint32_t id, const uint64_t* values, uint32_t count) {
    trace(id);
    std::for_each(values, values + count, trace);
    return world.seen.trace;
}

uint64_t handleExit(void* data, uint32_t id, const uint64_t* values, uint32_t count) {
    world.seen.exit = id;
    traceMemory();
    return traceState(data, id, values, count);
}

uint64_t reportNativeState(ExitHandler handler) {
    const Context& context = world.context;
    const auto offset = static_cast<uint32_t>(context.returnAddress - world.running->code.start());
    const Safepoint safepoint = world.running->compiled().safepoints.find(offset).value();
    std::vector<uint64_t> words;
    for (const ValueLocation& location : safepoint.state)
        for (uint32_t half = 0; half < (location.type == Type::V128 ? 2 : 1); ++half)
            words.push_back(location.read(context.frame, context.savedRegisters, half));
    return handler(nullptr, safepoint.id, words.data(), static_cast<uint32_t>(words.size()));
}

void moveStack() {
    uint8_t* from = world.stacks[world.currentStack].data();
    world.currentStack ^= 1;
    uint8_t* to = world.stacks[world.currentStack].data();
    const auto frame = static_cast<size_t>(world.context.frame - from);
    const size_t used =
        frame + world.running->compiled().safepoints.frameBytes() + world.running->outgoingBytes;
    std::memcpy(to, from, used);
    std::memset(from, 0xdd, used);
    world.context.frame = to + frame;
    world.context.stackLimit = to + kStackBytes;
}

/// The interpreter reports a state itself, and keeps its stack in place.
void passSafepoint() {
    if (world.running != nullptr) {
        reportNativeState(traceState);
        moveStack();
    }
}

Global helpers() {
    return {.scribble = [](Context* context) { collect(context, 0); },
            .poll = [](Context* /*context*/) { passSafepoint(), traceMemory(); },
            .stack = [](Context* /*context*/) { moveStack(); },
            .exit =
                [](Context* context) {
                    world.seen.result = reportNativeState(handleExit);
                    context->returnAddress = world.leave;
                },
            .stubs = {}};
}

void begin(const Executable* executable, uint64_t seed) {
    world.seen = {};
    for (uint64_t index = 0; index < world.seen.memory.size(); ++index) {
        // Small numbers among the noise make comparisons go both ways.
        const uint64_t noise = scramble(seed, index);
        world.seen.memory[index] = seed == 0 ? index : noise % 3 == 0 ? noise % 8 : noise;
    }
    world.running = executable;
    world.currentStack = 0;
    // A stack check, if there is one, fails the first time.
    world.context = {.frame = world.stacks[0].data() + kFirstFrame,
                     .returnAddress = nullptr,
                     .savedRegisters = nullptr,
                     .stackLimit = nullptr,
                     .stackNeeded = nullptr};
}

InstalledCode place(std::span<const uint8_t> code, std::span<const Frames> frames) {
    std::string error;
    InstalledCode installed = installShared(code, error, frames);
    if (!installed)
        throw std::runtime_error(error);
    return installed;
}

uint64_t runManaged(const Executable& executable, std::span<const uint64_t> arguments) {
    static const Stubs stubs = generateStubs(kHostTarget, Cpu::Native, kLayout);
    static const InstalledCode code = place(stubs.code, stubs.frames);
    Global global = helpers();
    std::ranges::transform(stubs.table, global.stubs.begin(),
                           [](uint32_t offset) { return code.start() + offset; });
    world.leave = code.start() + stubs.leave;
    const uint64_t result = code.entry<EnterStub>(stubs.enter)(
        &world.context, &global, world.context.frame, executable.code.start(),
        !arguments.empty() ? arguments[0] : 0, arguments.size() > 1 ? arguments[1] : 0);
    return world.seen.exit ? world.seen.result : result;
}

} // namespace

int64_t observe(int64_t value) {
    trace(static_cast<uint64_t>(value));
    traceMemory();
    return static_cast<int64_t>(world.seen.trace);
}

int64_t scribble(int64_t value) {
    observe(value);
    for (uint64_t& word : std::span(world.seen.memory).first(kRegionBytes / 8))
        ++word;
    return value ^ 1;
}

int64_t collect(void* /*context*/, int64_t value) {
    passSafepoint();
    return scribble(value);
}

int64_t mixPure(int64_t a, double b) {
    return static_cast<int64_t>(scramble(static_cast<uint64_t>(a), std::bit_cast<uint64_t>(b)));
}

double manyArguments(int32_t a, double b, int64_t c, float d, int64_t e, double f, int32_t g,
                     float h, int64_t i, double j, int64_t k, double l, int32_t m, float n,
                     int64_t o, double p, int64_t q, float r, int32_t s, double t) {
    for (const int64_t integer : std::initializer_list<int64_t>{a, c, e, g, i, k, m, o, q, s})
        trace(static_cast<uint64_t>(integer));
    for (const double wide : {b, f, j, l, p, t})
        trace(std::bit_cast<uint64_t>(wide));
    for (const float narrow : {d, h, n, r})
        trace(std::bit_cast<uint32_t>(narrow));
    return static_cast<double>(observe(0) % 1000);
}

std::string Observation::describe() const {
    uint64_t sum = 0;
    for (const uint64_t word : memory)
        sum = scramble(sum, word);
    const std::string end =
        !trap ? "result " + hex(result)
              : (trap->isMemoryAccess ? "a fault" : "trap " + toChars(trap->id)) + " at line " +
                    toChars(trap->line) + " of function " + toChars(trap->symbol);
    return end + (exit ? ", exit " + toChars(*exit) : "") + ", trace " + hex(trace) + ", memory " +
           hex(sum);
}

uint64_t memoryAddress() {
    return reinterpret_cast<uintptr_t>(world.seen.memory.data());
}

uint64_t protectedAddress() {
    return reinterpret_cast<uintptr_t>(protectedMemory().data());
}

CompileOptions sandboxOptions() {
    return {.verify = true, .layout = kLayout, .exitHandler = handleExit};
}

Executable install(const Program& program, const CompileOptions& options) {
    std::vector<CompileResult> results;
    for (const std::unique_ptr<Function>& function : program)
        if (!results.emplace_back(compile(*function, options)).ok())
            throw std::runtime_error(function->name + ": " + results.back().stats.skipped);
    LinkedCode linked = link(std::move(results), options.target);
    InstalledCode code = place(linked.code, linked.frames);
    const Function& first = *program[0];
    return {first.convention,    first.parameters,  first.result,
            first.outgoingBytes, std::move(linked), std::move(code)};
}

Observation runInterpreted(const Program& program, std::span<const uint64_t> arguments,
                           uint64_t seed) {
    begin(nullptr, seed);
    Global global = helpers();
    std::vector<const Function*> module(program.size());
    std::ranges::transform(program, module.begin(), &std::unique_ptr<Function>::get);
    try {
        world.seen.result = interpret(*program[0], arguments,
                                      {.exitHandler = handleExit,
                                       .module = module,
                                       .protectedMemory = protectedMemory(),
                                       .frame = world.context.frame,
                                       .context = &world.context,
                                       .global = &global,
                                       .safepointObserver = traceState});
    } catch (const Trapped& trap) {
        world.seen.trap = {trap.symbol, trap.line, trap.id, trap.isMemoryAccess};
    }
    return world.seen;
}

Observation runNatively(const Executable& executable, std::span<const uint64_t> arguments,
                        uint64_t seed) {
    begin(&executable, seed);
    const auto start = executable.code.entry<uintptr_t>();
    const std::optional<Signal> signal = catchSignal([&] {
        world.seen.result =
            executable.convention == Convention::Managed
                ? runManaged(executable, arguments)
                : callNative(start, executable.parameters, arguments, executable.resultType);
    });
    if (!signal)
        return world.seen;
    const uintptr_t offset = signal->instruction - start;
    const std::optional<LinkedCode::Trap> trap =
        offset < executable.code.size() ? executable.linked.trapAt(static_cast<uint32_t>(offset))
                                        : std::nullopt;
    if (!trap || trap->site->isMemoryAccess != signal->isMemoryAccess)
        throw std::runtime_error("the signal at offset " + hex(offset) + " is no trap of its kind");
    world.seen.trap = {trap->symbol, trap->site->line, trap->site->id, signal->isMemoryAccess};
    return world.seen;
}

} // namespace kalua::backend::test
