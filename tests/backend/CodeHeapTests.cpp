// The executable memory that all compiled functions share.
#include "Pieces.h"
#include "support/system/Processes.h"
#include "system/Memory.h"

using namespace kalua;
using namespace kalua::test;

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
    const bool sharesPages = backend::system::kPatching != backend::system::Patching::Impossible;
    CHECK(pages.size() * kPage < size_t{kCount} * (sharesPages ? 70 : kPage + 1));
    CHECK(mappingsOf(pages).count <= mostMappingsFor(pages.size() * kPage));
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
    const uintptr_t page = pieces[2 * kPage / 64].address() & -kPage;
    CHECK(isResident(page));
    pieces.erase(pieces.begin() + 1, pieces.end() - 1);
    CHECK_FALSE(isResident(page));
    CHECK(areIntact(pieces));
}

TEST_CASE("code that comes and goes stays whole, and none of it is writable", "[heap]") {
    std::vector<Piece> pieces = installMany(1000, 3000);
    CHECK(churn(pieces, 2000, 7));
    CHECK(mappingsOf(addressesOf(pieces)).permissions == kRunsOnly);
    CHECK_FALSE(hasWritableAndExecutable());
}

TEST_CASE("threads run code while others install and free its neighbours", "[heap]") {
    checkThreadsBesideInstalls();
}

TEST_CASE("code may be installed and freed during static destruction", "[heap]") {
    struct Late {
        Piece piece;

        ~Late() {
            const bool isRight = piece.isIntact();
            piece = {};
            std::_Exit(isRight && Piece(2, 100).isIntact() ? 0 : 1);
        }
    };
    const auto exitWithCode = [](bool& /*notes*/, const Words& /*words*/) {
        static Late late;
        late.piece = Piece(1, 100);
        std::exit(1); // NOLINT(concurrency-mt-unsafe)
    };
    bool notes = false;
    CHECK(runApart(+exitWithCode, notes, {}, {.limit = std::chrono::minutes(10)}).isSuccess());
}
