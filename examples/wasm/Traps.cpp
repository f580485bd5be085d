#include "Traps.h"

#include <algorithm>
#include <csetjmp>
#include <csignal>
#include <system_error>
#include <utility>

#include <pthread.h>

namespace wasm {
namespace {

/// Below the limit there may be the frame that finds it passed or that of a leaf, each of at most
/// 256 KB, and then a host function or the signal handler.
constexpr size_t kStackReserve = size_t{640} << 10;
/// A stack may have no limit of its own.
constexpr size_t kMostStack = size_t{64} << 20;

/// Why generated code was left: a trap in `code`, or else an exit.
struct Departure {
    const ir::ModuleCode* code = nullptr;
    ir::Trap trap{};
    int status = 0;
};

std::vector<const ir::ModuleCode*> liveCode;
sigjmp_buf* landing = nullptr;
Departure departure;

const char* toString(TrapKind kind) {
    switch (kind) {
    case TrapKind::Unreachable: return "`unreachable` was reached";
    case TrapKind::MemoryBounds: return "memory access out of bounds";
    case TrapKind::TableBounds: return "table access out of bounds";
    case TrapKind::DivisionByZero: return "division by zero";
    case TrapKind::IntegerOverflow: return "integer overflow";
    case TrapKind::NanToInteger: return "conversion of NaN to an integer";
    case TrapKind::CallBounds: return "indirect call beyond the table";
    case TrapKind::CallOfNull: return "indirect call of null";
    case TrapKind::CallType: return "indirect call of the wrong type";
    case TrapKind::StackOverflow: return "stack overflow";
    }
    return "";
}

uintptr_t instructionOf(const ucontext_t& context) {
#if defined(__aarch64__)
    return context.uc_mcontext.pc;
#else
    return context.uc_mcontext.gregs[REG_RIP];
#endif
}

void onSignal(int signal, siginfo_t* /*info*/, void* context) {
    if (landing != nullptr) {
        for (const ir::ModuleCode* code : liveCode) {
            if (const auto trap = code->trapAt(instructionOf(*static_cast<ucontext_t*>(context)))) {
                departure = {.code = code, .trap = *trap};
                siglongjmp(*landing, 1);
            }
        }
    }
    std::signal(signal, SIG_DFL);
    std::raise(signal);
}

void installHandler() {
    struct sigaction action = {};
    action.sa_sigaction = onSignal;
    // With the signal never blocked, `sigsetjmp` need not save the mask, which is a system call.
    action.sa_flags = SA_SIGINFO | SA_NODEFER;
    for (const int signal : {SIGSEGV, SIGBUS, SIGILL})
        sigaction(signal, &action, nullptr);
}

[[noreturn]] void throwDeparture() {
    if (departure.code == nullptr)
        throw Exit{departure.status};
    const ir::Trap& trap = departure.trap;
    const std::string& function = departure.code->stats().functions[trap.function.id].name;
    // The translator gives each instruction its offset in the file for a line.
    throw Trap(trap.isMemoryAccess ? TrapKind::MemoryBounds : TrapKind{trap.id},
               function + ", at " + hex(trap.line));
}

} // namespace

Trap::Trap(TrapKind kind, const std::string& place)
    : runtime_error("trap in " + place + ": " + toString(kind)), kind(kind) {}

TrapScope::TrapScope(ir::ModuleCode code) : code_(std::move(code)) {
    if (liveCode.empty())
        installHandler();
    liveCode.push_back(&code_);
}

TrapScope::~TrapScope() {
    std::erase(liveCode, &code_);
}

void run(const Callable& function, uint64_t* values) {
    sigjmp_buf here;
    sigjmp_buf* const outer = std::exchange(landing, &here);
    if (sigsetjmp(here, 0) != 0) {
        landing = outer;
        throwDeparture();
    }
    enter(&function, values);
    landing = outer;
}

void exitProgram(int status) {
    departure = {.status = status};
    siglongjmp(*landing, 1);
}

uintptr_t stackLimit() {
    pthread_attr_t attributes;
    if (const int error = pthread_getattr_np(pthread_self(), &attributes))
        throw std::system_error(error, std::generic_category(), "cannot find the stack");
    void* lowest = nullptr;
    size_t size = 0;
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
    return reinterpret_cast<uintptr_t>(lowest) + size - std::min(size, kMostStack) + kStackReserve;
}

} // namespace wasm
