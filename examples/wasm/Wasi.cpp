#include "Wasi.h"

#include <algorithm>
#include <cerrno>
#include <ctime>

#include <sys/random.h>
#include <unistd.h>

namespace wasm {
namespace {

using enum ValueType;

enum class Errno : uint32_t {
    Success = 0,
    BadDescriptor = 8,
    BadAddress = 21,
    BadArgument = 28,
    InputOutput = 29,
    NotImplemented = 52,
    NotSeekable = 70,
};

/// One call by the program. A bad address throws its error code.
struct Call {
    const Wasi& wasi;
    const uint64_t* words;

    uint32_t operator[](size_t index) const { return static_cast<uint32_t>(words[index]); }

    std::span<uint8_t> bytes(uint64_t address, uint64_t count) const {
        if (wasi.memory == nullptr || address + count > wasi.memory->bytes)
            throw Errno{Errno::BadAddress};
        return wasi.memory->content().subspan(address, count);
    }
    template <class Item>
    Item get(uint64_t address) const {
        Item item;
        std::memcpy(&item, bytes(address, sizeof item).data(), sizeof item);
        return item;
    }
    template <class Item>
    Errno put(uint64_t address, const Item& item) const {
        std::memcpy(bytes(address, sizeof item).data(), &item, sizeof item);
        return Errno::Success;
    }
    int stream() const {
        if ((*this)[0] > STDERR_FILENO)
            throw Errno{Errno::BadDescriptor};
        return static_cast<int>((*this)[0]);
    }
};

Errno argumentSizes(const Call& call) {
    uint32_t bytes = 0;
    for (const std::string& argument : call.wasi.arguments)
        bytes += argument.size() + 1;
    call.put<uint32_t>(call[0], call.wasi.arguments.size());
    return call.put(call[1], bytes);
}

Errno arguments(const Call& call) {
    uint64_t pointer = call[0];
    uint64_t text = call[1];
    for (const std::string& argument : call.wasi.arguments) {
        const size_t size = argument.size() + 1;
        std::memcpy(call.bytes(text, size).data(), argument.c_str(), size);
        call.put<uint32_t>(pointer, text);
        pointer += sizeof(uint32_t);
        text += size;
    }
    return Errno::Success;
}

Errno environmentSizes(const Call& call) {
    call.put<uint32_t>(call[0], 0);
    return call.put<uint32_t>(call[1], 0);
}

Errno clockTime(const Call& call) {
    constexpr std::array kClocks = {CLOCK_REALTIME, CLOCK_MONOTONIC, CLOCK_PROCESS_CPUTIME_ID,
                                    CLOCK_THREAD_CPUTIME_ID};
    timespec time{};
    if (call[0] >= kClocks.size() || clock_gettime(kClocks[call[0]], &time) != 0)
        return Errno::BadArgument;
    return call.put<uint64_t>(call[2], time.tv_sec * 1'000'000'000 + time.tv_nsec);
}

Errno randomBytes(const Call& call) {
    for (std::span<uint8_t> rest = call.bytes(call[0], call[1]); !rest.empty();) {
        const ssize_t count = getrandom(rest.data(), rest.size(), 0);
        if (count < 0)
            return Errno::InputOutput;
        rest = rest.subspan(count);
    }
    return Errno::Success;
}

/// `kMove` is `read` or `write`.
template <auto kMove>
Errno transfer(const Call& call) {
    struct Buffer {
        uint32_t address;
        uint32_t size;
    };
    const int stream = call.stream();
    uint32_t total = 0;
    for (uint64_t index = 0; index < call[2]; ++index) {
        const auto [address, size] = call.get<Buffer>(call[1] + index * sizeof(Buffer));
        const ssize_t count = kMove(stream, call.bytes(address, size).data(), size);
        if (count < 0 && total == 0)
            return errno == EBADF ? Errno::BadDescriptor : Errno::InputOutput;
        total += std::max<ssize_t>(count, 0);
        if (count < size)
            break;
    }
    return call.put(call[3], total);
}

Errno streamStatus(const Call& call) {
    constexpr uint64_t kCharacterDevice = 2;
    constexpr uint64_t kRightToRead = 1U << 1;
    constexpr uint64_t kRightToWrite = 1U << 6;
    // The C library buffers by lines only on a character device.
    const uint64_t fileType = isatty(call.stream()) != 0 ? kCharacterDevice : 0;
    const uint64_t rights = call.stream() == STDIN_FILENO ? kRightToRead : kRightToWrite;
    return call.put(call[1], std::array<uint64_t, 3>{fileType, rights, 0});
}

template <Errno kAnswer>
Errno always(const Call& /*call*/) {
    return kAnswer;
}

template <Errno kAnswer>
Errno onAnyStream(const Call& call) {
    call.stream();
    return kAnswer;
}

/// The `Callable::Entry` of a function that gives an error code.
template <Errno (*kFunction)(const Call&)>
void serve(void* wasi, uint8_t* /*memory*/, uintptr_t /*code*/, uint64_t* words) {
    try {
        words[0] = static_cast<uint32_t>(kFunction({*static_cast<Wasi*>(wasi), words}));
    } catch (const Errno& error) {
        words[0] = static_cast<uint32_t>(error);
    }
}

void serveExit(void* /*wasi*/, uint8_t* /*memory*/, uintptr_t /*code*/, uint64_t* words) {
    exitProgram(static_cast<int>(words[0]));
}

struct Service {
    Callable::Entry* entry;
    std::vector<ValueType> parameters;
    std::vector<ValueType> results = {I32};
};

} // namespace

Extern Wasi::resolve(const Module& module, const Import& import) {
    static const std::map<std::string_view, Service> kServices = {
        {"args_get", {serve<wasm::arguments>, {I32, I32}}},
        {"args_sizes_get", {serve<argumentSizes>, {I32, I32}}},
        {"clock_time_get", {serve<clockTime>, {I32, I64, I32}}},
        {"environ_get", {serve<always<Errno::Success>>, {I32, I32}}},
        {"environ_sizes_get", {serve<environmentSizes>, {I32, I32}}},
        // The streams are the runner's too, so they stay open.
        {"fd_close", {serve<onAnyStream<Errno::Success>>, {I32}}},
        {"fd_fdstat_get", {serve<streamStatus>, {I32, I32}}},
        {"fd_prestat_get", {serve<always<Errno::BadDescriptor>>, {I32, I32}}},
        {"fd_read", {serve<transfer<read>>, {I32, I32, I32, I32}}},
        {"fd_seek", {serve<onAnyStream<Errno::NotSeekable>>, {I32, I64, I32, I32}}},
        {"fd_write", {serve<transfer<write>>, {I32, I32, I32, I32}}},
        {"proc_exit", {serveExit, {I32}, {}}},
        {"random_get", {serve<randomBytes>, {I32, I32}}},
    };
    if (import.module != "wasi_snapshot_preview1" || import.kind != ExternKind::Function)
        return {};
    const auto found = kServices.find(import.name);
    const Service service =
        found != kServices.end()
            ? found->second
            : Service{serve<always<Errno::NotImplemented>>, module.typeOf(import.index).parameters};
    return &functions_.emplace_back(
        Callable{.typeId = FunctionType(service.parameters, service.results).id,
                 .context = this,
                 .entry = service.entry});
}

} // namespace wasm
