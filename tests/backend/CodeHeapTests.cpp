// The executable memory that all compiled functions share.
#include "kalua/Backend.h"
#include "runtime/CodePool.h"
#include "runtime/SharedCodeHeap.h"

#include <catch2/catch.hpp>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdarg>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <random>
#include <set>
#include <sstream>
#include <thread>

using namespace kalua;
using backend::CodePool;
using backend::InstalledCode;

namespace {

/// If set, runs before pages are moved, in the middle of an installation. False refuses the move.
std::function<bool()> beforeMove;

} // namespace

// This stands in for the C library's, since an emulator allows no filter of system calls.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" void* mremap(void* start, size_t size, size_t newSize, int flags, ...) noexcept {
    va_list rest;
    va_start(rest, flags);
    void* to = (flags & MREMAP_FIXED) != 0 ? va_arg(rest, void*) : nullptr;
    va_end(rest);
    if (beforeMove && !beforeMove()) {
        errno = EPERM;
        return MAP_FAILED;
    }
    return std::bit_cast<void*>(syscall(SYS_mremap, start, size, newSize, flags, to));
}

namespace {

const auto kPage = static_cast<size_t>(sysconf(_SC_PAGESIZE));
const std::set<std::string> kRunsOnly = {"r-xp"};

struct WatchMoves {
    explicit WatchMoves(std::function<bool()> watcher) { beforeMove = std::move(watcher); }
    WatchMoves(const WatchMoves&) = delete;
    WatchMoves& operator=(const WatchMoves&) = delete;
    ~WatchMoves() { beforeMove = nullptr; }
};

ir::Code compileConstant(int32_t number) {
    ir::Builder builder("constant", {}, ir::Type::I32);
    builder.ret(builder.i32(number));
    return builder.finish().compile();
}

/// A function that returns a number, with a filling up to any size that shows if it is damaged.
class Piece {
public:
    Piece() = default;
    Piece(size_t number, size_t size) : number_(static_cast<uint16_t>(number)) {
        std::string error;
        code_ = backend::installShared(bytes(size), error);
        if (!code_)
            throw std::runtime_error(error);
    }

    bool runs() const { return code_.entry<uint32_t (*)()>()() == number_; }
    bool isIntact() const {
        return runs() && std::memcmp(bytes(code_.size()).data(), code_.start(), code_.size()) == 0;
    }
    uintptr_t address() const { return reinterpret_cast<uintptr_t>(code_.start()); }

private:
    std::vector<uint8_t> bytes(size_t size) const {
#ifdef __aarch64__
        const uint64_t instructions = 0xd65f03c0'52800000 | uint64_t{number_} << 5; // movz; ret
#else
        const uint64_t instructions = 0xc3'00000000'b8 | uint64_t{number_} << 8; // mov; ret
#endif
        std::vector<uint8_t> all(size);
        std::memset(all.data(), static_cast<int>(number_ % 255 + 1), size);
        std::memcpy(all.data(), &instructions, sizeof instructions);
        return all;
    }

