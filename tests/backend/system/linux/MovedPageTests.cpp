// Code that shares pages, which takes `mremap`, and what a fork does to it.
#include "Pieces.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdarg>
#include <filesystem>

using namespace kalua;
using namespace kalua::test;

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

struct WatchMoves {
    explicit WatchMoves(std::function<bool()> watcher) { beforeMove = std::move(watcher); }
    WatchMoves(const WatchMoves&) = delete;
    WatchMoves& operator=(const WatchMoves&) = delete;
    ~WatchMoves() { beforeMove = nullptr; }
};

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

TEST_CASE("threads run code beside installations where pages cannot be moved", "[heap]") {
    const WatchMoves watch([] { return false; });
    checkThreadsBesideInstalls();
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
