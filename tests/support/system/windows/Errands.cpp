// An errand starts this program again, with the handle of a piece of shared memory on its command
// line. That memory holds an `Order`, the notes, and then each word after its length.
#include "Launch.h"
#include "support/Files.h"

#include <atomic>
#include <bit>
#include <cstring>
#include <mutex>
#include <thread>

namespace kalua::test {
namespace {

constexpr std::string_view kMark = "--errand-in-section=";

/// Functions are given by their distance from the start of the program, which may lie elsewhere.
struct alignas(std::max_align_t) Order {
    uintptr_t call;
    uintptr_t function;
    size_t notesSize;
    size_t wordCount;
};

uintptr_t programStart() {
    return reinterpret_cast<uintptr_t>(GetModuleHandleW(nullptr));
}

std::string programName() {
    constexpr DWORD kLongestPath = 32'768;
    std::wstring path(kLongestPath, L'\0');
    path.resize(GetModuleFileNameW(nullptr, path.data(), kLongestPath));
    return nameOf(path);
}

char* mapView(HANDLE section) {
    void* view = MapViewOfFile(section, FILE_MAP_WRITE, 0, 0, 0);
    check(view != nullptr, "MapViewOfFile");
    return static_cast<char*>(view);
}

template <class T>
void append(std::string& bytes, std::span<T> items) {
    bytes.append(reinterpret_cast<const char*>(items.data()), items.size_bytes());
}

void carryOut(char* view) noexcept {
    const auto& order = *reinterpret_cast<const Order*>(view);
    char* notes = view + sizeof order;
    const char* next = notes + order.notesSize;
    Words words(order.wordCount);
    for (std::string& word : words) {
        size_t size = 0;
        std::memcpy(&size, next, sizeof size);
        word.assign(next + sizeof size, size);
        next += sizeof size + size;
    }
    reinterpret_cast<decltype(Errand::call)>(programStart() + order.call)(
        reinterpret_cast<Errand::Function>(programStart() + order.function), notes, words);
}

using Ticks = std::chrono::duration<uint64_t, std::ratio<1, 10'000'000>>;

Ticks processorTime() {
    FILETIME creation, exit, kernel, user;
    check(GetProcessTimes(GetCurrentProcess(), &creation, &exit, &kernel, &user) != 0,
          "GetProcessTimes");
    return Ticks(std::bit_cast<uint64_t>(kernel) + std::bit_cast<uint64_t>(user));
}

} // namespace

Ending runErrand(Errand errand, std::span<std::byte> notes, const Words& words,
                 const Surroundings& surroundings) {
    const Order order{reinterpret_cast<uintptr_t>(errand.call) - programStart(),
                      reinterpret_cast<uintptr_t>(errand.function) - programStart(), notes.size(),
                      words.size()};
    std::string bytes;
    append(bytes, std::span(&order, 1));
    append(bytes, notes);
    for (const std::string& word : words) {
        const size_t size = word.size();
        append(bytes, std::span(&size, 1));
        bytes += word;
    }
    const Handle section = own(CreateFileMappingW(INVALID_HANDLE_VALUE, &inherited, PAGE_READWRITE,
                                                  0, static_cast<DWORD>(bytes.size()), nullptr),
                               "CreateFileMapping");
    const std::unique_ptr<char, decltype(&UnmapViewOfFile)> view(mapView(section.get()),
                                                                 UnmapViewOfFile);
    bytes.copy(view.get(), bytes.size());
    const auto number = reinterpret_cast<uintptr_t>(section.get());
    Ending ending =
        runProgram({programName(), std::string(kMark) + std::to_string(number)}, surroundings);
    std::memcpy(notes.data(), view.get() + sizeof order, notes.size());
    return ending;
}

void serveErrand() {
    const std::string line = GetCommandLineA();
    const size_t mark = line.find(kMark);
    if (mark == std::string::npos)
        return;
    carryOut(mapView(reinterpret_cast<HANDLE>(std::stoull(line.substr(mark + kMark.size())))));
    std::_Exit(EXIT_SUCCESS);
}

void allowProcessorTime(std::chrono::seconds time) {
    static std::atomic<Ticks> deadline;
    deadline = processorTime() + time;
    static std::once_flag watching;
    std::call_once(watching, [] {
        std::thread([] {
            constexpr DWORD kMillisecondsApart = 200;
            // The time is read first, so that it is never compared with an older deadline.
            for (Ticks now{}; now < deadline.load(); now = processorTime())
                Sleep(kMillisecondsApart);
            endAsLate();
        }).detach();
    });
}

void endAsLate() {
    TerminateProcess(GetCurrentProcess(), kLateCode);
}

} // namespace kalua::test