    uint16_t number_ = 0;
    InstalledCode code_;
};

std::vector<Piece> installMany(size_t count, size_t size, size_t firstNumber = 0) {
    std::vector<Piece> pieces;
    pieces.reserve(count);
    for (size_t index = 0; index < count; ++index)
        pieces.emplace_back(firstNumber + index, size);
    return pieces;
}

bool areIntact(const std::vector<Piece>& pieces) {
    return std::ranges::all_of(pieces, &Piece::isIntact);
}

std::set<uintptr_t> addressesOf(const std::vector<Piece>& pieces, size_t unit = 1) {
    std::set<uintptr_t> addresses;
    for (const Piece& piece : pieces)
        addresses.insert(piece.address() / unit * unit);
    return addresses;
}

/// Of the mappings that have any of some addresses.
struct Mappings {
    size_t count = 0;
    size_t bytes = 0;
    std::set<std::string> permissions;
};

template <class Visitor>
void forEachMapping(Visitor visit) {
    std::ifstream maps("/proc/self/maps");
    for (std::string line; std::getline(maps, line);) {
        uintptr_t begin = 0;
        uintptr_t end = 0;
        char dash = 0;
        std::string permissions;
        std::istringstream(line) >> std::hex >> begin >> dash >> end >> permissions;
        visit(begin, end, permissions);
    }
}

Mappings mappingsOf(const std::set<uintptr_t>& addresses) {
    Mappings found;
    forEachMapping([&](uintptr_t begin, uintptr_t end, const std::string& permissions) {
        if (addresses.lower_bound(begin) != addresses.lower_bound(end)) {
            ++found.count;
            found.bytes += end - begin;
            found.permissions.insert(permissions);
        }
    });
    return found;
}

/// Valgrind keeps its own memory and that of `malloc` so, and they cannot be told from others.
bool hasWritableAndExecutable() {
    const char* preloaded = std::getenv("LD_PRELOAD");
    if (preloaded != nullptr && std::strstr(preloaded, "vgpreload") != nullptr)
        return false;
    bool found = false;
    forEachMapping([&](uintptr_t, uintptr_t, const std::string& permissions) {
        found |= permissions[1] == 'w' && permissions[2] == 'x';
    });
    return found;
}

/// One for each chunk, some slack for their ends, and the pages of the open one.
size_t mostMappingsFor(size_t bytes) {
    return bytes / CodePool::kChunkSize * 5 / 4 + CodePool::kChunkSize / kPage + 2;
}

/// Replaces pieces at random with others of any size up to three pages.
bool churn(std::vector<Piece>& pieces, size_t rounds, uint32_t seed) {
    std::mt19937 random(seed);
    bool isRight = true;
    for (size_t round = 0; round < rounds; ++round) {
        Piece& piece = pieces[random() % pieces.size()];
        isRight &= piece.isIntact();
        piece = {};
        piece = Piece(random(), 8 + random() % (random() % 4 == 0 ? 3 * kPage : 200));
        isRight &= piece.isIntact();
    }
    return isRight && areIntact(pieces);
}

template <class Body>
pid_t startChild(Body body) {
    std::ignore = std::fflush(nullptr);
    const pid_t child = fork();
    if (child == 0) {
        // A lock that is never released must end in a failure, and no exception may reach Catch.
        alarm(600);
        _exit([&]() noexcept { return body() ? 0 : 1; }());
    }
    return child;
}

bool succeeded(pid_t child) {
    int status = -1;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

} // namespace

TEST_CASE("200,000 functions are live at once", "[heap][long]") {
    constexpr int32_t kCount = 200'000;
    std::vector<ir::Code> functions;
    std::set<uintptr_t> pages;
    for (int32_t number = 0; number < kCount; ++number) {
        functions.push_back(compileConstant(number));
        pages.insert(reinterpret_cast<uintptr_t>(functions.back().entry<int32_t()>()) & -kPage);
    }
    int32_t right = 0;
    for (int32_t number = 0; number < kCount; ++number)
        right += functions[number].entry<int32_t()>()() == number ? 1 : 0;
    CHECK(right == kCount);
    CHECK(pages.size() * kPage < size_t{kCount} * 70);
    CHECK(mappingsOf(pages).count <= mostMappingsFor(pages.size() * kPage));
}

TEST_CASE("compiled functions share a page", "[heap]") {
    const ir::Code one = compileConstant(1);
    const ir::Code two = compileConstant(2);
    CHECK(reinterpret_cast<uintptr_t>(one.entry<int32_t()>()) / kPage ==
          reinterpret_cast<uintptr_t>(two.entry<int32_t()>()) / kPage);
    CHECK(one.entry<int32_t()>()() == 1);
    CHECK(two.entry<int32_t()>()() == 2);
}

TEST_CASE("pieces of a few KB take few mappings, also as they come and go", "[heap]") {
    constexpr size_t kCount = 4000;
    constexpr size_t kSize = 3000;
    std::vector<Piece> pieces = installMany(kCount, kSize);
    CHECK(mappingsOf(addressesOf(pieces)).count <= mostMappingsFor(kCount * kSize));
    CHECK(churn(pieces, 2 * kCount, 1));
    CHECK(mappingsOf(addressesOf(pieces)).count <= mostMappingsFor(kCount * kSize));
}

TEST_CASE("code of any size is aligned, and no code is an error", "[heap]") {
    std::vector<Piece> pieces;
    for (const size_t edge : {size_t{64}, kPage, CodePool::kChunkSize / 2, CodePool::kChunkSize})
        for (const size_t size : {edge - 1, edge, edge + 1, size_t{8}})
            pieces.emplace_back(pieces.size(), size);
    pieces.emplace_back(99, size_t{128} << 20);
    CHECK(areIntact(pieces));
    CHECK(addressesOf(pieces, 64) == addressesOf(pieces));

    std::string error;
    CHECK_FALSE(backend::installShared({}, error));
    CHECK(error == "there is no code");
}

TEST_CASE("freed space is used again, or returned", "[heap]") {
    std::vector<Piece> pieces = installMany(4 * CodePool::kChunkSize / 512, 512);
    const std::set<uintptr_t> before = addressesOf(pieces);
    for (size_t index = 0; index < pieces.size(); index += 2)
        pieces[index] = {};
    for (size_t index = 0; index < pieces.size(); index += 2)
        pieces[index] = Piece(index + 7, 500);
    CHECK(areIntact(pieces));
    CHECK(addressesOf(pieces) == before);

    pieces.clear();
    CHECK_FALSE(mappingsOf(before).permissions.contains("r-xp"));
}

TEST_CASE("a page without code takes no memory", "[heap]") {
    std::vector<Piece> pieces = installMany(4 * kPage / 64, 64);
    const auto isResident = [page = pieces[2 * kPage / 64].address() & -kPage] {
        unsigned char state = 0;
        REQUIRE(mincore(std::bit_cast<void*>(page), kPage, &state) == 0);
        return (state & 1) != 0;
    };
    CHECK(isResident());
    pieces.erase(pieces.begin() + 1, pieces.end() - 1);
    CHECK_FALSE(isResident());
    CHECK(areIntact(pieces));
}

TEST_CASE("code is never writable, even while more is installed, and takes no file", "[heap]") {
    const auto countFiles = [] {
        return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
    };
    const auto files = countFiles();
    std::vector<Piece> pieces = installMany(1, 100);
    size_t safeMoves = 0;
    size_t moves = 0;
    const WatchMoves watch([&] {
        ++moves;
        const bool isSafe =
            !hasWritableAndExecutable() && mappingsOf(addressesOf(pieces)).permissions == kRunsOnly;
        safeMoves += isSafe && areIntact(pieces) ? 1 : 0;
        return true;
    });
    for (size_t index = 0; index < 40; ++index)
        pieces.push_back({index, CodePool::kChunkSize / 30});
    CHECK(moves >= 30);
    CHECK(safeMoves == moves);
    CHECK_FALSE(hasWritableAndExecutable());
    // Private pages can have no writable alias.
    CHECK(mappingsOf(addressesOf(pieces)).permissions == kRunsOnly);
    CHECK(countFiles() == files);
}

TEST_CASE("threads run code while others install and free its neighbours", "[heap]") {
    const bool canMove = GENERATE(true, false);
    const WatchMoves watch([&] { return canMove; });
    constexpr size_t kEach = 3000;
    std::array<std::vector<Piece>, 2> kept{std::vector<Piece>(kEach), std::vector<Piece>(kEach)};
    std::array<std::atomic<size_t>, 2> published{};
    std::atomic<size_t> faults = 0;
    const auto install = [&](size_t side) {
        for (size_t index = 0; index < kEach; ++index) {
            const Piece passing(index + 1, 8 + index % 300);
            kept[side][index] = Piece(index, 8 + index % 500);
            published[side] = index + 1;
            faults += passing.isIntact() ? 0 : 1;
        }
    };
    // The newest code lies on the pages that are being replaced.
    const auto run = [&] {
        for (size_t round = 1; published[0] + published[1] < 2 * kEach; ++round) {
            const size_t count = published[round % 2];
            faults += count == 0 || kept[round % 2][count - 1].runs() ? 0 : 1;
            if (round % 1024 == 0)
                std::this_thread::yield();
        }
    };
    {
        const std::array threads = {std::jthread(run), std::jthread(run), std::jthread(install, 0),
                                    std::jthread(install, 1)};
    }
    CHECK(faults == 0);
    CHECK(areIntact(kept[0]));
    CHECK(areIntact(kept[1]));
}

TEST_CASE("both sides of a fork install, free and run code on their own", "[heap]") {
    std::vector<Piece> pieces = installMany(300, 100);
    std::array<int, 2> turn{};
    REQUIRE(pipe(turn.data()) == 0);
    char token = 0;
    const pid_t child =
        startChild([&] { return read(turn[0], &token, 1) == 1 && churn(pieces, 1000, 2); });
    CHECK(churn(pieces, 1000, 3));
    CHECK(write(turn[1], &token, 1) == 1);
    CHECK(succeeded(child));
    CHECK(areIntact(pieces));
    std::ranges::for_each(turn, close);
}

TEST_CASE("a fork may come while another thread is installing", "[heap]") {
    std::vector<Piece> pieces = installMany(20, 100);
    std::atomic<bool> isInstalling = false;
    const WatchMoves watch([&] {
        // This only makes it likely that the fork starts meanwhile.
        if (!isInstalling.exchange(true))
            std::this_thread::sleep_for(std::chrono::milliseconds(50));
        return true;
    });
    std::vector<Piece> others;
    std::jthread installer([&] { others = installMany(20, 100, 1000); });
    while (!isInstalling)
        std::this_thread::yield();
    CHECK(succeeded(startChild([&] { return churn(pieces, 100, 4); })));
    installer.join();
    CHECK(areIntact(pieces));
    CHECK(areIntact(others));
}

TEST_CASE("code may be installed and freed during static destruction", "[heap]") {
    struct Late {
        Piece piece;

        ~Late() {
            const bool isRight = piece.isIntact();
            piece = {};
            _exit(isRight && Piece(2, 100).isIntact() ? 0 : 1);
        }
    };
    CHECK(succeeded(startChild([]() -> bool {
        static Late late;
        late.piece = Piece(1, 100);
        std::exit(1); // NOLINT(concurrency-mt-unsafe)
    })));
}

TEST_CASE("where pages cannot be moved, code takes whole ones in shared mappings", "[heap]") {
    constexpr size_t kCount = 2000;
    const std::vector<Piece> earlier = installMany(10, 100);
    std::vector<Piece> pieces;
    {
        const WatchMoves watch([] { return false; });
        pieces = installMany(kCount, 100);
        CHECK(addressesOf(pieces, kPage).size() == kCount);
        CHECK(churn(pieces, kCount, 5));
        CHECK(succeeded(startChild([&] { return churn(pieces, kCount, 6); })));
        const Mappings mappings = mappingsOf(addressesOf(pieces));
        CHECK(mappings.count <= mostMappingsFor(2 * kCount * kPage));
        CHECK(mappings.bytes <= 2 * kCount * kPage);
        CHECK(mappings.permissions == kRunsOnly);
    }
    CHECK(areIntact(earlier));
    CHECK(addressesOf(installMany(8, 64), kPage).size() <= 2);
    const std::set<uintptr_t> addresses = addressesOf(pieces);
    pieces.clear();
    CHECK(mappingsOf(addresses).bytes <= CodePool::kChunkSize);
}
